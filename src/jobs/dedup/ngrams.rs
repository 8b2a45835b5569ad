//! The n-grams by which `--overlap` compares a record with a reference document.
//!
//! A reference document with fewer than n words is *short*, and has one n-gram: all its words. One
//! with no words at all, such as `∑ ≠ ∞`, is split at white space instead.

use super::document::{Hash, shorten};
use super::shingles::{Shingler, Window};
use crate::Result;
use crate::analysis::{Analysis, Analyzer};

/// What a reference document consists of.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Content {
    Words,
    Symbols,
    Nothing,
}

pub(super) struct Ngrams {
    words: Shingler,
    symbols: Shingler,
}

impl Ngrams {
    pub fn memory(n: usize) -> usize {
        2 * Shingler::memory(n)
    }

    /// `bytes` is all the memory that it may use, and at least [`memory`](Self::memory).
    pub fn new(analysis: Analysis, n: usize, bytes: usize) -> Self {
        Self {
            words: Shingler::new(analysis, n, bytes - Self::memory(n)),
            symbols: Shingler::new(Analyzer::Whitespace.into(), n, 0),
        }
    }

    /// Calls `each` with every n-gram of a reference document and its number there, from 0.
    /// Gives back the words of a short document too.
    pub fn of_reference(
        &mut self,
        text: &[u8],
        mut each: impl FnMut(Hash, u64) -> Result<()>,
    ) -> Result<(Content, Option<&Window>)> {
        for (shingler, content) in
            [(&mut self.words, Content::Words), (&mut self.symbols, Content::Symbols)]
        {
            let mut numbers = 0..;
            let mut each = |hash| each(shorten(hash), numbers.next().unwrap_or_default());
            let window =
                shingler.slide(text, |window| window.shingle().map_or(Ok(()), &mut each))?;
            match window.short_text() {
                _ if window.is_empty() => {}
                Some(whole) => return each(whole).map(|()| (content, Some(window))),
                None => return Ok((content, None)),
            }
        }
        Ok((Content::Nothing, None))
    }

    /// Calls `each` after every word of an input record, and if the reference `has_symbols`, after
    /// everything between white space too.
    #[inline]
    pub fn of_input(
        &mut self,
        text: &[u8],
        has_symbols: bool,
        mut each: impl FnMut(&Window) -> Result<()>,
    ) -> Result<()> {
        let shinglers = [&mut self.words, &mut self.symbols];
        (shinglers.into_iter().take(1 + usize::from(has_symbols)))
            .try_for_each(|shingler| shingler.slide(text, &mut each).map(drop))
    }

    /// The words of the reference document's n-gram with this `number`, with spaces between them.
    pub fn spell(&mut self, text: &[u8], number: u64) -> Vec<u8> {
        let words = self.words.spell(text, number);
        if words.is_empty() { self.symbols.spell(text, number) } else { words }
    }
}
