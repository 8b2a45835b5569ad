//! What takes the keys and values that a stage emits.

use std::marker::PhantomData;
use std::sync::Arc;

use super::position::Position;
use crate::codec::Encode;
use crate::disk::Store;
use crate::mapreduce::partition::Partitioning;
use crate::mapreduce::stage::Stage;
use crate::mapreduce::task::FinishedTask;
use crate::mapreduce::{Accepts, Engine, Key, Tally, Untyped};
use crate::memory::{LARGEST_PAIR, Share};
use crate::sort::{Keys, Spiller, too_large};
use crate::{Error, Result};

/// Takes the output of a mapper, or of a reducer whose result is a dataset.
pub struct Emitter<K = Untyped, V = Untyped> {
    pub(super) spiller: Spiller,
    pub(in crate::mapreduce) tally: Tally,
    pub(super) task: u64,
    pub(super) position: Position,
    encoder: PairEncoder,
    types: PhantomData<fn(K, V)>,
}

impl<K, V> Emitter<K, V> {
    /// An emitter for `stage`, which sorts in `buffer` bytes unless the stage has no reducer.
    pub(super) fn new(
        stage: &Stage,
        store: Arc<Store>,
        buffer: usize,
        run_bytes: usize,
    ) -> Result<Self> {
        let (spiller, share) = match stage.map_only {
            true => (Spiller::unsorted(store, run_bytes)?, Share::DATASET_PAIR),
            false => (Spiller::new(store, stage.sort_keys(), buffer, run_bytes)?, Share::PAIR),
        };
        let encoder = PairEncoder {
            key: Vec::new(),
            value: Vec::new(),
            numbered: Vec::new(),
            partitioning: stage.partitioning.clone(),
            width: stage.partitioning.width(),
            sorts_values: stage.sorts_values,
            keys: stage.keys.clone(),
            largest: share.of(stage.engine.budget().cap()).min(LARGEST_PAIR),
            share,
        };
        let (tally, position) = Default::default();
        Ok(Self { spiller, tally, task: 0, position, encoder, types: PhantomData })
    }

    /// Has `fill` emit one run of a dataset into `store`, as task `number` of `step`.
    pub(in crate::mapreduce) fn write_run(
        engine: &Engine,
        store: &Arc<Store>,
        (step, number): (u32, u64),
        fill: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<FinishedTask> {
        let stage = Stage { map_only: true, ..Stage::new(engine) };
        let mut out = Self::new(&stage, store.clone(), 0, engine.budget().cap() / 2)?;
        (out.task, out.tally.order) = (number, (step, number));
        fill(&mut out)?;
        out.finish(FinishedTask { chunks: number..number + 1, ..FinishedTask::default() })
    }

    /// Spills, and gives `task` all that has been emitted and counted since the task before.
    pub(super) fn finish(&mut self, task: FinishedTask) -> Result<FinishedTask> {
        self.spiller.spill()?;
        let (runs, tally) = (std::mem::take(self.spiller.runs()), std::mem::take(&mut self.tally));
        Ok(FinishedTask { runs, tally, ..task })
    }

    /// Emits a key and a value, in their [encodings](crate::codec). Bytes are stored as they are.
    #[inline(always)]
    pub fn emit<A: Encode + ?Sized, B: Encode + ?Sized>(&mut self, key: &A, value: &B) -> Result<()>
    where
        K: Accepts<A>,
        V: Accepts<B>,
    {
        let (key, value) = self.encoder.encode(key, value)?;
        self.spiller.push(key, value)
    }

    /// Lets `write` emit records that are already in order. They go straight into a run, without
    /// being buffered or sorted. In a job with a partitioner, the order is by partition first.
    ///
    /// What has been emitted before is spilled first, into the same run if it all sorts ahead.
    pub fn sorted(
        &mut self,
        write: impl FnOnce(&mut SortedRun<'_, K, V>) -> Result<()>,
    ) -> Result<()> {
        self.spiller.start_run()?;
        write(&mut SortedRun { emitter: self, empty: true })?;
        self.spiller.end_run()
    }

    /// A number for this task, which grows with its place in the input.
    /// [`Shuffle::records_before`](crate::mapreduce::Shuffle::records_before) turns it into the
    /// number of its first record.
    pub fn task(&self) -> u64 {
        self.task
    }

    /// Where the record that is being mapped is in the input. In
    /// [`end_chunk`](crate::mapreduce::Mapper::end_chunk), it is just past the chunk's last.
    #[inline]
    pub fn position(&self) -> Position {
        self.position
    }

    /// The task's counters and warnings.
    pub fn tally(&mut self) -> &mut Tally {
        &mut self.tally
    }

    /// Gives back the memory that a large record's encoding took.
    pub(crate) fn shrink(&mut self) {
        (self.encoder.key, self.encoder.value, self.encoder.numbered) = Default::default();
    }
}

/// Takes records that are already in order; see [`Emitter::sorted`].
pub struct SortedRun<'a, K = Untyped, V = Untyped> {
    emitter: &'a mut Emitter<K, V>,
    empty: bool,
}

impl<K, V> SortedRun<'_, K, V> {
    /// Emits a key, which may not sort before the last, and a value.
    #[inline]
    pub fn push<A: Encode + ?Sized, B: Encode + ?Sized>(&mut self, key: &A, value: &B) -> Result<()>
    where
        K: Accepts<A>,
        V: Accepts<B>,
    {
        let Emitter { spiller, encoder, .. } = self.emitter;
        let (key, value) = encoder.encode(key, value)?;
        let first = std::mem::take(&mut self.empty);
        if spiller.push_sorted(key, value)? {
            return Ok(());
        } else if !first {
            return Err(Error::invalid("a mapper's sorted records are out of order"));
        }
        spiller.end_run()?;
        spiller.push_sorted(key, value).map(drop)
    }
}

/// Turns what is emitted into what is sorted.
struct PairEncoder {
    key: Vec<u8>,
    value: Vec<u8>,
    /// The key, after `width` bytes of its partition's number.
    numbered: Vec<u8>,
    partitioning: Partitioning,
    width: usize,
    sorts_values: bool,
    /// For keys without their partition's number.
    keys: Keys,
    /// The most bytes in a key and its value, and the share of the cap that they are.
    largest: usize,
    share: Share,
}

impl PairEncoder {
    #[inline(always)]
    fn encode<'a>(
        &'a mut self,
        key: &'a (impl Encode + ?Sized),
        value: &'a (impl Encode + ?Sized),
    ) -> Result<(&'a [u8], &'a [u8])> {
        let (key, value): (&[u8], &[u8]) = if self.sorts_values {
            self.key.clear();
            (key, value).encode_last(&mut self.key);
            (&self.key, &[])
        } else {
            (key.as_encoded(&mut self.key), value.as_encoded(&mut self.value))
        };
        let len = key.len() + value.len();
        if len > self.largest {
            return Err(too_large("a key and value", len, self.share));
        }
        let Partitioning::Numbered(partitioner) = &self.partitioning else {
            return Ok((key, value));
        };
        let group = Key::new(self.keys.group(key), self.keys.group_len.is_some());
        let partition = partitioner.partition(group)?;
        if partition >= partitioner.partitions() {
            return Err(Error::invalid(format_args!(
                "the partitioner has no partition {partition}"
            )));
        }
        self.numbered.clear();
        Partitioning::push_number(partition, self.width, &mut self.numbered);
        self.numbered.extend_from_slice(key);
        Ok((&self.numbered, value))
    }
}
