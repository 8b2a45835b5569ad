//! Documents into the records of a segment.

use super::census::Census;
use super::postings::{Postings, Text};
use super::source_runs::SourceRuns;
use super::store::Store;
use super::tag::Tag;
use super::task::Task;
use super::values::{emit_documents, for_each_term};
use crate::Result;
use crate::analysis::Tokenizer;
use crate::codec::varint;
use crate::corpus::Field;
use crate::index::{
    Detail, MAX_DOCUMENTS, MAX_FIELDS, MAX_ID_BYTES, Schema, TextPacker, too_many_documents,
};
use crate::io::{InputFile, ReadSettings};
use crate::jobs::terms::NEARLY_FULL;
use crate::mapreduce::{CHUNK_BYTES, Emitter, Mapper, Record};

/// Documents' entries are emitted in blocks of about this size.
const BLOCK_BYTES: usize = 4 << 10;
const ENTRIES_BYTES: usize = BLOCK_BYTES + MAX_ID_BYTES + 2 * (MAX_FIELDS + 1) * varint::MAX_LEN;
const KEY_BYTES: usize = 1 + MAX_ID_BYTES;

const _: () = assert!(crate::corpus::LONGEST_ID <= MAX_ID_BYTES, "an index holds any corpus's ids");

pub(super) struct IndexMapper<'a> {
    task: Task<'a>,
    /// The schema's fields, as records are asked for them.
    fields: &'a [Field],
    tokenizer: Tokenizer,
    postings: Postings,
    store: Option<Store<'a>>,
    sources: SourceRuns,
    census: Census,
    /// The number of the next document within the task.
    doc: u32,
    /// For each document since the last block: its id and the numbers that a `FragmentWriter` takes.
    entries: Vec<u8>,
    /// Those sizes, for the document at hand.
    sizes: Vec<u8>,
    key: Vec<u8>,
    /// A field's text, if the record does not have it in one piece.
    text: Vec<u8>,
}

impl<'a> IndexMapper<'a> {
    const BUFFERS: usize = Tokenizer::MEMORY + Census::MEMORY + KEY_BYTES + ENTRIES_BYTES;

    pub fn least_bytes(schema: &Schema) -> usize {
        Self::BUFFERS + TextPacker::memory(schema) + Postings::LEAST_BYTES
    }

    pub fn new(
        task: Task<'a>,
        fields: &'a [Field],
        input: &ReadSettings,
        bytes: usize,
    ) -> Result<Self> {
        let (schema, mut spare) = (task.schema, bytes - Self::least_bytes(task.schema));
        Ok(Self {
            task,
            fields,
            tokenizer: match schema.has_written_words() {
                true => Tokenizer::counting(schema.analysis, &mut spare)?,
                false => Tokenizer::with_spare(schema.analysis, &mut spare),
            },
            postings: Postings::new(schema, Postings::LEAST_BYTES + spare)?,
            store: schema.stored.then(|| Store::new(schema, input)).transpose()?,
            sources: SourceRuns::new(task, input),
            census: Census::new(schema),
            doc: 0,
            entries: Vec::with_capacity(ENTRIES_BYTES),
            sizes: Vec::new(),
            key: Vec::with_capacity(KEY_BYTES),
            text: Vec::new(),
        })
    }

    fn text_field(&mut self, field: usize, record: &Record, out: &mut Emitter) -> Result<()> {
        let bytes = match &self.fields[field] {
            nameless if nameless.name().is_empty() => Some(record.data),
            named => record.text_of(named, &mut self.text)?,
        };
        self.census.note_field(field, bytes.is_some());
        // Items are joined by line breaks. Before revision 3, a phrase could cross those.
        let (bytes, named) = (bytes.unwrap_or_default(), &self.fields[field]);
        let may_be_list = !named.name().is_empty()
            && self.task.schema.analysis.revision >= 3
            && bytes.contains(&b'\n');
        let list = (may_be_list && record.is_list(named)?).then_some(named);
        let text = Text { bytes, field, list, doc: self.doc, record };
        let schema = self.task.schema;
        let length = match schema.detail {
            Detail::None => 0,
            _ => self.postings.invert(&mut self.tokenizer, &text, out)?,
        };
        let needs_no_words = schema.substrings || schema.detail == Detail::None;
        // Even a blank line of a log can be found.
        let has_text = || !bytes.is_empty() || record.line_number().is_some();
        self.census.has_terms |= length > 0 || (needs_no_words && has_text());
        varint::push(&mut self.entries, length.into());
        if let Some(store) = &mut self.store {
            varint::push(&mut self.sizes, store.text(field, text.bytes, record, out)?);
        }
        Ok(())
    }

    fn value_field(&mut self, field: usize, record: &Record, out: &mut Emitter) -> Result<()> {
        let kind = self.task.schema.fields[field].kind;
        let is_present = for_each_term(record, &self.fields[field], kind, |term| {
            self.census.has_terms = true;
            emit_documents(Tag::Field(field).key(term, &mut self.key), self.doc, 1, out)
        })?;
        self.census.note_field(field, is_present);
        Ok(())
    }

    fn emit_entries(&mut self, out: &mut Emitter) -> Result<()> {
        out.emit(&(Tag::Documents.byte(), out.task()), &self.entries[..])?;
        self.entries.clear();
        Ok(())
    }
}

impl Mapper for IndexMapper<'_> {
    fn setup(&mut self, _: &mut Emitter) -> Result<()> {
        (self.doc, self.census) = (0, Census::new(self.task.schema));
        Ok(())
    }

    fn map(&mut self, record: Record<'_>, out: &mut Emitter) -> Result<()> {
        if self.doc == MAX_DOCUMENTS {
            return Err(too_many_documents());
        } else if record.id.len() > MAX_ID_BYTES {
            let length = record.id.len();
            return Err(record.error(format_args!(
                "the id has {length} bytes, and the limit is {MAX_ID_BYTES}"
            )));
        }
        let schema = self.task.schema;
        emit_documents(Tag::Id.key(record.id, &mut self.key), self.doc, 1, out)?;
        self.sources.note(self.doc, &record, out)?;
        schema.value_fields().try_for_each(|field| self.value_field(field, &record, out))?;

        varint::push_bytes(&mut self.entries, record.id);
        schema.text_fields().try_for_each(|field| self.text_field(field, &record, out))?;
        if let Some(store) = self.store.as_mut().filter(|_| schema.records) {
            varint::push(&mut self.sizes, store.record(&record, out)?);
        }
        self.entries.append(&mut self.sizes);
        if schema.stored {
            varint::push(&mut self.entries, record.line_number().unwrap_or(0));
        }
        self.census.note_record(self.doc, &record);
        self.doc += 1;
        if self.entries.len() >= BLOCK_BYTES { self.emit_entries(out) } else { Ok(()) }
    }

    fn oversized(&mut self, file: InputFile<'_>, out: &mut Emitter) -> Result<()> {
        self.sources.note_skipped(&file, out)
    }

    fn raw_lines(
        &mut self,
        file: InputFile<'_>,
        offset: u64,
        lines: &[u8],
        out: &mut Emitter,
    ) -> Result<()> {
        self.sources.note_lines(&file, offset, lines, out)
    }

    fn end_chunk(&mut self, out: &mut Emitter) -> Result<bool> {
        // Chunks end in the same places at any cap, and so then do the blocks of text.
        if let Some(store) = &mut self.store {
            store.flush(out)?;
        }
        if self.text.capacity() > CHUNK_BYTES {
            self.text = Vec::new();
        }
        Ok(self.postings.fullness() > NEARLY_FULL)
    }

    fn cleanup(&mut self, out: &mut Emitter) -> Result<()> {
        if self.doc > 0 {
            out.emit(&Tag::Census.byte(), &self.census.encode()[..])?;
        }
        self.sources.close(self.doc, out)?;
        self.emit_entries(out)?;
        self.postings.finish(&mut self.tokenizer, out)
    }
}
