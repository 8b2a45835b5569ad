//! Notices a field that no record has, and a corpus without a term.
//!
//! Each map task sends what it has seen under one key, so one reducer judges the whole corpus. Of an
//! index in parts, each reducer adds to the tally instead, which is judged once all are written.

use super::task::{Purpose, Task};
use crate::codec::{decode, encode};
use crate::index::{MAX_FIELDS, Schema};
use crate::io::format::ID_NAMES;
use crate::io::{found_fields, no_field, same_name};
use crate::mapreduce::{Engine, Record, Tally, Values};
use crate::{Error, Result};

/// How many of a task's first records give the names for a message, and how many names are kept.
const SAMPLED_RECORDS: u32 = 16;
const NAMES: usize = 64;

/// Starts the names that a part's census has in the tally.
const TALLIED: &str = "census ";

/// What some records have had.
pub(super) struct Census {
    /// For each field of the schema, whether any record has it.
    present: Vec<bool>,
    pub has_terms: bool,
    names: Vec<String>,
}

impl Census {
    pub const MEMORY: usize = MAX_FIELDS + NAMES * 512;

    pub fn new(schema: &Schema) -> Self {
        let present = schema.fields.iter().map(|field| field.name.is_empty()).collect();
        Self { present, has_terms: false, names: Vec::new() }
    }

    #[inline]
    pub fn note_field(&mut self, field: usize, is_present: bool) {
        self.present[field] |= is_present;
    }

    /// Takes the names of the task's `doc`th record, as long as a message might need them.
    #[inline]
    pub fn note_record(&mut self, doc: u32, record: &Record) {
        if doc < SAMPLED_RECORDS && (!self.has_terms || self.present.contains(&false)) {
            self.add_names(record.field_names());
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        encode(&(&self.present, self.has_terms, &self.names))
    }

    /// Refuses the corpus whose tasks have sent these values, unless it has what the schema names.
    pub fn check(task: Task, values: &mut Values, tally: &mut Tally) -> Result<()> {
        let Task { schema, purpose, part, .. } = task;
        let mut all = Census::new(schema);
        while let Some(value) = values.next()? {
            let (present, has_terms, names): (Vec<bool>, bool, _) = decode(value)?;
            all.present.iter_mut().zip(present).for_each(|(any, present)| *any |= present);
            all.has_terms |= has_terms;
            all.add_names(names);
        }
        if let Some(part) = part {
            all.tally(schema, part, tally);
            return Ok(());
        } else if purpose != Purpose::Build {
            return all.judge_addition(schema);
        }
        all.judge(schema)
    }

    /// Like [`check`](Self::check), for all the parts that `engine` has written.
    pub fn check_parts(engine: &Engine, schema: &Schema) -> Result<()> {
        let mut facts = Vec::new();
        engine.record(|_, tally| {
            facts.extend(tally.maxima.extract_if(.., |name, _| name.starts_with(TALLIED)));
        });
        let mut all = Census::new(schema);
        for (fact, value) in &facts {
            match fact[TALLIED.len()..].split_once(' ') {
                Some(("field", field)) => schema.field(field).into_iter().for_each(|field| {
                    all.present[field] = true;
                }),
                Some((_, name)) => all.names.push(name.into()),
                None => all.has_terms = *value > 0,
            }
        }
        if facts.is_empty() { Ok(()) } else { all.judge(schema) }
    }

    /// Notes what a part has had. The first one's names are enough for a message.
    fn tally(&self, schema: &Schema, part: usize, tally: &mut Tally) {
        tally.note_maximum(&format!("{TALLIED}terms"), self.has_terms.into());
        for (field, _) in schema.fields.iter().zip(&self.present).filter(|(_, present)| **present) {
            tally.note_maximum(&format!("{TALLIED}field {}", field.name), 1);
        }
        for name in self.names.iter().filter(|_| part == 0) {
            tally.note_maximum(&format!("{TALLIED}name {name}"), 1);
        }
    }

    /// An addition may lack any field. But records that have none of the index's text fields, and others
    /// that it does not know, are of another kind. They would replace good documents with empty ones.
    fn judge_addition(&self, schema: &Schema) -> Result<()> {
        let has_any = self.present.contains(&true) && !schema.text_fields().is_empty();
        let (kind, expected) =
            if has_any { ("text ", schema.text_fields()) } else { ("", 0..schema.fields.len()) };
        let is_known = |name: &&String| {
            let known =
                schema.fields.iter().map(|field| &*field.name).chain(schema.id_field.as_deref());
            known
                .chain(ID_NAMES)
                .any(|it| same_name(it, name) || it.split('.').next() == Some(name))
        };
        if self.present[expected.clone()].contains(&true)
            || self.names.iter().all(|name| is_known(&name))
        {
            return Ok(());
        }
        let names: Vec<_> = schema.fields[expected].iter().map(|field| &field.name).collect();
        let why = format!("no record has any of the index's {kind}fields, {names:?}");
        Err(Error::invalid(why)
            .hint(found_fields(&self.names))
            .hint("records that are to have no text need an empty field for it"))
    }

    fn judge(&self, schema: &Schema) -> Result<()> {
        if let Some(missing) = self.present.iter().position(|present| !present) {
            let field = &schema.fields[missing];
            return Err(Error::input(field.kind.flag(), no_field(&field.name, &self.names)));
        }
        let error = || Error::invalid("no document has any term");
        match (self.has_terms, &self.names[..]) {
            (true, _) => Ok(()),
            (false, []) => Err(error().hint("`extsort-mr analyze` shows the terms of a text")),
            (false, names) => Err(error()
                .hint(found_fields(names))
                .hint("--text-field or --field names those with the text")),
        }
    }

    fn add_names(&mut self, names: Vec<String>) {
        for name in names.into_iter().map(|name| name.chars().take(100).collect()) {
            if self.names.len() < NAMES && !self.names.contains(&name) {
                self.names.push(name);
            }
        }
    }
}
