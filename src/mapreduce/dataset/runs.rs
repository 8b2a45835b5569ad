//! A dataset's pairs as bytes: in runs, which are cut into splits for the next stage.

use crate::codec::fields_codec;
use crate::mapreduce::checkpoint::Lease;
use crate::mapreduce::{
    CHUNK_BYTES, Chunk, Engine, Fingerprint, Input, Needs, Record, Sink, Source,
};
use crate::sort::{Run, Scan, for_each_in_block, piece};
use crate::{Error, Reservation, Result};

/// A split has about this weight, unless the run's sparse index has too few samples for that.
const SPLIT_WEIGHT: u64 = CHUNK_BYTES as u64;
const MOST_SPLITS_OF_A_RUN: u64 = 256;

/// What is known of a dataset, even once its runs are gone.
#[derive(Clone, Copy, Debug)]
pub(in crate::mapreduce) struct DatasetLayout {
    pub len: u64,
    pub is_sorted: bool,
    pub splits: u64,
    pub bytes: u64,
}

fields_codec!(DatasetLayout { len, is_sorted, splits, bytes });

impl DatasetLayout {
    pub fn of(runs: &[Run]) -> Result<Self> {
        Ok(Self {
            len: runs.iter().map(|run| run.len).sum(),
            is_sorted: Scan::ascends(runs)?,
            splits: runs.iter().map(splits).sum(),
            bytes: runs.iter().map(|run| run.records.end - run.records.start).sum(),
        })
    }
}

fn splits(run: &Run) -> u64 {
    run.weight.div_ceil(SPLIT_WEIGHT).min(MOST_SPLITS_OF_A_RUN)
}

pub(in crate::mapreduce) struct DatasetRuns {
    pub layout: DatasetLayout,
    /// In order. A resumed job has none if no later stage needs them.
    runs: Vec<Run>,
    /// The number of each run's first split.
    first_splits: Vec<u64>,
    pub lease: Lease,
    pub memory: Reservation,
}

impl DatasetRuns {
    /// What a run takes in the list, with the store and path of its entry.
    const RUN_BYTES: usize = size_of::<Run>() + 256;

    pub fn new(
        engine: &Engine,
        lease: Lease,
        layout: DatasetLayout,
        mut runs: Vec<Run>,
    ) -> Result<Self> {
        let memory = engine.budget().reserve("datasets", runs.len() * Self::RUN_BYTES)?;
        runs.shrink_to_fit();
        let next = |first: &mut u64, run| Some(std::mem::replace(first, *first + splits(run)));
        Ok(Self { layout, first_splits: runs.iter().scan(0, next).collect(), runs, lease, memory })
    }

    pub fn runs(&self) -> Result<&[Run]> {
        self.lease.note_read();
        if self.runs.is_empty() && self.layout.len > 0 {
            return Err(Error::invalid("a dataset is read that an earlier attempt had dropped")
                .hint(crate::disk::START_OVER));
        }
        Ok(&self.runs)
    }

    /// Whether a shuffle may take the runs over, and use them up.
    pub fn can_be_merged(&self) -> bool {
        self.layout.is_sorted && !self.lease.is_pinned()
    }

    pub fn into_parts(self) -> (Vec<Run>, Lease, Reservation) {
        (self.runs, self.lease, self.memory)
    }

    pub fn cursor_bytes(&self) -> usize {
        Scan::memory(&self.runs)
    }
}

/// A chunk is whole blocks, each after its length in four bytes.
impl Input for DatasetRuns {
    type Origin = ();

    fn splits(&self) -> u64 {
        self.layout.splits
    }

    fn bytes(&self) -> Option<u64> {
        Some(self.layout.bytes)
    }

    fn needs(&self) -> Needs {
        // The copy is the decoded pair.
        Needs { copies: 1, ..Needs::default() }
    }

    fn open(&self, split: u64) -> Result<Box<dyn Source<()> + '_>> {
        let runs = self.runs()?;
        let number = self.first_splits.partition_point(|first| *first <= split) - 1;
        let run = &runs[number];
        let blocks = piece(run, split - self.first_splits[number], splits(run))?;
        let (mut reader, mut unreported) =
            (blocks.read_from(blocks.start), blocks.end - blocks.start);
        Ok(Box::new(move |chunk: &mut Chunk<'_>| {
            chunk.advance(std::mem::take(&mut unreported));
            while chunk.len() < CHUNK_BYTES {
                let start = chunk.len();
                let (header, block) = chunk.grow(4 + reader.buffer_len())?.split_at_mut(4);
                let Some(len) = reader.read(block)? else {
                    chunk.keep(0..start);
                    break;
                };
                header.copy_from_slice(&(len as u32).to_le_bytes());
                chunk.keep(0..start + 4 + len);
            }
            Ok((!chunk.is_empty()).then_some(()))
        }))
    }

    fn parse(&self, mut chunk: &mut [u8], (): &(), sink: &mut impl Sink) -> Result<()> {
        while let Some((len, rest)) = chunk.split_first_chunk_mut() {
            let block;
            (block, chunk) = rest.split_at_mut(u32::from_le_bytes(*len) as usize);
            let map =
                |key: &[u8], value: &[u8]| sink.record(Record::new("", 0, value).with_id(key));
            if !for_each_in_block(block, map)? {
                return Err(Error::damaged("a dataset", "it has a malformed record"));
            }
        }
        Ok(())
    }

    fn fingerprint(&self, fingerprint: &mut Fingerprint) -> Result<()> {
        fingerprint.add("the input", format_args!("the dataset of step {}", self.lease.step));
        Ok(())
    }
}
