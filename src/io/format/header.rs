//! Finding the header of a TSV or CSV file, and the separator that it was saved with.

use std::cmp::Reverse;

use super::headless;
use super::spec::Head;
use super::table_shape::{Doubt, Further, MAX_COLUMNS, Shape};
use super::top_rows::{Row, SEPARATORS, names, quoted, rows, separator};
use super::wanted::{self, ID_NAMES, TEXT_NAMES};
use crate::io::entry::{Layout, Unit};
use crate::io::field::{column_number, list, same_name};
use crate::io::framing::Framing;

/// How many rows from the top the header may be.
const SEARCHED_ROWS: usize = 20;

/// How a TSV file starts.
pub(super) fn tsv(head: &Head) -> Result<Layout, String> {
    let (wanted, framing) = (head.wanted, head.lines());
    if wanted.no_header {
        return headless::check_unnamed(wanted).and_then(|()| headless::tsv(head, None));
    }
    let by_name = names(wanted).next().is_some();
    let is_header = |row: &Row| row.has_usual_names() || (by_name && row.has_wanted(wanted));
    // R puts every string in quotes, and so the header too.
    for framing in [framing, quoted(b'\t')] {
        if let Some(layout) = find(head, framing, is_header)? {
            return Ok(layout);
        }
    }
    let Some(first) = rows(head, framing).next() else {
        return if head.is_all { Ok(Layout::default()) } else { headless::tsv(head, None) };
    };
    if first.has_only_names() && first.starts_with_id_name() {
        return start(head, &first, framing, false);
    }
    let columns = Columns::below(head, &first);
    let has_title = first.has_only_names() && columns.numbers.contains(&true);
    if !wanted.needs_text {
        // Any row can be a record then, so only its looks can tell a header.
        let has_words =
            |cell: &String| cell.len() > 1 && !cell.contains(|c: char| c.is_ascii_digit());
        let is_likely = first.cells.iter().any(|cell| wanted::is_usual(cell))
            || (wanted.named().next().is_none() && first.cells.iter().all(has_words));
        if has_title || (is_likely && first.has_only_names()) {
            return start(head, &first, framing, false);
        }
    }
    if wanted.id.iter().chain(&wanted.text).any(|name| column_number(name).is_none()) {
        wanted.choose(&first.cells)?;
    }
    if wanted.needs_text && wanted.text.is_empty() && columns.are_misplaced(&first) {
        return Err(format!(
            "its first line looks like a header, and its columns not like an id and a text; \
             {}; name one with --text-field",
            list(&first.cells)
        ));
    }
    let id = first.cells.get(wanted.id.as_deref().and_then(column_number).unwrap_or(0));
    let doubt = match id.map(String::as_bytes) {
        Some([b'"', .., b'"']) => Some(Doubt::QuotesKept),
        _ => (first.has(ID_NAMES) || first.has(TEXT_NAMES) || has_title)
            .then_some(Doubt::HeaderTakenAsDocument),
    };
    headless::tsv(head, doubt)
}

/// What the columns hold in the rows below the first.
struct Columns {
    /// For each, whether all its cells are numbers.
    numbers: Vec<bool>,
    /// For each, whether no cell has more than one word.
    words: Vec<bool>,
}

impl Columns {
    fn below(head: &Head, first: &Row) -> Self {
        // A row with too few cells is malformed, and says nothing of the columns.
        let rows = rows(head, head.lines()).skip(1).take(SEARCHED_ROWS);
        let mut rows = rows.filter(|row| row.cells.len() >= first.cells.len()).peekable();
        let mut numbers = vec![rows.peek().is_some(); first.cells.len()];
        let mut words = vec![true; first.cells.len()];
        for row in rows {
            for at in 0..first.cells.len() {
                let cell = row.cells[at].trim();
                numbers[at] &= cell.parse::<f64>().is_ok();
                words[at] &= !cell.contains(' ');
            }
        }
        Self { numbers, words }
    }

    /// Whether the row above them is a header, under which `id<TAB>text` would lose the text: there
    /// are sentences where the ids should be, or only numbers where the text should.
    fn are_misplaced(&self, first: &Row) -> bool {
        let is_word = |cell: &String| !cell.trim().contains(' ');
        let has_sentences = !self.words[0]
            && (first.cells.iter().all(is_word)
                || self.numbers.contains(&true)
                || self.words[1..] == [true]);
        let is_id =
            first.cells[0].len() < 2 || first.cells[0].contains(|c: char| c.is_ascii_digit());
        let has_numbers = !is_id && self.numbers[1..].iter().all(|&it| it);
        first.cells.len() > 1 && first.has_only_names() && (has_sentences || has_numbers)
    }
}

/// How a CSV file starts.
pub(super) fn csv(head: &Head) -> Result<Layout, String> {
    let wanted = head.wanted;
    if wanted.no_header {
        return headless::csv(head);
    }
    // The separator that cuts the top rows into the most cells is tried first.
    let width = |separator| rows(head, quoted(separator)).next().map_or(0, |row| row.cells.len());
    let mut separators = SEPARATORS;
    separators.sort_by_key(|&separator| Reverse(width(separator)));
    for separator in separators {
        let is_header = |row: &Row| row.has_usual_names() || row.has_wanted(wanted);
        if let Some(layout) = find(head, quoted(separator), is_header)? {
            return Ok(layout);
        }
    }
    let framing = quoted(separators[0]);
    // Excel's line that names the separator is no header.
    let mut rows = rows(head, framing).enumerate();
    match rows.find(|(_, row)| !matches!(row.bytes.trim_ascii_end(), [b's', b'e', b'p', b'=', _])) {
        Some((above, first)) => start(head, &first, framing, above > 0),
        None if head.is_all => Ok(Layout::default()),
        None => Err(format!("its first {} KiB hold no header", Head::BYTES >> 10)),
    }
}

/// The first row that `is_header`, if only narrower rows, such as a title, lie above it.
fn find(
    head: &Head,
    framing: Framing,
    is_header: impl Fn(&Row) -> bool,
) -> Result<Option<Layout>, String> {
    let mut widest_above = 0;
    for row in rows(head, framing).take(SEARCHED_ROWS) {
        if row.filled() <= widest_above && row.has_usual_names() {
            let line = 1 + framing.count_lines(&head.bytes[..row.end - 1]);
            return Err(format!("line {line} looks like the header; remove the rows above it"));
        }
        if row.filled() > widest_above && is_header(&row) {
            return start(head, &row, framing, widest_above > 0).map(Some);
        }
        widest_above = widest_above.max(row.filled());
    }
    Ok(None)
}

/// The layout of a table with the header `row`.
fn start(head: &Head, row: &Row, framing: Framing, titled: bool) -> Result<Layout, String> {
    let (wanted, width, separator) = (head.wanted, row.cells.len(), separator(framing));
    let columns = wanted.choose(&row.cells)?;
    if width > MAX_COLUMNS {
        return Err(format!("a header may have at most {MAX_COLUMNS} columns"));
    }
    let ends_in_text = columns.text.contains(&(width - 1))
        || (!wanted.needs_text && TEXT_NAMES.iter().any(|it| same_name(&row.cells[width - 1], it)));
    let further =
        if ends_in_text && separator.is_none() { Further::Text } else { Further::Malformed };
    let is_known = row.cells.iter().any(|cell| wanted::is_usual(cell))
        || row.has(names(wanted))
        || (!wanted.needs_text && row.has_only_names() && separator.is_some());
    let doubt = match (titled, is_known) {
        (true, _) => Some(Doubt::TitleLeftOut),
        (false, false) => Some(Doubt::DocumentTakenAsHeader),
        (false, true) => None,
    };
    let watches_quotes = separator.is_none() && !head.is_asked_for;
    Ok(Layout {
        unit: Unit::Framed(framing),
        body: row.end as u64,
        numbered: wanted.needs_id && columns.id.is_none(),
        detail: Shape { separator, width, further, watches_quotes, doubt }.pack()?,
        header: framing.strip(row.bytes).into(),
        ..Layout::default()
    })
}
