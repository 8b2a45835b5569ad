//! Records that share a MinHash band, directly or through a chain of others.

use super::components::{self, Edges};
use super::context::Dedup;
use super::document::{Doc, Hash, Losers, Member, Side};
use super::groups;
use super::minhash::MinHasher;
use super::rank::Ranker;
use crate::Result;
use crate::mapreduce::{Emitter, Record, Reread};

pub(super) fn losers(dedup: &Dedup<'_>) -> Result<Losers> {
    let roots = components::roots(dedup.engine, &dedup.job, edges(dedup)?)?;
    let ranker = Ranker::new(dedup);
    let job = dedup.grouping::<Doc>().beside(&roots).record_copies(ranker.copies());
    let by_position =
        job.map_fn(&roots, |(doc, root), out| match doc.is_input && ranker.reads_records() {
            true => Ok(()),
            false => out.emit(&root, &ranker.by_position(doc)),
        })?;
    if !ranker.reads_records() {
        return groups::losers(dedup, by_position);
    }
    let by_contents = job.map(&Reread(dedup.input), |_| {
        let (ranker, mut roots) = (&ranker, roots.read()?);
        Ok(move |record: Record<'_>, out: &mut Emitter<Doc, Member>| {
            let doc = Doc::new(Side::Input, out.position());
            let member = ranker.member(doc, &record, out.tally())?;
            roots.get(&doc)?.map_or(Ok(()), |root| out.emit(&root, &member))
        })
    })?;
    ranker.check(dedup.engine, by_contents.records())?;
    groups::losers(dedup, by_position.union(by_contents)?)
}

/// An edge from each document to the first that shares one of its bands: never all the pairs.
fn edges(dedup: &Dedup<'_>) -> Result<Edges> {
    let options = dedup.options;
    let job = dedup.job.clone().emits::<Hash, Doc>().mapper_memory(MinHasher::memory(options));
    let by_band = dedup.map_both(|corpus, side| {
        job.map(corpus, |bytes| {
            let mut hasher = MinHasher::new(options, bytes);
            Ok(move |record: Record<'_>, out: &mut Emitter<Hash, Doc>| {
                let doc = Doc::new(side, out.position());
                side.note(!record.data.is_empty(), out.tally());
                hasher.band_keys(record.data, |key| out.emit(&key, &doc))
            })
        })
    })?;
    by_band.collect_fn(|_, docs, out| {
        let Some(first) = docs.next_as()? else { return Ok(()) };
        docs.iter().try_for_each(|doc| out.emit(&doc?, &first))
    })
}
