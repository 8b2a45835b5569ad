//! The dictionary of a column chunk that is being written.

use xxhash_rust::xxh3::xxh3_64;

use crate::io::parquet::row::take_framed;

/// Numbers the distinct values in the order in which they come, until it is full.
pub(super) struct DictionaryBuilder {
    /// The width of a value, or `None` for strings.
    width: Option<usize>,
    /// The values in PLAIN encoding, where each starts, and where the last ends.
    pub values: Vec<u8>,
    starts: Vec<u32>,
    /// A hash table of the values' numbers plus one. It is never more than half full.
    slots: Vec<u32>,
    most_bytes: usize,
}

impl DictionaryBuilder {
    /// A dictionary that starts with the values of `seed`, and may take `memory` for more.
    pub fn new(width: Option<usize>, seed: &[u8], memory: usize) -> Self {
        let mut unread = seed;
        let seeded = std::iter::from_fn(|| take_framed(&mut unread)).count();
        // Each value has two slots and a start, and the values themselves get the other half.
        let slots = (1 << (memory / 12).max(2).ilog2()).max((2 * seeded + 1).next_power_of_two());
        let most_bytes = seed.len() + memory.saturating_sub(6 * slots).max(memory / 2);
        let (values, mut starts) =
            (Vec::with_capacity(most_bytes), Vec::with_capacity(slots / 2 + 1));
        starts.push(0);
        let mut dictionary = Self { width, values, starts, slots: vec![0; slots], most_bytes };
        dictionary.number_all(seed, &mut Vec::new());
        dictionary
    }

    /// What a dictionary takes for `seed`, beside the memory that it is given.
    pub fn seed_memory(seed: &[u8]) -> usize {
        6 * seed.len()
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Replaces `numbers` with those of the PLAIN `values`, and says whether they all had room. If
    /// not, the dictionary keeps only its earlier values, and takes no more.
    pub fn number_all(&mut self, mut values: &[u8], numbers: &mut Vec<u32>) -> bool {
        let (len, bytes) = (self.len(), self.values.len());
        numbers.clear();
        let done = match self.width {
            _ if self.slots.is_empty() => return false,
            Some(4) => self.number_words::<4>(values, numbers),
            Some(8) => self.number_words::<8>(values, numbers),
            width => std::iter::from_fn(|| {
                let len = width.or_else(|| Some(4 + take_framed(&mut { values })?.len()))?;
                values.split_off(..len)
            })
            .try_for_each(|value| {
                let is_at = |it: &Self, at: usize| {
                    it.values[it.starts[at] as usize..it.starts[at + 1] as usize] == *value
                };
                self.number(value, xxh3_64(value), is_at).map(|number| numbers.push(number))
            }),
        };
        if done.is_none() {
            self.close();
            self.values.truncate(bytes);
            self.starts.truncate(len + 1);
        }
        done.is_some()
    }

    /// Makes it take no more values.
    pub fn close(&mut self) {
        self.slots = Vec::new();
    }

    fn number_words<const N: usize>(
        &mut self,
        values: &[u8],
        numbers: &mut Vec<u32>,
    ) -> Option<()> {
        numbers.resize(values.len() / N, 0);
        for (value, number) in values.as_chunks::<N>().0.iter().zip(numbers) {
            let mut word = [0; 8];
            word[..N].copy_from_slice(value);
            let word = u64::from_le_bytes(word);
            let hash = (word ^ word >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
            *number =
                self.number(value, hash, |it, at| it.values.as_chunks::<N>().0[at] == *value)?;
        }
        Some(())
    }

    /// The number of `value`, unless it is new and has no room. `is_at` compares it with another.
    #[inline(always)]
    fn number(
        &mut self,
        value: &[u8],
        hash: u64,
        is_at: impl Fn(&Self, usize) -> bool,
    ) -> Option<u32> {
        let mask = self.slots.len() - 1;
        let mut slot = hash as usize & mask;
        while let Some(number) = self.slots[slot].checked_sub(1) {
            if is_at(self, number as usize) {
                return Some(number);
            }
            slot = (slot + 1) & mask;
        }
        self.insert(slot, value)
    }

    #[cold]
    fn insert(&mut self, slot: usize, value: &[u8]) -> Option<u32> {
        if 2 * self.len() >= self.slots.len() || self.values.len() + value.len() > self.most_bytes {
            return None;
        }
        self.values.extend(value);
        self.starts.push(self.values.len() as u32);
        self.slots[slot] = self.len() as u32;
        Some(self.slots[slot] - 1)
    }
}
