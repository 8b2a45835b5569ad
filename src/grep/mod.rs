//! Substrings and regular expressions in an [`Index`](crate::index::Index)'s stored text.
//!
//! A [`Grep`] finds the lines that ripgrep would, with ripgrep's own matcher. If the index was built
//! with substrings, it first works out which strings a match must contain, and decodes only the blocks
//! of text whose grams allow for them. Otherwise it reads all the text, with the same result.
//!
//! ```text
//! patterns → required strings → candidate blocks → tasks → scanners → hits, in order → lines
//! ```
//!
//! ```
//! use extsort_mr::grep::{Grep, Options};
//! use extsort_mr::index::Index;
//!
//! let index = Index::open("fixtures/v2/fields.idx")?;
//! let mut found = Vec::new();
//! Grep::new(&index, &["^Sw.ft$"], &Options::default())?.for_each_line(|line| {
//!     found.push((line.id.to_vec(), line.number));
//!     Ok(())
//! })?;
//! assert_eq!(found, [(b"103".to_vec(), 1)]);
//! # Ok::<(), extsort_mr::Error>(())
//! ```

mod candidates;
mod class_run;
mod context;
mod hits;
mod line;
mod needles;
mod options;
mod pattern;
mod report;
mod required;
mod reserved;
mod scan;
mod scope;
mod search;
mod spans;
mod string_set;
mod tasks;

#[cfg(test)]
mod tests;

pub use line::{Count, Line, LineMatch};
pub use options::Options;
#[doc(hidden)]
pub use pattern::check_pattern_bytes;
pub use search::Grep;
