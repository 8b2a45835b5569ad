//! Turns a stretch of text into rows of the matrix, inside a fixed number of bytes.
//!
//! Reading only appends each word's number. A counting sort then finds every place where a word
//! stands, and its row is added up from the neighbours of those places. So no pair is ever hashed
//! or sorted, and the row of `the` takes the same memory as any other.

use super::row::Row;
use super::vocabulary::Vocabulary;
use super::window::Window;
use crate::Result;
use crate::analysis::MAX_TERM_BYTES;
use crate::codec::varint;
use crate::jobs::terms::{BATCH, SortedTerms, TermTable, Words, scatter, to_cursors};
use crate::memory::Array;
use crate::platform::prefetch;

/// What is pushed for an empty position, and after each document. No term is either.
const EMPTY_POSITION: &[u8] = b"";
pub(super) const END_OF_DOCUMENT: &[u8] = b" ";

/// What those two become among the ranks, and a word outside the vocabulary.
const EMPTY: u32 = u32::MAX - 2;
const END: u32 = u32::MAX - 1;
const OUTSIDE: u32 = u32::MAX;

/// The term, its long bytes, its rank or cursor, its entry in `order`, and its column.
const BYTES_PER_TERM: usize = TermTable::BYTES_PER_TERM + 6 + 4 + 8 + Row::BYTES_PER_COLUMN;

/// How many places ahead of a row their cache lines are asked for.
const AHEAD: usize = 16;

pub(super) struct Stretch {
    pub words: Words,
    /// How many words at the front ended the stretch before, which counted the pairs among them.
    carried: usize,
    places: Array<u32>,
    /// For each term its rank, and then for each rank its cursor in `places`.
    by_term: Array<u32>,
    order: Array<[u32; 2]>,
    row: Row,
}

/// The words of a stretch by *rank*, which is their order in the output.
pub(super) struct Ranks<'a> {
    terms: &'a SortedTerms<'a>,
    /// Each one's id in the vocabulary, and its place among `terms`.
    order: &'a [[u32; 2]],
}

impl Ranks<'_> {
    pub fn id(&self, rank: u32) -> u32 {
        self.order[rank as usize][0]
    }

    /// Asks for the cache line that [`id`](Self::id) and [`word`](Self::word) start from.
    pub fn prefetch(&self, rank: u32) {
        prefetch(&self.order[rank as usize]);
    }

    pub fn word(&self, rank: u32) -> &[u8] {
        match rank {
            EMPTY => EMPTY_POSITION,
            _ => self.terms.get(self.order[rank as usize][1] as usize).0,
        }
    }
}

impl Stretch {
    /// The least memory: room for a batch, and for a window of the longest terms twice over.
    pub fn least_bytes(window: usize) -> usize {
        TermTable::OVERHEAD
            + (window + TermTable::SPARE + 2) * (BYTES_PER_TERM + 8)
            + window * 2 * (MAX_TERM_BYTES + 6)
    }

    pub fn new(bytes: usize, window: usize) -> Result<Self> {
        let spare = bytes.min(1 << 30) - Self::least_bytes(window);
        let terms = spare * 2 / 5 / BYTES_PER_TERM + window + 2;
        let words = spare * 3 / 5 / 8 + window + 2;
        let table = TermTable::new(terms, terms * 6 + window * MAX_TERM_BYTES)?;
        Ok(Self {
            words: Words::new(table, words + BATCH)?,
            carried: 0,
            places: Array::new(words + BATCH)?,
            by_term: Array::new(terms + TermTable::SPARE)?,
            order: Array::new(terms + TermTable::SPARE)?,
            row: Row::new(terms + TermTable::SPARE)?,
        })
    }

    /// Hands out the rank and row of each word that has neighbours, in order; `each` must drain the
    /// row. The last words of an unfinished document stay, as the next ones' neighbours.
    pub fn drain(
        &mut self,
        window: &Window,
        vocabulary: Option<&Vocabulary>,
        mut each: impl FnMut(u32, &mut Row, &Ranks<'_>) -> Result<()>,
    ) -> Result<()> {
        self.words.settle()?;
        let (terms, words) = self.words.drain();
        let order = rank(&terms, vocabulary, &mut self.order, &mut self.by_term);
        let ranks = Ranks { terms: &terms, order };
        let words = to_ranks(words, &self.by_term);
        let ends = &mut self.by_term[..order.len()];
        let places = group(words, ends, &mut self.places);

        let mut start = 0;
        for (rank, &end) in (0..).zip(&*ends) {
            for at in start..end as usize {
                if let Some(&ahead) = places.get(at + AHEAD) {
                    prefetch(words.as_ptr().wrapping_add(ahead as usize).wrapping_sub(8));
                    prefetch(words.as_ptr().wrapping_add(ahead as usize + 8));
                }
                add_neighbours(words, places[at] as usize, self.carried, window, &mut self.row);
            }
            start = end as usize;
            if !self.row.is_empty() {
                each(rank, &mut self.row, &ranks)?;
            }
        }

        let kept = words.iter().rev().take(window.size()).take_while(|&&word| word != END).count();
        let mut last_words = Vec::with_capacity(kept * (MAX_TERM_BYTES + 2));
        for &word in &words[words.len() - kept..] {
            varint::push_bytes(&mut last_words, ranks.word(word));
        }
        drop(terms);
        self.carried = kept;
        self.words.push_carried(&last_words)
    }
}

/// Puts the terms that count in `order`, and notes each term's rank.
fn rank<'a>(
    terms: &SortedTerms<'_>,
    vocabulary: Option<&Vocabulary>,
    order: &'a mut [[u32; 2]],
    ranks: &mut [u32],
) -> &'a [[u32; 2]] {
    let mut len = 0;
    for (place, (term, number)) in (0..).zip(terms.iter(ranks.as_ptr())) {
        let id = vocabulary.map_or(Some(place), |vocabulary| vocabulary.id(term));
        match (term, id) {
            (EMPTY_POSITION, _) => ranks[number as usize] = EMPTY,
            (END_OF_DOCUMENT, _) => ranks[number as usize] = END,
            (_, None) => ranks[number as usize] = OUTSIDE,
            (_, Some(id)) => {
                order[len] = [id, place];
                len += 1;
            }
        }
    }
    let order = &mut order[..len];
    order.sort_unstable_by_key(|&[id, _]| id);
    for (rank, &[_, place]) in (0..).zip(&*order) {
        ranks[terms.get(place as usize).1 as usize] = rank;
    }
    order
}

/// Turns term numbers into ranks. Words outside the vocabulary go before distances are measured.
fn to_ranks<'a>(words: &'a mut [u32], ranks: &[u32]) -> &'a [u32] {
    let mut len = 0;
    for at in 0..words.len() {
        words[len] = ranks[words[at] as usize];
        len += usize::from(words[len] != OUTSIDE);
    }
    &words[..len]
}

/// Lists the places of each rank in turn, and notes where each one's list `ends`.
fn group<'a>(words: &[u32], ends: &mut [u32], places: &'a mut [u32]) -> &'a [u32] {
    let counted = || (0..).zip(words).filter(|&(_, &word)| word < EMPTY);
    ends.fill(0);
    counted().for_each(|(_, &word)| ends[word as usize] += 1);
    let total = to_cursors(ends, 0..ends.len() as u32);
    scatter(counted().map(|(place, &word)| [word, place]), ends, places);
    &places[..total as usize]
}

#[inline(always)]
fn add_neighbours(words: &[u32], place: usize, carried: usize, window: &Window, row: &mut Row) {
    if !window.one_sided && place >= carried {
        row.add(weigh(words[..place].iter().rev(), &window.weights));
    }
    let counted = carried.saturating_sub(place + 1);
    row.add(weigh(words[place + 1 + counted..].iter(), &window.weights[counted..]));
}

#[inline(always)]
fn weigh<'a>(
    words: impl Iterator<Item = &'a u32>,
    weights: &[u64],
) -> impl Iterator<Item = (u32, u128)> {
    let cells = words.zip(weights).map(|(&word, &weight)| (word, weight.into()));
    cells.take_while(|&(word, _)| word != END).filter(|&(word, _)| word != EMPTY)
}
