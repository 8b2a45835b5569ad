//! The bytes that stand for a record between a mapper and a record writer.

use std::fmt::{self, Display};
use std::io::Write;

use super::parquet_row;
use crate::io::capped::Capped;
use crate::io::format::Format;
use crate::io::parquet::{self, RowOrigin};
use crate::io::record::Record;
use crate::io::whole::Whole;
use crate::memory::Share;
use crate::size::Size;
use crate::{Error, Result};

/// Turns records into the bytes of one [`RecordWriter`](crate::corpus::RecordWriter)'s format.
#[derive(Clone, Copy, Debug)]
pub struct RecordEncoder {
    pub(super) encoding: Encoding,
    /// The most bytes that a record's JSON may take.
    pub(super) largest: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Encoding {
    /// A line as it was.
    Line,
    /// A table's row, with the header's line ending. Readers refuse a file that mixes them.
    Row { ending: &'static str },
    /// An object on one line, as it was if it was one. `converts` says that some may not be.
    Json { converts: bool },
    /// A row of the corpus's Parquet template.
    Parquet(RowOrigin),
}

impl RecordEncoder {
    /// The bytes for a mapper to emit. They are the record's own, unless it has to be made JSON,
    /// which happens in `spare`.
    #[inline]
    pub fn encode<'a>(&self, record: &Record<'a>, spare: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        let (raw, _) = Whole::parsed(record.whole)?;
        match self.encoding {
            Encoding::Line | Encoding::Json { converts: false } => Ok(raw),
            Encoding::Parquet(RowOrigin::Copied) if record.edit().is_none() => Ok(raw),
            Encoding::Parquet(_) => parquet_row::encode(record, spare, self.largest),
            Encoding::Row { .. } => Ok(raw.strip_suffix(b"\r").unwrap_or(raw)),
            Encoding::Json { converts: true } => {
                if record.format() == Some(Format::Json) && memchr::memchr(b'\n', raw).is_none() {
                    return Ok(raw);
                }
                let mut json = Capped::new(spare, self.largest);
                record.write_json(&mut json)?;
                json.finish().map_err(|len| {
                    let place =
                        record.error(format_args!("a record of {} as JSON", Size(len as u64)));
                    Error::memory(place, Share::RECORD.cap_for(len))
                })
            }
        }
    }

    /// Writes what [`encode`](Self::encode) gave to a reducer's output.
    #[inline]
    pub fn write(&self, encoded: &[u8], out: &mut impl Write) -> Result<()> {
        let ending = match self.encoding {
            Encoding::Line | Encoding::Json { .. } => "\n",
            Encoding::Row { ending } => ending,
            Encoding::Parquet(_) => out.write_all(&parquet::frame(encoded)).map(|()| "")?,
        };
        out.write_all(encoded)?;
        Ok(out.write_all(ending.as_bytes())?)
    }

    /// Whether all the records have the same columns.
    pub(crate) fn has_one_header(&self) -> bool {
        matches!(self.encoding, Encoding::Row { .. } | Encoding::Parquet(RowOrigin::Copied))
    }

    /// How many copies of a record `spare` may hold, for
    /// [`Job::record_copies`](crate::mapreduce::Job::record_copies).
    pub fn copies(&self) -> usize {
        match self.encoding {
            Encoding::Json { converts: true } | Encoding::Parquet(RowOrigin::Recast) => 1,
            // A text is unescaped before it joins the row.
            Encoding::Parquet(RowOrigin::Shredded) => 2,
            _ => 0,
        }
    }
}

/// Names the format, for [`Job::setting`](crate::mapreduce::Job::setting).
impl Display for RecordEncoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.encoding {
            Encoding::Line => "lines",
            Encoding::Row { .. } => "a table",
            Encoding::Json { .. } => "JSON",
            Encoding::Parquet(_) => "Parquet",
        })
    }
}
