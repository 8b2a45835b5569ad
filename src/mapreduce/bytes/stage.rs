//! The choice between the two ways, and the writing.

use super::direct::DirectPhase;
use super::mapper::ByteMapper;
use super::pieces::{PIECE_BYTES, Pieces};
use super::plan::DirectPlan;
use crate::Result;
use crate::mapreduce::dataset::Dataset;
use crate::mapreduce::map::map_phase;
use crate::mapreduce::partition::Partitioning;
use crate::mapreduce::plan::Resources;
use crate::mapreduce::reduce::{Demand, Shuffle};
use crate::mapreduce::stage::Stage;
use crate::mapreduce::{Input, Key, Output, Phase, Position, Target, Values};

/// The bytes of [`Job::map_bytes`](crate::mapreduce::Job::map_bytes), in input order.
pub(crate) struct MappedBytes<'a, I, F> {
    stage: Stage,
    input: &'a I,
    mapper: F,
    /// `None` if the mappers have yet to run.
    pieces: Option<Dataset<Position, Vec<u8>>>,
}

impl<'a, I: Input, M: ByteMapper, F: Fn() -> Result<M> + Sync> MappedBytes<'a, I, F> {
    pub(in crate::mapreduce) fn new(
        stage: Stage,
        input: &'a I,
        output: Demand,
        mapper: F,
    ) -> Result<Self> {
        let (engine, resources) = (&stage.engine, stage.engine.resources());
        let available = resources.available.saturating_sub(output.memory);
        let plan = DirectPlan::new(Resources { available, ..resources }, stage.demand(input));
        // Workers that take turns with several streams would decode only one at a time.
        let suits = plan.is_ok_and(|plan| plan.splits.is_some() || input.splits() <= 1);
        let must_wait = output.parts.is_some() || engine.outputs().any_is_input();
        if suits && !must_wait && engine.checkpoint().is_none() {
            return Ok(Self { stage, input, mapper, pieces: None });
        }
        // Parts are cut between keys, so a small input needs many of those.
        let share = |parts| input.bytes().unwrap_or(0) / (1000 * parts as u64);
        let group_bytes = output.parts.map_or(u64::MAX, share).min(PIECE_BYTES as u64 / 2) as usize;
        let storing = Stage { mapper_memory: stage.mapper_memory + PIECE_BYTES, ..stage.clone() };
        let mapped =
            map_phase(&storing, input, |_| Ok(Pieces::new(engine, mapper()?, group_bytes)))?;
        let pieces = Some(Dataset::of_mapped(engine, mapped)?);
        Ok(Self { stage, input, mapper, pieces })
    }

    /// Writes them to the output that was announced.
    pub fn write<'t>(self, out: impl Into<Target<'t>>) -> Result<()> {
        let Self { stage, input, mapper, pieces } = self;
        let (engine, out) = (&stage.engine, out.into().create(&stage.engine)?);
        // A reduce cuts parts, and lets a file grow in the checkpoint.
        let reduced = out.demand().parts.or(out.is_resumable(engine).then_some(1));
        match (pieces, reduced) {
            (None, _) => out.fill(|out| DirectPhase::run(&stage, input, mapper, out)),
            (Some(pieces), None) => out.fill(|out| {
                let mut written = 0;
                engine.meter().start(Phase::Reduce, pieces.runs.bytes());
                for piece in pieces.read()? {
                    let (_, piece) = piece?;
                    engine.check_cancelled()?;
                    out.write_all(&piece)?;
                    engine.meter().advance(piece.len() as u64);
                    written += piece.len() as u64;
                }
                engine.record(|stats, _| stats.partition_bytes = vec![written]);
                Ok(())
            }),
            // The pieces are in order, so they need no sorting.
            (Some(pieces), Some(parts)) => {
                let (partitioning, settings) = (Partitioning::Sampled(parts), stage.settings);
                let stage = Stage { partitioning, settings, ..Stage::new(engine) };
                Shuffle::of_dataset(stage, pieces.runs)?.reduce(|| join, out)
            }
        }
    }
}

fn join(
    _: Key<'_, Position>,
    pieces: &mut Values<'_, Vec<u8>>,
    out: &mut Output<'_>,
) -> Result<()> {
    while let Some(piece) = pieces.next()? {
        out.put(piece)?;
    }
    Ok(())
}
