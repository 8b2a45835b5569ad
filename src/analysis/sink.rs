//! The last step of every analyzer: words are filtered, numbered and handed out.

use std::ops::Range;

use super::filter::Filter;
use super::token::{Counts, Token, head};

/// Takes the words of one text in order, and passes their terms to `each`.
pub(super) struct Sink<'a, F> {
    each: F,
    filter: &'a mut Filter,
    position: u64,
    empty_positions: u64,
    dropped: u64,
    invalid: u64,
}

impl<'a, E, F: FnMut(Token<'_>) -> Result<(), E>> Sink<'a, F> {
    pub fn new(filter: &'a mut Filter, each: F) -> Self {
        Self { each, filter, position: 0, empty_positions: 0, dropped: 0, invalid: 0 }
    }

    /// Takes a word that the filter would not change.
    #[inline(always)]
    pub fn term(&mut self, term: &[u8], head: u128, span: Range<usize>) -> Result<(), E> {
        self.stem(term, term, head, span)
    }

    /// Takes a word whose term is known.
    #[inline(always)]
    fn stem(&mut self, word: &[u8], term: &[u8], head: u128, span: Range<usize>) -> Result<(), E> {
        let position = self.position;
        self.position += 1;
        (self.each)(Token { term, word, position, span, head })
    }

    /// Takes a word of ASCII under an analyzer that stems. Most of them are short, and cached.
    #[inline(always)]
    pub fn ascii_word(&mut self, word: &[u8], head: u128, span: Range<usize>) -> Result<(), E> {
        match self.filter.cached(word, head) {
            Some(0) => {
                self.stop_word();
                Ok(())
            }
            Some(stem) => {
                let len = 16 - stem.leading_zeros() as usize / 8;
                self.stem(word, &stem.to_le_bytes()[..len], stem, span)
            }
            None => self.word(word, span),
        }
    }

    /// Takes any word. Not inlined, so that the slow paths share one copy of the consumer.
    #[inline(never)]
    pub fn word(&mut self, word: &[u8], span: Range<usize>) -> Result<(), E> {
        let (term, position) = (self.filter.term(word), self.position);
        self.position += 1;
        if term.is_empty() {
            self.empty_positions += 1;
            return Ok(());
        }
        (self.each)(Token { term, word, position, span, head: head(term) })
    }

    fn stop_word(&mut self) {
        self.position += 1;
        self.empty_positions += 1;
    }

    /// Takes a word that is too long for an index, and so is usually dropped.
    pub fn long_word(&mut self, word: &[u8], span: Range<usize>) -> Result<(), E> {
        if self.filter.keeps_all {
            return self.term(word, head(word), span);
        }
        self.stop_word();
        self.dropped += 1;
        Ok(())
    }

    /// Counts the sequences in `word` that are not UTF-8, for an analyzer that leaves them in it.
    pub fn count_invalid(&mut self, word: &[u8]) {
        self.invalid += word.utf8_chunks().filter(|it| !it.invalid().is_empty()).count() as u64;
    }

    /// Calls `each` with the valid stretches of `text[span]` and their offsets, and counts the rest.
    pub fn valid_text(
        &mut self,
        text: &[u8],
        span: Range<usize>,
        mut each: impl FnMut(&mut Self, &str, usize) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut offset = span.start;
        for chunk in text[span].utf8_chunks() {
            each(self, chunk.valid(), offset)?;
            let (invalid, start) = (chunk.invalid(), offset + chunk.valid().len());
            offset = start + invalid.len();
            self.invalid += u64::from(!invalid.is_empty());
            if self.filter.keeps_all && !invalid.is_empty() {
                self.term(invalid, head(invalid), start..offset)?;
            }
        }
        Ok(())
    }

    pub fn tally(&self) -> Counts {
        let tokens = self.position - self.empty_positions;
        Counts { tokens, positions: self.position, dropped: self.dropped, invalid: self.invalid }
    }
}
