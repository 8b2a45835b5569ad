//! Merge joins: stages that look keys up in a sorted dataset while they read their own input.

use crate::Result;
use crate::codec::Decode;
use crate::mapreduce::{Cursor, Dataset, Emitter, Job, Key, Reducer, Shuffle, Values};

/// Maps each pair of `input` with a cursor on `side`. The keys that `map` asks for should ascend.
pub(super) fn map_beside<A: Decode, B: Decode, S, T, K, V>(
    job: &Job<K, V>,
    input: &Dataset<A, B>,
    side: &Dataset<S, T>,
    map: impl Fn((A, B), &mut Cursor<'_, S, T>, &mut Emitter<K, V>) -> Result<()> + Sync,
) -> Result<Shuffle<K, V>> {
    job.clone().beside(side).map(input, |_| {
        let (map, mut cursor) = (&map, side.read()?);
        Ok(move |pair: (A, B), out: &mut Emitter<K, V>| map(pair, &mut cursor, out))
    })
}

/// Reduces each group with a cursor on `side`. The shuffle's job must have been told of the cursor
/// with [`Job::beside`].
pub(super) fn collect_beside<K: Decode, V, S, T, A, B>(
    shuffle: &Shuffle<K, V>,
    side: &Dataset<S, T>,
    reduce: impl Fn(K, &mut Values<'_, V>, &mut Cursor<'_, S, T>, &mut Emitter<A, B>) -> Result<()>
    + Sync,
) -> Result<Dataset<A, B>> {
    shuffle.collect(|| WithCursor { side, cursor: None, reduce: &reduce })
}

struct WithCursor<'a, S, T, F> {
    side: &'a Dataset<S, T>,
    /// Opened at the first group, where an error can be returned.
    cursor: Option<Cursor<'a, S, T>>,
    reduce: F,
}

impl<K: Decode, V, S, T, A, B, F> Reducer<K, V, (A, B)> for WithCursor<'_, S, T, F>
where
    F: Fn(K, &mut Values<'_, V>, &mut Cursor<'_, S, T>, &mut Emitter<A, B>) -> Result<()>,
{
    const INDEPENDENT: bool = true;

    fn reduce(
        &mut self,
        key: Key<'_, K>,
        values: &mut Values<'_, V>,
        out: &mut Emitter<A, B>,
    ) -> Result<()> {
        let cursor = match &mut self.cursor {
            Some(cursor) => cursor,
            none => none.insert(self.side.read()?),
        };
        (self.reduce)(key.decode()?, values, cursor, out)
    }
}

/// The values that are left, without those that equal the one before.
pub(super) fn each_once<V: Decode + Copy + PartialEq>(
    values: &mut Values<'_, V>,
) -> impl Iterator<Item = Result<V>> {
    let mut last = None;
    values
        .iter()
        .filter(move |value| !value.as_ref().is_ok_and(|it| last.replace(*it) == Some(*it)))
}
