//! The stretches of one text into batches of terms.

use std::ops::Range;

use super::analyzer::{Analysis, Analyzer};
use super::batch::{Gatherer, Terms};
use super::candidate::{ascii, unicode};
use super::filter::Filter;
use super::fold::has_turkish_capital;
use super::sink::Sink;
use super::token::{Counts, Token};
use super::written::WordCounter;

/// How many words ahead the cache lines of their stems are asked for.
const AHEAD: usize = 16;

pub(super) struct Batcher<'a, F> {
    pub analysis: Analysis,
    pub text: &'a [u8],
    pub filter: &'a mut Filter,
    pub counter: Option<&'a mut WordCounter>,
    pub buffer: &'a mut String,
    pub gatherer: Gatherer<'a, F>,
    pub counts: Counts,
}

impl<E, F: FnMut(Terms<'_>) -> Result<(), E>> Batcher<'_, F> {
    /// Takes plain candidates that are terms as they stand.
    #[inline(always)]
    pub fn terms(&mut self, terms: Terms<'_>) -> Result<(), E> {
        self.counts.tokens += terms.len() as u64;
        self.counts.positions += terms.len() as u64;
        self.gatherer.pass(terms)
    }

    /// Takes any other plain candidates. Most have their stems in the cache.
    #[inline(never)]
    pub fn words(&mut self, words: Terms<'_>, offset: usize) -> Result<(), E> {
        (0..words.len().min(AHEAD)).for_each(|at| self.filter.prefetch(words.head(at)));
        for at in 0..words.len() {
            if at + AHEAD < words.len() {
                self.filter.prefetch(words.head(at + AHEAD));
            }
            let (word, head, span) = (words.get(at), words.head(at), words.span(at, offset));
            match self.filter.cached(word, head) {
                // A stop word's stem is empty, so no branch asks for it.
                Some(stem) if !has_turkish_capital(&self.text[span.clone()], self.analysis) => {
                    self.counts.tokens += u64::from(stem != 0);
                    self.counts.positions += 1;
                    self.gatherer.push_head(stem)?;
                }
                _ => self.slowly(span, Some((word, head)))?,
            }
        }
        Ok(())
    }

    /// [`words`](Self::words), with a counter. Most have their stems in its slots.
    #[inline(never)]
    pub fn counted_words(&mut self, words: Terms<'_>, offset: usize) -> Result<(), E> {
        let mut at = 0;
        while let Some(counter) = self.counter.as_deref_mut() {
            if at == 0 {
                (0..words.len().min(AHEAD)).for_each(|at| counter.prefetch(words.head(at)));
            }
            let (start, mut tokens) = (at, 0);
            while at < words.len() {
                if at + AHEAD < words.len() {
                    counter.prefetch(words.head(at + AHEAD));
                }
                let (head, span) = (words.head(at), words.span(at, offset));
                if span.len() > 16 || has_turkish_capital(&self.text[span], self.analysis) {
                    break;
                }
                let Some(stem) = counter.count_known(head) else { break };
                self.gatherer.push_stem(head, stem)?;
                (at, tokens) = (at + 1, tokens + u64::from(stem.len > 0));
            }
            self.counts.tokens += tokens;
            self.counts.positions += (at - start) as u64;
            if at == words.len() {
                break;
            }
            self.new_word(words.get(at), words.head(at), words.span(at, offset))?;
            at += 1;
        }
        Ok(())
    }

    /// Takes a plain candidate whose stem the counter does not have.
    #[inline(never)]
    fn new_word(&mut self, word: &[u8], head: u128, span: Range<usize>) -> Result<(), E> {
        let is_simple = word.len() <= 16
            && word[0] != b'_'
            && !has_turkish_capital(&self.text[span.clone()], self.analysis);
        let Some(counter) = self.counter.as_deref_mut().filter(|_| is_simple) else {
            return self.slowly(span, Some((word, head)));
        };
        let term = match counter.has(head) {
            true => self.filter.term(word),
            false => self.filter.uncached_stem(word),
        };
        counter.count(word, term, self.gatherer.evicted());
        self.counts.tokens += u64::from(!term.is_empty());
        self.counts.positions += 1;
        self.gatherer.push(term)
    }

    /// Takes one candidate by the full rules. A `plain` one comes with its word and head.
    #[inline(never)]
    pub fn slowly(&mut self, span: Range<usize>, plain: Option<(&[u8], u128)>) -> Result<(), E> {
        let Self { analysis, text, filter, counter, buffer, gatherer, .. } = self;
        let mut position = 0;
        let mut sink = Sink::new(filter, |token: Token<'_>| {
            (position..token.position).try_for_each(|_| gatherer.push_head(0))?;
            position = token.position + 1;
            if let Some(counter) = counter {
                counter.count(token.word, token.term, gatherer.evicted());
            }
            // A head is copied without a call, but cannot show a zero byte.
            match token.term.len() <= 16 && analysis.analyzer != Analyzer::Whitespace {
                true => gatherer.push_head(token.head),
                false => gatherer.push(token.term),
            }
        });
        match plain {
            Some(word) => ascii(*analysis, text, span, word, buffer, &mut sink)?,
            None => unicode(*analysis, text, span, buffer, &mut sink)?,
        }
        let counts = sink.tally();
        self.counts.add(counts);
        (position..counts.positions).try_for_each(|_| gatherer.push_head(0))
    }
}
