//! Mappers that write straight to the output.
//!
//! Workers take short stretches of the input in order. As in a reduce, each one's bytes are a
//! fragment, which waits in the reorder buffer for those before it.

use std::io::Write;
use std::sync::Mutex;

use super::mapper::ByteMapper;
use super::plan::DirectPlan;
use super::worker::ByteWorker;
use crate::lock::lock;
use crate::mapreduce::map::Schedule;
use crate::mapreduce::reduce::{Joined, ReorderBuffer};
use crate::mapreduce::stage::Stage;
use crate::mapreduce::workers::Workers;
use crate::mapreduce::{Batch, Input, OversizeBuffer, Phase};
use crate::memory::Arena;
use crate::{Error, Result};

pub(super) struct DirectPhase<'a, 'o, I: Input> {
    stage: &'a Stage,
    input: &'a I,
    plan: DirectPlan,
    step: u32,
    oversize: OversizeBuffer,
    reorder: ReorderBuffer<'o>,
    /// The number of the next stretch.
    next: Mutex<usize>,
    /// All the splits, for workers that take turns with them.
    shared: Schedule<'a, I>,
}

impl<I: Input> DirectPhase<'_, '_, I> {
    /// Maps `input` into `out`, as the engine's next step.
    pub fn run<M: ByteMapper>(
        stage: &Stage,
        input: &I,
        mapper: impl Fn() -> Result<M> + Sync,
        out: &mut (dyn Write + Send),
    ) -> Result<()> {
        let engine = &stage.engine;
        engine.step(|step| {
            let resources = engine.resources();
            let plan = DirectPlan::new(resources, stage.demand(input))
                .map_err(|cap| Error::memory("this job", cap))?;
            let _memory = engine.budget().reserve("the mappers", resources.available)?;
            let mut out = Joined(out);
            let phase = DirectPhase {
                stage,
                input,
                plan,
                step,
                oversize: OversizeBuffer::new(plan.largest_record)?,
                reorder: ReorderBuffer::new(&mut out, engine.scratch(), plan.pages, 0),
                next: Mutex::new(0),
                shared: Schedule::new(input, 0..input.splits(), &[], 1),
            };
            engine.meter().start(Phase::Map, input.bytes());
            engine.record(|stats, _| stats.partition_bytes = vec![0]);
            Workers::run(engine, plan.workers, |workers, _| {
                let mut memory = Arena::new(plan.batch)?;
                let mut worker = ByteWorker::new(mapper()?, &phase.reorder, workers);
                while match plan.splits {
                    Some(splits) => phase.map_splits(splits, &mut worker, &mut memory)?,
                    None => phase.map_shared_batch(&mut worker, &mut memory)?,
                } {}
                Ok(())
            })
        })
    }

    /// Maps the next `count` splits, and says whether there were any.
    fn map_splits<M: ByteMapper>(
        &self,
        count: u64,
        worker: &mut ByteWorker<'_, '_, M>,
        memory: &mut [u8],
    ) -> Result<bool> {
        let number = take_number(&mut lock(&self.next));
        let first = number as u64 * count;
        let splits = first..self.input.splits().min(first + count);
        if splits.is_empty() {
            return Ok(false);
        }
        let schedule = Schedule::new(self.input, splits, &[], 1);
        self.write_fragment(number, worker, |worker| {
            loop {
                let mut batch = Batch::new(memory, self.plan.room, &self.oversize);
                let Some(chunks) = schedule.fill(0, &mut batch)? else { return Ok(()) };
                worker.map_batch(self.input, chunks, batch)?;
            }
        })?;
        Ok(true)
    }

    /// Maps the next batch of the stream that all the workers share, and says whether there was one.
    fn map_shared_batch<M: ByteMapper>(
        &self,
        worker: &mut ByteWorker<'_, '_, M>,
        memory: &mut [u8],
    ) -> Result<bool> {
        let (mut batch, mut next) =
            (Batch::new(memory, self.plan.room, &self.oversize), lock(&self.next));
        let Some(chunks) = self.shared.fill(0, &mut batch)? else { return Ok(false) };
        let number = take_number(&mut next);
        drop(next);
        self.write_fragment(number, worker, |worker| worker.map_batch(self.input, chunks, batch))?;
        Ok(true)
    }

    /// Has `map` write the fragment with this number.
    fn write_fragment<'w, 'o, M: ByteMapper>(
        &self,
        number: usize,
        worker: &mut ByteWorker<'w, 'o, M>,
        map: impl FnOnce(&mut ByteWorker<'w, 'o, M>) -> Result<()>,
    ) -> Result<()> {
        worker.start_fragment(self.step, number, self.plan.window)?;
        map(worker)?;
        let (written, task) = worker.end_fragment()?;
        let engine = &self.stage.engine;
        engine.record(|stats, tally| {
            if engine.reads_input(self.step) {
                stats.records += task.records;
                stats.input_bytes += task.input_bytes;
            }
            stats.partition_bytes[0] += written;
            tally.absorb(task.tally);
        });
        Ok(())
    }
}

fn take_number(next: &mut usize) -> usize {
    std::mem::replace(next, *next + 1)
}
