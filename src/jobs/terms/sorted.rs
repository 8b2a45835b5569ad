//! A full table, sorted where it lies.
//!
//! Each slot becomes an *entry*: the term's first 12 bytes, big-endian, above the slot's value.

use bytemuck::cast_slice;

use super::slot::{KEY, LONG, SHORT, compact, prefetch_record, record, value};
use super::table::TermTable;
use crate::analysis::head;
use crate::platform::prefetch;

/// Records lie in the order in which their terms were first seen, so each is a cache miss unless it
/// is asked for this many entries ahead.
const AHEAD: usize = 16;

/// The terms of a table in byte order.
pub(crate) struct SortedTerms<'a>(&'a mut TermTable);

impl<'a> SortedTerms<'a> {
    /// Sorts the terms where they lie. The table is empty once the result is dropped.
    pub(super) fn new(table: &'a mut TermTable) -> Self {
        let (records, entries) = (&*table.records, compact(&mut table.slots));
        for at in 0..entries.len() {
            prefetch_record(records, entries.get(at + AHEAD).copied().map_or(0, value));
            let value = value(entries[at]);
            let key = if value < LONG { entries[at] } else { head(record(records, value).0) };
            entries[at] = (key & KEY).swap_bytes() | u128::from(value);
        }
        entries.sort_unstable();
        for tied in entries.chunk_by_mut(|a, b| a >> 32 == b >> 32).filter(|tied| tied.len() > 1) {
            tied.iter().for_each(|&entry| prefetch_record(records, entry as u32));
            let short = usize::from((tied[0] as u32) < LONG);
            tied[short..].sort_unstable_by_key(|&entry| record(records, entry as u32).0);
        }
        entries.iter_mut().for_each(|entry| *entry = entry.to_be());
        Self(table)
    }

    /// The term that is `rank`th in order, and its value.
    #[inline(always)]
    pub fn get(&self, rank: usize) -> (&[u8], u32) {
        let bytes = &self.entries()[rank];
        let entry = u128::from_be_bytes(*bytes);
        match entry as u32 {
            value @ LONG.. => record(&self.0.records, value),
            value => {
                let padding = (entry >> 32).trailing_zeros() as usize / 8;
                (&bytes[..SHORT.saturating_sub(padding)], value - 1)
            }
        }
    }

    /// Appends that term to `out`, which should have room for 16 bytes more than it needs.
    #[inline(always)]
    pub fn append(&self, rank: usize, out: &mut Vec<u8>) {
        let term = self.get(rank).0;
        let end = out.len() + term.len();
        // A copy of a fixed length takes no call and no branch.
        match &self.entries()[rank] {
            entry if (u128::from_be_bytes(*entry) as u32) < LONG => out.extend_from_slice(entry),
            _ => out.extend_from_slice(term),
        }
        out.truncate(end);
    }

    /// Asks for the cache line of a term.
    #[inline(always)]
    pub fn prefetch(&self, rank: usize) {
        prefetch(self.entries().as_ptr().wrapping_add(rank));
    }

    /// Asks for the rest of a long term, if there is one of this rank.
    #[inline(always)]
    pub fn prefetch_term(&self, rank: usize) {
        if let Some(&entry) = self.entries().get(rank) {
            prefetch_record(&self.0.records, u128::from_be_bytes(entry) as u32);
        }
    }

    /// Each term and its value. Where values are numbers, it prefetches from `by_number`, the
    /// caller's array of something for each.
    pub fn iter<T>(&self, by_number: *const T) -> impl Iterator<Item = (&[u8], u32)> {
        let entries = self.entries();
        (0..entries.len()).map(
            #[inline(always)]
            move |rank| {
                if rank + 2 * AHEAD < entries.len() {
                    self.prefetch_term(rank + 2 * AHEAD);
                    prefetch(by_number.wrapping_add(self.get(rank + AHEAD).1 as usize));
                }
                self.get(rank)
            },
        )
    }

    #[inline(always)]
    fn entries(&self) -> &[[u8; 16]] {
        &cast_slice(&self.0.slots)[..self.0.len]
    }
}

impl Drop for SortedTerms<'_> {
    fn drop(&mut self) {
        self.0.clear();
    }
}
