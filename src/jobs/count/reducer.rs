//! Adds up each n-gram's counts, into lines or into pairs for a stage that sorts them by count.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::options::Options;
use super::slice::KeySlice;
use super::value::total;
use crate::Result;
use crate::codec::{Compact, Desc};
use crate::mapreduce::{Emitter, Key, Output, Reducer, Untyped, Values};

/// A count as a key: the greatest comes first.
pub(super) type Rank = Desc<Compact>;

/// Which n-grams count: those of a slice that are common enough.
pub(super) struct WantedGrams {
    min_count: u64,
    end: Option<Vec<u8>>,
}

impl WantedGrams {
    pub fn new(options: &Options, slice: &KeySlice) -> Self {
        Self { min_count: options.min_count, end: slice.end() }
    }

    #[inline(always)]
    fn count(&self, gram: &[u8], counts: &mut Values<'_>) -> Result<Option<u64>> {
        let (count, end) = (total(counts)?, self.end.as_deref());
        Ok((count >= self.min_count && end.is_none_or(|end| gram < end)).then_some(count))
    }
}

#[inline(always)]
fn put_line(gram: &[u8], count: u64, out: &mut Output<'_>) -> Result<()> {
    out.put(gram)?;
    if count < 10 {
        return out.put(&[b'\t', b'0' + count as u8, b'\n']);
    }
    out.put(b"\t")?;
    out.put(itoa::Buffer::new().format(count).as_bytes())?;
    out.put(b"\n")
}

/// Writes the line of each n-gram that is wanted.
pub(super) struct Sum<'a>(pub &'a WantedGrams);

impl Reducer for Sum<'_> {
    const INDEPENDENT: bool = true;

    fn reduce(
        &mut self,
        gram: Key<'_>,
        counts: &mut Values<'_>,
        out: &mut Output<'_>,
    ) -> Result<()> {
        self.0.count(&gram, counts)?.map_or(Ok(()), |count| put_line(&gram, count, out))
    }
}

/// A count and its n-gram. The best are the least.
type Entry = (Reverse<u64>, Box<[u8]>);

/// Emits each n-gram that is wanted under its count. Those with equal counts stay in order.
pub(super) struct GramRanker<'a> {
    wanted: &'a WantedGrams,
    /// If there is a limit, only so many of the best of each range are emitted.
    limit: Option<usize>,
    best: BinaryHeap<Entry>,
}

impl<'a> GramRanker<'a> {
    /// What it holds to keep `limit` n-grams of at most `longest` bytes.
    pub fn memory(limit: u64, longest: usize) -> usize {
        (limit as usize).saturating_add(1).saturating_mul(longest + 2 * size_of::<Entry>())
    }

    pub fn new(wanted: &'a WantedGrams, limit: Option<usize>) -> Self {
        Self { wanted, limit, best: BinaryHeap::with_capacity(limit.unwrap_or(0)) }
    }
}

impl Reducer<Untyped, Untyped, (Rank, Vec<u8>)> for GramRanker<'_> {
    const INDEPENDENT: bool = true;

    fn reduce(
        &mut self,
        gram: Key<'_>,
        counts: &mut Values<'_>,
        out: &mut Emitter<Rank, Vec<u8>>,
    ) -> Result<()> {
        let Some(count) = self.wanted.count(&gram, counts)? else { return Ok(()) };
        match self.limit {
            None => out.emit(&Desc(Compact(count)), &gram[..])?,
            Some(limit) if self.best.len() < limit => {
                self.best.push((Reverse(count), gram[..].into()))
            }
            Some(_) => {
                if let Some(mut worst) = self.best.peek_mut().filter(|worst| worst.0.0 < count) {
                    *worst = (Reverse(count), gram[..].into());
                }
            }
        }
        Ok(())
    }

    fn cleanup(&mut self, out: &mut Emitter<Rank, Vec<u8>>) -> Result<()> {
        let best = std::mem::take(&mut self.best).into_sorted_vec();
        best.iter()
            .try_for_each(|(Reverse(count), gram)| out.emit(&Desc(Compact(*count)), &gram[..]))
    }
}

/// Writes the lines of ranked n-grams: with `LIMITED`, only so many of them all.
pub(super) struct CountLines<const LIMITED: bool>(pub u64);

impl<const LIMITED: bool> Reducer<Rank, Vec<u8>> for CountLines<LIMITED> {
    const INDEPENDENT: bool = !LIMITED;

    fn reduce(
        &mut self,
        rank: Key<'_, Rank>,
        grams: &mut Values<'_, Vec<u8>>,
        out: &mut Output<'_>,
    ) -> Result<()> {
        let Desc(Compact(count)) = rank.decode()?;
        while self.0 > 0
            && let Some(gram) = grams.next()?
        {
            put_line(gram, count, out)?;
            self.0 -= 1;
        }
        Ok(())
    }
}
