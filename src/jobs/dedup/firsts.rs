//! The first record or line with each hash, for the jobs that need no more than that.
//!
//! Nobody asks who lost to whom, so a mapper only counts the repeats of what it has lately seen,
//! and they never cross the shuffle.

use super::delay::Delay;
use super::document::{Hash, Side};
use super::groups::LARGEST_GROUP;
use crate::Result;
use crate::mapreduce::{
    Dataset, Emitter, Input, Job, Key, Mapper, Position, Record, Reducer, Shuffle, Values,
};
use crate::platform::prefetch;

/// A position's two numbers, and how often its hash was seen from there on.
type Seen = (u64, u32, u32);

/// The chunk that stands for all of the reference's, which need no marks.
const REFERENCE: u64 = u64::MAX;

/// Few enough to stay in the processor's cache.
const SLOTS: usize = 1 << 14;

pub(super) fn job(job: &Job) -> Job<Hash, Seen> {
    job.clone().emits().mapper_memory(SLOTS * size_of::<(Hash, Seen)>())
}

/// Shuffles the hashes that each worker's `hasher` finds in the records of `input`.
pub(super) fn map<F: FnMut(&Record<'_>, &mut Sightings<'_>) -> Result<()>>(
    job: &Job<Hash, Seen>,
    input: &impl Input,
    side: Side,
    hasher: impl Fn() -> F + Sync,
) -> Result<Shuffle<Hash, Seen>> {
    job.map(input, |_| {
        let cache = Cache { side, slots: vec![Default::default(); SLOTS], waiting: Delay::new() };
        Ok(Recent { hasher: hasher(), cache })
    })
}

/// The position of each hash's first sighting, unless that was in the reference.
pub(super) fn collect(by_hash: Shuffle<Hash, Seen>) -> Result<Dataset<Position, ()>> {
    by_hash.collect(|| First { largest: 0 })
}

/// A mapper that passes the hashes of each record through a [`Cache`].
struct Recent<F> {
    hasher: F,
    cache: Cache,
}

/// Hashes that were seen lately. An entry is emitted when another takes its slot.
struct Cache {
    side: Side,
    slots: Vec<(Hash, Seen)>,
    waiting: Delay<(Hash, Position)>,
}

impl Cache {
    #[inline]
    fn note(
        &mut self,
        (hash, position): (Hash, Position),
        out: &mut Emitter<Hash, Seen>,
    ) -> Result<()> {
        match &mut self.slots[slot_of(hash)] {
            (known, (.., count @ 1..)) if *known == hash && *count < u32::MAX => {
                *count += 1;
                Ok(())
            }
            slot => {
                let chunk = if self.side == Side::Input { position.chunk } else { REFERENCE };
                emit(std::mem::replace(slot, (hash, (chunk, position.record, 1))), out)
            }
        }
    }
}

#[inline]
fn slot_of(hash: Hash) -> usize {
    hash.1 as usize % SLOTS
}

/// Takes the hashes of one record.
pub(super) struct Sightings<'a> {
    pub out: &'a mut Emitter<Hash, Seen>,
    cache: &'a mut Cache,
}

impl Sightings<'_> {
    #[inline]
    pub fn add(&mut self, hash: Hash, position: Position) -> Result<()> {
        prefetch(&self.cache.slots[slot_of(hash)]);
        self.cache
            .waiting
            .push((hash, position))
            .map_or(Ok(()), |due| self.cache.note(due, self.out))
    }
}

impl<F: FnMut(&Record<'_>, &mut Sightings<'_>) -> Result<()>> Mapper<Hash, Seen> for Recent<F> {
    #[inline]
    fn map(&mut self, record: Record<'_>, out: &mut Emitter<Hash, Seen>) -> Result<()> {
        (self.hasher)(&record, &mut Sightings { out, cache: &mut self.cache })
    }

    fn cleanup(&mut self, out: &mut Emitter<Hash, Seen>) -> Result<()> {
        while let Some(due) = self.cache.waiting.pop() {
            self.cache.note(due, out)?;
        }
        self.cache.slots.iter_mut().try_for_each(|slot| emit(std::mem::take(slot), out))
    }
}

#[inline]
fn emit((hash, seen): (Hash, Seen), out: &mut Emitter<Hash, Seen>) -> Result<()> {
    if seen.2 > 0 { out.emit(&hash, &seen) } else { Ok(()) }
}

struct First {
    largest: u64,
}

impl Reducer<Hash, Seen, (Position, ())> for First {
    const INDEPENDENT: bool = true;

    #[inline]
    fn reduce(
        &mut self,
        _: Key<'_, Hash>,
        seen: &mut Values<'_, Seen>,
        out: &mut Emitter<Position, ()>,
    ) -> Result<()> {
        let Some((chunk, record, count)) = seen.next_as()? else { return Ok(()) };
        let mut size = u64::from(count);
        while let Some((.., count)) = seen.next_as()? {
            size += u64::from(count);
        }
        if chunk == REFERENCE {
            return Ok(());
        }
        self.largest = self.largest.max(size);
        out.emit(&Position { chunk, record }, &())
    }

    fn cleanup(&mut self, out: &mut Emitter<Position, ()>) -> Result<()> {
        out.tally().note_maximum(LARGEST_GROUP, self.largest);
        Ok(())
    }
}
