//! A set of documents that all have the same score: a prefix, some values, or everything.
//!
//! The set is read into a bitmap, one stretch of documents at a time. So its memory depends on
//! neither the number of its terms nor the size of the index.

use super::protocol::{Candidate, Role, Scorer, Window, apply_each, window_end};
use crate::Result;
use crate::index::segment::{END, Term};
use crate::search::bits::{self, Bits};

/// Documents in a bitmap: 512 KiB. Tests use few, so that their corpora span several.
const STRETCH: u32 = if cfg!(test) { 1 << 12 } else { 1 << 22 };

/// The bytes of the bitmap in a segment of this many documents.
pub(super) fn memory(documents: u32) -> usize {
    documents.min(STRETCH).div_ceil(64) as usize * 8
}

pub(super) trait DocumentSet {
    /// About how many documents it has.
    fn size(&self) -> u64;

    /// Sets the bits of its documents from `first` on, which is a multiple of 64. No document lies
    /// between those and the one that it gives, which may be [`END`].
    fn fill(&self, first: u32, words: &mut [u64]) -> Result<u32>;

    /// Whether it has a document, if that can be told without a bitmap.
    fn contains(&self, _doc: u32) -> Result<Option<bool>> {
        Ok(None)
    }
}

/// [`DocumentSet::fill`] for the documents of one term.
pub(super) fn fill_term(term: &Term, first: u32, words: &mut [u64]) -> Result<u32> {
    let (mut postings, mut from) = (term.postings()?, first);
    loop {
        postings.seek(from)?;
        let (docs, _) = postings.rest_of_block()?;
        let Some(&last) = docs.last() else { return Ok(END) };
        for &doc in docs {
            if (doc - first) as usize / 64 >= words.len() {
                return Ok(doc);
            }
            bits::insert(words, doc - first);
        }
        from = last + 1;
    }
}

/// All of this many documents.
pub(super) struct Everything(pub u32);

impl DocumentSet for Everything {
    fn size(&self) -> u64 {
        self.0.into()
    }

    fn fill(&self, first: u32, words: &mut [u64]) -> Result<u32> {
        for (start, word) in (first..).step_by(64).zip(&mut *words) {
            *word = u64::MAX.unbounded_shr(64 - self.0.saturating_sub(start).min(64));
        }
        Ok(first + words.len() as u32 * 64)
    }

    fn contains(&self, _doc: u32) -> Result<Option<bool>> {
        Ok(Some(true))
    }
}

/// A few documents, in ascending order.
impl DocumentSet for Vec<u32> {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn fill(&self, first: u32, words: &mut [u64]) -> Result<u32> {
        for &doc in self.iter().filter(|&&doc| doc >= first) {
            if (doc - first) as usize / 64 >= words.len() {
                return Ok(doc);
            }
            bits::insert(words, doc - first);
        }
        Ok(END)
    }

    fn contains(&self, doc: u32) -> Result<Option<bool>> {
        Ok(Some(self.binary_search(&doc).is_ok()))
    }
}

pub(super) struct Constant<S> {
    set: S,
    score: f32,
    documents: u32,
    /// The bitmap, which is empty until it is needed, and its first document.
    words: Vec<u64>,
    first: u32,
    /// No match lies between the bitmap and this document.
    beyond: u32,
    /// The last answer of `next`.
    doc: Option<u32>,
}

impl<S: DocumentSet> Constant<S> {
    pub fn new(set: S, documents: u32, score: f32) -> Self {
        Constant { set, score, documents, words: Vec::new(), first: 0, beyond: 0, doc: None }
    }
}

impl<S: DocumentSet> Scorer for Constant<S> {
    fn cost(&self) -> u64 {
        self.set.size()
    }

    #[inline]
    fn next(&mut self, target: u32) -> Result<u32> {
        loop {
            if let Some(doc) = self.doc.filter(|&doc| doc >= target) {
                return Ok(doc);
            }
            let found = Bits(&self.words).first_in(target.saturating_sub(self.first), END);
            let ended = target.max(self.beyond) >= self.documents;
            self.doc = found.map(|bit| self.first + bit).or(ended.then_some(END));
            if self.doc.is_none() {
                self.first = target.max(self.beyond) / 64 * 64;
                self.words.clear();
                self.words.resize(memory(self.documents - self.first) / 8, 0);
                self.beyond = self.set.fill(self.first, &mut self.words)?;
            }
        }
    }

    fn rewind(&mut self) {
        if self.first > 0 {
            self.words.clear();
            (self.first, self.beyond) = (0, 0);
        }
        self.doc = None;
    }

    fn bound(&mut self, first: u32, last: u32) -> Result<f32> {
        Ok(if self.score > 0.0 && self.next(first)? <= last { self.score } else { 0.0 })
    }

    fn blocks_end(&mut self, target: u32, _blocks: usize) -> Result<u32> {
        self.next(target).map(window_end)
    }

    fn collect(&mut self, window: Window, _floor: f64, out: &mut Vec<Candidate>) -> Result<()> {
        let mut doc = self.next(window.first)?;
        while doc <= window.last {
            out.push(Candidate::new(doc, self.score));
            doc = self.next(doc + 1)?;
        }
        Ok(())
    }

    fn apply(&mut self, role: Role, floor: f64, candidates: &mut Vec<Candidate>) -> Result<()> {
        apply_each(role, floor, candidates, |doc| {
            let found = match self.set.contains(doc)? {
                Some(found) => found,
                None => self.next(doc)? == doc,
            };
            Ok(found.then_some(self.score))
        })
    }

    fn mark(&mut self, _documents: u32, words: &mut [u64]) -> Result<()> {
        self.set.fill(0, words).map(drop)
    }
}
