//! Counts n-grams in the mapper, a stretch of text at a time.

use super::slice::KeySlice;
use super::stretch::GramStretch;
use crate::Result;
use crate::analysis::{Analysis, Tokenizer};
use crate::jobs::terms::{BATCH, NEARLY_FULL, report_dropped};
use crate::mapreduce::{Emitter, Mapper, Record};

pub(super) struct GramMapper<'a> {
    tokenizer: Tokenizer,
    stretch: GramStretch,
    slice: &'a KeySlice,
}

impl<'a> GramMapper<'a> {
    pub fn least_bytes(n: usize) -> usize {
        Tokenizer::MEMORY + GramStretch::least_bytes(n)
    }

    pub fn new(analysis: Analysis, n: usize, slice: &'a KeySlice, bytes: usize) -> Result<Self> {
        let mut spare = bytes - Self::least_bytes(n);
        let tokenizer = Tokenizer::with_spare(analysis, &mut spare);
        Ok(Self {
            tokenizer,
            stretch: GramStretch::new(GramStretch::least_bytes(n) + spare, n)?,
            slice,
        })
    }
}

impl Mapper for GramMapper<'_> {
    fn map(&mut self, record: Record<'_>, out: &mut Emitter) -> Result<()> {
        let Self { tokenizer, stretch, slice } = self;
        stretch.text_bytes += record.data.len();
        let mut make_room = |stretch: &mut GramStretch| match stretch.words.fullness() {
            ..1.0 => Ok(()),
            _ => out.sorted(|run| stretch.drain(slice, run)),
        };
        let tally = tokenizer.batches(record.data, &mut |mut terms| -> Result<()> {
            while let Some(some) = terms.take(BATCH) {
                stretch.words.push(some)?;
                make_room(stretch)?;
            }
            Ok(())
        })?;
        if !record.continues() {
            stretch.words.push_one(b"")?;
            make_room(stretch)?;
        }
        // The first reading has reported them already.
        if slice.from.is_empty() {
            report_dropped(tally, &record, out);
        }
        Ok(())
    }

    fn end_chunk(&mut self, _: &mut Emitter) -> Result<bool> {
        Ok(self.stretch.words.fullness() > NEARLY_FULL)
    }

    fn cleanup(&mut self, out: &mut Emitter) -> Result<()> {
        out.sorted(|run| self.stretch.drain(self.slice, run))
    }
}
