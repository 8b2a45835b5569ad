//! A reduce phase whose result is bytes, in the order of the keys.

use std::io::Write;
use std::sync::Mutex;

use super::destination::Destination;
use super::output::{Output, PageSink};
use super::phase::{ReducePhase, Task};
use super::ranges::KeyRange;
use super::reorder::{Fragment, ReorderBuffer};
use super::resumable::ResumableOutput;
use crate::disk::{Spool, Stored};
use crate::io::output::OutputDir;
use crate::lock::lock;
use crate::mapreduce::Tally;
use crate::mapreduce::checkpoint::Checkpoint;
use crate::mapreduce::workers::{WatchedMerge, Workers};
use crate::{OutputFile, Result};

/// Takes a new reducer through the records of one range.
pub(super) type Reduce<'a> = &'a (dyn Fn(&mut WatchedMerge, &mut Output<'_>) -> Result<()> + Sync);

pub(super) struct WritePhase<'a> {
    pub phase: &'a ReducePhase<'a>,
    pub reduce: Reduce<'a>,
}

impl WritePhase<'_> {
    /// Reduces the partitions that start at `boundaries`. If `parts` is the directory behind
    /// `destination`, ranges that are whole partitions write their own files.
    pub fn run(
        &self,
        boundaries: Vec<Vec<u8>>,
        destination: &mut dyn Destination,
        parts: Option<&OutputDir>,
    ) -> Result<()> {
        let (phase, engine) = (self.phase, &self.phase.stage.engine);
        let (plan, _memory) = phase.start(&boundaries)?;
        let reorder = ReorderBuffer::new(destination, engine.scratch(), plan.pages, 0);
        if let Some(checkpoint) = engine.checkpoint() {
            let least = checkpoint.task_bytes().unwrap_or(phase.worth_a_file());
            let ranges =
                phase.recorded_ranges(checkpoint, boundaries, plan.range_weight.max(least))?;
            let name = |range| format!("{}-reduce-{range}", phase.step);
            let is_worker = checkpoint.check_leader().is_err();
            // Each fragment is an entry first, and goes to the destination from there.
            return phase.for_each_shared_task(
                checkpoint,
                ranges,
                plan.workers,
                name,
                |task, workers| {
                    let (number, partition) = (task.range.number, task.range.partition);
                    let fragment = || self.fragment(checkpoint, &name(number), task, workers);
                    if is_worker {
                        return fragment().map(drop);
                    }
                    // Fragments wait on the disk, but their list is in memory.
                    reorder.admit(number, plan.workers + 64, workers)?;
                    let (stored, tally) = fragment()?;
                    self.record(partition, (stored.bytes(), tally));
                    reorder.finish(Fragment::new(number, partition, Some(stored)))?;
                    workers.check()
                },
            );
        }
        phase.for_each_task(phase.ranges(boundaries, &plan)?, plan.workers, |task, workers| {
            let Some(dir) = parts.filter(|dir| !phase.independent && !dir.takes_turns()) else {
                return self.reduce_in_turn(task, workers, &reorder, plan.window);
            };
            let counted = self.write_part(task, workers, dir)?;
            self.record(task.range.partition, counted);
            Ok(())
        })
    }

    /// Reduces a range that is a whole partition into its file in `dir`, as a cluster's task.
    pub fn run_one(&self, range: KeyRange, dir: &OutputDir) -> Result<(u64, Tally)> {
        let counted = Mutex::default();
        self.phase.for_each_task([Ok(range)].into_iter(), 1, |task, workers| {
            self.write_part(task, workers, dir).map(|it| *lock(&counted) = it)
        })?;
        Ok(std::mem::take(&mut lock(&counted)))
    }

    /// Reduces the job's one partition into a file that grows in `checkpoint`, and makes it `output`.
    pub fn run_resumable(&self, checkpoint: &Checkpoint, output: OutputFile) -> Result<()> {
        let (phase, engine) = (self.phase, &self.phase.stage.engine);
        let (plan, _memory) = phase.start(&[])?;
        let ranges = phase.recorded_ranges(checkpoint, Vec::new(), plan.range_weight)?;
        let mut file = ResumableOutput::open(engine, checkpoint, phase.step, phase.worth_a_file())?;
        let first = file.first_range;
        let reorder = ReorderBuffer::new(&mut file, engine.scratch(), plan.pages, first);
        phase.for_each_task(
            ranges.into_iter().skip(first).map(Ok),
            plan.workers,
            |task, workers| self.reduce_in_turn(task, workers, &reorder, plan.window),
        )?;
        let bytes = file.finish(output)?;
        engine.record(|stats, _| stats.partition_bytes = vec![bytes]);
        Ok(())
    }

    fn write_part(&self, task: &Task, workers: &Workers, dir: &OutputDir) -> Result<(u64, Tally)> {
        let mut part = dir.part(task.range.partition)?;
        let counted = self.reduce(task, workers, &mut |page| {
            Ok(part.write_all(page).map(|()| page.clear())?)
        })?;
        part.finish().map(|()| counted)
    }

    fn reduce_in_turn(
        &self,
        task: &Task,
        workers: &Workers,
        reorder: &ReorderBuffer<'_>,
        window: usize,
    ) -> Result<()> {
        let (number, partition) = (task.range.number, task.range.partition);
        reorder.admit(number, window, workers)?;
        let mut fragment = Fragment::new(number, partition, None);
        let counted = self.reduce(task, workers, &mut |page| reorder.push(&mut fragment, page))?;
        fragment.tally = counted.1.clone();
        reorder.finish(fragment).map(|()| self.record(partition, counted))
    }

    /// The bytes of a range, from its entry.
    fn fragment(
        &self,
        checkpoint: &Checkpoint,
        name: &str,
        task: &Task,
        workers: &Workers,
    ) -> Result<(Stored, Tally)> {
        checkpoint.find_or(name, |store| {
            let mut spool = Spool::new(store.clone());
            let (_, tally) = self.reduce(task, workers, &mut |page| {
                Ok(spool.write_all(page).map(|()| page.clear())?)
            })?;
            Ok((spool.finish()?, tally))
        })
    }

    /// Reduces a range, and returns the bytes that were written and the reducer's tally.
    fn reduce(
        &self,
        task: &Task,
        workers: &Workers,
        sink: &mut PageSink<'_>,
    ) -> Result<(u64, Tally)> {
        let mut out = Output::new(sink, &task.range, self.phase.step);
        self.phase.merge(task, workers, |merge| (self.reduce)(merge, &mut out))?;
        out.finish()
    }

    fn record(&self, partition: usize, (bytes, counted): (u64, Tally)) {
        self.phase.stage.engine.record(|stats, tally| {
            stats.partition_bytes[partition] += bytes;
            tally.absorb(counted);
        });
    }
}
