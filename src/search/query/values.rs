//! The terms that a value, or a range of values, stands for in a keyword, number or date field.

use std::ops::Bound::{self, Excluded, Included, Unbounded};

use super::tree::KeyRange;
use crate::index::{FieldKind, Index, Schema, date_key};
use crate::value::{shown, times_between};
use crate::{Error, Result};

/// How JSON, pandas and spreadsheets write the two booleans.
const BOOLEANS: [&str; 6] = ["FALSE", "False", "false", "TRUE", "True", "true"];

/// One keyword, number or date field of an index. An error says why a value cannot be of its kind.
#[derive(Clone, Copy)]
pub(super) struct ValueField<'a> {
    pub index: &'a Index,
    pub number: usize,
}

impl ValueField<'_> {
    fn kind(self) -> FieldKind {
        self.index.schema().fields[self.number].kind
    }

    /// The terms that equal a value. A bare date is its whole day. In a keyword that holds only
    /// booleans, their case does not matter, as under `--where`.
    pub fn equal_to(self, value: &[u8]) -> Result<Vec<KeyRange>, String> {
        let is_same = |boolean: &&str| boolean.as_bytes().eq_ignore_ascii_case(value);
        if BOOLEANS.iter().any(is_same) && self.holds_only_booleans() {
            let exactly = |it: &str| (Included(it.into()), Included(it.into()));
            return Ok(BOOLEANS.into_iter().filter(is_same).map(exactly).collect());
        }
        Ok(vec![self.between(Included(value), Included(value))?])
    }

    pub fn between(self, low: Bound<&[u8]>, high: Bound<&[u8]>) -> Result<KeyRange, String> {
        if self.kind() == FieldKind::Date {
            let text = |bound| try_map(bound, |it| str::from_utf8(it).or(Err(self.refusal(it))));
            let times = times_between(text(low)?, text(high)?);
            let times = times.map_err(|text| self.refusal(text.as_bytes()))?;
            return Ok((Included(date_key(times.start)), Excluded(date_key(times.end))));
        }
        let key = |value| self.kind().term(value).ok_or_else(|| self.refusal(value));
        Ok((try_map(low, key)?, try_map(high, key)?))
    }

    /// The keywords that start with `prefix`. An empty one stands for any value of any kind.
    pub fn starting_with(self, prefix: String) -> Result<KeyRange, String> {
        let mut after = prefix.clone().into_bytes();
        let Some(last) = after.last_mut() else { return Ok((Unbounded, Unbounded)) };
        // The last byte of UTF-8 is never 255.
        *last += 1;
        let example = match self.kind() {
            FieldKind::Date => "[2024-03-01 TO 2024-03-31]",
            FieldKind::Number => "[1990 TO 1999]",
            _ => return Ok((Included(prefix.into_bytes()), Excluded(after))),
        };
        Err(format!("a {} has no prefix; write a range, such as {example}", self.kind().name()))
    }

    /// Damage counts as no, and is reported when the search reads the same dictionary.
    fn holds_only_booleans(self) -> bool {
        self.kind() == FieldKind::Keyword
            && self.index.segments().iter().all(|segment| {
                let field = segment.field(self.number);
                let booleans =
                    BOOLEANS.iter().filter(|it| matches!(field.term(it.as_bytes()), Ok(Some(_))));
                booleans.count() as u64 == field.statistics().terms
            })
    }

    fn refusal(self, value: &[u8]) -> String {
        let (name, kind) = (&self.index.schema().fields[self.number].name, self.kind());
        let form = if kind == FieldKind::Date { "; write it as in 2024-03-31T08:00Z" } else { "" };
        format!("{name} holds {}s, and {} is not one{form}", kind.name(), shown(value))
    }
}

/// The number of the field `name`, which must be of one kind, or of any but text.
pub(crate) fn field_of(schema: &Schema, name: &str, kinds: &[FieldKind]) -> Result<usize> {
    let found = schema.field(name).filter(|&field| kinds.contains(&schema.fields[field].kind));
    found.ok_or_else(|| {
        let kind = if let [only] = kinds { only.name() } else { "keyword, number or date" };
        let error = Error::invalid(format_args!("the index has no {kind} field {name:?}"));
        match Vec::from_iter(kinds.iter().flat_map(|&kind| schema.names(kind))).join(", ") {
            names if names.is_empty() => {
                error.hint(format_args!("build it with {}", kinds[0].flag()))
            }
            names => error.hint(format_args!("it has {names}")),
        }
    })
}

/// The number of the field `name`, which must have values and not text.
pub(in crate::search) fn value_field(schema: &Schema, name: &str) -> Result<usize> {
    field_of(schema, name, &FieldKind::ALL[1..])
}

/// [`Bound::map`] with a function that may fail.
fn try_map<T, U, E>(bound: Bound<T>, map: impl Fn(T) -> Result<U, E>) -> Result<Bound<U>, E> {
    Ok(match bound {
        Included(value) => Included(map(value)?),
        Excluded(value) => Excluded(map(value)?),
        Unbounded => Unbounded,
    })
}
