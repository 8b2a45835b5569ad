//! Which format records are written in, and what a file of them has beside the records.

use std::path::Path;
use std::sync::Arc;

use super::encoder::{Encoding, RecordEncoder};
use super::json::JsonRules;
use super::table::TableWriter;
use crate::io::compression::Compression;
use crate::io::format::{Format, Header};
use crate::io::output::compression::is_compressed;
use crate::io::output::content::Content;
use crate::io::parquet::WriterPlan;
use crate::memory::Share;
use crate::{Error, Result};

/// The shape of an output of whole records.
pub(crate) enum OutputLayout {
    /// Records as they were, each with this ending.
    Verbatim(&'static str),
    Table(Arc<TableWriter>),
    /// An object on each line, and around them the brackets and commas of an array if `is_array`.
    Json {
        rules: JsonRules,
        is_array: bool,
    },
    Parquet(WriterPlan),
}

impl OutputLayout {
    /// The encoder for a job under this `cap`.
    pub fn encoder(&self, cap: usize) -> RecordEncoder {
        let encoding = match self {
            Self::Verbatim(ending) => Encoding::Verbatim(ending),
            Self::Table(table) => Encoding::Table(table.clone()),
            Self::Json { rules, .. } => Encoding::Json(*rules),
            Self::Parquet(plan) => Encoding::Parquet(plan.template.rows),
        };
        RecordEncoder { encoding, largest: Share::RECORD.of(cap) }
    }

    /// The memory that this takes.
    pub fn memory(&self) -> usize {
        match self {
            Self::Verbatim(_) | Self::Json { .. } => 0,
            Self::Table(table) => table.memory(),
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

/// The format that an output called `name` has, if the input's `first` file is this one.
pub(crate) fn output_format(first: &Header, name: Option<&Path>) -> Result<Format> {
    let (own, input, name) = (first.format, &first.first_file, name.unwrap_or(Path::new("")));
    let named = (Content::of_name(name), Format::of_name(name));
    let is_written = !matches!(own, Format::Trec | Format::Html | Format::Text);
    let is_text =
        is_compressed(name) || name.extension().is_some_and(|it| it.eq_ignore_ascii_case("txt"));
    let has_ending = |ending: &&str| {
        let plain = Format::uncompressed_name(name).map(Path::new);
        plain.and_then(Path::extension).is_some_and(|it| it.eq_ignore_ascii_case(ending))
    };
    // Lines may be those of such a file.
    let markup = ["xml", "yaml", "yml", "toml"].into_iter().find(has_ending);
    let why = match named {
        _ if let Some(markup) = markup.filter(|_| own != Format::Lines) => {
            format!(
                "{} is named like {}, which is not written",
                name.display(),
                markup.to_uppercase()
            )
        }
        // Under --format, a text file's name may not be its format's. An output may be named like it.
        _ if is_written
            && own != Format::Parquet
            && named == (Content::of_name(input), Format::of_name(input)) =>
        {
            return Ok(own);
        }
        // People call any lines with columns TSV.
        (Some(Content::Tsv), _) if own == Format::Lines => return Ok(own),
        (Some(Content::Parquet), _) if is_compressed(name) => {
            format!("Parquet compresses its own pages, so {} needs another ending", name.display())
        }
        (Some(Content::Parquet), _) => return Ok(Format::Parquet),
        (Some(_), Some(named)) => return Ok(named),
        (Some(other), None) => {
            format!("{} is named like {other}, which is not written", name.display())
        }
        (None, Some(other)) if other != own => {
            format!("{} is named like {other}, which is not written", name.display())
        }
        _ if !is_written => format!("{} is read as {own}, which is not written", input.display()),
        _ if own == Format::Parquet && is_text => {
            format!("the records are Parquet, so {} needs another ending", name.display())
        }
        _ => return Ok(own),
    };
    Err(Error::invalid(why).hint("any records can be written as .jsonl, .csv, .tsv or .parquet"))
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
