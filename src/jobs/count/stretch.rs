//! Counts the n-grams of a stretch of text, inside a fixed number of bytes.
//!
//! Reading only appends each word's number, so no n-gram is hashed or compared as text, and each
//! takes 8 or 12 bytes whatever its length.

use super::order::{Sorting, spaced_order};
use super::run::GramRun;
use super::slice::KeySlice;
use super::{longer, pairs};
use crate::Result;
use crate::analysis::MAX_TERM_BYTES;
use crate::codec::varint;
use crate::jobs::terms::{BATCH, TermTable, Words};
use crate::mapreduce::SortedRun;
use crate::memory::Array;

/// The term, its long bytes, its place in the spaced order, and two counters.
const BYTES_PER_TERM: usize = TermTable::BYTES_PER_TERM + 6 + 3 * 4;

pub(super) struct GramStretch {
    n: usize,
    /// They start with a break, and then the words that ended the stretch before. No n-gram spans
    /// an empty word.
    pub words: Words,
    /// The arrays of a [`Sorting`].
    lists: Array<u32>,
    by_term: Array<u32>,
    /// The size of the text that has been read.
    pub text_bytes: usize,
}

impl GramStretch {
    /// Room for a batch, and for the longest n-gram three times: as terms, as a key and carried over.
    pub fn least_bytes(n: usize) -> usize {
        TermTable::OVERHEAD
            + (n + TermTable::SPARE + 2) * (BYTES_PER_TERM + 12)
            + (3 * n + 4) * (MAX_TERM_BYTES + 6)
    }

    pub fn new(bytes: usize, n: usize) -> Result<Self> {
        let spare = bytes.min(1 << 30) - Self::least_bytes(n);
        // New terms grow rarer as a stretch goes on, so a small one needs more room for them.
        let term_bytes = spare / 5 + (spare / 4).min(2 << 20);
        let (terms, lists) = (term_bytes / BYTES_PER_TERM + n + 2, if n == 2 { 1 } else { 2 });
        let words = (spare - term_bytes) / (4 + 4 * lists) + n + 2 + BATCH;
        let table = TermTable::new(terms, terms * 6 + n * MAX_TERM_BYTES)?;
        let mut stretch = Self {
            n,
            words: Words::new(table, words)?,
            lists: Array::new(lists * words)?,
            by_term: Array::new(3 * (terms + TermTable::SPARE))?,
            text_bytes: 0,
        };
        stretch.words.push_one(b"").map(|()| stretch)
    }

    /// Writes the n-grams of `slice` to `run`, in order. The last words stay, to start later ones.
    pub fn drain(&mut self, slice: &KeySlice, run: &mut SortedRun<'_>) -> Result<()> {
        let distinct = self.words.settle()?;
        // A few words say too little about the others to cut the slice by them.
        let (n, is_telling) = (self.n, self.words.fullness() > 0.125);
        let (spaced, rest) = self.by_term.split_at_mut(distinct);
        let (first, rest) = rest.split_at_mut(spaced.len());
        let second = &mut rest[..spaced.len()];
        let (terms, words) = self.words.drain();
        for (rank, (_, number)) in (0..).zip(terms.iter(first.as_ptr())) {
            first[number as usize] = rank;
        }
        spaced_order(&terms, spaced);

        let mut last_words = Vec::with_capacity(n * (MAX_TERM_BYTES + 2));
        for &word in &words[words.len().saturating_sub(n - 1).max(1)..] {
            varint::push_bytes(&mut last_words, terms.get(first[word as usize] as usize).0);
        }
        let mut run = GramRun::new(&terms, n, run);
        let (lists, by_term) = (&mut *self.lists, [first, second]);
        let sorting = Sorting { terms: &terms, words, spaced, lists, by_term };
        let credit = slice.take_credit(std::mem::take(&mut self.text_bytes));
        match n {
            2 => pairs::write(sorting, &mut run)?,
            _ => longer::write(sorting, n, slice, is_telling.then_some(credit), &mut run)?,
        }
        slice.return_credit(credit - run.bytes as i64);

        drop(terms);
        self.words.push_one(b"")?;
        self.words.push_carried(&last_words)
    }
}
