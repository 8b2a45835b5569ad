//! Joins the scanner to each analyzer's rules.

use std::convert::Infallible;
use std::fmt;

use super::analyzer::{Analysis, Analyzer};
use super::batch::{Buffers, Gatherer, Terms};
use super::batcher::Batcher;
use super::candidate::{ascii, unicode};
use super::filter::{Filter, by_length};
use super::scan::{Rule, Scanner, Stretch};
use super::sink::Sink;
use super::token::{Counts, Token};
use super::written::{Evicted, WordCount, WordCounter};

/// The cache of stems in every tokenizer.
const CACHE_BYTES: usize = 128 << 10;

/// The bytes for counting written words past which more gains little.
const USEFUL_COUNTER: usize = 24 << 20;

/// An [`Analysis`] with the buffers and the cache that make it fast over many texts.
pub struct Tokenizer {
    analysis: Analysis,
    scanner: Box<Scanner>,
    filter: Filter,
    counter: Option<Box<WordCounter>>,
    /// The word being built by a slow path.
    word: String,
    /// They are made for the first batch.
    buffers: Option<Box<Buffers>>,
}

impl Tokenizer {
    /// The most bytes that one from [`new`](Self::new) holds.
    pub const MEMORY: usize =
        size_of::<Scanner>() + size_of::<Buffers>() + Evicted::MEMORY + CACHE_BYTES + (16 << 10);

    /// A tokenizer that gives the terms of an [`Analyzer`] or an [`Analysis`].
    pub fn new(analysis: impl Into<Analysis>) -> Self {
        Self::with_filter(analysis.into(), |analysis| Filter::new(analysis, CACHE_BYTES))
    }

    /// A tokenizer that may take a part of the `spare` bytes beyond [`MEMORY`](Self::MEMORY), and
    /// subtracts it. Stemmers are slow, so they get a larger cache.
    #[doc(hidden)]
    pub fn with_spare(analysis: Analysis, spare: &mut usize) -> Self {
        let more = Filter::useful_cache(analysis.analyzer).min(*spare / 4);
        *spare -= more;
        Self::with_filter(analysis, |analysis| Filter::new(analysis, CACHE_BYTES + more))
    }

    /// Like [`with_spare`](Self::with_spare) for a stemmer, but [`batches`](Self::batches) also counts
    /// the documents of each word as it was written.
    pub(crate) fn counting(analysis: Analysis, spare: &mut usize) -> crate::Result<Self> {
        // The counter has the stems of ASCII words, which leaves the filter little to do in English.
        let parts = if analysis.analyzer == Analyzer::English { 32 } else { 2 };
        let more = (USEFUL_COUNTER / (parts - 1) * parts).min(*spare / 3);
        *spare -= more;
        let cache = (CACHE_BYTES + more) / parts;
        let counter = WordCounter::new(by_length(analysis.analyzer, CACHE_BYTES + more - cache))?;
        let tokenizer = Self::with_filter(analysis, |analysis| Filter::new(analysis, cache));
        Ok(Self { counter: Some(Box::new(counter)), ..tokenizer })
    }

    /// Names the document whose words are counted next. It must not be before the last one, unless
    /// the counts have been [drained](Self::drain_counts) since.
    pub(crate) fn start_document(&mut self, doc: u32) {
        self.counter.iter_mut().for_each(|counter| counter.doc = doc);
    }

    /// Hands out the counts of written words that no batch has.
    pub(crate) fn drain_counts(
        &mut self,
        each: impl FnMut(&[u8], WordCount) -> crate::Result<()>,
    ) -> crate::Result<()> {
        self.counter.as_mut().map_or(Ok(()), |counter| counter.drain(each))
    }

    /// A tokenizer for a few short texts, which a cache would only slow down.
    fn uncached(analysis: Analysis) -> Self {
        Self::with_filter(analysis, |analysis| Filter::new(analysis, 0))
    }

    /// Makes [`tokenize`](Self::tokenize) leave nothing out, for comparing texts. Stop words get terms.
    /// So do over-long words and each sequence that is not UTF-8, and those terms may have any length.
    pub(crate) fn keep_all(mut self) -> Self {
        self.filter.keep_all();
        self
    }

    pub(super) fn with_filter(analysis: Analysis, filter: impl FnOnce(Analysis) -> Filter) -> Self {
        let scanner = Box::new(Scanner::new());
        Self {
            analysis,
            scanner,
            filter: filter(analysis),
            counter: None,
            word: String::new(),
            buffers: None,
        }
    }

    #[cfg(test)]
    pub(super) fn portable(mut self) -> Self {
        self.scanner.vectors = false;
        self
    }

    /// Calls `each` for every term of `text`, in order, until it returns an error.
    #[inline]
    pub fn tokenize<E>(
        &mut self,
        text: &[u8],
        each: impl FnMut(Token<'_>) -> Result<(), E>,
    ) -> Result<Counts, E> {
        let ascii_is_final = self.ascii_is_final();
        let Self { analysis, ref mut scanner, ref mut filter, word: ref mut buffer, .. } = *self;
        let mut sink = Sink::new(filter, each);
        scanner.scan(
            text,
            Rule::of(analysis),
            #[inline(always)]
            |stretch| match stretch {
                Stretch::Plain { words, offset } if ascii_is_final => (0..words.len())
                    .try_for_each(
                        #[inline(always)]
                        |at| sink.term(words.get(at), words.head(at), words.span(at, offset)),
                    ),
                Stretch::Plain { words, offset } => (0..words.len()).try_for_each(|at| {
                    let word = (words.get(at), words.head(at));
                    ascii(analysis, text, words.span(at, offset), word, buffer, &mut sink)
                }),
                Stretch::Other(span) => unicode(analysis, text, span, buffer, &mut sink),
            },
        )?;
        Ok(sink.tally())
    }

    /// Calls `each` with the terms at all the positions of `text`, in order and many at a time.
    ///
    /// Where words are terms as they stand, nothing here is done for each of them.
    pub(crate) fn batches<E>(
        &mut self,
        text: &[u8],
        each: &mut dyn FnMut(Terms<'_>) -> Result<(), E>,
    ) -> Result<Counts, E> {
        let ascii_is_final = self.ascii_is_final();
        let Self { analysis, scanner, filter, counter, word, buffers } = self;
        let (analysis, counter) = (*analysis, counter.as_deref_mut());
        let gatherer = Gatherer::new(buffers.get_or_insert_with(|| Box::new(Buffers::new())), each);
        let mut batcher = Batcher {
            analysis,
            text,
            filter,
            counter,
            buffer: word,
            gatherer,
            counts: Counts::default(),
        };
        scanner.scan(text, Rule::of(analysis), |stretch| match stretch {
            Stretch::Plain { words, .. } if ascii_is_final => batcher.terms(words),
            Stretch::Plain { words, offset } if batcher.counter.is_some() => {
                batcher.counted_words(words, offset)
            }
            Stretch::Plain { words, offset } => batcher.words(words, offset),
            Stretch::Other(span) => batcher.slowly(span, None),
        })?;
        batcher.gatherer.finish().map(|()| batcher.counts)
    }

    /// Whether each plain candidate is a term.
    fn ascii_is_final(&self) -> bool {
        self.filter.keeps_ascii() && !self.analysis.analyzer.follows_lucene()
    }

    /// [`tokenize`](Self::tokenize), for a consumer that cannot fail.
    pub(crate) fn analyze(&mut self, text: &[u8], mut each: impl FnMut(Token<'_>)) -> Counts {
        let Ok(counts) = self.tokenize(text, |token| {
            each(token);
            Ok::<(), Infallible>(())
        });
        counts
    }
}

impl Analysis {
    /// Calls `each` for every term of `text`, in order. For many texts a [`Tokenizer`] is faster.
    pub fn analyze(self, text: &[u8], mut each: impl FnMut(Token<'_>)) -> Counts {
        // Through `dyn`, all callers share one copy of the tokenizer's loops.
        let each: &mut dyn FnMut(Token<'_>) = &mut each;
        Tokenizer::uncached(self).analyze(text, each)
    }
}

impl Analyzer {
    /// [`Analysis::analyze`], under the newest rules and with accents kept.
    pub fn analyze(self, text: &[u8], each: impl FnMut(Token<'_>)) -> Counts {
        Analysis::from(self).analyze(text, each)
    }
}

impl fmt::Debug for Tokenizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Tokenizer").field(&self.analysis).finish()
    }
}
