//! The gram sets of an index with substrings, and where its blocks of text start.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::reader::Segment;
use super::stored::TextBlock;
use crate::Result;
use crate::index::format::grams::{BlockStart, GRAM_SET_BYTES, GramHasher, OVERLAP, STRIPE};
use crate::index::format::layout::Section;

impl Segment {
    /// Where a block starts in its part. The block after the last starts no part.
    #[inline]
    pub fn block_start(&self, block: u64) -> Result<BlockStart> {
        match block < self.text_blocks() {
            true => self.pages.entry(Section::BlockStarts, block).map(BlockStart::from_bytes),
            false => Ok(BlockStart::default()),
        }
    }

    /// Where each block of a stripe starts.
    pub fn block_starts(&self, stripe: u64) -> Result<impl Iterator<Item = BlockStart>> {
        let Range { start, end } = self.stripe_blocks(stripe);
        let entries = self.pages.read(Section::BlockStarts, 8 * start..8 * end)?;
        Ok(entries.as_chunks().0.iter().copied().map(BlockStart::from_bytes))
    }

    /// The numbers of a stripe's blocks.
    pub fn stripe_blocks(&self, stripe: u64) -> Range<u64> {
        stripe * STRIPE..self.text_blocks().min((stripe + 1) * STRIPE)
    }

    /// One byte of the gram set of each block of a stripe. It may be read into `buffer`.
    pub fn gram_row<'a>(
        &'a self,
        stripe: u64,
        row: usize,
        buffer: &'a mut Vec<u8>,
    ) -> Result<&'a [u8]> {
        let blocks = self.stripe_blocks(stripe);
        let width = blocks.end - blocks.start;
        let start = blocks.start * GRAM_SET_BYTES as u64 + row as u64 * width;
        self.pages.read_once(Section::Grams, start..start + width, buffer)
    }

    /// Checks that a stripe's gram sets and block starts are those of its text.
    ///
    /// The sets are made by block and stored by row. To compare the two in little memory, each side
    /// sums its bytes, weighted by a hash of the row times a hash of the block.
    pub(super) fn verify_stripe(&self, stripe: u64) -> Result<()> {
        let weights = |count: u64, seed| {
            Vec::from_iter((0..count).map(|it| xxh3_64_with_seed(&it.to_le_bytes(), seed) | 1))
        };
        let (of_row, of_block) = (weights(GRAM_SET_BYTES as u64, 0), weights(STRIPE, 1));
        let weigh = |bytes: &[u8], weights: &[u64], other: u64| {
            let terms = bytes.iter().zip(weights).map(|(&byte, by)| by.wrapping_mul(byte.into()));
            terms.fold(0, u64::wrapping_add).wrapping_mul(other)
        };
        let (mut hasher, mut set, mut difference) = (GramHasher::new(), [0; _], 0u64);
        let (mut text, mut block_text) = (Vec::new(), TextBlock::default());
        let blocks = self.stripe_blocks(stripe);
        let mut parts = self.part_finder();
        // The blocks before the stripe that its first one may overlap.
        let mut first = blocks.start;
        while first > 0
            && blocks.start - first < OVERLAP as u64
            && self.block_start(first)?.is_inside_line
        {
            first -= 1;
        }
        for block in first..blocks.end {
            let (start, place) =
                (self.block_start(block)?, self.text_block(block, &mut block_text)?);
            text.drain(..text.len().saturating_sub(if start.is_inside_line { OVERLAP } else { 0 }));
            text.extend_from_slice(&block_text);
            if block < blocks.start {
                continue;
            }
            hasher.hash(&text, &mut set);
            difference = difference.wrapping_add(weigh(
                &set,
                &of_row,
                of_block[(block - blocks.start) as usize],
            ));

            let (mut next, mut part_start) = (0, None);
            while next < block_text.len() {
                let end = parts.find(place + next as u64)?.bytes.end - place;
                next = end.saturating_add(1) as usize;
                match block_text.get(end as usize) {
                    Some(b'\n') => part_start = Some(next),
                    Some(_) => return Err(self.malformed(Section::Text)),
                    None => {}
                }
            }
            let starts_well = block > 0 || !start.is_inside_part();
            if !starts_well || self.block_start(block + 1)? != start.after(&block_text, part_start)
            {
                return Err(self.malformed(Section::BlockStarts));
            }
        }
        for (row, &weight) in of_row.iter().enumerate() {
            difference = difference.wrapping_sub(weigh(
                self.gram_row(stripe, row, &mut text)?,
                &of_block,
                weight,
            ));
        }
        match difference {
            0 => Ok(()),
            _ => Err(self.pages.damaged("the grams differ from the text")),
        }
    }
}
