//! The syntax of the query language, which `search`, `delete` and `--where` share.
//!
//! This module knows operators, parentheses, quotes and ranges. What a field or a word means is
//! left to a [`Vocabulary`], which turns each operand into a leaf of its own kind.

mod grammar;
mod lexer;
mod tree;

pub(crate) use grammar::{MAX_BOOST, Signs, Vocabulary, parse};
pub(crate) use lexer::{Ending, Lexer, Values, Word};
pub(crate) use tree::{Clauses, Leaf, Node};
