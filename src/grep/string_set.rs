//! Finds all the occurrences of many strings, in time that hardly depends on their number.
//!
//! Each string is known by a *key*: a stretch of 16, 8, 4, 2 or 1 of its bytes, the most that fits. At
//! each offset of the text, the next bytes are hashed into a bitmap of the keys. That stays in the
//! processor's cache, where an Aho-Corasick automaton of ten thousand strings does not.

use std::collections::HashMap;

use crate::Result;

const WIDEST: usize = 16;
/// The bitmap has about so many bits for each key, which is also one in how many offsets pass in vain.
const BITS_PER_KEY: usize = 128;
/// How many stretches of a string are considered for its key.
const MOST_CHOICES: usize = 32;

pub(super) struct StringSet<'a> {
    /// One for each width of key that is in use.
    tables: Vec<KeyTable<'a>>,
}

struct KeyTable<'a> {
    width: usize,
    /// Turns a hash into the number of a bit.
    shift: u32,
    bitmap: Vec<u64>,
    /// By the hashes of their keys.
    members: HashMap<u64, Vec<Member<'a>>>,
}

struct Member<'a> {
    number: u32,
    string: &'a [u8],
    key_start: usize,
}

impl<'a> StringSet<'a> {
    /// About what it takes for each string, while its tables grow.
    pub const BYTES_PER_STRING: usize = 256;

    /// A set of numbered strings, none of which is empty.
    pub fn new(strings: impl Iterator<Item = (u32, &'a [u8])>) -> Self {
        let empty = |log: u32| KeyTable {
            width: 1usize << log,
            shift: 0,
            bitmap: Vec::new(),
            members: HashMap::new(),
        };
        let mut tables = Vec::from_iter((0..=WIDEST.ilog2()).map(empty));
        for (number, string) in strings {
            tables[string.len().min(WIDEST).ilog2() as usize].insert(number, string);
        }
        tables.retain(|table| !table.members.is_empty());
        tables.iter_mut().for_each(KeyTable::fill_bitmap);
        Self { tables }
    }

    pub fn is_empty(&self) -> bool {
        self.tables.is_empty()
    }

    /// Calls `each` with a string's number and its place, for every occurrence. They come in the
    /// order of their keys, so those of one string, and those in different lines, are in order.
    pub fn find(
        &self,
        text: &[u8],
        mut each: impl FnMut(u32, std::ops::Range<usize>) -> Result<()>,
    ) -> Result<()> {
        let mut padded = [0; 64 + WIDEST];
        for start in (0..text.len()).step_by(64) {
            let window = text[start..].first_chunk().unwrap_or_else(|| {
                padded[..text.len() - start].copy_from_slice(&text[start..]);
                &padded
            });
            let mut passed = self.tables.iter().fold(0, |any, table| any | table.probe(window));
            while passed != 0 {
                let at = passed.trailing_zeros() as usize;
                passed &= passed - 1;
                for table in &self.tables {
                    for member in table.members_at(&window[at..]) {
                        if let Some(first) = (start + at).checked_sub(member.key_start)
                            && text.get(first..).is_some_and(|rest| rest.starts_with(member.string))
                        {
                            each(member.number, first..first + member.string.len())?;
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

impl<'a> KeyTable<'a> {
    /// A good key is one that few strings share, and that is rare in the text. Varied bytes suggest that.
    fn insert(&mut self, number: u32, string: &'a [u8]) {
        let step = (string.len() - self.width) / MOST_CHOICES + 1;
        let keys = string.windows(self.width).enumerate().step_by(step).map(|(start, key)| {
            let mut padded = [0; WIDEST];
            padded[..key.len()].copy_from_slice(key);
            let hash = self.hash(&padded);
            let repeats = (1..key.len()).filter(|&at| key[..at].contains(&key[at])).count();
            (self.members.get(&hash).map_or(0, Vec::len), repeats, start, hash)
        });
        let (_, _, key_start, hash) = keys.min().expect("the string is as long as a key");
        let members = self.members.entry(hash).or_insert_with(|| Vec::with_capacity(1));
        members.push(Member { number, string, key_start });
    }

    fn fill_bitmap(&mut self) {
        let bits = (self.members.len() * BITS_PER_KEY).next_power_of_two().max(1 << 12);
        (self.shift, self.bitmap) = (64 - bits.ilog2(), vec![0; bits / 64]);
        for bit in self.members.keys().map(|hash| (hash >> self.shift) as usize) {
            self.bitmap[bit / 64] |= 1 << (bit % 64);
        }
    }

    /// The hash of the key that starts `bytes`, of which there are at least [`WIDEST`].
    #[inline(always)]
    fn hash(&self, bytes: &[u8]) -> u64 {
        let all = u128::from_le_bytes(*bytes.first_chunk().expect("there is room for a key"));
        let key = all & u128::MAX >> (8 * (WIDEST - self.width));
        let [low, high] = [key as u64, (key >> 64) as u64];
        low.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ high.wrapping_mul(0xc2b2_ae3d_27d4_eb4f)
    }

    #[inline(always)]
    fn may_have(&self, hash: u64) -> bool {
        let bit = (hash >> self.shift) as usize;
        self.bitmap[bit / 64] >> (bit % 64) & 1 == 1
    }

    /// A bit for each of the first 64 offsets at which a key may start.
    #[inline(always)]
    fn probe(&self, window: &[u8; 64 + WIDEST]) -> u64 {
        (0..64)
            .rev()
            .fold(0, |passed, at| passed << 1 | u64::from(self.may_have(self.hash(&window[at..]))))
    }

    fn members_at(&self, bytes: &[u8]) -> &[Member<'a>] {
        let hash = Some(self.hash(bytes)).filter(|&hash| self.may_have(hash));
        hash.and_then(|hash| self.members.get(&hash)).map_or(&[], Vec::as_slice)
    }
}
