//! Which worker reads what.
//!
//! Each worker starts with an equal stretch of the splits, and goes through it in order. One that
//! runs out takes the far half of the longest stretch left. When there are no splits left to take,
//! it takes turns with the streams that others have open.

use std::ops::Range;
use std::sync::Mutex;

use super::position::first_chunk;
use crate::lock::lock;
use crate::mapreduce::{Batch, CHUNK_BYTES, Input, Source};
use crate::{Error, Result};

/// Fewer splits of a seekable file are not worth another task and run.
const WORTH_TAKING: u64 = 8;

pub(in crate::mapreduce) struct Schedule<'a, I: Input> {
    input: &'a I,
    streams: bool,
    /// Whether even one split is worth taking from another worker.
    long: bool,
    /// The stretches of chunks that an earlier attempt finished: in order, and not adjacent.
    done: &'a [Range<u64>],
    /// For each worker, the splits that it has yet to open, and the one that it has open.
    stretches: Mutex<Vec<Range<u64>>>,
    open: Vec<Mutex<Option<Open<'a, I>>>>,
}

struct Open<'a, I: Input> {
    source: Box<dyn Source<I::Origin> + 'a>,
    next_chunk: u64,
    /// The first chunk of the next split.
    end: u64,
}

impl<'a, I: Input> Schedule<'a, I> {
    pub fn new(input: &'a I, splits: Range<u64>, done: &'a [Range<u64>], workers: usize) -> Self {
        let start = |worker| splits.start + (splits.end - splits.start) * worker / workers as u64;
        let stretches = (0..workers as u64).map(|worker| start(worker)..start(worker + 1));
        let open = (0..workers).map(|_| Mutex::new(None)).collect();
        let streams = input.needs().streams > 0;
        let worth = WORTH_TAKING * CHUNK_BYTES as u64;
        let long = streams || input.bytes().is_some_and(|bytes| bytes / worth >= input.splits());
        Self { input, streams, long, done, stretches: Mutex::new(stretches.collect()), open }
    }

    /// Reads consecutive chunks into `batch`, and returns their numbers; `None` when all are read.
    /// The numbers run on to the next split's first if this one has ended.
    pub fn fill(
        &self,
        worker: usize,
        batch: &mut Batch<'_, I::Origin>,
    ) -> Result<Option<Range<u64>>> {
        // Held from before a split is taken, so that nobody sees it neither waiting nor open.
        let mut own = lock(&self.open[worker]);
        loop {
            if let Some(chunks) = self.read(&mut own, batch)? {
                return Ok(Some(chunks));
            }
            let Some(split) = self.take_split(worker) else { break };
            let (next_chunk, end) = (first_chunk(split), first_chunk(split + 1));
            if self.done_until(next_chunk) < end {
                *own = Some(Open { source: self.input.open(split)?, next_chunk, end });
            }
        }
        drop(own);
        let others = (1..self.open.len()).map(|step| &self.open[(worker + step) % self.open.len()]);
        for other in others.filter(|_| self.streams) {
            if let Some(chunks) = self.read(&mut lock(other), batch)? {
                return Ok(Some(chunks));
            }
        }
        Ok(None)
    }

    fn take_split(&self, worker: usize) -> Option<u64> {
        let mut stretches = lock(&self.stretches);
        if stretches[worker].is_empty() {
            let longest = stretches.iter_mut().max_by_key(|stretch| stretch.end - stretch.start)?;
            let Range { start, end } = *longest;
            if end - start < WORTH_TAKING && !self.long {
                return None;
            }
            longest.end = start.midpoint(end);
            stretches[worker] = start.midpoint(end)..end;
        }
        stretches[worker].next()
    }

    fn read(
        &self,
        slot: &mut Option<Open<'a, I>>,
        batch: &mut Batch<'_, I::Origin>,
    ) -> Result<Option<Range<u64>>> {
        // Taken out, so that nobody reads on from a source that has failed.
        let Some(mut open) = slot.take() else { return Ok(None) };
        // A stream cannot seek, so its finished chunks are read and dropped.
        let start = self.done_until(open.next_chunk);
        while open.next_chunk < start {
            if start >= open.end || !batch.read(&mut *open.source, false)? {
                return Ok(None);
            }
            open.next_chunk += 1;
        }
        while batch.has_room() && self.done_until(open.next_chunk) == open.next_chunk {
            if !batch.read(&mut *open.source, true)? {
                return Ok(Some(start..open.end));
            }
            open.next_chunk += 1;
            if open.next_chunk == open.end {
                return Err(Error::invalid("one stream may hold at most 2^28 chunks, or 64 TiB"));
            }
        }
        Ok(Some(start..slot.insert(open).next_chunk))
    }

    /// The first chunk from `chunk` on that is not finished.
    fn done_until(&self, chunk: u64) -> u64 {
        let next = self.done.get(self.done.partition_point(|done| done.end <= chunk));
        next.filter(|done| done.contains(&chunk)).map_or(chunk, |done| done.end)
    }
}
