//! Hashes of each run of consecutive words.

use xxhash_rust::xxh3::xxh3_64;

use crate::Result;
use crate::analysis::{Analysis, Token, Tokenizer};

/// An odd number with no pattern: the first bits of the fraction of the square root of 2.
const BASE: u128 = 0x6a09_e667_f3bc_c908_b2fb_1366_ea95_7d3f;

/// Slides a [`Window`] over the words of a text.
///
/// Unlike an index, it leaves nothing out: stop words, over-long words and bytes that are not UTF-8
/// all count as words. Otherwise texts that differ only in those would be taken for copies.
pub(super) struct Shingler {
    tokenizer: Tokenizer,
    window: Window,
}

/// The last words of a text, up to a shingle's length.
///
/// Their hash is a polynomial in the words' own hashes (Karp and Rabin, 1987), so moving on by a word
/// takes the same time whatever the length. Its upper bits depend on all the bits of the words.
pub(super) struct Window {
    /// The words' hashes, in a ring. The next goes to `slot`.
    ring: Vec<u64>,
    slot: usize,
    is_full: bool,
    hash: u128,
    /// The weight in `hash` of the word that leaves next.
    oldest_weight: u128,
}

impl Shingler {
    pub fn memory(words: usize) -> usize {
        Tokenizer::MEMORY + words * size_of::<u64>()
    }

    /// A shingler for so many `words`, which may use some `spare` bytes to stem them faster.
    pub fn new(analysis: Analysis, words: usize, mut spare: usize) -> Self {
        let (ring, oldest_weight) = (vec![0; words], BASE.wrapping_pow(words as u32));
        Self {
            tokenizer: Tokenizer::with_spare(analysis, &mut spare).keep_all(),
            window: Window { ring, slot: 0, is_full: false, hash: 0, oldest_weight },
        }
    }

    /// Calls `each` after every word of `text`, and gives back the window as it is at the end.
    #[inline]
    pub fn slide(
        &mut self,
        text: &[u8],
        mut each: impl FnMut(&Window) -> Result<()>,
    ) -> Result<&Window> {
        let Self { tokenizer, window } = self;
        window.clear();
        tokenizer.tokenize(
            text,
            #[inline(always)]
            |token| {
                window.push(hash_of(&token));
                each(window)
            },
        )?;
        Ok(window)
    }

    /// The shingle of `text` that starts at its word number `first`, with spaces between the words.
    pub fn spell(&mut self, text: &[u8], first: u64) -> Vec<u8> {
        let (wanted, mut words) = (first..first + self.window.ring.len() as u64, Vec::new());
        let mut number = 0;
        self.tokenizer.analyze(text, |token| {
            if wanted.contains(&number) {
                words.extend((number > first).then_some(b' '));
                words.extend_from_slice(token.term);
            }
            number += 1;
        });
        words
    }
}

impl Window {
    fn clear(&mut self) {
        let used = if self.is_full { self.ring.len() } else { self.slot };
        self.ring[..used].fill(0);
        (self.slot, self.is_full, self.hash) = (0, false, 0);
    }

    #[inline(always)]
    fn push(&mut self, word: u64) {
        let leaving = u128::from(std::mem::replace(&mut self.ring[self.slot], word));
        let rest = self.hash.wrapping_sub(leaving.wrapping_mul(self.oldest_weight));
        self.hash = rest.wrapping_add(word.into()).wrapping_mul(BASE);
        self.slot += 1;
        if self.slot == self.ring.len() {
            (self.slot, self.is_full) = (0, true);
        }
    }

    pub fn is_empty(&self) -> bool {
        !self.is_full && self.slot == 0
    }

    /// The hash of the last words, if there have been enough for a shingle.
    #[inline(always)]
    pub fn shingle(&self) -> Option<u128> {
        self.is_full.then_some(self.hash)
    }

    /// The hash of all the words, if there have been too few for a shingle.
    pub fn short_text(&self) -> Option<u128> {
        (!self.is_full).then_some(self.hash)
    }

    /// The hashes of the last word, the last two and so on, while they are fewer than a shingle.
    /// Each is the [`short_text`](Self::short_text) of a text with just those words.
    #[inline]
    pub fn suffixes(&self) -> impl Iterator<Item = u128> {
        let (newer, older) = self.ring.split_at(self.slot);
        let len = if self.is_full { self.ring.len() - 1 } else { self.slot };
        let words = newer.iter().rev().chain(older.iter().rev()).take(len);
        words.scan((0u128, BASE), |(hash, weight), &word| {
            *hash = hash.wrapping_add(weight.wrapping_mul(word.into()));
            *weight = weight.wrapping_mul(BASE);
            Some(*hash)
        })
    }
}

#[inline(always)]
fn hash_of(token: &Token<'_>) -> u64 {
    let len = token.term.len();
    if len > size_of::<u128>() {
        return xxh3_64(token.term);
    }
    // The tokenizer has loaded a short word already, so hashing it takes no branch on its length.
    let (low, high) = (token.head as u64, (token.head >> 64) as u64);
    mix(mix(low ^ BASE as u64) ^ high).wrapping_add(len as u64)
}

/// SplitMix64's finalizer: a bijection in which each bit changes about half of the others.
#[inline(always)]
pub(super) fn mix(word: u64) -> u64 {
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}
