//! What the looks of a table's first row say: that it is the header, a record or a title.

use super::spec::Head;
use super::table_shape::trim_row;
use super::top_rows::{HEADER_ROWS, SEPARATORS, TopRow, TopRows};
use super::wanted::{self, ID_NAMES, Wanted};
use crate::io::csv;
use crate::io::field::same_name;
use crate::io::framing::Framing;
use crate::value::{Value, is_marker};

/// A survey's header may hold whole questions, but a cell longer than this is a document's text.
const MAX_TITLE_BYTES: usize = 1024;

/// Whether `first` names the columns of the rows `below`, or `None` if its looks do not tell.
pub(super) fn looks_like_header(
    first: &TopRow,
    below: &[TopRow],
    is_tsv: bool,
    has_quoting: bool,
) -> Option<bool> {
    // Ids such as `d1` and `d2` show a column of ids without a name.
    let starts_with_id = has_digits(&first.cells[0])
        && below
            .first()
            .filter(|next| next.cells.len() > 1)
            .is_none_or(|next| has_digits(&next.cells[0]));
    let is_like_ids = starts_with_id
        && (below.is_empty() || column(below, 0).any(|id| have_one_pattern(id, &first.cells[0])));
    // pandas leaves the column of its index without a name.
    let names = &first.cells[usize::from(first.cells[0].is_empty())..];
    let (has_usual_name, are_names) =
        (names.iter().any(|cell| wanted::is_usual(cell)), names.iter().all(is_name));
    let is_csv_header = has_usual_name || !names.iter().any(holds_value);
    let is_quoted = |row: &TopRow| {
        let mut cells = csv::cells(trim_row(row.bytes), b'\t');
        has_quoting && cells.all(|cell| cell.starts_with(b"\"") || is_marker(cell))
    };
    let has_long_text = first.cells.iter().any(|cell| cell.len() > MAX_TITLE_BYTES);
    if ID_NAMES.iter().any(|name| same_name(&first.cells[0], name))
        || (heads_values(first, below) && !has_long_text && (below.len() > 1 || !starts_with_id))
    {
        Some(true)
    } else if !is_tsv {
        is_csv_header.then_some(true)
    } else if is_quoted(first) && ((is_csv_header && !is_like_ids) || !below.iter().all(is_quoted))
    {
        Some(true)
    } else if has_numbered_names(first, below) {
        None
    } else if starts_with_id || !are_names {
        let is_table = first.cells.len() > 2
            && !below.is_empty()
            && below.iter().all(|row| row.cells.len() == first.cells.len());
        let is_repeated = column(below, 0).any(|cell| *cell == first.cells[0]);
        (!is_table || has_long_text || is_repeated || is_like_ids || has_values_like(first, below))
            .then_some(false)
    } else if has_usual_name {
        Some(true)
    } else {
        // Two short words are an id and a text, unless one is written unlike all the cells below it.
        let style = |cell: &String| {
            (is_name(cell), cell.starts_with(char::is_uppercase), cell.contains('_'))
        };
        let stands_out = |(at, cell): (usize, &String)| {
            let cells = below.iter().filter_map(|row| row.cells.get(at));
            (at == 0 || below.len() > 1) && cells.map(style).all(|it| it != style(cell))
        };
        let is_record = first.cells.len() == 2 && !first.cells.iter().enumerate().any(stands_out);
        (below.is_empty() || is_record).then_some(false)
    }
}

/// Whether these `names` are taken as a TSV file's header without quotes around them.
/// `holds_values` says which columns have nothing but numbers and times.
pub(crate) fn is_plain_header(names: &[Vec<u8>], holds_values: &[bool]) -> bool {
    let row = |cells| TopRow { bytes: &[], end: 0, cells };
    let first = row(names.iter().map(|name| String::from_utf8_lossy(name).into_owned()).collect());
    // Text that is like an id does most to make the first row seem a record.
    let example = |at| if holds_values.get(at) == Some(&true) { "1" } else { "d1" };
    let below = [row((0..names.len()).map(|at| example(at).to_owned()).collect())];
    names.is_empty()
        || first.has_known_names(&Wanted::default())
        || looks_like_header(&first, &below, true, false) == Some(true)
}

/// Where the header ends, if the first rows seem to be a title or comments above it.
pub(super) fn header_below_title(head: &Head, top: &TopRows, is_tsv: bool) -> Option<usize> {
    let is_title = |row: &TopRow| {
        let text = row.cells[0].trim();
        text.starts_with('#') || (row.filled() == 1 && !text.is_empty() && !wanted::is_usual(text))
    };
    // Unless the rows can only be a title and CSV, the header must have a name above numbers or times.
    let find = |top: &TopRows, is_csv: bool| {
        let at = top.rows.iter().take(HEADER_ROWS).position(|row| !is_title(row))?;
        let (titles, [header, below @ ..]) = top.rows.split_at(at) else { return None };
        let is_header = header.filled() > 1
            && !below.is_empty()
            && below.iter().all(|row| row.cells.len() == header.cells.len())
            && !header.cells.iter().any(holds_value)
            && (heads_values(header, below)
                || (is_csv && titles.iter().all(|it| it.filled() == 1)));
        (at > 0 && is_header).then_some(header.end)
    };
    // A title does not show the separator.
    let under = |separator| TopRows::new(head, Framing::Csv { separator, terminator: b'\n' });
    let separators = if !is_tsv && is_title(&top.rows[0]) { &SEPARATORS[..] } else { &[] };
    find(top, !is_tsv).or_else(|| separators.iter().find_map(|&it| find(&under(it), false)))
}

/// Whether `value` is a number or a time, or a text that is one.
pub(crate) fn is_value(value: &Value<'_>) -> bool {
    value.is_number() || value.as_number().is_some() || value.as_instant().is_some()
}

#[expect(clippy::ptr_arg, reason = "it is given to iterators over cells")]
pub(super) fn holds_value(cell: &String) -> bool {
    is_value(&Value::Text(cell.trim().as_bytes().into()))
}

#[expect(clippy::ptr_arg, reason = "it is given to iterators over cells")]
fn is_name(cell: &String) -> bool {
    let (cell, words) = (cell.trim(), cell.split_whitespace().count());
    let is_title =
        words <= 3 && cell.starts_with(char::is_uppercase) && !cell.ends_with(['.', '!', '?']);
    (2..=40).contains(&cell.len())
        && cell.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && (words == 1 || is_title)
}

fn has_digits(cell: &str) -> bool {
    cell.contains(|c: char| c.is_ascii_digit())
}

/// The cells of a column, but for markers such as `NA`.
fn column<'a>(rows: &'a [TopRow<'_>], at: usize) -> impl Iterator<Item = &'a String> {
    rows.iter().filter_map(move |row| row.cells.get(at)).filter(|it| !is_marker(it.as_bytes()))
}

fn has_only_values(rows: &[TopRow], at: usize) -> bool {
    column(rows, at).next().is_some() && column(rows, at).all(holds_value)
}

/// Whether a word of `first` stands above a column of numbers or times.
fn heads_values(first: &TopRow, below: &[TopRow]) -> bool {
    let mut names = first.cells.iter().enumerate();
    names
        .any(|(at, it)| !holds_value(it) && !is_marker(it.as_bytes()) && has_only_values(below, at))
}

/// Whether `first` has numbers or times where the rows `below` do. A year or a date above other
/// numbers may be a column's name.
fn has_values_like(first: &TopRow, below: &[TopRow]) -> bool {
    let is_period = |cell: &String| {
        matches!(cell.parse(), Ok(1900..=2100))
            || Value::Text(cell.as_bytes().into()).as_instant().is_some()
    };
    let values = || first.cells.iter().enumerate().filter(|(_, cell)| holds_value(cell));
    values().any(|(at, _)| column(below, at).any(holds_value))
        && values().all(|(at, cell)| !is_period(cell) || column(below, at).any(is_period))
}

/// Whether two ids differ only in their digits, or are of one length as hashes are.
fn have_one_pattern(a: &str, b: &str) -> bool {
    let is_letter = |c: &char| !c.is_ascii_digit();
    has_digits(a)
        && (a.chars().filter(is_letter).eq(b.chars().filter(is_letter))
            || (a.len() == b.len() && !a.contains(' ')))
}

/// Whether `first` starts like `col1`, `col2`, and no row below starts with such a name.
fn has_numbered_names(first: &TopRow, below: &[TopRow]) -> bool {
    fn stem(cell: &str) -> Option<&str> {
        let stem = cell.trim_end_matches(|c: char| c.is_ascii_digit());
        (stem.len() < cell.len() && stem.starts_with(char::is_alphabetic)).then_some(stem)
    }
    let [a, b, ..] = &first.cells[..] else { return false };
    stem(a).is_some()
        && stem(a) == stem(b)
        && !below.is_empty()
        && column(below, 0).all(|cell| stem(cell) != stem(a))
}
