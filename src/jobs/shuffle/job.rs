//! The shuffle's two stages.

use super::permutation::Permutation;
use crate::Result;
use crate::codec::encode;
use crate::corpus::{self, Corpus, RecordEncoder, RecordWriter};
use crate::io::Unit;
use crate::mapreduce::{
    CHUNK_BYTES, Cursor, Dataset, Emitter, Engine, Job, Mapper, Record, Reread, Target,
};

/// The options of a shuffle.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Chooses the order.
    pub seed: u64,
    /// Only so many records are written: the first of the order, and so a uniform sample.
    pub limit: Option<u64>,
}

impl Options {
    /// Adds what the job needs to the `options` that its corpus is to be opened with.
    pub fn reading(&self, options: corpus::Options) -> corpus::Options {
        options.whole_records().without_ids().without_text().keep_blank()
    }
}

/// Writes the records of `corpus` in a random order, and returns how many it wrote. Parts have the
/// same number of records, give or take one. The corpus may be read twice, so any pipes in it must
/// have been [spooled](Corpus::spool_pipes).
pub fn run<'a>(
    engine: &Engine,
    corpus: &Corpus,
    options: &Options,
    out: impl Into<Target<'a>>,
) -> Result<u64> {
    let writer = RecordWriter::new(engine, corpus, out)?;
    let encoder = &writer.encoder();
    let job = Job::new(engine)
        .setting("the command", "shuffle")
        .setting("--seed", options.seed)
        .setting("--limit", options.limit.map_or("not given".into(), |limit| limit.to_string()))
        .setting("--partitions", writer.parts())
        .setting("the output's format", encoder);

    let by_row = corpus.has_known_rows();
    let (starts, len) =
        if by_row { count_rows(engine, corpus)? } else { count_records(engine, &job, corpus)? };

    let (permutation, kept) =
        (Permutation::new(len, options.seed), options.limit.unwrap_or(len).min(len));
    let parts = writer.parts();
    let first_place = move |part| (u128::from(kept) * part as u128).div_ceil(parts as u128) as u64;
    let job = job
        .beside(&starts)
        .record_copies(encoder.copies())
        .selective(kept < len)
        .total_order_at(parts, move |part| encode(&first_place(part)));
    let shuffled = job.map(&Reread(corpus), |_| {
        let (permutation, starts) = (&permutation, starts.read()?);
        Ok(PlaceRecords {
            permutation,
            kept,
            encoder,
            by_row,
            starts,
            start: None,
            spare: Vec::new(),
        })
    })?;
    writer.write(&shuffled).map(|()| kept)
}

/// The number of each chunk's first record, and the number of records, from a first reading.
fn count_records(engine: &Engine, job: &Job, corpus: &Corpus) -> Result<(Dataset<u64, u64>, u64)> {
    let counts: Dataset<u64, u64> = job.clone().emits().map_only(corpus, |_| Ok(CountRecords))?;
    let len =
        engine.decide("the number of records", || counts.read()?.map(|pair| Ok(pair?.1)).sum())?;
    let starts = engine.dataset("the first record of each chunk", |out| {
        let mut start = 0;
        for pair in counts.read()? {
            let (chunk, count) = pair?;
            out.emit(&chunk, &start)?;
            start += count;
        }
        Ok(())
    })?;
    Ok((starts, len))
}

/// For each split, the number of its Parquet file's first row; and the number of rows. Footers tell both.
fn count_rows(engine: &Engine, corpus: &Corpus) -> Result<(Dataset<u64, u64>, u64)> {
    let for_each_split = |visit: &mut dyn FnMut(u64, u64) -> Result<()>| {
        let (mut split, mut start) = (0, 0u64);
        corpus.for_each_file(|entry| {
            let Unit::Rows { splits } = entry.layout.unit else { return Ok(()) };
            (split..split + splits).try_for_each(|split| visit(split, start))?;
            (split, start) = (split + splits, start.saturating_add(entry.layout.body));
            Ok(())
        })?;
        Ok::<_, crate::Error>(start)
    };
    let starts = engine.dataset("the first row of each split's file", |out| {
        for_each_split(&mut |split, start| out.emit(&split, &start)).map(drop)
    })?;
    engine.expect_input();
    Ok((starts, for_each_split(&mut |_, _| Ok(()))?))
}

/// Emits each chunk's number, and how many records it has.
struct CountRecords;

impl Mapper<u64, u64> for CountRecords {
    fn map(&mut self, _: Record<'_>, _: &mut Emitter<u64, u64>) -> Result<()> {
        Ok(())
    }

    fn end_chunk(&mut self, out: &mut Emitter<u64, u64>) -> Result<bool> {
        let end = out.position();
        out.emit(&end.chunk, &u64::from(end.record)).map(|()| false)
    }
}

/// Emits the records whose places are below `kept`, each under its place.
struct PlaceRecords<'a> {
    permutation: &'a Permutation,
    kept: u64,
    encoder: &'a RecordEncoder,
    /// Whether `starts` is of splits and their files, and not of chunks.
    by_row: bool,
    starts: Cursor<'a, u64, u64>,
    /// The number that the current chunk's records are counted from.
    start: Option<u64>,
    spare: Vec<u8>,
}

impl Mapper for PlaceRecords<'_> {
    #[inline]
    fn map(&mut self, record: Record<'_>, out: &mut Emitter) -> Result<()> {
        let position = out.position();
        if position.record == 0 {
            self.start =
                self.starts.get(&if self.by_row { position.split() } else { position.chunk })?;
        }
        let number = if self.by_row { record.offset } else { position.record.into() };
        match self.start.and_then(|start| self.permutation.place(start + number)) {
            Some(place) if place < self.kept => {
                out.emit(&place, self.encoder.encode(&record, &mut self.spare)?)
            }
            Some(_) => Ok(()),
            None => Err(record.error("the record was not there when the input was first read")),
        }
    }

    fn end_chunk(&mut self, _: &mut Emitter) -> Result<bool> {
        self.spare.clear();
        self.spare.shrink_to(CHUNK_BYTES);
        Ok(false)
    }
}
