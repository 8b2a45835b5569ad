//! Counts the documents of each word as it was written, in the slot that also caches its stem. So
//! a word costs one look-up, and one cache line, whether or not it is counted.
//!
//! The tables have a fixed size. A word's count is handed out when another word takes its slot, so
//! one word may get any number of counts, for consecutive stretches of documents.

use std::hint::select_unpredictable;

use bytemuck::{Pod, Zeroable, bytes_of, pod_read_unaligned};

use super::MAX_TERM_BYTES;
use super::cache::{Packed, pack};
use crate::Result;
use crate::memory::Array;
use crate::platform::prefetch;

/// How many of its first documents a [`WordCount`] names.
pub(crate) const FIRST_DOCUMENTS: usize = 6;

/// How many slots ahead their cache lines are asked for.
const AHEAD: usize = 12;

/// The documents that have a word: their number, the last, and the first few.
#[derive(Clone, Copy)]
pub(crate) struct WordCount([u32; 2 + FIRST_DOCUMENTS]);

impl WordCount {
    fn new(documents: u32, last: u32, first: [u32; FIRST_DOCUMENTS]) -> WordCount {
        let mut numbers = [documents; _];
        numbers[1] = last;
        numbers[2..].copy_from_slice(&first);
        WordCount(numbers)
    }

    pub fn documents(&self) -> u32 {
        self.0[0]
    }

    pub fn last(&self) -> u32 {
        self.0[1]
    }

    /// The first documents, without the last.
    pub fn first(&self) -> &[u32] {
        &self.0[2..][..FIRST_DOCUMENTS.min(self.documents() as usize - 1)]
    }
}

/// The counts that have lost their slots during one batch.
pub(crate) struct Evicted(Vec<u8>);

impl Evicted {
    pub(super) const NONE: &Self = &Self::new();
    const FULL: usize = 4 << 10;

    /// The most bytes that it takes, if it is cleared once it [is full](Self::is_full).
    pub(super) const MEMORY: usize = 2 * (Self::FULL + 2 + size_of::<WordCount>() + MAX_TERM_BYTES);

    pub(super) const fn new() -> Self {
        Self(Vec::new())
    }

    #[inline(always)]
    pub(super) fn is_full(&self) -> bool {
        self.0.len() >= Self::FULL
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    fn push(&mut self, word: &[u8], count: WordCount) {
        self.0.extend((word.len() as u16).to_le_bytes());
        self.0.extend_from_slice(bytes_of(&count.0));
        self.0.extend_from_slice(word);
    }

    pub fn iter(&self) -> impl Iterator<Item = (&[u8], WordCount)> {
        let mut rest = &self.0[..];
        std::iter::from_fn(move || {
            let len: u16 = pod_read_unaligned(rest.split_off(..2)?);
            let count = WordCount(pod_read_unaligned(rest.split_off(..size_of::<WordCount>())?));
            Some((rest.split_off(..usize::from(len))?, count))
        })
    }
}

/// A stem of `len` bytes: the first `shared` bytes of its word, and then some of `rest`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Stem {
    pub len: u8,
    pub shared: u8,
    pub rest: [u8; 2],
}

impl Stem {
    /// Stands for a stem that is too long, or too unlike its word.
    const UNKNOWN: Stem = Stem { len: u8::MAX, shared: 0, rest: [0; 2] };

    fn new(word: &[u8], term: &[u8]) -> Stem {
        let shared = word.iter().zip(term).take_while(|(a, b)| a == b).count();
        if term.len() > 16.min(shared + 2) {
            return Stem::UNKNOWN;
        }
        let rest = [shared, shared + 1].map(|at| term.get(at).copied().unwrap_or(0));
        Stem { len: term.len() as u8, shared: shared as u8, rest }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Slot<const N: usize> {
    word: Packed<N>,
    /// It is empty for a stop word, which is counted to spare a branch, but never handed out.
    stem: Stem,
    documents: u32,
    /// These two mean nothing while there are no documents. `entry` is a place among the [`Entry`]s.
    last: u32,
    entry: u32,
}

const _: () = assert!(size_of::<Slot<1>>() == 32 && size_of::<Slot<2>>() == 48, "no padding");

// SAFETY: it is only integers, for which zero is valid.
unsafe impl<const N: usize> Zeroable for Slot<N> {}
// SAFETY: it is only integers, for which any bytes are valid, and it has no padding.
unsafe impl<const N: usize> Pod for Slot<N> {}

/// The part of a count that only a word's first few occurrences touch.
#[derive(Clone, Copy)]
struct Entry {
    slot: u32,
    first: [u32; FIRST_DOCUMENTS],
}

/// The words of up to `16 * N` bytes. Each may be in either slot of a pair.
struct Table<const N: usize> {
    pairs: Array<[Slot<N>; 2]>,
    /// One that takes the writes which are not wanted, and then one for each slot with documents.
    entries: Vec<Entry>,
}

impl<const N: usize> Table<N> {
    fn new(bytes: usize) -> Result<Self> {
        let pairs = bytes / (2 * (size_of::<Slot<N>>() + size_of::<Entry>())) - 1;
        let mut entries = Vec::with_capacity(2 * pairs + 1);
        entries.push(Entry { slot: 0, first: [0; _] });
        Ok(Table { pairs: Array::new(pairs)?, entries })
    }

    #[inline(always)]
    fn pair_of(&self, word: Packed<N>) -> usize {
        super::cache::place(word, self.pairs.len())
    }

    /// The number of the slot that has the word, if any has.
    #[inline(always)]
    fn find(&self, word: Packed<N>) -> Option<usize> {
        let pair = self.pair_of(word);
        let at = usize::from(self.pairs[pair][1].word == word);
        (self.pairs[pair][at].word == word).then_some(2 * pair + at)
    }

    #[inline(always)]
    fn count(&mut self, at: usize, doc: u32) {
        let slot = &mut self.pairs.as_flattened_mut()[at];
        if slot.documents == 0 {
            (slot.documents, slot.last, slot.entry) = (1, doc, self.entries.len() as u32);
            return self.entries.push(Entry { slot: at as u32, first: [doc; _] });
        }
        // Whether a word is still rare is too random to branch on.
        let is_rare = (slot.documents as usize) < FIRST_DOCUMENTS;
        let entry = select_unpredictable(is_rare, slot.entry, 0) as usize;
        self.entries[entry].first[(slot.documents as usize).min(FIRST_DOCUMENTS - 1)] = doc;
        slot.documents += u32::from(slot.last != doc);
        slot.last = doc;
    }

    /// Counts a word. A new one takes the slot that has fewer documents.
    fn add(&mut self, word: Packed<N>, stem: impl FnOnce() -> Stem, doc: u32, out: &mut Evicted) {
        if let Some(at) = self.find(word) {
            return self.count(at, doc);
        }
        let pair = self.pair_of(word);
        let [first, second] = self.pairs[pair].map(|slot| (slot.documents, slot.word[0] != 0));
        let at = 2 * pair + usize::from(second < first);
        let slot = &mut self.pairs.as_flattened_mut()[at];
        let old = *slot;
        (slot.word, slot.stem) = (word, stem());
        if old.documents == 0 {
            return self.count(at, doc);
        }
        (slot.documents, slot.last) = (1, doc);
        let first = std::mem::replace(&mut self.entries[old.entry as usize].first, [doc; _]);
        old.hand_out(first, |word, count| out.push(word, count));
    }

    fn drain(&mut self, mut each: impl FnMut(&[u8], WordCount) -> Result<()>) -> Result<()> {
        let slots = self.pairs.as_flattened_mut();
        let mut result = Ok(());
        for (at, entry) in self.entries.iter().enumerate().skip(1) {
            if let Some(later) = self.entries.get(at + AHEAD) {
                prefetch(&slots[later.slot as usize]);
            }
            let slot = &mut slots[entry.slot as usize];
            if result.is_ok() {
                slot.hand_out(entry.first, |word, count| result = each(word, count));
            }
            slot.documents = 0;
        }
        self.entries.truncate(1);
        result
    }
}

impl<const N: usize> Slot<N> {
    /// Calls `each` with the word and its count, unless it is a stop word.
    #[inline]
    fn hand_out(&self, first: [u32; FIRST_DOCUMENTS], each: impl FnOnce(&[u8], WordCount)) {
        if self.stem.len > 0 {
            let len = self.word.iter().map(|part| 16 - part.leading_zeros() as usize / 8).sum();
            let bytes = self.word.map(u128::to_le_bytes);
            each(&bytes.as_flattened()[..len], WordCount::new(self.documents, self.last, first));
        }
    }
}

pub(super) struct WordCounter {
    short: Table<1>,
    long: Table<2>,
    /// The document whose words come next.
    pub doc: u32,
}

impl WordCounter {
    /// A counter with so many bytes for the words of up to 16 bytes, and for those of up to 32.
    pub fn new([short, long]: [usize; 2]) -> Result<Self> {
        Ok(WordCounter { short: Table::new(short)?, long: Table::new(long)?, doc: 0 })
    }

    /// Asks for the cache line that [`count_known`](Self::count_known) will read.
    #[inline(always)]
    pub fn prefetch(&self, head: u128) {
        prefetch(self.short.pairs.as_ptr().wrapping_add(self.short.pair_of([head])));
    }

    /// Whether a word of up to 16 bytes has a slot.
    pub fn has(&self, head: u128) -> bool {
        self.short.find([head]).is_some()
    }

    /// Counts a word of up to 16 bytes and gives its stem, if that is known.
    #[inline(always)]
    pub fn count_known(&mut self, head: u128) -> Option<Stem> {
        let at = self.short.find([head])?;
        let stem = self.short.pairs.as_flattened()[at].stem;
        (stem.len != Stem::UNKNOWN.len).then(|| {
            self.short.count(at, self.doc);
            stem
        })
    }

    /// Counts any word. Its `term` is empty if it is a stop word, which must have up to 16 bytes.
    pub fn count(&mut self, word: &[u8], term: &[u8], out: &mut Evicted) {
        if let Some(packed) = pack(word) {
            self.short.add(packed, || Stem::new(word, term), self.doc, out);
        } else if let Some(packed) = pack(word) {
            self.long.add(packed, || Stem::UNKNOWN, self.doc, out);
        } else {
            out.push(word, WordCount::new(1, self.doc, [self.doc; _]));
        }
    }

    /// Hands out all the counts. It keeps the stems.
    pub fn drain(&mut self, mut each: impl FnMut(&[u8], WordCount) -> Result<()>) -> Result<()> {
        self.short.drain(&mut each).and(self.long.drain(&mut each))
    }
}
