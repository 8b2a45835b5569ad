//! Counts the documents of each word as it was written, for an index's
//! [list of them](crate::index::written).
//!
//! A mapper counts in a table of fixed size, and emits a word's count when another word takes its
//! place. The reducer adds the counts up. Each names its first and last document, so a document
//! that two of them share is counted once, and the result does not depend on the table's size.

use bytemuck::{Pod, Zeroable};

use super::tag::Tag;
use crate::Result;
use crate::analysis::{Analysis, WrittenWords};
use crate::codec::varint;
use crate::index::Schema;
use crate::index::written::{FIRST_SAMPLES, Samples, push_key};
use crate::mapreduce::Emitter;
use crate::memory::Array;
use crate::platform::prefetch;

/// The table's least size, and the size past which more gains little.
const LEAST_TABLE: usize = 16 << 10;
const USEFUL_TABLE: usize = 16 << 20;

/// How many words ahead their slots' cache lines are asked for.
const AHEAD: usize = 12;

/// A word of up to 32 bytes, padded with zeros.
type Packed = [u128; 2];

/// One word and its documents since it took the slot. It fills a cache line.
#[derive(Clone, Copy)]
#[repr(C)]
struct Slot {
    word: Packed,
    /// 0 for an empty slot.
    documents: u32,
    last: u32,
    first: [u32; FIRST_SAMPLES],
}

const _: () = assert!(size_of::<Slot>() == 32 + 4 * (2 + FIRST_SAMPLES), "it has no padding");

// SAFETY: it is only integers, for which zero is valid.
unsafe impl Zeroable for Slot {}
// SAFETY: it is only integers, for which any bytes are valid, and it has no padding.
unsafe impl Pod for Slot {}

impl Slot {
    fn new(word: Packed, doc: u32) -> Slot {
        Slot { word, documents: 1, last: doc, first: [doc; _] }
    }

    #[inline(always)]
    fn count(&mut self, doc: u32) {
        if let Some(sample) = self.first.get_mut(self.documents as usize) {
            *sample = doc;
        }
        self.documents += u32::from(self.last != doc);
        self.last = doc;
    }
}

pub(super) struct WordCounter {
    /// A word may be in either slot of its pair. The one with more documents comes first.
    pairs: Array<[Slot; 2]>,
    /// The places of the pairs that are in use, so that a small task need not look at them all.
    used: Vec<u32>,
    emitter: CountEmitter,
}

impl WordCounter {
    pub const LEAST_BYTES: usize = LEAST_TABLE + (8 << 10);

    /// It takes its memory from the `spare` bytes, beyond the [least](Self::LEAST_BYTES).
    pub fn new(schema: &Schema, spare: &mut usize) -> Result<Self> {
        let more = USEFUL_TABLE.min(*spare / 8);
        *spare -= more;
        let (tag, analysis) = (Tag::Field(schema.written_field()), schema.analysis);
        let pairs = (LEAST_TABLE + more) / (size_of::<[Slot; 2]>() + size_of::<u32>());
        Ok(WordCounter {
            pairs: Array::new(pairs)?,
            used: Vec::with_capacity(pairs),
            emitter: CountEmitter { tag, analysis, key: Vec::new(), value: Vec::new() },
        })
    }

    /// Counts some words of the document `doc`.
    pub fn add(&mut self, words: &WrittenWords, doc: u32, out: &mut Emitter) -> Result<()> {
        let short = words.short();
        short.iter().take(AHEAD).for_each(|&head| prefetch(&self.pairs[self.place([head, 0])]));
        for (at, &head) in short.iter().enumerate() {
            if let Some(&later) = short.get(at + AHEAD) {
                prefetch(&self.pairs[self.place([later, 0])]);
            }
            self.add_packed([head, 0], doc, out)?;
        }
        for word in words.long() {
            let mut padded = [[0; 16]; 2];
            match padded.as_flattened_mut().get_mut(..word.len()) {
                Some(bytes) => {
                    bytes.copy_from_slice(word);
                    self.add_packed(padded.map(u128::from_le_bytes), doc, out)?;
                }
                None => self.emitter.emit(word, &Slot::new([0; 2], doc), out)?,
            }
        }
        Ok(())
    }

    /// Emits all the counts, at the end of a task.
    pub fn flush(&mut self, out: &mut Emitter) -> Result<()> {
        for place in self.used.drain(..) {
            let pair = std::mem::replace(&mut self.pairs[place as usize], [Slot::zeroed(); 2]);
            let mut slots = pair.into_iter().filter(|slot| slot.documents > 0);
            slots.try_for_each(|slot| self.emitter.emit_slot(slot, out))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn place(&self, [low, high]: Packed) -> usize {
        let mixed = low ^ high.rotate_left(13);
        let hash = (mixed as u64 ^ ((mixed >> 64) as u64).rotate_left(29))
            .wrapping_mul(0x9E37_79B9_7F4A_7C15);
        (((hash >> 32) * self.pairs.len() as u64) >> 32) as usize
    }

    #[inline(always)]
    fn add_packed(&mut self, word: Packed, doc: u32, out: &mut Emitter) -> Result<()> {
        let place = self.place(word);
        let pair = &mut self.pairs[place];
        if pair[0].word != word {
            return self.add_second(place, word, doc, out);
        }
        pair[0].count(doc);
        Ok(())
    }

    #[inline(never)]
    fn add_second(
        &mut self,
        place: usize,
        word: Packed,
        doc: u32,
        out: &mut Emitter,
    ) -> Result<()> {
        let pair = &mut self.pairs[place];
        self.used.extend((pair[0].documents == 0).then_some(place as u32));
        if pair[1].word == word {
            pair[1].count(doc);
        } else if let old @ Slot { documents: 1.., .. } =
            std::mem::replace(&mut pair[1], Slot::new(word, doc))
        {
            self.emitter.emit_slot(old, out)?;
        }
        if pair[1].documents > pair[0].documents {
            pair.swap(0, 1);
        }
        Ok(())
    }
}

/// Emits `word` → the task, the documents that are not listed, the first few, and the last.
struct CountEmitter {
    tag: Tag,
    analysis: Analysis,
    key: Vec<u8>,
    value: Vec<u8>,
}

impl CountEmitter {
    fn emit_slot(&mut self, slot: Slot, out: &mut Emitter) -> Result<()> {
        let padded = slot.word.map(u128::to_le_bytes);
        let word = padded.as_flattened().split(|&byte| byte == 0).next().unwrap_or_default();
        self.emit(word, &slot, out)
    }

    fn emit(&mut self, word: &[u8], slot: &Slot, out: &mut Emitter) -> Result<()> {
        self.tag.key(&[], &mut self.key);
        push_key(word, self.analysis, &mut self.key);
        let first = &slot.first[..FIRST_SAMPLES.min(slot.documents as usize - 1)];
        self.value.clear();
        varint::push(&mut self.value, out.task());
        let unlisted = slot.documents - 1 - first.len() as u32;
        for &number in [unlisted].iter().chain(first).chain([&slot.last]) {
            varint::push(&mut self.value, number.into());
        }
        out.emit(&self.key[..], &self.value[..])
    }
}

/// Adds one of a mapper's counts to a word's samples. `base` gives a task's first document.
pub(super) fn add_count(
    mut value: &[u8],
    base: impl Fn(u64) -> u64,
    samples: &mut Samples,
) -> Option<()> {
    let base = base(varint::take(&mut value)?);
    samples.others += varint::take(&mut value)?;
    std::iter::from_fn(|| varint::take(&mut value))
        .for_each(|doc| samples.push((base + doc) as u32));
    Some(())
}
