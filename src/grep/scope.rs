//! Which documents and fields a search covers.

use std::ops::Range;

use super::reserved::ReservedVec;
use super::spans::Span;
use crate::Result;
use crate::index::segment::Segment;

/// What the threads of one search share.
pub(super) struct Scope<'a> {
    pub spans: &'a [Span<'a>],
    /// The numbers of text fields.
    pub fields: Range<usize>,
    /// The text field that has a log's line. The other fields of that document are empty.
    pub log_field: usize,
    /// A bit for each document of the index, set if it passes the filter.
    pub filter: Option<&'a ReservedVec<u64>>,
}

impl Scope<'_> {
    /// Whether every document of the segment is covered.
    pub fn has_all(&self, segment: &Segment) -> bool {
        self.filter.is_none() && segment.entry().deletions.is_none()
    }

    /// Whether a document is live, and passes the filter.
    #[inline]
    pub fn has(&self, segment: &Segment, doc: u32) -> Result<bool> {
        let number = (segment.base() + u64::from(doc)) as usize;
        Ok(self.filter.is_none_or(|bits| bits[number / 64] >> (number % 64) & 1 == 1)
            && !segment.deletions()?.is_some_and(|deleted| deleted.contains(doc)))
    }

    pub fn has_any(&self, segment: &Segment, docs: Range<u32>) -> Result<bool> {
        let mut answers = docs.map(|doc| self.has(segment, doc));
        answers.find(|answer| !matches!(answer, Ok(false))).unwrap_or(Ok(false))
    }
}
