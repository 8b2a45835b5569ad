//! A stage's options as the phases see them: without types.

use std::sync::Arc;

use super::checkpoint::Checkpoint;
use super::partition::Partitioning;
use super::plan::{MapDemand, MapPlan};
use super::{Engine, Fingerprint, Input, Needs};
use crate::size::Size;
use crate::sort::Keys;
use crate::{Error, Result};

/// What a [`Job`](super::Job) and its shuffle have been told. Their methods describe each field.
#[derive(Clone)]
pub(super) struct Stage {
    pub engine: Engine,
    pub keys: Keys,
    pub partitioning: Partitioning,
    /// Whether each value is sorted as the end of its key.
    pub sorts_values: bool,
    /// Whether the mappers' output is kept in the order in which it is emitted.
    pub map_only: bool,
    pub reduces: u32,
    pub mapper_share: f64,
    pub mapper_memory: usize,
    pub reducer_memory: usize,
    /// What each mapper and reducer holds of the datasets beside its input.
    pub cursor_memory: usize,
    pub record_copies: usize,
    pub selective: bool,
    pub settings: Fingerprint,
    /// Shared by the stages of one job, whose keys are therefore laid out alike.
    pub identity: Arc<()>,
}

impl Stage {
    pub fn new(engine: &Engine) -> Self {
        Self {
            engine: engine.clone(),
            keys: Keys::default(),
            partitioning: Partitioning::Sampled(1),
            sorts_values: false,
            map_only: false,
            reduces: 1,
            mapper_share: 0.0,
            mapper_memory: 0,
            reducer_memory: 0,
            cursor_memory: 0,
            record_copies: 0,
            selective: false,
            settings: Fingerprint::default(),
            identity: Arc::default(),
        }
    }

    /// How the memory that is free now would be divided to map `input`.
    pub fn plan(&self, input: &impl Input) -> Result<MapPlan> {
        self.partitioning.check()?;
        let needs = input.needs();
        MapPlan::new(self.engine.resources(), self.demand(input)).map_err(|cap| {
            match needs.source_bytes as u64 {
                bytes if needs.streams + needs.other_sources > 0 && bytes >= 1 << 20 => {
                    Error::memory(
                        format_args!("an input that takes {} to decode", Size(bytes)),
                        cap,
                    )
                }
                _ => Error::memory("this job", cap),
            }
        })
    }

    /// What mapping `input` asks of a plan.
    pub fn demand(&self, input: &impl Input) -> MapDemand {
        let needs = input.needs();
        MapDemand {
            needs: Needs { copies: self.copies(needs), ..needs },
            splits: input.splits(),
            input_bytes: input.bytes().filter(|_| !self.selective),
            mapper_share: self.mapper_share,
            mapper_memory: self.mapper_memory + self.cursor_memory,
            reducer_memory: self.reducer_bytes(),
            volatile: self.engine.config().buffer_limit == usize::MAX
                && self.engine.checkpoint().is_none()
                && !self.map_only,
        }
    }

    /// The same stage without a reducer.
    pub fn map_only(&self) -> Self {
        let (keys, partitioning) = (Keys::default(), Partitioning::Sampled(1));
        Self { map_only: true, sorts_values: false, keys, partitioning, ..self.clone() }
    }

    /// What each reducer holds.
    pub fn reducer_bytes(&self) -> usize {
        self.reducer_memory + self.cursor_memory
    }

    /// Has `checkpoint` record or compare all that decides the result of mapping `input` as `step`.
    pub fn check_job(&self, checkpoint: &Checkpoint, step: u32, input: &impl Input) -> Result<()> {
        let mut fingerprint = self.settings.clone();
        let by = if self.partitioning.width() > 0 { "by a partitioner" } else { "in total order" };
        fingerprint.add("partitions", format_args!("{} {by}", self.partitioning.partitions()));
        input.fingerprint(&mut fingerprint)?;
        checkpoint.check_job(step, &fingerprint)
    }

    /// The copies of a record that are held at once: the parser's, the mapper's, and the one that
    /// gets a partition's number. A combiner's is made at a spill, from a record in the buffer.
    pub fn copies(&self, needs: Needs) -> usize {
        needs.copies + self.record_copies + usize::from(self.partitioning.width() > 0)
    }

    /// How keys relate once their partition's number is in front of them.
    pub fn sort_keys(&self) -> Keys {
        let (mut keys, width) = (self.keys.clone(), self.partitioning.width());
        if let Some(len) = keys.group_len.take_if(|_| width > 0) {
            let numbered =
                move |key: &[u8]| key.get(width..).map_or(key.len(), |key| width + len(key));
            keys.group_len = Some(Arc::new(numbered));
        }
        keys
    }
}
