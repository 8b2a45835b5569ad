//! The serial half of writing a segment: fragments in, its sections out.

use std::io::{self, Write};

use super::columns::{write_columns, write_norms};
use super::frame::{self, Kind, malformed};
use super::grams::GramsWriter;
use super::pages::PageWriter;
use super::tables::{DictionaryWriter, DocumentsWriter};
use crate::disk::{Scratch, Spool};
use crate::index::format::bytes::Bytes;
use crate::index::format::entries::GroupEntry;
use crate::index::format::grams::GRAM_SET_BYTES;
use crate::index::format::layout::{Section, SegmentMeta, document_number_bytes};
use crate::index::schema::{Detail, Schema};
use crate::{Budget, Reservation, Result};

/// Thirteen small spools, a frame of records, its encoded form, and the longest id.
pub(crate) const SEGMENT_WRITER_MEMORY: usize = 944 << 10;

/// The start of each spool stays in memory. Creating their files would be much of a small change's time.
const RESIDENT_BYTES: usize = 4 << 10;

/// Consumes the joined fragments, in writes cut anywhere, and writes the segment.
///
/// Text and postings go straight through. The other sections wait in scratch space.
pub(crate) struct SegmentWriter<'a, W> {
    pages: PageWriter<W>,
    schema: &'a Schema,
    meta: SegmentMeta,
    /// The open frame's kind, and how much of it is still to come.
    frame: Option<(Kind, usize)>,
    /// What has come of a frame's header, or of its records.
    partial: Vec<u8>,
    groups: Spool,
    dictionary: DictionaryWriter,
    documents: DocumentsWriter,
    sorted_ids: Spool,
    text_index: Spool,
    block_starts: Spool,
    grams: GramsWriter,
    /// The size of the text in the blocks so far, uncompressed.
    text_bytes: u64,
    /// The postings of the fields that get a column.
    values: Spool,
    space: (&'a Scratch, &'a Budget),
    _memory: Reservation,
}

/// What the manifest must know of a finished segment.
pub(crate) struct Written {
    pub meta: SegmentMeta,
    /// One past the highest id that is a number.
    pub next_number: u64,
}

impl<'a, W: Write> SegmentWriter<'a, W> {
    pub fn new(
        out: W,
        schema: &'a Schema,
        scratch: &'a Scratch,
        budget: &'a Budget,
    ) -> Result<Self> {
        let spool = || scratch.store(RESIDENT_BYTES).map(Spool::small);
        let fields = vec![Default::default(); schema.field_count()];
        Ok(SegmentWriter {
            _memory: budget.reserve("the index's writer", SEGMENT_WRITER_MEMORY)?,
            pages: PageWriter::new(out, spool()?),
            schema,
            meta: SegmentMeta { fields, ..SegmentMeta::default() },
            frame: None,
            partial: Vec::with_capacity(frame::MAX_RECORD_BYTES),
            groups: spool()?,
            dictionary: DictionaryWriter::new(spool()?, spool()?),
            documents: DocumentsWriter::new(schema, [spool()?, spool()?, spool()?, spool()?]),
            sorted_ids: spool()?,
            text_index: spool()?,
            block_starts: spool()?,
            grams: GramsWriter::new(scratch.store(0)?),
            text_bytes: 0,
            values: spool()?,
            space: (scratch, budget),
        })
    }

    /// Appends the sections that waited, and the checksums. To make columns it sorts, in whatever
    /// memory is free.
    pub fn finish(self) -> Result<Written> {
        if !self.is_whole() {
            return Err(malformed());
        }
        let SegmentWriter { mut pages, schema, mut meta, dictionary, documents, .. } = self;
        for (section, spool) in [
            (Section::Groups, self.groups),
            (Section::Dictionary, dictionary.blocks.spool),
            (Section::DictionaryIndex, dictionary.index),
            (Section::Documents, documents.blocks.spool),
            (Section::DocumentsIndex, documents.index),
            (Section::Norms, documents.norms),
            (Section::SortedIds, self.sorted_ids),
            (Section::TextIndex, self.text_index),
            (Section::LineRuns, documents.line_runs.spool),
            (Section::BlockStarts, self.block_starts),
        ] {
            meta.section_bytes[section as usize] = spool.len();
            match section {
                Section::Norms => {
                    write_norms(&spool.finish()?, schema.text_fields().len(), &mut pages)?
                }
                _ => spool.finish()?.copy_to(&mut pages)?,
            }
        }
        meta.section_bytes[Section::Grams as usize] =
            self.grams.finish(self.space.1, &mut pages)?;
        let values = self.values.finish()?;
        meta.section_bytes[Section::Columns as usize] =
            write_columns(&values, schema.value_fields(), &mut meta, self.space, &mut pages)?;
        meta.section_bytes[Section::Checksums as usize] = pages.finish()?;
        for hidden in &mut meta.fields[schema.source_field()..] {
            hidden.documents = hidden.postings.min(meta.documents.into());
        }
        Ok(Written { meta, next_number: documents.next_number })
    }

    /// Whether the sections agree with each other, as they cannot if a fragment was lost.
    fn is_whole(&self) -> bool {
        let SegmentWriter { schema, meta, dictionary, .. } = self;
        let id_bytes = u64::from(meta.documents) * document_number_bytes(meta.documents) as u64;
        let values: u64 =
            meta.fields[schema.value_fields()].iter().map(|field| field.postings).sum();
        let lengths_add_up =
            meta.fields[schema.text_fields()].iter().all(|field| match schema.detail {
                Detail::Docs if schema.counts_distinct_terms() => field.length == field.postings,
                Detail::Docs => field.length >= field.postings,
                _ => field.length == field.tokens,
            });
        self.frame.is_none()
            && self.partial.is_empty()
            && dictionary.list_bytes == meta.section_bytes[Section::Postings as usize]
            && dictionary.groups * GroupEntry::BYTES as u64 == self.groups.len()
            && lengths_add_up
            && self.documents.stored_bytes == self.text_bytes
            && self.sorted_ids.len() == id_bytes
            && self.values.len() == 4 * values
    }

    /// Consumes the next piece of a frame from the front of `bytes`.
    fn consume(&mut self, bytes: &mut &[u8]) -> Result<()> {
        let wanted =
            self.frame.map_or_else(|| frame::HEADER_BYTES - self.partial.len(), |(_, rest)| rest);
        let piece;
        (piece, *bytes) = bytes.split_at(wanted.min(bytes.len()));
        let Some((kind, _)) = self.frame else {
            self.partial.extend_from_slice(piece);
            if let Ok(header) = self.partial[..].try_into() {
                self.frame = Some(frame::read_header(header).ok_or_else(malformed)?);
                self.partial.clear();
            }
            return Ok(());
        };
        self.frame = (piece.len() < wanted).then(|| (kind, wanted - piece.len()));
        match kind {
            Kind::Postings => return self.append(Section::Postings, piece),
            Kind::Groups => return Ok(self.groups.write_all(piece)?),
            Kind::Values => return Ok(self.values.write_all(piece)?),
            _ => self.partial.extend_from_slice(piece),
        }
        if self.frame.is_none() {
            let records = std::mem::take(&mut self.partial);
            match kind {
                Kind::Text => self.text_block(Bytes(&records))?,
                Kind::Documents => self.documents.push(Bytes(&records), &mut self.meta)?,
                Kind::SortedIds => self.sorted_ids(&records)?,
                _ => self.dictionary.push(Bytes(&records), &mut self.meta)?,
            }
            self.partial = records;
            self.partial.clear();
        }
        Ok(())
    }

    fn append(&mut self, section: Section, bytes: &[u8]) -> Result<()> {
        self.meta.section_bytes[section as usize] += bytes.len() as u64;
        Ok(self.pages.write_all(bytes)?)
    }

    fn text_block(&mut self, mut block: Bytes) -> Result<()> {
        let in_time = self.meta.section_bytes[Section::Postings as usize] == 0;
        self.text_bytes += u64::from(block.u32().filter(|_| in_time).ok_or_else(malformed)?);
        if self.schema.substrings {
            self.block_starts.write_all(block.take(8).ok_or_else(malformed)?)?;
            self.grams.push(block.take(GRAM_SET_BYTES).ok_or_else(malformed)?)?;
        }
        self.append(Section::Text, block.0)?;
        for end in [self.text_bytes, self.meta.section_bytes[Section::Text as usize]] {
            self.text_index.write_all(&end.to_le_bytes())?;
        }
        Ok(())
    }

    fn sorted_ids(&mut self, records: &[u8]) -> Result<()> {
        let width = document_number_bytes(self.meta.documents);
        let mut numbers = records.as_chunks::<4>().0.iter();
        Ok(numbers.try_for_each(|number| self.sorted_ids.write_all(&number[..width]))?)
    }
}

impl<W: Write> Write for SegmentWriter<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut rest = bytes;
        while !rest.is_empty() {
            self.consume(&mut rest)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
