//! Keeping data that is too large for the page cache from flooding it.
//!
//! Such data would push out other programs' pages, and then its own before they were used again.
//! Dropping it just behind each read or write also takes half of the kernel's time or less, since
//! no pages have to be searched for and reclaimed.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use crate::platform;

/// Any machine caches this much, so a small job never asks.
const SMALL: u64 = 64 << 20;

/// What a job knows of the page cache. Clones share it.
#[derive(Clone, Default)]
pub(crate) struct PageCache(Arc<Account>);

#[derive(Default)]
struct Account {
    room: OnceLock<u64>,
    output_bytes: AtomicU64,
    scratch_has_overflowed: AtomicBool,
}

impl PageCache {
    #[cfg(test)]
    pub fn with_room(bytes: u64) -> Self {
        Self(Arc::new(Account { room: bytes.into(), ..Account::default() }))
    }

    /// Whether an input of so many `bytes` could stay for the next job.
    pub fn holds_input(&self, bytes: u64) -> bool {
        let room = || platform::available_memory().unwrap_or(u64::MAX);
        bytes <= SMALL || bytes <= *self.0.room.get_or_init(room)
    }

    /// Scratch space may take half of the cache. Says whether so many `bytes` in use are within that.
    pub(super) fn holds_scratch(&self, bytes: u64) -> bool {
        let holds = self.holds_input(2 * bytes);
        self.0.scratch_has_overflowed.fetch_or(!holds, Relaxed);
        holds
    }

    /// The outputs may take the other half, unless their runs have outgrown theirs. Counts `bytes`
    /// more, and says whether they are within that.
    pub(super) fn holds_output(&self, bytes: u64) -> bool {
        let all = self.0.output_bytes.fetch_add(bytes, Relaxed) + bytes;
        self.holds_input(2 * all) && !self.0.scratch_has_overflowed.load(Relaxed)
    }
}
