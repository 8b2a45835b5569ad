//! The steps of a change, and its commit.

use std::path::{Path, PathBuf};

use super::doc_set::DocSet;
use super::reading;
use super::replace::{NamedFiles, choose_made_up, choose_same_files, choose_same_ids};
use super::sync::Survey;
use crate::corpus::{self, Corpus};
use crate::index::{Index, Info, Update};
use crate::jobs::index::{Purpose, Sources, Task, home_of, map, reduce};
use crate::jobs::merge::{merge_last, settle};
use crate::mapreduce::{Engine, Input};
use crate::search::{Query, Searcher};
use crate::{Error, Result};

/// Each step looks at every segment, so a change of many additions merges them when there are this many.
const MANY_SEGMENTS: usize = 32;

/// An index that is locked for one change. Each step sees those before it, and nobody else sees any
/// of them until the [`commit`](Self::commit). Dropping it changes nothing.
///
/// The steps that add take the writer and give it back, so that half of an addition cannot be committed.
pub struct Writer {
    engine: Engine,
    /// The state after the steps so far, but for the documents in `chosen`.
    index: Index,
    /// The documents to delete before the next addition or the commit.
    chosen: Option<DocSet>,
    /// The directory that the index is in.
    home: PathBuf,
    added: u64,
    replaced: u64,
    deleted: u64,
    update: Update,
}

/// What a change did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Changes {
    /// The new documents. Of several with one id in an addition, only the last counts.
    pub added: u64,
    /// The old documents that gave way to them.
    pub replaced: u64,
    /// The documents that were deleted, or that a sync found in no input.
    pub deleted: u64,
    /// The index as it is now.
    pub info: Info,
}

impl Writer {
    /// Locks the index at `path`, after waiting for any other writer.
    pub fn open(engine: &Engine, path: impl AsRef<Path>) -> Result<Self> {
        let mut update = Update::open(engine, path.as_ref())?;
        let (engine, index, home) = (engine.clone(), update.index()?, home_of(path.as_ref())?);
        Ok(Self { engine, index, chosen: None, home, added: 0, replaced: 0, deleted: 0, update })
    }

    /// The index with all that has been added so far. Queries for
    /// [`delete_matching`](Self::delete_matching) are made for it.
    pub fn index(&self) -> &Index {
        &self.index
    }

    /// Deletes the documents with this id, and says whether there are any.
    pub fn delete_id(&mut self, id: impl AsRef<[u8]>) -> Result<bool> {
        self.engine.check_cancelled()?;
        let chosen = started(&mut self.chosen, &self.engine)?;
        self.index.segments().iter().try_fold(false, |any, segment| {
            let ranks = segment.documents().ranks_of(id.as_ref(), 0)?;
            Ok(chosen.insert_ranks(segment, ranks)? || any)
        })
    }

    /// Deletes the documents that match a query. It refuses a bag of words, and a text that
    /// [`Query::parse_strict`] would refuse or would read otherwise.
    pub fn delete_matching(&mut self, query: &Query) -> Result<()> {
        if query.is_negative() {
            return Err(Error::invalid("a query that only excludes matches nothing")
                .hint("put *:* before it to delete all the rest"));
        }
        query.check_strict(&self.index)?;
        let chosen = started(&mut self.chosen, &self.engine)?;
        let searcher = Searcher::new(&self.index).budget(self.engine.budget().clone());
        searcher.for_each_match(query, |doc| {
            self.engine.check_cancelled()?;
            chosen.insert(doc)
        })
    }

    /// Adds the documents of any input, whose records must have the index's fields, if it has any.
    ///
    /// Each replaces those before it with its id. But an id that a [`Corpus`] made up replaces
    /// only documents of the same file, and all of those: meeting another's is an error.
    pub fn add_input(mut self, documents: &impl Input) -> Result<Self> {
        self.prepare_to_add()?;
        if self.append(documents, Purpose::Add)? {
            self.replace(choose_same_files(&self.engine, &self.index)?)?;
            self.replace_same_ids()?;
        }
        Ok(self)
    }

    /// [`add_input`](Self::add_input) for the corpus at `paths`. What `options` leave open, such as the
    /// globs or the encoding, is as it was in the index's build.
    pub fn add_files(
        mut self,
        paths: impl IntoIterator<Item: AsRef<Path>>,
        options: &corpus::Options,
    ) -> Result<Self> {
        self.prepare_to_add()?;
        let options = reading::for_add(&self.index, options)?;
        let mut sources = Sources::new(&self.home, &options.settings());
        // Files are looked up as they are listed, so one that is now empty loses its old documents too.
        let (mut old, mut named) = (DocSet::new(&self.engine)?, NamedFiles::new(&self.index));
        let corpus = Corpus::open_chosen(&self.engine, paths, &options, |file| {
            if let Some(names) = sources.names(file)? {
                named.check(&names, file)?;
                choose_made_up(&self.index, 0..self.index.segments().len(), &names, &mut old)?;
            }
            Ok(true)
        })?;
        self.replace(old)?;
        if self.append(&corpus, Purpose::Add)? {
            self.replace_same_ids()?;
        }
        Ok(self)
    }

    /// Makes the index equal to a build from `paths`, up to the documents' order. It reads only the
    /// files that are new or changed, or of whose documents some have been deleted or replaced.
    /// Of a file of lines that has only grown, it indexes only the new lines.
    ///
    /// What `options` leave open is as it was in the build, and what they say is kept for the next time.
    pub fn sync(
        mut self,
        paths: impl IntoIterator<Item: AsRef<Path>>,
        options: &corpus::Options,
    ) -> Result<Self> {
        self.prepare_to_add()?;
        let (engine, options) = (self.engine.clone(), reading::for_sync(&self.index, options)?);
        let sources = Sources::new(&self.home, &options.settings());
        let mut survey = Survey::new(&engine, &self.index, sources)?;
        let (corpus, _) = Corpus::list(&engine, paths, &options, &mut survey)?;
        let (findings, before, settings) =
            (survey.finish(), self.index.info().clone(), corpus.settings());

        self.append(&corpus, Purpose::Sync)?;
        let (replaced, deleted) =
            findings.delete_stale(&engine, &self.index, &before, &mut self.update)?;
        (self.replaced, self.deleted) = (self.replaced + replaced, self.deleted + deleted);
        if options.first_number.is_none() && settings.flags != self.index.schema().reading {
            let schema = &mut self.update.writer()?.manifest.schema;
            (schema.reading, schema.id_field) = (settings.flags, settings.id_field);
        }
        self.index = self.update.index()?;

        // An input that is empty is more likely a disk that is not mounted, or a program that failed.
        let refusal = match settings.empty_directory {
            _ if deleted == 0 => return Ok(self),
            _ if self.index.info().documents == 0 => {
                "every document, since the inputs have none".into()
            }
            Some(dir) => format!("documents, and finds no file to read in {}", dir.display()),
            None => return Ok(self),
        };
        Err(Error::invalid(format_args!("--sync would delete {refusal}"))
            .hint("check the inputs and --glob; to drop an input leave it out, and to empty the index use delete"))
    }

    /// Makes all the steps the state that readers find, and that outlasts a power cut.
    pub fn commit(mut self) -> Result<Changes> {
        self.delete_chosen()?;
        let Self { engine, added, replaced, deleted, update, .. } = self;
        let info = match added + replaced + deleted {
            0 => update.commit()?,
            _ => settle(&engine, update, added > 0)?,
        };
        engine.record(|_, tally| {
            tally.count("added_documents", added);
            tally.count("replaced_documents", replaced);
            tally.count("deleted_documents", deleted);
        });
        Ok(Changes { added, replaced, deleted, info })
    }

    /// Writes the documents as the last segment, and says whether there were any.
    fn append(&mut self, documents: &impl Input, purpose: Purpose) -> Result<bool> {
        let task = Task { schema: self.index.schema(), home: &self.home, purpose, part: None };
        let count = self.update.without_reading(|update| {
            let shuffle = map(&self.engine, documents, task)?;
            let count = shuffle.records();
            if count > 0 {
                reduce(&self.engine, shuffle, task, update.writer()?)?;
            }
            Ok(count)
        })?;
        self.added += count;
        self.index = self.update.index()?;
        Ok(count > 0)
    }

    fn prepare_to_add(&mut self) -> Result<()> {
        self.delete_chosen()?;
        if self.index.segments().len() >= MANY_SEGMENTS {
            merge_last(&self.engine, &mut self.update)?;
            self.index = self.update.index()?;
        }
        Ok(())
    }

    fn delete_chosen(&mut self) -> Result<()> {
        if let Some(chosen) = self.chosen.take() {
            self.deleted += self.delete(chosen)?;
        }
        Ok(())
    }

    fn replace(&mut self, old: DocSet) -> Result<()> {
        self.replaced += self.delete(old)?;
        Ok(())
    }

    /// A document that a later one of the same addition supersedes counts as neither added nor replaced.
    fn replace_same_ids(&mut self) -> Result<()> {
        let (chosen, superseded) = choose_same_ids(&self.engine, &self.index)?;
        self.replaced += self.delete(chosen)? - superseded;
        self.added -= superseded;
        Ok(())
    }

    /// Marks documents as deleted, and says how many of them were live.
    fn delete(&mut self, documents: DocSet) -> Result<u64> {
        let count = self.update.delete(&self.index, documents.documents()?)?;
        if count > 0 {
            self.index = self.update.index()?;
        }
        Ok(count)
    }
}

fn started<'a>(set: &'a mut Option<DocSet>, engine: &Engine) -> Result<&'a mut DocSet> {
    Ok(match set {
        Some(set) => set,
        None => set.insert(DocSet::new(engine)?),
    })
}
