//! What one value of a leaf stands for.

use super::schema::Leaf;
use super::types::{Logical, Physical};
use crate::value::Value;

/// Decimals of more bytes than this, which is twice the widest in use, are taken as bytes.
const WIDEST_DECIMAL: usize = 64;
const NANOS_IN_DAY: i128 = 86_400_000_000_000;
const JULIAN_DAY_OF_1970: i128 = 2_440_588;

/// Calls `visit` with the value that a row holds as these `bytes` of `leaf`. Each usual type has a
/// call of its own, since moving a value that has just been made stalls the processor.
#[inline(always)]
pub(super) fn with_value<'a, T>(
    leaf: &Leaf,
    bytes: Option<&'a [u8]>,
    visit: impl FnOnce(Value<'a>) -> T,
) -> T {
    use {Logical::*, Physical::*};
    let Some(bytes) = bytes else { return visit(Value::Null) };
    match (leaf.physical, leaf.logical) {
        (Int32 | Int64, Integer { signed: true, .. }) => {
            visit(Value::Integer(signed(bytes).into()))
        }
        (Double, _) => visit(Value::Float(f64::from_bits(signed(bytes) as u64))),
        (Bytes, Text) => visit(Value::Text(bytes.into())),
        (Int64, Timestamp { digits, utc }) => {
            visit(Value::Instant { nanos: nanos(bytes, digits), digits, is_utc: utc })
        }
        _ => visit(rarer_value(leaf, bytes)),
    }
}

/// The value that a row holds as these `bytes` of `leaf`.
#[inline(always)]
pub(super) fn value<'a>(leaf: &Leaf, bytes: &'a [u8]) -> Value<'a> {
    with_value(leaf, Some(bytes), |value| value)
}

fn rarer_value<'a>(leaf: &Leaf, bytes: &'a [u8]) -> Value<'a> {
    use {Logical::*, Physical::*};
    match (leaf.physical, leaf.logical) {
        (Boolean, _) => Value::Bool(bytes != [0]),
        (Float, _) => Value::Float32(f32::from_bits(signed(bytes) as u32)),
        (Int96, _) => {
            let days = i128::from(signed(&bytes[8..])) - JULIAN_DAY_OF_1970;
            let nanos = days * NANOS_IN_DAY + i128::from(signed(&bytes[..8]));
            // Spark counts microseconds in 64 bits from Julian day 0, which wraps after the year 287,000.
            let nanos = i128::from(nanos.div_euclid(1000) as i64) * 1000 + nanos.rem_euclid(1000);
            Value::Instant { nanos, digits: 9, is_utc: false }
        }
        (Int32 | Int64, Date) => Value::Date(signed(bytes)),
        (Int32 | Int64, Time { digits }) => {
            // No day is that long, but a filter's binary search needs all numbers to keep their order.
            let nanos = nanos(bytes, digits).clamp(i64::MIN.into(), i64::MAX.into());
            Value::TimeOfDay { nanos: nanos as i64, digits }
        }
        (Int64, Duration { digits }) => {
            Value::Duration { months: 0, days: 0, nanos: nanos(bytes, digits) }
        }
        (Int32 | Int64, Decimal { scale, .. }) => decimal(&signed(bytes).to_string(), scale),
        (Int32, Integer { .. }) => Value::Integer((signed(bytes) as u32).into()),
        (Int64, Integer { .. }) => Value::Integer((signed(bytes) as u64).into()),
        (Int32 | Int64, _) => Value::Integer(signed(bytes).into()),
        (_, Text) => Value::Text(bytes.into()),
        (_, Decimal { scale, .. }) if bytes.len() <= WIDEST_DECIMAL => {
            decimal(&num_bigint::BigInt::from_signed_bytes_be(bytes).to_string(), scale)
        }
        (_, Float16) if let Ok(bits) = bytes.try_into() => {
            Value::Float32(half::f16::from_le_bytes(bits).to_f32())
        }
        (_, Interval) if bytes.len() == 12 => {
            let [months, days, millis] =
                [0, 4, 8].map(|at| (signed(&bytes[at..at + 4]) as u32).into());
            Value::Duration { months, days, nanos: i128::from(millis) * 1_000_000 }
        }
        (_, Uuid) if let Ok(bits) = bytes.try_into() => {
            let hex = format!("{:032x}", u128::from_be_bytes(bits));
            let groups = [0..8, 8..12, 12..16, 16..20, 20..32].map(|group| &hex[group]);
            Value::Text(groups.join("-").into_bytes().into())
        }
        _ => Value::Bytes(bytes.into()),
    }
}

/// The nanoseconds in a count of ticks, of which a second has 10^`digits`.
#[inline]
fn nanos(ticks: &[u8], digits: u8) -> i128 {
    i128::from(signed(ticks)) * [1_000_000_000, 1_000_000, 1000, 1][usize::from(digits / 3 % 4)]
}

/// A little-endian integer of four or eight bytes.
#[inline]
fn signed(bytes: &[u8]) -> i64 {
    match bytes.try_into() {
        Ok(bytes) => i64::from_le_bytes(bytes),
        Err(_) => bytes.try_into().map_or(0, i32::from_le_bytes).into(),
    }
}

fn decimal(unscaled: &str, scale: u8) -> Value<'static> {
    let (sign, digits) = unscaled.split_at(unscaled.starts_with('-').into());
    let mut text = format!("{sign}{digits:0>width$}", width = usize::from(scale) + 1);
    if scale > 0 {
        text.insert(text.len() - usize::from(scale), '.');
    }
    Value::Decimal(text.into_bytes().into())
}
