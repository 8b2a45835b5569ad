//! The best hits, by score and then by id.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::protocol::Batch;
use crate::index::Index;
use crate::index::segment::Documents;
use crate::{Reservation, Result};

/// A document that matches a query.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// Its number in the index, which holds until the index is changed and opened again.
    pub doc: u64,
    /// Its id.
    pub id: Vec<u8>,
    /// Its BM25 score.
    pub score: f32,
}

/// The bits of a score. Scores are never negative, so the bits order as the numbers do.
type Score = Reverse<u32>;

/// A hit in the form that sorts the best first.
type Ranked = (Score, Vec<u8>, u64);

fn hit((Reverse(bits), id, doc): Ranked) -> Hit {
    Hit { doc, id, score: f32::from_bits(bits) }
}

/// What a hit takes beside its id: its score, two pending places, a named one, the `Hit` itself
/// and the allocator's share.
pub(in crate::search) const HIT_BYTES: usize = 4 + 2 * 16 + 40 + 40 + 32;

/// Reads ids by the documents' numbers in the index, and accounts for those that are kept.
pub(super) struct Ids<'a> {
    pub index: &'a Index,
    /// The last segment that was read, by its first document.
    reader: Option<(u64, Documents<'a>)>,
    memory: Reservation,
    /// What `memory` must hold.
    bytes: usize,
}

impl<'a> Ids<'a> {
    pub fn new(index: &'a Index, memory: Reservation) -> Self {
        Ids { index, reader: None, bytes: memory.bytes(), memory }
    }

    pub fn get(&mut self, doc: u64) -> Result<&[u8]> {
        let (segment, doc) = self.index.locate(doc)?;
        self.reader.take_if(|(base, _)| *base != segment.base());
        let (_, reader) = self.reader.get_or_insert_with(|| (segment.base(), segment.documents()));
        Ok(&reader.get(doc)?.id)
    }

    pub fn release(&mut self, bytes: usize) {
        self.bytes -= bytes;
    }

    pub fn keep(&mut self, bytes: usize) -> Result<()> {
        self.bytes += bytes;
        if self.bytes > self.memory.bytes() {
            self.memory.resize(self.bytes + (16 << 10))?;
        }
        Ok(())
    }
}

/// Ids are slow to read, and most hits are displaced before the end. So hits wait without them,
/// and get them at the end, or earlier if there are too many ties to hold.
pub(super) struct Top<'a> {
    k: usize,
    /// The best `k` scores, with the worst on top.
    scores: BinaryHeap<Score>,
    threshold: f32,
    pending: Vec<(f32, u64)>,
    /// The best `k` hits that have their ids, with the worst on top.
    named: BinaryHeap<Ranked>,
    ids: Ids<'a>,
}

impl<'a> Top<'a> {
    /// The caller has reserved [`HIT_BYTES`] for each of `k` hits, and for at least 64.
    pub fn new(k: usize, ids: Ids<'a>) -> Top<'a> {
        Top {
            k,
            scores: BinaryHeap::with_capacity(k),
            threshold: 0.0,
            pending: Vec::with_capacity(2 * k.max(64)),
            named: BinaryHeap::with_capacity(k),
            ids,
        }
    }

    /// The hits, best first.
    pub fn finish(mut self) -> Result<Vec<Hit>> {
        self.pending.retain(|&(score, _)| score >= self.threshold);
        self.name_pending()?;
        let mut named = self.named.into_vec();
        named.sort_unstable();
        Ok(named.into_iter().map(hit).collect())
    }

    fn push(&mut self, score: f32, doc: u64) -> Result<()> {
        if self.scores.len() < self.k {
            self.scores.push(Reverse(score.to_bits()));
        } else if let Some(mut worst) = self.scores.peek_mut() {
            *worst = Reverse(score.to_bits());
        }
        if let Some(worst) = self.scores.peek().filter(|_| self.scores.len() == self.k) {
            self.threshold = f32::from_bits(worst.0);
        }
        self.pending.push((score, doc));
        if self.pending.len() == self.pending.capacity() {
            self.pending.retain(|&(score, _)| score >= self.threshold);
            if self.pending.len() > self.pending.capacity() / 4 * 3 {
                self.name_pending()?;
            }
        }
        Ok(())
    }

    fn name_pending(&mut self) -> Result<()> {
        for &(_, doc) in &self.pending {
            let (segment, doc) = self.ids.index.locate(doc)?;
            segment.prefetch_document(doc)?;
        }
        for (score, doc) in self.pending.drain(..) {
            let (score, id) = (Reverse(score.to_bits()), self.ids.get(doc)?);
            let is_full = self.named.len() == self.k;
            if is_full
                && self
                    .named
                    .peek()
                    .is_some_and(|worst| (worst.0, &*worst.1, worst.2) <= (score, id, doc))
            {
                continue;
            }
            let id = id.to_vec();
            if is_full {
                self.ids.release(self.named.pop().map_or(0, |(_, id, _)| id.len()));
            }
            self.ids.keep(id.len())?;
            self.named.push((score, id, doc));
        }
        Ok(())
    }

    /// The `k`th best score so far, or 0.
    pub fn threshold(&self) -> f32 {
        self.threshold
    }

    pub fn collect(&mut self, batch: &Batch) -> Result<()> {
        for (doc, score) in batch.matches() {
            if score >= self.threshold {
                self.push(score, doc)?;
            }
        }
        Ok(())
    }
}
