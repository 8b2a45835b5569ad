//! What a compression provides to the writer.

use std::io::{self, Write};

/// Compresses one file.
///
/// However many threads it uses, the result is one gzip member or zstd frame: many readers stop
/// after the first, and report no error.
pub(super) trait Compressor: Send {
    /// Takes `bytes`, and writes to `out` whatever is ready.
    fn write(&mut self, bytes: &[u8], out: &mut dyn Write) -> io::Result<()>;

    /// Writes enough for a reader to get all the bytes so far.
    fn flush(&mut self, out: &mut dyn Write) -> io::Result<()>;

    /// Ends the compressed data.
    fn finish(&mut self, out: &mut dyn Write) -> io::Result<()>;
}

/// What a compressor may use.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub bytes: usize,
    pub threads: usize,
}

/// A compression that can be written.
pub(super) struct CompressionMethod {
    /// The endings of its files' names, in lower case.
    pub suffixes: &'static [&'static str],
    /// The memory that it takes within these limits. If they are too small, the least that will do.
    pub memory: fn(Limits) -> usize,
    pub start: fn(Limits) -> io::Result<Box<dyn Compressor>>,
}
