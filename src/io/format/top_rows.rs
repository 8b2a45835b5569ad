//! The first rows of a table, cut into cells before its layout is known.

use super::spec::Head;
use super::table_shape::values;
use super::wanted::{ID_NAMES, TEXT_NAMES, Wanted};
use crate::io::field::{column_number, same_name};
use crate::io::framing::{Framing, without_bom};

/// The separators of CSV files, likeliest first.
pub(super) const SEPARATORS: [u8; 4] = *b",;\t|";

pub(super) struct Row<'a> {
    pub bytes: &'a [u8],
    pub end: usize,
    pub cells: Vec<String>,
}

impl Row<'_> {
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.trim().is_empty()).count()
    }

    pub fn has<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> bool {
        names.into_iter().any(|name| self.cells.iter().any(|cell| same_name(cell, name)))
    }

    pub fn has_usual_names(&self) -> bool {
        self.has(ID_NAMES) && self.has(TEXT_NAMES)
    }

    /// Whether it names the fields that the job has named.
    pub fn has_wanted(&self, wanted: &Wanted) -> bool {
        wanted.choose(&self.cells).is_ok() && (wanted.needs_text || self.has(names(wanted)))
    }

    /// Whether it starts with a usual name for the id, and each cell after that is one word.
    pub fn starts_with_id_name(&self) -> bool {
        matches!(&self.cells[..], [id, rest @ ..] if !rest.is_empty()
            && ID_NAMES.iter().any(|name| same_name(id, name))
            && rest.iter().all(|cell| !cell.trim().contains(' ')))
    }

    /// Whether each cell could be the name of a column.
    pub fn has_only_names(&self) -> bool {
        let is_name = |cell: &String| {
            cell.len() <= 40 && cell.trim().starts_with(|c: char| c.is_alphabetic() || c == '_')
        };
        // pandas leaves the column of its index without a name.
        self.cells.iter().skip(usize::from(self.cells[0].is_empty())).all(is_name)
    }
}

/// The fields that the user named other than by number.
pub(super) fn names(wanted: &Wanted) -> impl Iterator<Item = &str> {
    wanted.named().filter(|name| column_number(name).is_none())
}

pub(super) fn quoted(separator: u8) -> Framing {
    Framing::Csv { separator, terminator: b'\n' }
}

pub(super) fn separator(framing: Framing) -> Option<u8> {
    if let Framing::Csv { separator, .. } = framing { Some(separator) } else { None }
}

/// The rows that are not blank.
pub(super) fn rows<'a>(head: &'a Head, framing: Framing) -> impl Iterator<Item = Row<'a>> {
    let lines = head.whole_lines();
    let mut end = lines.len() - without_bom(lines).len();
    framing.split(&lines[end..]).filter_map(move |bytes| {
        end += bytes.len();
        let cells = || values(bytes, separator(framing));
        (!framing.is_blank(bytes)).then(|| Row { bytes, end, cells: cells() })
    })
}
