//! What the kernel is told as a file is read or written from start to end.

use std::ops::Range;

use super::vfs::{File, Op};
use crate::{Result, platform};

/// Blocks are allocated, sent to the disk and dropped from the page cache in steps of this size.
pub(super) const STEP: u64 = 4 << 20;

/// How many of the last steps may still be in use: on their way to the disk, or read by other workers.
const STEPS_IN_FLIGHT: u64 = 16;

impl File {
    /// To be called when `stretch` has been appended. Only speed depends on it.
    pub(super) fn grew(&self, stretch: Range<u64>, will_sync: bool, stays_cached: bool) {
        let (from, to) = (stretch.start / STEP * STEP, stretch.end / STEP * STEP);
        if from < to {
            platform::allocate(&self.file, to, STEP);
            if !stays_cached {
                self.evict(from.saturating_sub(STEPS_IN_FLIGHT * STEP)..to);
            } else if will_sync {
                platform::start_writeback(&self.file, from, to - from);
            }
        }
    }

    /// To be called once `stretch` of its `len` bytes is read, if the page cache has no room for them.
    pub fn drop_behind(&self, stretch: Range<u64>, len: u64) {
        let behind = |offset: u64| (offset / STEP).saturating_sub(STEPS_IN_FLIGHT) * STEP;
        let end = if stretch.end == len { len } else { behind(stretch.end) };
        if behind(stretch.start) < end && !stretch.is_empty() {
            self.evict(behind(stretch.start)..end);
        }
    }

    /// Gives back what [`grew`](Self::grew) allocated past the end.
    pub(super) fn trim(&self) -> Result<()> {
        match self.metadata()?.len() {
            ..STEP => Ok(()),
            len => self.disk.run(Op::Write, self.path(), || self.file.set_len(len)),
        }
    }
}
