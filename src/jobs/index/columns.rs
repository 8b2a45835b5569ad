//! Occurrences, grouped by term, into postings.
//!
//! Most terms have few occurrences, and whether one starts a posting is anyone's guess. So each
//! step is a loop without branches over the occurrences of many terms, and a term's piece is a
//! slice of the results.

use std::ops::Range;

use super::piece::{CAPACITY, Piece};
use super::span::{Span, locate};
use crate::platform::simd::{self, matches, ones};

/// A column, with room for the end of its last posting.
type Column<T> = [T; CAPACITY + 1];

pub(super) struct Columns {
    // For each occurrence.
    positions: Column<u32>,
    gaps: Column<u32>,
    /// 1 if it starts a posting.
    starts: [u8; CAPACITY],
    /// For each 64 of those: their bits, and the number of postings before them.
    ranks: [(u64, usize); CAPACITY / 64 + 1],

    // For each posting.
    firsts: Column<u32>,
    docs: Column<u32>,
    doc_gaps: Column<u32>,
    freqs: Column<u32>,
    norms: Column<u8>,
}

impl Columns {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            positions: [0; _],
            gaps: [0; _],
            starts: [0; _],
            ranks: [(0, 0); _],
            firsts: [0; _],
            docs: [0; _],
            doc_gaps: [0; _],
            freqs: [0; _],
            norms: [0; _],
        })
    }

    /// Takes from 1 to [`CAPACITY`] occurrences, and the places among them where a new term starts.
    #[inline(never)]
    pub fn fill(
        &mut self,
        occurrences: &[u32],
        terms: impl Iterator<Item = usize>,
        spans: &[Span],
    ) {
        simd::widest(
            #[inline(always)]
            || {
                self.find_gaps(occurrences, spans);
                for at in std::iter::once(0).chain(terms) {
                    (self.gaps[at], self.starts[at]) = (self.positions[at], 1);
                }
                self.find_postings(occurrences, spans);
            },
        );
    }

    #[inline(always)]
    fn find_gaps(&mut self, occurrences: &[u32], spans: &[Span]) {
        let len = occurrences.len().min(CAPACITY);
        for (position, &occurrence) in self.positions.iter_mut().zip(occurrences) {
            (_, _, *position) = locate(occurrence, spans);
        }
        // An occurrence is further from the one before than from the start of its text only if
        // that one is in another text.
        for at in 1..len {
            let step = occurrences[at].wrapping_sub(occurrences[at - 1]);
            self.gaps[at] = step.min(self.positions[at]);
            self.starts[at] = u8::from(step > self.positions[at]);
        }
        self.starts[len..].fill(0);
    }

    #[inline(always)]
    fn find_postings(&mut self, occurrences: &[u32], spans: &[Span]) {
        let mut len = 0;
        for (group, starts) in self.starts.as_chunks().0.iter().enumerate() {
            self.ranks[group] = (matches(starts, 1), len);
            for at in ones(self.ranks[group].0).map(|at| 64 * group + at) {
                let posting = len % CAPACITY;
                (self.docs[posting], self.norms[posting], _) = locate(occurrences[at], spans);
                self.firsts[posting] = at as u32;
                len += 1;
            }
        }
        self.ranks[CAPACITY / 64] = (0, len);
        self.firsts[len] = occurrences.len() as u32;
        for at in 0..len.min(CAPACITY) {
            self.freqs[at] = self.firsts[at + 1] - self.firsts[at];
            self.doc_gaps[at] = self.docs[at + 1].wrapping_sub(self.docs[at]);
        }
    }

    /// The postings of these occurrences, which are all that it has of one term.
    #[inline(always)]
    pub fn piece(&self, occurrences: Range<usize>) -> Piece<'_> {
        let [first, end] = [occurrences.start, occurrences.end].map(|at| {
            let (starts, before) = self.ranks[at / 64];
            before + (starts & !(u64::MAX << (at % 64))).count_ones() as usize
        });
        Piece {
            first_doc: self.docs[first],
            doc_gaps: &self.doc_gaps[first..end - 1],
            freqs: &self.freqs[first..end],
            norms: &self.norms[first..end],
            gaps: &self.gaps[occurrences],
        }
    }
}
