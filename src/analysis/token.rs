//! What an analyzer gives back.

use std::ops::Range;

/// One occurrence of a term.
#[derive(Clone, Debug)]
pub struct Token<'a> {
    /// The term, which is never empty.
    pub term: &'a [u8],
    /// Its place in the text, from 0. A stop word or a dropped term leaves its position empty.
    pub position: u64,
    /// The bytes of the text that it came from.
    pub span: Range<usize>,
    /// The word that it is the term of, folded but not stemmed.
    pub(crate) word: &'a [u8],
    /// See [`head`].
    pub(crate) head: u128,
}

/// What one text held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Tokens handed out: the document's length.
    pub tokens: u64,
    /// Positions, with the empty ones.
    pub positions: u64,
    /// Terms dropped for being longer than [`MAX_WORD_BYTES`](super::MAX_WORD_BYTES).
    pub dropped: u64,
    /// Byte sequences that are not UTF-8.
    pub invalid: u64,
}

impl Counts {
    /// Adds what the text's next stretch held.
    #[inline]
    pub(super) fn add(&mut self, more: Counts) {
        self.tokens += more.tokens;
        self.positions += more.positions;
        self.dropped += more.dropped;
        self.invalid += more.invalid;
    }
}

/// The first 16 bytes of a term as a little-endian number, padded with zeros. Tables hash and
/// compare short terms in this form.
pub(crate) fn head(term: &[u8]) -> u128 {
    let mut bytes = [0; 16];
    let len = term.len().min(16);
    bytes[..len].copy_from_slice(&term[..len]);
    u128::from_le_bytes(bytes)
}
