//! What a corpus knows about its records' fields: their types, and which of them are written out.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::field::Field;
use super::format::Parser;
use super::parquet::Template;
use crate::value::{FieldType, Use, Value, shown};
use crate::{Error, Result};

#[derive(Debug)]
pub(crate) struct FieldRules {
    /// The types that the user gave. They hold in every format.
    pub given: Vec<(Field, FieldType)>,
    /// The types of the columns that the job compares, going by the tables' first rows.
    pub sampled: Vec<(Field, FieldType, Use)>,
    /// The types of all the tables' columns, going by all their rows, if an output has needed them.
    pub surveyed: OnceLock<BTreeMap<Vec<u8>, FieldType>>,
    /// The schema of a Parquet output, once there is one.
    pub parquet: OnceLock<Arc<Template>>,
    /// The fields that are written out, or none for all.
    pub select: Vec<Field>,
    /// The field that the job adds to each record.
    pub added: Option<String>,
    /// The names of the first record's fields, for an output that gets no records.
    pub first_names: Vec<Vec<u8>>,
}

/// The rules for records that are not a corpus's.
pub(super) static NO_RULES: FieldRules = FieldRules {
    given: Vec::new(),
    sampled: Vec::new(),
    surveyed: OnceLock::new(),
    parquet: OnceLock::new(),
    select: Vec::new(),
    added: None,
    first_names: Vec::new(),
};

impl FieldRules {
    /// Whether `field` is the one that the job adds.
    #[inline]
    pub fn adds(&self, field: &Field) -> bool {
        self.added.as_deref() == Some(field.name())
    }

    #[inline]
    pub fn given_type(&self, name: &[u8]) -> Option<&FieldType> {
        self.given.iter().find(|(field, _)| field.is_called(name)).map(|(_, given)| given)
    }

    /// The `value` of a field that the job has asked for, under its type. The error says why it is
    /// not of that type.
    #[inline]
    pub fn read<'a>(
        &self,
        field: &Field,
        value: Value<'a>,
        is_cell: bool,
    ) -> Result<Value<'a>, String> {
        let name = field.name();
        match self.sampled.iter().find(|(sampled, ..)| is_cell && sampled.name() == name) {
            None if self.given.is_empty() => Ok(value),
            None => self.read_given(name.as_bytes(), value),
            Some((_, sampled, Use::Equality)) => sampled.read(value).or_else(Ok),
            Some((_, sampled, Use::Order)) => sampled.read(value).map_err(|value| {
                let cell = shown(&value.text());
                format!("{name} is {cell}, but a {sampled} in the first rows; {}", choices(name))
            }),
        }
    }

    /// Calls `visit` with each value of `field` in the record `raw`, under its type.
    #[inline]
    pub fn for_each(
        &self,
        raw: &[u8],
        parser: &dyn Parser,
        field: &Field,
        is_cell: bool,
        mut visit: impl FnMut(&Value<'_>) -> Result<()>,
    ) -> Result<()> {
        let is_as_found = !is_cell && self.given.is_empty();
        let found = parser.find(raw, field, &mut |value| match value {
            _ if is_as_found && !matches!(value, Value::List(_)) => visit(&value),
            _ => {
                value.for_each(|it| visit(&self.read(field, it, is_cell).map_err(Error::invalid)?))
            }
        });
        found.map(drop)
    }

    /// The fields whose values may not be of their types.
    pub fn typed_fields(&self) -> impl Iterator<Item = &Field> {
        self.given
            .iter()
            .map(|(field, _)| field)
            .chain(self.sampled.iter().map(|(field, ..)| field))
    }

    /// As [`read`](Self::read), for any field of a record that is written out.
    #[inline]
    pub fn read_member<'a>(
        &self,
        name: &[u8],
        value: Value<'a>,
        is_cell: bool,
    ) -> Result<Value<'a>, String> {
        match self.surveyed.get().filter(|_| is_cell).and_then(|columns| columns.get(name)) {
            Some(surveyed) => surveyed.read(value).or_else(Ok),
            None => self.read_given(name, value),
        }
    }

    fn read_given<'a>(&self, name: &[u8], value: Value<'a>) -> Result<Value<'a>, String> {
        let Some(given) = self.given_type(name) else { return Ok(value) };
        given.read(value).map_err(|value| {
            let (name, text) = (String::from_utf8_lossy(name), shown(&value.text()));
            let advice = match given.needs_short_year(&value.text()) {
                true => "; a year of two digits is %y",
                false => "",
            };
            format!("{text} does not fit --type {name}={given}{advice}")
        })
    }
}

/// How to settle the type of the field `name`.
pub(crate) fn choices(name: &str) -> String {
    format!(
        "say how to read it with --type {name}=text, =number, =decimal-comma, \
         or a pattern such as =%d/%m/%Y"
    )
}
