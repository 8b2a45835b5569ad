//! A stream of bytes that waits in scratch space, checksummed, to be read back.

use std::io::{self, BufRead, Read, Write};
use std::sync::Arc;

use super::block::{BlockReader, Blocks, BlocksWriter};
use super::scratch::Store;
use crate::Result;

const BLOCK: usize = 64 << 10;

/// The writing half.
pub(crate) struct Spool {
    writer: BlocksWriter,
    block: Vec<u8>,
    block_len: usize,
    len: u64,
}

impl Spool {
    /// The most that a spool holds, beside its store's resident bytes.
    pub const MEMORY: usize = BLOCK + BlocksWriter::MEMORY;

    pub fn new(store: Arc<Store>) -> Self {
        Self::with_blocks(BlocksWriter::new(store), BLOCK)
    }

    /// A spool that holds about 32 KiB, for those who need many at once.
    pub fn small(store: Arc<Store>) -> Self {
        Self::with_blocks(BlocksWriter::ungathered(store), BLOCK / 4)
    }

    fn with_blocks(writer: BlocksWriter, block_len: usize) -> Self {
        Self { writer, block: Vec::with_capacity(block_len), block_len, len: 0 }
    }

    /// The bytes written so far.
    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn finish(mut self) -> Result<Stored> {
        if !self.block.is_empty() {
            self.writer.write(&[&self.block])?;
        }
        Ok(Stored { blocks: self.writer.finish()?, len: self.len })
    }
}

impl Write for Spool {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.block.len() == self.block_len {
            self.writer.write(&[&self.block])?;
            self.block.clear();
        }
        let taken = bytes.len().min(self.block_len - self.block.len());
        self.block.extend_from_slice(&bytes[..taken]);
        self.len += taken as u64;
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Bytes that wait in scratch space, such as one stage's output for the next to read.
#[derive(Clone)]
pub struct Stored {
    pub(crate) blocks: Blocks,
    pub(crate) len: u64,
}

impl Stored {
    /// The number of bytes.
    pub fn bytes(&self) -> u64 {
        self.len
    }

    /// Reads the bytes from the start, through a buffer of 64 KiB.
    pub fn reader(&self) -> impl BufRead + Send + use<> {
        let blocks = self.blocks.read_from(self.blocks.start);
        SpoolReader { block: vec![0; blocks.buffer_len()], blocks, at: 0, len: 0 }
    }

    /// Writes all the bytes to `out`.
    pub(crate) fn copy_to(&self, out: &mut (impl Write + ?Sized)) -> Result<()> {
        let mut blocks = self.blocks.read_from(self.blocks.start);
        let mut block = vec![0; blocks.buffer_len()];
        while let Some(len) = blocks.read(&mut block)? {
            out.write_all(&block[..len])?;
        }
        Ok(())
    }
}

struct SpoolReader {
    blocks: BlockReader,
    block: Vec<u8>,
    at: usize,
    len: usize,
}

impl BufRead for SpoolReader {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.at == self.len {
            (self.at, self.len) = (0, self.blocks.read(&mut self.block)?.unwrap_or(0));
        }
        Ok(&self.block[self.at..self.len])
    }

    fn consume(&mut self, amount: usize) {
        self.at += amount;
    }
}

impl Read for SpoolReader {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        let len = self.fill_buf()?.read(buf)?;
        self.consume(len);
        Ok(len)
    }
}
