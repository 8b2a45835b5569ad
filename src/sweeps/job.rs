//! The jobs that are swept, driven as the command drives them.

use std::path::{Path, PathBuf};

use super::trickle::Trickle;
use crate::Result;
use crate::corpus::{self, Corpus, Format};
use crate::index::Detail;
use crate::jobs::{convert, cooccur, count, dedup, index, shuffle, sort};
use crate::mapreduce::{Engine, Target};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum JobUnderTest {
    Index,
    IndexParts,
    /// An index of numbered lines, whose grams wait in scratch space.
    Substrings,
    /// A stable sort, which shows any run out of its place.
    Sort,
    SortParts,
    /// By count, which takes a second stage.
    Count,
    /// With a vocabulary stage, and two reductions of one shuffle.
    Cooccur,
    /// An index of streams, which are resumed in the middle.
    Streams,
    /// Whole records by a field, made JSON.
    SortBy,
    /// Two readings of the input, with a dataset between them.
    Shuffle,
    /// A survey of the records, and then a stage without a reducer.
    Convert,
    /// Many stages, whose datasets are dropped on the way.
    Dedup,
    /// Three readings, and a number of stages that depends on the input.
    Spans,
    /// Records that are edited on their way out.
    Lines,
}

impl JobUnderTest {
    /// Whether its output is a directory, which no job replaces.
    pub fn has_parts(self) -> bool {
        matches!(self, Self::IndexParts | Self::SortParts)
    }

    pub fn run(self, engine: &Engine, inputs: &[PathBuf], output: &Path) -> Result<()> {
        let corpus = || Corpus::open(engine, inputs, &corpus::Options::default());
        let file = || engine.create(output);
        let parts = || Target::parts(engine, output, 2, "");
        let by_text =
            sort::Options { keys: vec!["2,2".into()], stable: true, ..Default::default() };
        let stored = index::Options { store: true, ..Default::default() };
        match self {
            Self::Index => index::run(engine, &corpus()?, &stored, output).map(|_| ())?,
            Self::IndexParts => drop(index::run(engine, &corpus()?, &stored, parts()?)?),
            Self::Substrings => {
                let options =
                    index::Options { substrings: true, detail: Detail::None, ..Default::default() };
                let reading = options.reading(corpus::Options::default().format(Format::Lines))?;
                index::run(engine, &Corpus::open(engine, inputs, &reading)?, &options, output)?;
            }
            Self::Streams => {
                index::run(engine, &Trickle::new(inputs), &stored, output).map(|_| ())?
            }
            Self::SortParts => sort::Sort::open(engine, inputs, &by_text)?.write(parts()?)?,
            Self::Sort => sort::Sort::open(engine, inputs, &by_text)?.write(file()?)?,
            Self::SortBy => {
                let options =
                    sort::by::Options { keys: vec!["text:r".into()], ..Default::default() };
                let records = Corpus::open(engine, inputs, &options.reading(Default::default()))?;
                let out = Target::from(file()?).suffix(".jsonl")?;
                sort::by::run(engine, &records, &options, out)?;
            }
            Self::Shuffle => {
                let options = shuffle::Options::default();
                let records = Corpus::open(engine, inputs, &options.reading(Default::default()))?;
                shuffle::run(engine, &records, &options, output)?;
            }
            Self::Convert => {
                let options = convert::reading(corpus::Options::default().filter("-text:a*")?);
                let records = Corpus::open(engine, inputs, &options)?;
                let out = Target::from(file()?).suffix(".csv")?;
                convert::run(engine, &records, out)?;
            }
            Self::Dedup | Self::Spans | Self::Lines => {
                let mut options = dedup::Options::default();
                match self {
                    Self::Spans => options.repeats = Some(dedup::Repeats::Spans(16)),
                    Self::Lines => options.repeats = Some(dedup::Repeats::Lines),
                    _ => options.keep = dedup::Keep::Last,
                }
                let records = Corpus::open(engine, inputs, &options.reading(Default::default()))?;
                dedup::run(engine, &records, None, &options, output, None)?;
            }
            Self::Count => {
                let options = count::Options { order: count::Order::Count, ..Default::default() };
                count::run(engine, &corpus()?, &options, file()?)?;
            }
            Self::Cooccur => {
                let options = cooccur::Options {
                    min_count: Some(2),
                    measure: cooccur::Measure::Ppmi,
                    layout: cooccur::Layout::MatrixMarket,
                    ..Default::default()
                };
                cooccur::run(engine, &corpus()?, &options, file()?)?;
            }
        }
        engine.finish()
    }
}
