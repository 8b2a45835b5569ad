//! Short texts that people type: the words of a query, and lists of stop words.

use std::borrow::Cow;
use std::ops::Range;

use super::analyzer::{Analysis, Analyzer};
use super::filter::{Filter, remove_accents};
use super::snowball::Language;
use super::stop_words::StopWords;
use super::token::Token;
use super::tokenizer::Tokenizer;
use super::{cjk, english, fold, segment};
use crate::{Error, Result};

/// A word of a query, before and after the filter of stop words and stems.
pub(crate) struct Word {
    /// As it was written, but in the analyzer's case and normal form.
    pub folded: Vec<u8>,
    /// Empty for a stop word.
    pub term: Vec<u8>,
    pub position: u32,
    pub span: Range<usize>,
}

/// Gives the terms of words that are already folded, stop words too.
pub(crate) struct Stemmer(Filter);

impl Stemmer {
    pub fn new(analysis: Analysis) -> Stemmer {
        Stemmer(Filter::new(analysis.without_stop_words(), 0))
    }

    pub fn stem<'a>(&'a mut self, word: &'a [u8]) -> &'a [u8] {
        self.0.term(word)
    }
}

impl Analysis {
    /// The most bytes in a list of stop words.
    pub const MAX_STOP_WORD_BYTES: usize = 64 << 10;

    /// The same analysis, with the words of `list` as its only stop words.
    ///
    /// They are found and folded as a text's words are. A line that starts with `#` is a comment, and
    /// so is all after a `|`, as in Lucene's and Snowball's files.
    pub fn with_stop_words(self, list: &str) -> Result<Analysis> {
        if list.len() > Self::MAX_STOP_WORD_BYTES {
            let limit = Self::MAX_STOP_WORD_BYTES;
            return Err(Error::invalid(format_args!(
                "a list of stop words may have at most {limit} bytes"
            )));
        }
        let mut words = Vec::new();
        for line in
            list.trim_start_matches('\u{FEFF}').lines().filter(|line| !line.starts_with('#'))
        {
            self.for_each_word(line.split('|').next().unwrap_or_default(), |word| {
                let word = String::from_utf8_lossy(&word.folded);
                let is_english = self.analyzer == Analyzer::English;
                words.push(
                    if is_english { english::without_possessive(&word) } else { &word }.to_owned(),
                );
            });
        }
        Ok(Analysis { stop_words: Some(StopWords::new(words)), ..self })
    }

    /// Calls `each` with the words of a short text, stop words too.
    pub(crate) fn for_each_word(self, text: &str, mut each: impl FnMut(Word)) {
        let mut filter = Filter::new(self, 0);
        let each: &mut dyn FnMut(Token<'_>) = &mut |token| {
            let (folded, term) = (token.term.to_vec(), filter.term(token.term).to_vec());
            each(Word { folded, term, position: token.position as u32, span: token.span });
        };
        Tokenizer::with_filter(self, |_| Filter::none()).analyze(text.as_bytes(), each);
    }

    pub(crate) fn words(self, text: &str) -> Vec<Word> {
        let mut words = Vec::new();
        self.for_each_word(text, |word| words.push(word));
        words
    }

    /// The word, less its accents if this analysis removes them.
    pub(crate) fn without_accents(self, word: &[u8]) -> Cow<'_, [u8]> {
        if !self.fold_accents || word.is_ascii() {
            return word.into();
        }
        let mut plain = Vec::new();
        remove_accents(word, &mut plain);
        plain.into()
    }

    /// The start of a word that `text` ends in, as a dictionary would have it.
    pub(crate) fn last_start(self, text: &str) -> Vec<u8> {
        let mut last = None;
        self.for_each_word(text, |word| last = Some(word));
        let start = last.as_ref().map_or(0, |word| word.span.start);
        // After `don'` the word may go on, though the apostrophe is not yet a part of it.
        let ending = last.filter(|word| word.span.end == text.len()).map(|word| word.folded);
        self.without_accents(&ending.unwrap_or_else(|| self.fold(&text[start..]))).into()
    }

    /// Folds the text as words are folded, without splitting it.
    pub(super) fn fold(self, text: &str) -> Vec<u8> {
        let folded: String = match self.analyzer {
            Analyzer::Whitespace => text.into(),
            Analyzer::English => segment::fold(text, self).collect(),
            Analyzer::Cjk => cjk::fold(text, self).map(|(c, _)| c).collect(),
            _ => fold::fold(text, self).collect(),
        };
        folded.into_bytes()
    }

    /// Whether a folded word is a stop word, or could become one with more letters.
    pub(crate) fn starts_stop_word(self, start: &[u8]) -> bool {
        let own = Language::of(self).filter(|_| self.stop_words.is_none());
        own.is_some_and(|it| it.starts_stop_word(&String::from_utf8_lossy(start)))
            || self.all_stop_words().any(|word| {
                word.starts_with(start) || self.without_accents(word).starts_with(start)
            })
    }

    /// The stop words, folded.
    pub(crate) fn all_stop_words(self) -> impl Iterator<Item = &'static [u8]> {
        let words: Box<dyn Iterator<Item = &str>> = match (self.stop_words, Language::of(self)) {
            (Some(list), _) => Box::new(list.iter()),
            (None, Some(language)) => Box::new(language.stop_words().iter().map(String::as_str)),
            _ if self.analyzer == Analyzer::English => Box::new(english::STOP_WORDS.into_iter()),
            _ if self.analyzer == Analyzer::Cjk => {
                let words = english::STOP_WORDS.into_iter().chain(["s", "t", "www"]);
                Box::new(words.filter(|word| english::is_cjk_stop_word(word.as_bytes())))
            }
            _ => Box::new(std::iter::empty()),
        };
        words.map(str::as_bytes)
    }
}
