//! Which format records are written in, and what a file of them has beside the records.

use std::path::Path;

use super::encoder::{Encoding, RecordEncoder};
use crate::io::compression::Compression;
use crate::io::format::{Format, Header};
use crate::io::output::compression::is_compressed;
use crate::io::output::content::Content;
use crate::io::parquet::WriterPlan;
use crate::memory::Share;
use crate::{Error, Result};

/// The shape of an output of whole records.
pub(crate) enum Layout {
    Lines,
    /// Rows under this header, which has a final CR if its file's lines do.
    Table(Vec<u8>),
    /// An object on each line, and around them the brackets and commas of an array if `is_array`.
    Json {
        converts: bool,
        is_array: bool,
    },
    Parquet(WriterPlan),
}

impl Layout {
    /// The encoder for a job under this `cap`.
    pub fn encoder(&self, cap: usize) -> RecordEncoder {
        let encoding = match self {
            Self::Lines => Encoding::Line,
            Self::Table(header) => {
                Encoding::Row { ending: if header.ends_with(b"\r") { "\r\n" } else { "\n" } }
            }
            Self::Json { converts, .. } => Encoding::Json { converts: *converts },
            Self::Parquet(plan) => Encoding::Parquet(plan.template.rows),
        };
        RecordEncoder { encoding, largest: Share::RECORD.of(cap) }
    }

    /// The memory that this takes.
    pub fn memory(&self) -> usize {
        match self {
            Self::Lines | Self::Json { .. } => 0,
            Self::Table(header) => header.len(),
            Self::Parquet(plan) => plan.template.memory(),
        }
    }

    /// The memory that a file takes while it is written.
    pub fn writer_memory(&self) -> usize {
        match self {
            Self::Parquet(plan) => plan.memory,
            _ => 0,
        }
    }
}

/// Whether an output called `name` takes records like the `first` file's as JSON. Otherwise it
/// takes them as they are: any other change of format is refused.
pub(crate) fn is_json(first: &Header, name: Option<&Path>) -> Result<bool> {
    let refuse = |error: Error| error.hint("any records can be written as .jsonl");
    let (named, input) = (name.and_then(Content::of_name), &first.first_file);
    let own = match first.format {
        Format::Json => Content::Json,
        Format::Parquet => Content::Parquet,
        Format::Tsv => Content::Tsv,
        Format::Csv => Content::Csv,
        Format::Lines => Content::Text,
        _ if named == Some(Content::Json) => return Ok(true),
        format => {
            let why = format_args!("{} is read as {format}, which is not written", input.display());
            return Err(refuse(Error::invalid(why)));
        }
    };
    let Some(name) = name else { return Ok(own == Content::Json) };
    // Under --format, a text file's name may not be its format's. An output may be named like it.
    if own != Content::Parquet
        && named == Content::of_name(input)
        && Format::of_name(name) == Format::of_name(input)
    {
        return Ok(own == Content::Json);
    } else if named == Some(Content::Json) {
        return Ok(true);
    }
    own.check(name).map_err(refuse)?;
    let is_text =
        is_compressed(name) || name.extension().is_some_and(|it| it.eq_ignore_ascii_case("txt"));
    if matches!(Format::of_name(name), Some(Format::Trec | Format::Html))
        || (own == Content::Parquet && is_text)
    {
        let why = format_args!("the records are {own}, so {} needs another ending", name.display());
        return Err(refuse(Error::invalid(why)));
    }
    Ok(own == Content::Json)
}

/// The ending of parts that are like the `first` file. A compression that is not written becomes zstd.
pub(crate) fn default_suffix(first: &Header) -> String {
    let name = Path::new(first.first_file.file_name().unwrap_or_default());
    let plain = if Compression::of_name(name).is_some() { &name.with_extension("") } else { name };
    let is_word = |it: &&str| it.bytes().all(|byte| byte.is_ascii_alphabetic());
    let extension = plain.extension().and_then(|it| it.to_str()).filter(is_word);
    let extension = match first.format {
        Format::Parquet => "parquet",
        Format::Trec | Format::Html | Format::Text => "jsonl",
        Format::Json => extension.unwrap_or("jsonl"),
        Format::Lines => extension.unwrap_or("txt"),
        table => extension.unwrap_or(table.name()),
    };
    let compression =
        first.compression.map_or("", |it| if it.suffix() == "gz" { ".gz" } else { ".zst" });
    format!(".{extension}{compression}")
}
