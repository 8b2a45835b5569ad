//! What stands for a record while it is sorted.

use bytemuck::{Pod, Zeroable};

use super::code;
use crate::platform;

/// The bytes of key in an entry.
pub(super) const CACHED: usize = 7;

/// A record's place in a buffer's `records`, which go on for eight bytes after the last one.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct BufferEntry {
    /// Seven bytes of the key, then how many it has from there on, with 8 for more than seven.
    pub prefix: u64,
    pub offset: u32,
    pub key_len: u32,
}

// SAFETY: an entry is three integers without padding, so any bytes are one.
unsafe impl Zeroable for BufferEntry {}
// SAFETY: as above.
unsafe impl Pod for BufferEntry {}

impl BufferEntry {
    #[inline(always)]
    pub fn key(self, records: &[u8]) -> &[u8] {
        &records[self.offset as usize..][..self.key_len as usize]
    }

    /// Caches the key's bytes from `depth` on.
    #[inline(always)]
    pub fn load(&mut self, records: &[u8], depth: usize) {
        let left = self.key_len as usize - depth;
        let bytes = code::leading(records, self.offset as usize + depth, left.min(CACHED));
        self.prefix = bytes | left.min(CACHED + 1) as u64;
    }

    #[inline(always)]
    pub fn key_goes_on(self) -> bool {
        self.prefix as u8 > CACHED as u8
    }

    /// How many of the cached bytes it shares with an entry whose prefix is greater.
    #[inline(always)]
    pub fn shared_with(self, greater: Self) -> usize {
        ((self.prefix ^ greater.prefix).leading_zeros() / 8).min(u32::from(self.prefix as u8))
            as usize
    }

    /// Asks for the first cache lines of the key, and for the start of the value after a short one.
    #[inline(always)]
    pub fn prefetch(self, records: &[u8], usual_len: usize) {
        let (start, len) = (self.offset as usize, usual_len.max(self.key_len as usize).min(128));
        for at in [0, len / 2, len] {
            platform::prefetch(records.as_ptr().wrapping_add(start + at));
        }
    }
}
