//! Dates and times to and from ISO 8601. `jiff` reads them. They are written here, because files
//! hold years that no calendar library takes, such as DuckDB's infinity.

use std::io::{self, Write};
use std::ops::{Bound, Range};

use jiff::civil::{Date, Time, date};
use jiff::fmt::strtime;
use jiff::fmt::temporal::{Pieces, SpanParser};
use jiff::tz::Offset;

use super::model::Value;

/// In nanoseconds.
pub(super) const SECOND: i128 = 1_000_000_000;
pub(super) const DAY: i128 = 86_400 * SECOND;

/// The nanoseconds since 1970 that a time in a query stands for, if it is one in ISO 8601. A bare
/// date is its whole day.
pub fn time_range(text: &str) -> Option<Range<i128>> {
    match parse_iso(text.as_bytes())? {
        Value::Date(days) => Some(i128::from(days) * DAY..i128::from(days + 1) * DAY),
        Value::Instant { nanos, .. } => Some(nanos..nanos + 1),
        _ => None,
    }
}

/// The nanoseconds between two bounds of a query. The error is a bound that is not a time.
pub(crate) fn times_between<'a>(
    low: Bound<&'a str>,
    high: Bound<&'a str>,
) -> Result<Range<i128>, &'a str> {
    let range = |text| time_range(text).ok_or(text);
    let start = match low {
        Bound::Included(text) => range(text)?.start,
        Bound::Excluded(text) => range(text)?.end,
        Bound::Unbounded => i128::MIN,
    };
    let end = match high {
        Bound::Included(text) => range(text)?.end,
        Bound::Excluded(text) => range(text)?.start,
        Bound::Unbounded => i128::MAX,
    };
    Ok(start..end)
}

/// The date or the instant that all of `text` is, such as `2024-03-31` or `2024-03-31 08:00+02`.
#[inline]
pub(super) fn parse_iso(text: &[u8]) -> Option<Value<'static>> {
    // The standard also allows `20240331`, which is more often a number or an id.
    let [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, _, ..] = text else { return None };
    let pieces = Pieces::parse(text).ok()?;
    let offset = pieces.to_numeric_offset();
    (offset.is_some() || pieces.time_zone_annotation().is_none())
        .then(|| of_pieces(pieces.date(), pieces.time(), offset))
}

/// The nanoseconds of a duration in hours, minutes and seconds that all of `text` is, such as `PT1.5S`.
pub(super) fn parse_duration(text: &[u8]) -> Option<i128> {
    let ([b'P', b'T', ..] | [b'-', b'P', b'T', ..]) = text else { return None };
    Some(SpanParser::new().parse_duration(text).ok()?.as_nanos())
}

/// The date, instant or time of day that all of `text` is under a `pattern` of `strptime`'s. A month
/// counts as its first day.
pub(super) fn parse_as(pattern: &str, text: &[u8]) -> Option<Value<'static>> {
    let parsed = strtime::parse(pattern, text).ok()?;
    if let Some(timestamp) = parsed.timestamp() {
        let utc = Offset::UTC.to_datetime(timestamp);
        return Some(of_pieces(utc.date(), Some(utc.time()), Some(Offset::UTC)));
    }
    let time = parsed.hour().map(|_| parsed.to_time()).transpose().ok()?;
    if !has_date(pattern) {
        let nanos = time?.duration_since(Time::midnight()).as_nanos();
        let digits = digits_needed((nanos % SECOND) as i64);
        return Some(Value::TimeOfDay { nanos: nanos as i64, digits });
    }
    let day = parsed.to_date().ok().or_else(|| {
        Date::new(parsed.year()?, parsed.month().filter(|_| parsed.day().is_none())?, 1).ok()
    })?;
    // `%Y` takes fewer digits than four, but the `24` of `3/4/24` is not the year 24.
    let is_in_full =
        || memchr::memmem::find(text, format!("{:04}", day.year()).as_bytes()).is_some();
    (!(0..1000).contains(&day.year()) || is_in_full())
        .then(|| of_pieces(day, time, parsed.offset()))
}

/// Whether a `pattern` has more than a time of day.
pub(super) fn has_date(pattern: &str) -> bool {
    let mut letters =
        pattern.split('%').skip(1).filter_map(|it| it.chars().find(char::is_ascii_alphabetic));
    letters.any(|letter| !"HIklMSfNpPRTr".contains(letter))
}

fn of_pieces(day: Date, time: Option<Time>, offset: Option<Offset>) -> Value<'static> {
    let midnight = day.duration_since(date(1970, 1, 1)).as_nanos();
    let Some(time) = time else { return Value::Date((midnight / DAY) as i64) };
    let nanos = midnight + time.duration_since(Time::midnight()).as_nanos()
        - offset.map_or(0, |offset| i128::from(offset.seconds()) * SECOND);
    let digits = digits_needed(time.subsec_nanosecond().into());
    Value::Instant { nanos, digits, is_utc: offset.is_some() }
}

impl Value<'_> {
    /// The instant so many nanoseconds after 1970, which is shown with the digits that it needs.
    pub(crate) fn utc_instant(nanos: i128) -> Self {
        Self::Instant {
            nanos,
            digits: digits_needed(nanos.rem_euclid(SECOND) as i64),
            is_utc: true,
        }
    }
}

/// How many digits show all of a second's `fraction`: 0, 3, 6 or 9.
fn digits_needed(fraction: i64) -> u8 {
    [0, 3, 6]
        .into_iter()
        .find(|&digits| fraction % 10i64.pow(9 - u32::from(digits)) == 0)
        .unwrap_or(9)
}

pub(super) fn write_instant(
    nanos: i128,
    digits: u8,
    is_utc: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    write_date(nanos.div_euclid(DAY), out)?;
    out.write_all(b"T")?;
    write_time(nanos.rem_euclid(DAY), digits, out)?;
    out.write_all(if is_utc { b"Z" } else { b"" })
}

/// Writes the Gregorian date `days` after 1970-01-01. This is Hinnant's `civil_from_days`, which
/// counts in cycles of 400 years that start on 1 March.
pub(super) fn write_date(days: i128, out: &mut dyn Write) -> io::Result<()> {
    let (cycle, day) = ((days + 719_468).div_euclid(146_097), (days + 719_468).rem_euclid(146_097));
    let year = (day - day / 1460 + day / 36_524 - day / 146_096) / 365;
    let day = day - (365 * year + year / 4 - year / 100);
    let month = (5 * day + 2) / 153;
    let (year, day) =
        (400 * cycle + year + i128::from(month >= 10), day - (153 * month + 2) / 5 + 1);
    let sign = if year < 0 { "-" } else { "" };
    write!(out, "{sign}{:04}-{:02}-{day:02}", year.abs(), (month + 2) % 12 + 1)
}

pub(super) fn write_time(nanos: i128, digits: u8, out: &mut dyn Write) -> io::Result<()> {
    let seconds = nanos.div_euclid(SECOND);
    write!(out, "{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)?;
    write_fraction(nanos.rem_euclid(SECOND), digits, out)
}

pub(super) fn write_duration(
    months: i64,
    days: i64,
    nanos: i128,
    out: &mut dyn Write,
) -> io::Result<()> {
    match (months, days) {
        (0, 0) if nanos < 0 => write!(out, "-PT")?,
        (0, 0) => write!(out, "PT")?,
        _ => write!(out, "P{months}M{days}DT{}", if nanos < 0 { "-" } else { "" })?,
    }
    let (seconds, fraction) = ((nanos / SECOND).abs(), (nanos % SECOND).abs());
    write!(out, "{seconds}")?;
    write_fraction(fraction, digits_needed(fraction as i64), out)?;
    out.write_all(b"S")
}

fn write_fraction(nanos: i128, digits: u8, out: &mut dyn Write) -> io::Result<()> {
    match digits.min(9) {
        0 => Ok(()),
        digits => {
            let shown = nanos / 10i128.pow(9 - u32::from(digits));
            write!(out, ".{shown:0width$}", width = digits.into())
        }
    }
}
