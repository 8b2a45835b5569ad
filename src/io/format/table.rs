//! The rows of TSV and CSV files.

use std::ops::Range;

use memchr::{memchr, memchr_iter};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::header;
use super::parser::{Parsed, Parser, Visit, VisitNamed, VisitWritten};
use super::spec::{Reading, Spec};
use super::table_shape::{Further, MAX_COLUMNS, TableShape, split, trim_row, values};
use super::wanted::{self, Wanted};
use super::written::{Escaping, Written};
use crate::Result;
use crate::io::csv::{self, StrayQuote};
use crate::io::entry::Entry;
use crate::io::field::{Field, column_number, same_name};

pub(super) const TSV: Spec = Spec {
    name: "tsv",
    extensions: &["tsv"],
    described: ("each row of", "tsv"),
    starts: |_| false,
    has_fields: true,
    copies: 0,
    reading: Reading::Text { layout: header::tsv, parser },
};

pub(super) const CSV: Spec = Spec {
    name: "csv",
    extensions: &["csv"],
    described: ("each row of", "csv"),
    reading: Reading::Text { layout: header::csv, parser },
    ..TSV
};

/// In a file without a header, this column stands for all that follows the id.
const REST: usize = MAX_COLUMNS;

const QUOTED: &str = "some cells seem to be in quotes, as pandas and spreadsheets write them; \
                      use --format csv, or --format tsv if the quotes are text";

fn parser(entry: &Entry, wanted: &Wanted) -> Box<dyn Parser> {
    let shape = TableShape::of(entry);
    let header = trim_row(&entry.layout.header).to_vec();
    let hash = xxh3_64_with_seed(&header, shape.separator.unwrap_or(0).into());
    let cells = Vec::new();
    let names = values(&header, shape.separator);
    let rows = TableParser {
        shape,
        header,
        names,
        hash,
        document: None,
        cells,
        end: 0,
        quote_is_open: false,
    };
    let columns = |names: Vec<&str>| -> Vec<_> {
        names.into_iter().filter_map(|name| rows.column(&Field::new(name))).collect()
    };
    let (texts, usual) = wanted.text_names();
    let document = match (rows.shape.separator, &columns([texts, usual].concat())[..]) {
        (None, &[text]) if !wanted.whole => {
            Some((columns(wanted.id_names()).first().copied(), text))
        }
        _ => None,
    };
    Box::new(TableParser { document, ..rows })
}

struct TableParser {
    shape: TableShape,
    /// Empty if the file has none.
    header: Vec<u8>,
    names: Vec<String>,
    hash: u64,
    /// The columns of the id and the text, if the text is one cell and needs no decoding. Such rows
    /// are many and short, and choosing their fields one by one would add a twentieth to `count`.
    document: Option<(Option<usize>, usize)>,
    /// The cells of the last row, and where it ends.
    cells: Vec<Range<usize>>,
    end: usize,
    /// Whether a cell of an earlier TSV line starts with a quote that nothing has closed.
    quote_is_open: bool,
}

impl TableParser {
    fn column(&self, field: &Field) -> Option<usize> {
        let name = field.name();
        field.column(self.hash, || match self.header[..] {
            [] if same_name(name, "id") => Some(0),
            [] if same_name(name, "text") => Some(self.shape.separator.map_or(REST, |_| 1)),
            [] => column_number(name).filter(|&column| column < MAX_COLUMNS),
            _ => wanted::find(&values(&self.header, self.shape.separator), name).ok()?,
        })
    }

    #[inline]
    fn cell(&self, column: usize) -> Option<Range<usize>> {
        match column {
            REST => Some(self.cells.get(1)?.start..self.end),
            _ => self.cells.get(column).cloned(),
        }
    }

    #[inline]
    fn written_cell<'a>(&self, raw: &'a [u8], column: usize) -> Option<Written<'a>> {
        let escaping = if self.shape.separator.is_some() { Escaping::Csv } else { Escaping::None };
        Some(Written { bytes: &raw[self.cell(column)?], escaping })
    }

    /// A separator at the end of each row makes a column with no name and no values.
    #[inline]
    fn is_padding(&self, column: usize) -> bool {
        !self.header.is_empty()
            && self.names.get(column).is_some_and(String::is_empty)
            && self.cell(column).is_some_and(|cell| cell.is_empty())
    }

    /// Whether the fields are just an id, and a text that may have tabs.
    fn is_bare(&self) -> bool {
        self.header.is_empty() && self.shape.further == Further::Text
    }

    /// Whether `row` closes a quote that an earlier line opened, so that the two are one row.
    #[inline]
    fn closes_quote(&mut self, row: &[u8]) -> bool {
        let closes = |end: usize| row.get(end).is_none_or(|&next| next == b'\t');
        if self.quote_is_open {
            match csv::closing_quote(row) {
                Some(end) if closes(end) => return true,
                Some(_) => self.quote_is_open = false,
                None => return false,
            }
        }
        let opens = |cell: &Range<usize>| matches!(&row[cell.start..], [b'"', inside @ ..] if csv::closing_quote(inside).is_none());
        self.quote_is_open = self.cells.iter().any(opens);
        false
    }

    /// One stray quote would swallow the rows up to the next, and is the only sign of that.
    fn check_quotes(&self, row: &[u8], separator: u8) -> Result<(), String> {
        let is_open = |cell: &Range<usize>| matches!(&row[cell.clone()], [b'"', inside @ ..] if csv::closing_quote(inside).is_none());
        let swallows = || {
            let stray = csv::stray_quote(row, separator);
            stray.is_some_and(|(_, kind)| kind != StrayQuote::AfterSpace)
        };
        let lines = 1 + memchr_iter(b'\n', row).count();
        let reach = match lines {
            1 if self.cells.last().is_some_and(is_open) => String::new(),
            2.. if swallows() => format!(", and takes in {lines} lines"),
            _ => return Ok(()),
        };
        Err(format!("a quote is not closed{reach}; a quote inside a cell must be doubled"))
    }

    #[cold]
    fn wrong_width(&self, row: &[u8], count: usize) -> String {
        let width = self.shape.width;
        let why = match (self.shape.separator, self.header.is_empty()) {
            (None, _) if count == 1 => "the line has no tab (for other files, see --format)".into(),
            (Some(_), true) => format!("the row has {count} cells and the first {width}"),
            (None, true) => format!("the line has {count} columns, so there is no column {width}"),
            (Some(_), _) if count > width => format!(
                "the row has {count} cells and the header {width}; \
                 a cell that holds the separator must be in quotes"
            ),
            _ => format!("the row has {count} cells and the header {width}"),
        };
        let has_quotes = self.quote_is_open || memchr(b'"', row).is_some();
        match self.shape.separator {
            None if count == 1 && row.iter().any(|byte| b",;".contains(byte)) => {
                format!("{why}; if commas or semicolons lie between its cells, use --format csv")
            }
            None if has_quotes => format!("{why}; if its cells are in quotes, use --format csv"),
            _ => why,
        }
    }
}

impl Parser for TableParser {
    fn parse(&mut self, raw: &[u8]) -> Parsed {
        let row = trim_row(raw);
        let TableShape { separator, width, further, watches_quotes, .. } = self.shape;
        // One name alone may well be a value too.
        if self.names.len() > 1 && row == self.header {
            return Parsed::RepeatedHeader;
        }
        let kept = if self.header.is_empty() && separator.is_none() { MAX_COLUMNS } else { width };
        let (cells, mut count, mut overflows) = (&mut self.cells, 0, false);
        cells.clear();
        split(row, separator, |cell| {
            count += 1;
            if count <= kept {
                cells.push(cell);
            } else if further == Further::Text {
                cells[kept - 1].end = cell.end;
            } else {
                overflows |=
                    further == Further::Malformed && !matches!(row[cell], [] | [b'"', b'"']);
            }
        });
        self.end = row.len();
        let is_wrong = count < width || overflows;
        // Without a header, stray quotes are common, and only a broken row makes them suspect.
        if watches_quotes && self.closes_quote(row) {
            if is_wrong || !self.header.is_empty() {
                return Parsed::Misread(format!(
                    "this line closes an earlier one's quote: {QUOTED}"
                ));
            }
            self.quote_is_open = false;
        }
        let disproves = |cell: &Range<usize>| match separator {
            None => csv::is_escaped(&row[cell.clone()]),
            Some(_) => csv::has_bare_quote(&row[cell.clone()]),
        };
        if self.shape.quoting_is_guessed && self.cells.iter().any(disproves) {
            return Parsed::Misread(QUOTED.into());
        }
        match separator.map(|separator| self.check_quotes(row, separator)) {
            Some(Err(why)) => Parsed::Malformed(why),
            _ if is_wrong => Parsed::Malformed(self.wrong_width(row, count)),
            _ => Parsed::Record,
        }
    }

    fn members<'a>(&'a self, raw: &'a [u8], visit: VisitNamed<'_, 'a>) -> Result<()> {
        let is_bare = self.is_bare();
        let names = if self.header.is_empty() { &self.names(raw) } else { &self.names };
        for (at, name) in names.iter().enumerate() {
            let cell = self.written_cell(raw, if is_bare && at == 1 { REST } else { at });
            let cell = cell.filter(|_| !self.is_padding(at));
            cell.map_or(Ok(()), |cell| visit(name.as_bytes(), cell.cell()))?;
        }
        Ok(())
    }

    fn find<'a>(&'a self, raw: &'a [u8], field: &Field, visit: Visit<'_, 'a>) -> Result<bool> {
        let cell = self.column(field).and_then(|column| self.written_cell(raw, column));
        cell.map_or(Ok(()), |cell| visit(cell.cell())).map(|()| false)
    }

    fn written(&self, raw: &[u8], field: &Field, visit: VisitWritten<'_>) -> Result<bool> {
        let cell = self.column(field).and_then(|column| self.written_cell(raw, column));
        cell.map_or(Ok(()), visit).map(|()| false)
    }

    fn path_to(&self, _: &[u8], field: &Field) -> Result<Option<Vec<usize>>> {
        let column =
            self.column(field).filter(|&it| self.cell(it).is_some() && !self.is_padding(it));
        let has_tabs = self.cells.len() > 2;
        Ok(column.map(|column| match column {
            // Several columns have no path but the whole row's.
            REST if has_tabs && !self.is_bare() => Vec::new(),
            REST => vec![1],
            1.. if has_tabs && self.is_bare() => vec![1, column - 1],
            _ => vec![(0..column).filter(|&at| !self.is_padding(at)).count()],
        }))
    }

    fn without_padding<'a>(&self, raw: &'a [u8]) -> &'a [u8] {
        &raw[..self.cells.last().map_or(0, |last| last.end)]
    }

    fn may_have(&self, field: &Field) -> bool {
        self.column(field).is_some()
    }

    fn names(&self, _: &[u8]) -> Vec<String> {
        match (&self.header[..], self.shape.further) {
            ([], Further::Text) => vec!["id".into(), "text".into()],
            ([], _) => (1..=self.cells.len()).map(|number| number.to_string()).collect(),
            (header, _) => values(header, self.shape.separator),
        }
    }

    fn document<'a>(&'a self, raw: &'a [u8]) -> Option<(Option<&'a [u8]>, &'a [u8])> {
        let (id, text) = self.document?;
        let id = id.and_then(|id| self.cell(id)).map(|id| raw[id].trim_ascii());
        Some((id, &raw[self.cell(text)?]))
    }

    fn takes_empty_lines(&self) -> bool {
        self.shape.width == 1 && !self.header.is_empty()
    }

    fn doubt(&self) -> Option<&'static str> {
        let guess = "CSV files that seem to have no header; --header or --no-header settles it";
        let titles = self.shape.is_titled.then_some("titles above a header left out");
        titles.or(self.shape.is_guessed.then_some(guess))
    }
}
