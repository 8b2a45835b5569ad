//! A reduce task: a partition through the reducer and into its part.

use super::context::Context;
use super::filter::Filter;
use super::task::StreamTask;
use super::{aggregate, shuffle};
use crate::Result;
use crate::codec::Decode;
use crate::mapreduce::{Key, Output, Reducer, Values};

/// Feeds a partition to the user's reducer, which starts with the first record: as in Hadoop, an
/// empty partition gives an empty part.
pub(super) struct CommandReducer<'a> {
    context: &'a Context<'a>,
    filter: Option<Filter<'a>>,
}

impl<'a> CommandReducer<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        Self { context, filter: None }
    }

    fn feed(&mut self, values: &mut Values<'_>, out: &mut Output<'_>) -> Result<()> {
        let context = self.context;
        let task = StreamTask { context, is_map: false, number: out.partition() as u64 };
        let mut line = |line: &[u8]| put_line(context, line, out);
        while let Some((key, value)) = values.next_pair()? {
            let filter = match &mut self.filter {
                Some(filter) => filter,
                none => none.insert(Filter::start(task, context.plan.reducer.as_ref())?),
            };
            let (key, value) = shuffle::decode(context.plan, key, value);
            if !filter.feed_pair(key, value, &mut line)? {
                break;
            }
        }
        Ok(())
    }
}

impl Reducer for CommandReducer<'_> {
    const UNGROUPED: bool = true;

    fn reduce(&mut self, _: Key<'_>, values: &mut Values<'_>, out: &mut Output<'_>) -> Result<()> {
        self.context.watch(self.feed(values, out))
    }

    fn cleanup(&mut self, out: &mut Output<'_>) -> Result<()> {
        let (context, Some(filter)) = (self.context, self.filter.take()) else { return Ok(()) };
        context.watch(filter.finish(&mut |line: &[u8]| put_line(context, line, out)))
    }
}

/// Writes the records themselves, for a job whose reducer is the identity or that has none.
pub(super) struct IdentityReducer<'a>(pub &'a Context<'a>);

impl Reducer for IdentityReducer<'_> {
    const INDEPENDENT: bool = true;
    const UNGROUPED: bool = true;

    fn reduce(&mut self, _: Key<'_>, values: &mut Values<'_>, out: &mut Output<'_>) -> Result<()> {
        while let Some((key, value)) = values.next_pair()? {
            if self.0.plan.reducers == 0 {
                out.put(value).and_then(|()| out.put(b"\n"))?;
            } else {
                put_pair(self.0, shuffle::decode(self.0.plan, key, value), out)?;
            }
        }
        Ok(())
    }
}

pub(super) struct AggregateReducer<'a>(pub &'a Context<'a>);

impl Reducer for AggregateReducer<'_> {
    const INDEPENDENT: bool = true;

    fn reduce(
        &mut self,
        key: Key<'_>,
        values: &mut Values<'_>,
        out: &mut Output<'_>,
    ) -> Result<()> {
        let key = Vec::<u8>::decode(&mut &key[shuffle::NUMBER..])?;
        let (name, result) = aggregate::reduce(&key, values)?;
        put_pair(self.0, (name, &result), out)
    }
}

#[inline]
fn put_line(context: &Context<'_>, line: &[u8], out: &mut Output<'_>) -> Result<()> {
    put_pair(context, context.plan.reduce_key.split(line), out)
}

#[inline]
fn put_pair(
    context: &Context<'_>,
    (key, value): (&[u8], &[u8]),
    out: &mut Output<'_>,
) -> Result<()> {
    [key, &context.plan.output_separator, value, b"\n"].iter().try_for_each(|piece| out.put(piece))
}
