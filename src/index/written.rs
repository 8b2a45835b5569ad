//! The list of words as they were written, which an index of stems needs for prefixes, typos and
//! suggestions.
//!
//! It is a hidden field whose terms are the words of all the text fields. Full postings would make
//! the index half as large again, so a word has a count of its documents and lists only some
//! *samples*: the first six and the last. They make the count of a rare word exact after any
//! deletions, and a live one proves that the word is still in the index.

use std::io::Write;

use super::segment::{FieldReader, Term};
use super::write::FragmentWriter;
use crate::Result;
use crate::analysis::{Analysis, FIRST_DOCUMENTS};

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

/// A word's documents in one segment.
///
/// Its `cf - df` is twice the `others`, plus 1 if a merge has left it without samples. No list may
/// be empty, so it then lists document 0.
pub(crate) struct Counts {
    pub samples: u64,
    pub others: u64,
}

impl Counts {
    pub fn of(entry: &Term) -> Counts {
        let repeats = entry.cf() - u64::from(entry.df());
        Counts {
            samples: if repeats & 1 == 0 { entry.df().into() } else { 0 },
            others: repeats / 2,
        }
    }

    pub fn documents(&self) -> u64 {
        self.samples + self.others
    }
}

/// Chooses the samples of one word, and counts its other documents.
#[derive(Default)]
pub(crate) struct Samples {
    docs: [u32; SAMPLES],
    len: usize,
    pub others: u64,
}

impl Samples {
    /// Adds a document that is not before the last one.
    #[inline]
    pub fn push(&mut self, doc: u32) {
        if self.docs[..self.len].last() != Some(&doc) {
            self.others += u64::from(self.len == SAMPLES);
            self.len = SAMPLES.min(self.len + 1);
            self.docs[self.len - 1] = doc;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Makes them the writer's open list.
    pub fn write(self, writer: &mut FragmentWriter, out: &mut (impl Write + ?Sized)) -> Result<()> {
        let len = self.len.max(1);
        writer.postings(&self.docs[..len], &[1; SAMPLES][..len], &[1; SAMPLES][..len], &[], out)?;
        writer.add_occurrences(self.others.saturating_mul(2) | u64::from(self.is_empty()));
        Ok(())
    }
}
