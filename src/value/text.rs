//! A value as text and as JSON, and the numbers and times that a text spells.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, Write};

use super::json::syntax;
use super::model::{List, Value};
use super::{number, time};

impl Value<'_> {
    /// The value's text. What is null, missing or NaN has none. A decimal is as it was written, a
    /// whole float has no `.0`, times are in ISO 8601, and lists and objects are JSON.
    #[inline]
    pub fn text(&self) -> Cow<'_, [u8]> {
        match self {
            Self::Text(text) | Self::Bytes(text) | Self::Decimal(text) => text[..].into(),
            Self::List(List(json)) | Self::Object(json) => json[..].into(),
            _ if self.is_nothing() => Cow::default(),
            Self::Float(float) if float.is_finite() => float.to_string().into_bytes().into(),
            Self::Float32(float) if float.is_finite() => float.to_string().into_bytes().into(),
            _ => {
                let mut text = Vec::with_capacity(32);
                self.write_bare(&mut text).expect("a `Vec` takes all bytes");
                text.into()
            }
        }
    }

    /// Writes the value as JSON on one line. NaN and the infinities are spelled as Python spells
    /// them. In text, a stray byte becomes U+FFFD. In binary data, it and a backslash become `\xAB`.
    #[inline]
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Text(text) => write_string(text, out),
            Self::Bytes(bytes) => write_displayed(&escaped(bytes), out),
            // Checking the whole is many times faster than looking for stray bytes.
            Self::List(List(json)) | Self::Object(json) if str::from_utf8(json).is_ok() => {
                syntax::lines(json).try_for_each(|line| out.write_all(line))
            }
            Self::List(List(json)) | Self::Object(json) => {
                syntax::lines(json).flat_map(<[u8]>::utf8_chunks).try_for_each(|chunk| {
                    out.write_all(chunk.valid().as_bytes())?;
                    out.write_all(replacement(chunk.invalid()).as_bytes())
                })
            }
            Self::Date(_)
            | Self::Instant { .. }
            | Self::TimeOfDay { .. }
            | Self::Duration { .. } => {
                out.write_all(b"\"")?;
                self.write_bare(out)?;
                out.write_all(b"\"")
            }
            _ => self.write_bare(out),
        }
    }

    /// Writes a value whose text needs no escapes.
    fn write_bare(&self, out: &mut dyn Write) -> io::Result<()> {
        match *self {
            Self::Bool(value) => write!(out, "{value}"),
            Self::Integer(integer) => out.write_all(itoa::Buffer::new().format(integer).as_bytes()),
            Self::Decimal(ref digits) => out.write_all(digits),
            Self::Float(f64::INFINITY) | Self::Float32(f32::INFINITY) => out.write_all(b"Infinity"),
            Self::Float(f64::NEG_INFINITY) | Self::Float32(f32::NEG_INFINITY) => {
                out.write_all(b"-Infinity")
            }
            Self::Float(float) => write!(out, "{float:?}"),
            Self::Float32(float) => write!(out, "{float:?}"),
            Self::Date(days) => time::write_date(days.into(), out),
            Self::Instant { nanos, digits, is_utc } => {
                time::write_instant(nanos, digits, is_utc, out)
            }
            Self::TimeOfDay { nanos, digits } => time::write_time(nanos.into(), digits, out),
            Self::Duration { months, days, nanos } => {
                time::write_duration(months, days, nanos, out)
            }
            _ => out.write_all(b"null"),
        }
    }

    /// The number, or the one that a text wholly is, such as `12`, `+.5`, `9e-05` or `-inf`.
    pub fn as_number(&self) -> Option<Value<'static>> {
        match *self {
            _ if self.is_nothing() => None,
            Self::Integer(integer) => Some(Value::Integer(integer)),
            Self::Float(float) => Some(Value::Float(float)),
            Self::Float32(float) => Some(Value::Float32(float)),
            Self::Text(ref text) | Self::Decimal(ref text) => number::parse(text),
            _ => None,
        }
    }

    /// The same as a float, which may round it.
    pub fn as_f64(&self) -> Option<f64> {
        match self.as_number()? {
            Value::Float(float) => Some(float),
            number => str::from_utf8(&number.text()).ok()?.parse().ok(),
        }
    }

    /// The nanoseconds since 1970 of a date, an instant, or a text that is wholly one in ISO 8601.
    /// A time without a zone is taken to be in UTC.
    #[inline]
    pub fn as_instant(&self) -> Option<i128> {
        match *self {
            Self::Date(days) => Some(i128::from(days) * time::DAY),
            Self::Instant { nanos, .. } => Some(nanos),
            Self::Text(ref text) => time::parse_iso(text)?.as_instant(),
            _ => None,
        }
    }

    /// The time of day that a text wholly is, such as `09:30` or `09:30:15.25`.
    pub(crate) fn as_time_of_day(&self) -> Option<Value<'static>> {
        ["%H:%M:%S%.f", "%H:%M"].iter().find_map(|pattern| time::parse_as(pattern, &self.text()))
    }

    /// The duration, or the one that a text wholly is in ISO 8601, as JSON has it.
    pub(crate) fn as_duration(&self) -> Option<Value<'static>> {
        match *self {
            Self::Duration { months, days, nanos } => Some(Value::Duration { months, days, nanos }),
            Self::Text(ref text) => time::parse_duration(text).map(|nanos| Value::Duration {
                months: 0,
                days: 0,
                nanos,
            }),
            _ => None,
        }
    }
}

/// Writes `text` as a JSON string, with U+FFFD for stray bytes, and without a copy.
#[inline]
pub(crate) fn write_string(text: &[u8], out: &mut dyn Write) -> io::Result<()> {
    if let Ok(text) = simdutf8::basic::from_utf8(text) {
        return super::json::escape::write_quoted(text, out);
    }
    let repaired = fmt::from_fn(|f| {
        let mut chunks = text.utf8_chunks();
        chunks.try_for_each(|chunk| write!(f, "{}{}", chunk.valid(), replacement(chunk.invalid())))
    });
    write_displayed(&repaired, out)
}

fn replacement(stray_bytes: &[u8]) -> &'static str {
    if stray_bytes.is_empty() { "" } else { "\u{fffd}" }
}

fn write_displayed(text: &dyn fmt::Display, out: &mut dyn Write) -> io::Result<()> {
    Ok(serde_json::to_writer(out, &format_args!("{text}"))?)
}

/// DuckDB's spelling of binary data. The backslash is escaped too, so that no two values look alike.
fn escaped(bytes: &[u8]) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        for chunk in bytes.utf8_chunks() {
            for (at, piece) in chunk.valid().split('\\').enumerate() {
                write!(f, "{}{piece}", if at > 0 { "\\x5C" } else { "" })?;
            }
            chunk.invalid().iter().try_for_each(|byte| write!(f, "\\x{byte:02X}"))?;
        }
        Ok(())
    })
}

/// The start of `text` in quotes, for a message.
pub(crate) fn shown(text: &[u8]) -> String {
    format!("{:?}", String::from_utf8_lossy(&text[..text.len().min(40)]))
}
