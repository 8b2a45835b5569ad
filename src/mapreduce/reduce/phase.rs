//! What every reduce phase does: plan, cut the keys into ranges, and hand those out.

use std::cell::Cell;
use std::sync::Mutex;

use super::ranges::{KeyRange, Ranges};
use super::reclaim::Reclaimer;
use crate::disk::Store;
use crate::lock::lock;
use crate::mapreduce::Phase;
use crate::mapreduce::checkpoint::Checkpoint;
use crate::mapreduce::plan::{ReducePlan, Resources};
use crate::mapreduce::stage::Stage;
use crate::mapreduce::workers::{WatchedMerge, Workers};
use crate::sort::{Merge, Run, Seeker};
use crate::{Error, Reservation, Result};

pub(super) struct ReducePhase<'a> {
    pub stage: &'a Stage,
    pub runs: &'a [Run],
    pub step: u32,
    /// The reducer's [`INDEPENDENT`](super::Reducer::INDEPENDENT).
    pub independent: bool,
    /// What each reducer holds beside its merge.
    pub reducer_bytes: usize,
    /// Counts this as one of the shuffle's reduces, and says whether it is the last.
    pub use_up: &'a (dyn Fn() -> bool + Sync),
}

/// A range, and for each run the block at which to start looking for it.
pub(super) struct Task {
    pub range: KeyRange,
    blocks: Vec<u64>,
    /// The worker's last merge, for its buffers.
    spare: Cell<Option<Merge>>,
}

impl ReducePhase<'_> {
    /// Plans the phase, and takes all the memory that is left.
    pub fn start(&self, boundaries: &[Vec<u8>]) -> Result<(ReducePlan, Reservation)> {
        let Self { stage, runs, reducer_bytes, .. } = *self;
        let (engine, partitions) = (&stage.engine, stage.partitioning.partitions());
        let keys: usize = boundaries.iter().map(Vec::len).sum();
        let bytes = match engine.checkpoint() {
            None => keys + 64 * boundaries.len(),
            // It lists the ranges, with each key twice, and holds four forms of that list at once.
            Some(_) => 8 * keys + 400 * partitions,
        };
        let resources = engine.resources();
        let left = Resources { available: resources.available.saturating_sub(bytes), ..resources };
        let plan = ReducePlan::new(left, runs, reducer_bytes).ok_or_else(|| {
            let cap = ReducePlan::cap_needed(resources, runs, reducer_bytes + bytes);
            match partitions {
                1 => Error::memory("the last merge", cap),
                _ => Error::memory(
                    format_args!("the last merge, into {partitions} partitions,"),
                    cap,
                ),
            }
        })?;
        let memory = engine.budget().reserve("the reducers", resources.available)?;
        engine.meter().start(Phase::Reduce, Some(self.weight()));
        engine.record(|stats, _| stats.partition_bytes = vec![0; partitions]);
        let workers = if self.independent { plan.workers } else { plan.workers.min(partitions) };
        Ok((ReducePlan { workers, ..plan }, memory))
    }

    /// The ranges of a job without a checkpoint, cut as they are needed.
    pub fn ranges(&self, boundaries: Vec<Vec<u8>>, plan: &ReducePlan) -> Result<Ranges> {
        // One worker needs ranges only to give space back between them.
        let least = if plan.workers > 1 { 0 } else { self.weight() / 16 };
        self.cut(boundaries, plan.range_weight.max(least))
    }

    /// The ranges that the first attempt chose.
    pub fn recorded_ranges(
        &self,
        checkpoint: &Checkpoint,
        boundaries: Vec<Vec<u8>>,
        weight: u64,
    ) -> Result<Vec<KeyRange>> {
        checkpoint.find_or(&format!("{}-ranges", self.step), |_| {
            checkpoint.check_leader()?;
            self.cut(boundaries, weight)?.collect()
        })
    }

    fn cut(&self, boundaries: Vec<Vec<u8>>, weight: u64) -> Result<Ranges> {
        let partitions = self.stage.partitioning.partitions();
        Ranges::new(self.runs, boundaries, partitions, self.independent.then_some(weight))
    }

    /// With a checkpoint, progress costs a file and its syncs, so it is recorded in steps of this.
    pub fn worth_a_file(&self) -> u64 {
        (32 << 20).min(self.weight() / 16)
    }

    /// Like [`for_each_task`](Self::for_each_task), for `work` that makes the entry with its range's
    /// `name`. On a cluster, each range is first some process's own task.
    pub fn for_each_shared_task(
        &self,
        checkpoint: &Checkpoint,
        ranges: Vec<KeyRange>,
        workers: usize,
        name: impl Fn(usize) -> String,
        work: impl Fn(&Task, &Workers) -> Result<()> + Sync,
    ) -> Result<()> {
        checkpoint.share((0..ranges.len()).map(name), |own| {
            self.for_each_task([Ok(ranges[own].clone())].into_iter(), 1, &work)
        })?;
        self.for_each_task(ranges.into_iter().map(Ok), workers, &work)
    }

    /// Hands out `ranges` in order, to so many `workers`.
    pub fn for_each_task(
        &self,
        ranges: impl Iterator<Item = Result<KeyRange>> + Send,
        workers: usize,
        work: impl Fn(&Task, &Workers) -> Result<()> + Sync,
    ) -> Result<()> {
        let mut seeker = Seeker::new(self.runs)?;
        let reclaimer = &self.reclaimer();
        let tasks = Mutex::new(ranges.map(move |range| {
            let range = range?;
            let blocks = range.from.as_ref().map_or(Ok(Vec::new()), |from| seeker.seek(from))?;
            reclaimer.iter().for_each(|it| it.open(range.number, &blocks));
            Ok::<_, Error>(Task { range, blocks, spare: Cell::default() })
        }));
        Workers::run(&self.stage.engine, workers, |workers, _| {
            let spare = Cell::default();
            std::iter::from_fn(|| lock(&tasks).next()).try_for_each(|task| {
                let task = task?;
                task.spare.swap(&spare);
                work(&task, workers)?;
                task.spare.swap(&spare);
                reclaimer.iter().for_each(|it| it.close(task.range.number));
                Ok(())
            })
        })
    }

    /// Lends `reduce` the records of a range.
    pub fn merge<T>(
        &self,
        Task { range, blocks, spare }: &Task,
        workers: &Workers,
        reduce: impl FnOnce(&mut WatchedMerge) -> Result<T>,
    ) -> Result<T> {
        let keys = (range.from.as_deref().unwrap_or_default(), range.to.as_deref());
        let mut watched = workers.watch(Merge::range(self.runs, blocks, keys, spare.take())?);
        reduce(&mut watched).inspect(|_| spare.set(Some(watched.merge)))
    }

    fn reclaimer(&self) -> Option<Reclaimer<'_>> {
        match self.stage.engine.checkpoint() {
            _ if !(self.use_up)() => None,
            None => Some(Reclaimer::new(self.runs, Store::release)),
            // A checkpoint's runs must outlast a crash, but they need not stay in the page cache.
            Some(Checkpoint { role: None, .. }) => Some(Reclaimer::new(self.runs, Store::evict)),
            // On a cluster, other processes are merging other ranges.
            Some(_) => None,
        }
    }

    fn weight(&self) -> u64 {
        self.runs.iter().map(|run| run.weight).sum()
    }
}
