//! Stored text, as one stream of bytes cut into compressed blocks.

use lz4_flex::block::{compress_into, get_maximum_output_size};
use memchr::memrchr;

use crate::index::format::grams::{BlockStart, GRAM_SET_BYTES, GramHasher, OVERLAP};
use crate::index::format::{MAX_TEXT_BLOCK, TEXT_BLOCK};
use crate::index::schema::Schema;
use crate::{Error, Result};

/// On source code in blocks of this size, level 3 takes half as long again to save 4%.
const ZSTD_LEVEL: i32 = 1;

/// Cuts documents' stored parts into blocks and compresses them. A part may span many blocks.
///
/// ```text
/// frame = u32 length of the text | LZ4 block
///       | u32 length of the text | block start | gram set | zstd frame     with substrings
/// ```
pub(crate) struct TextPacker {
    block_bytes: usize,
    separator: &'static [u8],
    /// The open block, after `overlap` bytes of the block before.
    text: Vec<u8>,
    overlap: usize,
    frame: Vec<u8>,
    substrings: Option<Box<SubstringBlocks>>,
}

/// What the blocks of an index with substrings need beside their text.
struct SubstringBlocks {
    compressor: zstd::bulk::Compressor<'static>,
    hasher: GramHasher,
    start: BlockStart,
    /// Where in the open block the last part ended, if one has.
    part_end: Option<usize>,
}

impl TextPacker {
    /// The buffers, and the compressor's tables.
    pub fn memory(schema: &Schema) -> usize {
        match schema.substrings {
            true => 3 * MAX_TEXT_BLOCK + GramHasher::MEMORY + (320 << 10),
            false => 3 * TEXT_BLOCK + (16 << 10),
        }
    }

    pub fn new(schema: &Schema) -> Result<TextPacker> {
        let usual = if schema.substrings { MAX_TEXT_BLOCK } else { TEXT_BLOCK };
        let block_bytes = schema.block_bytes.map_or(usual, usize::from).clamp(1, usual);
        let substrings = || -> Result<_> {
            let (compressor, hasher) =
                (zstd::bulk::Compressor::new(ZSTD_LEVEL)?, GramHasher::new());
            let start = BlockStart::default();
            Ok(Box::new(SubstringBlocks { compressor, hasher, start, part_end: None }))
        };
        Ok(TextPacker {
            block_bytes,
            separator: schema.part_separator(),
            text: Vec::with_capacity(OVERLAP + block_bytes),
            overlap: 0,
            frame: Vec::new(),
            substrings: schema.substrings.then(substrings).transpose()?,
        })
    }

    /// Adds some of a stored part, and hands each block that it fills to `emit`.
    pub fn push(
        &mut self,
        mut text: &[u8],
        mut emit: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        loop {
            let room = self.overlap + self.block_bytes - self.text.len();
            let (now, later) = text.split_at(room.min(text.len()));
            self.text.extend_from_slice(now);
            if later.is_empty() {
                return Ok(());
            }
            emit(self.pack(self.cut())?)?;
            text = later;
        }
    }

    /// Ends a part, with any [separator](Schema::part_separator).
    pub fn end_part(&mut self, emit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        self.push(self.separator, emit)?;
        if let Some(blocks) = &mut self.substrings {
            blocks.part_end = Some(self.text.len() - self.overlap);
        }
        Ok(())
    }

    /// Ends the open block, between parts. For the same bytes from any tasks, call it after each chunk.
    pub fn flush(&mut self, mut emit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        match self.text.len() - self.overlap {
            0 => Ok(()),
            length => emit(self.pack(length)?),
        }
    }

    /// Where to end a full block.
    ///
    /// A search reads blocks that share a line together, and under `-U` those that share a part. So
    /// the cut is at the end of a part, or else of a line, unless that leaves the block too short.
    fn cut(&self) -> usize {
        let (full, Some(blocks)) = (self.block_bytes, &self.substrings) else {
            return self.block_bytes;
        };
        // A block that ends one long line never starts another, or the two would be read together.
        let least_line_end = if blocks.start.is_inside_line { 0 } else { full / 4 * 3 };
        let line_end = memrchr(b'\n', &self.text[self.overlap..]).map(|at| at + 1);
        (blocks.part_end.filter(|&end| end >= full - full / 16))
            .or(line_end.filter(|&end| end >= least_line_end))
            .unwrap_or(full)
    }

    /// Makes a frame of the first `length` bytes of the open block. The rest start the next block.
    fn pack(&mut self, length: usize) -> Result<&[u8]> {
        let (frame, end) = (&mut self.frame, self.overlap + length);
        let text = &self.text[self.overlap..end];
        let header = 4 + if self.substrings.is_some() { 8 + GRAM_SET_BYTES } else { 0 };
        let most = get_maximum_output_size(length).max(zstd::zstd_safe::compress_bound(length));
        frame.resize(frame.len().max(header + most), 0);
        frame[..4].copy_from_slice(&(length as u32).to_le_bytes());
        let (header, packed) = frame.split_at_mut(header);
        let packed = match &mut self.substrings {
            None => compress_into(text, packed)
                .map_err(|why| Error::invalid(format!("cannot compress stored text: {why}")))?,
            Some(blocks) => {
                header[4..12].copy_from_slice(&blocks.start.to_bytes());
                let set = header.last_chunk_mut().expect("the header ends in a gram set");
                blocks.hasher.hash(&self.text[..end], set);
                blocks.start = blocks.start.after(text, blocks.part_end.take());
                self.overlap = if blocks.start.is_inside_line { end.min(OVERLAP) } else { 0 };
                blocks.compressor.compress_to_buffer(text, packed)?
            }
        };
        self.text.drain(..end - self.overlap);
        let end = header.len() + packed;
        Ok(&self.frame[..end])
    }
}
