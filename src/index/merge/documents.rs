//! The live documents' stored bytes, entries and sorted ids.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::io::Write;
use std::ops::Range;

use super::inputs::{Cut, Input};
use crate::Result;
use crate::index::segment::{Documents, Segment};
use crate::index::write::{FragmentWriter, TextPacker};

/// Each segment that has some of these documents, and their numbers there.
fn split<'a>(
    inputs: &[Input<'a>],
    docs: &Range<u64>,
) -> impl Iterator<Item = (&'a Segment, Range<u32>)> {
    let within = |&Input { segment, .. }: &Input<'a>| {
        let local = |doc: u64| doc.saturating_sub(segment.base()).min(segment.len().into()) as u32;
        (segment, local(docs.start)..local(docs.end))
    };
    inputs.iter().map(within).filter(|(_, docs)| !docs.is_empty())
}

pub(super) fn write_stored(
    inputs: &[Input],
    docs: &Range<u64>,
    writer: &mut FragmentWriter,
    out: &mut dyn Write,
) -> Result<()> {
    let mut packer = TextPacker::new(inputs[0].segment.schema())?;
    let mut emit = |block: &[u8]| Ok(writer.text_block(block, out)?);
    for (segment, docs) in split(inputs, docs) {
        let mut stored = segment.stored();
        segment.for_each_live(docs, |_, document| {
            document.parts().try_for_each(|part| {
                stored.for_each(part, |bytes| packer.push(bytes, &mut emit))?;
                packer.end_part(&mut emit)
            })
        })?;
    }
    packer.flush(emit)
}

pub(super) fn write_documents(
    inputs: &[Input],
    docs: &Range<u64>,
    writer: &mut FragmentWriter,
    out: &mut dyn Write,
) -> Result<()> {
    split(inputs, docs).try_for_each(|(segment, docs)| {
        let mut line_numbers = segment.line_numbers();
        segment.for_each_live(docs, |doc, document| {
            let lengths = document.lengths.iter().map(|&length| length.into());
            let line = (!document.sizes.is_empty()).then_some(line_numbers.get(doc)?.unwrap_or(0));
            let numbers = lengths.chain(document.sizes.iter().copied()).chain(line);
            Ok(writer.document(&document.id, numbers, out)?)
        })
    })
}

pub(super) fn write_ids(
    inputs: &[Input],
    cut: &Cut,
    writer: &mut FragmentWriter,
    out: &mut dyn Write,
) -> Result<()> {
    if let [input] = inputs {
        // One segment's ids are in order already, and need not be read.
        for rank in cut.range.clone() {
            let doc = input.renumber(input.segment.sorted_id(rank as u32)?);
            doc.into_iter().try_for_each(|doc| writer.sorted_id(doc, out))?;
        }
        return Ok(());
    }
    let segment = inputs[cut.segment].segment;
    let [from, to] = cut
        .keys(segment.len().into(), |rank| segment.documents().id_at(rank as u32).map(Vec::from))?;
    // Each input's next id and its document's new number, and the cursor that they came from.
    let (mut heads, mut cursors) = (BinaryHeap::new(), Vec::new());
    for input in inputs {
        let mut documents = input.segment.documents();
        let mut rank = |id: &Option<Vec<u8>>, open| {
            id.as_ref().map_or(Ok(open), |id| documents.rank_of(id, 0))
        };
        let ranks = rank(&from, 0)?..rank(&to, input.segment.len())?;
        let (mut cursor, mut id) = (Ids { input, documents, ranks }, Vec::new());
        heads.extend(cursor.next(&mut id)?.map(|doc| Reverse((id, doc, cursors.len()))));
        cursors.push(cursor);
    }
    while let Some(mut head) = heads.peek_mut() {
        let Reverse((id, doc, cursor)) = &mut *head;
        writer.sorted_id(*doc, out)?;
        match cursors[*cursor].next(id)? {
            Some(next) => *doc = next,
            None => drop(PeekMut::pop(head)),
        }
    }
    Ok(())
}

/// Some live documents of one input, in order of id.
struct Ids<'a> {
    input: &'a Input<'a>,
    documents: Documents<'a>,
    ranks: Range<u32>,
}

impl Ids<'_> {
    /// Sets `id` to the next one's, and gives its new number.
    fn next(&mut self, id: &mut Vec<u8>) -> Result<Option<u32>> {
        for rank in self.ranks.by_ref() {
            let doc = self.input.segment.sorted_id(rank)?;
            if let Some(renumbered) = self.input.renumber(doc) {
                id.clone_from(&self.documents.get(doc)?.id);
                return Ok(Some(renumbered));
            }
        }
        Ok(None)
    }
}
