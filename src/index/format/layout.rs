//! A segment's sections, and the counts from which their tables are found.

use std::iter::Sum;

use super::TERMS_PER_BLOCK;

/// Each page of this size, up to the checksums themselves, has a CRC-32.
pub(crate) const PAGE: usize = 4096;

/// Declares each section with its tag in the directory and its name in `info`.
macro_rules! sections {
    ($($(#[$doc:meta])* $section:ident = $tag:literal $name:literal,)*) => {
        /// The parts of a segment, in the order in which they follow each other without gaps.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub(crate) enum Section { $($(#[$doc])* $section,)* }

        pub(crate) const SECTIONS: usize = Section::Checksums as usize + 1;
        pub(crate) const SECTION_TAGS: [u8; SECTIONS] = [$($tag,)*];
        pub(crate) const SECTION_NAMES: [&str; SECTIONS] = [$($name,)*];
    };
}

// A new section takes the next free tag, and any place before the checksums. Tags never change.
sections! {
    /// Empty, unless the segment was once a file of format 1, whose first page starts with this.
    Header = 0 "header",
    Text = 1 "text",
    Postings = 2 "postings",
    Groups = 3 "groups",
    Dictionary = 4 "dictionary",
    DictionaryIndex = 5 "dictionary_index",
    Documents = 6 "documents",
    DocumentsIndex = 7 "documents_index",
    Norms = 8 "norms",
    SortedIds = 9 "sorted_ids",
    TextIndex = 10 "text_index",
    LineRuns = 13 "line_runs",
    BlockStarts = 14 "block_starts",
    Grams = 15 "grams",
    Columns = 11 "columns",
    Checksums = 12 "checksums",
}

/// The counts of one field, in a segment or summed over segments. Deleted documents are in them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// Documents with at least one term: BM25's collection size.
    pub documents: u64,
    /// The sum of the documents' lengths, in a text field.
    pub length: u64,
    /// Distinct terms. A sum counts a term once for each segment that has it.
    pub terms: u64,
    /// Occurrences of terms.
    pub tokens: u64,
    /// (term, document) pairs.
    pub postings: u64,
}

impl Sum for Statistics {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            documents: sum.documents.saturating_add(part.documents),
            length: sum.length.saturating_add(part.length),
            terms: sum.terms.saturating_add(part.terms),
            tokens: sum.tokens.saturating_add(part.tokens),
            postings: sum.postings.saturating_add(part.postings),
        })
    }
}

impl Statistics {
    /// The field's blocks in the dictionary.
    pub(crate) fn blocks(&self) -> u64 {
        self.terms.div_ceil(TERMS_PER_BLOCK)
    }
}

/// All that a reader must know to find its way in a segment.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct SegmentMeta {
    pub section_bytes: [u64; SECTIONS],
    pub documents: u32,
    /// The schema's fields, and then the hidden ones.
    pub fields: Vec<Statistics>,
}

impl SegmentMeta {
    /// Sets the size of the section with this tag. `None` means that there is no such section.
    pub fn set_size(&mut self, tag: u8, bytes: u64) -> Option<()> {
        let section = SECTION_TAGS.iter().position(|&known| known == tag)?;
        self.section_bytes[section] = bytes;
        Some(())
    }

    pub fn bytes(&self) -> u64 {
        self.section_bytes.iter().fold(0, |sum, &bytes| bytes.saturating_add(sum))
    }
}

/// The shape of a keyword or number field's column.
///
/// ```text
/// entries: for each document, 1 + the ordinal of each of its terms, or one 0 if it has none
/// starts:  where each document's entries start, and where the last one's end
/// ```
///
/// The starts are left out if no document has several values.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ColumnShape {
    pub entries: u64,
    pub entry_width: usize,
    /// 0 without starts.
    pub start_width: usize,
    documents: u32,
}

impl ColumnShape {
    pub fn new(field: &Statistics, documents: u32) -> ColumnShape {
        let without_value = u64::from(documents).saturating_sub(field.documents);
        let has_lists = field.postings > field.documents;
        ColumnShape {
            entries: field.postings.saturating_add(without_value),
            entry_width: width(field.terms),
            start_width: if has_lists { Self::start_width(field, documents) } else { 0 },
            documents,
        }
    }

    /// The width of the starts, which a writer must know before it has counted the entries.
    pub fn start_width(field: &Statistics, documents: u32) -> usize {
        width(field.postings.saturating_add(documents.into()))
    }

    pub fn entries_bytes(&self) -> u64 {
        self.entries.saturating_mul(self.entry_width as u64)
    }

    pub fn bytes(&self) -> u64 {
        let starts = (u64::from(self.documents) + 1) * self.start_width as u64;
        self.entries_bytes().saturating_add(starts)
    }
}

/// Bytes for each entry of the sorted ids: just enough for the last document's number.
pub(crate) fn document_number_bytes(documents: u32) -> usize {
    width(documents.saturating_sub(1).into())
}

/// The bytes that hold any number up to `largest`.
pub(crate) fn width(largest: u64) -> usize {
    largest.checked_ilog2().unwrap_or(0) as usize / 8 + 1
}
