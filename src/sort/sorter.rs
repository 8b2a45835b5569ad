//! The stand-alone sorter.

use std::cmp::Ordering;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use super::buffer::Buffer;
use super::combine::Combined;
use super::{
    Capacity, Keys, Merge, Records, Run, RunWriter, Spiller, merge_down, merge_group, too_large,
};
use crate::codec::Encode;
use crate::disk::{Disk, Scratch, ScratchDirs, Store};
use crate::memory::{LARGEST_PAIR, Share};
use crate::{Budget, Error, Reservation, Result};

const LEAST_MEMORY: usize = 1 << 20;

/// Sorts more records than fit in memory, on the caller's thread.
///
/// ```
/// use extsort_mr::codec::decode;
/// use extsort_mr::sort::Sorter;
///
/// let mut sorter = Sorter::builder().memory(16 << 20).build()?;
/// for (year, title) in [(1979u16, "Stalker"), (1972, "Solaris"), (1975, "Mirror")] {
///     sorter.push(&year, title)?;
/// }
/// let mut sorted = sorter.finish()?;
/// let (year, title) = sorted.next()?.unwrap();
/// assert_eq!((decode::<u16>(year)?, title), (1972, &b"Solaris"[..]));
/// # Ok::<(), extsort_mr::Error>(())
/// ```
pub struct Sorter {
    /// `None` only after a failed spill or merge.
    spiller: Option<Spiller>,
    options: SorterBuilder,
    store: Arc<Store>,
    scratch: (Vec<u8>, Vec<u8>),
    reservation: Reservation,
}

/// The options of a [`Sorter`].
#[derive(Clone)]
pub struct SorterBuilder {
    memory: usize,
    budget: Option<Budget>,
    tmp: ScratchDirs,
    compress: bool,
    scratch: Option<Scratch>,
    keys: Keys,
    buffer_limit: usize,
    fan_in_limit: usize,
}

impl SorterBuilder {
    /// Holds at most `bytes`: 64 MiB by default, and at least 1 MiB. A record may be an eighth of it.
    pub fn memory(self, bytes: usize) -> Self {
        Self { memory: bytes.max(LEAST_MEMORY), ..self }
    }

    /// Reserves its memory from `budget`, until the sorted records are dropped.
    pub fn budget(self, budget: &Budget) -> Self {
        Self { budget: Some(budget.clone()), ..self }
    }

    /// Spills to `dir`, not to `$TMPDIR` or `/var/tmp`.
    pub fn tmp(self, dir: impl Into<PathBuf>) -> Self {
        self.tmp_dirs([dir])
    }

    /// Spreads what it spills evenly over `dirs`, if there are any.
    pub fn tmp_dirs(self, dirs: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        Self { tmp: self.tmp.replaced_by(dirs), ..self }
    }

    /// Whether runs are compressed with LZ4.
    pub fn compress(self, compress: bool) -> Self {
        Self { compress, ..self }
    }

    /// Orders keys by `compare`, not by their bytes. An [encoding](crate::codec) is much faster.
    pub fn comparator(
        mut self,
        compare: impl Fn(&[u8], &[u8]) -> Ordering + Send + Sync + 'static,
    ) -> Self {
        self.keys.comparator = Some(Arc::new(compare));
        self
    }

    /// Gives one record for each key. `combine(key, value, next)` folds the key's next value into
    /// its value so far. It must be associative. A value that outgrows a record's limit is refused.
    pub fn combiner(
        mut self,
        combine: impl Fn(&[u8], &mut Vec<u8>, &[u8]) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        self.keys.combiner = Some(Arc::new(combine));
        self
    }

    /// Spills to an engine's scratch space.
    pub(crate) fn scratch(self, scratch: Scratch) -> Self {
        Self { scratch: Some(scratch), ..self }
    }

    /// Spills at `buffer_limit` bytes, and merges `fan_in_limit` runs at a time, even if there is
    /// memory for more.
    #[doc(hidden)]
    pub fn limits(self, buffer_limit: usize, fan_in_limit: usize) -> Self {
        Self { buffer_limit, fan_in_limit, ..self }
    }

    /// An empty sorter.
    pub fn build(mut self) -> Result<Sorter> {
        if let Some(combine) = self.keys.combiner.take() {
            let largest = Share::RECORD.of(self.memory).min(LARGEST_PAIR);
            self.keys.combiner = Some(Arc::new(move |key, value, next| {
                combine(key, value, next)?;
                match key.len() + value.len() {
                    len if len > largest => Err(too_large("a combined value", len, Share::RECORD)),
                    _ => Ok(()),
                }
            }));
        }
        let budget = self.budget.clone().unwrap_or_else(|| Budget::new(self.memory));
        let reservation = budget.reserve("a sorter", self.memory)?;
        let own = || Scratch::new(Disk::default(), &self.tmp, self.compress);
        let store = self.scratch.clone().unwrap_or_else(own).store(0)?;
        let spiller = Some(self.spiller(&store)?);
        Ok(Sorter { spiller, options: self, store, scratch: Default::default(), reservation })
    }

    /// What is left for the buffer or the merge, beside the writer and the list of runs.
    fn working_memory(&self) -> usize {
        self.memory - RunWriter::MEMORY.min(self.memory / 2) - self.memory / 32
    }

    fn spiller(&self, store: &Arc<Store>) -> Result<Spiller> {
        // An eighth stays free for the copy of a record that an encoding or a combiner makes.
        let bytes = (self.working_memory() - Share::RECORD.of(self.memory)).min(self.buffer_limit);
        Spiller::new(store.clone(), self.keys.clone(), bytes, bytes)
    }
}

impl Sorter {
    /// The options, at their defaults.
    pub fn builder() -> SorterBuilder {
        SorterBuilder {
            memory: 64 << 20,
            budget: None,
            tmp: ScratchDirs::default(),
            compress: false,
            scratch: None,
            keys: Keys::default(),
            buffer_limit: usize::MAX,
            fan_in_limit: usize::MAX,
        }
    }

    /// Adds a record. Bytes and strings are stored as they are.
    #[inline]
    pub fn push(
        &mut self,
        key: &(impl Encode + ?Sized),
        value: &(impl Encode + ?Sized),
    ) -> Result<()> {
        let (key, value) =
            (key.as_encoded(&mut self.scratch.0), value.as_encoded(&mut self.scratch.1));
        let (len, memory) = (key.len() + value.len(), self.options.memory);
        if len > Share::RECORD.of(memory).min(LARGEST_PAIR) {
            return Err(too_large("a record", len, Share::RECORD));
        }
        let spiller = self.spiller.as_mut().ok_or_else(failed)?;
        if let Err(error) = spiller.push(key, value) {
            self.spiller = None;
            return Err(error);
        }
        // Even the list of runs may not grow for ever.
        if spiller.runs().len() * size_of::<Run>() > memory / 64 {
            let runs = self.merge_down()?;
            self.spiller.insert(self.options.spiller(&self.store)?).runs().extend(runs);
        }
        Ok(())
    }

    /// The records in order. If they all fit in memory, they never touch the disk.
    pub fn finish(mut self) -> Result<Sorted> {
        let keys = self.options.keys.clone();
        let source = match self.spiller.take_if(|spiller| spiller.runs().is_empty()) {
            Some(spiller) => SortedSource::Buffer(Combined::new(spiller.into_sorted(), &keys)),
            None => {
                SortedSource::Runs(Combined::new(Merge::of(&self.merge_down()?, &keys)?, &keys))
            }
        };
        Ok(Sorted { source, _reservation: self.reservation })
    }

    /// Gives up the buffer, and merges until one merge can hold the runs and their list has room.
    fn merge_down(&mut self) -> Result<Vec<Run>> {
        let mut spiller = self.spiller.take().ok_or_else(failed)?;
        spiller.spill()?;
        let (mut runs, (_, run_bytes)) = (std::mem::take(spiller.runs()), spiller.fill());
        drop(spiller);
        let SorterBuilder { keys, memory, fan_in_limit, .. } = &self.options;
        let fan_in = (memory / 128 / size_of::<Run>()).min(*fan_in_limit);
        let (bytes, combines) = (self.options.working_memory(), keys.combiner.is_some());
        let capacity = Capacity { bytes, fan_in, combines };
        merge_down(&mut runs, |runs| {
            if capacity.holds(runs) {
                return Ok(None);
            }
            // The smallest runs are the latest, so those are the ones to merge.
            let groups = capacity.plan_pass(&Vec::from_iter(runs.iter().rev().cloned()), capacity);
            if groups.is_empty() {
                return Err(Error::memory("merging the combined values", memory * 2));
            }
            let merge = |group: Range<usize>| {
                let group = runs.len() - group.end..runs.len() - group.start;
                let (parts, store) = (&runs[group.clone()], &self.store);
                Ok((
                    group,
                    merge_group(parts, keys, run_bytes, |merge| merge, |write| write(store))?,
                ))
            };
            groups.into_iter().map(merge).collect::<Result<_>>().map(Some)
        })?;
        Ok(runs)
    }
}

fn failed() -> Error {
    Error::invalid("the sorter has failed and lost its records")
}

/// A [`Sorter`]'s records, in order.
pub struct Sorted {
    source: SortedSource,
    _reservation: Reservation,
}

enum SortedSource {
    Buffer(Combined<Buffer>),
    Runs(Combined<Merge>),
}

impl Sorted {
    /// Lends the next key and value. [`into_iter`](Self::into_iter) gives owned ones instead.
    #[expect(clippy::should_implement_trait, reason = "an `Iterator` cannot lend")]
    #[inline]
    pub fn next(&mut self) -> Result<Option<(&[u8], &[u8])>> {
        match &mut self.source {
            SortedSource::Buffer(records) => records.next(),
            SortedSource::Runs(records) => records.next(),
        }
    }
}

impl IntoIterator for Sorted {
    type Item = Result<(Vec<u8>, Vec<u8>)>;
    type IntoIter = IntoIter;

    fn into_iter(self) -> IntoIter {
        IntoIter(Some(self))
    }
}

/// A [`Sorter`]'s records as owned keys and values. It ends after an error.
pub struct IntoIter(Option<Sorted>);

impl Iterator for IntoIter {
    type Item = Result<(Vec<u8>, Vec<u8>)>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = self.0.as_mut()?.next().transpose();
        let next = next.map(|record| record.map(|(key, value)| (key.to_vec(), value.to_vec())));
        self.0.take_if(|_| !matches!(next, Some(Ok(_))));
        next
    }
}
