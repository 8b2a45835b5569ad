//! CIFF: protobuf messages, each after its length. A header, the lists, then the documents.
//!
//! A protobuf library would want a whole list in memory. Here a list is decoded twice instead,
//! first to measure it.

use std::io::Write;

use super::selection::{Counts, Selection};
use crate::codec::varint;
use crate::index::reader::Index;
use crate::index::segment::Document;
use crate::index::terms::Term;
use crate::{Error, Result};

pub(super) fn write(selection: &Selection, out: &mut impl Write) -> Result<()> {
    let &Selection { index, field, .. } = selection;
    header(selection, out)?;
    selection.for_each(|text, term, counts| list(index, text, term, counts, out))?;
    let mut number = 0;
    each_document(index, |document| {
        let mut record = Message::default();
        record.integer(1, number);
        record.string(2, "id", &document.id)?;
        record.integer(3, int32("a document length", document.lengths[field].into())?);
        number += 1;
        record.write(0, out)
    })
}

fn header(selection: &Selection, out: &mut impl Write) -> Result<()> {
    let &Selection { index, field, .. } = selection;
    let (info, mut tokens) = (index.info(), 0);
    let documents = int32("a number of documents", info.documents)?;
    each_document(index, |document| {
        tokens += u64::from(document.lengths[field]);
        Ok(())
    })?;
    let analyzer = index.schema().analysis.analyzer;
    let description = format!("extsort-mr index with the {analyzer} analyzer");
    let mut header = Message::default();
    header.integer(1, 1);
    header.integer(2, count(selection)?);
    header.integer(3, documents);
    header.integer(4, count(&Selection { index, field, terms: None })?);
    header.integer(5, documents);
    header.integer(6, tokens);
    header.double(7, tokens as f64 / documents.max(1) as f64);
    header.string(8, "description", description.as_bytes())?;
    header.write(0, out)
}

fn count(selection: &Selection) -> Result<u64> {
    let mut count = 0;
    if selection.terms.is_none() && selection.index.info().deleted == 0 {
        count = selection.index.count_terms(selection.field)?;
    } else {
        selection.for_each(|_, _, _| {
            count += 1;
            Ok(())
        })?;
    }
    int32("a number of terms", count)
}

fn list(
    index: &Index,
    text: &[u8],
    term: &Term,
    counts: Counts,
    out: &mut impl Write,
) -> Result<()> {
    let mut list = Message::default();
    list.string(1, "term", text)?;
    list.integer(2, counts.df);
    list.integer(3, counts.cf);
    let mut posting_bytes = 0;
    each_posting(index, term, |posting| {
        posting_bytes += posting.len() as u64;
        Ok(())
    })?;
    list.write(posting_bytes, out)?;
    each_posting(index, term, |posting| Ok(out.write_all(posting)?))
}

/// Encodes each posting as an element of a list's field 4. CIFF's documents are numbered without gaps.
fn each_posting(
    index: &Index,
    term: &Term,
    mut each: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let (mut previous, mut posting) = (0, Message::default());
    let (mut segments, mut live_before) = (index.segments().iter().peekable(), 0);
    for part in term.parts() {
        let segment = part.field.segment;
        while let Some(earlier) = segments.next_if(|it| it.base() < segment.base()) {
            live_before += earlier.entry().live();
        }
        let (mut postings, deletions) = (part.postings()?, segment.deletions()?);
        while let Some(doc) = postings.next_doc()? {
            let Some(doc) = deletions.map_or(Some(doc), |it| it.renumber(doc)) else { continue };
            posting.0.clear();
            posting.0.extend([4 << 3 | LENGTH_DELIMITED, 0]);
            posting.integer(1, (live_before + doc).wrapping_sub(previous).into());
            posting.integer(2, int32("a term frequency", postings.freq()?.into())?);
            posting.0[1] = posting.0.len() as u8 - 2;
            each(&posting.0)?;
            previous = live_before + doc;
        }
    }
    Ok(())
}

fn each_document(index: &Index, mut each: impl FnMut(&Document) -> Result<()>) -> Result<()> {
    index
        .segments()
        .iter()
        .try_for_each(|it| it.for_each_live(0..it.len(), |_, document| each(document)))
}

fn int32(what: &str, value: u64) -> Result<u64> {
    match i32::try_from(value) {
        Ok(_) => Ok(value),
        Err(_) => Err(Error::invalid(format_args!("CIFF cannot hold {what} of {value}"))),
    }
}

const VARINT: u8 = 0;
const FIXED_64: u8 = 1;
const LENGTH_DELIMITED: u8 = 2;

/// Encoded fields, whose numbers are below 16.
#[derive(Default)]
struct Message(Vec<u8>);

impl Message {
    /// Zero is the default, which proto3 leaves out.
    #[inline]
    fn integer(&mut self, field: u8, value: u64) {
        if value != 0 {
            self.0.push(field << 3 | VARINT);
            varint::push(&mut self.0, value);
        }
    }

    fn double(&mut self, field: u8, value: f64) {
        self.0.push(field << 3 | FIXED_64);
        self.0.extend(value.to_le_bytes());
    }

    fn string(&mut self, field: u8, what: &str, text: &[u8]) -> Result<()> {
        if str::from_utf8(text).is_err() {
            let why =
                format!("CIFF needs UTF-8, and the {what} \"{}\" is not", text.escape_ascii());
            return Err(Error::invalid(why).hint("index the corpus with its --encoding"));
        }
        self.0.push(field << 3 | LENGTH_DELIMITED);
        varint::push_bytes(&mut self.0, text);
        Ok(())
    }

    /// Writes the message, whose last `to_come` bytes the caller writes next.
    fn write(&self, to_come: u64, out: &mut impl Write) -> Result<()> {
        let mut length = [0; varint::MAX_LEN];
        let end = varint::put(&mut length, 0, self.0.len() as u64 + to_come);
        out.write_all(&length[..end])?;
        Ok(out.write_all(&self.0)?)
    }
}
