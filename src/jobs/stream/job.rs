//! A streaming job as MapReduce.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;

use super::context::Context;
use super::inputs::Inputs;
use super::lines::{LongLines, STEP};
use super::map::SplitMapper;
use super::options::Stream;
use super::plan::{StreamOrder, StreamPlan};
use super::reduce::{AggregateReducer, CommandReducer, IdentityReducer};
use super::{aggregate, paths, shuffle};
use crate::Result;
use crate::io::output::OutputDir;
use crate::mapreduce::{Engine, Input, Job};

/// The least memory in which a combiner's input can be sorted.
const LEAST_FOR_COMBINING: usize = 1 << 20;

impl Stream {
    /// Runs the job into the new directory `output`, and returns the counters that its commands
    /// reported, each called `group.name`.
    pub fn run(&self, engine: &Engine, output: impl AsRef<Path>) -> Result<BTreeMap<String, i64>> {
        let plan = StreamPlan::new(self, |warning| engine.warn(&warning))?;
        plan.shipped.iter().try_for_each(|file| engine.outputs().check_input(&file.source))?;
        let inputs = Inputs::open(engine, &self.inputs, &plan.properties)?;
        let output = engine.create_dir(paths::local(output.as_ref())?)?;
        // The map phase has as much again: the engine's buffer for oversize records, which goes unused.
        let cap = engine.budget().cap();
        let _memory = engine.budget().reserve("long lines", cap / 8)?;
        let share = shuffle::line_share(&plan);
        let long_lines = LongLines { turn: Mutex::new(()), longest: cap / share, share };
        let context = Context::new(engine, self, &plan, &inputs, long_lines);
        let outcome = map_and_reduce(&context, output);
        context.finish(outcome)
    }
}

fn map_and_reduce(context: &Context<'_>, output: OutputDir) -> Result<()> {
    let Context { engine, plan, inputs, .. } = context;
    let job = shuffle::configure(Job::new(engine), plan, inputs.splits());
    let reducer_memory = match plan.order {
        // A key, a secondary key and a value.
        StreamOrder::Aggregate => aggregate::MEMORY + 3 * context.long_lines.longest,
        // What waits to be fed, what has been read, and a part of a line.
        _ => 4 * STEP,
    };
    // A combiner may run any number of times, so where its sorter does not fit, it does not run.
    let combining = job.clone().mapper_share(0.7).mapper_memory(LEAST_FOR_COMBINING);
    let combiner = plan.combiner.as_ref().filter(|_| combining.fits(*inputs));
    let job = if combiner.is_some() { combining } else { job };
    // The engine does not know that the room for long lines grows with the cap.
    let cap = engine.budget().cap();
    let shuffle = job
        .map(*inputs, |memory| Ok(SplitMapper { context, combiner, memory }))
        .map_err(|error| error.raise_cap(|needed| needed + needed.saturating_sub(cap) / 4))?
        .reducer_memory(reducer_memory);
    match plan.order {
        StreamOrder::Aggregate => shuffle.reduce_into(|| AggregateReducer(context), output),
        _ if plan.reducer.is_none() => shuffle.reduce_into(|| IdentityReducer(context), output),
        _ => shuffle.reduce_into(|| CommandReducer::new(context), output),
    }
}
