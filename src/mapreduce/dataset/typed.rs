//! The typed handle of a dataset.

use std::marker::PhantomData;

use super::cursor::Cursor;
use super::runs::{DatasetLayout, DatasetRuns};
use crate::Result;
use crate::codec::Decode;
use crate::mapreduce::checkpoint::Lease;
use crate::mapreduce::map::{Mapped, StageInput};
use crate::mapreduce::{Engine, Input};
use crate::sort::Run;

/// A sequence of keys `K` and values `V` in scratch space: the result of one stage, and the input
/// of any number of later ones.
///
/// The pairs are in the order in which they were emitted, which does not depend on the cap or the
/// threads. Dropping a dataset frees its space; in a checkpoint, that happens when the next stage
/// starts. A pair may be an eighth of the cap.
///
/// ```
/// use extsort_mr::mapreduce::{Dataset, Engine, Job};
///
/// let engine = Engine::new(64 << 20)?;
/// let squares: Dataset<u32, u64> =
///     engine.dataset("squares", |out| (1..=4).try_for_each(|n: u32| out.emit(&n, &u64::from(n * n))))?;
/// let by_parity = Job::new(&engine).emits::<bool, u64>();
/// let sums: Dataset<bool, u64> = by_parity
///     .map_fn(&squares, |(n, square), out| out.emit(&(n % 2 == 1), &square))?
///     .collect_fn(|odd, squares, out| {
///         let sum = squares.iter().sum::<Result<u64, _>>()?;
///         out.emit(&odd.decode()?, &sum)
///     })?;
/// assert_eq!(sums.read()?.collect::<Result<Vec<_>, _>>()?, [(false, 20), (true, 10)]);
/// # Ok::<(), extsort_mr::Error>(())
/// ```
pub struct Dataset<K, V> {
    pub(in crate::mapreduce) runs: DatasetRuns,
    types: PhantomData<fn() -> (K, V)>,
}

impl<K, V> Dataset<K, V> {
    /// The dataset of the step that `lease` is for, which has just made `runs`.
    pub(in crate::mapreduce) fn new(engine: &Engine, lease: Lease, runs: Vec<Run>) -> Result<Self> {
        let layout = match engine.checkpoint().filter(|_| lease.is_in_checkpoint()) {
            None => DatasetLayout::of(&runs)?,
            // The runs may be gone by the next attempt, or used up by a merge.
            Some(checkpoint) => checkpoint
                .find_or(&format!("{}-layout", lease.step), |_| {
                    checkpoint.check_leader()?;
                    DatasetLayout::of(&runs)
                })
                .inspect_err(|_| lease.pin())?,
        };
        Ok(Self { runs: DatasetRuns::new(engine, lease, layout, runs)?, types: PhantomData })
    }

    pub(in crate::mapreduce) fn of_mapped(engine: &Engine, mapped: Mapped) -> Result<Self> {
        drop(mapped.memory);
        Self::new(engine, mapped.lease, mapped.runs)
    }

    /// The number of pairs.
    pub fn len(&self) -> u64 {
        self.runs.layout.len
    }

    /// Whether there are no pairs.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the keys were emitted in order, as a reducer's are if it emits its own.
    pub fn is_sorted(&self) -> bool {
        self.runs.layout.is_sorted
    }

    /// Reads the pairs in order, or looks keys up. It holds about 100 KiB, which
    /// [`Job::beside`](crate::mapreduce::Job::beside) sets aside inside a stage.
    ///
    /// A dataset that the program reads between stages stays in a checkpoint to the end of the job,
    /// since a resumed job reads it again. Reading it in [`Engine::decide`] avoids that.
    pub fn read(&self) -> Result<Cursor<'_, K, V>> {
        Ok(Cursor::new(self.runs.runs()?, self.is_sorted()))
    }
}

impl<K: Decode, V: Decode> StageInput for Dataset<K, V> {
    type Items = (K, V);

    fn records(&self) -> &impl Input {
        &self.runs
    }
}
