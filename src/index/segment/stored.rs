//! The stream of stored text and records, a block at a time.

use std::ops::{Deref, Range};

use byteorder::{ByteOrder, LE};
use zstd::bulk::Decompressor;

use super::pages::partition_point;
use super::reader::Segment;
use crate::Result;
use crate::index::format::layout::Section;
use crate::index::format::{MAX_TEXT_BLOCK, lz4};

/// One decoded block of text, and the means to decode another.
#[derive(Default)]
pub(crate) struct TextBlock {
    text: Vec<u8>,
    packed: Vec<u8>,
    /// Made for the first block that needs it.
    zstd: Option<Decompressor<'static>>,
}

impl TextBlock {
    /// The two buffers, and zstd's tables.
    pub const MEMORY: usize = 3 * MAX_TEXT_BLOCK + (100 << 10);
}

impl Deref for TextBlock {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.text
    }
}

/// Reads stretches of a segment's stored bytes, through one block of at most 32 KiB.
pub(crate) struct StoredBytes<'a> {
    segment: &'a Segment,
    block: TextBlock,
    block_start: u64,
    /// The place in the stream up to which blocks are decoded.
    until: u64,
}

impl Segment {
    pub fn stored(&self) -> StoredBytes<'_> {
        StoredBytes { segment: self, block: TextBlock::default(), block_start: 0, until: u64::MAX }
    }

    pub fn text_blocks(&self) -> u64 {
        self.pages.size(Section::TextIndex) / 16
    }

    /// Where a block starts in the stream, or where the last one ends.
    pub fn text_place(&self, block: u64) -> Result<u64> {
        Ok(self.text_ends(block)?.0)
    }

    /// The block that has the byte at this `place` of the stream.
    pub fn block_at(&self, place: u64) -> Result<u64> {
        // Nearly all blocks have one size. A guess from that spares most of a search's cache misses.
        let blocks = self.text_blocks();
        let guess = (place as f64 / self.text_place(blocks)? as f64 * blocks as f64) as u64;
        let (low, high) =
            (guess.min(blocks).saturating_sub(8), guess.saturating_add(8).min(blocks));
        let is_near = (self.text_place(low)?..self.text_place(high)?).contains(&place);
        let (first, count) = if is_near { (low, high - low) } else { (0, blocks) };
        Ok(first + partition_point(count, |at| Ok(self.text_place(first + at + 1)? <= place))?)
    }

    /// Where the first `blocks` blocks end: in the stream, and in their section.
    pub(super) fn text_ends(&self, blocks: u64) -> Result<(u64, u64)> {
        let Some(last) = blocks.checked_sub(1) else { return Ok((0, 0)) };
        let entry: [u8; 16] = self.pages.entry(Section::TextIndex, last)?;
        Ok((LE::read_u64(&entry), LE::read_u64(&entry[8..])))
    }

    /// Decompresses the block with this number, and gives its place in the stream.
    pub fn text_block(&self, number: u64, block: &mut TextBlock) -> Result<u64> {
        self.text_block_until(number, u64::MAX, block)
    }

    /// The same, but it may stop once it has reached the place `until` in the stream.
    fn text_block_until(&self, number: u64, until: u64, block: &mut TextBlock) -> Result<u64> {
        let (start, end) = (self.text_ends(number)?, self.text_ends(number + 1)?);
        let (TextBlock { text, packed, zstd }, most) = (block, MAX_TEXT_BLOCK as u64);
        let length = end.0.checked_sub(start.0).filter(|&length| length <= most);
        let length = length.filter(|_| end.1.wrapping_sub(start.1) <= 2 * most);
        let length = length.ok_or_else(|| self.malformed(Section::Text))? as usize;
        let packed = self.pages.read_once(Section::Text, start.1..end.1, packed)?;
        let wanted = until.saturating_sub(start.0).min(length as u64) as usize;
        text.resize(length, 0);
        let decoded = match zstd {
            _ if !self.schema.substrings => lz4::decode_start(packed, text, wanted),
            Some(zstd) => zstd.decompress_to_buffer(packed, &mut text[..]).ok(),
            None => {
                zstd.insert(Decompressor::new()?).decompress_to_buffer(packed, &mut text[..]).ok()
            }
        };
        let decoded = decoded.filter(|&decoded| decoded >= wanted);
        text.truncate(decoded.unwrap_or(0));
        decoded.map(|_| start.0).ok_or_else(|| self.malformed(Section::Text))
    }
}

impl StoredBytes<'_> {
    /// Says where the document that is read next ends. Most readers are for one document, so the
    /// first is decoded no further than that.
    pub fn expect_end(&mut self, end: u64) {
        self.until = if self.block.is_empty() { end } else { u64::MAX };
    }

    /// The start of `range`, as far as one block has it. It is empty only if the range is.
    pub fn front(&mut self, Range { start, end }: Range<u64>) -> Result<&[u8]> {
        if start >= end {
            return Ok(&[]);
        }
        if start.wrapping_sub(self.block_start) >= self.block.len() as u64 {
            let number = self.segment.block_at(start)?;
            self.block_start =
                self.segment.text_block_until(number, self.until.max(end), &mut self.block)?;
        }
        // The search found a block that starts at or before `start`, and ends after it.
        let text = &self.block[(start - self.block_start) as usize..];
        Ok(&text[..(end - start).min(text.len() as u64) as usize])
    }

    /// Hands out all of `range`, in pieces.
    pub fn for_each(
        &mut self,
        mut range: Range<u64>,
        mut each: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        while !range.is_empty() {
            let piece = self.front(range.clone())?;
            range.start += piece.len() as u64;
            each(piece)?;
        }
        Ok(())
    }
}
