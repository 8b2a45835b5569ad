//! What the first records of a corpus's files show: the types of the columns that a job compares,
//! and which of the fields that the user named exist.

use super::options::Options;
use crate::io::field_rules::{FieldRules, choices};
use crate::io::format::{Format, Head, Parsed, Parser, Reading};
use crate::io::{Entry, Field};
use crate::value::{Census, Use, Value};
use crate::{Error, Result};

/// How many rows in all decide a column's type. They come from the start of each table in turn.
const ROWS: usize = 50_000;

pub(super) struct Sample {
    columns: Vec<(Field, Census, Use)>,
    rows: usize,
    /// The fields that some record must have, and that none has had so far.
    pub unseen: Vec<Field>,
}

impl Sample {
    pub fn new(options: &Options) -> Self {
        let rules = options.rules();
        let compared =
            options.compared.iter().filter(|(name, _)| rules.given_type(name.as_bytes()).is_none());
        let columns =
            compared.map(|(name, &purpose)| (Field::new(name), Census::default(), purpose));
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
            let counts = format.is_table() && !self.columns.is_empty() && self.rows < ROWS;
            if !counts && self.unseen.is_empty() {
                return;
            } else if parser.parse(raw) != Parsed::Record {
                continue;
            }
            self.note(raw, &*parser);
            self.rows += usize::from(counts);
            for (field, census, _) in self.columns.iter_mut().filter(|_| counts) {
                census.add(&parser.get(raw, field).unwrap_or(Value::Null).text());
            }
        }
    }

    /// Notes which fields a record has.
    pub fn note(&mut self, raw: &[u8], parser: &dyn Parser) {
        self.unseen.retain(|field| matches!(parser.get(raw, field), Ok(Value::Missing)));
    }

    /// Gives the compared columns their types, or refuses one whose order is in doubt.
    pub fn settle(&mut self, rules: &mut FieldRules) -> Result<()> {
        for (field, census, purpose) in self.columns.drain(..) {
            let field_type = census.field_type(purpose).map_err(|cell| {
                let why = format_args!(
                    "the column {:?} has cells such as {cell}, so its order depends on its type",
                    field.name()
                );
                Error::invalid(why).hint(choices(field.name()))
            })?;
            // A column that has shown no value yet may still turn out to be text.
            let purpose = if census.has_values() { purpose } else { Use::Equality };
            rules.sampled.push((field, field_type, purpose));
        }
        Ok(())
    }
}
