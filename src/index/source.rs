//! The hidden field that says which file each document came from.
//!
//! ```text
//! term = name | 0 | u8 flags: 1 made-up ids, 2 an unfinished line | u64 stamp | [extent]
//! name = u64 hash of the way from the index's directory to the file's | '/' | the file's own name
//! ```
//!
//! So an index can be moved together with its files, and says nothing of where it was built. In
//! format 2 a name was the file's absolute path.
//!
//! As a field, it is written, checked and merged like any other. A term with more occurrences than
//! documents marks its file as partial: a build skipped some of its records, or a merge dropped some.

use std::ops::Range;

use crc32fast::Hasher;

use super::format::bytes::Bytes;
use super::reader::Index;
use super::segment::Term;
use crate::Result;

/// One version of an input file, or a stretch of it.
#[derive(Clone, Copy)]
pub(crate) struct SourceFile<'a> {
    pub name: &'a [u8],
    pub has_made_up_ids: bool,
    /// Whether this is just a last line without its line feed. That line has a term of its own, since
    /// it is the only one to be replaced when the file grows.
    pub is_unfinished: bool,
    /// A hash of all that decides the file's documents, short of reading it.
    pub stamp: u64,
    pub extent: Option<Extent>,
}

/// The bytes of a file of lines that a term's documents came from. If the file still has them, a
/// sync need not read those documents again.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Extent {
    pub start: u64,
    pub end: u64,
    /// A hash of all else that decides the documents: the file's given name, and the options.
    pub reading: u64,
    /// The CRC-32 of the bytes, which unlike a hash can be put together from those of their pieces.
    pub checksum: u32,
}

impl Extent {
    pub const BYTES: usize = 28;

    /// The extent of both, if `next` follows directly.
    pub fn join(self, next: Extent) -> Option<Extent> {
        let hasher = |it: Extent| Hasher::new_with_initial_len(it.checksum, it.end - it.start);
        let mut both = hasher(self);
        both.combine(&hasher(next));
        let follows = (self.end, self.reading) == (next.start, next.reading);
        follows.then(|| Extent { end: next.end, checksum: both.finalize(), ..self })
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        out.extend([self.start, self.end, self.reading].map(u64::to_le_bytes).as_flattened());
        out.extend(self.checksum.to_le_bytes());
    }

    /// `None` unless the bytes are just an extent.
    pub fn read(bytes: &[u8]) -> Option<Extent> {
        let mut bytes = Bytes(Some(bytes).filter(|it| it.len() == Self::BYTES)?);
        let (start, end, reading) = (bytes.u64()?, bytes.u64()?, bytes.u64()?);
        Some(Extent { start, end, reading, checksum: bytes.u32()? }).filter(|_| start < end)
    }
}

impl<'a> SourceFile<'a> {
    /// The stamp of a file whose version is not recorded. It matches no file.
    pub const UNSTAMPED: u64 = 0;

    /// Any pipe whose ids were made up. No two pipes are the same file.
    pub const PIPE: Self = Self {
        name: b"",
        has_made_up_ids: true,
        is_unfinished: false,
        stamp: Self::UNSTAMPED,
        extent: None,
    };

    /// Appends its term.
    pub fn write(&self, term: &mut Vec<u8>) {
        term.extend_from_slice(self.name);
        term.extend([0, u8::from(self.has_made_up_ids) | u8::from(self.is_unfinished) << 1]);
        term.extend(self.stamp.to_le_bytes());
        self.extent.iter().for_each(|extent| extent.write(term));
    }

    fn read(term: &'a [u8]) -> Option<Self> {
        // Only the hash at its start can put a zero in a name.
        let mut ends = 8..term.len().checked_sub(10)?;
        let (name, rest) = term.split_at(ends.find(|&at| term[at] == 0).unwrap_or(term.len() - 10));
        let mut rest = Bytes(rest);
        let ([0, flags], stamp) = (rest.array()?, rest.u64()?) else { return None };
        let (has_made_up_ids, is_unfinished) = (flags & 1 != 0, flags & 2 != 0);
        Some(Self { name, has_made_up_ids, is_unfinished, stamp, extent: Extent::read(rest.0) })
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
