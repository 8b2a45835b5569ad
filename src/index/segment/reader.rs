//! An open segment: where its fields lie, and which of its documents are deleted.

use std::sync::{Arc, OnceLock};

use xxhash_rust::xxh3::Xxh3;

use super::pages::{MappedFile, Pages};
use crate::index::format::DOCUMENTS_PER_BLOCK;
use crate::index::format::deletions::Deletions;
use crate::index::format::grams::GRAM_SET_BYTES;
use crate::index::format::layout::{ColumnShape, Section, Statistics, document_number_bytes};
use crate::index::format::line_runs::RunStart;
use crate::index::format::manifest::SegmentEntry;
use crate::index::schema::{Detail, Schema};
use crate::{Error, Result};

/// Some consecutive documents of an index, with their own dictionary and lists.
pub(crate) struct Segment {
    pub(super) pages: Pages,
    pub(super) schema: Arc<Schema>,
    pub(super) fields: Vec<FieldLayout>,
    entry: SegmentEntry,
    base: u64,
    /// Whether the deletions pass their checks, once they have been read.
    deletions_sound: OnceLock<bool>,
}

/// Where one field lies in the sections that the fields share.
#[derive(Clone, Copy)]
pub(super) struct FieldLayout {
    pub statistics: Statistics,
    pub detail: Detail,
    /// The fields lie in the dictionary from the last to the first, and each starts a block.
    pub first_block: u64,
    /// Where a text field's norms start, or another field's column.
    pub table_start: u64,
}

impl Segment {
    /// Checks the sizes of the tables, and reads nothing.
    pub fn open(
        file: MappedFile,
        schema: Arc<Schema>,
        entry: SegmentEntry,
        base: u64,
    ) -> Result<Segment> {
        let pages = Pages::new(file, &entry)?;
        let (meta, documents) = (&entry.meta, u64::from(entry.meta.documents));
        let (mut fields, mut blocks, mut column_bytes) = (Vec::new(), 0u64, 0u64);
        for (field, &statistics) in meta.fields.iter().enumerate().rev() {
            let has_column = schema.value_fields().contains(&field);
            let table_start = if has_column { column_bytes } else { field as u64 * documents };
            let detail = schema.detail_of(field);
            fields.push(FieldLayout { statistics, detail, first_block: blocks, table_start });
            blocks = blocks.saturating_add(statistics.blocks());
            if has_column {
                let shape = ColumnShape::new(&statistics, meta.documents);
                column_bytes = column_bytes.saturating_add(shape.bytes());
            }
        }
        fields.reverse();
        let text_blocks = pages.size(Section::TextIndex) / 16;
        let gram_sets = if schema.substrings { text_blocks } else { 0 };
        let runs = pages.size(Section::LineRuns) / RunStart::BYTES as u64;
        for (section, entries, width) in [
            (Section::DictionaryIndex, blocks, 16),
            (Section::DocumentsIndex, documents.div_ceil(DOCUMENTS_PER_BLOCK.into()), 8),
            (Section::Norms, documents, schema.text_fields().len() as u64),
            (Section::SortedIds, documents, document_number_bytes(meta.documents) as u64),
            (Section::TextIndex, text_blocks, 16),
            (Section::LineRuns, runs, RunStart::BYTES as u64),
            (Section::BlockStarts, gram_sets, 8),
            (Section::Grams, gram_sets, GRAM_SET_BYTES as u64),
            (Section::Columns, column_bytes, 1),
        ] {
            pages.expect_size(section, entries.saturating_mul(width))?;
        }
        if meta.fields.iter().any(|field| field.documents > documents.min(field.postings)) {
            return Err(pages.damaged("its footer is malformed"));
        }
        Ok(Segment { pages, schema, fields, entry, base, deletions_sound: OnceLock::new() })
    }

    /// The number that its first document has in the index.
    pub fn base(&self) -> u64 {
        self.base
    }

    /// One past the number that its last document has in the index.
    pub fn end(&self) -> u64 {
        self.base + u64::from(self.len())
    }

    /// The number of its documents, deleted ones too.
    #[inline]
    pub fn len(&self) -> u32 {
        self.entry.meta.documents
    }

    /// What the manifest says of it.
    pub fn entry(&self) -> &SegmentEntry {
        &self.entry
    }

    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The deleted documents, if there are any. The first call checks them all.
    pub fn deletions(&self) -> Result<Option<Deletions<'_>>> {
        let Some(entry) = self.entry.deletions else { return Ok(None) };
        let bytes = self.raw_deletions()?;
        let deletions = Deletions::new(bytes, &self.pages.file.map);
        let is_sound = || {
            let mut checksum = crc32fast::Hasher::new();
            self.pieces(bytes).for_each(|piece| checksum.update(piece));
            checksum.finalize() == entry.checksum && deletions.is_sound(self.len(), entry.count)
        };
        match self.deletions_sound.get_or_init(is_sound) {
            true => Ok(Some(deletions)),
            false => Err(self.pages.damaged("its deletions fail their checksum")),
        }
    }

    /// All the bytes of the segment and of its deletions, once they have passed their checksums.
    pub fn checked_bytes(&self) -> Result<[impl Iterator<Item = &[u8]>; 2]> {
        self.pages.verify_all()?;
        self.deletions()?;
        Ok([self.pages.raw(), self.raw_deletions()?].map(|bytes| self.pieces(bytes)))
    }

    /// A hash of the checksums, which tells this segment and its deletions from any other.
    pub fn digest(&self) -> u64 {
        let checksums = self.pages.raw().len() - self.pages.size(Section::Checksums) as usize;
        let seed = self.entry.deletions.map_or(0, |deletions| deletions.checksum.into());
        let mut hash = Xxh3::with_seed(seed);
        self.pieces(&self.pages.raw()[checksums..]).for_each(|piece| hash.update(piece));
        hash.digest()
    }

    fn pieces<'a>(&'a self, bytes: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        self.pages.file.map.pieces(bytes)
    }

    fn raw_deletions(&self) -> Result<&[u8]> {
        let offset = self.entry.deletions.map_or(0, |deletions| deletions.offset);
        self.pages.file.extent(offset, self.entry.deletions_bytes())
    }

    /// The error for contents that pass their checksums and still make no sense.
    #[cold]
    pub fn malformed(&self, section: Section) -> Error {
        self.pages.malformed(section)
    }

    /// The refusal of `what`, for which the postings have too little detail.
    #[cold]
    pub(super) fn lacks(&self, detail: Detail, what: &str) -> Error {
        lacks_detail(&self.pages.file.path, detail, what)
    }
}

/// The refusal of `what`, for which the index at `path` has too little detail.
pub(crate) fn lacks_detail(path: &std::path::Path, detail: Detail, what: &str) -> Error {
    let needed = if detail == Detail::Docs { "postings" } else { detail.name() };
    let why = format!("{what} needs {needed}, which {} lacks", path.display());
    let detail = if detail == Detail::Docs { Detail::default() } else { detail };
    Error::invalid(why).hint(format_args!("build it with --postings {detail}"))
}
