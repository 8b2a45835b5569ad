//! What the first records of a corpus's files show: the types of the columns that a job compares,
//! and which of the fields that the user named exist.

use std::collections::BTreeSet;

use super::filter::cannot_match;
use super::options::Options;
use crate::io::field_rules::{FieldRules, choices};
use crate::io::format::{Format, Head, Parsed, Reading};
use crate::io::parquet::ParquetFile;
use crate::io::{Entry, Field};
use crate::value::{Census, Use, Value};
use crate::{Error, Result};

/// How many rows in all decide a column's type. They come from the start of each table in turn.
const ROWS: usize = 50_000;
const JSON_ROWS: usize = 100;

pub(super) struct FirstRecords {
    columns: Vec<SampledColumn>,
    rows: usize,
    /// The fields that some record must have, and that none has had so far.
    pub unseen: Vec<Field>,
    /// The single values that the filters ask for, each after its field.
    operands: Vec<(String, String)>,
    /// Whether a table has the separator of the countries that write 1250 as `1.250`.
    has_semicolons: bool,
    /// The names of the first record's fields.
    names: Option<Vec<Vec<u8>>>,
}

/// A field that the job compares.
struct SampledColumn {
    field: Field,
    purpose: Use,
    cells: Census,
    /// JSON's and Parquet's strings. They are text, but one such as `25.03.2024` has no order that a user would mean.
    strings: Census,
    /// The values of any format, if a filter asks for one, and those asked for that have not been seen.
    values: Census,
    unmatched: BTreeSet<Vec<u8>>,
}

impl FirstRecords {
    pub fn new(options: &Options) -> Self {
        let rules = options.rules();
        let compared =
            options.compared.iter().filter(|(name, _)| rules.given_type(name.as_bytes()).is_none());
        // The few records that are added to an index may well be unlike the rest.
        let filters = options.filters.iter().filter(|_| !options.is_addition);
        let operands = Vec::from_iter(filters.flat_map(|filter| filter.operands.clone()));
        let columns = compared.map(|(name, &purpose)| SampledColumn {
            field: Field::new(name),
            purpose,
            cells: Census::default(),
            strings: Census::default(),
            values: Census::default(),
            unmatched: operands
                .iter()
                .filter(|it| it.0 == *name)
                .map(|it| it.1.clone().into_bytes())
                .collect(),
        });
        Self {
            columns: columns.collect(),
            rows: 0,
            unseen: options.required().map(Field::new).collect(),
            operands,
            has_semicolons: false,
            names: None,
        }
    }

    /// Looks at the records in the `head` of a file.
    pub fn look(&mut self, entry: &Entry, head: &Head) {
        let format = Format::of_entry(entry);
        let (Reading::Text { parser, .. }, Some(framing)) =
            (&format.spec().reading, entry.framing())
        else {
            return;
        };
        let mut parser = parser(entry, head.wanted);
        self.unseen.retain(|field| !(format.is_table() && parser.may_have(field)));
        self.has_semicolons |= framing.separator() == Some(b';');
        for raw in head.records(framing, entry.layout.body) {
            let rows = if format.is_table() { ROWS } else { JSON_ROWS };
            let counts = format.spec().has_fields && !self.columns.is_empty() && self.rows < rows;
            let needs_names = head.wanted.whole && self.names.is_none();
            if !counts && self.unseen.is_empty() && !needs_names {
                return;
            } else if parser.parse(raw) != Parsed::Record {
                continue;
            }
            if needs_names {
                let names = self.names.insert(Vec::new());
                let _ = parser.members(raw, &mut |name, _| {
                    names.push(name.into());
                    Ok(())
                });
            }
            self.unseen.retain(|field| matches!(parser.get(raw, field), Ok(Value::Missing)));
            self.rows += usize::from(counts);
            for column in self.columns.iter_mut().filter(|_| counts) {
                let census =
                    if format.is_table() { &mut column.cells } else { &mut column.strings };
                let Ok(value) = parser.get(raw, &column.field) else { continue };
                if let Value::Text(text) = &value {
                    census.add(text);
                }
                if !column.unmatched.is_empty() {
                    let _ = value.for_each(|value| {
                        column.values.add(&value.text());
                        column.unmatched.remove(&*value.text());
                        Ok(())
                    });
                }
            }
        }
    }

    /// Takes the bounds in a Parquet file's statistics as examples of its strings, so no page is read.
    pub fn look_at_statistics(&mut self, file: &ParquetFile) {
        for column in &mut self.columns {
            file.text_bounds(column.field.name()).for_each(|text| column.strings.add(text));
        }
    }

    /// Gives the compared columns their types. Refuses one whose order is in doubt, and a filter's
    /// value that cannot be of its field's type.
    pub fn settle(&mut self, rules: &mut FieldRules) -> Result<()> {
        rules.first_names = self.names.take().unwrap_or_default();
        for (name, operand) in &self.operands {
            if let Some(holds) =
                rules.given_type(name.as_bytes()).and_then(|it| it.excludes(operand))
            {
                return Err(cannot_match(name, holds, operand.as_bytes()));
            }
        }
        for SampledColumn { field, purpose, cells, strings, values, unmatched } in
            self.columns.drain(..)
        {
            for operand in unmatched {
                if let Some(holds) = values.excludes(&String::from_utf8_lossy(&operand)) {
                    return Err(cannot_match(field.name(), &holds, &operand));
                }
            }
            let grouped = cells.grouped_example().filter(|_| self.has_semicolons);
            let doubt = strings.local_example().or(grouped).filter(|_| purpose == Use::Order);
            let field_type = doubt.map_or(cells.field_type(purpose), Err).map_err(|cell| {
                let why = format_args!(
                    "the field {:?} has values such as {cell}, so its order depends on its type",
                    field.name()
                );
                Error::invalid(why).hint(choices(field.name()))
            })?;
            // A column that has shown no value yet may still turn out to be text.
            let purpose = if cells.has_values() { purpose } else { Use::Equality };
            rules.sampled.push((field, field_type, purpose));
        }
        Ok(())
    }
}
