//! How a job's input reaches the mappers.
//!
//! An [`Input`] is a numbered sequence of *splits*: a stretch of a seekable file, a few small
//! files, or a whole stream. A split is read as one or more record-aligned *chunks*. Reading a
//! split is serial, and parsing its chunks is parallel. Neither depends on the cap or the number of
//! threads, so a chunk's number means the same after a resume and on another machine.

use std::path::PathBuf;

use super::chunk::Source;
use super::entry::InputFile;
use super::fingerprint::Fingerprint;
use super::record::Record;
use super::tally::Tally;
use crate::{Error, Result};

/// The records of a job. [`Lines`](crate::mapreduce::Lines) is the one to start with.
pub trait Input: Sync {
    /// What the parser needs to know about a chunk beside its bytes, such as its file and offset.
    type Origin;

    /// The number of splits.
    fn splits(&self) -> u64;

    /// The sum of all that the sources will pass to [`Chunk::advance`](super::Chunk::advance), if it is known.
    fn bytes(&self) -> Option<u64>;

    /// The memory that reading and parsing take.
    fn needs(&self) -> Needs;

    /// Starts reading one split.
    fn open(&self, split: u64) -> Result<Box<dyn Source<Self::Origin> + '_>>;

    /// Hands each record of a chunk to `sink`. The chunk's bytes are the parser's to change.
    fn parse(&self, chunk: &mut [u8], origin: &Self::Origin, sink: &mut impl Sink) -> Result<()>;

    /// How it turns files into documents, which an index records.
    #[doc(hidden)]
    fn settings(&self) -> ReadSettings {
        ReadSettings::default()
    }

    /// Notes all that decides the records, so that a checkpoint can tell whether they changed.
    /// An input that cannot be read twice refuses, as the default does.
    fn fingerprint(&self, _: &mut Fingerprint) -> Result<()> {
        Err(Error::invalid("this input cannot be read twice, which a checkpoint needs"))
    }
}

/// Where a parser puts its records.
pub trait Sink {
    /// Maps one record.
    fn record(&mut self, record: Record<'_>) -> Result<()>;

    /// Hears that a record of `file` was left out as too large for this cap.
    #[doc(hidden)]
    fn oversized(&mut self, _file: InputFile<'_>) -> Result<()> {
        Ok(())
    }

    /// Sees the next lines, from `offset` on in a file that may grow, before they are parsed.
    #[doc(hidden)]
    fn raw_lines(&mut self, _file: InputFile<'_>, _offset: u64, _lines: &[u8]) -> Result<()> {
        Ok(())
    }

    /// The counters and warnings of the task.
    fn tally(&mut self) -> &mut Tally;
}

/// What an [`Input`] asks of the plan.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Needs {
    /// The bytes that an open stream holds, such as a decompressor's window. Any source may hold
    /// [`CHUNK_BYTES`](super::CHUNK_BYTES) beside them.
    pub source_bytes: usize,
    /// How many copies of a record the parser holds at once, beside the chunk itself.
    pub copies: usize,
    /// How many splits are streams: of any length, and read with `source_bytes` of memory.
    /// Workers take turns with a stream, each reading many chunks ahead.
    pub streams: u64,
    /// How many other splits are read with `source_bytes` of memory, each by one worker.
    pub other_sources: u64,
}

/// The options that decide which documents a corpus finds in a file.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct ReadSettings {
    pub(crate) id_field: Option<String>,
    pub(crate) text_fields: Vec<String>,
    /// All the options that are not at their defaults, each as its flag and its value.
    pub(crate) flags: Vec<(String, String)>,
    /// An input directory in which no file was found, as when a disk is not mounted.
    pub(crate) empty_directory: Option<PathBuf>,
    /// Whether the corpus is one file, named directly.
    pub(crate) is_one_file: bool,
    /// Whether files of plain lines lose their blank lines or carriage returns.
    pub(crate) alters_lines: bool,
}
