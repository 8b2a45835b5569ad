//! How many input records share an n-gram with each reference document.
//!
//! Listing the pairs would take too long: a footer in a thousand test pages and a million records
//! makes a billion for each of its n-grams. So both sides are first merged into classes. N-grams that
//! the same documents have are one *n-gram class*, and records that have the same n-gram classes are
//! counted as one, the first of them, with a weight.

use xxhash_rust::xxh3::Xxh3Default;

use super::context::Dedup;
use super::document::{Hash, shorten};
use super::join::{collect_beside, each_once, map_beside};
use super::overlap::Overlap;
use crate::Result;
use crate::codec::{Decode, Encode};
use crate::mapreduce::{Dataset, Position, Values};

/// How many records of a class are held while its documents are read.
const BATCH: usize = 1024;

pub(super) fn records_for_each_document(
    dedup: &Dedup<'_>,
    overlap: &Overlap,
) -> Result<Dataset<Position, u64>> {
    let job = || dedup.job.clone();
    let classes: Dataset<Hash, Hash> = map_beside(
        &job().emits::<Hash, Position>(),
        &overlap.reference,
        &overlap.shared,
        |(ngram, at), shared, out| match shared.seek(&ngram)? {
            true => out.emit(&ngram, &at.document),
            false => Ok(()),
        },
    )?
    .collect_fn(|ngram, documents, out| out.emit(&ngram.decode()?, &hash_of_set(documents)?))?;

    let documents: Dataset<Hash, Position> = map_beside(
        &job().emits::<Hash, Position>().sort_values(),
        &overlap.reference,
        &classes,
        |(ngram, at), classes, out| {
            classes.get(&ngram)?.map_or(Ok(()), |class| out.emit(&class, &at.document))
        },
    )?
    .collect_fn(|class, documents, out| {
        let class = class.decode()?;
        each_once(documents).try_for_each(|document| out.emit(&class, &document?))
    })?;

    // A block nested-loop join of each class's weighted records with its documents.
    let records = weighted_records(dedup, overlap, classes)?;
    let by_class = job().emits().beside(&documents).shuffle(records)?;
    let pairs = collect_beside(&by_class, &documents, |class, records, documents, out| {
        loop {
            let batch: Vec<(Position, u64)> = records.iter().take(BATCH).collect::<Result<_>>()?;
            if batch.is_empty() {
                return Ok(());
            }
            documents.for_each_value(&class, |document: Position| {
                batch.iter().try_for_each(|record| out.emit(&document, record))
            })?;
        }
    })?;
    drop((by_class, documents));

    let by_document = job().emits::<Position, (Position, u64)>().sort_values().shuffle(pairs)?;
    by_document.collect_fn(|document, records, out| {
        let count = each_once(records).map(|record| record.map(|(_, weight)| weight));
        out.emit(&document.decode()?, &count.sum::<Result<u64>>()?)
    })
}

/// For each n-gram class, the records that have it, each standing for so many.
fn weighted_records(
    dedup: &Dedup<'_>,
    overlap: &Overlap,
    classes: Dataset<Hash, Hash>,
) -> Result<Dataset<Hash, (Position, u64)>> {
    let job = || dedup.job.clone();
    let by_record = map_beside(
        &job().emits::<Position, Hash>().sort_values().beside(&classes).reduces(2),
        &overlap.matches,
        &classes,
        |(ngram, (record, _)), classes, out| {
            classes.get(&ngram)?.map_or(Ok(()), |class| out.emit(&record, &class))
        },
    )?;
    drop(classes);
    let sets: Dataset<Hash, Position> = by_record
        .collect_fn(|record, classes, out| out.emit(&hash_of_set(classes)?, &record.decode()?))?;
    let weights: Dataset<Position, u64> =
        job().emits().shuffle(sets)?.collect_fn(|_, records, out| {
            let Some(first) = records.next_as()? else { return Ok(()) };
            out.emit(&first, &records.iter().try_fold(1, |count, it| it.map(|_| count + 1))?)
        })?;
    let weights = dedup.sorted(weights)?;
    collect_beside(&by_record, &weights, |record, classes, weights, out| {
        let Some(weight) = weights.get(&record)? else { return Ok(()) };
        each_once(classes).try_for_each(|class| out.emit(&class?, &(record, weight)))
    })
}

/// A name for the set of `values`, which come in order.
fn hash_of_set<V: Encode + Decode + Copy + PartialEq>(values: &mut Values<'_, V>) -> Result<Hash> {
    let (mut hasher, mut bytes) = (Xxh3Default::new(), Vec::new());
    for value in each_once(values) {
        hasher.update(value?.as_encoded(&mut bytes));
    }
    Ok(shorten(hasher.digest128()))
}
