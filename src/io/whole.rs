//! What lies behind a record's id and text: its bytes, their parser and their place.

use std::fmt;

use super::entry::Entry;
use super::field::Field;
use super::field_rules::FieldRules;
use super::format::{Format, Parser};
use crate::disk::Disk;
use crate::value::Value;
use crate::{Error, Result};

/// Where a record is in its file.
#[derive(Clone, Copy)]
pub(crate) enum At {
    /// The record is the file.
    File,
    /// A byte offset, and its line if that is known.
    Offset(u64, Option<u64>),
    /// A Parquet row, from 0.
    Row(u64),
}

impl At {
    pub fn offset(self) -> u64 {
        match self {
            Self::File => 0,
            Self::Offset(offset, _) | Self::Row(offset) => offset,
        }
    }

    /// Names the place for a message, by its line if that is known or lies within `reach` bytes.
    pub fn locate(self, disk: &Disk, entry: &Entry, reach: u64) -> String {
        let file = entry.shown();
        match self {
            Self::File => file.to_string(),
            Self::Row(row) => format!("{file}, row {}", row + 1),
            Self::Offset(offset, line) => {
                match line.or_else(|| (offset <= reach).then(|| entry.line_at(disk, offset))?) {
                    Some(line) => format!("{file}:{line}"),
                    None => format!("{file}, byte {offset}"),
                }
            }
        }
    }
}

/// Where a record's `data` comes from.
#[derive(Clone, Copy)]
pub(crate) enum TextSource<'a> {
    /// The record has none of the fields of a text.
    Absent,
    Field(&'a Field),
    /// Several fields, a list, markup, or nothing, since the text is empty.
    Other,
}

/// A record as its file has it.
#[derive(Clone, Copy)]
pub(crate) struct Whole<'a> {
    pub format: Format,
    /// The record's bytes and the parser that has just seen them, if the job has asked for fields.
    pub parsed: Option<(&'a [u8], &'a dyn Parser)>,
    pub rules: &'a FieldRules,
    /// A value that the job has put in a field.
    pub edit: Option<(&'a Field, &'a Value<'a>)>,
    pub text_source: TextSource<'a>,
    pub place: Option<(&'a Disk, &'a Entry, At)>,
    pub id_is_made_up: bool,
    /// Whether this is a piece of a long text, and not the last.
    pub continues: bool,
}

impl<'a> Whole<'a> {
    /// The bytes and the parser of `whole`, or else the reason why a record has no fields.
    #[inline]
    pub fn parsed(whole: Option<&Self>) -> Result<(&'a [u8], &'a dyn Parser)> {
        whole.and_then(|whole| whole.parsed).ok_or_else(|| {
            Error::invalid("this record has no fields to ask for")
                .hint("open a Corpus with Options::field or Options::whole_records")
        })
    }
}

impl fmt::Debug for Whole<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Whole").field("format", &self.format).finish_non_exhaustive()
    }
}
