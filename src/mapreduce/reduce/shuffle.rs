//! The sorted output of a map phase, and the ways to reduce it.

use std::marker::PhantomData;

use super::destination::Joined;
use super::output::Output;
use super::parts::PartsPhase;
use super::reducer::{Reducer, Values, reduce_range};
use super::shuffled::ShuffledRuns;
use super::target::{Target, TargetKind};
use super::write::WritePhase;
use crate::Result;
use crate::io::output::OutputDir;
use crate::mapreduce::dataset::{Dataset, DatasetRuns};
use crate::mapreduce::map::{MapSummary, Mapped};
use crate::mapreduce::stage::Stage;
use crate::mapreduce::task::FinishedTask;
use crate::mapreduce::{Emitter, Key, TotalOrderPartitioner, Untyped};

/// All that a job's mappers emitted, in sorted runs. Reducing uses them up, unless
/// [`Job::reduces`](crate::mapreduce::Job::reduces) says that more is to come.
pub struct Shuffle<K = Untyped, V = Untyped> {
    runs: ShuffledRuns,
    summary: MapSummary,
    types: PhantomData<fn() -> (K, V)>,
}

impl<K, V> Shuffle<K, V> {
    pub(in crate::mapreduce) fn new(stage: Stage, mapped: Mapped) -> Self {
        let Mapped { summary, runs, run_bytes, lease, memory } = mapped;
        let runs = ShuffledRuns::new(stage, (runs, run_bytes), vec![lease], memory);
        Self { runs, summary, types: PhantomData }
    }

    /// The shuffle whose runs are those of a sorted dataset.
    pub(in crate::mapreduce) fn of_dataset(stage: Stage, dataset: DatasetRuns) -> Result<Self> {
        let (engine, len) = (stage.engine.clone(), dataset.layout.len);
        let own = engine.step(|step| {
            let check = |checkpoint| stage.check_job(checkpoint, step, &dataset);
            engine.checkpoint().map_or(Ok(()), check).map(|()| engine.lease(step))
        })?;
        let (runs, lease, memory) = dataset.into_parts();
        let summary = MapSummary { records: len, runs: len.min(1), ..MapSummary::default() };
        let run_bytes = engine.budget().cap() / 2;
        let runs = ShuffledRuns::new(stage, (runs, run_bytes), vec![lease, own], memory);
        Ok(Self { runs, summary, types: PhantomData })
    }

    /// Joins the shuffles that one job made of two inputs. Of each key, this one's values come first.
    /// [`records`](Self::records) and [`records_before`](Self::records_before) go on describing
    /// this one's input.
    pub fn union(mut self, other: Self) -> Result<Self> {
        self.summary.runs += other.summary.runs;
        self.runs.append(other.runs).map(|()| self)
    }

    /// Sets `bytes` aside for each reducer.
    pub fn reducer_memory(mut self, bytes: usize) -> Self {
        self.runs.stage.reducer_memory = bytes;
        self
    }

    /// The number of records that the mappers were given.
    pub fn records(&self) -> u64 {
        self.summary.records
    }

    /// Whether the mappers emitted nothing.
    pub(crate) fn emitted_nothing(&self) -> bool {
        self.summary.runs == 0
    }

    /// The number of input records ahead of a [task](Emitter::task). A mapper that emits its task
    /// and its own count lets a reducer number the records in input order.
    #[inline]
    pub fn records_before(&self, task: u64) -> u64 {
        self.summary.records_before(task)
    }

    /// The split points of a job in [total order](crate::mapreduce::Job::total_order); `None` under
    /// a partitioner.
    pub fn split_points(&self) -> Result<Option<TotalOrderPartitioner>> {
        self.runs.pin();
        self.runs.split_points()
    }

    /// Reduces each group with a closure, and writes the output to `out` in order.
    pub fn reduce_fn<'a>(
        &self,
        reduce: impl Fn(Key<'_, K>, &mut Values<'_, V>, &mut Output<'_>) -> Result<()> + Sync,
        out: impl Into<Target<'a>>,
    ) -> Result<()> {
        self.reduce(|| &reduce, out)
    }

    /// Writes the partitions' output to `out`, one after another.
    /// Each partition or range calls `reducer` for a reducer of its own.
    pub fn reduce<'a, R: Reducer<K, V>>(
        &self,
        reducer: impl Fn() -> R + Sync,
        out: impl Into<Target<'a>>,
    ) -> Result<()> {
        let Stage { engine, partitioning, .. } = &self.runs.stage;
        let out = out.into().create(engine)?;
        let is_resumable = out.is_resumable(engine) && partitioning.partitions() == 1;
        match (out.kind, engine.checkpoint().filter(|_| is_resumable)) {
            (TargetKind::File(mut file), Some(checkpoint)) => {
                file.reserve()?;
                self.write(reducer, |phase, _| phase.run_resumable(checkpoint, *file))
            }
            (TargetKind::Parts(dir, _), _) => self.reduce_into(reducer, *dir),
            (kind, _) => Target::of(kind).fill(|out| {
                self.write(reducer, |phase, boundaries| {
                    phase.run(boundaries, &mut Joined(out), None)
                })
            }),
        }
    }

    /// Writes a file for each partition into `dir`, and makes that appear.
    pub(crate) fn reduce_into<R: Reducer<K, V>>(
        &self,
        reducer: impl Fn() -> R + Sync,
        dir: OutputDir,
    ) -> Result<()> {
        let runs = &self.runs;
        let reduce = &|merge: &mut _, out: &mut Output<'_>| {
            reduce_range(&mut reducer(), merge, &runs.stage, out)
        };
        PartsPhase { runs, reduce, independent: R::INDEPENDENT, grouped: !R::UNGROUPED }.run(dir)
    }

    /// [`collect`](Self::collect) with a closure.
    pub fn collect_fn<A, B>(
        &self,
        reduce: impl Fn(Key<'_, K>, &mut Values<'_, V>, &mut Emitter<A, B>) -> Result<()> + Sync,
    ) -> Result<Dataset<A, B>> {
        self.collect(|| &reduce)
    }

    /// Reduces into a dataset for later stages: the reducers emit pairs in place of bytes.
    pub fn collect<A, B, R: Reducer<K, V, (A, B)>>(
        &self,
        reducer: impl Fn() -> R + Sync,
    ) -> Result<Dataset<A, B>> {
        let stage @ Stage { engine, .. } = &self.runs.stage;
        engine.step(|step| {
            let run = || {
                self.runs.reduce(step, R::INDEPENDENT, !R::UNGROUPED, |phase, boundaries| {
                    phase.collect(boundaries, &|merge, range, store| {
                        Emitter::write_run(engine, store, (step, range.number as u64), |out| {
                            reduce_range(&mut reducer(), merge, stage, out)
                        })
                    })
                })
            };
            let task = match engine.checkpoint() {
                None => FinishedTask::join(run()?),
                Some(checkpoint) => {
                    let task = FinishedTask::join_once(checkpoint, step, run)?;
                    checkpoint.skip_tasks_of(self.runs.step())?;
                    task
                }
            };
            engine.record(|_, tally| tally.absorb(task.tally));
            Dataset::new(engine, engine.lease(step), task.runs)
        })
    }

    /// Has `run` write the reducers' bytes, as the engine's next step.
    fn write<R: Reducer<K, V>>(
        &self,
        reducer: impl Fn() -> R + Sync,
        run: impl FnOnce(WritePhase<'_>, Vec<Vec<u8>>) -> Result<()>,
    ) -> Result<()> {
        let stage = &self.runs.stage;
        // A resumed job writes its outputs again.
        self.runs.pin();
        stage.engine.step(|step| {
            self.runs.reduce(step, R::INDEPENDENT, !R::UNGROUPED, |phase, boundaries| {
                let reduce = &|merge: &mut _, out: &mut Output<'_>| {
                    reduce_range(&mut reducer(), merge, stage, out)
                };
                run(WritePhase { phase, reduce }, boundaries)
            })
        })
    }
}
