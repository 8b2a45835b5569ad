//! One output.

use std::io::{self, Write};
use std::path::Path;

use super::compression::OutputCompression;
use super::compressor::Compressor;
use super::content::Content;
use super::sink::OutputSink;
use crate::disk::{AtomicFile, Disk};
use crate::{Budget, Result};

/// A file that takes the place of the old one, all at once, on [`finish`](Self::finish).
///
/// Dropped before that, it leaves nothing behind. A symbolic link is followed, and the old file's
/// mode, ACL and owner are kept. A device or FIFO cannot be replaced, so it is written directly.
/// It is buffered, and compressed if its name ends in `.gz` or `.zst`.
pub struct OutputFile {
    // Fields drop in this order, so the compressor goes before its reservation.
    compressor: Option<Box<dyn Compressor>>,
    compression: Option<OutputCompression>,
    sink: OutputSink,
    on_start: Option<Box<dyn FnOnce() + Send>>,
    is_started: bool,
}

impl OutputFile {
    /// The buffer. A compressor's memory is reserved apart from it.
    pub(crate) const MEMORY: usize = AtomicFile::MEMORY;

    /// Has `create` start the file for `path`, unless text cannot honour that name.
    pub(crate) fn named(
        path: &Path,
        budget: &Budget,
        threads: usize,
        create: impl FnOnce() -> Result<AtomicFile>,
    ) -> Result<Self> {
        if let Some(Content::Parquet | Content::Binary(_)) = Content::of_name(path) {
            Content::Text.check(path)?;
        }
        let compression = OutputCompression::of_name(path, budget, threads)?;
        Ok(Self { compression, ..Self::raw(create()?) })
    }

    /// Writes the bytes to `file` as they are.
    pub(crate) fn raw(file: AtomicFile) -> Self {
        let sink = OutputSink::new(file);
        Self { compressor: None, compression: None, sink, on_start: None, is_started: false }
    }

    pub(crate) fn stdout(disk: &Disk) -> Result<Self> {
        AtomicFile::stdout(disk).map(Self::raw)
    }

    /// Compresses with memory that somebody else has reserved.
    pub(super) fn compressed(self, compressor: Option<Box<dyn Compressor>>) -> Self {
        Self { compressor, ..self }
    }

    /// Calls `notify` just before the first byte is written.
    #[doc(hidden)]
    pub fn on_first_write(self, notify: impl FnOnce() + Send + 'static) -> Self {
        Self { on_start: Some(Box::new(notify)), ..self }
    }

    /// Says that this output is only a report on the job, and so no reason to go on with the job
    /// once the readers of its results have gone.
    #[doc(hidden)]
    pub fn incidental(mut self) -> Self {
        self.sink.unfinished = None;
        self
    }

    /// Leaves a compressor's memory to the stages, until [`reserve`](Self::reserve).
    pub(crate) fn release(&mut self) {
        self.compression
            .iter_mut()
            .filter(|_| !self.is_started)
            .for_each(OutputCompression::release);
    }

    /// Lets a compressor take its share of the budget, before a stage takes all that is left.
    pub(crate) fn reserve(&mut self) -> Result<()> {
        self.compression
            .iter_mut()
            .filter(|_| !self.is_started)
            .try_for_each(OutputCompression::grow)
    }

    /// What [`reserve`](Self::reserve) would take now.
    pub(crate) fn memory_to_reserve(&self) -> usize {
        self.compression
            .as_ref()
            .filter(|_| !self.is_started)
            .map_or(0, OutputCompression::shortfall)
    }

    /// Writes what is buffered, and gives the file its name.
    pub fn finish(mut self) -> Result<()> {
        self.start()?;
        if let Some(compressor) = &mut self.compressor {
            compressor.finish(&mut self.sink)?;
        }
        self.sink.finish()
    }

    /// Finishes with the bytes of the plain file at `whole`, without a copy if that can be done.
    pub(crate) fn finish_as(mut self, disk: &Disk, whole: &Path) -> Result<()> {
        self.start()?;
        if let (None, Some(file)) = (&self.compressor, &mut self.sink.file)
            && file.link(whole)?
        {
            return self.finish();
        }
        io::copy(&mut io::BufReader::with_capacity(64 << 10, disk.open(whole)?), &mut self)?;
        self.finish()
    }

    #[inline]
    fn start(&mut self) -> io::Result<()> {
        if self.is_started { Ok(()) } else { self.start_now() }
    }

    #[cold]
    fn start_now(&mut self) -> io::Result<()> {
        self.on_start.take().into_iter().for_each(|notify| notify());
        self.reserve()?;
        if let Some(compression) = &self.compression {
            self.compressor = Some(compression.start()?);
        }
        self.is_started = true;
        Ok(())
    }
}

impl Write for OutputFile {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        self.start()?;
        match &mut self.compressor {
            Some(compressor) => compressor.write(bytes, &mut self.sink),
            None => self.sink.write(bytes).map(drop),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        if let Some(compressor) = &mut self.compressor {
            compressor.flush(&mut self.sink)?;
        }
        self.sink.flush()
    }
}
