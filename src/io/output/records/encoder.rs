//! The bytes that stand for a record between a mapper and a record writer.

use std::fmt::{self, Display};
use std::io::Write;
use std::sync::Arc;

use super::json::JsonRules;
use super::parquet_row;
use super::table::TableWriter;
use crate::io::capped::Capped;
use crate::io::format::Format;
use crate::io::parquet::{self, RowOrigin};
use crate::io::record::Record;
use crate::memory::Share;
use crate::size::Size;
use crate::{Error, Result};

pub(crate) const WARC_ENDING: &str = "\r\n\r\n";

/// Turns records into the bytes of one [`RecordWriter`](crate::corpus::RecordWriter)'s format.
#[derive(Clone, Debug)]
pub struct RecordEncoder {
    pub(super) encoding: Encoding,
    /// The most bytes that a converted record may take.
    pub(super) largest: usize,
}

#[derive(Clone, Debug)]
pub(super) enum Encoding {
    /// A line or a WARC record as it was, and then this ending.
    Verbatim(&'static str),
    Table(Arc<TableWriter>),
    Json(JsonRules),
    /// A row of the corpus's Parquet template.
    Parquet(RowOrigin),
}

impl RecordEncoder {
    /// The bytes for a mapper to emit. They are the record's own, unless it is converted or has been
    /// [changed](Record::with_field), which happens in `spare`.
    #[inline]
    pub fn encode<'a>(&self, record: &Record<'a>, spare: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        if let Some(own) = self.own_bytes(record) {
            return Ok(own);
        } else if let Encoding::Parquet(_) = self.encoding {
            return parquet_row::encode(record, spare, self.largest);
        }
        let mut converted = Capped::new(spare, self.largest);
        self.convert(record, &mut converted)?;
        converted.finish().map_err(|len| {
            let place = record.error(format_args!("a record of {} as {self}", Size(len as u64)));
            Error::memory(place, Share::RECORD.cap_for(len))
        })
    }

    /// Writes what [`encode`](Self::encode) gave to a reducer's output.
    #[inline]
    pub fn write(&self, encoded: &[u8], out: &mut impl Write) -> Result<()> {
        if let Encoding::Parquet(_) = self.encoding {
            out.write_all(&parquet::frame(encoded))?;
            return Ok(out.write_all(encoded)?);
        }
        out.write_all(encoded)?;
        Ok(out.write_all(self.ending().as_bytes())?)
    }

    /// Does both. Text goes straight to `out`, so only a Parquet row may need `spare`.
    #[inline]
    pub(crate) fn encode_to(
        &self,
        record: &Record<'_>,
        spare: &mut Vec<u8>,
        out: &mut impl Write,
    ) -> Result<()> {
        match self.own_bytes(record) {
            Some(own) => self.write(own, out),
            None if let Encoding::Parquet(_) = self.encoding => {
                self.write(self.encode(record, spare)?, out)
            }
            None => self.convert(record, out).and_then(|()| self.write(&[], out)),
        }
    }

    /// The record's bytes, if they can be written as they are.
    #[inline]
    fn own_bytes<'a>(&self, record: &Record<'a>) -> Option<&'a [u8]> {
        let raw = record.raw();
        match &self.encoding {
            _ if record.edit().is_some() => None,
            Encoding::Table(table) if table.converts() => None,
            // Readers refuse a table whose rows end in different ways, so all end as the header does.
            Encoding::Table(table) if !table.header.is_empty() => {
                Some(raw.strip_suffix(b"\r").unwrap_or(raw))
            }
            Encoding::Json(rules) if rules.converts => {
                let is_json = record.format() == Some(Format::Json) && !rules.selects;
                (is_json && memchr::memchr(b'\n', raw).is_none()).then_some(raw)
            }
            Encoding::Parquet(RowOrigin::Recast | RowOrigin::Shredded) => None,
            _ => Some(raw),
        }
    }

    fn convert(&self, record: &Record<'_>, out: &mut dyn Write) -> Result<()> {
        match &self.encoding {
            Encoding::Json(rules) => rules.write(record, out),
            Encoding::Table(table) => table.write(record, out),
            _ => {
                self.check_edits()?;
                let Some(splice) = record.splice()? else {
                    return Err(record.error("a line has only a text; name the output .jsonl"));
                };
                let text = splice.new.text();
                if text.contains(&b'\n') {
                    return Err(record.error("a line cannot hold a line break"));
                }
                let parts = [splice.before, &text, splice.after];
                Ok(parts.iter().try_for_each(|part| out.write_all(part))?)
            }
        }
    }

    #[inline]
    fn ending(&self) -> &'static str {
        match &self.encoding {
            Encoding::Verbatim(ending) => ending,
            Encoding::Table(table) => table.ending,
            Encoding::Json(_) => "\n",
            Encoding::Parquet(_) => "",
        }
    }

    /// Refuses a format in which no record can be changed.
    pub(crate) fn check_edits(&self) -> Result<()> {
        match self.encoding {
            Encoding::Verbatim(WARC_ENDING) => {
                Err(Error::invalid("a web archive's pages cannot be changed and stay WARC")
                    .hint("name the output .jsonl, .csv, .tsv or .parquet"))
            }
            _ => Ok(()),
        }
    }

    /// Whether all the records have the same columns.
    pub(crate) fn has_one_header(&self) -> bool {
        match &self.encoding {
            Encoding::Table(table) => !table.converts(),
            encoding => matches!(encoding, Encoding::Parquet(RowOrigin::Copied)),
        }
    }

    /// How many copies of a record `spare` may hold, for
    /// [`Job::record_copies`](crate::mapreduce::Job::record_copies).
    pub fn copies(&self) -> usize {
        match &self.encoding {
            Encoding::Table(table) => table.converts().into(),
            Encoding::Json(rules) => rules.converts.into(),
            Encoding::Verbatim(_) | Encoding::Parquet(RowOrigin::Copied) => 0,
            Encoding::Parquet(RowOrigin::Recast) => 1,
            // A text is unescaped before it joins the row.
            Encoding::Parquet(RowOrigin::Shredded) => 2,
        }
    }

    /// The same for [`encode_to`](Self::encode_to) of a record that has been changed.
    pub(crate) fn copies_of_edited(&self) -> usize {
        match &self.encoding {
            Encoding::Json(rules) if rules.is_from_json && !rules.selects => 0,
            // A row is put together anew, even if unchanged ones are copied.
            Encoding::Parquet(_) => self.copies().max(1),
            _ => self.copies(),
        }
    }
}

/// Names the format, for [`Job::setting`](crate::mapreduce::Job::setting).
impl Display for RecordEncoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match &self.encoding {
            Encoding::Verbatim(_) => "lines",
            Encoding::Table(table) if table.separator == b'\t' => "TSV",
            Encoding::Table(_) => "CSV",
            Encoding::Json(_) => "JSON",
            Encoding::Parquet(_) => "Parquet",
        })
    }
}
