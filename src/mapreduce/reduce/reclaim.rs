//! Gives back the runs' space behind the last merge, so that the output can take their place on the
//! disk and in the page cache.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::disk::Store;
use crate::lock::lock;
use crate::sort::Run;

/// Holes are aligned to the largest folios of the page cache, so that none has to be split.
const GRAIN: u64 = 2 << 20;

/// Some file systems write a stretch to the disk before they drop it, which takes longer than this
/// for each grain. Any call may be slow on a busy machine, so it takes many to make us stop.
const SLOW: Duration = Duration::from_millis(1);
const PATIENCE: u32 = 12;

/// Frees a length of a store from an offset.
type Free = fn(&Store, u64, u64);

pub(super) struct Reclaimer<'a> {
    runs: &'a [Run],
    free: Free,
    /// For each range that is being merged, the block of each run at which it began.
    open: Mutex<BTreeMap<usize, Vec<u64>>>,
    holes: Mutex<Holes>,
}

struct Holes {
    /// Where each run's hole ends.
    ends: Vec<u64>,
    /// Falls with each slow call, and rises with each fast one.
    patience: u32,
}

impl<'a> Reclaimer<'a> {
    pub fn new(runs: &'a [Run], free: Free) -> Self {
        let ends = runs.iter().map(|run| run.records.start.next_multiple_of(GRAIN)).collect();
        let holes = Mutex::new(Holes { ends, patience: PATIENCE });
        Self { runs, free, open: Mutex::default(), holes }
    }

    /// Ranges must be opened in order.
    pub fn open(&self, range: usize, blocks: &[u64]) {
        lock(&self.open).insert(range, blocks.to_vec());
    }

    /// Gives back what lies before every range that is open, or is still to come.
    pub fn close(&self, range: usize) {
        let needed = {
            let mut open = lock(&self.open);
            let own = open.remove(&range);
            open.values().next().cloned().or(own)
        };
        // While one worker is at it, the others merge.
        let (Some(needed), Ok(mut holes)) = (needed, self.holes.try_lock()) else { return };
        for (number, (run, block)) in self.runs.iter().zip(needed).enumerate() {
            let (start, end) = (holes.ends[number], block / GRAIN * GRAIN);
            if start < end && holes.patience > 0 {
                let began = Instant::now();
                (self.free)(&run.records.store, start, end - start);
                holes.ends[number] = end;
                holes.patience = match began.elapsed() > SLOW * ((end - start) / GRAIN) as u32 {
                    true => holes.patience - 1,
                    false => PATIENCE.min(holes.patience + 1),
                };
            }
        }
    }
}
