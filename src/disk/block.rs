//! Checksummed blocks, the form of everything in scratch space.
//!
//! ```text
//! block  = header payload
//! header = u32 payload length, with the top bit set for LZ4 | u32 CRC-32
//! ```
//!
//! The checksum covers the block's offset and length as well as its payload, so a block in the
//! wrong place is as wrong as a changed one. A stretch of blocks knows its own end and its largest
//! block, so a cut is noticed and a damaged length allocates nothing.

use std::sync::Arc;

use byteorder::{ByteOrder, LittleEndian as LE};

use super::append::GRAIN;
use super::scratch::Store;
use crate::{Error, Result};

const HEADER: usize = 8;
const COMPRESSED: u32 = 1 << 31;

/// Larger blocks hold one large record. They are written from where they lie, uncompressed.
const LARGEST_COPIED: usize = 128 << 10;

/// A finished stretch of blocks.
#[derive(Clone)]
pub(crate) struct Blocks {
    pub store: Arc<Store>,
    pub start: u64,
    pub end: u64,
    /// The largest payload, uncompressed.
    pub largest: u32,
}

impl Blocks {
    /// Reads from the block at `offset` on.
    pub fn read_from(&self, offset: u64) -> BlockReader {
        BlockReader { blocks: Blocks { start: offset, ..self.clone() }, header: None }
    }
}

/// Appends blocks to a store, gathering them into large writes.
pub(crate) struct BlocksWriter {
    blocks: Blocks,
    pending: Vec<u8>,
    /// `pending` is written up to multiples of this offset.
    grain: u64,
}

impl BlocksWriter {
    /// The most that a writer holds.
    pub const MEMORY: usize = GRAIN + LARGEST_COPIED + (16 << 10);

    pub fn new(store: Arc<Store>) -> Self {
        let pending = Vec::with_capacity(Self::MEMORY);
        Self { pending, grain: GRAIN as u64, ..Self::ungathered(store) }
    }

    /// A writer that holds only the block at hand.
    pub fn ungathered(store: Arc<Store>) -> Self {
        let start = store.len();
        Self {
            blocks: Blocks { store, start, end: start, largest: 0 },
            pending: Vec::new(),
            grain: 1,
        }
    }

    /// Where the next block will start.
    pub fn offset(&self) -> u64 {
        self.blocks.end
    }

    /// Writes one block, whose payload is `parts` joined.
    pub fn write(&mut self, parts: &[&[u8]]) -> Result<()> {
        let len: usize = parts.iter().map(|part| part.len()).sum();
        self.blocks.largest = self.blocks.largest.max(len as u32);
        if len > LARGEST_COPIED {
            self.pending.extend_from_slice(&header(self.offset(), len as u32, parts));
            self.flush(0)?;
            self.blocks.end += (HEADER + len) as u64;
            return parts.iter().try_for_each(|part| self.blocks.store.append(part));
        }
        let at = self.pending.len();
        self.pending.extend_from_slice(&[0; HEADER]);
        let packed =
            matches!(parts, [payload] if self.blocks.store.compresses() && self.pack(payload));
        if !packed {
            parts.iter().for_each(|part| self.pending.extend_from_slice(part));
        }
        let (head, payload) = self.pending[at..].split_at_mut(HEADER);
        let word = payload.len() as u32 | if packed { COMPRESSED } else { 0 };
        head.copy_from_slice(&header(self.blocks.end, word, &[payload]));
        self.blocks.end += (HEADER + payload.len()) as u64;
        let past_grain = (self.blocks.end % self.grain) as usize;
        if self.pending.len() > past_grain { self.flush(past_grain) } else { Ok(()) }
    }

    /// Ends the stretch, and starts another after it.
    pub fn finish(&mut self) -> Result<Blocks> {
        self.flush(0)?;
        let next = Blocks { start: self.blocks.end, largest: 0, ..self.blocks.clone() };
        Ok(std::mem::replace(&mut self.blocks, next))
    }

    /// Appends `payload` compressed, if that makes it smaller.
    fn pack(&mut self, payload: &[u8]) -> bool {
        let at = self.pending.len();
        self.pending.resize(at + lz4_flex::block::get_maximum_output_size(payload.len()), 0);
        let packed = lz4_flex::compress_into(payload, &mut self.pending[at..]);
        let len = packed.ok().filter(|len| *len < payload.len());
        self.pending.truncate(at + len.unwrap_or(0));
        len.is_some()
    }

    /// Writes all but the last `kept` bytes.
    fn flush(&mut self, kept: usize) -> Result<()> {
        let len = self.pending.len() - kept;
        self.blocks.store.append(&self.pending[..len])?;
        self.pending.drain(..len);
        Ok(())
    }
}

fn header(offset: u64, word: u32, parts: &[&[u8]]) -> [u8; HEADER] {
    let mut crc = crc32fast::Hasher::new();
    crc.update(&offset.to_le_bytes());
    crc.update(&word.to_le_bytes());
    parts.iter().for_each(|part| crc.update(part));
    let mut header = [0; HEADER];
    LE::write_u32_into(&[word, crc.finalize()], &mut header);
    header
}

/// Reads and checks a stretch of blocks, one by one.
pub(crate) struct BlockReader {
    /// What is left.
    blocks: Blocks,
    /// The next block's header, which came with the block before: one read for each block.
    header: Option<[u8; HEADER]>,
}

impl BlockReader {
    /// The length that [`read`](Self::read) needs of its buffer.
    pub fn buffer_len(&self) -> usize {
        self.blocks.largest as usize + HEADER
    }

    /// Reads the next payload into the front of `buf`, and returns its length.
    pub fn read(&mut self, buf: &mut [u8]) -> Result<Option<usize>> {
        let Blocks { store, start, end, largest } = &self.blocks;
        if start >= end {
            return Ok(None);
        }
        let mut stated = self.header.unwrap_or_default();
        if self.header.is_none() {
            store.read_exact_at(&mut stated, *start)?;
        }
        let word = LE::read_u32(&stated);
        let mut len = (word & !COMPRESSED) as usize;
        let next = start + (HEADER + len) as u64;
        if len > *largest as usize || next > *end {
            return Err(self.damaged("has an impossible length"));
        }
        let ahead = if next + HEADER as u64 <= *end { HEADER } else { 0 };
        store.read_exact_at(&mut buf[..len + ahead], start + HEADER as u64)?;
        if header(*start, word, &[&buf[..len]]) != stated {
            return Err(self.damaged("fails its checksum"));
        }
        self.header = buf[len..len + ahead].try_into().ok();
        if word & COMPRESSED != 0 {
            let packed = buf[..len].to_vec();
            len = lz4_flex::decompress_into(&packed, &mut buf[..*largest as usize])
                .map_err(|_| self.damaged("does not decompress"))?;
        }
        self.blocks.start = next;
        Ok(Some(len))
    }

    #[cold]
    pub fn damaged(&self, why: &str) -> Error {
        let Blocks { store, start, .. } = &self.blocks;
        store.damaged(format_args!("the block at byte {start} {why}"))
    }
}
