//! Where a record is in a stage's input.

use crate::Result;
use crate::codec::{Compact, Decode, Encode};

/// A chunk's number is its split's, followed by this many bits for its place in the split.
pub(super) const CHUNK_BITS: u32 = 28;

/// The number of a split's first chunk.
pub(super) fn first_chunk(split: u64) -> u64 {
    split << CHUNK_BITS
}

/// A chunk's number as its split's and its place there, which are both small.
#[inline(always)]
pub(crate) fn split_chunk(chunk: u64) -> [u64; 2] {
    [chunk >> CHUNK_BITS, chunk % first_chunk(1)]
}

/// The reverse of [`split_chunk`].
#[inline(always)]
pub(crate) fn join_chunk([split, place]: [u64; 2]) -> u64 {
    first_chunk(split) | place
}

/// Names a record of an input, in a few bytes that sort in input order.
///
/// It does not depend on the cap or the threads, so a later stage that reads the same input meets
/// each record at the same position. Unlike a record's number, it is known without counting all
/// that comes before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// The record's chunk. These numbers ascend, with gaps.
    pub chunk: u64,
    /// The record's place in its chunk, from 0.
    pub record: u32,
}

impl Position {
    /// The number of the record's split.
    pub(crate) fn split(self) -> u64 {
        self.chunk >> CHUNK_BITS
    }

    /// A position in the same split that stands for a record's `number`, whatever chunk it is in.
    #[cfg(feature = "jobs")]
    #[inline]
    pub(crate) fn with_number(self, number: u64) -> Self {
        Self { chunk: first_chunk(self.split()) | number >> 32, record: number as u32 }
    }
}

impl Encode for Position {
    #[inline(always)]
    fn encode(&self, out: &mut Vec<u8>) {
        let [split, chunk] = split_chunk(self.chunk);
        (Compact(split), Compact(chunk), Compact(self.record.into())).encode(out);
    }
}

impl Decode for Position {
    #[inline(always)]
    fn decode(bytes: &mut &[u8]) -> Result<Self> {
        let (Compact(split), Compact(chunk), Compact(record)) = Decode::decode(bytes)?;
        Ok(Self { chunk: join_chunk([split, chunk]), record: record as u32 })
    }
}
