//! Documents' stored text and records.

use std::collections::VecDeque;
use std::io::{self, BufRead, Cursor, Read, Write};
use std::ops::Range;

use super::format::layout::Section;
use super::format::{NO_TEXT, SEE_TEXT_FIELD};
use super::reader::Index;
use super::segment::{Documents, Segment, StoredBytes};
use crate::corpus::append_json_text;
use crate::value::note;
use crate::{Error, Result};

/// A reader of one document's text or record, from [`Index::text`].
///
/// It holds 32 KiB at any length, unless the text must be taken from a stored record: then it
/// holds the text, of a record of up to 1 MiB.
pub struct Text<'a> {
    segment: &'a Segment,
    documents: Documents<'a>,
    stored: StoredBytes<'a>,
    /// What is left to read. None is empty.
    parts: VecDeque<Part>,
}

enum Part {
    Stored(Range<u64>),
    Held(Cursor<Vec<u8>>),
}

impl Part {
    fn len(&self) -> u64 {
        match self {
            Part::Stored(range) => range.end.saturating_sub(range.start),
            Part::Held(bytes) => (bytes.get_ref().len() as u64).saturating_sub(bytes.position()),
        }
    }

    fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl Index {
    /// The text of a document, if the index was built to store it or its record. Text fields that
    /// are not empty are joined by line breaks.
    pub fn text(&self, doc: u64) -> Result<Text<'_>> {
        self.texts(doc, self.schema().text_fields())
    }

    /// The text of one text field of a document.
    pub fn field_text(&self, doc: u64, field: usize) -> Result<Text<'_>> {
        if !self.schema().text_fields().contains(&field) {
            return Err(Error::invalid(format_args!("field {field} is not a text field")));
        }
        self.texts(doc, field..field + 1)
    }

    /// A document's whole record, as one line of JSON, if the index was built to store it.
    pub fn record(&self, doc: u64) -> Result<Text<'_>> {
        let mut record = self.noted_record(doc)?;
        let start = Part::Held(Cursor::new(note::skip(&mut record)?));
        if !start.is_empty() {
            record.parts.push_front(start);
        }
        Ok(record)
    }

    /// The same as it is stored, with any [note] of the types that JSON lacks.
    #[doc(hidden)]
    pub fn noted_record(&self, doc: u64) -> Result<Text<'_>> {
        if !self.schema().records {
            let why = format!("{} holds no records", self.path().display());
            return Err(Error::invalid(why).hint("build it with --store-records"));
        }
        let (segment, doc) = self.locate(doc)?;
        let mut text = Text::new(segment);
        let record = text.documents.get(doc)?.part(self.schema().text_fields().end);
        text.stored.expect_end(record.end);
        text.parts.push_back(Part::Stored(record));
        Ok(text)
    }

    /// An error that says how to build the index, unless it stores text.
    #[doc(hidden)]
    pub fn require_text(&self) -> Result<()> {
        if self.schema().stored {
            return Ok(());
        }
        let why = format!("{} holds no text", self.path().display());
        Err(Error::invalid(why).hint("build it with --store or --substrings"))
    }

    fn texts(&self, doc: u64, fields: Range<usize>) -> Result<Text<'_>> {
        self.require_text()?;
        let (segment, doc) = self.locate(doc)?;
        let mut text = Text::new(segment);
        text.open(doc, fields).map(|()| text)
    }
}

impl<'a> Text<'a> {
    /// A reader with nothing to read, for a segment that stores text.
    pub(crate) fn new(segment: &'a Segment) -> Self {
        Text {
            segment,
            documents: segment.documents(),
            stored: segment.stored(),
            parts: VecDeque::new(),
        }
    }

    /// The bytes that are left to read.
    pub(crate) fn len(&self) -> u64 {
        self.parts.iter().map(Part::len).sum()
    }

    /// Turns to some text fields of a document of the segment. The last block stays decoded.
    pub(crate) fn open(&mut self, doc: u32, fields: Range<usize>) -> Result<()> {
        let Self { segment, documents, stored, parts } = self;
        let (schema, document, mut record) = (segment.schema(), documents.get(doc)?, Vec::new());
        parts.clear();
        stored.expect_end(document.stored.end);
        let mut from_record = |names: &[String], stored: &mut StoredBytes| {
            if record.is_empty() {
                let range = document.part(schema.text_fields().end);
                stored.for_each(range, |bytes| Ok(record.write_all(bytes)?))?;
            }
            let mut text = Vec::new();
            append_json_text(&record, names, &mut text)
                .map_err(|_| segment.malformed(Section::Text))?;
            Ok::<_, Error>(Part::Held(Cursor::new(text)))
        };
        for field in fields {
            let range = document.part(field);
            let part = match (schema.takes_text_from_records(), range.end - range.start) {
                (true, 0) => from_record(schema.sources_of(field), stored)?,
                (true, 1) => match stored.front(range.clone())? {
                    SEE_TEXT_FIELD => from_record(&["text".into()], stored)?,
                    NO_TEXT => continue,
                    _ => Part::Stored(range),
                },
                _ => Part::Stored(range),
            };
            if !part.is_empty() {
                parts.extend((!parts.is_empty()).then(|| Part::Held(Cursor::new(b"\n".into()))));
                parts.push_back(part);
            }
        }
        Ok(())
    }
}

impl BufRead for Text<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        match self.parts.front_mut() {
            Some(Part::Stored(range)) => Ok(self.stored.front(range.clone())?),
            Some(Part::Held(bytes)) => bytes.fill_buf(),
            None => Ok(&[]),
        }
    }

    fn consume(&mut self, amount: usize) {
        match self.parts.front_mut() {
            Some(Part::Stored(range)) => range.start += amount as u64,
            Some(Part::Held(bytes)) => bytes.consume(amount),
            None => {}
        }
        self.parts.pop_front_if(|part| part.is_empty());
    }
}

impl Read for Text<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(buffer)?;
        self.consume(length);
        Ok(length)
    }
}
