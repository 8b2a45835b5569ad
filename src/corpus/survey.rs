//! A reading of all the records before they are converted, so that nothing is refused late.
//!
//! It finds the fields that a table will have, and the one type of each column of the input's tables.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::open::Corpus;
use super::parse::Skip;
use super::unparsed::Unparsed;
use crate::io::format::{MAX_COLUMNS, is_value};
use crate::io::output::records::needs_quotes_in_tsv;
use crate::mapreduce::{Dataset, Emitter, Engine, Job, Mapper, Record, Reread};
use crate::value::{Census, Use, Value, shown};
use crate::{Error, Result};

/// The columns may take this fraction of the cap in each worker.
const SHARE: usize = 16;

/// What a column takes beside two copies of its name.
const COLUMN_BYTES: usize = 256;

#[derive(Default)]
pub(super) struct ColumnSurvey {
    /// The fields that are written out, in the order in which they first appear.
    pub columns: Vec<SurveyedColumn>,
    numbers: BTreeMap<Vec<u8>, usize>,
    bytes: usize,
    most_bytes: usize,
    /// Whether only the columns of tables are wanted, for their types.
    for_types: bool,
    records: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct SurveyedColumn {
    pub name: Vec<u8>,
    /// Whether TSV can hold its values only in quotes.
    pub needs_quotes: bool,
    /// Whether it has numbers or times, and whether it has anything else.
    pub has_values: bool,
    pub has_words: bool,
    census: Census,
    /// The last record that had a value for it.
    last_record: u64,
}

impl Corpus {
    /// Gives the columns of the tables their types, for [`Record::for_each_field`].
    pub(super) fn find_types(&self, engine: &Engine) -> Result<()> {
        if self.formats.keys().any(|format| format.is_table()) {
            let columns = ColumnSurvey::run(engine, self, true, Vec::new())?.columns.into_iter();
            let open = columns.filter(|column| self.rules.given_type(&column.name).is_none());
            let types =
                open.filter_map(|it| Some((it.name, it.census.field_type(Use::Equality).ok()?)));
            self.rules.surveyed.get_or_init(|| types.collect());
        }
        Ok(())
    }
}

impl ColumnSurvey {
    /// The columns that are `known` come first, even if no record has them.
    pub fn run(
        engine: &Engine,
        corpus: &Corpus,
        for_types: bool,
        known: Vec<Vec<u8>>,
    ) -> Result<Self> {
        corpus.spool_pipes()?;
        let job = Job::new(engine).setting("the survey is for types", for_types).record_copies(1);
        let most_bytes = engine.budget().cap() / SHARE;
        let job = job.mapper_memory(most_bytes).emits();
        let of_tasks: Dataset<(), Vec<u8>> = job
            .map_only(&Reread(&Unparsed(corpus, Skip::Text)), |_| {
                Ok(Self { for_types, most_bytes, ..Self::default() })
            })?;
        // A resumed job no longer has the dataset, so the result is recorded.
        let columns: Vec<u8> = engine.decide("the columns", || {
            let mut all = Self { most_bytes, ..Self::default() };
            known.iter().try_for_each(|name| all.column(name).map(drop))?;
            for pair in of_tasks.read()? {
                let found: SurveyedColumn = serde_json::from_slice(&pair?.1).map_err(Error::job)?;
                let column = all.column(&found.name)?;
                column.needs_quotes |= found.needs_quotes;
                column.has_values |= found.has_values;
                column.has_words |= found.has_words;
                column.census.absorb(found.census);
            }
            serde_json::to_vec(&all.columns).map_err(Error::job)
        })?;
        Ok(Self {
            columns: serde_json::from_slice(&columns).map_err(Error::job)?,
            ..Self::default()
        })
    }

    fn column(&mut self, name: &[u8]) -> Result<&mut SurveyedColumn> {
        let number = self.numbers.get(name).copied().unwrap_or(self.columns.len());
        if number == self.columns.len() {
            self.bytes += 2 * name.len() + COLUMN_BYTES;
            if number == MAX_COLUMNS {
                let why = format_args!("a table may have at most {MAX_COLUMNS} columns");
                return Err(Error::invalid(why).hint("choose some with --select, or write .jsonl"));
            } else if self.bytes > self.most_bytes {
                let what = format_args!("a table of {number} columns or more");
                return Err(Error::memory(
                    what,
                    SHARE * self.bytes * MAX_COLUMNS / number.max(MAX_COLUMNS / 8),
                ));
            }
            self.numbers.insert(name.into(), number);
            self.columns.push(SurveyedColumn { name: name.into(), ..SurveyedColumn::default() });
        }
        Ok(&mut self.columns[number])
    }
}

impl Mapper<(), Vec<u8>> for ColumnSurvey {
    fn map(&mut self, record: Record<'_>, _: &mut Emitter<(), Vec<u8>>) -> Result<()> {
        if self.for_types && !record.has_cells() {
            return Ok(());
        }
        self.records += 1;
        let (number, for_types) = (self.records, self.for_types);
        record.for_each_untyped(|name, value| {
            let column = self.column(name)?;
            if matches!(value, Value::Null) {
                return Ok(());
            } else if std::mem::replace(&mut column.last_record, number) == number {
                let why =
                    format_args!("two fields are called {}; choose with --select", shown(name));
                return Err(record.error(why));
            }
            match for_types {
                true => column.census.add(&value.text()),
                false => {
                    column.needs_quotes = column.needs_quotes || needs_quotes_in_tsv(&value);
                    column.has_words = column.has_words || !is_value(&value);
                    column.has_values |= !column.has_words;
                }
            }
            Ok(())
        })
    }

    fn cleanup(&mut self, out: &mut Emitter<(), Vec<u8>>) -> Result<()> {
        (self.numbers, self.bytes) = Default::default();
        let mut columns = self.columns.drain(..);
        columns.try_for_each(|it| out.emit(&(), &serde_json::to_vec(&it).map_err(Error::job)?))
    }
}
