//! Topics as TSV or CSV. A header may name the columns; without one, the id comes first.

use super::names::{IDS, best, texts};
use super::topic::{Parsed, Topic, TopicField};
use crate::io::csv::{self, StrayQuote};
use crate::io::format::{cell_texts, separator_of};

pub(super) struct Table {
    separator: u8,
    /// The columns of the id and of the text, and their number.
    id: usize,
    text: usize,
    columns: usize,
    header: Option<String>,
    /// Whether the header is in quotes, as R writes it, and so are all texts.
    quotes_all: bool,
}

impl Table {
    /// Learns the layout from the first line, which it takes off `pending` if it is a header.
    pub fn new(pending: &mut String, is_csv: bool, field: TopicField) -> Result<Table, String> {
        let line = pending.trim_matches('\n');
        let is_tsv = line.contains('\t');
        let separator =
            if is_tsv { b'\t' } else { separator_of(line.as_bytes(), true).unwrap_or(b',') };
        let names = cell_texts(line.as_bytes(), Some(separator));
        match (best(&names, IDS), best(&names, texts(field))) {
            (Some(id), Some(text)) => {
                let quotes_all =
                    csv::cells(line.as_bytes(), separator).any(|it| it.starts_with(b"\""));
                let (columns, header) = (names.len(), Some(line.to_owned()));
                pending.clear();
                return Ok(Table { separator, id, text, columns, header, quotes_all });
            }
            (None, Some(0)) if names.len() > 1 => {
                return Err(format!("expected a column \"qid\" among {names:?}"));
            }
            _ => {}
        }
        if field != TopicField::Title {
            return Err(field.missing());
        }
        let separator = if is_csv && !is_tsv { b',' } else { b'\t' };
        Ok(Table { separator, id: 0, text: 1, columns: 2, header: None, quotes_all: false })
    }

    /// Takes the row off `pending`, unless it goes on in the next line.
    pub fn take_topic(&self, pending: &mut String) -> Parsed {
        let row = pending.trim_matches('\n');
        // Spreadsheets write an empty row as its separators, and joined files repeat their header.
        if row.bytes().all(|byte| byte == self.separator) || self.header.as_deref() == Some(row) {
            pending.clear();
            return Ok(None);
        }
        let is_tsv = self.separator == b'\t';
        // With a whole row after it, a quote was a part of a query.
        if is_tsv && row.lines().skip(1).any(|line| line.matches('\t').count() + 1 >= self.columns)
        {
            return Err("a quote is never closed; double it, and put the cell in quotes".into());
        }
        let cells = match csv::stray_quote(row.as_bytes(), self.separator) {
            Some((_, StrayQuote::NeverClosed)) if !is_tsv || self.header.is_some() => {
                return Ok(None);
            }
            Some(_) if !is_tsv || row.contains('\n') => {
                return Err("a quote is out of place; double it, and put the cell in quotes".into());
            }
            Some(_) => row.split('\t').map(str::to_owned).collect(),
            None => self.cells(row),
        };
        // R writes row names without a header for them.
        let skipped = usize::from(self.quotes_all && cells.len() == self.columns + 1);
        let (id, text) = (self.id + skipped, self.text + skipped);
        if cells.len() <= id.max(text) {
            return Err(match self.header.is_some() {
                true => format!("expected {} columns, as in the header", self.columns),
                false => format!(
                    "expected an id, a {} and the query",
                    if is_tsv { "tab" } else { "comma" }
                ),
            });
        }
        // A query in the last column may hold the separator.
        let last = if self.text + 1 == self.columns { cells.len() } else { text + 1 };
        let text = cells[text..last].join(char::from(self.separator).encode_utf8(&mut [0; 4]));
        let id = cells[id].trim();
        let id = id.strip_prefix('"').and_then(|id| id.strip_suffix('"')).unwrap_or(id);
        let topic = Topic::new(id, text.trim());
        pending.clear();
        Ok(Some(topic))
    }

    /// In TSV, `"red fish"` is a phrase. Quotes belong to the table only if something shows it.
    fn cells(&self, row: &str) -> Vec<String> {
        let quotes_all = self.quotes_all || self.separator != b'\t';
        let value = |cell: &[u8]| {
            let inside = cell.get(1..cell.len().saturating_sub(1)).unwrap_or_default();
            let mut value = Vec::new();
            match quotes_all || inside.iter().any(|byte| b"\"\t\n".contains(byte)) {
                true => csv::unquote(cell, &mut value),
                false => value.extend_from_slice(cell),
            }
            String::from_utf8_lossy(&value).into_owned()
        };
        csv::cells(row.as_bytes(), self.separator).map(value).collect()
    }
}
