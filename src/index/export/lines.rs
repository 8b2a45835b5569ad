//! The text forms of an export.

use std::borrow::Cow;
use std::io::Write;

use super::selection::{Counts, Selection};
use crate::Result;
use crate::index::format::layout::Section;
use crate::index::schema::{Detail, FieldKind};
use crate::index::segment::Documents;
use crate::index::terms::Term;

/// An id as a column of text: a tab, line break or backslash becomes `\t`, `\n`, `\r` or `\\`.
#[doc(hidden)]
pub fn escape_id(id: &[u8]) -> Cow<'_, [u8]> {
    escape(id, false)
}

/// The id for which [`escape_id`] gives this text, if that is another.
pub fn unescape_id(text: &[u8]) -> Option<Vec<u8>> {
    let (mut id, mut bytes) = (Vec::new(), text.iter().copied());
    while let Some(byte) = bytes.next() {
        let escaped =
            |letter| b"tnr\\".iter().position(|&it| it == letter).map(|at| b"\t\n\r\\"[at]);
        id.push(if byte == b'\\' { bytes.next().and_then(escaped)? } else { byte });
    }
    (id.len() < text.len()).then_some(id)
}

fn escape(id: &[u8], in_list: bool) -> Cow<'_, [u8]> {
    let letter = |byte| match byte {
        b'\t' => Some(b't'),
        b'\n' => Some(b'n'),
        b'\r' => Some(b'r'),
        b'\\' => Some(byte),
        b';' if in_list => Some(byte),
        _ => None,
    };
    if id.iter().all(|&byte| letter(byte).is_none()) {
        return id.into();
    }
    let mut escaped = Vec::new();
    for &byte in id {
        match letter(byte) {
            Some(letter) => escaped.extend([b'\\', letter]),
            None => escaped.push(byte),
        }
    }
    escaped.into()
}

/// What follows the term on a line.
#[derive(Clone, Copy)]
pub(super) enum Columns {
    Posting,
    List { freqs: bool },
    Counts,
}

pub(super) struct Lines<'a, W> {
    selection: &'a Selection<'a>,
    /// The documents of the segment that was read last, and its first document's number.
    documents: Option<(u64, Documents<'a>)>,
    out: W,
}

impl<'a, W: Write> Lines<'a, W> {
    pub fn new(selection: &'a Selection<'a>, out: W) -> Self {
        Lines { selection, documents: None, out }
    }

    pub fn write(&mut self, columns: Columns) -> Result<()> {
        let kind = self.selection.index.schema().fields[self.selection.field].kind;
        self.selection.for_each(|text, term, counts| {
            let malformed = || term.parts()[0].field.segment.malformed(Section::Dictionary);
            let text = match kind {
                FieldKind::Keyword => escape_id(text),
                _ => kind.text(text).ok_or_else(malformed)?,
            };
            match columns {
                Columns::Posting => self.postings(&text, term),
                Columns::List { freqs } => self.list(&text, term, freqs),
                Columns::Counts => self.counts(&text, counts),
            }
        })
    }

    fn counts(&mut self, text: &[u8], Counts { df, cf }: Counts) -> Result<()> {
        self.out.write_all(text)?;
        self.number(b'\t', df)?;
        self.number(b'\t', cf)?;
        Ok(self.out.write_all(b"\n")?)
    }

    fn list(&mut self, text: &[u8], term: &Term, freqs: bool) -> Result<()> {
        self.out.write_all(text)?;
        let (mut postings, mut separator) = (term.postings()?, b'\t');
        while let Some(doc) = postings.next_doc()? {
            self.id(std::mem::replace(&mut separator, b';'), doc, true)?;
            if freqs {
                self.number(b':', postings.freq()?.into())?;
            }
        }
        Ok(self.out.write_all(b"\n")?)
    }

    fn postings(&mut self, text: &[u8], term: &Term) -> Result<()> {
        let (mut postings, detail) = (term.postings()?, self.selection.detail());
        while let Some(doc) = postings.next_doc()? {
            self.out.write_all(text)?;
            self.id(b'\t', doc, false)?;
            if detail >= Detail::Freqs {
                self.number(b'\t', postings.freq()?.into())?;
            }
            if detail >= Detail::Positions {
                let mut separator = b'\t';
                while let Some(position) = postings.next_position()? {
                    self.number(std::mem::replace(&mut separator, b','), position.into())?;
                }
            }
            self.out.write_all(b"\n")?;
        }
        Ok(())
    }

    fn id(&mut self, separator: u8, doc: u64, in_list: bool) -> Result<()> {
        let (segment, doc) = self.selection.index.locate(doc)?;
        self.documents.take_if(|(base, _)| *base != segment.base());
        let (_, documents) =
            self.documents.get_or_insert_with(|| (segment.base(), segment.documents()));
        let id = escape(&documents.get(doc)?.id, in_list);
        self.out.write_all(&[separator])?;
        Ok(self.out.write_all(&id)?)
    }

    fn number(&mut self, separator: u8, number: u64) -> Result<()> {
        self.out.write_all(&[separator])?;
        Ok(self.out.write_all(itoa::Buffer::new().format(number).as_bytes())?)
    }
}
