//! Which blocks of a stripe may have a match, going by their gram sets.

use std::ops::Range;

use super::required::Required;
use crate::Result;
use crate::index::format::grams::{BlockStart, Gram, LONG_GRAM, SHORT_GRAM};
use crate::index::segment::Segment;

/// The most long grams of one string that are tested. More would rule out next to nothing.
const MOST_GRAMS: usize = 30;
/// A string with fewer long grams than this has its short grams tested too.
const FEW_GRAMS: usize = 6;
/// Searching a block takes about as long as reading this many rows.
const ROWS_PER_BLOCK: usize = 8;
/// About how many rows it takes to rule one string out of a stripe.
const ROWS_PER_STRING: usize = 8;

/// Whether a match may reach into a block with this start from the block before.
pub(super) type Joins = fn(BlockStart) -> bool;

/// The *units* that start in a stripe and may satisfy `required`. A unit is a block together with
/// the following ones that `joins` ties to it, so that no match crosses its ends.
pub(super) fn candidate_units(
    segment: &Segment,
    stripe: u64,
    required: &Required,
    joins: Joins,
) -> Result<Vec<Range<u64>>> {
    let blocks = segment.stripe_blocks(stripe);
    let joined: Vec<bool> = segment.block_starts(stripe)?.map(joins).collect();
    let mut chains: Vec<Range<usize>> = Vec::new();
    for block in (1..joined.len()).filter(|&block| joined[block]) {
        match chains.last_mut() {
            Some(chain) if chain.end == block => chain.end += 1,
            _ => chains.push(block - 1..block + 1),
        }
    }
    let rows_left = 256 + ROWS_PER_BLOCK * joined.len();
    let mut passes = vec![u8::MAX; joined.len()];
    Sieve { segment, stripe, chains, rows_left, buffer: Vec::new() }
        .narrow(required, &mut passes)?;

    let mut end = blocks.end;
    while joins(segment.block_start(end)?) {
        end += 1;
    }
    let mut units = Vec::new();
    for at in (0..joined.len()).rev().filter(|&at| !joined[at]) {
        let first = blocks.start + at as u64;
        // The grams of a unit that goes on in the next stripe are not all known here.
        if passes[at] != 0 || end > blocks.end {
            units.push(first..end);
        }
        end = first;
    }
    units.reverse();
    Ok(units)
}

/// Tests conditions on all the blocks of a stripe at once. A set of blocks has a byte for each: all
/// ones or all zeros.
struct Sieve<'a> {
    segment: &'a Segment,
    stripe: u64,
    /// The units of several blocks. One has a gram if any of its blocks has.
    chains: Vec<Range<usize>>,
    /// When it runs out, every further test passes, so thousands of patterns cost no more than a scan.
    rows_left: usize,
    buffer: Vec<u8>,
}

impl Sieve<'_> {
    /// Removes from `blocks` those that cannot satisfy `required`, and says whether any is left.
    fn narrow(&mut self, required: &Required, blocks: &mut [u8]) -> Result<bool> {
        match required {
            _ if self.rows_left == 0 => {}
            Required::Any(choices) if choices.len() * ROWS_PER_STRING > self.rows_left => {}
            Required::String(string) => {
                for gram in grams(string) {
                    if !self.narrow_by_gram(gram, blocks)? {
                        return Ok(false);
                    }
                }
            }
            Required::All(parts) => {
                for part in parts {
                    if !self.narrow(part, blocks)? {
                        return Ok(false);
                    }
                }
            }
            Required::Any(choices) => {
                let (mut failed, mut tried) = (blocks.to_vec(), blocks.to_vec());
                for choice in choices {
                    tried.copy_from_slice(&failed);
                    if self.narrow(choice, &mut tried)? && !remove(&mut failed, &tried) {
                        break;
                    }
                }
                return Ok(remove(blocks, &failed));
            }
        }
        Ok(true)
    }

    fn narrow_by_gram(&mut self, gram: Gram, blocks: &mut [u8]) -> Result<bool> {
        self.rows_left = self.rows_left.saturating_sub(1);
        let row = self.segment.gram_row(self.stripe, gram.row(), &mut self.buffer)?;
        let (mask, mut from, mut any) = (gram.mask(), 0, 0);
        for chain in self.chains.iter().cloned().chain(Some(row.len()..row.len())) {
            for (block, byte) in blocks[from..chain.start].iter_mut().zip(&row[from..]) {
                *block &= if byte & mask == 0 { 0 } else { u8::MAX };
                any |= *block;
            }
            if row[chain.clone()].iter().all(|byte| byte & mask == 0) {
                blocks[chain.clone()].fill(0);
            }
            any |= blocks.get(chain.start).unwrap_or(&0);
            from = chain.end;
        }
        Ok(any != 0)
    }
}

/// Removes `others` from `blocks`, and says whether any is left.
fn remove(blocks: &mut [u8], others: &[u8]) -> bool {
    let left = blocks.iter_mut().zip(others).map(|(block, other)| {
        *block &= !other;
        *block
    });
    left.fold(0, |any, block| any | block) != 0
}

/// A string's grams. Those that do not overlap come first, since they tell the most between them.
fn grams(string: &[u8]) -> impl Iterator<Item = Gram> {
    let from = |first| string.windows(LONG_GRAM).skip(first).step_by(LONG_GRAM);
    let long = [0, 2, 4, 1, 3].into_iter().flat_map(from).take(MOST_GRAMS);
    let short = string.windows(SHORT_GRAM).take_while(|_| string.len() + 1 < LONG_GRAM + FEW_GRAMS);
    long.chain(short).map(Gram::new)
}
