//! From the cap to workers, buffers and fan-in. Everything here is a pure function.
//!
//! ```text
//! map:     | run list | resident runs | oversize buffer | worker: writer, batch, mapper, buffer | worker ... |
//! reduce:  | run list | resident runs | samples | worker: a block of each run, reducer | ... | pages |
//! ```

use super::{CHUNK_BYTES, LEAST_ROOM, Needs, OversizeBuffer};
use crate::OutputFile;
use crate::disk::Spool;
use crate::memory::{Share, cap_leaving};
use crate::sort::{Capacity, Run, RunWriter, Splitter};

/// A thread's stack and the allocator's slack.
const THREAD: usize = 128 << 10;

/// What a buffer keeps, when it lends the rest, for the records that share a large one's chunk.
const LEAST_BUFFER: usize = 128 << 10;

/// The unit in which reducers' output is held and written.
pub(super) const PAGE: usize = 256 << 10;

/// What any phase may use.
#[derive(Clone, Copy, Debug)]
pub(super) struct Resources {
    pub cap: usize,
    /// What nobody else has reserved.
    pub available: usize,
    pub threads: usize,
    pub buffer_limit: usize,
    pub fan_in_limit: usize,
}

/// What a job and its input ask of the map phase.
#[derive(Clone, Copy, Debug)]
pub(super) struct MapDemand {
    pub needs: Needs,
    pub splits: u64,
    pub input_bytes: Option<u64>,
    pub mapper_share: f64,
    pub mapper_memory: usize,
    pub reducer_memory: usize,
    /// Whether runs may stay in memory.
    pub volatile: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct MapPlan {
    /// What the workers and the oversize buffer hold: all but the run list and the resident runs.
    pub working: usize,
    pub workers: usize,
    pub largest_record: usize,
    /// For the list of runs and tasks.
    pub run_list: usize,
    /// Each worker keeps this much of its runs in memory.
    pub resident: usize,
    /// The most that a chunk takes before it moves to the oversize buffer.
    pub room: usize,
    /// For the chunks that a worker reads ahead; at least `room`.
    pub batch: usize,
    pub mapper: usize,
    pub buffer: usize,
    /// Whether a worker with an oversize record shrinks its sort buffer to make room for the record's copies.
    pub borrows: bool,
}

impl MapPlan {
    /// The plan with the most workers that fits, or else the least cap under which one would.
    pub fn new(resources: Resources, demand: MapDemand) -> Result<Self, usize> {
        let busy = if demand.needs.streams > 0 { u64::MAX } else { demand.splits };
        let most = (resources.threads as u64).min(busy).max(1) as usize;
        let plan = |resources, workers| {
            [true, false]
                .into_iter()
                .find_map(|borrows| Self::with(resources, demand, workers, borrows))
        };
        (1..=most).rev().find_map(|workers| plan(resources, workers)).ok_or_else(|| {
            let larger = |more| Resources {
                cap: resources.cap + more,
                available: resources.available + more,
                ..resources
            };
            let mut steps = std::iter::successors(Some(1usize << 20), |more| {
                more.checked_add((more / 64).max(1 << 20))
            });
            steps
                .find(|more| *more > 1 << 50 || plan(larger(*more), 1).is_some())
                .map_or(usize::MAX, |more| resources.cap + more)
        })
    }

    fn with(
        resources: Resources,
        demand: MapDemand,
        workers: usize,
        borrows: bool,
    ) -> Option<Self> {
        let Needs { source_bytes, copies, streams, other_sources } = demand.needs;
        let largest_record = Share::RECORD.of(resources.cap);
        let run_list = Share::RUN_LIST.of(resources.cap);
        // Each worker has room for the copies of an ordinary chunk anyway.
        let oversize_copies = copies * largest_record.saturating_sub(LEAST_ROOM);
        let oversize =
            OversizeBuffer::memory(largest_record) + if borrows { 0 } else { oversize_copies };
        let sources =
            source_bytes.checked_mul((streams + other_sources).min(workers as u64) as usize)?;
        let each =
            resources.available.checked_sub((run_list + oversize).checked_add(sources)?)? / workers;

        let room = (each / 32).max(LEAST_ROOM);
        let fixed =
            THREAD + RunWriter::MEMORY + CHUNK_BYTES + room * (1 + copies) + demand.mapper_memory;
        // Another worker is not worth runs so short that they need another merge pass.
        let least = if workers == 1 { 1 << 20 } else { 4 << 20 };
        let mut free = each.checked_sub(fixed).filter(|free| *free >= least)?;

        let resident = match demand.input_bytes {
            _ if !demand.volatile => 0,
            Some(bytes) if bytes / workers as u64 <= free as u64 / 2 => free / 8 * 5,
            Some(_) => 0,
            None => free / 8,
        };
        // Resident runs stay through the reduce phase, so they leave room for a reducer too.
        let resident = resident.min(free.saturating_sub((4 << 20) + demand.reducer_memory));
        free -= resident;
        // Workers that share a stream map what they have read while another reads.
        let ahead = if streams > 0 && workers > 1 { free / 5 * 2 } else { 0 };
        free -= ahead;
        let mapper = (free as f64 * demand.mapper_share) as usize;
        let buffer = (free - mapper).min(resources.buffer_limit);
        let batch = room + ahead;
        let borrowed = copies * largest_record.saturating_sub(room);
        (!borrows || borrowed == 0 || borrowed + LEAST_BUFFER <= buffer).then_some(Self {
            working: resources.available - run_list - workers * resident,
            workers,
            largest_record,
            run_list,
            resident,
            room,
            batch,
            mapper: mapper + demand.mapper_memory,
            buffer,
            borrows,
        })
    }
}

/// The memory of a merge pass.
pub(super) struct PassPlan;

impl PassPlan {
    /// What each merge can hold, from when all the workers merge at once down to one alone.
    pub fn capacities(resources: Resources, combines: bool) -> impl Iterator<Item = Capacity> {
        (1..=resources.threads).rev().filter_map(move |workers| {
            let bytes = (resources.available / workers).checked_sub(THREAD + RunWriter::MEMORY)?;
            (workers == 1 || bytes >= 2 << 20).then_some(Capacity {
                bytes,
                fan_in: resources.fan_in_limit,
                combines,
            })
        })
    }

    /// How many merges like that of `runs` can run at once.
    pub fn workers(resources: Resources, runs: &[Run], combines: bool) -> usize {
        (resources.available / (THREAD + RunWriter::MEMORY + Capacity::needed(runs, combines)))
            .min(resources.threads)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct ReducePlan {
    pub workers: usize,
    /// The pages of output that may wait in memory for their turn.
    pub pages: usize,
    /// The weight of a range.
    pub range_weight: u64,
    /// How many ranges may be started and not yet written.
    pub window: usize,
}

impl ReducePlan {
    /// The least cap under which `runs` could be reduced.
    pub fn cap_needed(resources: Resources, runs: &[Run], reducer_bytes: usize) -> usize {
        let needed = Self::shared(runs) + Self::each(runs, reducer_bytes);
        cap_leaving(resources.cap - resources.available + needed)
    }

    /// What a pass should bring the runs down to: half of the workers' memory goes to their blocks,
    /// and the rest to their sparse indexes and the waiting output.
    pub fn goal(resources: Resources, reducer_bytes: usize) -> Capacity {
        let fixed = Self::each(&[], reducer_bytes);
        let workers = (resources.available / (4 * fixed)).clamp(1, resources.threads);
        let bytes = (resources.available / workers).saturating_sub(fixed) / 2;
        let sampled = resources.available / 4 / (2 * RunWriter::SAMPLE_BYTES);
        Capacity { bytes, fan_in: sampled.clamp(2, resources.fan_in_limit), combines: false }
    }

    /// The plan with the most workers that fits, if the last merge can take `runs` at all.
    pub fn new(resources: Resources, runs: &[Run], reducer_bytes: usize) -> Option<Self> {
        let left = resources.available.checked_sub(Self::shared(runs))?;
        let each = Self::each(runs, reducer_bytes);
        let workers = (left / each).min(resources.threads);
        if workers == 0 || runs.len() > resources.fan_in_limit {
            return None;
        }
        let pages = (left - workers * each) / PAGE;
        let total: u64 = runs.iter().map(|run| run.weight).sum();
        // Small ranges even out the workers and keep waiting output in cache, but each range reads
        // about one block, or one step of the sparse index, too many of every run.
        let small = (pages * PAGE / (3 * workers)).min(8 << 20) as u64;
        let least = (8 * Capacity::needed(runs, true) as u64).max(total / 512);
        let range_weight = small.min(total / (8 * workers as u64)).max(least);
        let window = ((pages * PAGE) as u64 / range_weight.max(1)) as usize;
        Some(Self { workers, pages, range_weight, window: window.clamp(workers, 2 * workers) })
    }

    /// The sparse indexes, once to cut ranges and once to find them, the keys at the cuts, and the output.
    fn shared(runs: &[Run]) -> usize {
        2 * Splitter::memory(runs) + Self::places(runs) + PAGE / 4 + OutputFile::MEMORY
    }

    /// Where a range starts in each run, and how far its space has been given back.
    fn places(runs: &[Run]) -> usize {
        2 * size_of::<u64>() * runs.len()
    }

    fn each(runs: &[Run], reducer_bytes: usize) -> usize {
        THREAD
            + Capacity::needed(runs, false)
            + Self::places(runs)
            + reducer_bytes
            + PAGE
            + 2 * Spool::MEMORY
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_map_plan_adds_up_to_no_more_than_it_was_given() {
        for (cap, threads) in [16, 17, 64, 256, 1024, 1 << 20]
            .into_iter()
            .flat_map(|m| [1, 2, 16, 200].map(|t| (m << 20, t)))
        {
            for (copies, streams, input_bytes) in
                [(0, 0, Some(1 << 20)), (1, 1, None), (2, 50, Some(1 << 40))]
            {
                let available = cap - (7 << 20);
                let resources = Resources {
                    cap,
                    available,
                    threads,
                    buffer_limit: usize::MAX,
                    fan_in_limit: 2,
                };
                let needs = Needs { source_bytes: 64 << 10, copies, streams, other_sources: 0 };
                let demand = MapDemand {
                    needs,
                    splits: 1000,
                    input_bytes,
                    mapper_share: if copies == 2 { 0.0 } else { 0.9 },
                    mapper_memory: 0,
                    reducer_memory: 0,
                    volatile: true,
                };
                let plan = MapPlan::new(resources, demand).unwrap();
                let worker = RunWriter::MEMORY
                    + plan.resident
                    + plan.batch
                    + plan.room * copies
                    + plan.mapper
                    + plan.buffer;
                let beyond_room = plan.largest_record.saturating_sub(plan.room);
                let oversize =
                    plan.largest_record + if plan.borrows { 0 } else { copies * beyond_room };
                assert!(plan.run_list + oversize + plan.workers * worker <= available, "{plan:?}");
                assert!(
                    plan.workers <= threads && (cap < 64 << 20 || plan.workers >= threads.min(2))
                );
            }
        }
    }

    #[test]
    fn a_refusal_names_a_cap_that_works() {
        let resources = |cap: usize| Resources {
            cap,
            available: cap - (7 << 20),
            threads: 4,
            buffer_limit: usize::MAX,
            fan_in_limit: 2,
        };
        let needs = Needs { source_bytes: 128 << 20, copies: 1, streams: 1, other_sources: 0 };
        let demand = MapDemand {
            needs,
            splits: 1,
            input_bytes: None,
            mapper_share: 0.9,
            mapper_memory: 0,
            reducer_memory: 0,
            volatile: true,
        };
        let needed = MapPlan::new(resources(16 << 20), demand).unwrap_err();
        assert!(MapPlan::new(resources(needed), demand).is_ok());
        assert!(MapPlan::new(resources(needed - (8 << 20)), demand).is_err());
    }
}
