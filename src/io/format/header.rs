//! The one rule for whether a table's first row is its header, and the layout that follows from it.
//!
//! The rule looks at the file and at the fields that the user named, and never at the command.
//! Where the first row could be either, the user is asked.

use super::spec::Head;
use super::table_shape::{Further, MAX_COLUMNS, TableShape, trim_row};
use super::top_rows::{TopRow, TopRows};
use super::wanted::{self, ID_NAMES, TEXT_NAMES, Wanted};
use crate::io::csv;
use crate::io::entry::{Layout, Unit};
use crate::io::field::{column_number, list, no_field, same_name};
use crate::io::framing::Framing;
use crate::value::{Value, is_marker};

pub(super) fn csv(head: &Head) -> Result<Layout, String> {
    layout(head, TopRows::of_csv(head)?, false)
}

pub(super) fn tsv(head: &Head) -> Result<Layout, String> {
    let top = TopRows::new(head, head.lines());
    if !head.is_asked_for
        && top.rows.iter().all(|row| row.cells.len() == 1)
        && let Ok(csv) = TopRows::of_csv(head)
        && csv
            .rows
            .first()
            .is_some_and(|first| first.cells.len() > 1 && csv.agreeing() == csv.rows.len())
    {
        let separator = char::from(csv.framing.separator().unwrap_or_default());
        return Err(format!(
            "it has no tabs, and its separator seems to be {separator:?}; give --format csv, or \
             --format tsv if each line is one cell"
        ));
    }
    // R puts every string in quotes, and so do we if any cell needs them.
    let is_quoted = |cell: &String| cell.len() > 1 && cell.starts_with('"') && cell.ends_with('"');
    let has_quoting = top.rows.first().is_some_and(|first| first.cells.iter().all(is_quoted))
        && !(head.is_asked_for && head.wanted.header == Some(false));
    let quoted = TopRows::new(head, Framing::Csv { separator: b'\t', terminator: b'\n' });
    // pandas and spreadsheets quote only the cells that have a tab or a quote in them.
    let is_escaped = |row: &TopRow| {
        let has_escapes = |cell: &[u8]| matches!(cell, [b'"', inside @ .., b'"'] if inside.iter().any(|it| b"\t\"".contains(it)));
        csv::cells(trim_row(row.bytes), b'\t').any(has_escapes)
    };
    let has_escapes = !head.is_asked_for
        && quoted.agreeing() == top.rows.len()
        && quoted.rows.iter().any(is_escaped);
    match layout(head, top, true) {
        // Lines of an id and a text are never in quotes, whatever their text has.
        Ok(plain) if !has_quoting && (!has_escapes || plain.header.is_empty()) => Ok(plain),
        Err(why) if !has_quoting => Err(why),
        _ => layout(head, quoted, true),
    }
}

fn layout(head: &Head, top: TopRows, is_tsv: bool) -> Result<Layout, String> {
    let (wanted, separator) = (head.wanted, top.framing.separator());
    let mut is_guessed = false;
    let has_header = match (&top.rows[..], wanted.header) {
        ([], _) if head.is_all => return Ok(Layout::default()),
        ([], None | Some(false)) if separator.is_none() => false,
        ([], _) => return Err(format!("its first {} KiB hold no whole row", Head::BYTES >> 10)),
        (_, Some(given)) => given,
        ([first, ..], None) if first.has_known_names(wanted) => true,
        ([first, below @ ..], None) => {
            if let Some(row) = top.misplaced_header() {
                let line = 1 + top.framing.count_lines(&head.bytes[..row.end - 1]);
                return Err(format!("line {line} looks like the header; remove the rows above it"));
            }
            let verdict = looks_like_header(first, below, is_tsv);
            is_guessed = verdict.is_none() && is_numbered_document(wanted, first);
            verdict.or(is_guessed.then_some(false)).ok_or_else(|| match unknown_name(wanted) {
                Some(name) => no_field(name, &first.cells),
                None => format!(
                    "its first row may be a header or a record ({}); give --header or --no-header",
                    list(&first.cells)
                ),
            })?
        }
    };
    let watches_quotes = separator.is_none() && !head.is_asked_for;
    let mut layout = Layout { unit: Unit::Framed(top.framing), ..Layout::default() };
    let (width, further) = if has_header {
        let header = &top.rows[0];
        let (columns, last) = (wanted.choose(&header.cells)?, header.cells.len() - 1);
        (layout.body, layout.header) = (header.end as u64, top.framing.strip(header.bytes).into());
        layout.numbered = wanted.needs_id && columns.id.is_none();
        let ends_in_text = columns.text.contains(&last)
            || TEXT_NAMES.iter().any(|it| same_name(&header.cells[last], it));
        (
            last + 1,
            if ends_in_text && separator.is_none() { Further::Text } else { Further::Malformed },
        )
    } else {
        // Only a line such as `sep=;` and blank ones can lie above the first row.
        layout.body = top.rows.first().map_or(0, |first| first.end - first.bytes.len()) as u64;
        headless_width(wanted, &top)?
    };
    if width > MAX_COLUMNS {
        return Err(format!("a table may have at most {MAX_COLUMNS} columns"));
    }
    let shape = TableShape {
        separator,
        width,
        further,
        watches_quotes,
        is_titled: top.is_titled,
        is_guessed,
    };
    Ok(Layout { detail: serde_json::to_vec(&shape).map_err(|error| error.to_string())?, ..layout })
}

/// A survey's header may hold whole questions, but a cell longer than this is a document's text.
const MAX_TITLE_BYTES: usize = 1024;

/// Whether `first` names the columns of the rows `below`, or `None` if its looks do not tell.
fn looks_like_header(first: &TopRow, below: &[TopRow], is_tsv: bool) -> Option<bool> {
    let has_digits = |cell: &String| cell.contains(|c: char| c.is_ascii_digit());
    let heads_values = |(at, name): (usize, &String)| {
        let mut cells = below
            .iter()
            .filter_map(|row| row.cells.get(at))
            .filter(|it| !is_marker(it.as_bytes()))
            .peekable();
        !is_value(name)
            && !is_marker(name.as_bytes())
            && cells.peek().is_some()
            && cells.all(is_value)
    };
    // Ids such as `d1` and `d2` show a column of ids without a name.
    let starts_with_id = has_digits(&first.cells[0])
        && below
            .first()
            .filter(|next| next.cells.len() > 1)
            .is_none_or(|next| has_digits(&next.cells[0]));
    let is_name = |cell: &String| {
        let (cell, words) = (cell.trim(), cell.split_whitespace().count());
        let is_title =
            words <= 3 && cell.starts_with(char::is_uppercase) && !cell.ends_with(['.', '!', '?']);
        (2..=40).contains(&cell.len())
            && cell.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && (words == 1 || is_title)
    };
    // pandas leaves the column of its index without a name.
    let names = &first.cells[usize::from(first.cells[0].is_empty())..];
    let (has_usual_name, are_names) =
        (names.iter().any(|cell| wanted::is_usual(cell)), names.iter().all(is_name));
    if ID_NAMES.iter().any(|name| same_name(&first.cells[0], name))
        || (first.cells.iter().enumerate().any(heads_values)
            && first.cells.iter().all(|cell| cell.len() <= MAX_TITLE_BYTES)
            && (below.len() > 1 || !starts_with_id))
    {
        Some(true)
    } else if !is_tsv {
        (has_usual_name || !names.iter().any(is_value)).then_some(true)
    } else if starts_with_id || !are_names {
        Some(false)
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

/// Whether the user gave the id and the text by their columns' numbers, and `row` has a number for
/// the one and none for the other.
fn is_numbered_document(wanted: &Wanted, row: &TopRow) -> bool {
    let holds_value = |name: &String| row.cells.get(column_number(name)?).map(is_value);
    wanted.id.as_ref().and_then(holds_value) == Some(true)
        && !wanted.text.is_empty()
        && wanted.text.iter().all(|name| holds_value(name) == Some(false))
}

/// Whether `cell` is a number or a time.
#[expect(clippy::ptr_arg, reason = "it is given to iterators over cells")]
fn is_value(cell: &String) -> bool {
    let text = Value::Text(cell.trim().as_bytes().into());
    text.as_number().is_some() || text.as_instant().is_some()
}

/// A field that the user named, and that only a header could have.
fn unknown_name(wanted: &Wanted) -> Option<&str> {
    wanted.named().find(|name| {
        column_number(name).is_none() && !same_name(name, "id") && !same_name(name, "text")
    })
}

/// The fewest cells in a row of a table without a header, and what any further ones are. Its
/// columns go by their numbers. The first is also `id`, and the second, or in TSV all the rest, `text`.
fn headless_width(wanted: &Wanted, top: &TopRows) -> Result<(usize, Further), String> {
    let first = top.rows.first().map_or(&[][..], |first| &first.cells);
    if let Some(name) = unknown_name(wanted) {
        let advice = "without a header, give the number of the column";
        return Err(format!("{}; {advice}", no_field(name, first)));
    }
    let id = wanted.id.as_deref().and_then(column_number).unwrap_or(0);
    let is_plain_tsv = top.framing.separator().is_none();
    // A sentence and its label would be taken for an id and a text, and so would a word and its count.
    let words = |row: &TopRow, at: usize| {
        row.cells.get(at).map_or(0, |cell| cell.split_whitespace().count())
    };
    let is_misread = |row: &&TopRow| {
        let has_label = row.cells.len() == 2
            && is_value(&row.cells[1])
            && !row.cells[0].contains(|c: char| c.is_ascii_digit());
        words(row, 0) > words(row, 1).max(1) || has_label
    };
    let is_id_and_text = id == 0
        && (is_plain_tsv || first.len() == 2)
        && (top.rows.len() < 2 || 2 * top.rows.iter().filter(is_misread).count() <= top.rows.len());
    if wanted.needs_text && wanted.text.is_empty() && !is_id_and_text {
        return Err(
            "its columns are not an id and a text; give the number of the text's with --text-field"
                .into(),
        );
    }
    let last_text = wanted.text.iter().filter_map(|name| column_number(name)).max();
    match wanted.named().filter_map(column_number).max() {
        _ if is_plain_tsv && (id > 0 || last_text.is_some()) => {
            Ok((last_text.unwrap_or(0).max(id).saturating_add(1), Further::Cells))
        }
        _ if is_plain_tsv => Ok((1 + usize::from(wanted.needs_text), Further::Text)),
        Some(last) if last >= first.len() => Err(format!(
            "its first row has {} cells, so there is no column {}",
            first.len(),
            last + 1
        )),
        _ => Ok((first.len(), Further::Malformed)),
    }
}
