//! A map task: a split through the mapper, and its output through the combiner.

use std::sync::atomic::Ordering::Relaxed;

use super::command::CommandLine;
use super::context::Context;
use super::filter::Filter;
use super::lines::{Normaliser, STEP};
use super::shuffle::{self, Encoder};
use super::task::StreamTask;
use crate::Result;
use crate::mapreduce::{Emitter, Mapper, Record};
use crate::sort::Sorter;

pub(super) struct SplitMapper<'a> {
    pub context: &'a Context<'a>,
    /// `None` if there is none, or it is not to run.
    pub combiner: Option<&'a CommandLine>,
    /// The memory for sorting a combiner's input.
    pub memory: usize,
}

impl Mapper for SplitMapper<'_> {
    fn map(&mut self, split: Record<'_>, out: &mut Emitter) -> Result<()> {
        let task = StreamTask { context: self.context, is_map: true, number: split.offset };
        self.context.watch(match self.combiner {
            Some(combiner) => self.map_and_combine(task, combiner, out),
            None => map(task, |key, value| shuffle::emit(key, value, out)),
        })
    }
}

impl SplitMapper<'_> {
    fn map_and_combine(
        &self,
        task: StreamTask<'_>,
        combiner: &CommandLine,
        out: &mut Emitter,
    ) -> Result<()> {
        let Context { engine, plan, .. } = self.context;
        let mut sorter =
            Sorter::builder().memory(self.memory).scratch(engine.scratch().clone()).build()?;
        let mut is_empty = true;
        map(task, |key, value| {
            if key.len() + value.len() > self.memory / 16 {
                return shuffle::emit(key, value, out);
            }
            is_empty = false;
            sorter.push(key, value)
        })?;
        if is_empty {
            return Ok(());
        }
        let (mut sorted, mut encoder) = (sorter.finish()?, Encoder::new(task));
        let mut filter = Filter::start(task, Some(combiner))?;
        let mut line = |line: &[u8]| {
            let (key, value) = plan.combine_key.split(line);
            encoder.encode(key, value, |key, value| shuffle::emit(key, value, out))
        };
        while let Some((key, value)) = sorted.next()? {
            let (key, value) = shuffle::decode(plan, key, value);
            if !filter.feed_pair(key, value, &mut line)? {
                break;
            }
        }
        filter.finish(&mut line)
    }
}

/// Runs the mapper, and calls `record` with each record of its output.
fn map(task: StreamTask<'_>, mut record: impl FnMut(&[u8], &[u8]) -> Result<()>) -> Result<()> {
    let Context { plan, inputs, input_lines, .. } = task.context;
    let (split, mut encoder) = (inputs.split(task.number)?, Encoder::new(task));
    let mut line = |line: &[u8]| {
        let (key, value) = plan.map_key.split(line);
        encoder.encode(key, value, &mut record)
    };
    let mut filter = Filter::start(task, plan.mapper.as_ref())?;
    let mut normaliser = Normaliser::new(split.bytes.start == 0);
    inputs.read(&split, &mut vec![0; STEP], |bytes| {
        normaliser.next(bytes).into_iter().try_fold(true, |_, piece| filter.feed(piece, &mut line))
    })?;
    filter.feed(normaliser.finish(), &mut line)?;
    input_lines.fetch_add(normaliser.lines, Relaxed);
    filter.finish(&mut line)
}
