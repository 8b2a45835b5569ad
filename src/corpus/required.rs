//! Opening a corpus, and refusing a field that no record has before the job starts.
//!
//! Nearly always the first records have every field that the user named. If they do not, the corpus
//! is read until each has been seen, since a slip in a name would otherwise filter everything out.

use std::path::Path;

use super::open::Corpus;
use super::options::Options;
use crate::io::{
    Batch, Field, Input, InputFile, LEAST_ROOM, OversizeBuffer, Record, Sink, Tally, no_field,
};
use crate::mapreduce::Engine;
use crate::memory::{Arena, Share};
use crate::{Error, Result};

impl Corpus {
    /// The documents at `paths`: files, directories, or `-` for standard input.
    pub fn open(
        engine: &Engine,
        paths: impl IntoIterator<Item: AsRef<Path>>,
        options: &Options,
    ) -> Result<Self> {
        let (mut corpus, unseen) =
            Self::list(engine, paths, options, &mut |_: &InputFile<'_>| Ok(true))?;
        // The few records that are added to an index may well lack a field.
        if !unseen.is_empty() && !options.is_addition {
            let filters = std::mem::take(&mut corpus.options.filters);
            let bounds = std::mem::take(&mut corpus.options.wanted.bounds);
            check(engine, &corpus, unseen)?;
            (corpus.options.filters, corpus.options.wanted.bounds) = (filters, bounds);
        }
        Ok(corpus)
    }

    /// The same, with only the files that `choose` says yes to. It is asked in order, before each
    /// is opened. The others' names and ids are as they would be.
    pub fn open_chosen(
        engine: &Engine,
        paths: impl IntoIterator<Item: AsRef<Path>>,
        options: &Options,
        mut choose: impl FnMut(&InputFile<'_>) -> Result<bool>,
    ) -> Result<Self> {
        Self::list(engine, paths, options, &mut choose).map(|(corpus, _)| corpus)
    }
}

struct FieldSearch {
    unseen: Vec<Field>,
    /// The names of the first record's fields.
    found: Option<Vec<String>>,
    /// Whether a later record of the same file could have any of the fields.
    has_hope: bool,
    tally: Tally,
}

/// Refuses `corpus` if it has records, and none has one of the `unseen` fields.
fn check(engine: &Engine, corpus: &Corpus, unseen: Vec<Field>) -> Result<()> {
    corpus.spool_pipes()?;
    let (largest, needs) = (Share::RECORD.of(engine.budget().cap()), corpus.files.needs());
    let bytes = LEAST_ROOM + OversizeBuffer::memory(largest) + needs.source_bytes;
    let _memory = engine.budget().reserve("the search for a field", bytes)?;
    let (mut memory, oversize) = (Arena::new(LEAST_ROOM)?, OversizeBuffer::new(largest)?);
    let mut search = FieldSearch { unseen, found: None, has_hope: true, tally: Tally::default() };
    for split in 0..corpus.splits() {
        let mut source = Input::open(corpus, split)?;
        search.has_hope = true;
        while search.has_hope {
            engine.check_cancelled()?;
            let mut batch = Batch::new(&mut memory, LEAST_ROOM, &oversize);
            search.has_hope = batch.read(&mut *source, true)?;
            for (mut chunk, origin) in batch.chunks {
                corpus.parse(&mut chunk, &origin, &mut search)?;
            }
            if search.unseen.is_empty() {
                return Ok(());
            }
        }
    }
    search
        .found
        .map_or(Ok(()), |found| Err(Error::invalid(no_field(search.unseen[0].name(), &found))))
}

impl Sink for FieldSearch {
    fn record(&mut self, record: Record<'_>) -> Result<()> {
        self.found.get_or_insert_with(|| record.field_names());
        self.unseen.retain(|field| matches!(record.has(field), Ok(false)));
        self.has_hope = self.unseen.iter().any(|field| record.may_have(field));
        Ok(())
    }

    fn tally(&mut self) -> &mut Tally {
        &mut self.tally
    }
}
