//! The schema of a Parquet file that is to hold all of a corpus's records.

use std::sync::Arc;

use super::open::Corpus;
use super::parse::Skip;
use super::unparsed::Unparsed;
use crate::io::Entry;
use crate::io::format::Format;
use crate::io::parquet::{Inferred, ParquetFile, Template, Unifier};
use crate::mapreduce::{Dataset, Emitter, Engine, Job, Mapper, Position, Record, Reread};
use crate::value::Value;
use crate::{Error, Result};

impl Corpus {
    /// The template for its records, which is found once. Parquet files give their own schemas.
    /// Any other records are all read to infer one, so that none is refused late.
    pub(super) fn parquet_template(&self, engine: &Engine) -> Result<Arc<Template>> {
        if let Some(template) = self.rules.parquet.get() {
            return Ok(template.clone());
        }
        let added = self.options.wanted.added.as_ref();
        let template = match self.is_parquet() {
            true => self.unify_schemas()?.finish(added)?,
            false => {
                let are_cells = self.formats.keys().all(|format| format.is_table());
                let inferred = Some(self.infer_fields(engine)?).filter(|it| !it.is_empty());
                let inferred = inferred.map_or_else(|| self.fields_of_no_records(), Ok)?;
                Template::of_inferred(&inferred, are_cells, added)?
            }
        };
        Ok(self.rules.parquet.get_or_init(|| Arc::new(template)).clone())
    }

    /// The columns of an output that gets no records: those selected, or else those of the first
    /// record, of the header or of the first schema.
    pub(super) fn names_of_no_records(&self) -> Result<Vec<Vec<u8>>> {
        let bytes = |names: Vec<String>| Vec::from_iter(names.into_iter().map(String::into_bytes));
        let header = self.first_file()?.filter(|it| it.format.is_table()).map(|it| it.names());
        let choices = [
            bytes(self.options.wanted.select.clone()),
            self.rules.first_names.clone(),
            bytes(header.unwrap_or_default()),
        ];
        let mut names = choices.into_iter().find(|names| !names.is_empty());
        self.for_each_file(|entry| {
            if names.is_none() && Format::of_entry(entry) == Format::Parquet {
                names = Some(bytes(
                    entry.checked(|| self.open_parquet(entry))?.schema().column_names(),
                ));
            }
            Ok(())
        })?;
        Ok(names.unwrap_or_default())
    }

    /// Those columns, as text.
    fn fields_of_no_records(&self) -> Result<Inferred> {
        let (mut fields, mut used) = (Inferred::default(), 0);
        for name in self.names_of_no_records()? {
            fields.start_record();
            fields.add_field(&name, &Value::Text(b"".into()), &mut used).map_err(Error::invalid)?;
        }
        Ok(fields)
    }

    /// The footer was afforded when the file was listed.
    fn open_parquet(&self, entry: &Entry) -> Result<ParquetFile> {
        ParquetFile::open(&self.files.disk, entry, &self.options.wanted.folders, |_| Ok(()))
    }

    /// The schema that holds the values of all the files. The types of one without rows may be mere
    /// guesses, as ours are, so they are left out if they stand in the way.
    fn unify_schemas(&self) -> Result<Unifier> {
        let all = self.unify(0).map(Option::unwrap_or_default);
        all.or_else(|error| self.unify(1)?.ok_or(error))
    }

    /// The schema for the files with at least so many rows, if there are any.
    fn unify(&self, least_rows: u64) -> Result<Option<Unifier>> {
        let (mut unifier, mut first) = (Unifier::new(&self.options.wanted.select), None);
        self.for_each_file(|entry| {
            let file = entry.checked(|| self.open_parquet(entry))?;
            if file.rows() < least_rows {
                return Ok(());
            }
            let first = first.get_or_insert_with(|| entry.shown().to_string());
            let Some(how) = entry.checked(|| unifier.admit(&file))? else { return Ok(()) };
            let why = format_args!(
                "{} cannot be written with the files from {first} on, since their schemas differ: {how}",
                entry.shown()
            );
            Err(Error::invalid(why).hint("leave it out with --select, or name the output .jsonl"))
        })?;
        Ok(first.map(|_| unifier))
    }

    /// Reads all the records, and returns what their fields have held.
    pub(super) fn infer_fields(&self, engine: &Engine) -> Result<Inferred> {
        self.files.spool_pipes()?;
        // The fields are held twice while they are emitted, and a value may be unescaped.
        let job = Job::new(engine).setting("the step", "inferring a schema");
        let job = job.mapper_memory(2 * Inferred::MEMORY).record_copies(1).emits();
        let stretches: Dataset<Position, Vec<u8>> =
            job.map_only(&Reread(&Unparsed(self, Skip::Text)), |_| Ok(InferFields::default()))?;
        let all: Vec<u8> = engine.decide("the records' fields", || {
            let (mut all, mut used) = (Inferred::default(), 0);
            for stretch in stretches.read()? {
                all.merge(Inferred::from_bytes(&stretch?.1)?, &mut used).map_err(Error::invalid)?;
            }
            all.to_bytes()
        })?;
        Inferred::from_bytes(&all)
    }
}

/// Emits the fields of each task's records.
#[derive(Default)]
struct InferFields {
    fields: Inferred,
    used: usize,
}

impl Mapper<Position, Vec<u8>> for InferFields {
    fn map(&mut self, record: Record<'_>, _: &mut Emitter<Position, Vec<u8>>) -> Result<()> {
        self.fields.start_record();
        record.for_each_field(|name, value| {
            self.fields.add_field(name, &value, &mut self.used).map_err(|why| record.error(why))
        })
    }

    fn cleanup(&mut self, out: &mut Emitter<Position, Vec<u8>>) -> Result<()> {
        out.emit(&out.position(), &std::mem::take(self).fields.to_bytes()?)
    }
}
