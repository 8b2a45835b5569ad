//! One stage of MapReduce: its options, and the ways to start it.

use std::fmt::Display;
use std::marker::PhantomData;
use std::sync::Arc;

use super::bytes::{ByteMapper, MappedBytes};
use super::dataset::Dataset;
use super::map::{Emitter, Mapper, MapperInput, StageInput, map_phase};
use super::partition::Partitioning;
use super::reduce::{Demand, Shuffle};
use super::slices::{Slice, write_slices};
use super::stage::Stage;
use super::{Engine, Holds, Input, Partitioner, StartsWith, Untyped};
use crate::Result;
use crate::codec::{Decode, Encode};
use crate::io::output::OutputDir;

/// The options of a stage whose mappers emit keys `K` and values `V`.
/// [`map`](Self::map) runs its first half, and gives a [`Shuffle`] to reduce.
pub struct Job<K = Untyped, V = Untyped> {
    stage: Stage,
    types: PhantomData<fn() -> (K, V)>,
}

impl<K, V> Clone for Job<K, V> {
    fn clone(&self) -> Self {
        Self { stage: self.stage.clone(), types: PhantomData }
    }
}

impl Job {
    /// A job with one partition, in which each distinct key is a group.
    pub fn new(engine: &Engine) -> Self {
        Self { stage: Stage::new(engine), types: PhantomData }
    }

    /// Names the types of the keys and values, so that emitting or decoding another does not compile.
    ///
    /// ```compile_fail,E0277
    /// # use extsort_mr::mapreduce::{Engine, Job, Lines};
    /// # let engine = Engine::new(64 << 20)?;
    /// # let lines = Lines::open(&engine, ["-"])?;
    /// Job::new(&engine).emits::<String, u64>().map_fn(&lines, |_, out| out.emit("owl", "one"))?;
    /// # Ok::<(), extsort_mr::Error>(())
    /// ```
    pub fn emits<K: Decode, V: Decode>(self) -> Job<K, V> {
        Job { stage: self.stage, types: PhantomData }
    }

    /// Like [`group_by`](Job::group_by), for keys that you encode yourself. `len` is given a key,
    /// or the start of one, and returns how many of those bytes belong to the group. No group's
    /// bytes may begin with another's.
    pub fn group_by_prefix(mut self, len: impl Fn(&[u8]) -> usize + Send + Sync + 'static) -> Self {
        self.stage.keys.group_len = Some(Arc::new(len));
        self.with_new_layout()
    }
}

fn group_len<G: Decode>(key: &[u8]) -> usize {
    G::encoded_len(key).unwrap_or(key.len())
}

impl<K: Decode, V: Decode> Job<K, V> {
    /// Each key's values reach the reducer from the least up, not in input order. No combiner runs.
    pub fn sort_values(mut self) -> Self {
        self.stage.keys.group_len = Some(Arc::new(group_len::<K> as fn(&[u8]) -> usize));
        self.stage.sorts_values = true;
        self.with_new_layout()
    }

    /// Shuffles the pairs of `dataset` as they are. If it is sorted already, and the job neither
    /// partitions nor sorts values, its runs become the shuffle's and nothing is read.
    pub fn shuffle(&self, dataset: Dataset<K, V>) -> Result<Shuffle<K, V>>
    where
        K: Encode,
        V: Encode,
    {
        let Stage { keys, partitioning, .. } = &self.stage;
        if keys.group_len.is_none() && partitioning.width() == 0 && dataset.runs.can_be_merged() {
            return Shuffle::of_dataset(self.stage(), dataset.runs);
        }
        self.map_fn(&dataset, |(key, value), out| out.emit(&key, &value))
    }
}

impl<K, V> Job<K, V> {
    /// Value-to-key: keys are `(G, secondary)`. Records are partitioned and grouped by the `G`, which
    /// is [`Key::group`](super::Key::group), and a group's values reach the reducer in the order of
    /// their secondary keys.
    pub fn group_by<G: Decode>(mut self) -> Self
    where
        K: StartsWith<G>,
    {
        self.stage.keys.group_len = Some(Arc::new(group_len::<G> as fn(&[u8]) -> usize));
        self.with_new_layout()
    }

    /// Folds the values of equal keys before they are spilled. It may happen any number of times,
    /// so `combine` must be associative, and the reducer still sees several values.
    /// A value that has grown past 64 KiB takes in no more.
    pub fn combine<T: Encode + Decode>(
        self,
        combine: impl Fn(T, T) -> T + Send + Sync + 'static,
    ) -> Self
    where
        V: Holds<T>,
    {
        self.combine_bytes(move |value, next| {
            let combined = combine(T::decode_last(value)?, T::decode_last(next)?);
            value.clear();
            combined.encode_last(value);
            Ok(())
        })
    }

    /// Like [`combine`](Self::combine), folding the next value's bytes into the value so far.
    pub fn combine_bytes(
        mut self,
        combine: impl Fn(&mut Vec<u8>, &[u8]) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        self.stage.keys.combiner = Some(Arc::new(move |_, value, next| combine(value, next)));
        self.stage.keys.full_value = Some(64 << 10);
        self
    }

    /// Lets `partitioner` choose each group's partition.
    pub fn partition_by(mut self, partitioner: impl Partitioner + 'static) -> Self {
        self.stage.partitioning = Partitioning::Numbered(Arc::new(partitioner));
        self.with_new_layout()
    }

    /// Cuts the keys into `partitions` ranges of even size, at split points sampled from the map
    /// output. With too few distinct groups, the last partitions are empty.
    pub fn total_order(mut self, partitions: usize) -> Self {
        self.stage.partitioning = Partitioning::Sampled(partitions);
        self.with_new_layout()
    }

    /// Like [`total_order`](Self::total_order), at split points that are known, and so the same under
    /// any cap. Each partition from 1 on starts at its `first_key`, which is encoded.
    pub fn total_order_at(
        mut self,
        partitions: usize,
        first_key: impl Fn(usize) -> Vec<u8> + Send + Sync + 'static,
    ) -> Self {
        self.stage.partitioning = Partitioning::Fixed(partitions, Arc::new(first_key));
        self.with_new_layout()
    }

    /// Gives mappers this share, up to 0.99, of their workers' memory, for in-mapper combining.
    /// The rest is the sort buffer.
    pub fn mapper_share(mut self, share: f64) -> Self {
        self.stage.mapper_share = share.clamp(0.0, 0.99);
        self
    }

    /// Lets the shuffle be reduced this many `times`, and not once. The last reduce gives back
    /// scratch space as it goes.
    pub fn reduces(mut self, times: u32) -> Self {
        self.stage.reduces = times;
        self
    }

    /// Gives each mapper at least `bytes`, with fewer workers if need be.
    pub fn mapper_memory(mut self, bytes: usize) -> Self {
        self.stage.mapper_memory = bytes;
        self
    }

    /// Says how many copies of its record a mapper holds at once, as it does while it builds a key
    /// from one. It must free them in [`Mapper::end_chunk`] if they are larger than a chunk.
    pub fn record_copies(mut self, copies: usize) -> Self {
        self.stage.record_copies = copies;
        self
    }

    /// Says that the mappers may emit far less than they read, so that the first runs stay in memory
    /// however large the input.
    pub(crate) fn selective(mut self, selective: bool) -> Self {
        self.stage.selective = selective;
        self
    }

    /// Sets memory aside for each mapper and reducer to [read](Dataset::read) `dataset` beside its
    /// input. Looking up keys that ascend is a merge join, and needs no shuffle.
    pub fn beside<A, B>(mut self, dataset: &Dataset<A, B>) -> Self {
        self.stage.cursor_memory += dataset.runs.cursor_bytes();
        self
    }

    /// Notes an option that affects the result, so that a checkpoint made with another is refused.
    pub fn setting(mut self, name: &str, value: impl Display) -> Self {
        self.stage.settings.add(name, value);
        self
    }

    /// Maps each record, or each pair of a [`Dataset`], with a closure.
    pub fn map_fn<I: StageInput>(
        &self,
        input: &I,
        map: impl Fn(<I::Items as MapperInput>::Item<'_>, &mut Emitter<K, V>) -> Result<()> + Sync,
    ) -> Result<Shuffle<K, V>> {
        self.map(input, |_| Ok(&map))
    }

    /// Maps `input` into sorted runs. For several inputs, see [`Shuffle::union`].
    /// Each worker calls `mapper` once, with the bytes that its mapper may hold.
    pub fn map<I: StageInput, M: Mapper<K, V, I::Items>>(
        &self,
        input: &I,
        mapper: impl Fn(usize) -> Result<M> + Sync,
    ) -> Result<Shuffle<K, V>> {
        let stage = self.stage();
        map_phase(&stage, input.records(), mapper).map(|mapped| Shuffle::new(stage, mapped))
    }

    /// [`map_only`](Self::map_only) with a closure.
    pub fn map_only_fn<I: StageInput>(
        &self,
        input: &I,
        map: impl Fn(<I::Items as MapperInput>::Item<'_>, &mut Emitter<K, V>) -> Result<()> + Sync,
    ) -> Result<Dataset<K, V>> {
        self.map_only(input, |_| Ok(&map))
    }

    /// A stage without a reducer: what the mappers emit is kept in input order, and is not sorted,
    /// combined or partitioned.
    pub fn map_only<I: StageInput, M: Mapper<K, V, I::Items>>(
        &self,
        input: &I,
        mapper: impl Fn(usize) -> Result<M> + Sync,
    ) -> Result<Dataset<K, V>> {
        let stage = self.stage.map_only();
        Dataset::of_mapped(&stage.engine, map_phase(&stage, input.records(), mapper)?)
    }

    /// A stage without a reducer, whose mappers write the bytes of a result with this `demand`.
    /// If nothing has to keep their bytes, they run only once there is an output to take them.
    pub(crate) fn map_bytes<'a, I: Input, M: ByteMapper, F: Fn() -> Result<M> + Sync>(
        &self,
        input: &'a I,
        demand: Demand,
        mapper: F,
    ) -> Result<MappedBytes<'a, I, F>> {
        MappedBytes::new(self.stage.map_only(), input, demand, mapper)
    }

    /// Has `write` make each of the `parts` of `dir` from its own slice of `input`, with no shuffle
    /// between them. It runs its stages on the engine that it is given.
    pub(crate) fn write_slices<I: Input>(
        self,
        input: &I,
        parts: usize,
        dir: &mut OutputDir,
        write: impl Fn(&Engine, &Slice<'_, I>, &OutputDir) -> Result<()>,
    ) -> Result<()> {
        write_slices(&self.total_order(parts).stage, input, dir, write)
    }

    /// Whether the cap has room to map `input`.
    pub(crate) fn fits(&self, input: &impl Input) -> bool {
        self.stage.plan(input).is_ok()
    }

    /// The cap that has room to map `input`, unless this one has.
    pub(crate) fn cap_needed(&self, input: &impl Input) -> Option<usize> {
        self.stage.plan(input).err()?.memory_needed()
    }

    /// Notes that keys are now laid out or cut otherwise than by any clone of this job.
    fn with_new_layout(mut self) -> Self {
        self.stage.identity = Arc::default();
        self
    }

    fn stage(&self) -> Stage {
        let mut stage = self.stage.clone();
        stage.keys.combiner.take_if(|_| stage.sorts_values);
        stage
    }
}
