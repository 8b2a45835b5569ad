//! A bit for each record: whether it stays.
//!
//! Positions arrive in the order of their hashes. Gathering them into 64-bit words before the
//! shuffle leaves far fewer records to sort.

use super::delay::Delay;
use super::shingles::mix;
use crate::Result;
use crate::codec::Decode;
use crate::mapreduce::{Cursor, Dataset, Emitter, Job, Mapper, Position};
use crate::memory::Array;
use crate::platform::prefetch;

/// A chunk, and which 64 of its records a word is about.
pub(super) type Place = (u64, u32);

pub(super) struct Marks {
    /// The words that have any bit set, in order.
    pub words: Dataset<Place, u64>,
    /// Whether the marked records are the ones that stay, or the ones that go.
    stay: bool,
}

impl Marks {
    /// Marks `positions`, which may come in any order and more than once.
    pub fn new<K, V>(job: &Job, positions: &Dataset<K, V>, stay: bool) -> Result<Self>
    where
        K: Decode + Into<Position>,
        V: Decode,
    {
        let job = job.clone().emits().mapper_share(0.5).mapper_memory(Words::LEAST_BYTES);
        let words = job.map(positions, |bytes| Words::new(bytes, positions.len()))?.collect_fn(
            |place, words, out| {
                let word = words.iter().try_fold(0, |all, word| word.map(|word| all | word))?;
                out.emit(&place.decode()?, &word)
            },
        )?;
        Ok(Self { words, stay })
    }

    /// A reader for one mapper, whose job has been told of [`words`](Self::words) with [`Job::beside`].
    pub fn read(&self) -> Result<MarkReader<'_>> {
        Ok(MarkReader { words: self.words.read()?, stay: self.stay, place: None, word: 0 })
    }
}

pub(super) struct MarkReader<'a> {
    words: Cursor<'a, Place, u64>,
    stay: bool,
    /// The current 64 records, and their marks.
    place: Option<Place>,
    word: u64,
}

impl MarkReader<'_> {
    /// Whether the record at `position` stays.
    #[inline]
    pub fn stays(&mut self, position: Position) -> Result<bool> {
        let place = (position.chunk, position.record / 64);
        if self.place.replace(place) != Some(place) {
            self.word = self.words.get(&place)?.unwrap_or(0);
        }
        Ok((self.word >> (position.record % 64) & 1 == 1) == self.stay)
    }
}

/// A hash table of words, which is emitted and emptied whenever it is half full.
struct Words {
    /// A place's two numbers, and its word. A slot whose word is 0 is free.
    slots: Array<[u64; 3]>,
    len: usize,
    /// Positions, each with the slot where the search for its word starts.
    waiting: Delay<(Position, usize)>,
}

impl Words {
    const SLOT: usize = size_of::<[u64; 3]>();
    const LEAST_BYTES: usize = 64 * Self::SLOT;

    /// A small table is a fast one, so it is made for words that have 16 bits set.
    fn new(bytes: usize, positions: u64) -> Result<Self> {
        Ok(Self {
            slots: Array::new((positions as usize / 8).clamp(64, bytes / Self::SLOT))?,
            len: 0,
            waiting: Delay::new(),
        })
    }

    #[inline]
    fn mark(
        &mut self,
        (position, mut at): (Position, usize),
        out: &mut Emitter<Place, u64>,
    ) -> Result<()> {
        let Position { chunk, record } = position;
        let (slots, nth) = (&mut *self.slots, u64::from(record / 64));
        while slots[at][2] != 0 && slots[at][..2] != [chunk, nth] {
            at = if at + 1 == slots.len() { 0 } else { at + 1 };
        }
        self.len += usize::from(slots[at][2] == 0);
        slots[at] = [chunk, nth, slots[at][2] | 1 << (record % 64)];
        if 2 * self.len > slots.len() { self.emit_all(out) } else { Ok(()) }
    }

    fn emit_all(&mut self, out: &mut Emitter<Place, u64>) -> Result<()> {
        self.len = 0;
        self.slots.iter_mut().filter(|slot| slot[2] != 0).try_for_each(|slot| {
            let [chunk, nth, word] = std::mem::take(slot);
            out.emit(&(chunk, nth as u32), &word)
        })
    }
}

impl<K: Decode + Into<Position>, V: Decode> Mapper<Place, u64, (K, V)> for Words {
    #[inline]
    fn map(&mut self, (key, _): (K, V), out: &mut Emitter<Place, u64>) -> Result<()> {
        let position: Position = key.into();
        let hash = mix(position.chunk.rotate_left(20) ^ u64::from(position.record / 64));
        let home = ((u128::from(hash) * self.slots.len() as u128) >> 64) as usize;
        prefetch(&self.slots[home]);
        self.waiting.push((position, home)).map_or(Ok(()), |due| self.mark(due, out))
    }

    fn cleanup(&mut self, out: &mut Emitter<Place, u64>) -> Result<()> {
        while let Some(due) = self.waiting.pop() {
            self.mark(due, out)?;
        }
        self.emit_all(out)
    }
}
