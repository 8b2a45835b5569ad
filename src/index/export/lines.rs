//! The text forms of an export.

use std::borrow::Cow;
use std::io::Write;

use super::Export;
use crate::Result;
use crate::index::{Detail, Documents, Index, Term};

/// An id as a column of text: a tab, line break or backslash becomes `\t`, `\n`, `\r` or `\\`.
#[doc(hidden)]
pub fn escape_id(id: &[u8]) -> Cow<'_, [u8]> {
    escape(id, false)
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

pub(super) struct Lines<'a, W> {
    form: Export,
    detail: Detail,
    documents: Documents<'a>,
    out: W,
}

impl<'a, W: Write> Lines<'a, W> {
    pub fn new(index: &'a Index, form: Export, out: W) -> Self {
        Lines { form, detail: index.info().detail, documents: index.documents(), out }
    }

    pub fn term(&mut self, text: &[u8], term: &Term) -> Result<()> {
        if self.form == Export::Postings {
            return self.postings(text, term);
        }
        self.out.write_all(text)?;
        if self.form == Export::Terms {
            self.number(b'\t', term.df().into())?;
            self.number(b'\t', term.cf())?;
        } else {
            let (mut postings, mut separator) = (term.postings()?, b'\t');
            while let Some(doc) = postings.next_doc()? {
                self.id(std::mem::replace(&mut separator, b';'), doc)?;
                if self.form == Export::Freqs {
                    self.number(b':', postings.freq()?.into())?;
                }
            }
        }
        Ok(self.out.write_all(b"\n")?)
    }

    fn postings(&mut self, text: &[u8], term: &Term) -> Result<()> {
        let mut postings = term.postings()?;
        while let Some(doc) = postings.next_doc()? {
            self.out.write_all(text)?;
            self.id(b'\t', doc)?;
            if self.detail >= Detail::Freqs {
                self.number(b'\t', postings.freq()?.into())?;
            }
            if self.detail >= Detail::Positions {
                let mut separator = b'\t';
                while let Some(position) = postings.next_position()? {
                    self.number(std::mem::replace(&mut separator, b','), position.into())?;
                }
            }
            self.out.write_all(b"\n")?;
        }
        Ok(())
    }

    fn id(&mut self, separator: u8, doc: u32) -> Result<()> {
        let id = escape(&self.documents.get(doc)?.id, self.form != Export::Postings);
        self.out.write_all(&[separator])?;
        Ok(self.out.write_all(&id)?)
    }

    fn number(&mut self, separator: u8, number: u64) -> Result<()> {
        self.out.write_all(&[separator])?;
        Ok(self.out.write_all(itoa::Buffer::new().format(number).as_bytes())?)
    }
}
