//! The input files, cut into one split for each run of the mapper.
//!
//! A script may keep state from line to line, or treat its first line as a header. So, as in
//! Hadoop, what one child reads depends on the files and `-D` alone, and a small or compressed file
//! goes to one child whole. The engine is given a split as a single empty record, and the mapper
//! reads it.

use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memchr::memchr;

use super::paths;
use super::properties::{MAPS, Properties, SPLIT_LEAST, SPLIT_MOST};
use crate::disk::File;
use crate::io::{
    BytesRead, Chunk, Entry, Files, Fingerprint, Input, Needs, Record, Rules, Sink, Source,
};
use crate::mapreduce::Engine;
use crate::{Error, Result};

/// Why an engine with a checkpoint is refused.
#[doc(hidden)]
pub const NO_CHECKPOINT: &str =
    "a checkpoint cannot tell whether a script has changed, so `stream` takes none";

/// The block size of Hadoop's local file system.
const SPLIT_BYTES: u64 = 32 << 20;

pub(super) struct Inputs(Files);

/// What one child reads: the lines that start in a stretch of a file.
pub(super) struct Split {
    pub bytes: Range<u64>,
    entry: Arc<Entry>,
}

impl Split {
    pub fn path(&self) -> &Path {
        &self.entry.path
    }
}

impl Inputs {
    pub fn open(engine: &Engine, patterns: &[PathBuf], properties: &Properties) -> Result<Self> {
        let (mut files, mut total) = (Files::new(engine, Rules::default())?, 0);
        paths::expand(patterns, engine.budget(), &mut |path| {
            files.push_lines(engine, path).map(|size| total += size)
        })?;
        files.finish()?;
        let number = |name| properties.parse::<u64>(name, "a whole number");
        let even = total.div_ceil(number(MAPS)?.unwrap_or(1).max(1));
        let most = number(SPLIT_MOST)?.unwrap_or(SPLIT_BYTES);
        let step = even.min(most).max(number(SPLIT_LEAST)?.unwrap_or(0)).max(1) as usize;
        files.recut(engine, Rules { step, ..Rules::default() })?;
        Ok(Self(files))
    }

    pub fn split(&self, number: u64) -> Result<Split> {
        let (mut entries, range) = self.0.split(number)?;
        let entry = Arc::new(entries.swap_remove(0));
        Ok(Split { bytes: range.unwrap_or(0..entry.size().unwrap_or(0)), entry })
    }

    /// Passes the split's bytes through `buffer` to `take`, until it has had enough and says `false`.
    pub fn read(
        &self,
        Split { bytes, entry }: &Split,
        buffer: &mut [u8],
        mut take: impl FnMut(&mut [u8]) -> Result<bool>,
    ) -> Result<()> {
        let mut text: Box<dyn Read> = match entry.seekable_body() {
            None => Box::new(self.0.reader(entry, BytesRead::default())?),
            Some(body) => {
                let lines = entry.checked(|| {
                    let file = self.0.disk.open(&entry.path)?;
                    let start = next_line(&file, bytes.start..body.end, buffer)?;
                    Ok(start..next_line(&file, bytes.end..body.end, buffer)?)
                })?;
                Box::new(self.0.range(entry, lines)?)
            }
        };
        loop {
            let len = text
                .read(buffer)
                .map_err(|error| Error::io("read", entry.shown().to_string(), error))?;
            if len == 0 || !take(&mut buffer[..len])? {
                return Ok(());
            }
        }
    }
}

/// The offset of the first line that starts within `range`, or else its end.
fn next_line(file: &File, range: Range<u64>, buffer: &mut [u8]) -> Result<u64> {
    let Some(before) = range.start.checked_sub(1) else { return Ok(0) };
    for offset in (before..range.end).step_by(buffer.len()) {
        let len = buffer.len().min((range.end - offset) as usize);
        file.read_exact_at(&mut buffer[..len], offset)?;
        if let Some(at) = memchr(b'\n', &buffer[..len]) {
            return Ok(offset + at as u64 + 1);
        }
    }
    Ok(range.end)
}

impl Input for Inputs {
    /// The split's number.
    type Origin = u64;

    fn splits(&self) -> u64 {
        self.0.splits()
    }

    fn bytes(&self) -> Option<u64> {
        self.0.bytes()
    }

    fn needs(&self) -> Needs {
        self.0.needs()
    }

    fn open(&self, split: u64) -> Result<Box<dyn Source<u64> + '_>> {
        let (Range { start, end }, mut unread) = (self.split(split)?.bytes, Some(split));
        Ok(Box::new(move |chunk: &mut Chunk<'_>| {
            Ok(unread.take().inspect(|_| chunk.advance(end - start)))
        }))
    }

    fn parse(&self, _: &mut [u8], split: &u64, sink: &mut impl Sink) -> Result<()> {
        sink.record(Record::new("", *split, &[]))
    }

    fn fingerprint(&self, _: &mut Fingerprint) -> Result<()> {
        Err(Error::invalid(NO_CHECKPOINT))
    }
}
