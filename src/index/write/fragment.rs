//! The reducer's half of writing an index.

use std::io::{self, Write};

use super::frame::{self, FIRST_OF_TERM, Kind};
use super::list::ListWriter;
use crate::Error;
use crate::codec::varint;
use crate::index::format::MAX_ID_BYTES;
use crate::index::schema::{Detail, Schema};

/// Turns a range of a segment's contents into frames for the [`SegmentWriter`](super::SegmentWriter).
///
/// Over all the ranges, text must come before terms, and documents before sorted ids. The
/// fields' terms come from the last field's to the first's.
pub(crate) struct FragmentWriter {
    list: ListWriter,
    /// The field of the terms that come next, and whether it has a column.
    field: usize,
    has_column: bool,
    kind: Kind,
    /// Records of that kind which wait for their frame.
    records: Vec<u8>,
}

impl FragmentWriter {
    /// A frame of records (126 KiB), one of postings (68 KiB) and a group of blocks (129 KiB).
    pub const MEMORY: usize = 384 << 10;

    /// A writer that is ready for the terms of the first field.
    pub fn new(detail: Detail) -> FragmentWriter {
        let records = Vec::with_capacity(frame::MAX_RECORD_BYTES);
        let list = ListWriter::new(detail);
        FragmentWriter { list, field: 0, has_column: false, kind: Kind::Documents, records }
    }

    /// Goes on to the terms of this field, between lists.
    #[inline]
    pub fn start_field(&mut self, schema: &Schema, field: usize) {
        debug_assert!(self.list.last_doc().is_none() && field < schema.field_count());
        if field != self.field {
            (self.field, self.has_column) = (field, schema.value_fields().contains(&field));
            self.list.detail = schema.detail_of(field);
        }
    }

    /// Adds the next block from a [`TextPacker`](super::TextPacker).
    pub fn text_block(&mut self, block: &[u8], out: &mut (impl Write + ?Sized)) -> io::Result<()> {
        frame::write(Kind::Text, block, out)
    }

    /// Adds the next document, with its length in each text field. With stored text, the size of each
    /// stored part follows, and then its number as a line of a file, or 0.
    pub fn document(
        &mut self,
        id: &[u8],
        numbers: impl IntoIterator<Item = u64>,
        out: &mut (impl Write + ?Sized),
    ) -> io::Result<()> {
        check_length("a document id", id, MAX_ID_BYTES)?;
        let records = self.records(Kind::Documents, out)?;
        varint::push_bytes(records, id);
        numbers.into_iter().for_each(|number| varint::push(records, number));
        Ok(())
    }

    /// Adds the number of the next document in order of id.
    pub fn sorted_id(&mut self, doc: u32, out: &mut (impl Write + ?Sized)) -> io::Result<()> {
        self.records(Kind::SortedIds, out)?.extend(doc.to_le_bytes());
        Ok(())
    }

    /// Adds postings to the open list: documents in order, with their frequencies and norms.
    ///
    /// With [`Detail::Positions`], `gaps` holds each posting's first position and then the steps to
    /// its others. A first document that was the last of the call before continues that posting.
    #[inline]
    pub fn postings(
        &mut self,
        docs: &[u32],
        freqs: &[u32],
        norms: &[u8],
        gaps: &[u32],
        out: &mut (impl Write + ?Sized),
    ) -> io::Result<()> {
        self.list.push(docs, freqs, norms, gaps, out)
    }

    /// Like [`postings`](Self::postings) for whole postings, whose gaps may be too many to hold. It
    /// takes the first few, and says how many. Their [`gaps`](Self::gaps) must come next.
    #[inline]
    pub fn some_postings(
        &mut self,
        docs: &[u32],
        freqs: &[u32],
        norms: &[u8],
        out: &mut (impl Write + ?Sized),
    ) -> io::Result<usize> {
        Ok(self.list.push_documents(docs, freqs, norms, out)?.0)
    }

    /// Adds some of the gaps of the postings that came last.
    #[inline]
    pub fn gaps(&mut self, gaps: &[u32], out: &mut (impl Write + ?Sized)) -> io::Result<()> {
        self.list.push_gaps(gaps, out)
    }

    /// Adds ascending documents to the open list of a field that is not text.
    pub fn values(
        &mut self,
        docs: impl IntoIterator<Item = u32>,
        out: &mut (impl Write + ?Sized),
    ) -> io::Result<()> {
        for doc in docs {
            if self.has_column {
                let mark = if self.list.last_doc().is_none() { FIRST_OF_TERM } else { 0 };
                self.records(Kind::Values, out)?.extend((doc | mark).to_le_bytes());
            }
            self.list.push_documents(&[doc], &[1], &[1], out)?;
        }
        Ok(())
    }

    /// The last document of the open list.
    pub fn last_doc(&self) -> Option<u32> {
        self.list.last_doc()
    }

    /// Counts occurrences that the open list, which has no frequencies, does not show.
    pub fn add_occurrences(&mut self, count: u64) {
        self.list.add_occurrences(count);
    }

    /// Ends the open list and names its term. Terms come in byte order.
    #[inline]
    pub fn end_term(&mut self, term: &[u8], out: &mut (impl Write + ?Sized)) -> io::Result<()> {
        check_length("a term", term, MAX_ID_BYTES)?;
        if let Some(entry) = self.list.end(out)? {
            let field = self.field as u8;
            let records = self.records(Kind::Terms, out)?;
            records.push(field);
            varint::push_bytes(records, term);
            entry.write(records);
        }
        Ok(())
    }

    /// Ends a range, between terms. The writer can then start another.
    pub fn flush(&mut self, out: &mut (impl Write + ?Sized)) -> io::Result<()> {
        debug_assert!(self.list.last_doc().is_none(), "a range ends between lists");
        self.send_records(out)?;
        self.list.send(out)
    }

    /// The frame that has room for one more record of this kind.
    #[inline]
    fn records(&mut self, kind: Kind, out: &mut (impl Write + ?Sized)) -> io::Result<&mut Vec<u8>> {
        if kind != self.kind || self.records.len() >= frame::FULL {
            self.send_records(out)?;
            self.kind = kind;
        }
        Ok(&mut self.records)
    }

    fn send_records(&mut self, out: &mut (impl Write + ?Sized)) -> io::Result<()> {
        frame::write(self.kind, &self.records, out)?;
        self.records.clear();
        Ok(())
    }
}

#[inline]
fn check_length(what: &str, text: &[u8], limit: usize) -> io::Result<()> {
    if text.len() <= limit {
        return Ok(());
    }
    let (length, start) = (text.len(), String::from_utf8_lossy(&text[..40]));
    let why = format!("{what} of {length} bytes, starting {start:?}, is over the limit of {limit}");
    Err(Error::invalid(why).into())
}
