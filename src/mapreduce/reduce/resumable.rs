//! An output that grows inside the checkpoint, and leaves it by a link.
//!
//! Fragments that are kept as entries are written twice, which would double the merge of a job
//! whose output is as large as its input.

use std::io::Write;
use std::path::PathBuf;

use crc32fast::Hasher;

use super::destination::Destination;
use crate::codec::fields_codec;
use crate::disk::{AtomicFile, START_OVER};
use crate::mapreduce::checkpoint::Checkpoint;
use crate::mapreduce::{Engine, Tally};
use crate::{Error, OutputFile, Result};

/// Says that the ranges from the one in its entry's name are in the file, and synced.
#[derive(Clone, Default)]
struct WrittenRanges {
    next_range: usize,
    bytes: u64,
    crc: u32,
    tally: Tally,
}

fields_codec!(WrittenRanges { next_range, bytes, crc, tally });

pub(super) struct ResumableOutput<'a> {
    checkpoint: &'a Checkpoint,
    step: u32,
    path: PathBuf,
    file: AtomicFile,
    /// The first range that no entry speaks of.
    pub first_range: usize,
    /// The bytes that are worth an entry.
    least: u64,
    pending: WrittenRanges,
}

impl<'a> ResumableOutput<'a> {
    /// Checks what earlier attempts at `step` wrote, and goes on from there.
    pub fn open(
        engine: &Engine,
        checkpoint: &'a Checkpoint,
        step: u32,
        least: u64,
    ) -> Result<Self> {
        let joined = format!("{step}-joined");
        if !checkpoint.has(&joined)? && checkpoint.has(&entry(step, 0))? {
            return Err(checkpoint.incomplete(&entry(step, 0)));
        }
        let path = checkpoint.plain_file(&joined)?;
        let (file, mut buffer) = (engine.disk().open(&path)?, vec![0; 64 << 10]);
        let damaged = || Error::damaged(&path, "it fails its checksum").hint(START_OVER);
        let (len, mut first_range, mut offset) = (file.metadata()?.len(), 0, 0);
        while let Some(written) = checkpoint.find::<WrittenRanges>(&entry(step, first_range))? {
            let (end, mut crc) = (offset + written.bytes, Hasher::new());
            while offset < end.min(len) {
                let piece = &mut buffer[..(end.min(len) - offset).min(64 << 10) as usize];
                file.read_exact_at(piece, offset)?;
                crc.update(piece);
                offset += piece.len() as u64;
            }
            if offset < end || crc.finalize() != written.crc {
                return Err(damaged());
            }
            first_range = written.next_range;
            engine.record(|_, tally| tally.absorb(written.tally));
        }
        let file = AtomicFile::overwrite(engine.disk(), &path, offset)?;
        Ok(Self {
            checkpoint,
            step,
            path,
            file,
            first_range,
            least,
            pending: WrittenRanges::default(),
        })
    }

    /// Makes the whole file `output`, and returns its length.
    pub fn finish(mut self, output: OutputFile) -> Result<u64> {
        if self.pending.next_range > self.first_range {
            self.record()?;
        }
        // What lay past the last entry has been overwritten, unless somebody else put it there.
        let too_long = || Error::damaged(&self.path, "it is too long").hint(START_OVER);
        let disk = self.file.disk().clone();
        let len = self.file.end_overwriting()?.ok_or_else(too_long)?;
        output.finish_as(&disk, &self.path).map(|()| len)
    }

    fn record(&mut self) -> Result<()> {
        // The entry vouches for the bytes, so they reach the disk before it does.
        self.file.sync()?;
        let written = std::mem::take(&mut self.pending);
        let entry = self.checkpoint.start(&entry(self.step, self.first_range))?;
        self.first_range = written.next_range;
        self.checkpoint.publish(entry, &written).map(drop)
    }
}

impl Destination for ResumableOutput<'_> {
    fn write(&mut self, _: usize, bytes: &[u8]) -> Result<()> {
        let mut crc = Hasher::new_with_initial(self.pending.crc);
        crc.update(bytes);
        self.pending.crc = crc.finalize();
        self.pending.bytes += bytes.len() as u64;
        Ok(self.file.write_all(bytes)?)
    }

    fn end_range(&mut self, range: usize, tally: Tally) -> Result<()> {
        self.pending.next_range = range + 1;
        self.pending.tally.absorb(tally);
        if self.pending.bytes >= self.least { self.record() } else { Ok(()) }
    }
}

fn entry(step: u32, first_range: usize) -> String {
    format!("{step}-written-{first_range}")
}
