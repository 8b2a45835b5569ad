//! Turns the blocks' gram sets into the rows of their stripes.

use std::io::{Read, Write};
use std::sync::Arc;

use crate::disk::{Spool, Store, Stored};
use crate::index::format::grams::{GRAM_SET_BYTES, STRIPE};
use crate::memory::Arena;
use crate::{Budget, Result};

/// Sets are transposed so many at a time, which fills a cache line of each row.
const TILE: usize = 64;
/// The distance between the sets of a tile. At a power of two they would all share one cache set.
const STRIDE: usize = GRAM_SET_BYTES + 64;
/// The fewest rows that are made in one pass over a stripe.
const LEAST_ROWS: usize = 64;

/// Holds the sets in scratch space until the section's turn comes.
pub(super) struct GramsWriter {
    store: Arc<Store>,
    stripes: Vec<Stored>,
    open: Option<Spool>,
}

impl GramsWriter {
    pub fn new(store: Arc<Store>) -> Self {
        Self { store, stripes: Vec::new(), open: None }
    }

    /// Adds the next block's set.
    pub fn push(&mut self, set: &[u8]) -> Result<()> {
        self.open.get_or_insert_with(|| Spool::small(self.store.clone())).write_all(set)?;
        let full = self.open.take_if(|open| open.len() == STRIPE * GRAM_SET_BYTES as u64);
        self.stripes.extend(full.map(Spool::finish).transpose()?);
        Ok(())
    }

    /// Writes the section, and gives its size. With less than 32 MiB free in `budget`, it reads
    /// each stripe several times.
    pub fn finish(mut self, budget: &Budget, out: &mut impl Write) -> Result<u64> {
        self.stripes.extend(self.open.map(Spool::finish).transpose()?);
        let Some(widest) = self.stripes.first().map(blocks) else { return Ok(0) };
        let buffers = (TILE + 16) * STRIDE;
        // The allocator may still hold what the reducers have freed, so half is left alone.
        let spare = (budget.available() / 2).saturating_sub(buffers);
        let rows = (spare / widest).clamp(LEAST_ROWS, GRAM_SET_BYTES);
        let _memory = budget.reserve("the index's writer", buffers + rows * widest)?;
        let (mut tile, mut band) = (Arena::new(TILE * STRIDE)?, Arena::new(rows * widest)?);
        for stripe in &self.stripes {
            for first in (0..GRAM_SET_BYTES).step_by(rows) {
                let band = &mut band[..rows.min(GRAM_SET_BYTES - first) * blocks(stripe)];
                transpose(stripe, first, &mut tile, band)?;
                out.write_all(band)?;
            }
        }
        Ok(self.stripes.iter().map(Stored::bytes).sum())
    }
}

fn blocks(stripe: &Stored) -> usize {
    stripe.bytes() as usize / GRAM_SET_BYTES
}

/// Fills `band` with the rows of a stripe from `first_row` on.
fn transpose(stripe: &Stored, first_row: usize, tile: &mut [u8], band: &mut [u8]) -> Result<()> {
    let (mut sets, width, tile) =
        (stripe.reader(), blocks(stripe), tile.as_chunks_mut::<STRIDE>().0);
    for first in (0..width).step_by(TILE) {
        let tile = &mut tile[..TILE.min(width - first)];
        tile.iter_mut().try_for_each(|set| sets.read_exact(&mut set[..GRAM_SET_BYTES]))?;
        for (number, row) in (first_row..GRAM_SET_BYTES).zip(band.chunks_exact_mut(width)) {
            row[first..].iter_mut().zip(&*tile).for_each(|(byte, set)| *byte = set[number]);
        }
    }
    Ok(())
}
