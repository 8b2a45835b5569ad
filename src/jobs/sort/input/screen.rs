//! Finding, among the records of a table, those that are not data or would be sorted wrongly.
//!
//! Only `--csv`, `--header` and `--header-prefix` say that the input is a table. Without them every
//! line is data, as it is for GNU sort.

use std::collections::HashSet;

use xxhash_rust::xxh3::xxh3_128;

use super::header::{SortHeader, without_cr};
use crate::io::csv::{self, StrayQuote};
use crate::io::{Framing, without_bom};
use crate::value::number::is_partly_a_number;

/// What a record below the header is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Verdict {
    Data,
    /// A line of the header again, as after `cat`.
    Repeat,
    /// Another line with the header's prefix.
    Comment,
}

#[derive(Default)]
pub(in crate::jobs::sort) struct Screen {
    prefix: Option<Vec<u8>>,
    /// The hashes of the header's lines that have the prefix.
    comments: HashSet<u128>,
    /// The line of names. One name alone is left out of this, since it may well be a value too.
    names: Option<Vec<u8>>,
    quotes: Quotes,
    /// The columns that are compared as numbers, from 0.
    pub numbers: Vec<usize>,
}

/// What quotes mean, with the separator.
#[derive(Clone, Copy, Default, PartialEq)]
enum Quotes {
    #[default]
    Nothing,
    Csv(u8),
    /// The table looks like CSV, and is sorted as lines.
    Overlooked(u8),
}

impl Screen {
    pub fn new(header: &SortHeader, separator: Option<u8>) -> Self {
        let quotes = match (header.framing, separator) {
            (Framing::Csv { separator, .. }, _) => Quotes::Csv(separator),
            (Framing::Lines { terminator: b'\n' }, Some(separator @ (b',' | b';')))
                if header.is_sought() =>
            {
                Quotes::Overlooked(separator)
            }
            _ => Quotes::Nothing,
        };
        let has_columns = |names: &&[u8]| match (header.framing, separator) {
            (Framing::Csv { separator, .. }, _) => csv::cells(names, separator).nth(1).is_some(),
            (Framing::Fixed { .. }, _) => false,
            (_, Some(separator)) => names.contains(&separator),
            (_, None) => names.trim_ascii().iter().any(u8::is_ascii_whitespace),
        };
        Self {
            prefix: header.rule.prefix.clone(),
            comments: header.comments().map(|line| xxh3_128(without_cr(line))).collect(),
            names: header.names().map(without_cr).filter(has_columns).map(Into::into),
            quotes,
            numbers: Vec::new(),
        }
    }

    /// Whether every record is data.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.prefix.is_none() && self.names.is_none() && self.quotes == Quotes::Nothing
    }

    #[inline]
    pub(super) fn sort_of(&self, record: &[u8]) -> Verdict {
        let line = without_cr(without_bom(record));
        match &self.prefix {
            _ if self.names.as_deref() == Some(line) => Verdict::Repeat,
            Some(prefix) if line.starts_with(prefix) => {
                if self.comments.contains(&xxh3_128(line)) {
                    Verdict::Repeat
                } else {
                    Verdict::Comment
                }
            }
            _ => Verdict::Data,
        }
    }

    /// What `record` is, or why it cannot be sorted.
    #[inline]
    pub(super) fn judge(&self, record: &[u8]) -> Result<Verdict, String> {
        let (verdict, row) = (self.sort_of(record), without_cr(record));
        match self.quotes {
            Quotes::Csv(separator) if verdict == Verdict::Data => self.check_row(row, separator)?,
            Quotes::Overlooked(separator)
                if verdict == Verdict::Data && csv::ends_in_quotes(row, separator) =>
            {
                return Err(
                    "a quote is open at the end of this line, so sorting lines would tear \
                            its row apart; use --csv"
                        .into(),
                );
            }
            _ => {}
        }
        Ok(verdict)
    }

    fn check_row(&self, row: &[u8], separator: u8) -> Result<(), String> {
        if let Some((cell, stray)) = csv::stray_quote(row, separator) {
            let why = match stray {
                StrayQuote::NeverClosed => "is never closed; close it",
                StrayQuote::ClosedEarly => "is out of place; double each quote inside quotes",
                StrayQuote::AfterSpace => "comes after a space, and so is text; remove the space",
            };
            return Err(format!("a quote in column {} {why}, or sort without --csv", cell + 1));
        }
        for &column in &self.numbers {
            let cell = csv::cells(row, separator).nth(column).unwrap_or_default().trim_ascii();
            let value =
                cell.strip_prefix(b"\"").and_then(|it| it.strip_suffix(b"\"")).unwrap_or(cell);
            if is_partly_a_number(value) {
                let shown = String::from_utf8_lossy(&value[..value.len().min(40)]);
                return Err(format!(
                    "{shown:?} in column {} is only partly a number; write it as 1234.5 or 9e-05, \
                     or compare it as text, or with h or V",
                    column + 1
                ));
            }
        }
        Ok(())
    }
}
