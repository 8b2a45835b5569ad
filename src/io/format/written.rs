//! A field's text as its record has it, with any quotes and escapes.
//!
//! A document's text may be an eighth of the cap, so it is decoded where it lies or straight into
//! its buffer, and does not take the way through a [`Value`].

use std::ops::Range;

use memchr::memchr;

use crate::io::csv;
use crate::io::field::Field;
use crate::value::Value;
use crate::value::json::{syntax, unescape};

/// How a format spells a value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Escaping {
    None,
    /// As JSON, which has been checked. A list's text is its items, a line for each.
    Json,
    /// As a CSV cell, perhaps in quotes.
    Csv,
}

impl Escaping {
    /// Rewrites `bytes` as their text, which is never longer, and returns where that is.
    #[inline]
    pub fn decode(self, bytes: &mut [u8]) -> Range<usize> {
        match self {
            Self::None => 0..bytes.len(),
            Self::Csv => 0..csv::unquote_in_place(bytes),
            Self::Json => unescape::in_place(bytes),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Written<'a> {
    pub bytes: &'a [u8],
    pub escaping: Escaping,
}

impl<'a> Written<'a> {
    /// Where the bytes lie in `raw`, if they are a part of it.
    #[inline]
    pub fn place_in(self, raw: &[u8]) -> Option<Range<usize>> {
        let start = self.bytes.as_ptr().addr().checked_sub(raw.as_ptr().addr())?;
        Some(start..start + self.bytes.len()).filter(|place| place.end <= raw.len())
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        match (self.escaping, self.bytes) {
            (_, b"") | (Escaping::Json | Escaping::Csv, b"\"\"") => true,
            (Escaping::Json, bytes) => matches!(bytes, b"[]" | [b'n' | b'N', ..]),
            _ => false,
        }
    }

    /// The text, if it needs no decoding.
    #[inline]
    pub fn verbatim(self) -> Option<Self> {
        let bytes = match (self.escaping, self.bytes) {
            (Escaping::Csv, [b'"', inside @ .., b'"']) if memchr(b'"', inside).is_none() => inside,
            (Escaping::Json, [b'"', inside @ .., _]) if memchr(b'\\', inside).is_none() => inside,
            (Escaping::Csv, [b'"', ..]) | (Escaping::Json, _) => return None,
            (_, bytes) => bytes,
        };
        Some(Self { bytes, escaping: Escaping::None })
    }

    pub fn append_to(self, out: &mut Vec<u8>) {
        let start = out.len();
        out.extend_from_slice(self.bytes);
        let text = self.escaping.decode(&mut out[start..]);
        out.truncate(start + text.end);
        out.drain(start..start + text.start);
    }

    /// The value of a table's cell. As in DuckDB and polars, an empty one is null unless it has quotes.
    #[inline]
    pub fn cell(self) -> Value<'a> {
        match self.verbatim() {
            _ if self.bytes.is_empty() => Value::Null,
            Some(text) => Value::Text(text.bytes.into()),
            None => {
                let mut text = Vec::new();
                self.append_to(&mut text);
                Value::Text(text.into())
            }
        }
    }

    /// Refuses an object, or a list with one in it, as the text of `field`.
    #[inline]
    pub fn check(self, field: &Field) -> Result<(), String> {
        match (self.escaping, self.bytes) {
            (Escaping::Json, [b'{' | b'[', ..])
                if syntax::leaves(self.bytes).any(|it| it[0] == b'{') =>
            {
                Err(field.holds_objects())
            }
            _ => Ok(()),
        }
    }
}
