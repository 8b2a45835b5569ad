//! The sections that are formed from records: the dictionary and the documents.
//!
//! Each is a sequence of front-coded blocks, with an index of fixed-size entries.

use std::io::Write;

use super::frame::malformed;
use super::line_runs::LineRunsWriter;
use crate::codec::varint;
use crate::disk::Spool;
use crate::index::format::bytes::{Bytes, put_front_coded};
use crate::index::format::entries::{TermEntry, term_prefix};
use crate::index::format::impacts::norm;
use crate::index::format::layout::SegmentMeta;
use crate::index::format::{DOCUMENTS_PER_BLOCK, MAX_DOCUMENTS, TERMS_PER_BLOCK};
use crate::index::number::number_after;
use crate::index::schema::Schema;
use crate::{Error, Result};

/// Encoded records are gathered up to this size before they go to their spool.
const GATHERED: usize = 4 << 10;

/// The blocks of one section.
pub(super) struct Blocks {
    pub spool: Spool,
    gathered: Vec<u8>,
    previous: Vec<u8>,
}

impl Blocks {
    fn new(spool: Spool) -> Blocks {
        Blocks { spool, gathered: Vec::new(), previous: Vec::new() }
    }

    /// Starts a block, and gives its offset.
    fn start(&mut self) -> Result<u64> {
        if self.gathered.len() >= GATHERED {
            self.flush()?;
        }
        self.previous.clear();
        Ok(self.spool.len() + self.gathered.len() as u64)
    }

    fn push_key(&mut self, key: &[u8]) {
        put_front_coded(&mut self.gathered, &mut self.previous, key);
    }

    fn flush(&mut self) -> Result<()> {
        self.spool.write_all(&self.gathered)?;
        self.gathered.clear();
        Ok(())
    }
}

pub(super) struct DictionaryWriter {
    pub blocks: Blocks,
    pub index: Spool,
    /// The sizes of the lists so far: where the next one starts.
    pub list_bytes: u64,
    pub groups: u64,
}

impl DictionaryWriter {
    pub fn new(blocks: Spool, index: Spool) -> Self {
        Self { blocks: Blocks::new(blocks), index, list_bytes: 0, groups: 0 }
    }

    pub fn push(&mut self, mut records: Bytes, meta: &mut SegmentMeta) -> Result<()> {
        while let Some(field) = records.u8().map(usize::from) {
            let term = records.string().ok_or_else(malformed)?;
            let entry = TermEntry::read(&mut records).ok_or_else(malformed)?;
            debug_assert!(meta.fields[..field].iter().all(|it| it.terms == 0), "fields descend");
            let field = meta.fields.get_mut(field).ok_or_else(malformed)?;
            if field.terms.is_multiple_of(TERMS_PER_BLOCK) {
                self.index.write_all(&term_prefix(term))?;
                self.index.write_all(&self.blocks.start()?.to_le_bytes())?;
                varint::push(&mut self.blocks.gathered, self.list_bytes);
                varint::push(&mut self.blocks.gathered, self.groups);
            }
            self.blocks.push_key(term);
            entry.write(&mut self.blocks.gathered);
            self.list_bytes += entry.list_bytes;
            self.groups += u64::from(entry.groups());
            field.terms += 1;
            field.tokens = field.tokens.saturating_add(entry.cf);
            field.postings += u64::from(entry.df);
        }
        self.blocks.flush()
    }
}

pub(super) struct DocumentsWriter {
    pub blocks: Blocks,
    pub index: Spool,
    /// Each document's norms, side by side.
    pub norms: Spool,
    pub line_runs: LineRunsWriter,
    /// The size of the stored parts so far: where the next document's start.
    pub stored_bytes: u64,
    /// One past the highest id that is a number.
    pub next_number: u64,
    text_fields: usize,
    stored_parts: usize,
    separator: u64,
}

impl DocumentsWriter {
    pub fn new(schema: &Schema, [blocks, index, norms, line_runs]: [Spool; 4]) -> Self {
        let (text_fields, stored_parts) = (schema.text_fields().len(), schema.stored_parts());
        let (blocks, line_runs) = (Blocks::new(blocks), LineRunsWriter::new(line_runs));
        let separator = schema.part_separator().len() as u64;
        Self {
            blocks,
            index,
            norms,
            line_runs,
            stored_bytes: 0,
            next_number: 0,
            text_fields,
            stored_parts,
            separator,
        }
    }

    pub fn push(&mut self, mut records: Bytes, meta: &mut SegmentMeta) -> Result<()> {
        while let Some(id) = records.string() {
            if meta.documents == MAX_DOCUMENTS {
                return Err(too_many_documents());
            }
            if meta.documents.is_multiple_of(DOCUMENTS_PER_BLOCK) {
                self.index.write_all(&self.blocks.start()?.to_le_bytes())?;
                if self.stored_parts > 0 {
                    varint::push(&mut self.blocks.gathered, self.stored_bytes);
                }
            }
            self.blocks.push_key(id);
            self.next_number = self.next_number.max(number_after(id));
            for field in &mut meta.fields[..self.text_fields] {
                let length = records.varint32().ok_or_else(malformed)?;
                varint::push(&mut self.blocks.gathered, length.into());
                self.norms.write_all(&[norm(length)])?;
                field.documents += u64::from(length > 0);
                field.length += u64::from(length);
            }
            for _ in 0..self.stored_parts {
                let size = records.varint().ok_or_else(malformed)?;
                varint::push(&mut self.blocks.gathered, size);
                self.stored_bytes =
                    self.stored_bytes.saturating_add(size).saturating_add(self.separator);
            }
            if self.stored_parts > 0 {
                self.line_runs.push(meta.documents, id, records.varint().ok_or_else(malformed)?)?;
            }
            meta.documents += 1;
        }
        self.blocks.flush()
    }
}

pub(crate) fn too_many_documents() -> Error {
    let why = format!("one build or addition takes at most {MAX_DOCUMENTS} documents");
    Error::invalid(why).hint("`index --partitions N` takes that many for each part")
}
