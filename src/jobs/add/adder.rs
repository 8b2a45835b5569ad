//! The ways to add, and the steps that they share.

use std::path::Path;

use super::replace::{check_not_whole, choose_made_up, choose_same_files, choose_same_ids};
use super::sync::Survey;
use crate::corpus::{self, Corpus, InputFile};
use crate::index::{Index, Info, Update};
use crate::jobs::doc_set::DocSet;
use crate::jobs::index::{Sources, Task, map, reading, reduce};
use crate::jobs::merge::settle;
use crate::mapreduce::{Engine, Input};
use crate::{Error, Result};

/// An index that is locked for one addition. Dropping it changes nothing.
pub struct Adder {
    engine: Engine,
    index: Index,
    update: Update,
}

/// What an addition did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Changes {
    /// The documents that were read.
    pub added: u64,
    /// The old documents that gave way to them.
    pub replaced: u64,
    /// The old documents that [`Adder::sync`] found in no input.
    pub deleted: u64,
    /// The index as it is now.
    pub info: Info,
}

impl Adder {
    /// Locks the index at `path`, after waiting for any other writer.
    pub fn open(engine: &Engine, path: impl AsRef<Path>) -> Result<Self> {
        let mut update = Update::open(engine, path.as_ref())?;
        Ok(Self { engine: engine.clone(), index: update.index()?, update })
    }

    /// The index, as it is before the change.
    pub fn index(&self) -> &Index {
        &self.index
    }

    /// Adds the documents of any input, whose records must have the index's fields, if it has any.
    ///
    /// Each replaces those already there with its id. But an id that a [`Corpus`] made up replaces
    /// only documents of the same file, and all of those: meeting another's is an error.
    pub fn add_input(mut self, documents: &impl Input) -> Result<Changes> {
        let added = self.append(documents)?;
        let mut replaced = 0;
        if added > 0 {
            replaced += self.delete(choose_same_files)?;
            replaced += self.delete(choose_same_ids)?;
        }
        self.commit(added, replaced, 0)
    }

    /// [`add_input`](Self::add_input) for the corpus at `paths`. Unless `options` name an id field or text
    /// fields, it takes those that the index was built with.
    pub fn add_files(
        mut self,
        paths: impl IntoIterator<Item: AsRef<Path>>,
        options: &corpus::Options,
    ) -> Result<Changes> {
        let options = self.reading(options)?;
        // A file that has no documents any more must lose its old ones too.
        let (mut sources, mut old) = (Sources::default(), DocSet::new(&self.engine)?);
        let segments = 0..self.index.segments().len();
        let corpus = Corpus::open_chosen(&self.engine, paths, &options, |file| {
            if let Some(path) = sources.path(file)? {
                if file.is_lines_by_default {
                    check_not_whole(&self.index, path, file)?;
                }
                choose_made_up(&self.index, segments.clone(), path, &mut old)?;
            }
            Ok(true)
        })?;
        let replaced = self.update.delete(&self.index, old.documents()?)?;
        let added = self.append(&corpus)?;
        let same_ids = if added > 0 { self.delete(choose_same_ids)? } else { 0 };
        self.commit(added, replaced + same_ids, 0)
    }

    /// Makes the index equal to a build from `paths`, up to the documents' order. It reads only the
    /// files that are new or changed, or of whose documents some have been deleted or replaced.
    pub fn sync(
        mut self,
        paths: impl IntoIterator<Item: AsRef<Path>>,
        options: &corpus::Options,
    ) -> Result<Changes> {
        let options = self.reading(options)?;
        let mut survey = Survey::new(&self.engine, &self.index, &options)?;
        let is_stale = |file: &InputFile<'_>| survey.is_stale(file);
        let corpus = Corpus::open_chosen(&self.engine, paths, &options, is_stale)?;
        if corpus.settings().empty_directory.is_some() && self.index.info().documents > 0 {
            let why = "--sync would delete every document, since a directory has no file";
            return Err(Error::invalid(why).hint("index makes an empty index, if that is meant"));
        }
        let (replaced, Info { documents, deleted, .. }) = (survey.stale, self.index.info());
        let gone =
            self.update.delete(&self.index, survey.current.complement(documents + deleted)?)?;
        let added = self.append(&corpus)?;
        self.commit(added, replaced.min(gone), gone.saturating_sub(replaced))
    }

    /// The options for a corpus that the index may lie in.
    fn reading(&self, options: &corpus::Options) -> Result<corpus::Options> {
        let mut options = options.clone().leave_out(self.index.path());
        if options.first_number.is_some() {
            options = options.numbered_from(self.index.next_number()?);
        }
        let schema = self.index.schema();
        let ids = schema.id_field.iter().map(|name| ("--id-field".into(), name.clone()));
        let texts = schema.joined_fields.iter().map(|name| ("--text-field".into(), name.clone()));
        reading(schema, options)?.or_flags(&ids.chain(texts).collect::<Vec<_>>())
    }

    /// Writes the documents as the last segment, if there are any, and gives their number.
    fn append(&mut self, documents: &impl Input) -> Result<u64> {
        let task = Task { schema: self.index.schema(), is_first: false, part: None };
        let shuffle = map(&self.engine, documents, task)?;
        let count = shuffle.records();
        if count > 0 {
            reduce(&self.engine, shuffle, task, self.update.writer()?)?;
        }
        Ok(count)
    }

    /// Deletes the documents that `choose` finds, and gives their number.
    fn delete(&mut self, choose: fn(&Engine, &Index) -> Result<DocSet>) -> Result<u64> {
        let index = self.update.index()?;
        self.update.delete(&index, choose(&self.engine, &index)?.documents()?)
    }

    fn commit(self, added: u64, replaced: u64, deleted: u64) -> Result<Changes> {
        let info = match added + replaced + deleted {
            0 => self.update.commit()?,
            _ => settle(&self.engine, self.update, added > 0)?,
        };
        Ok(Changes { added, replaced, deleted, info })
    }
}
