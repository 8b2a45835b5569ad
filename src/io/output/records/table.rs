//! Records as the rows of a CSV or TSV file.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Write};

use crate::Result;
use crate::io::csv::closing_quote;
use crate::io::format::Header;
use crate::io::record::Record;
use crate::io::whole::Whole;
use crate::value::Value;

#[derive(Debug)]
pub(crate) struct TableWriter {
    /// The header row without its ending, or nothing.
    pub(super) header: Vec<u8>,
    pub(super) ending: &'static str,
    pub(super) separator: u8,
    /// Whether cells may be in quotes. Plain TSV has none.
    has_quoting: bool,
    /// The column of each name, unless rows keep their own bytes.
    columns: Option<BTreeMap<Vec<u8>, usize>>,
}

impl TableWriter {
    /// For rows that are written as they are under the `first` file's header, with an `added` column.
    pub fn like(first: &Header, added: Option<&str>) -> Result<Self> {
        let (mut header, ending) = match first.bytes.strip_suffix(b"\r") {
            Some(header) => (header.to_vec(), "\r\n"),
            None => (first.bytes.clone(), "\n"),
        };
        let (separator, has_quoting) =
            (first.separator.unwrap_or(b'\t'), first.separator.is_some());
        let table = Self { header: Vec::new(), ending, separator, has_quoting, columns: None };
        if let Some(name) = added.filter(|_| !header.is_empty()) {
            header.push(separator);
            table.write_cell(name.as_bytes(), false, &mut header)?;
        }
        Ok(Self { header, ..table })
    }

    /// For any records, whose fields have these `names`.
    pub fn new(
        names: Vec<Vec<u8>>,
        has_header: bool,
        separator: u8,
        has_quoting: bool,
    ) -> Result<Self> {
        let (mut header, table) = (
            Vec::new(),
            Self { header: Vec::new(), ending: "\n", separator, has_quoting, columns: None },
        );
        for (at, name) in names.iter().enumerate().filter(|_| has_header) {
            header.extend((at > 0).then_some(separator));
            // Quotes in its header are what shows that a TSV file has quoting.
            table.write_cell(name, has_quoting && separator == b'\t', &mut header)?;
        }
        Ok(Self { header, columns: Some(names.into_iter().zip(0..).collect()), ..table })
    }

    #[inline]
    pub(super) fn converts(&self) -> bool {
        self.columns.is_some()
    }

    /// The memory that this takes.
    pub(super) fn memory(&self) -> usize {
        2 * self.header.len() + self.columns.as_ref().map_or(0, |columns| 128 * columns.len())
    }

    /// Writes the row of a record that is converted or edited, without its ending.
    pub(super) fn write(&self, record: &Record<'_>, out: &mut dyn Write) -> Result<()> {
        let located = |error: io::Error| match error.kind() {
            io::ErrorKind::InvalidInput => record.error(error),
            _ => error.into(),
        };
        let Some(columns) = &self.columns else {
            let row = record.raw().strip_suffix(b"\r").unwrap_or(record.raw());
            let (before, old, after) = match record.splice()? {
                Some(splice) => {
                    (splice.before, splice.old, &row[splice.before.len() + splice.old.len()..])
                }
                None => {
                    let (raw, parser) = Whole::parsed(record.whole)?;
                    out.write_all(parser.without_padding(raw))?;
                    (&[self.separator][..], &[][..], &[][..])
                }
            };
            let new = record.edit().map(|(_, new)| cell(new)).unwrap_or_default();
            if !old.starts_with(b"\"") {
                self.check_start(&new).map_err(located)?;
            }
            out.write_all(before)?;
            // The last column of plain TSV may be a text with tabs in it.
            match !self.has_quoting && old.contains(&b'\t') && !new.contains(&b'\n') {
                true => out.write_all(&new)?,
                false => self.write_cell(&new, old.starts_with(b"\""), out).map_err(located)?,
            }
            out.write_all(after)?;
            // Without a header, a row keeps its own CR.
            return Ok(out.write_all(if self.header.is_empty() {
                &record.raw()[row.len()..]
            } else {
                &[]
            })?);
        };
        let mut row = vec![Value::Null; columns.len()];
        record.for_each_field(|name, value| {
            let column = columns
                .get(name)
                .ok_or_else(|| record.error("it has changed since it was read"))?;
            if !matches!(value, Value::Null) {
                row[*column] = value;
            }
            Ok(())
        })?;
        for (at, value) in row.iter().enumerate() {
            out.write_all(&[self.separator][..at.min(1)])?;
            // Quotes tell an empty text from null, and keep a row of one cell from being blank.
            let text = cell(value);
            let must_quote = text.is_empty() && (row.len() == 1 || !matches!(value, Value::Null));
            self.check_start(&text).map_err(located)?;
            self.write_cell(&text, must_quote, out).map_err(located)?;
        }
        Ok(())
    }

    /// Refuses a cell that a reader of plain TSV with a header would take to be in quotes.
    #[inline]
    fn check_start(&self, text: &[u8]) -> io::Result<()> {
        match text {
            [b'"', inside @ ..]
                if !self.has_quoting
                    && !self.header.is_empty()
                    && closing_quote(inside).is_none_or(|end| end == inside.len()) =>
            {
                let why = "a cell of this TSV file cannot start with a quote; name the output .csv";
                Err(io::Error::new(io::ErrorKind::InvalidInput, why))
            }
            _ => Ok(()),
        }
    }

    fn write_cell(&self, text: &[u8], must_quote: bool, out: &mut dyn Write) -> io::Result<()> {
        let would_end = memchr::memchr3(self.separator, b'\n', b'\r', text).is_some();
        if would_end && !self.has_quoting {
            let why =
                "a cell of this TSV file cannot hold a tab or a line break; name the output .csv";
            return Err(io::Error::new(io::ErrorKind::InvalidInput, why));
        } else if !self.has_quoting || !(must_quote || would_end || text.contains(&b'"')) {
            return out.write_all(text);
        }
        // Each piece ends in a quote, and the quote before the next piece doubles that.
        for piece in text.split_inclusive(|&byte| byte == b'"') {
            out.write_all(b"\"")?;
            out.write_all(piece)?;
        }
        out.write_all(if text.is_empty() || text.ends_with(b"\"") { b"\"\"" } else { b"\"" })
    }
}

/// Whether `value` can be a cell of TSV only in quotes.
pub(crate) fn needs_quotes_in_tsv(value: &Value<'_>) -> bool {
    let text = if value.is_number() { Cow::default() } else { cell(value) };
    text.starts_with(b"\"") || memchr::memchr3(b'\t', b'\n', b'\r', &text).is_some()
}

/// A value's text in a table. Floats, lists, objects and binary data are spelled as in JSON.
fn cell<'a>(value: &'a Value<'_>) -> Cow<'a, [u8]> {
    let json = || {
        let mut json = Vec::new();
        value.write_json(&mut json).expect("a `Vec` takes all bytes");
        json
    };
    match value {
        Value::Bytes(_) => Value::of_json(&json()).text().into_owned().into(),
        Value::Float(_) | Value::Float32(_) | Value::List(_) | Value::Object(_) => json().into(),
        _ => value.text(),
    }
}
