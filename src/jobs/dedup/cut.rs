//! The last reading of a job on passages: each record without its repeats, or with a list of them.

use std::io::Write;
use std::ops::Range;

use super::context::Dedup;
use super::filter::{KEPT, REMOVED};
use super::text::{Cutter, Joiner};
use crate::corpus::{Editor, Field, Kept, RecordWriter};
use crate::io::capped::Capped;
use crate::mapreduce::{CHUNK_BYTES, Job, Position, Record, Reread, Tally};
use crate::memory::Share;
use crate::size::Size;
use crate::value::Value;
use crate::{Error, Result};

pub(super) const CUT_BYTES: &str = "cut_bytes";
pub(super) const CHANGED: &str = "changed_records";

/// The copies of a record that a worker holds: what is left of its text, and the encoder's.
pub(super) fn copies(writer: &RecordWriter<'_>) -> usize {
    1 + writer.encoder().copies_of_edited()
}

/// `job` must have room for what each worker's `cutter` reads.
pub(super) fn write<C: Cutter>(
    dedup: &Dedup<'_>,
    job: Job,
    writer: RecordWriter<'_>,
    cutter: impl Fn() -> Result<C> + Sync,
) -> Result<()> {
    let job = job.record_copies(copies(&writer));
    writer.edit(&job, &Reread(dedup.input), || {
        Ok(TextEditor {
            cutter: cutter()?,
            mark: dedup.options.mark.as_deref().map(Field::new),
            longest_list: Share::RECORD.of(dedup.engine.budget().cap()),
            value: Vec::new(),
            counts: Counts::default(),
        })
    })
}

struct TextEditor<C> {
    cutter: C,
    mark: Option<Field>,
    longest_list: usize,
    /// What is left of the text, or the list of its cuts as JSON.
    value: Vec<u8>,
    counts: Counts,
}

/// The figures of the current chunk.
#[derive(Default)]
struct Counts {
    cut_bytes: u64,
    changed: u64,
    removed: u64,
}

impl Counts {
    fn add(&mut self, cut_bytes: usize) {
        self.cut_bytes += cut_bytes as u64;
        self.changed += u64::from(cut_bytes > 0);
    }
}

impl<C: Cutter> Editor for TextEditor<C> {
    fn edit(&mut self, record: Record<'_>, position: Position, out: &mut Kept<'_>) -> Result<()> {
        let Self { cutter, value, counts, .. } = self;
        if let Some(field) = &self.mark {
            let mut list = Capped::new(value, self.longest_list);
            counts.add(list_cuts(cutter, record.data, position, &mut list)?);
            let list = list.finish().map_err(|len| {
                let what = record.error(format_args!("a list of cuts of {}", Size(len as u64)));
                Error::memory(what, Share::RECORD.cap_for(len))
            })?;
            return out.keep_with(&record, field, &Value::of_json(list));
        }

        let (text, mut copied) = (record.data, 0);
        value.clear();
        value.reserve_exact(text.len());
        cutter.cut(text, position, |cut| {
            value.extend_from_slice(&text[copied..cut.start]);
            copied = cut.end;
            Ok(())
        })?;
        let Some(field) = record.text_field().filter(|_| copied > 0) else {
            return out.keep(&record);
        };
        value.extend_from_slice(&text[copied..]);
        counts.add(text.len() - value.len());
        if value.iter().all(|byte| b" \t\r\n".contains(byte)) {
            counts.removed += 1;
            return Ok(());
        }
        out.keep_with(&record, field, &Value::Text(value[..].into()))
    }

    fn end_chunk(&mut self, records: u32, tally: &mut Tally) {
        let Counts { cut_bytes, changed, removed } = std::mem::take(&mut self.counts);
        tally.count(CUT_BYTES, cut_bytes);
        tally.count(CHANGED, changed);
        tally.count(REMOVED, removed);
        tally.count(KEPT, u64::from(records) - removed);
        self.value.clear();
        self.value.shrink_to(2 * CHUNK_BYTES);
    }
}

/// Writes the cuts of `text` as `[[start,end],...]`, with those that touch joined. Returns their bytes.
fn list_cuts(
    cutter: &mut impl Cutter,
    text: &[u8],
    position: Position,
    out: &mut impl Write,
) -> Result<usize> {
    let (mut joiner, mut bytes) = (Joiner::default(), 0);
    out.write_all(b"[")?;
    let mut write = |cut: Range<usize>| {
        let comma = if bytes > 0 { "," } else { "" };
        bytes += cut.len();
        Ok(write!(out, "{comma}[{},{}]", cut.start, cut.end)?)
    };
    cutter.cut(text, position, |cut| joiner.add(cut).map_or(Ok(()), &mut write))?;
    joiner.finish().map_or(Ok(()), write)?;
    out.write_all(b"]")?;
    Ok(bytes)
}
