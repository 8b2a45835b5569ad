//! Which input files an index holds just as they are now, and what becomes of the other documents.

use super::doc_set::DocSet;
use super::replace::{IdLookup, for_each_id};
use super::versions::Versions;
use crate::Result;
use crate::corpus::{Chooser, InputFile};
use crate::index::{Index, Info, Update};
use crate::jobs::index::Sources;
use crate::mapreduce::Engine;

/// Compares the files of a corpus, one by one as they are listed, with those of an index.
pub(super) struct Survey<'a> {
    engine: &'a Engine,
    index: &'a Index,
    sources: Sources,
    findings: Findings,
}

pub(super) struct Findings {
    /// The documents of the files, and the starts of files, that need not be read.
    current: DocSet,
    /// The live documents that new ones take the place of.
    replaced: DocSet,
}

impl<'a> Survey<'a> {
    pub fn new(engine: &'a Engine, index: &'a Index, sources: Sources) -> Result<Self> {
        let findings = Findings { current: DocSet::new(engine)?, replaced: DocSet::new(engine)? };
        Ok(Survey { engine, index, sources, findings })
    }

    pub fn finish(self) -> Findings {
        self.findings
    }

    fn versions(&mut self, file: &InputFile) -> Result<Option<Versions<'a>>> {
        let reading = self.sources.reading(file);
        let names = self.sources.names(file)?;
        names.map(|names| Versions::find(self.engine, self.index, &names, reading)).transpose()
    }
}

impl Chooser for Survey<'_> {
    fn opens(&mut self, file: &InputFile) -> Result<bool> {
        let Some(versions) = self.versions(file)? else { return Ok(true) };
        let Findings { current, replaced } = &mut self.findings;
        match versions.unchanged(file, self.sources.stamp(file)) {
            Some(mut lists) => lists.try_for_each(|list| current.insert_live(list)).map(|()| false),
            // Nothing takes the place of an emptied file's lines, so they count as deleted.
            None if file.size == Some(0) => Ok(true),
            None => {
                versions.made_up().try_for_each(|list| replaced.insert_live(list)).map(|()| true)
            }
        }
    }

    fn resumes_at(&mut self, file: &InputFile) -> Result<u64> {
        let Some(versions) = self.versions(file)? else { return Ok(0) };
        versions.verify_start(self.engine, file, |list| self.findings.current.insert_live(list))
    }
}

impl Findings {
    /// Deletes the documents that were there `before` and are not current. `index` has the new ones too.
    ///
    /// Gives the number of those that were replaced, as `add` would replace them, and of the rest.
    pub fn delete_stale(
        self,
        engine: &Engine,
        index: &Index,
        before: &Info,
        update: &mut Update,
    ) -> Result<(u64, u64)> {
        let (Self { current, mut replaced }, end) = (self, before.documents + before.deleted);
        let (old, new) =
            index.segments().split_at(index.segments().partition_point(|it| it.base() < end));
        for segment in new {
            let mut lookup = IdLookup::new(old);
            for_each_id(engine, segment, |id, _| lookup.choose(id, &mut replaced).map(drop))?;
        }
        let (mut replaced, mut count) = (replaced.documents()?, 0);
        let mut next = replaced.next().transpose()?;
        let stale = current.complement(end)?.map(|doc| {
            let doc = doc?;
            while next.is_some_and(|next| next < doc) {
                next = replaced.next().transpose()?;
            }
            count += u64::from(next == Some(doc));
            Ok(doc)
        });
        let gone = update.delete(index, stale)?;
        Ok((count, gone - count))
    }
}
