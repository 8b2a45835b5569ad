//! The hidden field that says which file each document came from.
//!
//! ```text
//! term = name | 0 | u8 whether its ids were made up | u64 stamp
//! name = u64 hash of the way from the index's directory to the file's | '/' | the file's own name
//! ```
//!
//! So an index can be moved together with its files, and says nothing of where it was built. In
//! format 2 a name was the file's absolute path.
//!
//! As a field, it is written, checked and merged like any other. A term with more occurrences than
//! documents marks its file as partial: a build skipped some of its records, or a merge dropped some.

use std::ops::Range;

use super::reader::Index;
use super::segment::Term;
use crate::Result;

/// One version of an input file.
#[derive(Clone, Copy)]
pub(crate) struct SourceFile<'a> {
    pub name: &'a [u8],
    pub has_made_up_ids: bool,
    /// A hash of all that decides the file's documents, short of reading it.
    pub stamp: u64,
}

impl<'a> SourceFile<'a> {
    /// The stamp of a file whose version is not recorded. It matches no file.
    pub const UNSTAMPED: u64 = 0;

    /// Any pipe whose ids were made up. No two pipes are the same file.
    pub const PIPE: Self = Self { name: b"", has_made_up_ids: true, stamp: Self::UNSTAMPED };

    /// Appends its term.
    pub fn write(&self, term: &mut Vec<u8>) {
        term.extend_from_slice(self.name);
        term.extend([0, self.has_made_up_ids.into()]);
        term.extend(self.stamp.to_le_bytes());
    }

    fn read(term: &'a [u8]) -> Option<Self> {
        let ([name @ .., 0, made_up], stamp) = term.split_last_chunk()? else { return None };
        Some(Self { name, has_made_up_ids: *made_up == 1, stamp: u64::from_le_bytes(*stamp) })
    }
}

impl Index {
    /// Hands out each version of each file, with its list in one of these segments.
    pub(crate) fn sources<'a>(
        &'a self,
        segments: Range<usize>,
        each: impl FnMut(SourceFile, Term<'a>) -> Result<()>,
    ) -> Result<()> {
        self.sources_from(segments, b"", each)
    }

    /// The same, for the file that has these `names`.
    pub(crate) fn sources_named<'a>(
        &'a self,
        segments: Range<usize>,
        names: &[&[u8]],
        mut each: impl FnMut(SourceFile, Term<'a>) -> Result<()>,
    ) -> Result<()> {
        let mut prefixes = names.iter().map(|name| [name, &[0][..]].concat());
        prefixes.try_for_each(|prefix| self.sources_from(segments.clone(), &prefix, &mut each))
    }

    fn sources_from<'a>(
        &'a self,
        segments: Range<usize>,
        prefix: &[u8],
        mut each: impl FnMut(SourceFile, Term<'a>) -> Result<()>,
    ) -> Result<()> {
        for segment in &self.segments()[segments] {
            let mut terms = segment.field(self.schema().source_field()).terms(prefix)?;
            while let Some((text, term)) = terms.next_term()? {
                SourceFile::read(text).map_or(Ok(()), |source| each(source, term))?;
            }
        }
        Ok(())
    }
}
