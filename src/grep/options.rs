//! How patterns are read, and which lines are reported.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::Budget;

/// The settings of a [`Grep`](super::Grep). Those with a flag mean what ripgrep's flag does.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// `-F`: the patterns are plain strings.
    pub fixed: bool,
    /// `-i`: letters match in any case.
    pub ignore_case: bool,
    /// `-S`: letters match in any case, unless a pattern has a capital.
    pub smart_case: bool,
    /// `-w`: a match has no word character next to it.
    pub whole_word: bool,
    /// `-x`: a match is a whole line.
    pub whole_line: bool,
    /// `-v`: the lines without a match are selected.
    pub invert: bool,
    /// `-U`: a match may span lines.
    pub multiline: bool,
    /// `-m`: the most lines to select in one document, or in one file of lines.
    pub max_count: Option<u64>,
    /// `-B`: lines of context before each selected line.
    pub before: u64,
    /// `-A`: lines of context after it.
    pub after: u64,
    /// Leaves [`Line::matches`](super::Line::matches) empty, which saves searching each line again.
    pub skip_matches: bool,
    /// The one text field to search, in place of all.
    pub field: Option<String>,
    /// How many threads search. The default is one for each core.
    pub threads: Option<usize>,
    /// Where the memory is reserved. The default has no cap.
    pub budget: Option<Budget>,
    /// Once this is set, a search that is under way ends with an error.
    pub cancel: Option<Arc<AtomicBool>>,
}
