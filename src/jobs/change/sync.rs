//! Which input files an index holds just as they are now, and what becomes of the other documents.

use super::doc_set::{DocSet, for_each_live};
use super::replace::{IdLookup, for_each_id};
use crate::Result;
use crate::corpus::InputFile;
use crate::index::segment::Term;
use crate::index::{Index, Info, Update};
use crate::jobs::index::Sources;
use crate::mapreduce::Engine;

/// Compares the files of a corpus, one by one as they are listed, with those of an index.
pub(super) struct Survey<'a> {
    index: &'a Index,
    sources: Sources,
    findings: Findings,
}

pub(super) struct Findings {
    /// The documents of the files that need not be read.
    current: DocSet,
    /// The live documents that new ones take the place of.
    replaced: DocSet,
}

impl<'a> Survey<'a> {
    pub fn new(engine: &Engine, index: &'a Index, sources: Sources) -> Result<Self> {
        let findings = Findings { current: DocSet::new(engine)?, replaced: DocSet::new(engine)? };
        Ok(Survey { index, sources, findings })
    }

    /// Whether the file must be read.
    pub fn is_stale(&mut self, file: &InputFile) -> Result<bool> {
        let (stamp, Findings { current, replaced }) =
            (self.sources.stamp(file), &mut self.findings);
        let Some(names) = self.sources.names(file)? else { return Ok(true) };
        // A file has one list, or two if only some of its ids were made up.
        let (mut lists, mut is_whole, mut made_up) = ([None; 2], true, Vec::new());
        self.index.sources_named(0..self.index.segments().len(), &names, |source, list| {
            let live = count_live(&list)?;
            if source.stamp == stamp && live > 0 {
                let is_repeat = lists[usize::from(source.has_made_up_ids)].replace(list).is_some();
                is_whole &= live == list.cf() && !is_repeat;
            }
            made_up.extend((source.has_made_up_ids && live > 0).then_some(list));
            Ok(())
        })?;
        let is_current = is_whole && lists.iter().any(Option::is_some);
        match is_current {
            true => lists.iter().flatten().try_for_each(|list| current.insert_live(list))?,
            false => made_up.iter().try_for_each(|list| replaced.insert_live(list))?,
        }
        Ok(!is_current)
    }

    pub fn finish(self) -> Findings {
        self.findings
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

fn count_live(list: &Term) -> Result<u64> {
    if list.field.segment.entry().deleted() == 0 {
        return Ok(list.df().into());
    }
    let mut live = 0;
    for_each_live(list, |_| {
        live += 1;
        Ok(())
    })?;
    Ok(live)
}
