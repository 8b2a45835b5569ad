//! Inverts a stretch of documents inside a fixed number of bytes.
//!
//! Reading only appends: each position becomes a 4-byte term number. A counting sort then groups
//! the positions by term. Each becomes an *occurrence*, which is a place in a [`Span`].
//!
//! ```text
//! | term numbers → | occurrences, while draining |      | ← spans |
//! ```

use bytemuck::cast_slice_mut;

use super::columns::Columns;
use super::piece::{CAPACITY, Piece};
use super::span::{self, SPAN, Span};
use crate::Result;
use crate::analysis::Terms;
use crate::jobs::terms::{BATCH, MARK, TermNumbers, TermTable, scatter, to_cursors};
use crate::memory::{Arena, Array};

/// Marks the term number that starts a span.
const FIRST: u32 = MARK;

/// How many terms ahead their cache lines are asked for.
const AHEAD: usize = 8;

/// More would give fewer runs but slower ones, and an occurrence has 24 bits for its span.
const MAX_BYTES: usize = 256 << 20;

pub(super) struct Inverter {
    terms: TermNumbers,
    /// For each term number: while reading, the last text that was found to have it; while
    /// draining, its count and then its place among the occurrences.
    cursors: Array<u32>,
    arena: Arena,
    positions: usize,
    /// The first position of the open span.
    span_start: usize,
    spans: usize,
    /// How many of the spans are those of texts that have ended.
    ended_spans: usize,
    /// The distinct terms of the open text so far, if they are counted.
    distinct: Option<u32>,
    columns: Box<Columns>,
}

impl Inverter {
    /// Room for one span.
    pub const LEAST_BYTES: usize =
        TermTable::OVERHEAD + size_of::<Columns>() + 8 * BATCH + 4 * TermTable::SPARE + 32;

    pub fn new(bytes: usize, counts_distinct: bool) -> Result<Self> {
        let bytes = bytes.min(MAX_BYTES) - Self::LEAST_BYTES;
        // New terms grow rarer as a stretch goes on, so a small one needs more room for them.
        let term_bytes = bytes / 4 + (bytes / 4).min(2 << 20);
        let terms = term_bytes / (TermTable::BYTES_PER_TERM + 4 + 6);
        Ok(Self {
            terms: TermNumbers::new(TermTable::new(terms, terms * 6)?),
            cursors: Array::new(terms + TermTable::SPARE + 1)?,
            arena: Arena::new(((bytes - term_bytes) / 8 + BATCH + 2) * 8)?,
            positions: 0,
            span_start: 0,
            spans: 0,
            ended_spans: 0,
            distinct: counts_distinct.then_some(0),
            columns: Columns::new(),
        })
    }

    /// How much of its room is used, from 0. At 1 or more, it must be drained before the next span.
    pub fn fullness(&self) -> f32 {
        // A span has a position, so there are fewer than 2^24 of them.
        let room = self.arena.len() / 8 - BATCH - 1;
        self.terms.fullness().max((self.positions + self.spans) as f32 / room as f32)
    }

    /// Adds the next positions to the open span. With a `prefix`, each term starts with that byte.
    #[inline]
    pub fn push(&mut self, terms: Terms<'_>, prefix: Option<u8>) -> Result<()> {
        let first = self.positions;
        self.positions += terms.len();
        self.terms.look_up(terms, prefix, cast_slice_mut(&mut self.arena), first)
    }

    /// Ends a span that holds something, and starts at `position` of document `doc`.
    #[inline]
    pub fn end_span(&mut self, doc: u32, position: u32) -> Result<()> {
        let (numbers, start) = (cast_slice_mut(&mut self.arena), self.span_start);
        if let Some(distinct) = &mut self.distinct {
            let text = self.ended_spans as u32 + 1;
            self.terms.settle(numbers)?;
            for &number in &numbers[start..self.positions] {
                *distinct +=
                    u32::from(std::mem::replace(&mut self.cursors[number as usize], text) != text);
            }
        }
        numbers[start] |= FIRST;
        let span = span::new(self.spans as u32, doc, position);
        (self.span_start, self.spans) = (self.positions, self.spans + 1);
        let all: &mut [Span] = cast_slice_mut(&mut self.arena);
        all[all.len() - self.spans] = span;
        Ok(())
    }

    /// The distinct terms in the open text's spans, the empty one too, if they are counted.
    pub fn distinct(&self) -> Option<u32> {
        self.distinct
    }

    /// Gives the open text's spans its rounded length. The next span starts another text.
    pub fn end_text(&mut self, norm: u8) {
        let all: &mut [Span] = cast_slice_mut(&mut self.arena);
        let open = all.len() - self.spans..all.len() - self.ended_spans;
        all[open].iter_mut().for_each(|span| span::set_norm(span, norm));
        self.ended_spans = self.spans;
        self.distinct = self.distinct.map(|_| 0);
    }

    /// The memory that is unused until the next span or drain: about half, or more.
    pub fn spare(&mut self) -> &mut [u64] {
        let all: &mut [u64] = cast_slice_mut(&mut self.arena);
        let end = all.len() - self.spans;
        &mut all[self.positions.div_ceil(2)..end]
    }

    /// Hands out all the postings, in order of term and document, and leaves the inverter empty.
    pub fn drain(&mut self, mut each: impl FnMut(&[u8], Piece<'_>) -> Result<()>) -> Result<()> {
        let (positions, spans) = (self.positions, self.spans);
        debug_assert_eq!(self.ended_spans, spans, "each span has its norm");
        (self.positions, self.span_start, self.spans, self.ended_spans) = (0, 0, 0, 0);
        self.terms.settle(cast_slice_mut(&mut self.arena))?;
        let (numbers, rest) = self.arena.split_at_mut(4 * positions);
        let (occurrences, rest) = rest.split_at_mut(4 * positions);
        let numbers: &mut [u32] = cast_slice_mut(numbers);
        let occurrences = cast_slice_mut(occurrences);
        let start = rest.len() - 8 * spans;
        let spans: &mut [Span] = cast_slice_mut(&mut rest[start..]);
        spans.reverse();
        let cursors = &mut self.cursors[..self.terms.len()];
        let terms = self.terms.drain();

        cursors.fill(0);
        for &number in &*numbers {
            cursors[(number & !FIRST) as usize] += 1;
        }
        to_cursors(cursors, terms.iter(cursors.as_ptr()).map(|(_, number)| number));
        group(numbers, cursors, occurrences);

        // Where each term's occurrences end, in the place of the numbers.
        let ends = &mut numbers[..cursors.len()];
        for (end, (_, number)) in ends.iter_mut().zip(terms.iter(cursors.as_ptr())) {
            *end = cursors[number as usize];
        }
        let mut rank = usize::from(!ends.is_empty() && terms.get(0).0.is_empty());
        let mut first = ends[..rank].last().map_or(0, |&end| end as usize);
        for some in occurrences[first..].chunks(CAPACITY) {
            let within = |&end: &u32| Some(end as usize - first).filter(|&end| end < some.len());
            self.columns.fill(some, ends[rank..].iter().map_while(within), spans);
            let mut start = 0;
            while start < some.len() {
                let end = ends[rank] as usize - first;
                terms.prefetch_term(rank + AHEAD);
                each(terms.get(rank).0, self.columns.piece(start..end.min(some.len())))?;
                (start, rank) = (end, rank + usize::from(end <= some.len()));
            }
            first += some.len();
        }
        if self.distinct.is_some() {
            cursors.fill(0);
        }
        Ok(())
    }
}

/// Writes each position's occurrence at its term's cursor.
#[inline(never)]
fn group(numbers: &[u32], cursors: &mut [u32], occurrences: &mut [u32]) {
    let mut occurrence = u32::MAX;
    let item = move |&number: &u32| {
        let rest_of_span = if number & FIRST == 0 { 0 } else { SPAN - 1 };
        occurrence = (occurrence | rest_of_span).wrapping_add(1);
        [number & !FIRST, occurrence]
    };
    scatter(numbers.iter().map(item), cursors, occurrences);
}
