//! The layout of a TSV or CSV file without a header.

use std::cmp::Reverse;

use super::spec::Head;
use super::table_shape::{Doubt, Further, MAX_COLUMNS, Shape, trim_row};
use super::top_rows::{Row, SEPARATORS, names, quoted, rows};
use super::wanted::Wanted;
use crate::io::csv;
use crate::io::entry::{Layout, Unit};
use crate::io::field::{column_number, same_name};

/// How many rows show the separator of a file without a header.
const SAMPLED_ROWS: usize = 100;

/// The layout of a TSV file without a header, whose fields are `id` and `text`, or numbers.
pub(super) fn tsv(head: &Head, doubt: Option<Doubt>) -> Result<Layout, String> {
    let wanted = head.wanted;
    let id = wanted.id.as_deref().and_then(column_number).unwrap_or(0);
    let last_text = wanted.text.iter().filter_map(|name| column_number(name)).max();
    let (last, further) = match last_text {
        None if id > 0 && wanted.needs_text => {
            return Err("with the id in another column, give --text-field too".into());
        }
        None => {
            (usize::from(wanted.needs_text), if id > 0 { Further::Cells } else { Further::Text })
        }
        Some(last) => (last, Further::Cells),
    };
    let (width, watches_quotes) = (last.max(id).saturating_add(1), !head.is_asked_for);
    let shape = Shape { separator: None, width, further, watches_quotes, doubt };
    Ok(Layout { unit: Unit::Framed(head.lines()), detail: shape.pack()?, ..Layout::default() })
}

/// The layout of a CSV file without a header, whose rows are all as wide as the first.
pub(super) fn csv(head: &Head) -> Result<Layout, String> {
    let separator = steadiest_separator(head)?;
    let (wanted, framing) = (head.wanted, quoted(separator));
    check_unnamed(wanted)?;
    let width = match rows(head, framing).next() {
        Some(first) => first.cells.len(),
        None if head.is_all => return Ok(Layout::default()),
        None => return Err(format!("its first {} KiB hold no whole row", Head::BYTES >> 10)),
    };
    let mut columns = wanted.named().filter_map(column_number);
    if let Some(column) = columns.find(|&column| column >= width) {
        return Err(format!(
            "its first row has {width} cells, so there is no column {}",
            column + 1
        ));
    } else if wanted.needs_text && wanted.text.is_empty() && (width != 2 || wanted.id.is_some()) {
        return Err("say which column has the text, by its number, with --text-field".into());
    } else if width > MAX_COLUMNS {
        return Err(format!("a table may have at most {MAX_COLUMNS} columns"));
    }
    let shape = Shape { separator: Some(separator), width, ..Shape::default() };
    Ok(Layout { unit: Unit::Framed(framing), detail: shape.pack()?, ..Layout::default() })
}

/// The separator under which the most rows are as wide as the first, with quotes only around cells.
fn steadiest_separator(head: &Head) -> Result<u8, String> {
    let agreeing = |separator| {
        let rows = Vec::from_iter(rows(head, quoted(separator)).take(SAMPLED_ROWS));
        let width = rows.first().map_or(0, |first| first.cells.len());
        let agrees = |row: &&Row| {
            row.cells.len() == width && csv::quotes_enclose_cells(trim_row(row.bytes), separator)
        };
        // One that the first row lacks is the last resort.
        if width > 1 { 1 + rows.iter().filter(agrees).count() } else { 0 }
    };
    let mut ranked = SEPARATORS.map(|separator| (agreeing(separator), separator));
    ranked.sort_by_key(|&(agreeing, _)| Reverse(agreeing));
    match ranked {
        [(most @ 1.., first), (next, second), ..] if next == most => Err(format!(
            "its separator may be {:?} or {:?}, and only a header could show which",
            char::from(first),
            char::from(second)
        )),
        [(_, separator), ..] => Ok(separator),
    }
}

/// Refuses a field that only a header could name.
pub(super) fn check_unnamed(wanted: &Wanted) -> Result<(), String> {
    match names(wanted).find(|name| !same_name(name, "id") && !same_name(name, "text")) {
        Some(name) => Err(format!("under --no-header, give the number of the column {name:?}")),
        None => Ok(()),
    }
}
