//! CSV quoting. Rows keep their bytes, so this mostly finds bounds.
//!
//! As in Python and the `csv` crate, a quote opens only at the start of a cell, a doubled quote
//! inside is one quote, and any other quote is text. A row ends in LF, CRLF or CR.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memchr3};

/// Finds the ends of rows in a stream that arrives in pieces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Quoting {
    /// At the start of a cell or just after a closing quote, where a quote opens.
    #[default]
    MayOpen,
    /// In a cell without quotes.
    Plain,
    /// Inside quotes.
    Open,
    /// After a CR that ends the row, unless an LF follows and does.
    AfterCr,
}

impl Quoting {
    /// Passes the bytes up to the next row's end, and returns their number; or passes all.
    pub fn next_end(&mut self, bytes: &[u8], separator: u8, terminator: u8) -> Option<usize> {
        let cr = if terminator == b'\n' { b'\r' } else { terminator };
        let mut at = 0;
        loop {
            let rest = &bytes[at..];
            *self = match *self {
                Self::AfterCr => {
                    let end = at + usize::from(*rest.first()? == b'\n');
                    *self = Self::MayOpen;
                    return Some(end);
                }
                Self::Open => {
                    at += memchr(b'"', rest)? + 1;
                    Self::MayOpen
                }
                Self::MayOpen | Self::Plain => {
                    let found = memchr3(b'"', terminator, cr, rest);
                    if let Some(&before) = rest[..found.unwrap_or(rest.len())].last() {
                        *self = if before == separator { Self::MayOpen } else { Self::Plain };
                    }
                    at += found? + 1;
                    match bytes[at - 1] {
                        b'"' if *self == Self::MayOpen => Self::Open,
                        b'"' => Self::Plain,
                        byte if byte == terminator => {
                            *self = Self::MayOpen;
                            return Some(at);
                        }
                        _ => Self::AfterCr,
                    }
                }
            };
        }
    }
}

/// The place after the quote that closes `text`, which starts inside quotes.
pub(crate) fn closing_quote(text: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        at += memchr(b'"', &text[at..])? + 1;
        if text.get(at) != Some(&b'"') {
            return Some(at);
        }
        at += 1;
    }
}

/// Whether a TSV `cell` is in quotes for a reason that programs have. pandas quotes the cells with a
/// tab or a quote in them, Excel those with a comma too, Polars an empty text, and DuckDB one with `#`.
#[inline]
pub(crate) fn is_escaped(cell: &[u8]) -> bool {
    let [b'"', inside @ .., b'"'] = cell else { return false };
    (inside.is_empty() || inside.iter().any(|byte| b"\t\",#".contains(byte)))
        && closing_quote(&cell[1..]) == Some(cell.len() - 1)
}

/// Whether a TSV `cell` has a quote that those programs would have escaped.
#[inline]
pub(crate) fn has_bare_quote(cell: &[u8]) -> bool {
    !cell.starts_with(b"\"") && cell.contains(&b'"')
}

/// Where the cells of `row`, which has no line ending, lie with their quotes.
pub(crate) fn cell_ranges(row: &[u8], separator: u8) -> impl Iterator<Item = Range<usize>> + Clone {
    let mut next = Some(0);
    std::iter::from_fn(move || {
        let start = next?;
        let after_quotes = match &row[start..] {
            [b'"', inside @ ..] => closing_quote(inside).map(|len| start + 1 + len),
            _ => Some(start),
        };
        let end = after_quotes.and_then(|at| Some(at + memchr(separator, &row[at..])?));
        next = end.map(|end| end + 1);
        Some(start..end.unwrap_or(row.len()))
    })
}

/// The cells of `row`, with their quotes.
pub(crate) fn cells(row: &[u8], separator: u8) -> impl Iterator<Item = &[u8]> + Clone {
    cell_ranges(row, separator).map(|cell| &row[cell])
}

/// Appends a cell's value.
pub(crate) fn unquote(cell: &[u8], value: &mut Vec<u8>) {
    let start = value.len();
    value.extend_from_slice(cell);
    let len = unquote_in_place(&mut value[start..]);
    value.truncate(start + len);
}

/// Moves a cell's value to its front, and returns the value's length.
pub(crate) fn unquote_in_place(cell: &mut [u8]) -> usize {
    if cell.first() != Some(&b'"') {
        return cell.len();
    }
    let (mut read, mut written) = (1, 0);
    while let Some(quote) = memchr(b'"', &cell[read..]).map(|at| read + at) {
        let doubled = usize::from(cell.get(quote + 1) == Some(&b'"'));
        cell.copy_within(read..quote + doubled, written);
        (read, written) = (quote + 1 + doubled, written + quote + doubled - read);
        if doubled == 0 {
            break;
        }
    }
    cell.copy_within(read.., written);
    written + cell.len() - read
}

/// Whether `line` ends inside the quotes of a cell.
#[inline]
pub(crate) fn ends_in_quotes(line: &[u8], separator: u8) -> bool {
    let is_open =
        |cell: &[u8]| matches!(cell, [b'"', inside @ ..] if closing_quote(inside).is_none());
    memchr(b'"', line).is_some() && cells(line, separator).last().is_some_and(is_open)
}

/// A quote that the writer of a row cannot have meant as it is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StrayQuote {
    NeverClosed,
    /// Text follows a closing quote, as when a quote is escaped by a backslash or not at all.
    ClosedEarly,
    /// Spaces come before an opening quote, which therefore does not hide the separator after it.
    AfterSpace,
}

/// Whether each quote of `row` opens a cell, ends one or is doubled. This looks only at the quotes.
#[inline]
pub(crate) fn quotes_enclose_cells(row: &[u8], separator: u8) -> bool {
    let mut is_open = false;
    let is_in_place = |at: usize| {
        is_open = !is_open;
        let outside = if is_open { row[..at].last() } else { row.get(at + 1) };
        outside.is_none_or(|&byte| byte == separator || byte == b'"')
    };
    memchr_iter(b'"', row).all(is_in_place) && !is_open
}

/// The first stray quote of `row`, and its cell, from 0.
pub(crate) fn stray_quote(row: &[u8], separator: u8) -> Option<(usize, StrayQuote)> {
    if quotes_enclose_cells(row, separator) {
        return None;
    }
    let judge = |cell: &[u8]| match cell {
        [b'"', inside @ ..] => match closing_quote(inside) {
            None => Some(StrayQuote::NeverClosed),
            Some(end) => {
                (!inside[end..].trim_ascii().is_empty()).then_some(StrayQuote::ClosedEarly)
            }
        },
        _ => (cell.trim_ascii_start().starts_with(b"\"")
            && memchr_iter(b'"', cell).count() % 2 == 1)
            .then_some(StrayQuote::AfterSpace),
    };
    cells(row, separator).enumerate().find_map(|(at, cell)| Some((at, judge(cell)?)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

        #[test]
        fn agrees_with_the_csv_crate(text in "[a,\"][a,\"\n\r]{0,12}\n", step in 1..9usize) {
            let mut builder = ::csv::ReaderBuilder::new();
            let mut reader = builder.has_headers(false).from_reader(text.as_bytes());
            let expected = reader.byte_records().next().unwrap().unwrap();
            let mut quoting = Quoting::default();
            let mut pieces = text.as_bytes().chunks(step).enumerate();
            let end = pieces.find_map(|(n, piece)| Some(n * step + quoting.next_end(piece, b',', b'\n')? - 1));
            let row = |end: usize| text[..=end].trim_end_matches('\n').trim_end_matches('\r').len();
            let end = end.map_or(text.len(), row);
            let values = cells(&text.as_bytes()[..end], b',').map(|field| {
                let mut value = Vec::new();
                unquote(field, &mut value);
                value
            });
            prop_assert_eq!(values.collect::<Vec<_>>(), expected.iter().collect::<Vec<_>>());
        }
    }
}
