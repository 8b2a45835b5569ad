//! `--limit` for more records than memory holds: a key past which none can be in the result.
//!
//! It comes from a histogram of the keys so far, as in Chronis and others, "External Merge Sort for
//! Top-K Queries" (2020). Of `n` records in random order, about `limit · (1 + ln(n / limit))` pass.

use std::sync::{Mutex, OnceLock};

use xxhash_rust::xxh3::xxh3_64;

/// Keys are told apart by this much of their start.
const PREFIX: usize = 256;
const MOST_BUCKETS: usize = 256;

/// The histogram that all the workers of a job share. With one each, each would let its own first
/// `limit` records pass.
#[derive(Default)]
pub(super) struct SharedHistogram(OnceLock<Mutex<Histogram>>);

/// One worker's cutoff.
pub(super) struct Cutoff<'a> {
    shared: &'a Mutex<Histogram>,
    /// The histogram's last bound when this worker last saw it full. Most keys need no more.
    bound: Option<Vec<u8>>,
}

impl SharedHistogram {
    /// For the first `limit` records, or if `grouped` distinct keys. The histogram holds at most the
    /// first worker's `bytes`, or what its buckets need.
    pub fn cutoff(&self, limit: u64, grouped: bool, bytes: usize) -> Cutoff<'_> {
        Cutoff {
            shared: self.0.get_or_init(|| Histogram::new(limit, grouped, bytes).into()),
            bound: None,
        }
    }

    /// Whether a record whose key has this `start` may be in the result.
    pub fn may_admit(&self, start: &[u8]) -> bool {
        let Some(histogram) = self.0.get().map(crate::lock::lock) else { return true };
        let last = histogram.buckets.last().filter(|_| histogram.counted >= histogram.limit);
        last.is_none_or(|last| start[..start.len().min(PREFIX)] <= last.bound[..])
    }
}

impl Cutoff<'_> {
    /// Whether a record with this key may be in the result.
    #[inline]
    pub fn admits(&mut self, key: &[u8]) -> bool {
        if self.bound.as_ref().is_some_and(|bound| key[..key.len().min(PREFIX)] > bound[..]) {
            return false;
        }
        let mut histogram = crate::lock::lock(self.shared);
        let is_admitted = histogram.admits(key);
        if let Some(last) =
            histogram.buckets.last().filter(|_| histogram.counted >= histogram.limit)
        {
            last.bound.clone_into(self.bound.get_or_insert_default());
        }
        is_admitted
    }
}

struct Histogram {
    limit: u64,
    /// By ascending bound.
    buckets: Vec<Bucket>,
    /// The sum of the buckets' counts.
    counted: u64,
    /// How many more keys are counted before one becomes a new bound.
    until_split: u64,
    /// If equal keys count as one, a bit for the hash of each key that has been counted. A collision
    /// leaves a key uncounted, which only makes the cutoff later than it need be.
    seen: Option<Vec<u64>>,
}

/// So many keys are at most `bound`, beside those of the other buckets.
struct Bucket {
    bound: Vec<u8>,
    count: u64,
}

impl Histogram {
    fn new(limit: u64, grouped: bool, bytes: usize) -> Self {
        let spare = bytes.saturating_sub(MOST_BUCKETS * (PREFIX + 2 * size_of::<Bucket>()));
        let seen = grouped.then(|| vec![0; limit.min(spare as u64 / 8).max(1) as usize]);
        Self { limit, buckets: Vec::new(), counted: 0, until_split: 0, seen }
    }

    fn admits(&mut self, key: &[u8]) -> bool {
        let start = &key[..key.len().min(PREFIX)];
        if self.counted >= self.limit && self.buckets.last().is_none_or(|last| *start > *last.bound)
        {
            return false;
        }
        if self.is_new(key) {
            self.count(start);
        }
        true
    }

    fn is_new(&mut self, key: &[u8]) -> bool {
        let Some(seen) = &mut self.seen else { return true };
        let place = xxh3_64(key) % (seen.len() as u64 * 64);
        let (word, bit) = (&mut seen[place as usize / 64], 1 << (place % 64));
        std::mem::replace(word, *word | bit) & bit == 0
    }

    fn count(&mut self, key: &[u8]) {
        let mut at = self.buckets.partition_point(|bucket| *bucket.bound < *key);
        if self.until_split == 0 && self.buckets.len() < MOST_BUCKETS {
            self.buckets.insert(at, Bucket { bound: key.to_vec(), count: 0 });
            self.until_split = self.limit / (MOST_BUCKETS as u64 / 2) + 1;
        } else if at == self.buckets.len() {
            at -= 1;
            self.buckets[at].bound = key.to_vec();
        }
        self.until_split = self.until_split.saturating_sub(1);
        self.buckets[at].count += 1;
        self.counted += 1;
        while let Some(last) = self.buckets.pop_if(|last| self.counted - last.count >= self.limit) {
            self.counted -= last.count;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The keys that pass, sorted.
    fn passed(keys: &[u64], limit: u64, grouped: bool) -> Vec<u64> {
        let histogram = SharedHistogram::default();
        let mut workers = [(); 3].map(|()| histogram.cutoff(limit, grouped, 1 << 20));
        let mut passed = keys.to_vec();
        passed.retain(|key| workers[*key as usize % 3].admits(&key.to_be_bytes()));
        passed.sort_unstable();
        passed
    }

    #[test]
    fn the_result_passes_and_little_else() {
        let random = |below| (0..100_000u64).map(move |n| xxh3_64(&n.to_le_bytes()) % below);
        for (keys, most) in [
            (random(u64::MAX).collect::<Vec<_>>(), 7_000),
            (random(50_000).collect(), 13_000),
            (random(3).collect(), 100_000),
            ((0..100_000).collect(), 1_100),
            ((0..100_000).rev().collect(), 100_000),
        ] {
            for grouped in [false, true] {
                let mut sorted = keys.clone();
                sorted.sort_unstable();
                let mut counted = sorted.clone();
                counted.dedup_by(|a, b| grouped && a == b);
                for limit in [1, 2, 129, 1000] {
                    let last = counted[limit.min(counted.len()) - 1];
                    let needed = &sorted[..sorted.partition_point(|key| *key <= last)];
                    let passed = passed(&keys, limit as u64, grouped);
                    assert!(passed.starts_with(needed));
                    assert!(passed.len() <= most, "{} of {limit}", passed.len());
                }
                assert_eq!(passed(&keys, 0, grouped), [0u64; 0]);
            }
        }
    }
}
