//! The one rule for whether a table's first row is its header, and the layout that follows from it.
//!
//! The rule looks at the file and at the fields that the user named, and never at the command.
//! Where the first row could be either, the user is asked.

use super::first_row::{header_below_title, holds_value, looks_like_header};
use super::spec::Head;
use super::table_shape::{Further, MAX_COLUMNS, TableShape, trim_row};
use super::top_rows::{TopRow, TopRows};
use super::wanted::{TEXT_NAMES, Wanted};
use crate::io::csv;
use crate::io::entry::{Layout, Unit};
use crate::io::field::{column_number, list, no_field, same_name};
use crate::io::framing::Framing;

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
    let is_escaped = |row: &TopRow| csv::cells(trim_row(row.bytes), b'\t').any(csv::is_escaped);
    let has_escapes = !head.is_asked_for
        && quoted.agreeing() == top.rows.len()
        && quoted.rows.iter().any(is_escaped);
    let has_columns = has_columns(head.wanted, &top);
    match layout(head, top, true) {
        // Lines of an id and a text are never in quotes, whatever their text has.
        Ok(plain)
            if !has_quoting && (!has_escapes || (plain.header.is_empty() && !has_columns)) =>
        {
            Ok(plain)
        }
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
            if let Some(end) = top
                .misplaced_header()
                .map(|row| row.end)
                .or_else(|| header_below_title(head, &top, is_tsv))
            {
                let line = 1 + top.framing.count_lines(&head.bytes[..end - 1]);
                return Err(format!(
                    "line {line} looks like the header; remove the rows above it, or give --header \
                     or --no-header if it is not"
                ));
            }
            let verdict = looks_like_header(first, below, is_tsv, separator.is_some());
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
    let quoting_is_guessed = match separator {
        None => {
            watches_quotes
                && (has_header || has_columns(wanted, &top))
                && !top.rows.iter().any(|row| row.bytes.contains(&b'"'))
        }
        Some(_) => {
            is_tsv
                && !head.is_asked_for
                && top.rows.first().is_some_and(|it| !it.bytes.starts_with(b"\""))
        }
    };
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
        quoting_is_guessed,
        is_titled: top.is_titled,
        is_guessed,
    };
    Ok(Layout { detail: serde_json::to_vec(&shape).map_err(|error| error.to_string())?, ..layout })
}

/// Whether the user gave the id and the text by their columns' numbers, and `row` has a number for
/// the one and none for the other.
fn is_numbered_document(wanted: &Wanted, row: &TopRow) -> bool {
    let is_value = |name: &String| row.cells.get(column_number(name)?).map(holds_value);
    wanted.id.as_ref().and_then(is_value) == Some(true)
        && !wanted.text.is_empty()
        && wanted.text.iter().all(|name| is_value(name) == Some(false))
}

/// A field that the user named, and that only a header could have.
fn unknown_name(wanted: &Wanted) -> Option<&str> {
    wanted.named().find(|name| {
        column_number(name).is_none() && !same_name(name, "id") && !same_name(name, "text")
    })
}

/// Whether a job that needs no text has rows of more than an id and a text. The tabs of a text would
/// not come to the same number in each row.
fn has_columns(wanted: &Wanted, top: &TopRows) -> bool {
    let [first, below @ ..] = &top.rows[..] else { return false };
    (wanted.whole && !wanted.needs_text)
        && (first.cells.len() > 2 && !below.is_empty())
        && below.iter().all(|row| row.cells.len() == first.cells.len())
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
            && holds_value(&row.cells[1])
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
        _ if is_plain_tsv && has_columns(wanted, top) => Ok((1, Further::Cells)),
        _ if is_plain_tsv => Ok((1 + usize::from(wanted.needs_text), Further::Text)),
        Some(last) if last >= first.len() => Err(format!(
            "its first row has {} cells, so there is no column {}",
            first.len(),
            last + 1
        )),
        _ => Ok((first.len(), Further::Malformed)),
    }
}
