//! The shuffle's two stages.

use super::permutation::Permutation;
use crate::Result;
use crate::codec::encode;
use crate::corpus::{self, Corpus, RecordEncoder, RecordWriter};
use crate::mapreduce::{
    CHUNK_BYTES, Cursor, Dataset, Emitter, Engine, Job, Mapper, Record, Reread,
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
/// same number of records, give or take one. The corpus is read twice, so any pipes in it must have
/// been [spooled](Corpus::spool_pipes).
pub fn run(
    engine: &Engine,
    corpus: &Corpus,
    options: &Options,
    writer: RecordWriter<'_>,
) -> Result<u64> {
    let encoder = &writer.encoder();
    let job = Job::new(engine)
        .setting("the command", "shuffle")
        .setting("--seed", options.seed)
        .setting("--limit", options.limit.map_or("not given".into(), |limit| limit.to_string()))
        .setting("--partitions", writer.parts())
        .setting("the output's format", encoder);

    let counts: Dataset<u64, u64> = job.clone().emits().map_only(corpus, |_| Ok(CountRecords))?;
    let len =
        engine.decide("the number of records", || counts.read()?.map(|pair| Ok(pair?.1)).sum())?;
    let starts: Dataset<u64, u64> = engine.dataset("the first record of each chunk", |out| {
        let mut start = 0;
        for pair in counts.read()? {
            let (chunk, count) = pair?;
            out.emit(&chunk, &start)?;
            start += count;
        }
        Ok(())
    })?;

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
        Ok(PlaceRecords { permutation, kept, encoder, starts, start: None, spare: Vec::new() })
    })?;
    writer.write(&shuffled).map(|()| kept)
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
    starts: Cursor<'a, u64, u64>,
    /// The number of the current chunk's first record.
    start: Option<u64>,
    spare: Vec<u8>,
}

impl Mapper for PlaceRecords<'_> {
    #[inline]
    fn map(&mut self, record: Record<'_>, out: &mut Emitter) -> Result<()> {
        let position = out.position();
        if position.record == 0 {
            self.start = self.starts.get(&position.chunk)?;
        }
        match self
            .start
            .and_then(|start| self.permutation.place(start + u64::from(position.record)))
        {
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
