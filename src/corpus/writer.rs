//! Writing a corpus's records out again, whole.

use std::path::Path;

use super::open::Corpus;
use crate::io::format::Format;
use crate::io::output::is_compressed;
use crate::io::output::records::{OutputLayout, RecordEncoder, RecordFile, default_suffix};
use crate::mapreduce::{
    ByteMapper, Engine, Input, Job, Key, Output, Reducer, Shuffle, Target, TargetKind, Values,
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
/// let writer = RecordWriter::new(&engine, &birds, &output)?;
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
    layout: OutputLayout,
    target: Target<'a>,
    _memory: Reservation,
}

impl<'a> RecordWriter<'a> {
    /// Writes to `out`, in the format and with the compression that its name or its
    /// [suffix](Target::suffix) says. Without either, the format is the input's.
    pub fn new(engine: &Engine, corpus: &Corpus, out: impl Into<Target<'a>>) -> Result<Self> {
        let mut target = out.into();
        if target.dir().is_some() && target.suffix.is_none() {
            let usual = corpus.first_file()?.as_ref().map(default_suffix);
            target = target.suffix(&usual.unwrap_or_default())?;
        }
        let name = match (&target.kind, &target.suffix) {
            (TargetKind::Path(path), _) => Some(path.clone()),
            (TargetKind::Parts(..), Some(suffix)) => Some(format!("part-00000{suffix}").into()),
            (_, Some(suffix)) if is_compressed(Path::new(&format!("out{suffix}"))) => {
                return Err(Error::invalid("only a file that is named with -o is compressed"));
            }
            (_, suffix) => suffix.as_ref().map(|suffix| format!("the output{suffix}").into()),
        };
        let choice = corpus.choose_output(name.as_deref())?;
        let target = match &target.kind {
            TargetKind::Path(path) if choice.format == Format::Parquet => {
                engine.create_raw(path)?.into()
            }
            _ => target.create(engine)?,
        };
        let layout = corpus.output_layout(engine, choice)?;
        let _memory = engine.budget().reserve("the output's header", layout.memory())?;
        Ok(Self { engine: engine.clone(), layout, target, _memory })
    }

    /// What mappers and reducers turn records into this output's bytes with.
    pub fn encoder(&self) -> RecordEncoder {
        self.layout.encoder(self.engine.budget().cap())
    }

    /// Notes that the records will be sorted by these fields, each in reverse or not, for a format that can say so.
    pub(crate) fn sorted_by<'k>(&mut self, keys: impl Iterator<Item = (&'k str, bool)>) {
        if let OutputLayout::Parquet(plan) = &mut self.layout {
            plan.sort_by(keys);
        }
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
            (_, OutputLayout::Verbatim(_) | OutputLayout::Json { is_array: false, .. }) => {
                write(target)
            }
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
