//! What a reducer is, and how groups reach it.

use std::marker::PhantomData;

use super::output::Output;
use crate::Result;
use crate::codec::{Decode, decode};
use crate::mapreduce::stage::Stage;
use crate::mapreduce::workers::WatchedMerge;
use crate::mapreduce::{Emitter, Holds, Key, Untyped};
use crate::sort::Records;

/// Turns each group of values `V` under a key `K` into bytes. A reducer that makes a
/// [`Dataset<A, B>`](crate::mapreduce::Dataset) has `(A, B)` for `O`, and writes to an [`Emitter`].
///
/// A fragment of output may be stored and used later, or made twice. So a reducer should have no
/// effect but through its output.
#[expect(unused_variables, reason = "the names are documentation")]
pub trait Reducer<K = Untyped, V = Untyped, O: ReducerOutput = Untyped> {
    /// Whether no group's output depends on another's. A partition is then cut into ranges that are
    /// reduced in parallel, each between a setup and a cleanup of its own.
    const INDEPENDENT: bool = false;

    /// Whether [`reduce`](Self::reduce) is called once for each partition or range, not for each
    /// group. Its key is then empty, and [`Values::next_pair`] gives the whole keys.
    const UNGROUPED: bool = false;

    /// Starts a partition, even an empty one.
    fn setup(&mut self, out: &mut O::Out<'_>) -> Result<()> {
        Ok(())
    }

    /// Reduces one group. Groups come in the order of their keys, and values that are left unread
    /// are skipped.
    fn reduce(
        &mut self,
        key: Key<'_, K>,
        values: &mut Values<'_, V>,
        out: &mut O::Out<'_>,
    ) -> Result<()>;

    /// Ends a partition.
    fn cleanup(&mut self, out: &mut O::Out<'_>) -> Result<()> {
        Ok(())
    }
}

/// A closure that cannot change what it captures has independent groups.
impl<K, V, O: ReducerOutput, F> Reducer<K, V, O> for F
where
    F: Fn(Key<'_, K>, &mut Values<'_, V>, &mut O::Out<'_>) -> Result<()>,
{
    const INDEPENDENT: bool = true;

    #[inline]
    fn reduce(
        &mut self,
        key: Key<'_, K>,
        values: &mut Values<'_, V>,
        out: &mut O::Out<'_>,
    ) -> Result<()> {
        self(key, values, out)
    }
}

/// What a reducer writes to: an [`Output`] for [`Untyped`], and an [`Emitter`] for `(K, V)`.
pub trait ReducerOutput {
    /// The output, or the emitter.
    type Out<'a>;
}

impl ReducerOutput for Untyped {
    type Out<'a> = Output<'a>;
}

impl<K, V> ReducerOutput for (K, V) {
    type Out<'a> = Emitter<K, V>;
}

/// A group's values, lent one at a time from the merge: in the order of their secondary keys, and
/// then of the input.
pub struct Values<'a, V = Untyped> {
    merge: &'a mut WatchedMerge,
    /// The group's key, after its partition's number. With `None`, all records belong.
    group: Option<&'a [u8]>,
    /// Whether the group is all of a key, or only its start.
    whole_key: bool,
    /// Where the secondary key starts.
    secondary: usize,
    /// Whether the secondary key is the value.
    sorts_values: bool,
    state: GroupState,
    types: PhantomData<fn() -> V>,
}

#[derive(Clone, Copy, PartialEq)]
enum GroupState {
    /// The merge is at the group's first record.
    Fresh,
    /// The merge is at a record that has been lent.
    Lent,
    /// The merge is at the next group's first record.
    Next,
    Ended,
}

impl<V> Values<'_, V> {
    /// The next value.
    #[expect(clippy::should_implement_trait, reason = "an `Iterator` cannot lend")]
    #[inline]
    pub fn next(&mut self) -> Result<Option<&[u8]>> {
        let in_key = self.sorts_values;
        Ok(self.next_pair()?.map(|(secondary, value)| if in_key { secondary } else { value }))
    }

    /// The next value, decoded.
    #[inline]
    pub fn next_as<T: Decode>(&mut self) -> Result<Option<T>>
    where
        V: Holds<T>,
    {
        self.next()?.map(decode).transpose()
    }

    /// The values that are left, decoded.
    #[inline]
    pub fn iter<T: Decode>(&mut self) -> impl Iterator<Item = Result<T>>
    where
        V: Holds<T>,
    {
        std::iter::from_fn(|| self.next_as().transpose())
    }

    /// The next secondary key and its value.
    #[inline(always)]
    pub fn next_pair(&mut self) -> Result<Option<(&[u8], &[u8])>> {
        self.state = match self.state {
            GroupState::Fresh => GroupState::Lent,
            GroupState::Lent if !self.merge.advance()? => GroupState::Ended,
            GroupState::Lent if !self.belongs() => GroupState::Next,
            state => state,
        };
        Ok((self.state == GroupState::Lent).then(|| {
            let (key, value) = self.merge.current();
            (&key[self.secondary..], value)
        }))
    }

    #[inline(always)]
    fn belongs(&self) -> bool {
        let Some(group) = self.group else { return true };
        let (key, _) = self.merge.current();
        // The merge usually knows already that the key starts like the one before.
        (!self.whole_key || key.len() == group.len())
            && (self.merge.shared() >= group.len() || key.starts_with(group))
    }
}

/// Takes `reducer` through the records of one range.
pub(super) fn reduce_range<K, V, O: ReducerOutput, R: Reducer<K, V, O>>(
    reducer: &mut R,
    merge: &mut WatchedMerge,
    stage: &Stage,
    out: &mut O::Out<'_>,
) -> Result<()> {
    // Each key starts with `width` bytes of its partition's number.
    let (keys, width) = (stage.sort_keys(), stage.partitioning.width());
    reducer.setup(out)?;
    let (mut found, mut group) = (merge.advance()?, Vec::new());
    let whole_key = keys.group_len.is_none();
    while found {
        let (key, _) = merge.current();
        (if R::UNGROUPED { &key[..width] } else { keys.group(key) }).clone_into(&mut group);
        let mut values = Values {
            merge,
            group: (!R::UNGROUPED).then_some(&group),
            whole_key,
            secondary: group.len(),
            sorts_values: stage.sorts_values,
            state: GroupState::Fresh,
            types: PhantomData,
        };
        reducer.reduce(Key::new(&group[width..], !whole_key), &mut values, out)?;
        while !R::UNGROUPED && values.next_pair()?.is_some() {}
        found = values.state == GroupState::Next;
    }
    reducer.cleanup(out)
}
