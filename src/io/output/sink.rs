//! The end of an output, where a reader may close the pipe.

use std::io::{self, Write};

use crate::Result;
use crate::disk::{AtomicFile, Unfinished};

/// A file, or a pipe whose closing ends only this output.
///
/// If it is the last one that anybody waits for, a closed pipe is an error, which stops the job.
/// Otherwise the job must go on for the others, and what it writes here is dropped.
pub(super) struct OutputSink {
    /// `None` once its reader has gone.
    pub file: Option<AtomicFile>,
    /// `None` if this output is no reason for the job to go on.
    pub unfinished: Option<Unfinished>,
}

impl OutputSink {
    pub fn new(file: AtomicFile) -> Self {
        Self { unfinished: Some(file.disk().outputs().start()), file: Some(file) }
    }

    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        self.file.map_or(Ok(()), AtomicFile::finish)
    }

    #[inline]
    fn with_file(
        &mut self,
        work: impl FnOnce(&mut AtomicFile) -> io::Result<()>,
    ) -> io::Result<()> {
        self.file.as_mut().map_or(Ok(()), work).or_else(|error| self.failed(error))
    }

    #[cold]
    fn failed(&mut self, error: io::Error) -> io::Result<()> {
        if error.kind() != io::ErrorKind::BrokenPipe
            || self.unfinished.take().is_none_or(|own| own.is_last())
        {
            return Err(error);
        }
        self.file = None;
        Ok(())
    }
}

impl Write for OutputSink {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.with_file(|file| file.write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.with_file(AtomicFile::flush)
    }
}
