//! `--where`: the query language's filters, asked of records.
//!
//! An index knows each field's type before it reads a query. A record's fields have types of their
//! own, so an operand is read in every way that it can be, and each value takes the one that fits it.

use std::cmp::Ordering;
use std::ops::{Bound, Range};
use std::sync::Arc;

use crate::io::field_rules::{FieldRules, choices};
use crate::io::format::Parser;
use crate::io::{Field, parquet};
use crate::syntax::{self, Clauses, Leaf, Lexer, Node, Signs, Values, Vocabulary};
use crate::value::{Value, is_marker, shown, times_between};
use crate::{Error, Result};

/// A record, as a filter needs it.
pub(super) struct FilteredRecord<'a> {
    pub raw: &'a [u8],
    pub parser: &'a dyn Parser,
    pub rules: &'a FieldRules,
    pub is_table: bool,
}

#[derive(Clone, Debug)]
pub(super) struct RecordFilter {
    pub query: String,
    clauses: Clauses<Test>,
    /// The fields that it names, and whether each is asked for a range.
    pub fields: Vec<(String, bool)>,
    /// The single values that it asks for, each after its field.
    pub operands: Vec<(String, String)>,
}

#[derive(Clone, Debug)]
pub(super) enum Test {
    Always,
    Prefix(Field, String),
    Between(Field, Box<Interval>),
}

type Bounds = [Bound<Value<'static>>; 2];

/// The values between two bounds, for each type that the bounds can be read as.
#[derive(Clone, Debug)]
pub(super) struct Interval {
    is_range: bool,
    texts: Bounds,
    numbers: Option<Bounds>,
    /// The same numbers as floats, if they are exactly so, which floats compare with more quickly.
    floats: Option<Bounds>,
    booleans: Option<Bounds>,
    times: Option<Range<i128>>,
    times_of_day: Option<Bounds>,
    durations: Option<Bounds>,
    /// Whether an end starts with a digit, and so may be part of a date, as `2024-03` is.
    has_digit: bool,
}

impl RecordFilter {
    pub fn parse(query: &str) -> Result<Self> {
        let mut filter = Self {
            query: query.into(),
            clauses: Clauses::default(),
            fields: Vec::new(),
            operands: Vec::new(),
        };
        filter.clauses = syntax::parse(query, &mut filter, &None)?.or_from_all();
        if query.trim().is_empty() { Err(Error::invalid("--where is empty")) } else { Ok(filter) }
    }

    /// The intervals that every match lies in, by which Parquet's row groups and rows are skipped.
    pub fn bounds(&self) -> impl Iterator<Item = parquet::Bound> {
        let Clauses { required, optional, .. } = &self.clauses;
        let needed = if required.is_empty() && optional.len() == 1 { optional } else { required };
        needed.iter().filter_map(|node| {
            let Node::Leaf(Test::Between(field, interval)) = node.clone() else { return None };
            let place = move |value: &Value<'_>| match value {
                Value::Null => Ordering::Less,
                // Statistics have strings in byte order, which is not that of their times.
                Value::Text(_) if interval.times.is_some() => Ordering::Equal,
                _ => interval.place(value, false).unwrap_or(Ordering::Equal),
            };
            Some(parquet::Bound { field: field.name().into(), place: Arc::new(place) })
        })
    }

    #[inline]
    pub fn matches(&self, record: &FilteredRecord) -> Result<bool> {
        matches(&self.clauses, record)
    }
}

fn matches(clauses: &Clauses<Test>, record: &FilteredRecord) -> Result<bool> {
    let any = |nodes: &[Node<Test>], outcome: bool| {
        for node in nodes {
            let is_match = match node {
                Node::Leaf(test) => test.matches(record)?,
                Node::Group(group) => matches(group, record)?,
            };
            if is_match == outcome {
                return Ok::<_, Error>(true);
            }
        }
        Ok(false)
    };
    let Clauses { required, optional, excluded } = clauses;
    let is_wanted = if required.is_empty() { any(optional, true)? } else { !any(required, false)? };
    Ok(is_wanted && !any(excluded, true)?)
}

impl Test {
    /// Whether the field's value passes, or any of them if it is a list.
    #[inline]
    fn matches(
        &self,
        &FilteredRecord { raw, parser, rules, is_table }: &FilteredRecord,
    ) -> Result<bool> {
        let (Self::Prefix(field, _) | Self::Between(field, _)) = self else { return Ok(true) };
        let (name, mut any) = (field.name(), false);
        let has_type = rules.given_type(name.as_bytes()).is_some();
        rules.for_each(raw, parser, field, is_table, |value| {
            // A cell loses the spaces around it, as it does in an index's keyword.
            let value = match value {
                Value::Text(text) if is_table && !has_type => {
                    &Value::Text(text.trim_ascii().into())
                }
                _ => value,
            };
            any |= match self {
                _ if value.is_nothing() => false,
                Self::Prefix(_, prefix) => value.text().starts_with(prefix.as_bytes()),
                Self::Between(_, interval) => {
                    let place = interval.place(value, has_type);
                    if place.is_none() && interval.is_range && !is_marker(&value.text()) {
                        return Err(interval.refusal(name, value));
                    }
                    // Other formats have had their operands checked against their first records.
                    if place.is_none()
                        && !interval.is_range
                        && parser.parquet_rows().is_some()
                        && !has_type
                        && let [Bound::Included(operand), _] = &interval.texts
                        && !matches!(value, Value::Object(_))
                    {
                        let holds =
                            format!("values such as {}", String::from_utf8_lossy(&value.text()));
                        return Err(cannot_match(name, &holds, &operand.text()));
                    }
                    place == Some(Ordering::Equal)
                }
                Self::Always => true,
            };
            Ok(())
        })?;
        Ok(any)
    }
}

/// The refusal of an `operand` for the field `name`, which `holds` values of another type.
pub(super) fn cannot_match(name: &str, holds: &str, operand: &[u8]) -> Error {
    let why = format_args!("--where asks for {} in {name:?}, which holds {holds}", shown(operand));
    Error::invalid(why).hint(format_args!("write a range as {name}:[a TO b], or {}", choices(name)))
}

impl Interval {
    fn new(low: Bound<String>, high: Bound<String>, is_range: bool) -> Self {
        let bounds = [low, high];
        let read = |read: fn(Value<'static>) -> Option<Value<'static>>| {
            let text = |text: String| Value::Text(text.into_bytes().into());
            let [low, high] = bounds.clone().map(|bound| match bound.map(text) {
                Bound::Included(text) => read(text).map(Bound::Included),
                Bound::Excluded(text) => read(text).map(Bound::Excluded),
                Bound::Unbounded => Some(Bound::Unbounded),
            });
            Some([low?, high?])
        };
        let [low, high] = bounds.each_ref().map(|bound| bound.as_ref().map(String::as_str));
        Self {
            is_range,
            texts: read(Some).unwrap_or([Bound::Unbounded, Bound::Unbounded]),
            numbers: read(|text| text.as_number()),
            floats: read(|it| {
                it.as_f64().map(Value::Float).filter(|float| it.as_number().as_ref() == Some(float))
            }),
            booleans: read(|it| {
                str::from_utf8(&it.text().to_ascii_lowercase()).ok()?.parse().ok().map(Value::Bool)
            }),
            times: times_between(low, high).ok(),
            times_of_day: read(|it| it.as_time_of_day()),
            durations: read(|it| it.as_duration()),
            has_digit: [low, high].iter().any(|end| {
                matches!(end, Bound::Included(end) | Bound::Excluded(end) if end.starts_with(|it: char| it.is_ascii_digit()))
            }),
        }
    }

    /// Why the `value` of the field `name` has no place in this range.
    fn refusal(&self, name: &str, value: &Value<'_>) -> Error {
        const DATES: &str = "2024-03-31 or 2024-03-31T08:00Z";
        let text = shown(&value.text());
        let why = format_args!("{name} is {text}, which is not of the type of its range");
        let example = match value {
            Value::TimeOfDay { .. } => "09:30:00".into(),
            Value::Duration { .. } => "PT90S".into(),
            _ if value.is_number() => "1250.5".into(),
            Value::Date(_) | Value::Instant { .. } => DATES.into(),
            _ if value.as_instant().is_some() => format!("{DATES}, or give --type {name}=text"),
            _ => return Error::invalid(why).hint(choices(name)),
        };
        Error::invalid(why).hint(format_args!("write its ends as in {example}"))
    }

    /// Whether `value` is below the interval, in it, or above it. `None` if the two do not compare.
    /// Text does not with a range of numbers or times, nor a time in ISO 8601 with part of a date,
    /// unless the user has said that it `is_text`.
    ///
    /// Among values of one type, a greater one never gets a lesser place. Parquet's reader relies on that.
    #[inline]
    fn place(&self, value: &Value<'_>, is_text: bool) -> Option<Ordering> {
        let time = self.times.as_ref().filter(|_| !(is_text && matches!(value, Value::Text(_))));
        if let Some((times, time)) = time.and_then(|times| Some((times, value.as_instant()?))) {
            return Some(if times.contains(&time) {
                Ordering::Equal
            } else {
                time.cmp(&times.start).then(Ordering::Greater)
            });
        }
        let is_typed_range = self.is_range && (self.numbers.is_some() || self.times.is_some());
        let [low, high] = match value {
            Value::Float(_) => self.floats.as_ref().or(self.numbers.as_ref())?,
            _ if value.is_number() => self.numbers.as_ref()?,
            Value::Bool(_) => self.booleans.as_ref()?,
            Value::Text(_)
                if self.is_range && self.has_digit && !is_text && value.as_instant().is_some() =>
            {
                return None;
            }
            Value::Text(_) | Value::Bytes(_) if is_text || !is_typed_range => &self.texts,
            Value::TimeOfDay { .. } => self.times_of_day.as_ref()?,
            Value::Duration { months: 0, days: 0, .. } if let Some(durations) = &self.durations => {
                durations
            }
            // Months and days have no length in seconds, so such a duration only equals its own text.
            Value::Duration { .. }
                if !self.is_range
                    && matches!(&self.texts[0], Bound::Included(it) if it.text().starts_with(b"P")) =>
            {
                return self.place(&Value::Text(value.text()), true);
            }
            _ => return None,
        };
        Some(match (low, high) {
            (Bound::Included(low), _) if value < low => Ordering::Less,
            (Bound::Excluded(low), _) if value <= low => Ordering::Less,
            (_, Bound::Included(high)) if value > high => Ordering::Greater,
            (_, Bound::Excluded(high)) if value >= high => Ordering::Greater,
            _ => Ordering::Equal,
        })
    }
}

impl Leaf for Test {
    fn all() -> Self {
        Self::Always
    }
}

impl Vocabulary for RecordFilter {
    type Field = Option<String>;
    type Leaf = Test;

    fn is_strict(&self) -> bool {
        true
    }

    /// Any name may be a field's, so the first colon ends it.
    fn field(&mut self, lexer: &mut Lexer) -> Option<Self::Field> {
        let is_name = |name: &str| !name.starts_with(['*', '[', '{', '<', '>']) && !name.is_empty();
        lexer.field(|name| is_name(name).then(|| Some(name.to_owned())))
    }

    fn signs(&self, field: &Self::Field) -> Signs {
        if field.is_some() { Signs::Ambiguous } else { Signs::Operators }
    }

    fn operand(&mut self, field: &Self::Field, lexer: &mut Lexer) -> Result<Option<Node<Test>>> {
        let start = lexer.offset();
        let values = lexer.values()?;
        let why = "--where needs a field before each value, as in lang:en or tokens:>=200";
        let field = Field::new(field.as_ref().ok_or_else(|| lexer.error(start, why))?);
        self.fields.push((field.name().into(), matches!(values, Values::Range(..))));
        let between = |field, low, high, is_range| {
            Test::Between(field, Interval::new(low, high, is_range).into())
        };
        Ok(Some(Node::Leaf(match values {
            Values::Prefix(prefix) => Test::Prefix(field, prefix),
            Values::Range(Bound::Unbounded, Bound::Unbounded) => Test::Prefix(field, String::new()),
            Values::Range(low, high) => between(field, low, high, true),
            Values::Exactly(it) => {
                self.operands.push((field.name().into(), it.clone()));
                between(field, Bound::Included(it.clone()), Bound::Included(it), false)
            }
        })))
    }
}
