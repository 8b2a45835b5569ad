//! One worker's way from chunks to fragments.

use std::io::{self, Write};
use std::ops::Range;

use super::mapper::ByteMapper;
use crate::Result;
use crate::mapreduce::plan::PAGE;
use crate::mapreduce::reduce::{Fragment, ReorderBuffer};
use crate::mapreduce::task::FinishedTask;
use crate::mapreduce::workers::Workers;
use crate::mapreduce::{Batch, Input, Position, Record, Sink, Tally};

pub(super) struct ByteWorker<'a, 'o, M> {
    mapper: M,
    out: PageSink<'a, 'o>,
    position: Position,
    /// What has been read and counted for the fragment.
    task: FinishedTask,
}

impl<'a, 'o, M: ByteMapper> ByteWorker<'a, 'o, M> {
    pub fn new(mapper: M, reorder: &'a ReorderBuffer<'o>, workers: &'a Workers) -> Self {
        let (fragment, page) = (Fragment::new(0, 0, None), Vec::with_capacity(PAGE));
        let out = PageSink { reorder, workers, fragment, page, written: 0 };
        Self { mapper, out, position: Position::default(), task: FinishedTask::default() }
    }

    /// Waits until the fragment with this number is within `window` of the first unwritten one.
    pub fn start_fragment(&mut self, step: u32, number: usize, window: usize) -> Result<()> {
        self.out.fragment = Fragment::new(number, 0, None);
        self.task.tally.order = (step, number as u64);
        self.out.reorder.admit(number, window, self.out.workers)
    }

    /// Returns the fragment's length, and what was counted for it.
    pub fn end_fragment(&mut self) -> Result<(u64, FinishedTask)> {
        Ok((self.out.finish()?, std::mem::take(&mut self.task)))
    }

    pub fn map_batch<I: Input>(
        &mut self,
        input: &I,
        chunks: Range<u64>,
        batch: Batch<'_, I::Origin>,
    ) -> Result<()> {
        for (number, (mut chunk, origin)) in chunks.zip(batch.chunks) {
            self.position = Position { chunk: number, record: 0 };
            input.parse(&mut chunk, &origin, self)?;
            self.mapper.end_chunk(self.position.record, &mut self.task.tally);
            self.task.records += u64::from(self.position.record);
            self.task.input_bytes += chunk.input_bytes;
            self.out.workers.advance(chunk.input_bytes)?;
        }
        Ok(())
    }
}

impl<M: ByteMapper> Sink for ByteWorker<'_, '_, M> {
    #[inline(always)]
    fn record(&mut self, record: Record<'_>) -> Result<()> {
        self.mapper.map(record, self.position, &mut self.out)?;
        self.position.record += u32::from(!record.continues());
        Ok(())
    }

    fn tally(&mut self) -> &mut Tally {
        &mut self.task.tally
    }
}

/// Fills pages, and hands them to the reorder buffer.
struct PageSink<'a, 'o> {
    reorder: &'a ReorderBuffer<'o>,
    workers: &'a Workers,
    fragment: Fragment,
    page: Vec<u8>,
    written: u64,
}

impl PageSink<'_, '_> {
    fn end_page(&mut self) -> Result<()> {
        // One record's bytes may be of any length.
        self.workers.check()?;
        self.written += self.page.len() as u64;
        self.reorder.push(&mut self.fragment, &mut self.page)
    }

    /// Ends the fragment, and returns its length.
    fn finish(&mut self) -> Result<u64> {
        if !self.page.is_empty() {
            self.end_page()?;
        }
        self.reorder.finish(std::mem::replace(&mut self.fragment, Fragment::new(0, 0, None)))?;
        Ok(std::mem::take(&mut self.written))
    }
}

impl Write for PageSink<'_, '_> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.page.len() == PAGE {
            self.end_page()?;
        }
        let len = bytes.len().min(PAGE - self.page.len());
        self.page.extend_from_slice(&bytes[..len]);
        Ok(len)
    }

    #[inline]
    fn write_all(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while bytes.len() > PAGE - self.page.len() {
            bytes = &bytes[self.write(bytes)?..];
        }
        self.page.extend_from_slice(bytes);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
