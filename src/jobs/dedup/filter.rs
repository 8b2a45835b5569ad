//! The last reading of a job on whole records: those that stay, or all with their marks.

use super::context::Dedup;
use super::document::{Losers, row_position};
use super::groups;
use super::ids::{ids, winners_ids};
use super::marks::{MarkReader, Marks};
use crate::Result;
use crate::corpus::{Editor, Field, Kept, RecordWriter, Skip, Unparsed};
use crate::mapreduce::{Cursor, Position, Record, Reread, Tally};
use crate::value::{Value, write_string};

pub(super) const KEPT: &str = "kept_records";
pub(super) const REMOVED: &str = "removed_records";
pub(super) const MARKED: &str = "marked_records";

/// Writes the records that stay. The marks may be `by_row`, that is at each [`row_position`].
pub(super) fn write_survivors(
    dedup: &Dedup<'_>,
    marks: &Marks,
    by_row: bool,
    writer: RecordWriter<'_>,
) -> Result<()> {
    // Records that are written as they are need not be parsed again.
    let copies = writer.encoder().copies();
    let skip = if copies == 0 { Skip::LinesAndJson } else { Skip::Text };
    let job = dedup.job.clone().beside(&marks.words).record_copies(copies);
    writer.edit(&job, &Reread(&Unparsed(dedup.input, skip)), || {
        Ok(Filter { marks: marks.read()?, by_row, kept: 0 })
    })
}

struct Filter<'a> {
    marks: MarkReader<'a>,
    by_row: bool,
    /// How many of the chunk's records have stayed.
    kept: u32,
}

impl Editor for Filter<'_> {
    #[inline]
    fn edit(&mut self, record: Record<'_>, position: Position, out: &mut Kept<'_>) -> Result<()> {
        let position = if self.by_row { row_position(&record, position) } else { position };
        if !self.marks.stays(position)? {
            return Ok(());
        }
        self.kept += 1;
        out.keep(&record)
    }

    fn end_chunk(&mut self, records: u32, tally: &mut Tally) {
        let kept = std::mem::take(&mut self.kept);
        tally.count(KEPT, kept.into());
        tally.count(REMOVED, (records - kept).into());
    }
}

/// Writes every record with `{"of": ID, "size": N}` in the new `field`.
pub(super) fn write_marked(
    dedup: &Dedup<'_>,
    losers: Losers,
    field: &str,
    writer: RecordWriter<'_>,
) -> Result<()> {
    let sizes = groups::sizes(dedup, &losers)?;
    let winners = winners_ids(dedup, &losers, &ids(dedup, dedup.input)?)?;
    drop(losers);
    let job = dedup.job.clone().beside(&sizes).beside(&winners);
    let job = job.record_copies(writer.encoder().copies().max(1));
    writer.edit(&job, &Reread(&Unparsed(dedup.input, Skip::Text)), || {
        let (sizes, winners) = (sizes.read()?, winners.read()?);
        Ok(Marker { field: Field::new(field), sizes, winners, marked: 0 })
    })
}

struct Marker<'a> {
    field: Field,
    sizes: Cursor<'a, Position, u64>,
    winners: Cursor<'a, Position, Vec<u8>>,
    /// How many of the chunk's records have lost.
    marked: u64,
}

impl Editor for Marker<'_> {
    fn edit(&mut self, record: Record<'_>, position: Position, out: &mut Kept<'_>) -> Result<()> {
        let mut json = b"{\"of\":".to_vec();
        match self.winners.get(&position)? {
            Some(winner) => write_string(&winner, &mut json).map(|()| self.marked += 1)?,
            None => json.extend(b"null"),
        }
        json.extend(format!(",\"size\":{}}}", self.sizes.get(&position)?.unwrap_or(1)).bytes());
        out.keep_with(&record, &self.field, &Value::of_json(&json))
    }

    fn end_chunk(&mut self, records: u32, tally: &mut Tally) {
        tally.count(KEPT, records.into());
        tally.count(MARKED, std::mem::take(&mut self.marked));
    }
}
