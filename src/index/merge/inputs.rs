//! The segments of a merge, and the numbers that their documents get.

use crate::Result;
use crate::index::segment::{Deletions, Segment, Term};

/// One of the segments that are merged.
#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    pub segment: &'a Segment,
    pub deletions: Option<Deletions<'a>>,
    /// The live documents of the segments before it.
    pub first: u32,
}

impl<'a> Input<'a> {
    pub fn all(segments: &'a [Segment]) -> Result<Vec<Input<'a>>> {
        let mut live = 0;
        let input = |segment: &'a Segment| {
            let first = live;
            live += segment.entry().live();
            Ok(Input { segment, deletions: segment.deletions()?, first })
        };
        segments.iter().map(input).collect()
    }

    /// The one of the `inputs` that a term is from.
    pub fn of<'i>(inputs: &'i [Input<'a>], term: &Term) -> &'i Input<'a> {
        &inputs[inputs.partition_point(|it| it.segment.end() <= term.field.segment.base())]
    }

    /// The number that a document has after the merge, unless it is deleted.
    #[inline]
    pub fn renumber(&self, doc: u32) -> Option<u32> {
        Some(self.first + self.deletions.map_or(Some(doc), |it| it.renumber(doc))?)
    }
}

/// A range of all the inputs' ids or terms, given by their places in one `segment`. The first and
/// the last range are open, since other segments may have lesser and greater ones.
pub(super) struct Cut {
    pub segment: usize,
    pub range: std::ops::Range<u64>,
}

impl Cut {
    /// The keys at which it starts and ends, if `key` gives each of the segment's `count` keys.
    pub fn keys(
        &self,
        count: u64,
        mut key: impl FnMut(u64) -> Result<Vec<u8>>,
    ) -> Result<[Option<Vec<u8>>; 2]> {
        let mut inner = |at| (0 < at && at < count).then(|| key(at)).transpose();
        Ok([inner(self.range.start)?, inner(self.range.end)?])
    }
}
