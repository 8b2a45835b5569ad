//! Queries that are only words, as a visitor types them into a search box.

use std::collections::{BTreeMap, BTreeSet};

use super::leaves::{Leaves, count_term};
use super::tree::{Clauses, Kind, Leaf};
use crate::Result;
use crate::analysis::{Prefix, Word};
use crate::search::words::{Automaton, Expansion, Lexicon};

/// Only this many of a query's words may have typos, so that a pasted page stays cheap.
const MAX_WORDS_WITH_TYPOS: usize = 32;

/// How [`Query::plain`](super::Query::plain) takes its words. By default, a hit has any of them,
/// as they stand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Plain {
    /// Every word is required.
    pub all: bool,
    /// The last word may be unfinished, unless white space follows it.
    pub prefix: bool,
    /// A word of 4 letters or more may be one edit off, and one of 8 or more two. Exact matches
    /// rank first.
    pub typos: bool,
}

impl Plain {
    fn edits(self, word: &Word) -> usize {
        // Digits do not count, as 2019 is no typo of 2018.
        let letters = || String::from_utf8_lossy(&word.folded).matches(char::is_alphabetic).count();
        match self.typos.then(letters) {
            Some(8..) => 2,
            Some(4..) => 1,
            _ => 0,
        }
    }
}

impl Leaves<'_> {
    pub fn plain(&mut self, text: &str, options: Plain) -> Result<Clauses> {
        let (analysis, fields) = (self.analysis, self.index.schema().text_fields());
        if options.typos {
            Lexicon::require(self.index, fields.clone(), "typos")?;
        }
        let (mut counts, mut loose, mut last) = (BTreeMap::new(), Vec::new(), None);
        // Documents that have `für` have no term for it, so the `fur` that stands for it is optional.
        let stop_words = analysis.all_stop_words().filter(|_| options.all && analysis.fold_accents);
        let bare_stop_words =
            BTreeSet::from_iter(stop_words.map(|it| analysis.without_accents(it)));
        let mut doubtful = BTreeMap::new();
        let mut finish = |word: Word| {
            if bare_stop_words.contains(&word.folded[..]) && !word.term.is_empty() {
                count_term(&mut doubtful, &word.term);
            } else if options.edits(&word) > 0
                && !word.term.is_empty()
                && loose.len() < MAX_WORDS_WITH_TYPOS
            {
                loose.push(word);
            } else if !word.term.is_empty() {
                count_term(&mut counts, &word.term);
            }
        };
        analysis.for_each_word(text, |word| last.replace(word).into_iter().for_each(&mut finish));
        let is_unfinished = |word: &mut Word| {
            options.prefix
                && !text[word.span.end..].contains(char::is_whitespace)
                && !analysis.without_accents(&word.folded).is_empty()
        };
        let unfinished = last.take_if(is_unfinished);
        last.into_iter().for_each(finish);

        let mut words = self.terms(counts, fields.clone())?;
        let mut clauses =
            Clauses { optional: self.terms(doubtful, fields.clone())?, ..Clauses::default() };
        let leaf = |word: &Word, is_unfinished| {
            let (edits, folded) = (options.edits(word), analysis.without_accents(&word.folded));
            let expansion = Expansion { word: &folded, term: &word.term, edits, is_unfinished };
            let kind = match Lexicon::new(self.index, fields.clone()) {
                Some(mut lexicon) => Kind::any_of(lexicon.alternatives(&expansion)?),
                None => Kind::Prefix(
                    Prefix::new(&String::from_utf8_lossy(&word.folded), analysis).into(),
                ),
            };
            Ok::<_, crate::Error>(Leaf::node(fields.clone(), kind))
        };
        for word in &loose {
            let may_vanish = self.may_be_stop_word(word, options)?;
            if may_vanish { &mut clauses.optional } else { &mut words }.push(leaf(word, false)?);
        }
        if let Some(word) = &unfinished {
            // In `king o` the last word may become a stop word, which no document has as a term.
            let may_vanish = word.term.is_empty() || analysis.starts_stop_word(&word.folded);
            if may_vanish { &mut clauses.optional } else { &mut words }.push(leaf(word, true)?);
        }
        if options.all { &mut clauses.required } else { &mut clauses.optional }.extend(words);
        Ok(clauses.simplified())
    }

    /// Whether a required word is in no document, and may be a typo of a stop word.
    fn may_be_stop_word(&self, word: &Word, options: Plain) -> Result<bool> {
        let edits = if options.all { options.edits(word) } else { 0 };
        let near =
            (edits > 0).then(|| Automaton::new(&String::from_utf8_lossy(&word.folded), edits));
        let Some(near) = near.flatten() else { return Ok(false) };
        if !self.analysis.all_stop_words().any(|it| near.accepts(&String::from_utf8_lossy(it))) {
            return Ok(false);
        }
        let lexicon = Lexicon::require(self.index, self.index.schema().text_fields(), "typos")?;
        Ok(!lexicon.has(&word.term)?)
    }
}
