//! What goes into an index, and what that asks of its corpus.

use super::values::check;
use crate::analysis::{Analysis, Analyzer};
use crate::corpus;
use crate::index::{Detail, Field, FieldKind, MAX_FIELDS, Schema};
use crate::io::ReadSettings;
use crate::{Error, Result};

/// What goes into an index.
///
/// With any field, to store anything, and to read a log that is being written, open the corpus with [`reading`](Self::reading).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// What makes the terms.
    pub analyzer: Analyzer,
    /// Whether the terms then lose their accents.
    pub fold_accents: bool,
    /// A list of words that replaces the analyzer's stop words, as [`Analysis::with_stop_words`] takes it.
    pub stop_words: Option<String>,
    /// How much each posting of a text field records.
    pub detail: Detail,
    /// Whether the documents' text is kept, compressed.
    pub store: bool,
    /// Whether each whole record is kept, as JSON. That keeps the text too.
    pub store_records: bool,
    /// Whether the text is kept and indexed for [`grep`](crate::grep).
    pub substrings: bool,
    /// See [`Schema::block_bytes`].
    pub(crate) block_bytes: Option<u16>,
    /// Text fields, each with its own terms and statistics. Without any, a record's text is the
    /// one text field, which has no name.
    pub fields: Vec<String>,
    /// Fields of exact values.
    pub keywords: Vec<String>,
    /// Fields of integers or floats.
    pub numbers: Vec<String>,
    /// Fields of instants. A time without a zone is in UTC, and a date is its midnight.
    pub dates: Vec<String>,
}

impl Options {
    /// Adds to a corpus's `options` what its records must keep for this index.
    pub fn reading(&self, options: corpus::Options) -> Result<corpus::Options> {
        reading(&self.schema(&options.settings())?, options)
    }

    /// The schema of an index of an input that is read with these settings.
    pub(super) fn schema(&self, input: &ReadSettings) -> Result<Schema> {
        let analysis = Analysis::new(self.analyzer, self.fold_accents);
        let analysis =
            self.stop_words.as_ref().map_or(Ok(analysis), |it| analysis.with_stop_words(it))?;
        let stored = self.store || self.store_records || self.substrings;
        let mut schema = Schema::nameless(analysis, self.detail, stored);
        (schema.records, schema.substrings) = (self.store_records, self.substrings);
        schema.block_bytes = self.block_bytes;
        (schema.id_field, schema.joined_fields) =
            (input.id_field.clone(), input.text_fields.clone());
        schema.reading = input.flags.clone();
        schema.fields.retain(|_| self.fields.is_empty());
        for (kind, names) in FieldKind::ALL.into_iter().zip([
            &self.fields,
            &self.keywords,
            &self.numbers,
            &self.dates,
        ]) {
            for name in names {
                let flag = kind.flag();
                if name.is_empty() {
                    return Err(Error::invalid(format_args!("{flag} needs a name")));
                } else if let Some(first) =
                    schema.field(name).map(|at| schema.fields[at].kind.flag())
                {
                    let why = format!("the field {name:?} is named by {first} and again by {flag}");
                    return Err(Error::invalid(why).hint("a query could not tell them apart"));
                } else if schema.fields.len() == MAX_FIELDS {
                    return Err(Error::invalid(format_args!(
                        "an index has at most {MAX_FIELDS} fields"
                    )));
                }
                schema.fields.push(Field { name: name.clone(), kind });
            }
        }
        if self.detail == Detail::None && !stored && schema.value_fields().is_empty() {
            let why = "under --postings none, this index would hold nothing but ids";
            return Err(Error::invalid(why).hint("add --substrings or --store"));
        }
        Ok(schema)
    }
}

/// Adds to a corpus's `options` what its records must keep for an index of this schema.
pub(in crate::jobs) fn reading(
    schema: &Schema,
    mut options: corpus::Options,
) -> Result<corpus::Options> {
    if !schema.names(FieldKind::Text).is_empty() {
        if !options.settings().text_fields.is_empty() {
            let why =
                "--text-field joins fields into one without a name, and this index names its own";
            return Err(Error::invalid(why).hint("--field alone says which fields are text"));
        }
        options = options.without_text();
    }
    options = options.allow_growth();
    if schema.records {
        options = options.whole_records();
    }
    if schema.stored {
        options = options.numbered_lines(schema.substrings);
    }
    let named = schema.fields.iter().filter(|field| !field.name.is_empty());
    let named: Vec<_> = named.map(|field| (corpus::Field::new(&field.name), field.kind)).collect();
    options = options.check(move |record| {
        named.iter().try_for_each(|(field, kind)| check(record, field, *kind))
    });
    let names = FieldKind::ALL.into_iter().flat_map(|kind| schema.names(kind));
    Ok(names.fold(options, corpus::Options::field))
}
