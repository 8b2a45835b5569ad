//! `--overlap`: records that share an n-gram with a reference document.
//!
//! The reference is usually far smaller than the input. So its n-grams go into a Bloom filter, and
//! only those of the input's that pass it cross the shuffle. The result does not depend on the
//! filter's size.
//!
//! A short reference document can have any length below n. Trying every length at every word of the
//! input would be slow, so a second filter has the suffixes of the short documents, and the search
//! goes back from a word only while it is within one of those.

use super::bloom::BloomFilter;
use super::context::Dedup;
use super::document::{Doc, Hash, Losers, Side, shorten};
use super::groups::LARGEST_GROUP;
use super::join::{collect_beside, each_once};
use super::ngrams::{Content, Ngrams};
use crate::Result;
use crate::codec::{Compact, fields_codec};
use crate::corpus::Corpus;
use crate::mapreduce::{Dataset, Emitter, Position, Record, Reread, Shuffle};

/// Counters of the reference's documents that have fewer than n words, and that have none.
const SHORT: &str = "short_reference_records";
const WORDLESS: &str = "wordless_reference_records";

/// An n-gram's first place in a reference document.
pub(super) struct Occurrence {
    pub document: Position,
    /// How many n-grams start before it there.
    pub number: Compact,
}

fields_codec!(Occurrence { document, number });

/// An n-gram that both corpora have, and that is not boilerplate.
pub(super) struct SharedNgram {
    /// The first reference document that has it, and the first input record.
    pub document: Position,
    pub record: Position,
}

fields_codec!(SharedNgram { document, record });

/// The n-grams of both corpora. All the datasets are sorted by n-gram.
pub(super) struct Overlap {
    /// Each n-gram of the reference, once for each document that has it.
    pub reference: Dataset<Hash, Occurrence>,
    pub shared: Dataset<Hash, SharedNgram>,
    /// Each shared n-gram, once for each input record that has it.
    pub matches: Dataset<Hash, (Position, Position)>,
}

impl Overlap {
    pub fn find(dedup: &Dedup<'_>, corpus: &Corpus, n: usize) -> Result<Self> {
        let reference = reference_ngrams(dedup, corpus, n)?;
        let suspects = suspects(dedup, corpus, &reference, n)?;
        let most = dedup.options.max_matches.unwrap_or(u64::MAX);
        let shared = collect_beside(&suspects, &reference, |ngram, records, reference, out| {
            let Some(Occurrence { document, .. }) = reference.get(&ngram)? else { return Ok(()) };
            let mut records = each_once(records);
            let Some(record) = records.next().transpose()? else { return Ok(()) };
            let count = records.try_fold(1, |count, record| record.map(|_| count + 1))?;
            if count > most {
                out.tally().count("ignored_ngrams", 1);
                return Ok(());
            }
            out.tally().note_maximum(LARGEST_GROUP, count + 1);
            out.emit(&ngram, &SharedNgram { document, record })
        })?;
        let matches = collect_beside(&suspects, &shared, |ngram, records, shared, out| {
            let Some(SharedNgram { document, .. }) = shared.get(&ngram)? else { return Ok(()) };
            each_once(records).try_for_each(|record| out.emit(&ngram, &(record?, document)))
        })?;
        Ok(Self { reference, shared, matches })
    }

    /// Each record that has a shared n-gram. It loses to the first document that it shares one with.
    pub fn losers(self, dedup: &Dedup<'_>) -> Result<Losers> {
        let job = dedup.job.clone().emits::<Position, Position>().combine::<Position>(Ord::min);
        let by_record =
            job.map_fn(&self.matches, |(_, (record, document)), out| out.emit(&record, &document))?;
        drop(self);
        by_record.collect_fn(|record, documents, out| {
            let last = Position { chunk: u64::MAX, record: u32::MAX };
            let first = documents.iter().try_fold(last, |least, it| it.map(|it| least.min(it)))?;
            out.emit(&Doc::new(Side::Input, record.decode()?), &Doc::new(Side::Reference, first))
        })
    }
}

fn reference_ngrams(
    dedup: &Dedup<'_>,
    corpus: &Corpus,
    n: usize,
) -> Result<Dataset<Hash, Occurrence>> {
    let job = dedup.job.clone().emits().mapper_memory(Ngrams::memory(n));
    let by_ngram = dedup.map_reference(|| {
        job.map(corpus, |bytes| {
            let mut ngrams = Ngrams::new(dedup.options.analysis(), n, bytes);
            Ok(move |record: Record<'_>, out: &mut Emitter<Hash, Occurrence>| {
                let document = out.position();
                let (content, short) = ngrams.of_reference(record.data, |ngram, number| {
                    out.emit(&ngram, &Occurrence { document, number: Compact(number) })
                })?;
                Side::Reference.note(content != Content::Nothing, out.tally());
                out.tally().count(SHORT, short.is_some().into());
                out.tally().count(WORDLESS, (content == Content::Symbols).into());
                Ok(())
            })
        })
    })?;
    by_ngram.collect_fn(|ngram, occurrences, out| {
        let (ngram, mut last) = (ngram.decode()?, None);
        while let Some(occurrence) = occurrences.next_as::<Occurrence>()? {
            if last.replace(occurrence.document) != Some(occurrence.document) {
                out.emit(&ngram, &occurrence)?;
            }
        }
        Ok(())
    })
}

/// The suffixes of the reference's short documents, if there are any.
fn short_suffixes(dedup: &Dedup<'_>, corpus: &Corpus, n: usize) -> Result<Option<BloomFilter>> {
    if dedup.counter(SHORT) == 0 {
        return Ok(None);
    }
    let job = dedup.job.clone().emits().mapper_memory(Ngrams::memory(n));
    let suffixes = job.map_only(&Reread(corpus), |bytes| {
        let mut ngrams = Ngrams::new(dedup.options.analysis(), n, bytes);
        Ok(move |record: Record<'_>, out: &mut Emitter<Hash, ()>| {
            let (_, short) = ngrams.of_reference(record.data, |_, _| Ok(()))?;
            let mut suffixes = short.into_iter().flat_map(|words| words.suffixes());
            suffixes.try_for_each(|suffix| out.emit(&shorten(suffix), &()))
        })
    })?;
    BloomFilter::of(&suffixes, dedup.engine.budget()).map(Some)
}

/// The input's n-grams that the reference may have, with their records. They are reduced twice.
fn suspects(
    dedup: &Dedup<'_>,
    corpus: &Corpus,
    reference: &Dataset<Hash, Occurrence>,
    n: usize,
) -> Result<Shuffle<Hash, Position>> {
    let suffixes = &short_suffixes(dedup, corpus, n)?;
    let filter = &BloomFilter::of(reference, dedup.engine.budget())?;
    let has_symbols = dedup.counter(WORDLESS) > 0;
    let job = dedup.job.clone().emits().mapper_memory(Ngrams::memory(n));
    job.beside(reference).reduces(2).map(dedup.input, |bytes| {
        let mut ngrams = Ngrams::new(dedup.options.analysis(), n, bytes);
        Ok(move |record: Record<'_>, out: &mut Emitter<Hash, Position>| {
            let position = out.position();
            let mut suspect = |ngram| match filter.may_have(ngram) {
                true => out.emit(&ngram, &position),
                false => Ok(()),
            };
            ngrams.of_input(record.data, has_symbols, |window| {
                if let Some(suffixes) = suffixes {
                    let known =
                        window.suffixes().map(shorten).take_while(|it| suffixes.may_have(*it));
                    known.into_iter().try_for_each(&mut suspect)?;
                }
                window.shingle().map_or(Ok(()), |ngram| suspect(shorten(ngram)))
            })
        })
    })
}
