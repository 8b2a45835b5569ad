//! The order and the equality of values, as bytes that compare as the values do.
//!
//! A key starts with a tag for the kind of value. No key is the start of another, so keys can be
//! joined, and inverting a key's bits reverses its order.

use std::cmp::Ordering;

use super::json::syntax::{self, JsonToken};
use super::model::{List, Value};
use super::number;
use super::time::{DAY, SECOND};
use crate::Result;
use crate::codec::{Compact, Encode};

/// The first byte of each kind's keys, in the order of the kinds.
pub(crate) mod tag {
    /// Ends a list or an object, so that a shorter one comes first.
    pub const END: u8 = 0;
    pub const FALSE: u8 = 0x10;
    pub const NUMBER: u8 = 0x20;
    /// Instants within 136 years after 1970, which have a short key, lie between the other two.
    pub const EARLY_INSTANT: u8 = 0x30;
    pub const INSTANT: u8 = 0x31;
    pub const LATE_INSTANT: u8 = 0x32;
    pub const TIME_OF_DAY: u8 = 0x38;
    pub const DURATION: u8 = 0x39;
    pub const TEXT: u8 = 0x40;
    pub const LIST: u8 = 0x50;
    pub const OBJECT: u8 = 0x60;
    pub const NOT_A_NUMBER: u8 = 0xFE;
    pub const NULL: u8 = 0xFF;
}

impl Value<'_> {
    /// Appends bytes that compare as the value does.
    ///
    /// The kinds come in this order: booleans, numbers, dates and instants, times of day, durations,
    /// text and bytes, lists, objects, NaN, and what is null or missing. A float counts as the
    /// shortest decimal that stands for it. Lists and objects compare item by item.
    #[inline]
    pub fn write_key(&self, key: &mut Vec<u8>) {
        let scalar = |value: &Value<'_>, key: &mut Vec<u8>| {
            value.write_scalar_key(key);
            Ok(())
        };
        self.write_key_with(key, scalar).expect("a scalar's key cannot fail");
    }

    /// The same, but `scalar` writes the key of each value that is not a list or an object.
    #[inline]
    pub(crate) fn write_key_with(
        &self,
        key: &mut Vec<u8>,
        mut scalar: impl FnMut(&Value<'_>, &mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let (Self::List(List(json)) | Self::Object(json)) = self else { return scalar(self, key) };
        for token in syntax::tokens(json) {
            match token {
                JsonToken::Bracket(b'[') => key.push(tag::LIST),
                JsonToken::Bracket(b'{') => key.push(tag::OBJECT),
                JsonToken::Bracket(_) => key.push(tag::END),
                JsonToken::Scalar(json) => scalar(&Value::of_json(json), key)?,
            }
        }
        Ok(())
    }

    #[inline]
    fn write_scalar_key(&self, key: &mut Vec<u8>) {
        match *self {
            Self::Bool(value) => key.push(tag::FALSE + u8::from(value)),
            Self::Integer(integer) => {
                key.push(tag::NUMBER);
                number::encode_integer(integer, key);
            }
            Self::Decimal(ref digits) => write_number(digits, key),
            Self::Float(_) | Self::Float32(_) if self.is_nothing() => key.push(tag::NOT_A_NUMBER),
            Self::Float(float) => write_number(zmij::Buffer::new().format(float).as_bytes(), key),
            Self::Float32(float) => write_number(zmij::Buffer::new().format(float).as_bytes(), key),
            Self::Text(ref bytes) | Self::Bytes(ref bytes) => {
                key.push(tag::TEXT);
                bytes[..].encode(key);
            }
            Self::Date(days) => write_instant(i128::from(days) * DAY, key),
            Self::Instant { nanos, .. } => write_instant(nanos, key),
            Self::TimeOfDay { nanos, .. } => (tag::TIME_OF_DAY, nanos).encode(key),
            Self::Duration { months, days, nanos } => {
                key.push(tag::DURATION);
                let days = 30 * i128::from(months) + i128::from(days);
                number::encode_integer(nanos.saturating_add(days * DAY), key);
            }
            Self::Missing | Self::Null | Self::List(_) | Self::Object(_) => key.push(tag::NULL),
        }
    }

    fn key(&self) -> Vec<u8> {
        let mut key = Vec::new();
        self.write_key(&mut key);
        key
    }
}

#[inline]
fn write_number(digits: &[u8], key: &mut Vec<u8>) {
    key.push(tag::NUMBER);
    number::encode(digits, key);
}

/// The sort buffer caches only the start of each key, so the usual instants get a short one.
#[inline]
fn write_instant(nanos: i128, key: &mut Vec<u8>) {
    const PER_SECOND: u64 = SECOND as u64;
    match u64::try_from(nanos) {
        Ok(nanos) if let Ok(seconds) = u32::try_from(nanos / PER_SECOND) => {
            (tag::INSTANT, seconds, Compact(nanos % PER_SECOND)).encode(key);
        }
        _ => {
            key.push(if nanos < 0 { tag::EARLY_INSTANT } else { tag::LATE_INSTANT });
            number::encode_integer(nanos, key);
        }
    }
}

impl Ord for Value<'_> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            // Filters compare these for each record, so they skip the keys, which would agree.
            (Self::Integer(a), Self::Integer(b)) => a.cmp(b),
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            (Self::Instant { nanos: a, .. }, Self::Instant { nanos: b, .. }) => a.cmp(b),
            (Self::Float(a), Self::Float(b)) if let Some(order) = a.partial_cmp(b) => order,
            _ => self.key().cmp(&other.key()),
        }
    }
}

impl PartialOrd for Value<'_> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Value<'_> {}
