//! What a mapper is, and what it is given.

use super::emitter::Emitter;
use crate::Result;
use crate::codec::{Decode, decode};
use crate::io::InputFile;
use crate::mapreduce::{Input, Record, Untyped};

/// Turns records into keys `K` and values `V`. A mapper of a
/// [`Dataset<A, B>`](crate::mapreduce::Dataset) has `(A, B)` for `I`, and is given those pairs.
///
/// Each worker has one mapper, which it takes through many tasks. Where tasks begin and end depends
/// on the cap and the threads, and a finished task is not run again after a resume. So a mapper
/// should carry nothing from one task to the next, and have no effect but through its [`Emitter`].
#[expect(unused_variables, reason = "the names are documentation")]
pub trait Mapper<K = Untyped, V = Untyped, I: MapperInput = Untyped> {
    /// Starts a task.
    fn setup(&mut self, out: &mut Emitter<K, V>) -> Result<()> {
        Ok(())
    }

    /// Maps one [`Record`], or one pair.
    fn map(&mut self, record: I::Item<'_>, out: &mut Emitter<K, V>) -> Result<()>;

    /// Hears that a record of `file` was skipped as too large for this cap.
    #[doc(hidden)]
    fn oversized(&mut self, file: InputFile<'_>, out: &mut Emitter<K, V>) -> Result<()> {
        Ok(())
    }

    /// Sees the next lines, from `offset` on in a file that may grow, before they are parsed.
    #[doc(hidden)]
    fn raw_lines(
        &mut self,
        file: InputFile<'_>,
        offset: u64,
        lines: &[u8],
        out: &mut Emitter<K, V>,
    ) -> Result<()> {
        Ok(())
    }

    /// Follows each chunk, about every 256 KiB of input, at places that depend on the input alone.
    /// A mapper that gathers records returns `true` when it is nearly full, to end the task here.
    fn end_chunk(&mut self, out: &mut Emitter<K, V>) -> Result<bool> {
        Ok(false)
    }

    /// Ends a task: the time to emit what has been gathered.
    fn cleanup(&mut self, out: &mut Emitter<K, V>) -> Result<()> {
        Ok(())
    }
}

impl<K, V, I: MapperInput, F> Mapper<K, V, I> for F
where
    F: FnMut(I::Item<'_>, &mut Emitter<K, V>) -> Result<()>,
{
    #[inline]
    fn map(&mut self, record: I::Item<'_>, out: &mut Emitter<K, V>) -> Result<()> {
        self(record, out)
    }
}

/// What a mapper is given: a [`Record`] for [`Untyped`], and a decoded pair for `(K, V)`.
pub trait MapperInput {
    /// The record, or the pair.
    type Item<'a>;

    #[doc(hidden)]
    fn item(record: Record<'_>) -> Result<Self::Item<'_>>;
}

impl MapperInput for Untyped {
    type Item<'a> = Record<'a>;

    #[inline(always)]
    fn item(record: Record<'_>) -> Result<Record<'_>> {
        Ok(record)
    }
}

/// A dataset's pair travels as a record whose id is the key.
impl<K: Decode, V: Decode> MapperInput for (K, V) {
    type Item<'a> = (K, V);

    #[inline(always)]
    fn item(record: Record<'_>) -> Result<(K, V)> {
        Ok((decode(record.id)?, decode(record.data)?))
    }
}

/// What a stage can read: any [`Input`], or an earlier stage's [`Dataset`](crate::mapreduce::Dataset).
pub trait StageInput {
    /// What its mappers are given.
    type Items: MapperInput;

    #[doc(hidden)]
    fn records(&self) -> &impl Input;
}

impl<I: Input> StageInput for I {
    type Items = Untyped;

    fn records(&self) -> &impl Input {
        self
    }
}
