//! Finds candidate words, a window of text at a time.
//!
//! One pass turns each 64 bytes into a bit mask of word bytes and lists the places where the mask
//! changes. A second walks that list, so no branch depends on the length of a word.

use std::ops::Range;

use super::MAX_WORD_BYTES;
use super::analyzer::{Analysis, Analyzer};
use super::batch::{Terms, WINDOW, Window, span};
use super::written::Evicted;
use crate::platform::simd::{self, Kernel, Lanes, Words};

/// Which bytes make up candidates. Every rule includes all the bytes that are not ASCII.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rule {
    Alphanumeric,
    /// The same, with the apostrophes that stand inside a word.
    WithApostrophes,
    NotSpace,
    /// Exactly the words of UAX 29 in ASCII text, and whatever might be part of one elsewhere.
    WordBreak,
}

impl Rule {
    pub fn of(analysis: Analysis) -> Self {
        match analysis.analyzer {
            Analyzer::Whitespace => Self::NotSpace,
            Analyzer::English | Analyzer::Cjk => Self::WordBreak,
            _ if analysis.keeps_apostrophes() => Self::WithApostrophes,
            _ => Self::Alphanumeric,
        }
    }

    /// Whether `byte` ends a candidate whatever stands around it.
    fn separates(self, byte: u8) -> bool {
        match self {
            Self::Alphanumeric => byte.is_ascii() && !byte.is_ascii_alphanumeric(),
            Self::WithApostrophes => byte != b'\'' && Self::Alphanumeric.separates(byte),
            Self::NotSpace | Self::WordBreak => matches!(byte, b'\t'..=b'\r' | b' '),
        }
    }

    /// The candidates' bytes in `block`, which stands between the bytes `before` and `after`.
    /// The block's letters are in lower case, where the rule asks about them.
    #[inline(always)]
    fn mask(self, before: u8, block: impl Lanes, after: u8) -> u64 {
        let high = block.high();
        let letters = block.within(b'a', b'z');
        let digits = block.within(b'0', b'9');
        let spaces = block.within(b'\t', b'\r') | block.equal(b' ');
        // The places just after a byte of `mask`, and those just before one.
        let sides = |mask: u64, test: fn(&u8) -> bool| {
            (mask << 1 | u64::from(test(&before)), mask >> 1 | u64::from(test(&after)) << 63)
        };
        match self {
            Self::Alphanumeric => letters | digits | high,
            Self::WithApostrophes => {
                let word = letters | digits | high;
                let (after_word, before_word) =
                    sides(word, |&byte| !Self::Alphanumeric.separates(byte));
                word | block.equal(b'\'') & after_word & before_word
            }
            Self::NotSpace => !spaces,
            Self::WordBreak => {
                let (after_letter, before_letter) = sides(letters, u8::is_ascii_alphabetic);
                let (after_digit, before_digit) = sides(digits, u8::is_ascii_digit);
                let (after_high, before_high) = sides(high, |byte| !byte.is_ascii());
                let mid = block.equal(b'.') | block.equal(b'\'');
                let mid_letter = (mid | block.equal(b':')) & after_letter & before_letter;
                let mid_number =
                    (mid | block.equal(b',') | block.equal(b';')) & after_digit & before_digit;
                let doubtful = high | (after_high | before_high) & !spaces;
                letters | digits | block.equal(b'_') | mid_letter | mid_number | doubtful
            }
        }
    }
}

/// A stretch of text that may hold terms.
pub(super) enum Stretch<'a> {
    /// Candidates of at most [`MAX_WORD_BYTES`] of ASCII, in lower case unless the rule is
    /// [`Rule::NotSpace`]. Their spans count from `offset` in the text.
    Plain { words: Terms<'a>, offset: usize },
    /// Any other candidate. It may hold any number of words, and separators too.
    Other(Range<usize>),
}

pub(super) struct Scanner {
    /// A copy of the text, padded with spaces so that whole blocks and heads can be read.
    window: Window,
    /// Each candidate's start and end in the window.
    edges: [u16; WINDOW + 128],
    /// Whether to use vector instructions where the processor has them.
    pub vectors: bool,
}

/// What a window holds.
struct Found {
    edges: usize,
    /// Where its ASCII ends.
    next_high: usize,
    /// Whether any candidate might be longer than [`MAX_WORD_BYTES`], or hold a zero byte.
    may_hold_long: bool,
    may_hold_zeros: bool,
}

/// [`Scanner::find_edges`] for this many bytes of the window.
struct FindEdges<'a>(&'a mut Scanner, usize, Rule);

impl Kernel for FindEdges<'_> {
    type Output = Found;

    #[inline(always)]
    fn run<L: Lanes>(self, load: impl Fn(&[u8; 64]) -> L) -> Self::Output {
        // Each rule gets a loop of its own.
        match self.2 {
            Rule::Alphanumeric => self.0.find_edges(self.1, Rule::Alphanumeric, load),
            Rule::WithApostrophes => self.0.find_edges(self.1, Rule::WithApostrophes, load),
            Rule::NotSpace => self.0.find_edges(self.1, Rule::NotSpace, load),
            Rule::WordBreak => self.0.find_edges(self.1, Rule::WordBreak, load),
        }
    }
}

impl Scanner {
    pub fn new() -> Self {
        Self { window: [0; _], edges: [0; _], vectors: true }
    }

    #[inline(always)]
    pub fn scan<E>(
        &mut self,
        text: &[u8],
        rule: Rule,
        mut each: impl FnMut(Stretch<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut offset = 0;
        while offset < text.len() {
            let rest = &text[offset..];
            let len = window_len(rest, rule);
            if len > WINDOW {
                each(Stretch::Other(offset..offset + len))?;
                offset += len;
                continue;
            }
            let Found { edges, mut next_high, may_hold_long, may_hold_zeros } =
                self.load(&rest[..len], rule);
            let mut edges = self.edges[..edges].as_chunks().0;
            while !edges.is_empty() {
                let is_other =
                    |&edges| span(edges).end > next_high || span(edges).len() > MAX_WORD_BYTES;
                let other =
                    (next_high < len || may_hold_long).then(|| edges.iter().position(is_other));
                let (plain, rest) = edges.split_at(other.flatten().unwrap_or(edges.len()));
                if !plain.is_empty() {
                    let words = Terms {
                        bytes: &self.window,
                        edges: plain,
                        may_hold_zeros,
                        evicted: Evicted::NONE,
                    };
                    each(Stretch::Plain { words, offset })?;
                }
                let Some((&other, rest)) = rest.split_first() else { break };
                let Range { start, end } = span(other);
                each(Stretch::Other(offset + start..offset + end))?;
                (edges, next_high) = (rest, end + ascii_len(&self.window[end..len]));
            }
            offset += len;
        }
        Ok(())
    }

    /// Fills the window and the edges.
    fn load(&mut self, text: &[u8], rule: Rule) -> Found {
        self.window[..text.len()].copy_from_slice(text);
        self.window[text.len()..][..80].fill(b' ');
        let (vectors, kernel) = (self.vectors, FindEdges(self, text.len(), rule));
        if vectors { simd::run(kernel) } else { kernel.run(Words::load) }
    }

    #[inline(always)]
    fn find_edges<L: Lanes>(
        &mut self,
        len: usize,
        rule: Rule,
        lanes: impl Fn(&[u8; 64]) -> L,
    ) -> Found {
        let (mut count, mut next_high, mut may_hold_long, mut zeros) = (0, len, false, 0);
        let (mut before, mut inside) = (b' ', 0);
        // The last block holds at least one space, which ends the last candidate.
        for at in (0..len / 64 + 1).map(|block| 64 * block) {
            let after = self.window[at + 64];
            let bytes = self.window[at..].first_chunk_mut().expect("the window is padded");
            if rule != Rule::NotSpace {
                bytes.make_ascii_lowercase();
            }
            let block = lanes(bytes);
            let mask = rule.mask(before, block, after);
            before = bytes[63];
            if block.high() != 0 {
                next_high = next_high.min(at + block.high().trailing_zeros() as usize);
            }
            may_hold_long |= mask == u64::MAX;
            zeros |= if rule == Rule::NotSpace { block.equal(0) } else { 0 };

            let changes = mask ^ (mask << 1 | inside);
            inside = mask >> 63;
            let edges = self.edges[count..].first_chunk_mut().expect("the edges are padded");
            block.list_ones(changes, at as u16, edges);
            count += changes.count_ones() as usize;
        }
        Found { edges: count, next_high, may_hold_long, may_hold_zeros: zeros != 0 }
    }
}

/// How much of `text` to take so that no candidate is cut. More than a window only if it must be.
fn window_len(text: &[u8], rule: Rule) -> usize {
    if text.len() <= WINDOW {
        return text.len();
    }
    let separates = |&byte: &u8| rule.separates(byte);
    let last = text[..WINDOW].iter().rposition(separates);
    last.or_else(|| text.iter().position(separates)).map_or(text.len(), |at| at + 1)
}

fn ascii_len(text: &[u8]) -> usize {
    encoding_rs::Encoding::ascii_valid_up_to(text)
}
