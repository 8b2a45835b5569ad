//! What the first records of a corpus's files show: the types of the columns that a job compares,
//! and which of the fields that the user named exist.

use super::options::Options;
use crate::io::field_rules::{FieldRules, choices};
use crate::io::format::{Format, Head, Parsed, Reading};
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
}

/// A field that the job compares.
struct SampledColumn {
    field: Field,
    purpose: Use,
    cells: Census,
    /// JSON's strings. They are text, but one such as `25.03.2024` has no order that a user would mean.
    strings: Census,
}

impl FirstRecords {
    pub fn new(options: &Options) -> Self {
        let rules = options.rules();
        let compared =
            options.compared.iter().filter(|(name, _)| rules.given_type(name.as_bytes()).is_none());
        let columns = compared.map(|(name, &purpose)| SampledColumn {
            field: Field::new(name),
            purpose,
            cells: Census::default(),
            strings: Census::default(),
        });
        Self {
            columns: columns.collect(),
            rows: 0,
            unseen: options.required().map(Field::new).collect(),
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
        for raw in head.records(framing, entry.layout.body) {
            let rows = if format.is_table() { ROWS } else { JSON_ROWS };
            let counts = format.spec().has_fields && !self.columns.is_empty() && self.rows < rows;
            if !counts && self.unseen.is_empty() {
                return;
            } else if parser.parse(raw) != Parsed::Record {
                continue;
            }
            self.unseen.retain(|field| matches!(parser.get(raw, field), Ok(Value::Missing)));
            self.rows += usize::from(counts);
            for column in self.columns.iter_mut().filter(|_| counts) {
                let census =
                    if format.is_table() { &mut column.cells } else { &mut column.strings };
                if let Ok(Value::Text(text)) = parser.get(raw, &column.field) {
                    census.add(&text);
                }
            }
        }
    }

    /// Gives the compared columns their types, or refuses one whose order is in doubt.
    pub fn settle(&mut self, rules: &mut FieldRules) -> Result<()> {
        for SampledColumn { field, purpose, cells, strings } in self.columns.drain(..) {
            let doubt = strings.local_example().filter(|_| purpose == Use::Order);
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
