//! A reduce phase whose result is a dataset. Each range writes a run of its own, so nothing waits
//! for its turn.

use std::sync::{Arc, Mutex};

use super::phase::{ReducePhase, Task};
use super::ranges::KeyRange;
use crate::Result;
use crate::disk::Store;
use crate::lock::lock;
use crate::mapreduce::task::FinishedTask;
use crate::mapreduce::workers::{WatchedMerge, Workers};

/// Reduces the records of one range into a store.
pub(super) type WriteRun<'a> =
    &'a (dyn Fn(&mut WatchedMerge, &KeyRange, &Arc<Store>) -> Result<FinishedTask> + Sync);

impl ReducePhase<'_> {
    /// Reduces the partitions that start at `boundaries`, and returns a task for each range.
    pub fn collect(
        &self,
        boundaries: Vec<Vec<u8>>,
        write: WriteRun<'_>,
    ) -> Result<Vec<FinishedTask>> {
        let engine = &self.stage.engine;
        let (plan, _memory) = self.start(&boundaries)?;
        let reduce = |task: &Task, workers: &Workers, store: &Arc<Store>| {
            self.merge(task, workers, |merge| write(merge, &task.range, store))
        };
        let finished = Mutex::new(Vec::new());
        if let Some(checkpoint) = engine.checkpoint() {
            let least = checkpoint.task_bytes().unwrap_or(self.worth_a_file());
            let ranges =
                self.recorded_ranges(checkpoint, boundaries, plan.range_weight.max(least))?;
            let name = |range| format!("{}-part-{range}", self.step);
            self.for_each_shared_task(checkpoint, ranges, plan.workers, name, |task, workers| {
                let make = |store: &_| reduce(task, workers, store).map(|task| vec![task]);
                let found = checkpoint.find_or(&name(task.range.number), make)?;
                lock(&finished).extend(found);
                Ok(())
            })?;
        } else {
            // A store takes one writer at a time, so there are as many as there are workers.
            let idle = Mutex::new(Vec::new());
            let ranges = self.ranges(boundaries, &plan)?;
            self.for_each_task(ranges, plan.workers, |task, workers| {
                let store = lock(&idle).pop().map_or_else(|| engine.scratch().store(0), Ok)?;
                let task = reduce(task, workers, &store)?;
                lock(&finished).push(task);
                lock(&idle).push(store);
                Ok(())
            })?;
        }
        Ok(std::mem::take(&mut lock(&finished)))
    }
}
