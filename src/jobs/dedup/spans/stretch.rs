//! Ranges of bytes in a text, in few bytes themselves.

use std::ops::Range;

use crate::codec::{Compact, fields_codec};
use crate::jobs::dedup::document::Doc;

/// Extents sort by where they start.
#[derive(Clone, Copy, Debug)]
pub(in crate::jobs::dedup) struct Extent {
    start: Compact,
    len: Compact,
}

fields_codec!(Extent { start, len });

/// An extent of a document's text.
pub(super) type Stretch = (Doc, Extent);

impl From<Range<usize>> for Extent {
    #[inline]
    fn from(bytes: Range<usize>) -> Self {
        Self { start: Compact(bytes.start as u64), len: Compact(bytes.len() as u64) }
    }
}

impl Extent {
    #[inline]
    pub fn bytes(self) -> Range<usize> {
        self.start.0 as usize..(self.start.0 + self.len.0) as usize
    }
}
