//! The memory of mappers that write straight to the output.

use crate::OutputFile;
use crate::disk::Spool;
use crate::mapreduce::plan::{MapDemand, MapPlan, PAGE, Resources};
use crate::memory::Share;

/// A [`MapPlan`] in which what would be sort buffers holds the waiting pages.
#[derive(Clone, Copy, Debug)]
pub(super) struct DirectPlan {
    pub workers: usize,
    pub largest_record: usize,
    pub room: usize,
    pub batch: usize,
    pub pages: usize,
    /// How many splits make a fragment. `None` if there are too few to go round: then the workers
    /// take turns with the stream, and a batch makes a fragment.
    pub splits: Option<u64>,
    /// How many fragments may be started and not yet written.
    pub window: usize,
}

impl DirectPlan {
    /// The most input for one fragment, unless a split is longer. More would leave the processor's cache.
    const STRETCH: usize = 2 << 20;

    /// The plan with the most workers that fits, or else the least cap under which one would.
    pub fn new(resources: Resources, demand: MapDemand) -> Result<Self, usize> {
        // There are no runs, so the share that a map plan sets aside for their list is free.
        let available = (resources.available + Share::RUN_LIST.of(resources.cap))
            .saturating_sub(OutputFile::MEMORY);
        let mapper_memory = demand.mapper_memory + PAGE + 2 * Spool::MEMORY;
        let MapPlan { workers, largest_record, room, batch, buffer, borrows, .. } = MapPlan::new(
            Resources { available, ..resources },
            MapDemand { mapper_memory, ..demand },
        )?;
        let lent =
            if borrows { demand.needs.copies * largest_record.saturating_sub(room) } else { 0 };
        let waiting = workers * buffer - lent;
        let stretch = (waiting / (4 * workers)).min(Self::STRETCH);
        let split_bytes = demand.input_bytes.map_or(u64::MAX, |all| all / demand.splits.max(1));
        let splits = (stretch as u64 / split_bytes.max(1)).min(demand.splits / workers as u64);
        let splits = (demand.splits >= workers as u64).then_some(splits.max(1));
        let batch = if splits.is_some() { room } else { batch.min(room + stretch) };
        let (pages, window) = (waiting / PAGE, 2 * workers);
        Ok(Self { workers, largest_record, room, batch, pages, splits, window })
    }
}
