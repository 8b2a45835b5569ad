//! The second reading: the records that stay.

use std::io::Write;

use super::context::Dedup;
use super::marks::{MarkReader, Marks};
use crate::Result;
use crate::corpus::{RecordEncoder, RecordWriter, Skip, Unparsed};
use crate::mapreduce::{ByteMapper, CHUNK_BYTES, Position, Record, Reread, Tally};

pub(super) const KEPT: &str = "kept_records";
pub(super) const REMOVED: &str = "removed_records";

pub(super) fn write_survivors(
    dedup: &Dedup<'_>,
    marks: &Marks,
    writer: RecordWriter<'_>,
) -> Result<()> {
    let encoder = &writer.encoder();
    let skip = if encoder.copies() == 0 { Skip::LinesAndJson } else { Skip::Nothing };
    let job = dedup.job.clone().beside(&marks.words).record_copies(encoder.copies());
    writer.map(&job, &Reread(&Unparsed(dedup.input, skip)), || {
        Ok(Filter { marks: marks.read()?, encoder, spare: Vec::new(), kept: 0 })
    })
}

struct Filter<'a> {
    marks: MarkReader<'a>,
    encoder: &'a RecordEncoder,
    spare: Vec<u8>,
    /// How many of the chunk's records have stayed.
    kept: u32,
}

impl ByteMapper for Filter<'_> {
    #[inline]
    fn map(&mut self, record: Record<'_>, position: Position, out: &mut impl Write) -> Result<()> {
        if !self.marks.stays(position)? {
            return Ok(());
        }
        self.kept += 1;
        let encoded = match record.format() {
            Some(_) => self.encoder.encode(&record, &mut self.spare)?,
            None => record.data,
        };
        self.encoder.write(encoded, out)
    }

    fn end_chunk(&mut self, records: u32, tally: &mut Tally) {
        let kept = std::mem::take(&mut self.kept);
        tally.count(KEPT, kept.into());
        tally.count(REMOVED, (records - kept).into());
        self.spare.clear();
        self.spare.shrink_to(CHUNK_BYTES);
    }
}
