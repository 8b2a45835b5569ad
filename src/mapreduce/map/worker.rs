//! One worker's way through its tasks.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use super::emitter::Emitter;
use super::mapper::{Mapper, MapperInput};
use super::position::Position;
use super::schedule::Schedule;
use crate::Result;
use crate::disk::Store;
use crate::mapreduce::checkpoint::{Checkpoint, Entry};
use crate::mapreduce::plan::MapPlan;
use crate::mapreduce::stage::Stage;
use crate::mapreduce::task::FinishedTask;
use crate::mapreduce::workers::Workers;
use crate::mapreduce::{Batch, Chunk, Input, OversizeBuffer, Record, Sink, Tally};
use crate::memory::Arena;

/// A task whose mapper spills by itself ends after this many runs.
const MOST_RUNS: usize = 4;

/// Where runs go.
#[derive(Clone, Copy)]
pub(super) enum Keep<'a> {
    /// To one store for each worker.
    Stores(&'a [Arc<Store>]),
    /// To one entry for each task, which reads at most so many bytes.
    Entries { checkpoint: &'a Checkpoint, most_bytes: u64 },
}

/// The name of the entry whose tasks start at `chunk`.
pub(super) fn entry_name(step: u32, chunk: u64) -> String {
    format!("{step}-map-{chunk:x}")
}

/// Chunks to map, and where their runs go.
pub(super) struct MapTasks<'a, I> {
    pub stage: &'a Stage,
    pub input: &'a I,
    pub plan: MapPlan,
    pub step: u32,
    pub splits: Range<u64>,
    /// The chunks of those splits that an earlier attempt has mapped.
    pub done: &'a [Range<u64>],
    pub keep: Keep<'a>,
    pub finished: &'a (dyn Fn(FinishedTask) -> Result<()> + Sync),
}

impl<I: Input> MapTasks<'_, I> {
    pub fn run<K, V, T: MapperInput, M: Mapper<K, V, T>>(
        &self,
        mapper: impl Fn(usize) -> Result<M> + Sync,
    ) -> Result<()> {
        let Self { stage, plan, .. } = self;
        let schedule = Schedule::new(self.input, self.splits.clone(), self.done, plan.workers);
        let oversize = OversizeBuffer::new(plan.largest_record)?;
        Workers::run(&stage.engine, plan.workers, |workers, number| {
            let store = match self.keep {
                Keep::Stores(stores) => stores[number].clone(),
                Keep::Entries { .. } => stage.engine.scratch().store(0)?,
            };
            let mut worker = Worker {
                shared: self,
                out: Emitter::new(stage, store, plan.buffer, plan.buffer + plan.mapper)?,
                mapper: mapper(plan.mapper - stage.cursor_memory)?,
                task: None,
                entry: None,
                unused: 0..0,
                items: PhantomData,
            };
            let mut memory = Arena::new(plan.batch)?;
            loop {
                let mut batch = Batch::new(&mut memory, plan.room, &oversize);
                let Some(chunks) = schedule.fill(number, &mut batch)? else {
                    return worker.end_task();
                };
                worker.map_batch(chunks, batch, workers)?;
            }
        })
    }
}

struct Worker<'a, I, K, V, T, M> {
    shared: &'a MapTasks<'a, I>,
    mapper: M,
    out: Emitter<K, V>,
    task: Option<FinishedTask>,
    entry: Option<Entry>,
    /// Numbers that no chunk has, which the next task claims if it follows on from them.
    unused: Range<u64>,
    items: PhantomData<T>,
}

impl<I: Input, K, V, T: MapperInput, M: Mapper<K, V, T>> Worker<'_, I, K, V, T, M> {
    fn map_batch(
        &mut self,
        chunks: Range<u64>,
        batch: Batch<'_, I::Origin>,
        workers: &Workers,
    ) -> Result<()> {
        if self.task.as_ref().is_some_and(|task| task.chunks.end != chunks.start) {
            self.end_task()?;
        }
        let mut next = chunks.start;
        for (mut chunk, origin) in batch.chunks {
            self.start_task(next)?.input_bytes += chunk.input_bytes;
            self.out.position = Position { chunk: next, record: 0 };
            let nearly_full = self.map_chunk(&mut chunk, &origin)?;
            workers.advance(chunk.input_bytes)?;
            // The oversize buffer is free for others before the spill, not after.
            drop(chunk);
            next += 1;
            let most_bytes = match self.shared.keep {
                Keep::Entries { most_bytes, .. } => most_bytes,
                Keep::Stores(_) => u64::MAX,
            };
            let records = u64::from(self.out.position.record);
            let task = self.start_task(next)?;
            task.records += records;
            task.chunks.end = next;
            if nearly_full || task.input_bytes >= most_bytes {
                self.end_task()?;
            }
        }
        // The rest of the numbers are those that an ended split did not use.
        match &mut self.task {
            Some(task) => task.chunks.end = chunks.end,
            None => self.unused = next..chunks.end,
        }
        workers.check()
    }

    /// Maps a chunk, and says whether another like it would probably not fit.
    fn map_chunk(&mut self, chunk: &mut Chunk<'_>, origin: &I::Origin) -> Result<bool> {
        let MapTasks { stage, input, plan, .. } = self.shared;
        let large = chunk.len() > plan.room;
        let copies = if large && plan.borrows && !stage.map_only {
            stage.copies(input.needs()) * (chunk.len() - plan.room)
        } else {
            0
        };
        if copies > 0 {
            self.out.spiller.resize(plan.buffer.saturating_sub(copies))?;
        }
        let (before, _) = self.out.spiller.fill();
        input.parse(chunk, origin, self)?;
        let mapper_full = self.mapper.end_chunk(&mut self.out)?;
        if large {
            self.out.shrink();
        }
        if copies > 0 {
            self.out.spiller.resize(plan.buffer)?;
        }
        let (used, capacity) = self.out.spiller.fill();
        let buffer_full = used + used.saturating_sub(before) * 3 / 2 > capacity;
        Ok(mapper_full || buffer_full || self.out.spiller.runs().len() >= MOST_RUNS)
    }

    /// The running task, which starts at `chunk` if there is none.
    fn start_task(&mut self, chunk: u64) -> Result<&mut FinishedTask> {
        let start = if self.unused.end == chunk { self.unused.start } else { chunk };
        if self.task.is_none() {
            if let Keep::Entries { checkpoint, .. } = self.shared.keep {
                let entry =
                    self.entry.insert(checkpoint.start(&entry_name(self.shared.step, start))?);
                self.out.spiller.switch_to(entry.store.clone());
            }
            (self.out.task, self.out.tally.order) = (start, (self.shared.step, start));
            self.mapper.setup(&mut self.out)?;
        }
        Ok(self
            .task
            .get_or_insert_with(|| FinishedTask { chunks: start..chunk, ..Default::default() }))
    }

    fn end_task(&mut self) -> Result<()> {
        let Some(task) = self.task.take() else { return Ok(()) };
        self.mapper.cleanup(&mut self.out)?;
        let mut tasks = vec![self.out.finish(task)?];
        if let (Keep::Entries { checkpoint, .. }, Some(entry)) =
            (self.shared.keep, self.entry.take())
        {
            tasks = checkpoint.publish(entry, &tasks)?;
        }
        tasks.into_iter().try_for_each(self.shared.finished)
    }
}

impl<I, K, V, T: MapperInput, M: Mapper<K, V, T>> Sink for Worker<'_, I, K, V, T, M> {
    #[inline(always)]
    fn record(&mut self, record: Record<'_>) -> Result<()> {
        self.mapper.map(T::item(record)?, &mut self.out)?;
        self.out.position.record += u32::from(!record.continues());
        Ok(())
    }

    fn oversized(&mut self, file: crate::io::InputFile<'_>) -> Result<()> {
        self.mapper.oversized(file, &mut self.out)
    }

    fn raw_lines(
        &mut self,
        file: crate::io::InputFile<'_>,
        offset: u64,
        lines: &[u8],
    ) -> Result<()> {
        self.mapper.raw_lines(file, offset, lines, &mut self.out)
    }

    fn tally(&mut self) -> &mut Tally {
        &mut self.out.tally
    }
}
