//! The stage from records to records, in input order.

use std::io::Write;

use super::writer::RecordWriter;
use crate::Result;
use crate::io::output::records::RecordEncoder;
use crate::io::{Field, no_field};
use crate::mapreduce::{ByteMapper, CHUNK_BYTES, Input, Job, Position, Record, Tally};
use crate::value::Value;

/// Decides what becomes of each record. Each worker has one editor, and gives it whole chunks.
#[expect(unused_variables, reason = "the names are documentation")]
pub trait Editor {
    /// Gives `out` the record at `position`, as it is or with one field changed. A record that
    /// `out` is not given is dropped.
    fn edit(&mut self, record: Record<'_>, position: Position, out: &mut Kept<'_>) -> Result<()>;

    /// Follows each chunk, which had so many `records`: the time to add to the job's counters.
    fn end_chunk(&mut self, records: u32, tally: &mut Tally) {}
}

/// Where an [`Editor`] puts the records that it keeps.
pub struct Kept<'a> {
    encoder: &'a RecordEncoder,
    spare: &'a mut Vec<u8>,
    out: &'a mut dyn Write,
}

impl Kept<'_> {
    /// Writes `record`, or its [selected](super::Options::select) fields.
    #[inline]
    pub fn keep(&mut self, record: &Record<'_>) -> Result<()> {
        self.encoder.encode_to(record, self.spare, &mut self.out)
    }

    /// The same with `value` in `field`, and all else as it was. The record must have that field,
    /// or lack it if it is the one that the job [adds](super::Options::added_field).
    pub fn keep_with(
        &mut self,
        record: &Record<'_>,
        field: &Field,
        value: &Value<'_>,
    ) -> Result<()> {
        match (record.rules().adds(field), record.has(field)?) {
            (true, true) => Err(record.error(format_args!(
                "there is a field {:?} already; give the new one another name",
                field.name()
            ))),
            (false, false) => Err(record.error(no_field(field.name(), &record.field_names()))),
            _ => record.with_field(field, value, |record| self.keep(record)),
        }
    }
}

impl RecordWriter<'_> {
    /// Writes the records of `input` that `edit` keeps, in input order, on all the threads.
    ///
    /// ```
    /// use extsort_mr::corpus::{Corpus, Field, Options, RecordWriter, Value};
    /// use extsort_mr::mapreduce::{Engine, Job};
    ///
    /// # let dir = tempfile::tempdir()?;
    /// # let path = dir.path().join("birds.csv");
    /// # std::fs::write(&path, "id,text\n1,a heron\n2,\n")?;
    /// let (engine, mut out, bytes) = (Engine::new(64 << 20)?, Vec::new(), Field::new("bytes"));
    /// let options = Options::default().whole_records().added_field(bytes.name(), "1");
    /// let birds = Corpus::open(&engine, [path], &options)?;
    /// let writer = RecordWriter::new(&engine, &birds, &mut out)?;
    /// writer.edit_fn(&Job::new(&engine), &birds, |bird, out| match bird.data.len() {
    ///     0 => Ok(()),
    ///     len => out.keep_with(&bird, &bytes, &Value::Integer(len as i128)),
    /// })?;
    /// assert_eq!(out, b"id,text,bytes\n1,a heron,7\n");
    /// # Ok::<(), extsort_mr::Error>(())
    /// ```
    pub fn edit_fn(
        self,
        job: &Job,
        input: &impl Input,
        edit: impl Fn(Record<'_>, &mut Kept<'_>) -> Result<()> + Sync,
    ) -> Result<()> {
        self.edit(job, input, || Ok(Stateless(&edit)))
    }

    /// The same with an [`Editor`] for each worker. `input` is the writer's corpus, or a
    /// [`Reread`](crate::mapreduce::Reread) of it.
    pub fn edit<E: Editor>(
        self,
        job: &Job,
        input: &impl Input,
        editor: impl Fn() -> Result<E> + Sync,
    ) -> Result<()> {
        let encoder = self.encoder();
        let job = job
            .clone()
            .setting("--partitions", self.parts())
            .setting("the output's format", &encoder);
        self.map(&job, input, || {
            Ok(Editing { editor: editor()?, encoder: &encoder, spare: Vec::new() })
        })
    }
}

struct Stateless<F>(F);

impl<F: Fn(Record<'_>, &mut Kept<'_>) -> Result<()>> Editor for Stateless<F> {
    #[inline]
    fn edit(&mut self, record: Record<'_>, _: Position, out: &mut Kept<'_>) -> Result<()> {
        self.0(record, out)
    }
}

struct Editing<'a, E> {
    editor: E,
    encoder: &'a RecordEncoder,
    spare: Vec<u8>,
}

impl<E: Editor> ByteMapper for Editing<'_, E> {
    #[inline]
    fn map(&mut self, record: Record<'_>, position: Position, out: &mut impl Write) -> Result<()> {
        let mut kept = Kept { encoder: self.encoder, spare: &mut self.spare, out };
        self.editor.edit(record, position, &mut kept)
    }

    fn end_chunk(&mut self, records: u32, tally: &mut Tally) {
        self.editor.end_chunk(records, tally);
        self.spare.clear();
        self.spare.shrink_to(CHUNK_BYTES);
    }
}
