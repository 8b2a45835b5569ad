//! An index's words as they were written, for prefixes, typos and suggestions.
//!
//! Without a stemmer, those are the terms of the text fields. With one, they are in a
//! [list of their own](crate::index::written), and each is stemmed again to find its documents.

mod expand;
mod levenshtein;
mod lexicon;
mod suggest;

pub(super) use expand::{Alternatives, Expansion};
pub(super) use levenshtein::{Automaton, MAX_LETTERS};
pub(super) use lexicon::Lexicon;
pub use suggest::Suggestion;
