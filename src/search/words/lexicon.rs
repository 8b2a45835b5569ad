//! Where the written words of some text fields are found, and how each leads to its term.

use std::ops::Range;

use super::levenshtein::Automaton;
use crate::analysis::Stemmer;
use crate::index::segment::Term;
use crate::index::{Index, MergedTerms, written};
use crate::{Error, Result};

pub(in crate::search) struct Lexicon<'a> {
    pub(super) index: &'a Index,
    /// The text fields.
    pub(super) fields: Range<usize>,
    /// The fields whose dictionaries have the words: those same ones, or the list of written words.
    sources: Range<usize>,
    stemmer: Option<Stemmer>,
}

impl<'a> Lexicon<'a> {
    /// `None` if the index has only stems, as those of formats 1 and 2 do.
    pub fn new(index: &'a Index, fields: Range<usize>) -> Option<Self> {
        let schema = index.schema();
        if !schema.analysis.analyzer.stems() {
            return Some(Lexicon { index, sources: fields.clone(), fields, stemmer: None });
        }
        let (list, stemmer) = (schema.written_field(), Some(Stemmer::new(schema.analysis)));
        schema.has_written_words().then(|| Lexicon {
            index,
            fields,
            sources: list..list + 1,
            stemmer,
        })
    }

    /// Like [`new`](Self::new), or the refusal of `what`.
    pub fn require(index: &'a Index, fields: Range<usize>, what: &str) -> Result<Self> {
        Lexicon::new(index, fields).ok_or_else(|| {
            let path = index.path().display();
            let why = format!(
                "{what} need the words as they were written, and {path} has only their stems"
            );
            Error::invalid(why).hint("build it again with this release")
        })
    }

    pub(super) fn has_stems(&self) -> bool {
        self.stemmer.is_some()
    }

    /// The term of one of its words.
    pub(super) fn term(&mut self, word: &[u8]) -> Vec<u8> {
        self.stemmer.as_mut().map_or(word, |stemmer| stemmer.stem(word)).to_vec()
    }

    /// The entries that start with `prefix`, in order. Each comes with its parts in all the fields
    /// and segments.
    pub(super) fn starting_with(&self, prefix: &[u8]) -> Result<MergedTerms<'a>> {
        let segments = self.index.segments().iter();
        let readers = segments.flat_map(|segment| self.sources.clone().map(|it| segment.field(it)));
        MergedTerms::new(readers.map(|reader| reader.terms(prefix)))
    }

    /// Calls `each` with the words that the automaton accepts, once for each field and segment that
    /// has them, with their distances and numbers of documents.
    pub(super) fn near(
        &self,
        automaton: &Automaton,
        by_start: bool,
        mut each: impl FnMut(&[u8], usize, u64),
    ) -> Result<()> {
        for segment in self.index.segments() {
            for field in self.sources.clone() {
                automaton.search(
                    segment.field(field).terms_in(0..u64::MAX)?,
                    by_start,
                    |word, term, distance| {
                        each(word, distance, self.documents(&term));
                        Ok(())
                    },
                )?;
            }
        }
        Ok(())
    }

    /// How many documents have a word in one segment, deleted ones too.
    pub(super) fn documents(&self, entry: &Term) -> u64 {
        if self.has_stems() { written::documents(entry) } else { entry.df().into() }
    }

    /// Whether any of the text fields has a term, in a document that is not deleted.
    pub fn has(&self, term: &[u8]) -> Result<bool> {
        for field in self.fields.clone() {
            if let Some(term) = self.index.term(field, term)?
                && term.postings()?.next_doc()?.is_some()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
