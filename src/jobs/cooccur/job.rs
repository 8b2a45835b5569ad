//! The stages that make a matrix.

use std::io::BufRead;

use super::mapper::NeighbourMapper;
use super::matrix::Matrix;
use super::options::{Layout, MAX_WINDOW, Measure, Options};
use super::reducer::{CellReducer, StripeReducer};
use super::row::Row;
use super::totals::Totals;
use super::vocabulary::Vocabulary;
use super::vocabulary_file;
use super::window::Window;
use super::writer::MatrixWriter;
use crate::disk::{Spool, Stored};
use crate::jobs::count;
use crate::mapreduce::{Engine, Input, Job, Reread, Shuffle, Target};
use crate::{Error, Result};

/// Writes the co-occurrence matrix of `documents` to `out`. No pair spans two documents.
///
/// If [`Options::counts_vocabulary`], `documents` is read twice.
pub fn run<'a>(
    engine: &Engine,
    documents: &impl Input,
    options: &Options,
    out: impl Into<Target<'a>>,
) -> Result<()> {
    let &Options { window, weight, one_sided, min_count, .. } = options;
    if !(1..=MAX_WINDOW).contains(&window) {
        return Err(Error::invalid(format_args!(
            "--window {window}: it is from 1 to {MAX_WINDOW}"
        )));
    }
    let mut out = out.into().create(engine)?;
    if options.layout == Layout::MatrixMarket && out.dir().is_some() {
        let why = "a Matrix Market file counts all its cells in one header, so it has no parts";
        return Err(Error::invalid(why).hint("drop --partitions, or choose another --to"));
    }
    let mut saved = options.save_vocabulary.as_ref().map(|path| engine.create(path)).transpose()?;
    let words = match &options.vocabulary {
        Some(path) => Some(vocabulary_file::read(engine, path, options)?),
        None if options.counts_vocabulary() => {
            let job = job(engine, options);
            Some(count::vocabulary(
                job,
                engine,
                documents,
                options.analysis(),
                min_count.unwrap_or(1),
            )?)
        }
        None => None,
    };
    let vocabulary = words.as_ref().map(|words| Vocabulary::load(engine, words, options));
    let window = Window::new(window, weight, one_sided);
    let matrix = Matrix { options, window, vocabulary: vocabulary.transpose()? };

    let shuffle = match options.counts_vocabulary() {
        true => matrix.map(engine, &Reread(documents), out.partitions())?,
        false => matrix.map(engine, documents, out.partitions())?,
    };
    let leaves_words_out = options.vocabulary.is_some() || min_count.is_some();
    if leaves_words_out && shuffle.records() > 0 && shuffle.emitted_nothing() {
        engine.warn(
            "the matrix is empty: no two words of the vocabulary share a window; \
             check --min-count, and that a --vocab was made with this --analyzer",
        );
    }
    // A full disk should stop the job before either file has its name.
    if let (Some(words), Some(file)) = (&words, &mut saved) {
        vocabulary_file::save(words, file)?;
    }
    matrix.reduce(engine, &shuffle, out)?;
    saved.map_or(Ok(()), |file| file.finish())
}

/// A stage with the settings that decide the matrix.
fn job(engine: &Engine, options: &Options) -> Job {
    let Options { window, one_sided, weight, measure, layout, .. } = options;
    Job::new(engine)
        .setting("the command", "cooccur")
        .setting("--analyzer", options.analysis())
        .setting("--window", window)
        .setting("--one-sided", one_sided)
        .setting("--weight", format_args!("{weight:?}"))
        .setting("--measure", format_args!("{measure:?}"))
        .setting("--to", format_args!("{layout:?}"))
}

impl Matrix<'_> {
    fn map(&self, engine: &Engine, documents: &impl Input, parts: usize) -> Result<Shuffle> {
        let job = job(engine, self.options)
            .total_order(parts)
            .reduces(if self.options.measure == Measure::Ppmi { 2 } else { 1 })
            .mapper_share(0.97)
            .mapper_memory(NeighbourMapper::least_bytes(self.options.window));
        let (job, row_bytes) = match &self.vocabulary {
            Some(vocabulary) => (
                job.setting("the vocabulary's hash", vocabulary.hash()),
                vocabulary.len() * Row::BYTES_PER_COLUMN,
            ),
            None => (job.group_by::<Vec<u8>>(), 0),
        };
        let shuffle = job.map(documents, |bytes| NeighbourMapper::new(self, bytes))?;
        Ok(shuffle.reducer_memory(MatrixWriter::MEMORY + row_bytes))
    }

    fn reduce(&self, engine: &Engine, shuffle: &Shuffle, out: Target<'_>) -> Result<()> {
        let Some(vocabulary) = &self.vocabulary else {
            return shuffle.reduce(|| CellReducer(MatrixWriter::new(self, None)), out);
        };
        let (ppmi, words) = (self.options.measure == Measure::Ppmi, vocabulary.len());
        let totals = ppmi.then(|| Totals::of(shuffle, words)).transpose()?;
        let reducer = || StripeReducer::new(self, vocabulary, totals.as_ref());
        if self.options.layout != Layout::MatrixMarket {
            return shuffle.reduce(reducer, out);
        }
        // The header gives the number of cells, so they wait in scratch space.
        let _memory = engine.budget().reserve("the cells", Spool::MEMORY)?;
        let mut cells = Spool::new(engine.scratch().store(0)?);
        shuffle.reduce(reducer, &mut cells)?;
        let cells = cells.finish()?;
        out.fill(|out| {
            writeln!(out, "%%MatrixMarket matrix coordinate real general")?;
            writeln!(out, "{words} {words} {}", count_lines(&cells)?)?;
            cells.copy_to(out)
        })
    }
}

fn count_lines(text: &Stored) -> Result<u64> {
    let (mut reader, mut lines) = (text.reader(), 0);
    while let block @ [_, ..] = reader.fill_buf()? {
        let len = block.len();
        lines += memchr::memchr_iter(b'\n', block).count() as u64;
        reader.consume(len);
    }
    Ok(lines)
}
