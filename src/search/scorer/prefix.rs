//! The documents of a prefix: the union over all the terms that it stands for.

use super::constant::{DocumentSet, fill_term};
use super::phrase::{Phrase, PhraseWord};
use super::protocol::{Scorer, Window};
use crate::Result;
use crate::analysis::Prefix;
use crate::index::segment::{END, FieldReader, Term};
use crate::search::bits;
use crate::search::bm25::Bm25;

pub(super) struct PrefixSet<'a> {
    field: FieldReader<'a>,
    prefix: &'a Prefix,
    bm25: &'a Bm25,
    /// The whole words before the last, as `copy` is in `copy_int*`.
    before: Vec<PhraseWord<'a>>,
    postings: u64,
}

impl<'a> PrefixSet<'a> {
    /// `None` if the segment has no such term.
    pub fn new(field: FieldReader<'a>, prefix: &'a Prefix, bm25: &'a Bm25) -> Result<Option<Self>> {
        let mut set = PrefixSet { field, prefix, bm25, before: Vec::new(), postings: 0 };
        for (text, position) in &prefix.before {
            let Some(term) = field.term(text)? else { return Ok(None) };
            set.before.push((term, text, *position));
        }
        let mut postings = 0;
        set.for_each_term(|_, term| {
            postings += u64::from(term.df());
            Ok(())
        })?;
        set.postings =
            set.before.iter().map(|(term, ..)| term.df().into()).fold(postings, u64::min);
        Ok((postings > 0).then_some(set))
    }

    fn for_each_term(&self, mut each: impl FnMut(&[u8], Term<'a>) -> Result<()>) -> Result<()> {
        let mut each = |text: &[u8], term| match self.prefix.except.iter().any(|it| it == text) {
            true => Ok(()),
            false => each(text, term),
        };
        for start in &self.prefix.starts {
            let mut terms = self.field.terms(start)?;
            while let Some((text, term)) = terms.next_term()? {
                each(text, term)?;
            }
        }
        for stem in &self.prefix.stems {
            self.field.term(stem)?.map_or(Ok(()), |term| each(stem, term))?;
        }
        Ok(())
    }

    /// [`fill`](Self::fill) for the phrase that ends with this term.
    fn fill_phrase(&self, text: &[u8], term: Term, first: u32, words: &mut [u64]) -> Result<u32> {
        let phrase = [&self.before[..], &[(term, text, self.prefix.position)]].concat();
        let mut phrase = Phrase::new(&phrase, 0, self.bm25, 1.0)?;
        let (mut doc, mut matches) = (phrase.next(first)?, Vec::new());
        let end = first.saturating_add(words.len() as u32 * 64);
        while doc < end {
            let last = phrase.blocks_end(doc, 1)?.min(end - 1);
            let window = Window::unscored(doc, last);
            phrase.collect(window, f64::NEG_INFINITY, &mut matches)?;
            matches.drain(..).for_each(|found| bits::insert(words, found.doc - first));
            doc = phrase.next(last + 1)?;
        }
        Ok(doc)
    }
}

impl DocumentSet for PrefixSet<'_> {
    fn size(&self) -> u64 {
        self.postings
    }

    fn fill(&self, first: u32, words: &mut [u64]) -> Result<u32> {
        let mut beyond = END;
        self.for_each_term(|text, term| {
            beyond = beyond.min(match self.before.is_empty() {
                true => fill_term(&term, first, words)?,
                false => self.fill_phrase(text, term, first, words)?,
            });
            Ok(())
        })?;
        Ok(beyond)
    }
}
