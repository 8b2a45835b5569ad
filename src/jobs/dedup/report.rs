//! `--report`: a JSON line for each reference document that the input overlaps.

use serde_json::json;

use super::context::Dedup;
use super::ids::{id_at, ids};
use super::join::{collect_beside, map_beside};
use super::ngrams::Ngrams;
use super::overlap::{Occurrence, Overlap};
use super::reach::records_for_each_document;
use crate::codec::{Compact, fields_codec};
use crate::corpus::Corpus;
use crate::mapreduce::{Dataset, Emitter, Position, Record, Reread};
use crate::{OutputFile, Result};

/// What was found of one reference document.
struct Finding {
    document: Position,
    /// How many different n-grams it has, and how many of those the input has too.
    ngrams: u64,
    shared: u64,
    /// The number of its first n-gram that the first matching record has.
    first_ngram: Compact,
}

fields_codec!(Finding { document, ngrams, shared, first_ngram });

/// Writes the lines in the order of the reference. The file is left for the caller to finish.
pub(super) fn write(
    dedup: &Dedup<'_>,
    reference: &Corpus,
    (overlap, n): (&Overlap, usize),
    file: &mut OutputFile,
) -> Result<()> {
    let findings = findings(dedup, overlap)?;
    let counts = records_for_each_document(dedup, overlap)?;
    let job = dedup.job.clone().emits::<Position, String>().mapper_memory(Ngrams::memory(n));
    let job = job.beside(&findings).beside(&counts).record_copies(2);
    let lines = job.map(&Reread(reference), |bytes| {
        let (mut findings, mut counts) = (findings.read()?, counts.read()?);
        let mut ngrams = Ngrams::new(dedup.options.analysis(), n, bytes);
        Ok(move |document: Record<'_>, out: &mut Emitter<Position, String>| {
            let position = out.position();
            let Some((finding, record)) = findings.get(&position)? else { return Ok(()) };
            let text = |bytes: &[u8]| json!(String::from_utf8_lossy(bytes));
            let line = format!(
                "{{\"id\":{},\"records\":{},\"share\":{},\"record\":{},\"ngram\":{}}}\n",
                text(document.id),
                counts.get(&position)?.unwrap_or_default(),
                json!(finding.shared as f64 / finding.ngrams as f64),
                text(&record),
                text(&ngrams.spell(document.data, finding.first_ngram.0)),
            );
            out.emit(&position, &line)
        })
    })?;
    lines.reduce_fn(|_, line, out| out.put(line.next()?.unwrap_or_default()), file)
}

/// Each document that was found, with the id of the first record that has it.
fn findings(dedup: &Dedup<'_>, overlap: &Overlap) -> Result<Dataset<Position, (Finding, Vec<u8>)>> {
    let job = || dedup.job.clone();
    let by_document = map_beside(
        &job().emits::<Position, Option<(Position, Compact)>>(),
        &overlap.reference,
        &overlap.shared,
        |(ngram, Occurrence { document, number }), shared, out| {
            out.emit(&document, &shared.get(&ngram)?.map(|shared| (shared.record, number)))
        },
    )?;
    let by_record: Dataset<Position, Finding> = by_document.collect_fn(|document, all, out| {
        let (mut ngrams, mut shared, mut first) = (0, 0, None);
        while let Some(found) = all.next_as::<Option<(Position, Compact)>>()? {
            (ngrams, shared) = (ngrams + 1, shared + u64::from(found.is_some()));
            first = first.into_iter().chain(found).min();
        }
        let Some((record, first_ngram)) = first else { return Ok(()) };
        out.emit(&record, &Finding { document: document.decode()?, ngrams, shared, first_ngram })
    })?;
    drop(by_document);

    let ids = ids(dedup, dedup.input)?;
    let by_record = job().emits().beside(&ids).shuffle(by_record)?;
    let named = collect_beside(&by_record, &ids, |record, findings, ids, out| {
        let id = id_at(ids, record)?;
        findings.iter().try_for_each(|finding| {
            let finding: Finding = finding?;
            out.emit(&{ finding.document }, &(finding, id.clone()))
        })
    })?;
    drop((by_record, ids));
    dedup.sorted(named)
}
