//! The counts of words as they were written, on their way to an index's
//! [list of them](crate::index::written).
//!
//! A mapper may emit several counts for one word, and the reducer adds them up. Each names its first
//! and last document, so a document that two of them share is counted once, and the result does not
//! depend on the mapper's memory.

use super::tag::Tag;
use crate::Result;
use crate::analysis::{Analysis, WordCount};
use crate::codec::varint;
use crate::index::Schema;
use crate::index::written::{Samples, push_key};
use crate::mapreduce::Emitter;

/// Emits `word` → the task, the documents that are not listed, the first few, and the last.
pub(super) struct CountEmitter {
    tag: Tag,
    analysis: Analysis,
    key: Vec<u8>,
    value: Vec<u8>,
}

impl CountEmitter {
    pub fn new(schema: &Schema) -> Self {
        let (tag, analysis) = (Tag::Field(schema.written_field()), schema.analysis);
        CountEmitter { tag, analysis, key: Vec::new(), value: Vec::new() }
    }

    pub fn emit(&mut self, word: &[u8], count: WordCount, out: &mut Emitter) -> Result<()> {
        self.tag.key(&[], &mut self.key);
        push_key(word, self.analysis, &mut self.key);
        self.value.clear();
        varint::push(&mut self.value, out.task());
        varint::push(
            &mut self.value,
            u64::from(count.documents() - 1) - count.first().len() as u64,
        );
        for doc in count.first().iter().chain([&count.last()]) {
            self.value.extend(doc.to_le_bytes());
        }
        out.emit(&self.key[..], &self.value[..])
    }
}

/// Adds one of a mapper's counts to a word's samples. `base` gives a task's first document.
#[inline]
pub(super) fn add_count(
    mut value: &[u8],
    base: impl Fn(u64) -> u64,
    samples: &mut Samples,
) -> Option<()> {
    let base = base(varint::take(&mut value)?);
    samples.push_unlisted(varint::take(&mut value)?);
    for &doc in value.as_chunks().0 {
        samples.push((base + u64::from(u32::from_le_bytes(doc))) as u32);
    }
    Some(())
}
