//! Keys of the commonest types that are not built in, read without running any Python code.
//!
//! Each gives just what its simplifier in `_keys.py` would.

use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::decimal;

// The tags of `_keys.py`.
pub const NUMBER: u8 = 2;
const DATE: u8 = 7;
const NAIVE_DATETIME: u8 = 8;
const AWARE_DATETIME: u8 = 9;
const NAIVE_TIME: u8 = 10;
const TIMEDELTA: u8 = 12;

/// How to read the keys of one type.
pub enum Shortcut<'py> {
    /// A Decimal, or an int that is too large for a float.
    Digits,
    Date,
    /// With the start of 1970, without a zone and in UTC.
    Datetime(Bound<'py, PyAny>, Bound<'py, PyAny>),
    Time,
    Timedelta,
}

impl<'py> Shortcut<'py> {
    /// `keys` is the module `_keys.py`.
    pub fn of(kind: &Bound<'py, PyAny>, keys: &Bound<'py, PyModule>) -> PyResult<Option<Self>> {
        Ok(Some(match keys.call_method1("shortcut", (kind,))?.extract()? {
            "int" | "Decimal" => Self::Digits,
            "date" => Self::Date,
            "datetime" => Self::Datetime(keys.getattr("EPOCH")?, keys.getattr("UTC_EPOCH")?),
            "time" => Self::Time,
            "timedelta" => Self::Timedelta,
            _ => return Ok(None),
        }))
    }

    /// The tag and the number of the key's `Scalar`, whose tail goes to `tail`. A rare key has none,
    /// and is left to the simplifier.
    pub fn read(&self, key: &Bound<'py, PyAny>, tail: &mut Vec<u8>) -> PyResult<Option<(u8, f64)>> {
        let py = key.py();
        let is_naive = || key.getattr(intern!(py, "tzinfo")).map(|zone| zone.is_none());
        tail.clear();
        match self {
            Self::Digits => {
                // Python refuses to spell an int of thousands of digits.
                let Ok(text) = key.str() else { return Ok(None) };
                Ok(decimal::floor_and_tail(text.to_str()?, tail).map(|floor| (NUMBER, floor)))
            }
            Self::Date => Ok(Some((DATE, key.call_method0(intern!(py, "toordinal"))?.extract()?))),
            Self::Datetime(epoch, _) if is_naive()? => span(NAIVE_DATETIME, &key.sub(epoch)?, tail),
            Self::Datetime(_, epoch) => match key.sub(epoch) {
                Ok(since) => span(AWARE_DATETIME, &since, tail),
                // The zone gives no offset, so the time is naive after all.
                Err(error) if error.is_instance_of::<PyTypeError>(py) => Ok(None),
                Err(error) => Err(error),
            },
            Self::Time if is_naive()? => {
                let minutes =
                    60 * part(key, intern!(py, "hour"))? + part(key, intern!(py, "minute"))?;
                let seconds = 60 * minutes + part(key, intern!(py, "second"))?;
                Ok(scalar(NAIVE_TIME, seconds, part(key, intern!(py, "microsecond"))?, tail))
            }
            Self::Time => Ok(None),
            Self::Timedelta => span(TIMEDELTA, key, tail),
        }
    }
}

fn span(tag: u8, span: &Bound<'_, PyAny>, tail: &mut Vec<u8>) -> PyResult<Option<(u8, f64)>> {
    let py = span.py();
    let seconds = 86_400 * part(span, intern!(py, "days"))? + part(span, intern!(py, "seconds"))?;
    Ok(scalar(tag, seconds, part(span, intern!(py, "microseconds"))?, tail))
}

fn scalar(tag: u8, seconds: i64, microseconds: i64, tail: &mut Vec<u8>) -> Option<(u8, f64)> {
    if microseconds > 0 {
        tail.extend((1000 * microseconds as u32).to_be_bytes());
    }
    Some((tag, seconds as f64))
}

fn part(time: &Bound<'_, PyAny>, name: &Bound<'_, PyString>) -> PyResult<i64> {
    time.getattr(name)?.extract()
}
