//! What a mapper is that writes bytes.

use std::io::Write;

use crate::Result;
use crate::mapreduce::{Position, Record, Tally};

/// Turns each record into any number of bytes. Each worker has one, and gives it whole chunks.
pub(crate) trait ByteMapper {
    /// Maps the record at `position`. Its bytes are never cut between two parts.
    fn map(&mut self, record: Record<'_>, position: Position, out: &mut impl Write) -> Result<()>;

    /// Follows each chunk, which had so many records.
    fn end_chunk(&mut self, _records: u32, _tally: &mut Tally) {}
}
