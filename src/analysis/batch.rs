//! Terms in bulk, for the jobs that take all of a corpus's.

use std::ops::Range;

use super::MAX_TERM_BYTES;
use super::written::{Evicted, Stem};

/// Every term of a batch starts within this many bytes.
pub(super) const WINDOW: usize = 4096;

/// The most terms that are gathered into one batch.
const EDGES: usize = 512;

/// A batch's bytes. Past the window there is room for the rest of a term, or for whole blocks.
pub(super) type Window = [u8; WINDOW + MAX_TERM_BYTES];

/// The terms at consecutive positions of a text. An empty position has the empty term.
#[derive(Clone, Copy)]
pub(crate) struct Terms<'a> {
    pub(super) bytes: &'a Window,
    /// Each term's start and end.
    pub(super) edges: &'a [[u16; 2]],
    /// Whether a term might hold a zero byte, which its head does not tell from padding.
    pub may_hold_zeros: bool,
    /// If written words are counted, the counts that had to make room during the whole batch.
    pub evicted: &'a Evicted,
}

impl<'a> Terms<'a> {
    #[inline]
    pub fn len(&self) -> usize {
        self.edges.len()
    }

    /// Takes up to `most` terms off the front, unless there are none.
    #[inline]
    pub fn take(&mut self, most: usize) -> Option<Self> {
        let edges = self.edges.split_off(..most.min(self.len()))?;
        (!edges.is_empty()).then_some(Self { edges, ..*self })
    }

    #[inline(always)]
    pub fn get(&self, at: usize) -> &'a [u8] {
        &self.bytes[span(self.edges[at])]
    }

    /// Where a term lies, if the bytes start at `offset`.
    #[inline(always)]
    pub(super) fn span(&self, at: usize, offset: usize) -> Range<usize> {
        let Range { start, end } = span(self.edges[at]);
        offset + start..offset + end
    }

    /// A term's [`head`](super::head).
    #[inline(always)]
    pub fn head(&self, at: usize) -> u128 {
        head_at(self.bytes, self.edges[at])
    }
}

#[inline(always)]
pub(super) fn span([start, end]: [u16; 2]) -> Range<usize> {
    start.into()..end.into()
}

#[inline(always)]
fn head_at(bytes: &Window, [start, end]: [u16; 2]) -> u128 {
    /// Ones for the longest term, and then zeros.
    static MASKS: [[u8; 1024]; 2] = [[u8::MAX; _], [0; _]];
    const { assert!(MAX_TERM_BYTES < 1024) };
    let sixteen = |bytes: &[u8]| u128::from_le_bytes(*bytes.first_chunk().expect("it is padded"));
    // The remainders change nothing, but spare the bounds checks.
    let (start, len) = (usize::from(start) % WINDOW, usize::from(end - start) % 1024);
    sixteen(&bytes[start..]) & sixteen(&MASKS.as_flattened()[1024 - len..])
}

/// Where a [`Gatherer`] puts its terms.
pub(super) struct Buffers {
    bytes: Window,
    edges: [[u16; 2]; EDGES],
    evicted: Evicted,
}

impl Buffers {
    pub fn new() -> Self {
        Self { bytes: [0; _], edges: [[0; 2]; _], evicted: Evicted::new() }
    }
}

/// Makes batches of the terms that a text does not have as they are, and passes them to `each`.
pub(super) struct Gatherer<'a, F> {
    buffers: &'a mut Buffers,
    each: F,
    len: usize,
    end: usize,
    may_hold_zeros: bool,
}

impl<'a, E, F: FnMut(Terms<'_>) -> Result<(), E>> Gatherer<'a, F> {
    pub fn new(buffers: &'a mut Buffers, each: F) -> Self {
        Self { buffers, each, len: 0, end: 0, may_hold_zeros: false }
    }

    /// Takes at most one count before each term.
    pub fn evicted(&mut self) -> &mut Evicted {
        &mut self.buffers.evicted
    }

    /// Adds the term at the next position.
    pub fn push(&mut self, term: &[u8]) -> Result<(), E> {
        self.buffers.bytes[self.end..][..term.len()].copy_from_slice(term);
        self.may_hold_zeros |= term.contains(&0);
        self.end_term(term.len())
    }

    /// Adds a term that is all in its `head`, and holds no zero.
    #[inline(always)]
    pub fn push_head(&mut self, head: u128) -> Result<(), E> {
        self.buffers.bytes[self.end..][..16].copy_from_slice(&head.to_le_bytes());
        self.end_term(16 - head.leading_zeros() as usize / 8)
    }

    /// Adds the stem of the word that is all in `head`.
    #[inline(always)]
    pub fn push_stem(&mut self, head: u128, stem: Stem) -> Result<(), E> {
        // The remainders change nothing, but spare the bounds checks.
        let bytes = &mut self.buffers.bytes[self.end % WINDOW..];
        bytes[..16].copy_from_slice(&head.to_le_bytes());
        bytes[usize::from(stem.shared) % 32..][..2].copy_from_slice(&stem.rest);
        self.end_term(stem.len.into())
    }

    #[inline(always)]
    fn end_term(&mut self, len: usize) -> Result<(), E> {
        self.buffers.edges[self.len] = [self.end as u16, (self.end + len) as u16];
        (self.len, self.end) = (self.len + 1, self.end + len);
        let is_full = self.len == self.buffers.edges.len()
            || self.end >= WINDOW
            || self.buffers.evicted.is_full();
        if is_full { self.flush() } else { Ok(()) }
    }

    /// Passes on the terms so far, and then these.
    #[inline(always)]
    pub fn pass(&mut self, terms: Terms<'_>) -> Result<(), E> {
        self.finish()?;
        (self.each)(terms)
    }

    /// Passes on the terms so far.
    #[inline(always)]
    pub fn finish(&mut self) -> Result<(), E> {
        if self.len > 0 { self.flush() } else { Ok(()) }
    }

    #[inline(never)]
    fn flush(&mut self) -> Result<(), E> {
        let (edges, may_hold_zeros) = (&self.buffers.edges[..self.len], self.may_hold_zeros);
        (self.len, self.end, self.may_hold_zeros) = (0, 0, false);
        let Buffers { bytes, evicted, .. } = &*self.buffers;
        let result = (self.each)(Terms { bytes, edges, may_hold_zeros, evicted });
        self.buffers.evicted.clear();
        result
    }
}
