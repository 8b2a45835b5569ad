//! The shape of a table's rows, and their cells.

use std::ops::Range;

use memchr::memchr_iter;
use serde::{Deserialize, Serialize};

use crate::io::csv;
use crate::io::entry::Entry;

/// As many as a spreadsheet has.
pub(crate) const MAX_COLUMNS: usize = 16_384;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct TableShape {
    /// The separator of a file with CSV's quoting. TSV, which has none, has `None`.
    pub separator: Option<u8>,
    /// The fewest cells that a row has.
    pub width: usize,
    pub further: Further,
    /// Whether a TSV file is watched for cells that are in quotes over several lines.
    pub watches_quotes: bool,
    /// Whether only some cells, or the lack of any quote, have shown what a quote means in a TSV
    /// file. A cell that shows the opposite is then an error.
    pub quoting_is_guessed: bool,
    /// Whether a title above the header is left out.
    pub is_titled: bool,
    /// Whether the first row is a record only because of the columns that the user chose.
    pub is_guessed: bool,
}

impl TableShape {
    pub fn of(entry: &Entry) -> Self {
        serde_json::from_slice(&entry.layout.detail).unwrap_or_default()
    }
}

/// What the cells beyond a table's width are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Further {
    /// Part of the last one.
    Text,
    /// Columns like the others.
    Cells,
    #[default]
    Malformed,
}

/// `row` less its line ending.
#[inline]
pub(super) fn trim_row(row: &[u8]) -> &[u8] {
    let row = row.strip_suffix(b"\n").unwrap_or(row);
    row.strip_suffix(b"\r").unwrap_or(row)
}

/// Reports where each cell of `row`, which has no line ending, lies with its quotes.
#[inline]
pub(super) fn split(row: &[u8], separator: Option<u8>, mut cell: impl FnMut(Range<usize>)) {
    if let Some(separator) = separator {
        return csv::cell_ranges(row, separator).for_each(cell);
    }
    let mut start = 0;
    for end in memchr_iter(b'\t', row).chain([row.len()]) {
        cell(start..end);
        start = end + 1;
    }
}

/// The values of the cells of `row`, or of as many as show that there are too many.
pub(crate) fn values(row: &[u8], separator: Option<u8>) -> Vec<String> {
    let mut values = Vec::new();
    split(trim_row(row), separator, |cell| {
        if values.len() <= MAX_COLUMNS {
            let mut value = row[cell].to_vec();
            let len = separator.map_or(value.len(), |_| csv::unquote_in_place(&mut value));
            values.push(String::from_utf8_lossy(&value[..len]).into_owned());
        }
    });
    values
}
