//! Documents' text and records, on their way into compressed blocks.

use std::io::{self, Write};

use super::tag::Tag;
use crate::Result;
use crate::corpus::{Format, append_json_text};
use crate::index::format::{NO_TEXT, SEE_TEXT_FIELD};
use crate::index::{Schema, TextPacker};
use crate::io::{ReadSettings, column_number};
use crate::mapreduce::{Emitter, Record};

/// A reader holds a record whole to take text from it, so a larger one's text is stored apart.
const LARGEST_PARSED: usize = 1 << 20;

pub(super) struct Store<'a> {
    schema: &'a Schema,
    packer: TextPacker,
    /// Whether the corpus joins the fields that the index does.
    joins_the_same: bool,
}

impl<'a> Store<'a> {
    pub fn new(schema: &'a Schema, input: &ReadSettings) -> Result<Self> {
        let joins_the_same = input.text_fields == schema.joined_fields;
        Ok(Self { schema, packer: TextPacker::new(schema)?, joins_the_same })
    }

    /// Stores a text field, unless a reader can take it from the stored record. It gives the bytes
    /// stored.
    pub fn text(
        &mut self,
        field: usize,
        text: &[u8],
        record: &Record,
        out: &mut Emitter,
    ) -> Result<u64> {
        let from_record = self.schema.takes_text_from_records();
        let text = match from_record && record.raw().len() <= LARGEST_PARSED {
            true if self.is_in_record(field, text, record) => &[],
            // A page's `text` has its title already.
            true if record.format() == Some(Format::Html) => SEE_TEXT_FIELD,
            _ if text.is_empty() && from_record => NO_TEXT,
            _ => text,
        };
        self.packer.push(text, |block| emit_block(block, out))?;
        self.end_part(out).map(|()| text.len() as u64)
    }

    /// Stores the record, and gives its bytes.
    pub fn record(&mut self, record: &Record, out: &mut Emitter) -> Result<u64> {
        let mut json = Packing { packer: &mut self.packer, out, bytes: 0 };
        let bytes = record.write_noted_json(&mut json).map(|()| json.bytes)?;
        self.end_part(out).map(|()| bytes)
    }

    fn end_part(&mut self, out: &mut Emitter) -> Result<()> {
        self.packer.end_part(|block| emit_block(block, out))
    }

    /// Ends the open block.
    pub fn flush(&mut self, out: &mut Emitter) -> Result<()> {
        self.packer.flush(|block| emit_block(block, out))
    }

    /// Whether the schema's names lead to this text in the record's JSON.
    fn is_in_record(&self, field: usize, text: &[u8], record: &Record) -> bool {
        let names = self.schema.sources_of(field);
        match record.format() {
            // A column's number means nothing there.
            _ if names.iter().any(|name| column_number(name).is_some()) => false,
            _ if !self.schema.fields[field].name.is_empty() => true,
            // An input of the user's own may give any text beside its fields.
            Some(Format::Json) if record.source().is_none() => {
                let mut found = Vec::new();
                append_json_text(record.raw(), names, &mut found).is_ok() && found == text
            }
            Some(Format::Json | Format::Csv | Format::Tsv | Format::Parquet) => self.joins_the_same,
            Some(Format::Text | Format::Lines) => names.is_empty(),
            // The text of markup is not that of the usual fields.
            _ => false,
        }
    }
}

fn emit_block(block: &[u8], out: &mut Emitter) -> Result<()> {
    out.emit(&(Tag::Text.byte(), out.task()), block)
}

/// Packs and counts what is written to it.
struct Packing<'a> {
    packer: &'a mut TextPacker,
    out: &'a mut Emitter,
    bytes: u64,
}

impl Write for Packing<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.packer.push(bytes, |block| emit_block(block, self.out))?;
        self.bytes += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
