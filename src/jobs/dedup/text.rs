//! Cutting pieces out of a record's text.

use std::ops::Range;

use crate::Result;
use crate::corpus::Format;
use crate::mapreduce::{Position, Record};

/// Says what to cut in the last reading. Each worker has one, and asks it about all of a chunk's
/// records, in order.
pub(super) trait Cutter {
    /// Calls `each` with the repeats in the `text` of the record `at`, in order. They may touch.
    fn cut(
        &mut self,
        text: &[u8],
        at: Position,
        each: impl FnMut(Range<usize>) -> Result<()>,
    ) -> Result<()>;
}

/// Refuses a record whose text is not one field's string, since a cut could not be written back.
#[inline]
pub(super) fn check_cuttable(record: &Record<'_>) -> Result<()> {
    if record.data.is_empty() || record.text_field().is_some() {
        return Ok(());
    }
    let (why, hint) = match record.format() {
        Some(Format::Trec) => ("markup cannot be cut in place", "convert it to .jsonl first"),
        _ => (
            "the text is a list, a number or several fields, so it cannot be cut in place",
            "name one field that holds a string with --text-field",
        ),
    };
    Err(record.error(why).hint(hint))
}

/// Joins ranges that overlap or touch. They must come in the order of their starts.
#[derive(Default)]
pub(super) struct Joiner(Option<Range<usize>>);

impl Joiner {
    /// Gives the range so far, if `next` lies apart from it.
    #[inline]
    pub fn add(&mut self, next: Range<usize>) -> Option<Range<usize>> {
        match &mut self.0 {
            Some(open) if next.start <= open.end => {
                open.end = open.end.max(next.end);
                None
            }
            open => open.replace(next),
        }
    }

    pub fn finish(self) -> Option<Range<usize>> {
        self.0
    }
}
