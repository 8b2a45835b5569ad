//! How a field's text is read as a value: what `--type` says, or what a column's cells show.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use super::model::Value;
use super::{number, time};
use crate::{Error, Result};

/// The type of a field whose values are written as text.
///
/// It is parsed from `text`, `number`, `decimal-comma`, or a time's pattern such as `%d/%m/%Y`.
#[derive(Clone, Debug, PartialEq)]
pub struct FieldType(pub(super) ColumnKind);

#[derive(Clone, Debug, PartialEq)]
pub(super) enum ColumnKind {
    Text,
    Bool,
    /// Numbers in JSON's syntax, whose text a value keeps.
    PlainNumber,
    /// Versions and codes that look like such numbers. They stay text, but markers among them are null.
    Code,
    /// Those numbers, and others such as `007` and `+.5`.
    AnyNumber,
    /// Numbers with this decimal mark, whose digits may be in groups.
    GroupedNumber(u8),
    /// Times in ISO 8601. They stay text, which compares as the time.
    IsoTime,
    Pattern(String),
}

/// Whether `cell` is one of pandas' usual markers for no value, a dash, or PostgreSQL's `\N`.
pub(crate) fn is_marker(cell: &[u8]) -> bool {
    const MARKERS: [&str; 21] = [
        "", "NA", "N/A", "n/a", "NaN", "nan", "-NaN", "-nan", "NULL", "null", "None", "<NA>",
        "#N/A", "#N/A N/A", "#NA", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN", "-", "\\N",
    ];
    MARKERS.iter().any(|marker| marker.as_bytes() == cell.trim_ascii())
}

impl FieldType {
    /// What `value` is under this type. If it is not of the type, the error gives it back.
    #[inline]
    pub(crate) fn read<'a>(&self, value: Value<'a>) -> Result<Value<'a>, Value<'a>> {
        let text = match (&value, &self.0) {
            (Value::Text(_), ColumnKind::Text) => return Ok(value),
            (Value::Text(text), _) => text,
            // JSON has ids and dates such as 20240331 as numbers.
            (Value::Integer(_) | Value::Decimal(_), ColumnKind::Text | ColumnKind::Pattern(_)) => {
                return self.read(Value::Text(value.text().into_owned().into()));
            }
            _ => return Ok(value),
        };
        let trimmed = text.trim_ascii();
        let read = match &self.0 {
            ColumnKind::PlainNumber | ColumnKind::AnyNumber if number::is_json(trimmed) => {
                Some(Value::of_digits(without_spaces(text)))
            }
            ColumnKind::PlainNumber => number::parse_infinity(trimmed),
            ColumnKind::AnyNumber => number::parse(trimmed),
            ColumnKind::GroupedNumber(mark) => number::parse_amount(trimmed, *mark),
            ColumnKind::Bool if trimmed.eq_ignore_ascii_case(b"true") => Some(Value::Bool(true)),
            ColumnKind::Bool if trimmed.eq_ignore_ascii_case(b"false") => Some(Value::Bool(false)),
            ColumnKind::Pattern(pattern) => time::parse_as(pattern, trimmed),
            ColumnKind::IsoTime | ColumnKind::Code if !is_marker(trimmed) => {
                Some(Value::Text(without_spaces(text)))
            }
            _ => None,
        };
        match read {
            Some(read) => Ok(read),
            None if self.is_number() && trimmed.eq_ignore_ascii_case(b"nan") => {
                Ok(Value::Float(f64::NAN))
            }
            None if is_marker(trimmed) => Ok(Value::Null),
            None => Err(value),
        }
    }

    /// What values of this type are, if none of them can equal a filter's `operand`.
    pub(crate) fn excludes(&self, operand: &str) -> Option<&'static str> {
        let text = Value::Text(operand.as_bytes().into());
        let (fits, values) = match &self.0 {
            ColumnKind::Text | ColumnKind::Code => return None,
            ColumnKind::Bool => (self.read(text).is_ok(), "true and false"),
            ColumnKind::Pattern(pattern) if !time::has_date(pattern) => {
                (operand.len() >= 8, "times of day such as 09:30:00")
            }
            ColumnKind::IsoTime | ColumnKind::Pattern(_) => {
                (text.as_instant().is_some(), "times such as 2024-03-31")
            }
            _ => (text.as_number().is_some(), "numbers"),
        };
        (!fits).then_some(values)
    }

    /// Whether `text` would fit if its year had to have only two digits.
    pub(crate) fn needs_short_year(&self, text: &[u8]) -> bool {
        let ColumnKind::Pattern(pattern) = &self.0 else { return false };
        time::parse_as(&pattern.replace("%Y", "%y"), text.trim_ascii()).is_some()
    }

    fn is_number(&self) -> bool {
        matches!(
            self.0,
            ColumnKind::PlainNumber | ColumnKind::AnyNumber | ColumnKind::GroupedNumber(_)
        )
    }
}

#[inline]
fn without_spaces<'a>(text: &Cow<'a, [u8]>) -> Cow<'a, [u8]> {
    match text {
        Cow::Borrowed(text) => text.trim_ascii().into(),
        Cow::Owned(text) => text.trim_ascii().to_vec().into(),
    }
}

impl FromStr for FieldType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(Self(match name {
            "text" => ColumnKind::Text,
            "number" => ColumnKind::GroupedNumber(b'.'),
            "decimal-comma" => ColumnKind::GroupedNumber(b','),
            pattern if pattern.contains('%') => ColumnKind::Pattern(pattern.into()),
            _ => {
                let known = "it may be text, number, decimal-comma, or a pattern such as %d/%m/%Y";
                return Err(Error::invalid(format_args!("there is no type {name:?}")).hint(known));
            }
        }))
    }
}

impl fmt::Display for FieldType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match &self.0 {
            ColumnKind::Text | ColumnKind::Code => "text",
            ColumnKind::Bool => "boolean",
            ColumnKind::GroupedNumber(b',') => "decimal-comma",
            ColumnKind::PlainNumber | ColumnKind::AnyNumber | ColumnKind::GroupedNumber(_) => {
                "number"
            }
            ColumnKind::IsoTime => "time",
            ColumnKind::Pattern(pattern) => pattern,
        })
    }
}
