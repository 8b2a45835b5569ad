//! A Bloom filter of hashes, whose size follows the cap.

use super::document::Hash;
use crate::codec::Decode;
use crate::mapreduce::Dataset;
use crate::memory::Array;
use crate::{Budget, Reservation, Result};

/// Each key sets a few bits of one word, so that a lookup misses the cache at most once.
pub(super) struct BloomFilter {
    words: Array<u64>,
    _memory: Reservation,
}

impl BloomFilter {
    /// With 16 bits for each key, about one other key in 200 passes. It takes fewer if that would be
    /// more than an eighth of the free memory.
    pub fn of<V: Decode>(keys: &Dataset<Hash, V>, budget: &Budget) -> Result<Self> {
        let len = (keys.len() as usize / 4).min(budget.available() / 8 / size_of::<u64>()).max(1);
        let _memory = budget.reserve("the reference's n-grams", len * size_of::<u64>())?;
        let mut filter = Self { words: Array::new(len)?, _memory };
        for pair in keys.read()? {
            let (word, bits) = filter.place(pair?.0);
            filter.words[word] |= bits;
        }
        Ok(filter)
    }

    #[inline]
    pub fn may_have(&self, key: Hash) -> bool {
        let (word, bits) = self.place(key);
        self.words[word] & bits == bits
    }

    #[inline]
    fn place(&self, (high, low): Hash) -> (usize, u64) {
        let word = (u128::from(high) * self.words.len() as u128) >> 64;
        (word as usize, (0..5).fold(0, |bits, nth| bits | 1 << (low >> (6 * nth) & 63)))
    }
}
