//! The sort buffer: records grow from one end of an arena, and their entries from the other.
//!
//! ```text
//! | key, varint value length, value | ... ->     free     <- ... | entry | entry |
//! ```
//!
//! Only the entries are sorted. Each caches seven bytes of its key, so sorting rarely touches the
//! records.

use super::entry::BufferEntry;
use super::walk::Walk;
use super::{Comparator, Records, code};
use crate::Result;
use crate::codec::varint;
use crate::memory::Arena;

const ENTRY: usize = size_of::<BufferEntry>();

/// The bytes kept free after the records, so that eight can be loaded from anywhere in a key.
const SLACK: usize = 8;

/// Unsorted records, and then the same records in order.
pub(super) struct Buffer {
    arena: Arena,
    records_end: usize,
    entries_start: usize,
    /// Without values, equal keys are equal records, and their order cannot show.
    has_values: bool,
    /// After sorting: how many records have been lent.
    lent: usize,
    /// The rest of the sort, unless a comparator has done it all.
    walk: Option<Walk>,
    current: BufferEntry,
    shared: usize,
}

impl Buffer {
    /// Entries hold 32-bit offsets, and larger buffers would sort no faster.
    const LARGEST: usize = 1 << 31;

    pub fn new(bytes: usize) -> Result<Self> {
        let len = bytes.clamp(4 * ENTRY, Self::LARGEST) / ENTRY * ENTRY;
        let arena = Arena::new(len)?;
        Ok(Self {
            arena,
            records_end: 0,
            entries_start: len,
            has_values: false,
            lent: 0,
            walk: None,
            current: BufferEntry::default(),
            shared: 0,
        })
    }

    pub fn capacity(&self) -> usize {
        self.arena.len()
    }

    pub fn used(&self) -> usize {
        self.records_end + self.capacity() - self.entries_start
    }

    /// Adds a record if it fits, and says whether it did.
    #[inline(always)]
    pub fn push(&mut self, key: &[u8], value: &[u8]) -> bool {
        debug_assert!(self.lent == 0, "a buffer that is being read takes no records");
        let offset = self.records_end;
        if offset + key.len() + value.len() + varint::MAX_LEN + SLACK + ENTRY > self.entries_start {
            return false;
        }
        let arena = &mut *self.arena;
        arena[offset..][..key.len()].copy_from_slice(key);
        self.records_end = varint::put(arena, offset + key.len(), value.len() as u64);
        if !value.is_empty() {
            arena[self.records_end..][..value.len()].copy_from_slice(value);
            self.records_end += value.len();
            self.has_values = true;
        }
        let mut entry = BufferEntry { prefix: 0, offset: offset as u32, key_len: key.len() as u32 };
        entry.load(arena, 0);
        self.entries_start -= ENTRY;
        arena[self.entries_start..][..ENTRY].copy_from_slice(bytemuck::bytes_of(&entry));
        debug_assert!(self.records_end + SLACK <= self.entries_start);
        true
    }

    /// Sorts the records, which [`Records`] then lends.
    pub fn sort(&mut self, comparator: Option<&Comparator>) {
        let (records, entries) = self.arena.split_at_mut(self.entries_start);
        let entries: &mut [BufferEntry] = bytemuck::cast_slice_mut(entries);
        // In input order, a stretch that is sorted already is seen to be.
        entries.reverse();
        let usual_len = if self.has_values { self.records_end / entries.len() } else { 0 };
        match comparator {
            None => self.walk = Some(Walk::new(entries, self.has_values, usual_len)),
            Some(compare) => entries.sort_unstable_by(|a, b| {
                compare(a.key(records), b.key(records)).then(a.offset.cmp(&b.offset))
            }),
        }
    }

    /// The greatest key, once all the records have been lent.
    pub fn last_key(&self) -> Option<&[u8]> {
        (self.lent > 0).then(|| self.current.key(&self.arena))
    }

    pub fn clear(&mut self) {
        (self.records_end, self.entries_start) = (0, self.capacity());
        (self.has_values, self.lent, self.walk) = (false, 0, None);
    }
}

impl Records for Buffer {
    #[inline(always)]
    fn advance(&mut self) -> Result<bool> {
        let (records, entries) = self.arena.split_at_mut(self.entries_start);
        let entries: &mut [BufferEntry] = bytemuck::cast_slice_mut(entries);
        if self.lent == entries.len() {
            return Ok(false);
        }
        self.shared = match &mut self.walk {
            Some(walk) => walk.settle(entries, self.lent, records).min(code::MOST_SHARED),
            None if self.lent == 0 => 0,
            None => code::shared(self.current.key(records), entries[self.lent].key(records)),
        };
        self.current = entries[self.lent];
        self.lent += 1;
        Ok(true)
    }

    #[inline(always)]
    fn current(&self) -> (&[u8], &[u8]) {
        let BufferEntry { offset, key_len, .. } = self.current;
        let (key, mut rest) = self.arena[offset as usize..].split_at(key_len as usize);
        if !self.has_values {
            return (key, &[]);
        }
        (key, varint::take_bytes(&mut rest).expect("written by `push`"))
    }

    #[inline(always)]
    fn shared(&self) -> usize {
        self.shared
    }
}
