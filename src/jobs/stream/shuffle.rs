//! How a mapper's key and value become a record of the engine, and come back.
//!
//! | Order | Key | Value |
//! |---|---|---|
//! | Bytes | key | value |
//! | Fields | partition, encoded fields | key's length, key, value |
//! | Aggregate | partition, key, secondary key | operation, operand |
//! | Unsorted | part | the line |

use super::aggregate;
use super::hash::Hash;
use super::lines::STEP;
use super::plan::{StreamOrder, StreamPlan};
use super::task::StreamTask;
use crate::codec::{Decode, varint};
use crate::mapreduce::{Emitter, Input, Job, Key, Partitioner};
use crate::{Error, Result};

/// The bytes of a partition's number in front of a key. They are 0 under `--total-order`.
pub(super) const NUMBER: usize = size_of::<u16>();

/// Past this many splits, those of a job without reducers share parts.
const MOST_PARTS: u64 = 1 << 16;

/// Sets `job` up to sort and partition as `plan` says.
pub(super) fn configure(mut job: Job, plan: &StreamPlan, splits: u64) -> Job {
    if matches!(plan.order, StreamOrder::Aggregate) {
        let group = |key: &[u8]| {
            key.get(NUMBER..).and_then(Vec::<u8>::encoded_len).map_or(key.len(), |len| NUMBER + len)
        };
        job = job.group_by_prefix(group).combine_bytes(aggregate::combine);
    }
    match (&plan.order, &plan.hash) {
        (StreamOrder::Unsorted, _) => {
            job.partition_by(ByNumber(splits.clamp(1, MOST_PARTS) as usize))
        }
        (_, None) => job.total_order(plan.reducers),
        _ if plan.reducers == 1 => job,
        (StreamOrder::Bytes, Some(hash)) => job.partition_by(ByHash(hash.clone(), plan.reducers)),
        _ => job.partition_by(ByNumber(plan.reducers)),
    }
}

struct ByHash(Hash, usize);

impl Partitioner for ByHash {
    fn partitions(&self) -> usize {
        self.1
    }

    fn partition(&self, key: Key<'_>) -> Result<usize> {
        Ok(self.0.partition(&key, self.1))
    }
}

/// For keys from which the hash cannot be had, so that the mapper has put it in front.
struct ByNumber(usize);

impl Partitioner for ByNumber {
    fn partitions(&self) -> usize {
        self.0
    }

    fn partition(&self, key: Key<'_>) -> Result<usize> {
        Ok(key.first_chunk().map_or(0, |number| u16::from_be_bytes(*number).into()))
    }
}

/// The cap as a multiple of the longest line. A line and its copies may take a quarter of the cap.
pub(super) fn line_share(plan: &StreamPlan) -> usize {
    let decoded = if matches!(plan.hash, Some(Hash::Fields(_) | Hash::Utf16)) { 3 } else { 0 };
    let encoded = match &plan.order {
        StreamOrder::Bytes | StreamOrder::Unsorted => 1,
        StreamOrder::Fields(fields) => 1 + 2 * fields.copies(),
        StreamOrder::Aggregate => 5,
    };
    4 * (1 + decoded + encoded)
}

/// Encodes the records of one task.
pub(super) struct Encoder<'a> {
    task: StreamTask<'a>,
    key: Vec<u8>,
    value: Vec<u8>,
}

impl<'a> Encoder<'a> {
    pub fn new(task: StreamTask<'a>) -> Self {
        Self { task, key: Vec::new(), value: Vec::new() }
    }

    /// Calls `take` with the record for a mapper's `key` and `value`.
    #[inline]
    pub fn encode(
        &mut self,
        key: &[u8],
        value: &[u8],
        take: impl FnOnce(&[u8], &[u8]) -> Result<()>,
    ) -> Result<()> {
        let StreamTask { context, number: split, .. } = self.task;
        let partition = match (&context.plan.order, &context.plan.hash) {
            (StreamOrder::Bytes, _) => return take(key, value),
            (StreamOrder::Unsorted, _) => {
                (split * MOST_PARTS / context.inputs.splits().max(MOST_PARTS)) as usize
            }
            (_, Some(hash)) if context.plan.reducers > 1 => {
                hash.partition(key, context.plan.reducers)
            }
            _ => 0,
        };
        self.key.extend((partition as u16).to_be_bytes());
        match &context.plan.order {
            StreamOrder::Fields(fields) => {
                fields.encode(key, &mut self.key);
                varint::push_bytes(&mut self.value, key);
                self.value.extend_from_slice(value);
            }
            StreamOrder::Aggregate => aggregate::encode(key, value, &mut self.key, &mut self.value)
                .map_err(|why| {
                    Error::job(format!("in the mapper's output for {}, {why}", self.task))
                })?,
            _ => [key, &context.plan.output_separator, value]
                .iter()
                .for_each(|it| self.value.extend_from_slice(it)),
        }
        take(&self.key, &self.value)?;
        for buffer in [&mut self.key, &mut self.value] {
            buffer.clear();
            buffer.shrink_to(STEP);
        }
        Ok(())
    }
}

#[inline]
pub(super) fn emit(key: &[u8], value: &[u8], out: &mut Emitter) -> Result<()> {
    out.emit(key, value)?;
    if key.len() > STEP {
        out.shrink();
    }
    Ok(())
}

/// The key and the value that a mapper wrote, for a reducer or a combiner.
#[inline]
pub(super) fn decode<'r>(
    plan: &StreamPlan,
    key: &'r [u8],
    mut value: &'r [u8],
) -> (&'r [u8], &'r [u8]) {
    match plan.order {
        StreamOrder::Fields(_) => (varint::take_bytes(&mut value).unwrap_or_default(), value),
        _ => (key, value),
    }
}
