//! The first rows of a table, cut into cells, and the separator that they show.

use std::cmp::Reverse;

use super::spec::Head;
use super::table_shape::{trim_row, values};
use super::wanted::{ID_NAMES, TEXT_NAMES, Wanted};
use crate::io::csv;
use crate::io::field::{column_number, same_name};
use crate::io::framing::{Framing, without_bom};

/// How many rows are looked at, and among how many of those the header may be.
const ROWS: usize = 100;
pub(super) const HEADER_ROWS: usize = 20;

pub(super) const SEPARATORS: [u8; 4] = *b",;\t|";

pub(super) struct TopRow<'a> {
    pub bytes: &'a [u8],
    /// Where it ends in the file.
    pub end: usize,
    pub cells: Vec<String>,
}

impl TopRow<'_> {
    pub fn has<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> bool {
        names.into_iter().any(|name| self.cells.iter().any(|cell| same_name(cell, name)))
    }

    /// Whether it names a field that the user did, or both an id and a text.
    pub fn has_known_names(&self, wanted: &Wanted) -> bool {
        self.has(wanted.named().filter(|name| column_number(name).is_none()))
            || self.has_usual_names()
    }

    fn has_usual_names(&self) -> bool {
        self.has(ID_NAMES) && self.has(TEXT_NAMES)
    }

    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.trim().is_empty()).count()
    }
}

/// The first rows of a table under one way to cut it.
pub(super) struct TopRows<'a> {
    pub framing: Framing,
    /// The rows that are not blank, from the one that may be the header on.
    pub rows: Vec<TopRow<'a>>,
    /// Whether a title lies above them.
    pub is_titled: bool,
}

impl<'a> TopRows<'a> {
    pub fn new(head: &'a Head, framing: Framing) -> Self {
        let lines = head.whole_lines();
        let mut end = lines.len() - without_bom(lines).len();
        let all = framing.split(&lines[end..]).filter_map(|bytes| {
            end += bytes.len();
            (!framing.is_blank(bytes)).then(|| TopRow {
                bytes,
                end,
                cells: values(bytes, framing.separator()),
            })
        });
        // A wide table's cells would take many times its bytes.
        let mut cells = 0;
        let mut rows = Vec::new();
        for row in all.take(ROWS) {
            cells += row.cells.len();
            rows.push(row);
            if cells > 10_000 && rows.len() > 2 {
                break;
            }
        }
        let is_titled = |&at: &usize| {
            let is_narrower = |above: &TopRow| above.filled() < rows[at].filled();
            rows[at].has_known_names(head.wanted) && rows[..at].iter().all(is_narrower)
        };
        let searched =
            if head.wanted.header == Some(false) { 0 } else { rows.len().min(HEADER_ROWS) };
        let titles = (0..searched).find(is_titled).unwrap_or(0);
        rows.drain(
            ..titles.max(usize::from(
                rows.first().is_some_and(|row| named_separator(row.bytes).is_some()),
            )),
        );
        Self { framing, rows, is_titled: titles > 0 }
    }

    /// The top of a CSV file, under the separator that gives the most rows the first one's width.
    pub fn of_csv(head: &'a Head) -> Result<Self, String> {
        let first_line =
            without_bom(head.bytes).split(|&byte| byte == b'\n').next().unwrap_or_default();
        let separators = named_separator(first_line).map_or(SEPARATORS.into(), |named| vec![named]);
        let top = |separator| Self::new(head, Framing::Csv { separator, terminator: b'\n' });
        let mut ranked =
            Vec::from_iter(separators.into_iter().map(|it| (top(it).rank(head.wanted), it)));
        ranked.sort_by_key(|&(rank, _)| Reverse(rank));
        match ranked[..] {
            [(best @ Some(_), first), (next, second), ..] if next == best => Err(format!(
                "its separator may be {:?} or {:?}; say which in a first line such as sep=;",
                char::from(first),
                char::from(second)
            )),
            _ => Ok(top(ranked[0].1)),
        }
    }

    /// How well the separator fits, unless the first row lacks it.
    fn rank(&self, wanted: &Wanted) -> Option<(bool, usize, usize)> {
        let first = self.rows.first().filter(|first| first.cells.len() > 1)?;
        Some((first.has_known_names(wanted), self.agreeing(), first.cells.len()))
    }

    /// How many rows are as wide as the first, with quotes only around cells.
    pub fn agreeing(&self) -> usize {
        let separator = self.framing.separator().unwrap_or(b'\t');
        let agrees = |row: &&TopRow| {
            row.cells.len() == self.rows[0].cells.len()
                && csv::quotes_enclose_cells(trim_row(row.bytes), separator)
        };
        self.rows.iter().filter(agrees).count()
    }

    /// A row below the first that is plainly the header, though the rows above it are no title.
    pub fn misplaced_header(&self) -> Option<&TopRow<'a>> {
        self.rows.iter().take(HEADER_ROWS).skip(1).find(|row| row.has_usual_names())
    }
}

/// The separator of a CSV file whose first `rows` these are, for readers that have no corpus.
pub(crate) fn separator_of(rows: &[u8], is_all: bool) -> Option<u8> {
    let head =
        Head { bytes: rows, is_all, name: "", wanted: &Wanted::default(), is_asked_for: true };
    TopRows::of_csv(&head).ok()?.framing.separator()
}

/// The separator in Excel's line `sep=;`.
fn named_separator(line: &[u8]) -> Option<u8> {
    if let [b's', b'e', b'p', b'=', separator] = trim_row(line) { Some(*separator) } else { None }
}
