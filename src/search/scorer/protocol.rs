//! What every scorer can do. They work on whole windows of documents, so that a call through
//! `dyn` is made for each window and not for each document.

use crate::Result;
use crate::index::format::BLOCK;
use crate::platform::simd;
use crate::search::bits::{self, Bits};

/// Documents in a window, whose scores fit the first-level cache. Tests use few, to have many.
pub(in crate::search) const WINDOW: usize = if cfg!(test) { 256 } else { 4096 };

/// The last document of the window that starts at `first`.
#[inline]
pub(in crate::search) fn window_end(first: u32) -> u32 {
    first.saturating_add(WINDOW as u32 - 1)
}

/// A document that may still reach the top, with the sum of its scores so far.
///
/// Clauses' 32-bit scores are added in 64 bits, as in Lucene, so their order does not matter.
#[derive(Clone, Copy, Default)]
pub(in crate::search) struct Candidate {
    pub doc: u32,
    /// Whether any clause has matched it. A match may score 0.
    pub matched: bool,
    pub score: f64,
}

impl Candidate {
    #[inline]
    pub fn new(doc: u32, score: f32) -> Candidate {
        Candidate { doc, matched: true, score: score.into() }
    }
}

/// A stretch of a segment's documents.
#[derive(Clone, Copy)]
pub(in crate::search) struct Window<'a> {
    pub first: u32,
    pub last: u32,
    /// The documents that pass the filter. A scorer may leave the others out.
    pub filter: Option<Bits<'a>>,
    /// Whether the matches' scores are wanted. If not, a scorer may give any.
    pub is_scored: bool,
}

impl Window<'_> {
    /// A stretch whose matches are all wanted, without their scores.
    pub fn unscored(first: u32, last: u32) -> Self {
        Window { first, last, filter: None, is_scored: false }
    }
}

/// What a clause does to the candidates that lack it, or have it.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::search) enum Role {
    Required,
    Optional,
    Excluded,
}

/// No method may be asked about a document before one that any was asked about earlier, until
/// a [`rewind`](Self::rewind).
///
/// A `floor` is the least score that is of any use. A scorer may leave out matches below it.
pub(in crate::search) trait Scorer {
    /// About how many documents match.
    fn cost(&self) -> u64;

    /// The first document from `target` on that may match, or [`END`](crate::index::segment::END).
    fn next(&mut self, target: u32) -> Result<u32>;

    /// Moves back to the first document.
    fn rewind(&mut self);

    /// No document from `first` to `last` scores more than this.
    fn bound(&mut self, first: u32, last: u32) -> Result<f32>;

    /// How far from `target` the matches are few enough to hold: those of a window, or of so many
    /// `blocks`, or of one block for each of several terms.
    fn blocks_end(&mut self, target: u32, blocks: usize) -> Result<u32>;

    /// Appends the window's matches.
    fn collect(&mut self, window: Window, floor: f64, out: &mut Vec<Candidate>) -> Result<()>;

    /// Adds this clause to the candidates' scores, and keeps those that then reach the floor.
    fn apply(&mut self, role: Role, floor: f64, candidates: &mut Vec<Candidate>) -> Result<()>;

    /// Sets the bit of each match, in a segment of this many `documents`.
    fn mark(&mut self, documents: u32, words: &mut [u64]) -> Result<()> {
        let (mut first, mut matches) = (self.next(0)?, Vec::new());
        while first < documents {
            let last = (first + WINDOW as u32).min(documents) - 1;
            self.collect(Window::unscored(first, last), f64::NEG_INFINITY, &mut matches)?;
            matches.drain(..).for_each(|found| bits::insert(words, found.doc));
            first = self.next(last + 1)?;
        }
        Ok(())
    }
}

/// Which of a batch of up to 128 documents match, and their scores.
pub(super) struct Matches {
    /// Their places in the batch, in order.
    pub places: [u8; BLOCK],
    pub scores: [f32; BLOCK],
}

impl Matches {
    #[inline]
    pub fn new() -> Matches {
        Matches { places: [0; BLOCK], scores: [0.0; BLOCK] }
    }

    #[inline]
    pub fn first(&self, count: usize) -> impl Iterator<Item = (usize, f32)> {
        self.places[..count].iter().map(|&place| place.into()).zip(self.scores.iter().copied())
    }
}

/// [`Scorer::apply`], from a function that gets a batch's documents and candidates, and fills in
/// and counts its matches.
#[inline(always)]
pub(super) fn apply_batches(
    role: Role,
    floor: f64,
    candidates: &mut Vec<Candidate>,
    mut find: impl FnMut(&[u32], &[Candidate], &mut Matches) -> Result<usize>,
) -> Result<()> {
    let (mut docs, mut matches, mut kept) = ([0; BLOCK], Matches::new(), 0);
    for start in (0..candidates.len()).step_by(BLOCK) {
        let end = candidates.len().min(start + BLOCK);
        let batch = &mut candidates[start..end];
        docs.iter_mut().zip(&*batch).for_each(|(doc, candidate)| *doc = candidate.doc);
        let count = find(&docs[..batch.len()], batch, &mut matches)?;
        for (i, score) in matches.first(count) {
            batch[i].matched = true;
            // No floor is reached by NaN.
            batch[i].score += if role == Role::Excluded { f64::NAN } else { score.into() };
        }
        let candidates = &mut candidates[..];
        if role == Role::Required {
            for (i, _) in matches.first(count) {
                candidates[kept] = candidates[start + i];
                kept += usize::from(candidates[kept].score >= floor);
            }
            continue;
        }
        for start in (start..end).step_by(64) {
            // Whether one stays is too random to branch on.
            let some = &candidates[start..end.min(start + 64)];
            let stay = some.iter().rfold(0, |bits, it| 2 * bits + u64::from(it.score >= floor));
            if kept == start && stay.count_ones() as usize == some.len() {
                kept += some.len();
                continue;
            }
            for i in simd::ones(stay) {
                candidates[kept] = candidates[start + i];
                kept += 1;
            }
        }
    }
    candidates.truncate(kept);
    Ok(())
}

/// [`Scorer::apply`], from a function that gives a document's score if it matches.
#[inline(always)]
pub(super) fn apply_each(
    role: Role,
    floor: f64,
    candidates: &mut Vec<Candidate>,
    mut score_of: impl FnMut(u32) -> Result<Option<f32>>,
) -> Result<()> {
    apply_batches(role, floor, candidates, |docs, _, matches| {
        let mut count = 0;
        for (&doc, place) in docs.iter().zip(0..) {
            let score = score_of(doc)?;
            (matches.places[count], matches.scores[count]) = (place, score.unwrap_or(0.0));
            count += usize::from(score.is_some());
        }
        Ok(count)
    })
}
