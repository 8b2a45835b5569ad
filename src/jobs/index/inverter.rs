//! Inverts a stretch of documents inside a fixed number of bytes.
//!
//! Reading only appends: each position becomes a 4-byte term number. A counting sort then groups
//! the positions by term. So that one of them fits 4 bytes too, a document is cut into *segments*
//! of 256 positions, and an *occurrence* is a segment's number and a place within it.
//!
//! ```text
//! | term numbers → | occurrences, while draining |      | ← segments |
//! ```

use std::hint::select_unpredictable;

use bytemuck::{cast_slice, cast_slice_mut};

use super::piece::{self, Piece};
use crate::Result;
use crate::jobs::terms::{BATCH, TermTable};
use crate::memory::{Arena, Array};
use crate::platform::prefetch;

/// The positions in a segment.
pub(super) const SEGMENT: u32 = BATCH as u32;

/// Marks the term number that starts a segment.
const FIRST: u32 = 1 << 31;

/// How many occurrences ahead their segments' cache lines are asked for.
const AHEAD: usize = 32;

/// More would give fewer runs but slower ones, and an occurrence has 24 bits for its segment.
const MAX_BYTES: usize = 256 << 20;

/// A segment: | norm: 8 | first position / 256: 24 | document: 32 |, from the lowest bit.
type Segment = u64;

pub(super) struct Inverter {
    terms: TermTable,
    /// For each term number, its count and then its place among the occurrences.
    cursors: Array<u32>,
    arena: Arena,
    positions: usize,
    segments: usize,
    piece: Box<Piece>,
}

impl Inverter {
    /// Room for one segment.
    pub const LEAST_BYTES: usize = TermTable::OVERHEAD + size_of::<Piece>() + 12 * BATCH + 32;

    pub fn new(bytes: usize) -> Result<Self> {
        let bytes = bytes.min(MAX_BYTES) - Self::LEAST_BYTES;
        // New terms grow rarer as a stretch goes on, so a small one needs more room for them.
        let term_bytes = bytes / 4 + (bytes / 4).min(2 << 20);
        let terms = term_bytes / (TermTable::BYTES_PER_TERM + 4 + 6);
        Ok(Self {
            terms: TermTable::new(terms, terms * 6)?,
            cursors: Array::new(terms + BATCH + 1)?,
            arena: Arena::new(((bytes - term_bytes) / 8 + BATCH + 2) * 8)?,
            positions: 0,
            segments: 0,
            piece: Piece::new(),
        })
    }

    /// How much of its room is used, from 0. At 1 or more, it must be drained before the next segment.
    pub fn fullness(&self) -> f32 {
        // A segment has a position, so there are fewer than 2^24 of them.
        let room = self.arena.len() / 8 - BATCH - 1;
        self.terms.fullness().max((self.positions + self.segments) as f32 / room as f32)
    }

    /// Adds the next position to the open segment. The empty term stands for an empty position.
    #[inline(always)]
    pub fn push(&mut self, term: &[u8], head: u128) {
        self.terms.push(term, head);
    }

    /// Ends a segment that holds something, and starts at `position` of document `doc`.
    pub fn end_segment(&mut self, doc: u32, position: u32) -> Result<()> {
        let free = &mut cast_slice_mut(&mut self.arena)[self.positions..];
        let numbers = self.terms.resolve(free)?;
        numbers[0] |= FIRST;
        self.positions += numbers.len();
        self.segments += 1;
        let all: &mut [Segment] = cast_slice_mut(&mut self.arena);
        all[all.len() - self.segments] = u64::from(doc) << 32 | u64::from(position);
        Ok(())
    }

    /// Gives the segments of `doc`, which are the last, its rounded length.
    pub fn set_norm(&mut self, doc: u32, norm: u8) {
        let all: &mut [Segment] = cast_slice_mut(&mut self.arena);
        let start = all.len() - self.segments;
        for segment in all[start..].iter_mut().take_while(|segment| (**segment >> 32) as u32 == doc)
        {
            *segment |= u64::from(norm);
        }
    }

    /// Hands out all the postings, in order of term and document, and leaves the inverter empty.
    pub fn drain(&mut self, mut each: impl FnMut(&[u8], &mut Piece) -> Result<()>) -> Result<()> {
        let (positions, segments) = (self.positions, self.segments);
        (self.positions, self.segments) = (0, 0);
        let (numbers, rest) = self.arena.split_at_mut(4 * positions);
        let (occurrences, rest) = rest.split_at_mut(4 * positions);
        let (numbers, occurrences) = (cast_slice(numbers), cast_slice_mut(occurrences));
        let start = rest.len() - 8 * segments;
        let segments: &mut [Segment] = cast_slice_mut(&mut rest[start..]);
        segments.reverse();
        let cursors = &mut self.cursors[..self.terms.len()];
        let terms = self.terms.drain();

        cursors.fill(0);
        for &number in numbers {
            cursors[(number & !FIRST) as usize] += 1;
        }
        let mut total = 0;
        for (_, number) in terms.iter(cursors.as_ptr()) {
            total += std::mem::replace(&mut cursors[number as usize], total);
        }
        scatter(numbers, cursors, occurrences);

        let mut start = 0;
        for (term, number) in terms.iter(cursors.as_ptr()) {
            let end = cursors[number as usize] as usize;
            while start < end && !term.is_empty() {
                let len = (end - start).min(piece::CAPACITY);
                gather(&occurrences[start..], len, segments, &mut self.piece);
                each(term, &mut self.piece)?;
                start += len;
            }
            start = end;
        }
        Ok(())
    }
}

/// Writes each position's occurrence at its term's cursor.
///
/// A store whose address waits on a cache miss can hold up every load behind it. So each batch takes
/// its places first, and asks for their cache lines, before it stores to any.
#[inline(never)]
fn scatter(numbers: &[u32], cursors: &mut [u32], occurrences: &mut [u32]) {
    let (mut occurrence, mut places) = (u32::MAX, [0; 128]);
    for batch in numbers.chunks(places.len()) {
        for (place, &number) in places.iter_mut().zip(batch) {
            let cursor = &mut cursors[(number & !FIRST) as usize];
            *place = *cursor;
            *cursor += 1;
            prefetch(occurrences.as_ptr().wrapping_add(*place as usize));
        }
        for (&place, &number) in places.iter().zip(batch) {
            let rest_of_segment = if number & FIRST == 0 { 0 } else { SEGMENT - 1 };
            occurrence = (occurrence | rest_of_segment).wrapping_add(1);
            occurrences[place as usize] = occurrence;
        }
    }
}

/// Turns the first `len` occurrences into postings.
///
/// Whether an occurrence starts a posting is anyone's guess, so no branch asks: each one writes its
/// posting afresh, and only a new document moves on to the next.
#[inline(never)]
fn gather(occurrences: &[u32], len: usize, segments: &[Segment], piece: &mut Piece) {
    let (mut postings, mut freq, mut last_doc, mut last_position) = (0, 0, u32::MAX, 0);
    for (at, (&occurrence, gap)) in occurrences[..len].iter().zip(&mut piece.gaps).enumerate() {
        if let Some(ahead) = occurrences.get(at + AHEAD) {
            prefetch(segments.as_ptr().wrapping_add((ahead / SEGMENT) as usize));
        }
        let segment = segments[(occurrence / SEGMENT) as usize];
        let doc = (segment >> 32) as u32;
        let position = segment as u32 / SEGMENT * SEGMENT + occurrence % SEGMENT;
        let new = doc != last_doc;
        postings += usize::from(new);
        freq = select_unpredictable(new, 0, freq) + 1;
        *gap = position - select_unpredictable(new, 0, last_position);
        let posting = (postings - 1) % piece::CAPACITY;
        (piece.docs[posting], piece.freqs[posting]) = (doc, freq);
        piece.norms[posting] = segment as u8;
        (last_doc, last_position) = (doc, position);
    }
    (piece.postings, piece.positions) = (postings, len);
}
