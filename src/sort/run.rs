//! Runs: sorted records in checksummed blocks, followed by their sparse index.

use std::cmp::Ordering;
use std::sync::Arc;

use super::code::{self, MOST_SHARED};
use super::record::{self, Cursor};
use super::sample::Sampler;
use super::{Keys, Records};
use crate::disk::{BlockReader, Blocks, BlocksWriter, Store};
use crate::{Result, platform};

/// A finished run, which is never empty.
#[derive(Clone)]
pub(crate) struct Run {
    pub records: Blocks,
    /// The sparse index, which is itself a run of at most one block.
    pub samples: Blocks,
    /// The bytes of all the keys and values, and one for each record.
    pub weight: u64,
    /// The number of records.
    pub len: u64,
    /// Only a dataset's run may be out of order, and then it cannot be merged.
    pub is_sorted: bool,
}

impl Run {
    /// The bytes that the run takes in its store.
    pub fn stored_bytes(&self) -> u64 {
        self.samples.end - self.records.start
    }

    /// Gives the run's disk space back.
    pub fn release(&self) {
        self.records.store.release(self.records.start, self.stored_bytes());
    }
}

/// Writes runs, one after another, to a store.
pub(crate) struct RunWriter {
    out: BlocksWriter,
    keys: Keys,
    block: Vec<u8>,
    block_size: usize,
    sampler: Sampler,
    start: u64,
    weight: u64,
    len: u64,
    is_sorted: bool,
    /// Up to [`MOST_SHARED`] bytes of the last key that came through [`push`](Self::push).
    last_key: Vec<u8>,
}

impl RunWriter {
    const LARGEST_BLOCK: usize = 32 << 10;
    /// The usual limit of a run's sparse index.
    pub const SAMPLE_BYTES: usize = 12 << 10;

    /// The most that a writer holds.
    pub const MEMORY: usize = BlocksWriter::MEMORY
        + Self::LARGEST_BLOCK
        + Sampler::MEMORY
        + 2 * Self::SAMPLE_BYTES
        + MOST_SHARED;

    /// A writer for runs of about `run_bytes`. The smaller they are, the more of them a merge has
    /// to hold a block of, so the smaller their blocks.
    pub fn new(store: Arc<Store>, keys: Keys, run_bytes: usize) -> Self {
        let block_size = (run_bytes / 512).clamp(256, Self::LARGEST_BLOCK);
        Self {
            start: store.len(),
            out: BlocksWriter::new(store),
            keys,
            block: Vec::with_capacity(block_size),
            block_size,
            sampler: Sampler::new(Self::SAMPLE_BYTES),
            weight: 0,
            len: 0,
            is_sorted: true,
            last_key: Vec::new(),
        }
    }

    /// Adds all of `records`, which start a run.
    pub fn write_all(&mut self, records: &mut impl Records) -> Result<()> {
        while records.advance()? {
            let (key, value) = records.current();
            #[cfg(debug_assertions)]
            self.check_order(records.shared(), key);
            self.append(records.shared(), key, value)?;
        }
        Ok(())
    }

    /// The invariant of every sorted sequence: keys ascend, and share what they are said to share.
    #[cfg(debug_assertions)]
    fn check_order(&mut self, shared: usize, key: &[u8]) {
        debug_assert!(self.keys.comparator.is_some() || key >= &self.last_key[..]);
        debug_assert!(shared <= code::common_prefix(&self.last_key, key));
        self.resume_after(key);
    }

    /// Says that the run so far ends with `key`, so that [`push`](Self::push) can continue it.
    pub fn resume_after(&mut self, key: &[u8]) {
        key[..key.len().min(MOST_SHARED)].clone_into(&mut self.last_key);
    }

    /// Adds a record, unless its bytes sort before the last one's. Says whether it did.
    #[inline]
    pub fn push(&mut self, key: &[u8], value: &[u8]) -> Result<bool> {
        let shared = code::common_prefix(&self.last_key, key);
        if key.get(shared).cmp(&self.last_key.get(shared)) == Ordering::Less {
            return Ok(false);
        }
        self.append_after_last(shared, key, value).map(|()| true)
    }

    /// Adds a record with any key. The run remembers whether they were all in order.
    #[inline]
    pub fn push_unsorted(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        let shared = code::common_prefix(&self.last_key, key);
        // Keys that agree as far as `last_key` is kept may be in either order.
        self.is_sorted &= key.get(shared) >= self.last_key.get(shared) && shared < MOST_SHARED;
        self.append_after_last(shared, key, value)
    }

    #[inline(always)]
    fn append_after_last(&mut self, shared: usize, key: &[u8], value: &[u8]) -> Result<()> {
        self.last_key.truncate(shared);
        self.last_key.extend_from_slice(&key[shared..key.len().min(MOST_SHARED)]);
        self.append(shared, key, value)
    }

    #[inline(always)]
    fn append(&mut self, shared: usize, key: &[u8], value: &[u8]) -> Result<()> {
        let len = key.len() + value.len();
        let most = record::MOST_HEADER + len;
        if self.block.len() + most > self.block_size {
            self.end_block()?;
        }
        if self.sampler.wants(self.weight) {
            self.sample(shared, key);
        }
        self.weight += len as u64 + 1;
        self.len += 1;
        if most > self.block_size {
            return self.write_large(shared, key, value);
        }
        record::push(&mut self.block, shared, key, value);
        Ok(())
    }

    #[cold]
    fn sample(&mut self, shared: usize, key: &[u8]) {
        if self.keys.comparator.is_none() {
            let sample = self.keys.group(Sampler::shorten(key, shared));
            self.sampler.add(sample, self.weight, self.out.offset() - self.start);
        }
    }

    /// A large record is a block of its own, written from where it lies.
    #[cold]
    fn write_large(&mut self, shared: usize, key: &[u8], value: &[u8]) -> Result<()> {
        record::push_header(&mut self.block, shared, key.len(), value.len());
        self.out.write(&[&self.block, key, value])?;
        self.block.clear();
        Ok(())
    }

    #[inline(never)]
    fn end_block(&mut self) -> Result<()> {
        if !self.block.is_empty() {
            self.out.write(&[&self.block])?;
            self.block.clear();
        }
        Ok(())
    }

    /// Ends the run, if it has any records, and starts the next.
    pub fn finish(&mut self) -> Result<Option<Run>> {
        if self.weight == 0 {
            return Ok(None);
        }
        self.end_block()?;
        let records = self.out.finish()?;
        let sampler = std::mem::replace(&mut self.sampler, Sampler::new(Self::SAMPLE_BYTES));
        if !sampler.block().is_empty() {
            self.out.write(&[sampler.block()])?;
        }
        let samples = self.out.finish()?;
        self.start = samples.end;
        self.last_key.clear();
        let (weight, len) = (std::mem::take(&mut self.weight), std::mem::take(&mut self.len));
        let is_sorted = std::mem::replace(&mut self.is_sorted, true);
        Ok(Some(Run { records, samples, weight, len, is_sorted }))
    }
}

/// Reads a run's records, holding one block.
pub(super) struct RunReader {
    blocks: Option<BlockReader>,
    /// The block, and after it the eight spare bytes that [`code::of`] needs.
    buffer: Box<[u8]>,
    len: usize,
    cursor: Cursor,
}

impl RunReader {
    /// What a reader holds beside its block.
    pub const OVERHEAD: usize = size_of::<Self>() + 64;

    /// Reads `blocks` from the one at `offset`.
    pub fn new(blocks: &Blocks, offset: u64) -> Self {
        let blocks = blocks.read_from(offset);
        let buffer = vec![0; blocks.buffer_len()].into();
        Self { blocks: Some(blocks), buffer, len: 0, cursor: Cursor::default() }
    }

    /// Starts again, at the block at `offset` of the same `blocks`.
    pub fn moved_to(self, blocks: &Blocks, offset: u64) -> Self {
        Self { blocks: Some(blocks.read_from(offset)), len: 0, cursor: Cursor::default(), ..self }
    }

    /// Moves on to the first record whose key is not less than `from`, and says whether there is one.
    pub fn advance_to(&mut self, from: &[u8]) -> Result<bool> {
        // How much the last key shares with `from`. A key that shares more with it is less too.
        let mut matched = usize::MAX;
        while self.advance()? {
            if self.shared() <= matched {
                matched = code::common_prefix(self.key(), from);
                if self.key().get(matched) >= from.get(matched) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// A run of the one record `key`.
    pub fn of_key(key: &[u8]) -> Self {
        let mut block = Vec::new();
        record::push(&mut block, 0, key, &[]);
        let len = block.len();
        block.extend([0; 8]);
        Self { blocks: None, buffer: block.into(), len, cursor: Cursor::default() }
    }

    #[inline(always)]
    pub fn key(&self) -> &[u8] {
        &self.buffer[self.cursor.key..self.cursor.value]
    }

    /// The key and at least eight more bytes, from `from` on.
    #[inline(always)]
    pub fn padded_key(&self, from: usize) -> &[u8] {
        &self.buffer[self.cursor.key + from..]
    }

    /// The code of the current key against a base with which it shares `shared` bytes.
    #[inline(always)]
    pub fn code(&self, shared: usize) -> u64 {
        code::of(&self.buffer[self.cursor.key..], self.cursor.value - self.cursor.key, shared)
    }

    #[inline(never)]
    fn next_block(&mut self) -> Result<bool> {
        let Some(blocks) = &mut self.blocks else { return Ok(false) };
        let Some(len) = blocks.read(&mut self.buffer)? else { return Ok(false) };
        (self.len, self.cursor) = (len, Cursor::default());
        Ok(true)
    }
}

impl Records for RunReader {
    #[inline(always)]
    fn advance(&mut self) -> Result<bool> {
        if self.cursor.end == self.len && !self.next_block()? {
            return Ok(false);
        }
        let found = self.cursor.advance(&mut self.buffer[..self.len]);
        // The processor's own prefetcher cannot follow the many runs of a wide merge.
        for ahead in [0, 64, 128] {
            platform::prefetch(self.buffer.as_ptr().wrapping_add(self.cursor.end + ahead));
        }
        match (found, &self.blocks) {
            (None, Some(blocks)) => Err(blocks.damaged("follows one with a malformed record")),
            (found, _) => Ok(found.is_some()),
        }
    }

    #[inline(always)]
    fn current(&self) -> (&[u8], &[u8]) {
        self.cursor.current(&self.buffer)
    }

    #[inline(always)]
    fn shared(&self) -> usize {
        self.cursor.shared
    }
}
