//! A set of an index's documents, of any size, which comes back in order.

use std::ops::Range;

use crate::Result;
use crate::codec::decode;
use crate::index::segment::{Segment, Term};
use crate::mapreduce::Engine;
use crate::sort::Sorter;

/// Ranges of document numbers, in a sorter.
pub(super) struct DocSet {
    sorter: Sorter,
    /// The last range, which the next document may still extend.
    open: Range<u64>,
}

impl DocSet {
    /// An empty set, which takes an eighth of the free memory, within limits.
    pub fn new(engine: &Engine) -> Result<Self> {
        let memory = (engine.budget().available() / 8).min(32 << 20);
        let sorter = Sorter::builder().memory(memory).budget(engine.budget());
        Ok(Self { sorter: sorter.scratch(engine.scratch().clone()).build()?, open: 0..0 })
    }

    #[inline]
    pub fn insert(&mut self, doc: u64) -> Result<()> {
        if doc != self.open.end {
            self.close()?;
            self.open.start = doc;
        }
        self.open.end = doc + 1;
        Ok(())
    }

    /// Adds the documents with these ranks among a segment's ids, and says whether any is live.
    pub fn insert_ranks(&mut self, segment: &Segment, ranks: Range<u32>) -> Result<bool> {
        let (deletions, mut any) = (segment.deletions()?, false);
        for rank in ranks {
            let doc = segment.sorted_id(rank)?;
            if !deletions.is_some_and(|deletions| deletions.contains(doc)) {
                self.insert(segment.base() + u64::from(doc))?;
                any = true;
            }
        }
        Ok(any)
    }

    /// Adds the live documents of a list.
    pub fn insert_live(&mut self, term: &Term) -> Result<()> {
        let base = term.field.segment.base();
        for_each_live(term, |doc| self.insert(base + u64::from(doc)))
    }

    /// The ranges, by their starts. They overlap where a document was inserted twice.
    pub fn ranges(mut self) -> Result<impl Iterator<Item = Result<Range<u64>>>> {
        self.close()?;
        let range = |(start, end): (Vec<u8>, Vec<u8>)| Ok(decode(&start)?..decode(&end)?);
        Ok(self.sorter.finish()?.into_iter().map(move |record| record.and_then(range)))
    }

    /// The documents, in order and each once.
    pub fn documents(self) -> Result<impl Iterator<Item = Result<u64>>> {
        let mut end = 0;
        Ok(each_document(self.ranges()?.map(move |range| {
            let (range, done) = (range?, end);
            end = end.max(range.end);
            Ok(range.start.max(done)..end)
        })))
    }

    /// The other documents below `count`, in order.
    pub fn complement(self, count: u64) -> Result<impl Iterator<Item = Result<u64>>> {
        let mut end = 0;
        Ok(each_document(self.ranges()?.chain([Ok(count..count)]).map(move |range| {
            let (range, done) = (range?, end);
            end = end.max(range.end);
            Ok(done..range.start)
        })))
    }

    fn close(&mut self) -> Result<()> {
        let Range { start, end } = self.open;
        if start < end { self.sorter.push(&start, &end) } else { Ok(()) }
    }
}

/// Hands out the documents of a list that have not been deleted, by their numbers in its segment.
pub(super) fn for_each_live(term: &Term, mut each: impl FnMut(u32) -> Result<()>) -> Result<()> {
    let (mut postings, deletions) = (term.postings()?, term.field.segment.deletions()?);
    while let Some(doc) = postings.next_doc()? {
        if !deletions.is_some_and(|deletions| deletions.contains(doc)) {
            each(doc)?;
        }
    }
    Ok(())
}

fn each_document(
    ranges: impl Iterator<Item = Result<Range<u64>>>,
) -> impl Iterator<Item = Result<u64>> {
    ranges.flat_map(|range| {
        let docs = range.as_ref().map_or(0..0, Range::clone);
        docs.map(Ok).chain(range.err().map(Err))
    })
}
