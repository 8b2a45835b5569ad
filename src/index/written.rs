//! The list of words as they were written, which an index of stems needs for prefixes, typos and
//! suggestions.
//!
//! It is a hidden field whose terms are the words of all the text fields. Full postings would make
//! the index half as large again, so a word has a count of its documents and lists only some
//! *samples*: the first six and the last. Its other documents are among those of its stem, between
//! the last two samples. After deletions, that often tells which are left, and always bounds their
//! number from both sides.

use std::io::Write;
use std::ops::Range;

use super::segment::{END, FieldReader, Term};
use super::write::FragmentWriter;
use crate::Result;
use crate::analysis::{Analysis, FIRST_DOCUMENTS, Stemmer};

/// The most samples of a word.
const SAMPLES: usize = FIRST_DOCUMENTS + 1;

/// Appends the entry of a folded word. If the index removes accents, it is the word without them,
/// so that it is found as its stem is, and then a zero byte and the word with them.
pub(crate) fn push_key(word: &[u8], analysis: Analysis, key: &mut Vec<u8>) {
    let plain = analysis.without_accents(word);
    key.extend_from_slice(&plain);
    if *plain != *word {
        key.push(0);
        key.extend_from_slice(word);
    }
}

/// The part of an entry that queries are compared with. A text field's term is all of it.
#[inline]
pub(crate) fn searched<'a>(key: &'a [u8], field: FieldReader) -> &'a [u8] {
    &key[..separator(key, field).unwrap_or(key.len())]
}

/// The part of an entry that is shown.
#[inline]
pub(crate) fn shown<'a>(key: &'a [u8], field: FieldReader) -> &'a [u8] {
    &key[separator(key, field).map_or(0, |at| at + 1)..]
}

#[inline]
fn separator(key: &[u8], field: FieldReader) -> Option<usize> {
    let Analysis { analyzer, fold_accents, .. } = field.segment.schema().analysis;
    (fold_accents && analyzer.stems()).then(|| key.iter().position(|&byte| byte == 0))?
}

/// The most documents that an entry can vouch for, once they are scattered.
const MOST_CERTAIN: u64 = u16::MAX as u64;

/// The documents of a word that are not its samples.
#[derive(Clone, Copy, Default)]
struct Others {
    /// An upper bound, and a lower one. They are equal unless the documents are scattered.
    most: u64,
    certain: u64,
    /// Whether a merge has lost track of them, so that they may be any of the stem's.
    are_scattered: bool,
}

impl Others {
    fn exactly(count: u64) -> Others {
        Others { most: count, certain: count, are_scattered: false }
    }

    /// Reads an entry's `cf - df`, which also tells whether its list holds samples. No list may be
    /// empty, so a word without any lists document 0.
    fn of(entry: &Term) -> (Others, bool) {
        let code = entry.cf() - u64::from(entry.df());
        if code & 1 == 0 {
            return (Others::exactly(code >> 1), true);
        }
        let (most, certain) = (code >> 18, code >> 2 & MOST_CERTAIN);
        (Others { most, certain, are_scattered: true }, code & 2 == 0)
    }

    fn code(self, has_samples: bool) -> u64 {
        let (most, certain) = (self.most.min(END.into()), self.certain.min(MOST_CERTAIN));
        match self.are_scattered {
            false => most << 1,
            true => most << 18 | certain << 2 | u64::from(!has_samples) << 1 | 1,
        }
    }

    fn add(&mut self, more: Others) {
        self.most = self.most.saturating_add(more.most);
        self.certain = self.certain.saturating_add(more.certain);
        self.are_scattered |= more.are_scattered && more.most > 0;
    }
}

/// At most how many documents have the word of an entry, deleted ones too.
pub(crate) fn documents(entry: &Term) -> u64 {
    let (others, has_samples) = Others::of(entry);
    others.most + if has_samples { entry.df().into() } else { 0 }
}

/// Chooses the samples of one word, and counts its other documents.
#[derive(Default)]
pub(crate) struct Samples {
    docs: [u32; SAMPLES],
    len: usize,
    others: Others,
}

impl Samples {
    /// Adds a document that is not before the last one.
    #[inline]
    pub fn push(&mut self, doc: u32) {
        if self.docs[..self.len].last() != Some(&doc) {
            self.push_unlisted((self.len == SAMPLES).into());
            self.len = SAMPLES.min(self.len + 1);
            self.docs[self.len - 1] = doc;
        }
    }

    /// Counts documents that lie after the first samples and before the last.
    #[inline]
    pub fn push_unlisted(&mut self, count: u64) {
        self.others.add(Others::exactly(count));
    }

    /// Adds what is left of the word `key` in the next segment, where it has this `entry`.
    /// `renumber` gives the new number of each document that is not deleted.
    pub fn push_live(
        &mut self,
        key: &[u8],
        entry: &Term,
        renumber: impl Fn(u32) -> Option<u32>,
    ) -> Result<()> {
        let (mut others, has_samples) = Others::of(entry);
        let mut listed = Samples::default();
        if has_samples {
            for_each_in_any(&[*entry], 0..END, |doc| listed.push(doc))?;
        }
        let (first, last) = listed.docs[..listed.len].split_at(listed.len.min(FIRST_DOCUMENTS));
        first.iter().filter_map(|&doc| renumber(doc)).for_each(|doc| self.push(doc));

        let segment = entry.field.segment;
        if others.most > 0 && segment.deletions()?.is_some() {
            let (lists, is_live) = (stem_lists(key, entry)?, |&doc: &u32| renumber(doc).is_some());
            let range = match (first, last) {
                (&[.., after], &[before]) if !others.are_scattered => after + 1..before,
                _ => 0..END,
            };
            let (mut live, mut deleted) = (0, 0);
            for_each_in_any(&lists, range.clone(), |doc| match is_live(&doc) {
                true => live += 1,
                false => deleted += 1,
            })?;
            if !others.are_scattered && others.most == live + deleted {
                // The word is in all of them.
                for_each_in_any(&lists, range, |doc| {
                    renumber(doc).into_iter().for_each(|doc| self.push(doc));
                })?;
                others = Others::default();
            } else {
                others.are_scattered |= deleted > 0 || !first.iter().chain(last).all(is_live);
                others.most = others.most.min(live);
                others.certain = others.certain.saturating_sub(deleted).min(others.most);
            }
        }
        self.others.add(others);
        last.iter().filter_map(|&doc| renumber(doc)).for_each(|doc| self.push(doc));
        Ok(())
    }

    /// At most how many documents have the word.
    pub fn documents(&self) -> u64 {
        self.others.most.saturating_add(self.len as u64)
    }

    /// Whether some document is known to have the word.
    pub fn is_certain(&self) -> bool {
        self.len > 0 || self.others.certain > 0
    }

    /// Makes them the writer's open list, unless no document can have the word.
    pub fn write(self, writer: &mut FragmentWriter, out: &mut (impl Write + ?Sized)) -> Result<()> {
        if self.documents() > 0 {
            let docs = &self.docs[..self.len.max(1)];
            let len = docs.len();
            writer.postings(docs, &[1; SAMPLES][..len], &[1; SAMPLES][..len], &[], out)?;
            writer.add_occurrences(self.others.code(self.len > 0));
        }
        Ok(())
    }
}

/// The lists of a word's stem in the text fields of the entry's segment.
fn stem_lists<'a>(key: &[u8], entry: &Term<'a>) -> Result<Vec<Term<'a>>> {
    let (segment, schema) = (entry.field.segment, entry.field.segment.schema());
    let mut stemmer = Stemmer::new(schema.analysis);
    let stem = stemmer.stem(shown(key, entry.field));
    schema.text_fields().filter_map(|field| segment.field(field).term(stem).transpose()).collect()
}

/// Calls `each` with the documents of a `range` that are in any of these lists of one segment.
pub(crate) fn for_each_in_any(
    lists: &[Term],
    Range { mut start, end }: Range<u32>,
    mut each: impl FnMut(u32),
) -> Result<()> {
    let mut lists = lists.iter().map(Term::postings).collect::<Result<Vec<_>>>()?;
    loop {
        let doc =
            lists.iter_mut().try_fold(END, |least, it| it.seek(start).map(|doc| least.min(doc)))?;
        if doc >= end {
            return Ok(());
        }
        each(doc);
        start = doc + 1;
    }
}
