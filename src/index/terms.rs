//! Terms and postings of a whole index: each segment's, joined.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fmt;

use super::reader::Index;
use super::segment::{self, Deletions};
use crate::Result;

/// A term of an [`Index`]: its counts, and the way to its [postings](Term::postings).
#[derive(Clone)]
pub struct Term<'a>(Vec<segment::Term<'a>>);

/// A cursor over terms in byte order, from [`Index::terms`].
pub struct Terms<'a>(MergedTerms<'a>);

/// A forward cursor over the live documents that hold a term, from [`Term::postings`].
///
/// It starts before the first. Frequencies and positions are decoded only when they are asked for,
/// and it holds about 4 KiB however long the list is.
pub struct Postings<'a> {
    /// The term in the segments after the current one.
    later: std::vec::IntoIter<segment::Term<'a>>,
    current: segment::Postings<'a>,
    base: u64,
    deletions: Option<Deletions<'a>>,
}

impl Index {
    /// Looks up a term as it is, without analysis, in the field with this number in the
    /// [schema](Self::schema).
    pub fn term(&self, field: usize, text: impl AsRef<[u8]>) -> Result<Option<Term<'_>>> {
        self.check_field(field)?;
        let parts = self.segments().iter().map(|segment| segment.field(field).term(&text));
        let parts: Vec<_> = parts.filter_map(Result::transpose).collect::<Result<_>>()?;
        Ok((!parts.is_empty()).then_some(Term(parts)))
    }

    /// The terms of a field that start with `prefix`, which may be empty.
    pub fn terms(&self, field: usize, prefix: impl AsRef<[u8]>) -> Result<Terms<'_>> {
        self.check_field(field)?;
        let cursors = self.segments().iter().map(|segment| segment.field(field).terms(&prefix));
        MergedTerms::new(cursors).map(Terms)
    }

    /// The distinct terms of a field. With several segments, it reads their dictionaries.
    pub fn count_terms(&self, field: usize) -> Result<u64> {
        let (mut terms, mut count) = (self.terms(field, "")?.0, 0);
        if self.segments().len() == 1 {
            return Ok(self.statistics(field).terms);
        }
        while terms.next_term()?.is_some() {
            count += 1;
        }
        Ok(count)
    }
}

impl<'a> Terms<'a> {
    /// The next term's text, and the term.
    pub fn next_term(&mut self) -> Result<Option<(&[u8], Term<'a>)>> {
        Ok(self.0.next_term()?.map(|(text, parts)| (text, Term(parts.to_vec()))))
    }
}

impl<'a> Term<'a> {
    /// The number of documents that hold the term. Deleted ones count until a merge.
    pub fn df(&self) -> u64 {
        self.0.iter().map(|part| u64::from(part.df())).sum()
    }

    /// The number of its occurrences in them.
    pub fn cf(&self) -> u64 {
        self.0.iter().fold(0, |sum, part| part.cf().saturating_add(sum))
    }

    /// A cursor over the term's postings.
    pub fn postings(&self) -> Result<Postings<'a>> {
        let (first, later) = (self.0[0], Vec::from(&self.0[1..]).into_iter());
        let segment = first.field.segment;
        Ok(Postings {
            later,
            current: first.postings()?,
            base: segment.base(),
            deletions: segment.deletions()?,
        })
    }

    /// The term in each segment that has it.
    pub(super) fn parts(&self) -> &[segment::Term<'a>] {
        &self.0
    }
}

impl fmt::Debug for Term<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Term").field("df", &self.df()).field("cf", &self.cf()).finish()
    }
}

impl Postings<'_> {
    /// Moves to the next document, and gives its number.
    #[inline]
    pub fn next_doc(&mut self) -> Result<Option<u64>> {
        let found = self.current.next_doc()?;
        self.settle(found, 0)
    }

    /// Moves on to the first document numbered `target` or more, skipping whole blocks.
    #[inline]
    pub fn advance(&mut self, target: u64) -> Result<Option<u64>> {
        let found = self.current.advance(self.local(target))?;
        self.settle(found, target)
    }

    /// How often the current document holds the term; 1 under [`Detail::Docs`](super::Detail::Docs).
    #[inline]
    pub fn freq(&mut self) -> Result<u32> {
        self.current.freq()
    }

    /// The term's next position in the current document. It needs
    /// [`Detail::Positions`](super::Detail::Positions).
    #[inline]
    pub fn next_position(&mut self) -> Result<Option<u32>> {
        self.current.next_position()
    }

    /// Goes on from what the current segment `found`, past deleted documents and ended lists.
    #[inline]
    fn settle(&mut self, mut found: Option<u32>, target: u64) -> Result<Option<u64>> {
        loop {
            found = match found {
                Some(doc) if self.deletions.is_some_and(|it| it.contains(doc)) => {
                    self.current.next_doc()?
                }
                Some(doc) => return Ok(Some(self.base + u64::from(doc))),
                None if self.next_segment()? => self.current.advance(self.local(target))?,
                None => return Ok(None),
            };
        }
    }

    fn next_segment(&mut self) -> Result<bool> {
        let Some(term) = self.later.next() else { return Ok(false) };
        let segment = term.field.segment;
        (self.current, self.base, self.deletions) =
            (term.postings()?, segment.base(), segment.deletions()?);
        Ok(true)
    }

    fn local(&self, doc: u64) -> u32 {
        doc.saturating_sub(self.base).try_into().unwrap_or(segment::END)
    }
}

/// Several segments' terms of one field, in byte order and each once.
pub(crate) struct MergedTerms<'a> {
    /// The cursors that have not ended, each on a term that is still to be given.
    cursors: BinaryHeap<Cursor<'a>>,
    text: Vec<u8>,
    parts: Vec<segment::Term<'a>>,
}

impl<'a> MergedTerms<'a> {
    pub fn new(terms: impl Iterator<Item = Result<segment::Terms<'a>>>) -> Result<Self> {
        let mut cursors = BinaryHeap::new();
        for terms in terms {
            let mut terms = Box::new(terms?);
            if terms.next_term()?.is_some() {
                cursors.push(Cursor(terms));
            }
        }
        Ok(MergedTerms { cursors, text: Vec::new(), parts: Vec::new() })
    }

    /// The next term's text, and the term in each segment that has it, in the segments' order.
    pub fn next_term(&mut self) -> Result<Option<(&[u8], &[segment::Term<'a>])>> {
        let Some(first) = self.cursors.peek() else { return Ok(None) };
        first.key().0.clone_into(&mut self.text);
        self.parts.clear();
        while let Some(mut cursor) = self.cursors.peek_mut().filter(|it| it.key().0 == self.text) {
            self.parts.push(cursor.0.current().1);
            if cursor.0.next_term()?.is_none() {
                PeekMut::pop(cursor);
            }
        }
        Ok(Some((&self.text, &self.parts)))
    }
}

/// Ordered so that the least term, in the first segment that has it, is at the top of the heap.
struct Cursor<'a>(Box<segment::Terms<'a>>);

impl Cursor<'_> {
    #[inline]
    fn key(&self) -> (&[u8], u64) {
        let (text, term) = self.0.current();
        (text, term.field.segment.base())
    }
}

impl Ord for Cursor<'_> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        other.key().cmp(&self.key())
    }
}

impl PartialOrd for Cursor<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Cursor<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Cursor<'_> {}
