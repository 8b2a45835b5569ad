//! What files must have in common for their records to be written as one file.

use std::path::PathBuf;

use super::registry::Format;
use super::table_shape::{Further, TableShape, values};
use crate::io::compression::Compression;
use crate::io::entry::{Entry, Unit};
use crate::io::framing::Framing;

/// The format of a file, and its header.
#[derive(Clone, Debug)]
pub(crate) struct Header {
    pub format: Format,
    /// A table's header row less its LF, which is empty if it has none.
    pub bytes: Vec<u8>,
    /// The separator of a table with CSV's quoting.
    pub separator: Option<u8>,
    /// What the cells beyond a table's columns are.
    pub further: Further,
    pub first_file: PathBuf,
    pub compression: Option<Compression>,
    /// Whether the file is a table with nothing in it, which agrees with any header.
    pub is_empty_file: bool,
    /// Whether it is one JSON array.
    pub is_array: bool,
}

impl Header {
    pub fn of(entry: &Entry) -> Self {
        let separator = entry.framing().and_then(Framing::separator);
        Self {
            format: Format::of_entry(entry),
            bytes: entry.layout.header.clone(),
            separator,
            further: match Format::of_entry(entry).is_table() {
                true => TableShape::of(entry).further,
                false => Further::Malformed,
            },
            first_file: entry.shown().to_string().into(),
            compression: entry.compression,
            is_empty_file: entry.layout.unit == Unit::Empty,
            is_array: Format::of_entry(entry) == Format::Json && entry.layout.detail == b"[",
        }
    }

    /// The names of a table's columns, if it has a header.
    pub fn names(&self) -> Vec<String> {
        if self.bytes.is_empty() { Vec::new() } else { values(&self.bytes, self.separator) }
    }

    /// What `other` has that is different, if anything.
    pub fn difference(&self, other: &Self) -> Option<String> {
        if self.format != other.format {
            Some(format!("the formats {} and {}", self.format, other.format))
        } else if other.is_empty_file {
            None
        } else if self.separator != other.separator {
            Some("different separators or quoting".into())
        } else {
            (self.names() != other.names()).then(|| "different headers".into())
        }
    }
}
