//! What a value is, and how one is read from JSON.

use std::borrow::Cow;

use super::json::{syntax, unescape};
use crate::Result;

/// What a record has in a field.
///
/// Two values are equal, and one is less than another, as their [keys](Self::write_key) are.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Value<'a> {
    /// The record has no such field.
    Missing,
    /// JSON's or Parquet's null, or a table's cell with no value.
    Null,
    /// True or false.
    Bool(bool),
    /// A number without a fraction or an exponent.
    Integer(i128),
    /// Any other number that was given in decimal, with all its digits, in JSON's syntax.
    Decimal(Cow<'a, [u8]>),
    /// A 64-bit float. JSON's `NaN` and `Infinity` are floats too.
    Float(f64),
    /// A 32-bit float. It stays one so that 0.7 does not become 0.699999988.
    Float32(f32),
    /// A string. It is UTF-8, except that its file's stray bytes are kept as they are.
    Text(Cow<'a, [u8]>),
    /// Binary data.
    Bytes(Cow<'a, [u8]>),
    /// The days since 1970-01-01.
    Date(i64),
    /// A date and a time.
    Instant {
        /// The nanoseconds since 1970.
        nanos: i128,
        /// How many digits of the second's fraction its text shows.
        digits: u8,
        /// Whether it had a zone. One without compares as if it were in UTC.
        is_utc: bool,
    },
    /// A time without a date.
    TimeOfDay {
        /// The nanoseconds since midnight.
        nanos: i64,
        /// How many digits of the second's fraction its text shows.
        digits: u8,
    },
    /// A length of time. As in SQL, a month compares as 30 days.
    Duration {
        /// The whole months.
        months: i64,
        /// The days beside those.
        days: i64,
        /// The nanoseconds beside both.
        nanos: i128,
    },
    /// A list, or all that a path through lists leads to.
    List(List<'a>),
    /// An object, as JSON. Name one of its fields to reach inside, or see [`members`].
    Object(Cow<'a, [u8]>),
}

/// A list. It is kept as JSON and read on demand, since it may have millions of items.
#[derive(Clone, Debug)]
pub struct List<'a>(pub(crate) Cow<'a, [u8]>);

impl List<'_> {
    /// The items, which may be lists themselves.
    pub fn items(&self) -> impl Iterator<Item = Value<'_>> {
        syntax::items(&self.0).map(Value::of_json)
    }

    /// Calls `visit` with each value. Lists inside the list are opened too.
    pub fn for_each(&self, visit: impl FnMut(Value<'_>) -> Result<()>) -> Result<()> {
        syntax::leaves(&self.0).map(Value::of_json).try_for_each(visit)
    }
}

/// The names and values in the JSON of a [`Value::Object`], in order.
pub fn members(object: &[u8]) -> impl Iterator<Item = (Cow<'_, [u8]>, Value<'_>)> {
    syntax::Members::new(object)
        .map(|(key, value)| (unescape::text(&object[key]), Value::of_json(&object[value])))
}

impl<'a> Value<'a> {
    /// The value that `json` spells. It must be one valid value, without spaces around it.
    #[inline]
    pub fn of_json(json: &'a [u8]) -> Self {
        match json {
            [b'"', ..] => Self::Text(unescape::text(json)),
            [b'[', ..] => Self::List(List(json.into())),
            [b'{', ..] => Self::Object(json.into()),
            [] | [b'n', ..] => Self::Null,
            [b't', ..] => Self::Bool(true),
            [b'f', ..] => Self::Bool(false),
            [b'N', ..] => Self::Float(f64::NAN),
            [b'I', ..] => Self::Float(f64::INFINITY),
            [b'-', b'I', ..] => Self::Float(f64::NEG_INFINITY),
            _ => Self::of_digits(json.into()),
        }
    }

    /// The number that `digits` spell in JSON's syntax.
    #[inline]
    pub(crate) fn of_digits(digits: Cow<'a, [u8]>) -> Self {
        // `-0` is left a decimal, whose text keeps the sign.
        let text = str::from_utf8(&digits).ok().filter(|&text| text != "-0").unwrap_or_default();
        match text.parse::<i64>() {
            Ok(integer) => Self::Integer(integer.into()),
            Err(_) if text.len() < 19 => Self::Decimal(digits),
            Err(_) => text.parse().map_or(Self::Decimal(digits), Self::Integer),
        }
    }

    /// Whether it stands for no value: missing, null, NaN, or an empty text or list.
    #[inline]
    pub fn is_nothing(&self) -> bool {
        match self {
            Self::Missing | Self::Null => true,
            Self::Float(float) => float.is_nan(),
            Self::Float32(float) => float.is_nan(),
            Self::Text(bytes) | Self::Bytes(bytes) => bytes.is_empty(),
            Self::List(list) => syntax::items(&list.0).next().is_none(),
            _ => false,
        }
    }

    /// Whether it is an integer, a decimal or a float.
    #[inline]
    pub fn is_number(&self) -> bool {
        matches!(self, Self::Integer(_) | Self::Decimal(_) | Self::Float(_) | Self::Float32(_))
    }

    /// Calls `visit` with this value, or with each value in it if it is a list.
    #[inline]
    pub fn for_each(self, mut visit: impl FnMut(Value<'_>) -> Result<()>) -> Result<()> {
        match self {
            Self::List(list) => list.for_each(visit),
            value => visit(value),
        }
    }
}
