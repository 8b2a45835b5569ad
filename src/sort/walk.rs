//! Sorts entries while it hands them out.
//!
//! Entries are sorted by their seven cached bytes. Those that tie load seven more and are sorted
//! again, but only when their turn comes: by then their records are on the way into the cache, and
//! they are still there when they are written. The walk also learns how much each key shares with
//! the one before. It keeps its own stack, because keys may share megabytes.

use super::code;
use super::entry::{BufferEntry, CACHED};
use crate::platform;

/// How many entries ahead a record is prefetched.
const LOOKAHEAD: usize = 32;

/// The most shared bytes that are passed in one step. The search for them may fail at the last
/// entry, so it has to be short.
const MOST_PASSED: usize = 64;

/// The entries from the next one up to `end`, which share `depth` bytes and are in order of the seven
/// after those.
#[derive(Clone, Copy, Default)]
struct Level {
    end: usize,
    /// [`EQUAL`] if the keys are, and the entries are in their final order.
    depth: usize,
    /// What the next entry's key shares with the one before it.
    shared: usize,
}

const EQUAL: usize = usize::MAX;

#[derive(Default)]
pub(super) struct Walk {
    level: Level,
    /// The levels to go on with after this one.
    outer: Vec<Level>,
    /// Whether equal keys must stay in the order of their offsets.
    stable: bool,
    /// How much of a record is prefetched, unless its key is longer.
    usual_len: usize,
}

impl Walk {
    /// Starts on entries that have cached their first bytes.
    pub fn new(entries: &mut [BufferEntry], stable: bool, usual_len: usize) -> Self {
        sort(entries);
        Self {
            level: Level { end: entries.len(), depth: 0, shared: 0 },
            outer: Vec::new(),
            stable,
            usual_len,
        }
    }

    /// Puts the right entry at `next`, which counts up from zero, and returns how much its key
    /// shares with the one before.
    #[inline(always)]
    pub fn settle(&mut self, entries: &mut [BufferEntry], next: usize, records: &[u8]) -> usize {
        if let Some(ahead) = entries.get(next + LOOKAHEAD) {
            ahead.prefetch(records, self.usual_len);
        }
        if next == self.level.end {
            self.level = self.outer.pop().expect("the levels cover the entries");
        }
        let shared = self.level.shared;
        loop {
            let (entry, Level { end, depth, .. }) = (entries[next], self.level);
            self.level.shared = match entries[next + 1..end].first() {
                None => return shared,
                Some(_) if depth == EQUAL => entry.key_len as usize,
                Some(after) if after.prefix != entry.prefix => depth + entry.shared_with(*after),
                Some(_) => {
                    self.descend(&mut entries[next..end], next, records);
                    continue;
                }
            };
            return shared;
        }
    }

    /// Makes a level of the entries that tie at the start of `rest`, which is at `next`.
    fn descend(&mut self, rest: &mut [BufferEntry], next: usize, records: &[u8]) {
        let (first, mut depth) = (rest[0], self.level.depth);
        let len = rest.iter().take_while(|entry| entry.prefix == first.prefix).count();
        if let Some(after) = rest.get(len) {
            self.outer.push(Level { shared: depth + first.shared_with(*after), ..self.level });
        }
        let tied = &mut rest[..len];
        if first.key_goes_on() {
            depth = load_past_common(tied, records, depth + CACHED);
            sort(tied);
        } else {
            depth = EQUAL;
            if self.stable {
                tied.sort_unstable_by_key(|entry| entry.offset);
            }
        }
        (self.level.end, self.level.depth) = (next + len, depth);
    }
}

/// Has the entries cache their bytes after those that all share from `depth` on, which no sort
/// needs to look at. Returns the new depth.
///
/// Records are far apart, so each should be fetched once. The first few usually show how much all share.
#[inline(always)]
fn load_past_common(tied: &mut [BufferEntry], records: &[u8], depth: usize) -> usize {
    let rest = |entry: BufferEntry| {
        (&records[entry.offset as usize + depth..], entry.key_len as usize - depth)
    };
    let prefetch = |entry: &BufferEntry, common: usize| {
        let start = records.as_ptr().wrapping_add(entry.offset as usize + depth);
        [0, common + CACHED].into_iter().for_each(|at| platform::prefetch(start.wrapping_add(at)));
    };
    tied.iter().take(LOOKAHEAD).for_each(|entry| prefetch(entry, 8));
    let (first, len) = rest(tied[0]);
    // The entries before `stale` were loaded at too great a depth.
    let (mut common, mut stale) = (len.min(MOST_PASSED), 1);
    for at in 1..tied.len() {
        if let Some(ahead) = tied.get(at + LOOKAHEAD) {
            prefetch(ahead, common);
        }
        let (other, len) = rest(tied[at]);
        let shared = code::common_padded(first, other, common.min(len));
        stale = if shared < common { at } else { stale };
        common = shared;
        tied[at].load(records, depth + common);
    }
    for at in 0..stale {
        if let Some(ahead) = tied[..stale].get(at + LOOKAHEAD) {
            prefetch(ahead, common);
        }
        tied[at].load(records, depth + common);
    }
    depth + common
}

#[inline(always)]
fn sort(entries: &mut [BufferEntry]) {
    entries.sort_unstable_by_key(|entry| entry.prefix);
}
