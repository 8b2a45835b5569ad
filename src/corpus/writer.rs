//! Writing a corpus's records out again, whole.

use std::path::Path;

use super::open::Corpus;
use crate::io::format::Format;
use crate::io::output::records::{Layout, RecordEncoder, RecordFile, default_suffix};
use crate::io::output::{is_compressed, with_dot};
use crate::mapreduce::{
    ByteMapper, Engine, Input, Job, Key, Output, Reducer, Shuffle, Target, Values,
};
use crate::{Error, Reservation, Result};

/// An output for the records of one [`Corpus`], with all their fields.
///
/// The output's name says its format: JSON lines, CSV, TSV or Parquet. Records that have that
/// format already keep their bytes, and others are converted. For that the corpus may be read once
/// when the writer is made, to find the columns and their types.
///
/// ```
/// use extsort_mr::corpus::{Corpus, Options, RecordWriter};
/// use extsort_mr::mapreduce::{Engine, Job};
///
/// # let dir = tempfile::tempdir()?;
/// # let (input, output) = (dir.path().join("birds.csv"), dir.path().join("short-first.csv"));
/// # std::fs::write(&input, "id,text\n1,a heron\n2,\"a \"\"\"\n")?;
/// let engine = Engine::new(64 << 20)?;
/// let birds = Corpus::open(&engine, [input], &Options::default().whole_records())?;
/// let writer = RecordWriter::create(&engine, &birds, &output)?;
/// let encoder = writer.encoder();
/// let by_length = Job::new(&engine).record_copies(encoder.copies()).map_fn(&birds, |bird, out| {
///     out.emit(&bird.data.len(), encoder.encode(&bird, &mut Vec::new())?)
/// })?;
/// writer.write(&by_length)?;
/// assert_eq!(std::fs::read_to_string(output)?, "id,text\n2,\"a \"\"\"\n1,a heron\n");
/// # Ok::<(), extsort_mr::Error>(())
/// ```
pub struct RecordWriter<'a> {
    engine: Engine,
    layout: Layout,
    target: Target<'a>,
    _memory: Reservation,
}

impl<'a> RecordWriter<'a> {
    /// Writes a file, in the format and with the compression that its name says.
    pub fn create(engine: &Engine, corpus: &Corpus, path: impl AsRef<Path>) -> Result<Self> {
        let (path, choice) = (path.as_ref(), corpus.choose_output(Some(path.as_ref()))?);
        let file = match choice.format {
            Format::Parquet => engine.create_raw(path)?,
            _ => engine.create(path)?,
        };
        Self::with(engine, corpus.output_layout(engine, choice)?, file.into())
    }

    /// Writes a directory with a whole file for each of the job's partitions, of which there should
    /// be `parts`. Their names end in `suffix`, such as `.jsonl.zst`, or else like the first input's.
    pub fn create_parts(
        engine: &Engine,
        corpus: &Corpus,
        dir: impl AsRef<Path>,
        parts: usize,
        suffix: Option<&str>,
    ) -> Result<Self> {
        let suffix = match suffix {
            Some(suffix) => with_dot(suffix),
            None => corpus.first_file()?.as_ref().map(default_suffix).unwrap_or_default(),
        };
        let choice = corpus.choose_output(Some(Path::new(&format!("part-00000{suffix}"))))?;
        let target = Target::parts(engine, dir, parts, &suffix)?;
        Self::with(engine, corpus.output_layout(engine, choice)?, target)
    }

    /// Writes to `out`, in the input's format or in the one that `suffix` names.
    pub fn new(
        engine: &Engine,
        corpus: &Corpus,
        out: impl Into<Target<'a>>,
        suffix: Option<&str>,
    ) -> Result<Self> {
        let name = suffix.map(|suffix| format!("the output{}", with_dot(suffix)));
        let name = name.as_deref().map(Path::new);
        if name.is_some_and(is_compressed) {
            return Err(Error::invalid("only a file that is named with -o is compressed"));
        }
        Self::with(engine, corpus.output_layout(engine, corpus.choose_output(name)?)?, out.into())
    }

    fn with(engine: &Engine, layout: Layout, target: Target<'a>) -> Result<Self> {
        let _memory = engine.budget().reserve("the output's header", layout.memory())?;
        Ok(Self { engine: engine.clone(), layout, target, _memory })
    }

    /// What mappers and reducers turn records into this output's bytes with.
    pub fn encoder(&self) -> RecordEncoder {
        self.layout.encoder(self.engine.budget().cap())
    }

    /// Notes that the records will be sorted by these fields, each in reverse or not, for a format that can say so.
    pub(crate) fn sorted_by<'k>(&mut self, keys: impl Iterator<Item = (&'k str, bool)>) {
        if let Layout::Parquet(plan) = &mut self.layout {
            plan.sort_by(keys);
        }
    }

    /// Whether the output is text, and so fit for a terminal.
    #[doc(hidden)]
    pub fn is_text(&self) -> bool {
        !matches!(self.layout, Layout::Parquet(_))
    }

    /// The number of partitions that the job should have.
    pub fn parts(&self) -> usize {
        self.target.partitions()
    }

    /// Writes every value of `shuffle`, in the order of their keys. Each is an
    /// [encoded](RecordEncoder::encode) record.
    pub fn write<K, V>(self, shuffle: &Shuffle<K, V>) -> Result<()> {
        let encoder = self.encoder();
        self.reduce(shuffle, || EveryRecord(&encoder))
    }

    /// Writes the records that the reducers [write](RecordEncoder::write).
    pub fn reduce<K, V, R: Reducer<K, V>>(
        self,
        shuffle: &Shuffle<K, V>,
        reducer: impl Fn() -> R + Sync,
    ) -> Result<()> {
        self.fill(|target| shuffle.reduce(reducer, target))
    }

    /// Writes the records that the mappers of `job` [write](RecordEncoder::write), in input order.
    pub(crate) fn map<M: ByteMapper>(
        self,
        job: &Job,
        input: &impl Input,
        mapper: impl Fn() -> Result<M> + Sync,
    ) -> Result<()> {
        let mut demand = self.target.demand();
        demand.memory += self.layout.writer_memory();
        let bytes = job.map_bytes(input, demand, mapper)?;
        self.fill(|target| bytes.write(target))
    }

    /// Has `write` write the records, and gives each file its header and footer.
    fn fill(self, write: impl FnOnce(Target<'_>) -> Result<()>) -> Result<()> {
        let Self { engine, layout, mut target, _memory } = self;
        let (budget, scratch) = (engine.budget(), engine.scratch());
        let _writer = budget.reserve("the Parquet writer", layout.writer_memory())?;
        match (target.dir(), layout) {
            // Without a header or a footer, a checkpoint can hand a file over without a copy.
            (_, Layout::Verbatim(_) | Layout::Json { is_array: false, .. }) => write(target),
            (None, layout) => target.fill(|out| {
                let mut file = RecordFile::start(out, &layout, scratch)?;
                write((&mut file).into())?;
                file.finish().map(drop)
            }),
            (Some(dir), layout) => {
                let scratch = scratch.clone();
                dir.set_format(move |out| Ok(Box::new(RecordFile::start(out, &layout, &scratch)?)));
                write(target)
            }
        }
    }
}

struct EveryRecord<'a>(&'a RecordEncoder);

impl<K, V> Reducer<K, V> for EveryRecord<'_> {
    const INDEPENDENT: bool = true;
    const UNGROUPED: bool = true;

    fn reduce(
        &mut self,
        _: Key<'_, K>,
        records: &mut Values<'_, V>,
        out: &mut Output<'_>,
    ) -> Result<()> {
        while let Some((_, record)) = records.next_pair()? {
            self.0.write(record, out)?;
        }
        Ok(())
    }
}
