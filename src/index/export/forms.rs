//! The forms of an export, and which field it writes.

use std::io::{BufWriter, Write};

use super::ciff;
use super::lines::{Columns, Lines};
use super::selection::Selection;
use crate::index::reader::Index;
use crate::index::schema::{Detail, FieldKind};
use crate::{Error, Result};

/// The forms that an index can be exported in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Export {
    /// `term<TAB>id<TAB>tf<TAB>0,3` for each posting, without the columns that the index lacks.
    Postings,
    /// `term<TAB>id;id;id` for each term.
    Lists,
    /// `term<TAB>id:tf;id:tf` for each term.
    Freqs,
    /// `term<TAB>df<TAB>cf` for each term.
    Terms,
    /// The Common Index File Format, which PISA, Anserini and Terrier load.
    Ciff,
}

impl Index {
    /// Writes all the terms of the index's one text field to `out`, which need not be buffered.
    pub fn export(&self, form: Export, out: &mut impl Write) -> Result<()> {
        self.export_field(self.field_to_export(None)?, form, None::<&[&str]>, out)
    }

    /// Writes only these terms, each once, leaving out those that the index lacks.
    pub fn export_terms(
        &self,
        form: Export,
        terms: &[impl AsRef<[u8]>],
        out: &mut impl Write,
    ) -> Result<()> {
        self.export_field(self.field_to_export(None)?, form, Some(terms), out)
    }

    /// Writes these terms, or all, of the field with this number. A number is given in decimal.
    pub fn export_field(
        &self,
        field: usize,
        form: Export,
        terms: Option<&[impl AsRef<[u8]>]>,
        out: &mut impl Write,
    ) -> Result<()> {
        self.check_field(field)?;
        let terms = terms.map(|terms| {
            let mut keys =
                Vec::from_iter(terms.iter().filter_map(|text| self.key(field, text.as_ref())));
            keys.sort_unstable();
            keys.dedup();
            keys
        });
        if matches!(form, Export::Freqs | Export::Ciff) {
            if self.schema().fields[field].kind != FieldKind::Text {
                return Err(Error::invalid(
                    "this export needs frequencies, which only a text field has",
                ));
            }
            self.require(Detail::Freqs, "this export")?;
        }
        if self.schema().text_fields().contains(&field) {
            self.require(Detail::Docs, "an export of words")?;
        }
        let (selection, mut out) =
            (Selection { index: self, field, terms }, BufWriter::with_capacity(128 << 10, out));
        let mut lines = |columns| Lines::new(&selection, &mut out).write(columns);
        match form {
            Export::Postings => lines(Columns::Posting)?,
            Export::Lists => lines(Columns::List { freqs: false })?,
            Export::Freqs => lines(Columns::List { freqs: true })?,
            Export::Terms => lines(Columns::Counts)?,
            Export::Ciff => ciff::write(&selection, &mut out)?,
        }
        Ok(out.flush()?)
    }

    /// The number of the field with this name or, given none, of the only text field.
    #[doc(hidden)]
    pub fn field_to_export(&self, name: Option<&str>) -> Result<usize> {
        let schema = self.schema();
        let only = (schema.text_fields().len() == 1).then_some(0);
        name.map_or(only, |name| schema.field(name)).ok_or_else(|| {
            let (path, names) =
                (self.path().display(), FieldKind::ALL.map(|kind| schema.names(kind)));
            let why = match name {
                Some(name) => format!("{path} has no field {name:?}"),
                None if schema.text_fields().is_empty() => {
                    format!("{path} has no text field; choose another with --field")
                }
                None => format!("{path} has several text fields; choose one with --field"),
            };
            Error::invalid(why).hint(match names.concat() {
                names if names.is_empty() => "it was built without any".into(),
                names => format!("its fields are {names:?}"),
            })
        })
    }

    /// Whether an export of this field would have this term.
    #[doc(hidden)]
    pub fn exports_term(&self, field: usize, text: &[u8]) -> Result<bool> {
        let term = self.key(field, text).map(|key| self.term(field, key)).transpose()?;
        term.flatten().map_or(Ok(false), |term| Ok(term.postings()?.next_doc()?.is_some()))
    }

    /// The term that an export writes as `text`.
    fn key(&self, field: usize, text: &[u8]) -> Option<Vec<u8>> {
        self.schema().fields.get(field)?.kind.term(text)
    }
}
