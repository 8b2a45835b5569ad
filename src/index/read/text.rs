//! Stored text, a block at a time.

use std::io::{self, BufRead, Read};
use std::ops::Range;

use byteorder::{ByteOrder, LE};

use super::{Index, partition_point};
use crate::index::format::TEXT_BLOCK;
use crate::index::format::layout::Section;
use crate::{Error, Result};

/// A reader of one document's text, from [`Index::text`]. It holds 32 KiB at any length.
pub struct Text<'a> {
    index: &'a Index,
    /// What is left, in the stream of all the text.
    rest: Range<u64>,
    block: Vec<u8>,
    block_start: u64,
}

impl Index {
    /// The text of a document, if the index was built to store it.
    pub fn text(&self, doc: u32) -> Result<Text<'_>> {
        self.require_text()?;
        let rest = self.document(doc)?.text;
        Ok(Text { index: self, block_start: rest.start, rest, block: Vec::new() })
    }

    /// An error that says how to build the index, unless it stores text.
    #[doc(hidden)]
    pub fn require_text(&self) -> Result<()> {
        if self.info.stored {
            return Ok(());
        }
        let why = format!("{} holds no text", self.pages.path().display());
        Err(Error::invalid(why).hint("build it with --store"))
    }

    pub(super) fn text_blocks(&self) -> u64 {
        self.pages.size(Section::TextIndex) / 16
    }

    /// Where the first `blocks` blocks end: in the text, and in its section.
    pub(super) fn text_ends(&self, blocks: u64) -> Result<(u64, u64)> {
        let Some(last) = blocks.checked_sub(1) else { return Ok((0, 0)) };
        let entry: [u8; 16] = self.pages.entry(Section::TextIndex, last)?;
        Ok((LE::read_u64(&entry), LE::read_u64(&entry[8..])))
    }

    /// Decompresses a block, and gives its place in the text.
    pub(super) fn text_block(&self, block: u64, text: &mut Vec<u8>) -> Result<u64> {
        let (start, end) = (self.text_ends(block)?, self.text_ends(block + 1)?);
        let packed = self.pages.read(Section::Text, start.1..end.1)?;
        text.resize(TEXT_BLOCK, 0);
        let length = lz4_flex::decompress_into(packed, text).ok();
        let length = length.filter(|&length| end.0.checked_sub(start.0) == Some(length as u64));
        text.truncate(length.unwrap_or(0));
        length.map(|_| start.0).ok_or_else(|| self.pages.malformed(Section::Text))
    }
}

impl BufRead for Text<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        let (index, Range { start, end }) = (self.index, self.rest.clone());
        if start >= end {
            return Ok(&[]);
        }
        if start - self.block_start >= self.block.len() as u64 {
            let is_before = |block| Ok(index.text_ends(block + 1)?.0 <= start);
            let block = partition_point(index.text_blocks(), is_before)?;
            self.block_start = index.text_block(block, &mut self.block)?;
        }
        // The search found a block that starts at or before `start`, and ends after it.
        let text = &self.block[(start - self.block_start) as usize..];
        Ok(&text[..(end - start).min(text.len() as u64) as usize])
    }

    fn consume(&mut self, amount: usize) {
        self.rest.start += amount as u64;
    }
}

impl Read for Text<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(buffer)?;
        self.consume(length);
        Ok(length)
    }
}
