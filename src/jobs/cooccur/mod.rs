//! The word co-occurrence matrix: M\[w, u\] says how often u stands within the window of w.
//!
//! The textbook has two algorithms, *pairs* and *stripes* (both are in `docs/examples`). Here the
//! mapper adds up whole rows for a stretch of text and emits them in order: as stripes of numbered
//! words when there is a vocabulary, and otherwise as pairs, which need no table of all the words.
//!
//! ```
//! use extsort_mr::jobs::cooccur;
//! use extsort_mr::mapreduce::{Engine, Lines};
//!
//! # let dir = tempfile::tempdir()?;
//! # let path = dir.path().join("fish.txt");
//! std::fs::write(&path, "one fish\ntwo fish\n")?;
//! let engine = Engine::new(64 << 20)?;
//! let mut options = cooccur::Options::default();
//! options.layout = cooccur::Layout::Stripes;
//! let mut rows = Vec::new();
//! cooccur::run(&engine, &Lines::open(&engine, [path])?, &options, &mut rows)?;
//! assert_eq!(rows, b"fish\tone:1 two:1\none\tfish:1\ntwo\tfish:1\n");
//! # Ok::<(), extsort_mr::Error>(())
//! ```

mod again;
mod decimal;
mod mapper;
mod options;
mod reducer;
mod row;
mod stretch;
mod vocabulary;
mod vocabulary_file;
mod window;
mod writer;

use std::io::BufRead;

use self::again::Again;
use self::mapper::NeighbourMapper;
pub use self::options::{Layout, MAX_WINDOW, Measure, Options, Weight};
use self::reducer::{CellReducer, StripeReducer, Totals};
use self::row::Row;
use self::vocabulary::Vocabulary;
use self::window::Window;
use self::writer::RowWriter;
use super::count;
use crate::mapreduce::{Engine, Input, Job, Shuffle, Target};
use crate::{Error, Result, Stored};

/// What the mappers and reducers share.
struct Matrix<'a> {
    options: &'a Options,
    window: Window,
    vocabulary: Option<Vocabulary>,
}

/// Writes the co-occurrence matrix of `documents` to `out`. No pair spans two documents.
///
/// If [`Options::counts_vocabulary`], `documents` is read twice.
pub fn run<'a>(
    engine: &Engine,
    documents: &impl Input,
    options: &Options,
    out: impl Into<Target<'a>>,
) -> Result<()> {
    let &Options { analyzer, window, weight, one_sided, min_count, .. } = options;
    if !(1..=MAX_WINDOW).contains(&window) {
        return Err(Error::invalid(format_args!(
            "--window {window}: it is from 1 to {MAX_WINDOW}"
        )));
    }
    let mut saved = options.save_vocabulary.as_ref().map(|path| engine.create(path)).transpose()?;
    let words = match &options.vocabulary {
        Some(path) => Some(vocabulary_file::read(engine, path, options)?),
        None if options.counts_vocabulary() => {
            let job = job(engine, options);
            Some(count::vocabulary(job, engine, documents, analyzer, min_count.unwrap_or(1))?)
        }
        None => None,
    };
    let vocabulary = words.as_ref().map(|words| Vocabulary::load(engine, words, options));
    let window = Window::new(window, weight, one_sided);
    let matrix = Matrix { options, window, vocabulary: vocabulary.transpose()? };

    let shuffle = match options.counts_vocabulary() {
        true => matrix.map(engine, &Again(documents))?,
        false => matrix.map(engine, documents)?,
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
    matrix.reduce(&shuffle, out.into())?;
    saved.map_or(Ok(()), |file| file.finish())
}

/// A stage with the settings that decide the matrix.
fn job(engine: &Engine, options: &Options) -> Job {
    let Options { analyzer, window, one_sided, weight, measure, layout, .. } = options;
    Job::new(engine)
        .setting("the command", "cooccur")
        .setting("--analyzer", analyzer)
        .setting("--window", window)
        .setting("--one-sided", one_sided)
        .setting("--weight", format_args!("{weight:?}"))
        .setting("--measure", format_args!("{measure:?}"))
        .setting("--to", format_args!("{layout:?}"))
}

impl Matrix<'_> {
    fn map(&self, engine: &Engine, documents: &impl Input) -> Result<Shuffle> {
        let job = job(engine, self.options)
            .reduces(if self.options.measure == Measure::Ppmi { 2 } else { 1 })
            .mapper_share(0.97)
            .mapper_memory(NeighbourMapper::least_bytes(self.options.window));
        let job = match &self.vocabulary {
            Some(vocabulary) => job
                .setting("the vocabulary's hash", vocabulary.hash())
                .reducer_memory(RowWriter::MEMORY + vocabulary.len() * Row::BYTES_PER_COLUMN),
            None => job.group_by::<Vec<u8>>().reducer_memory(RowWriter::MEMORY),
        };
        job.map(documents, |bytes| NeighbourMapper::new(self, bytes))
    }

    fn reduce(&self, shuffle: &Shuffle, out: Target<'_>) -> Result<()> {
        let Some(vocabulary) = &self.vocabulary else {
            return shuffle.reduce(|| CellReducer(RowWriter::new(self, None)), out);
        };
        let (ppmi, words) = (self.options.measure == Measure::Ppmi, vocabulary.len());
        let totals = ppmi.then(|| Totals::of(shuffle, words)).transpose()?;
        let reducer = || StripeReducer::new(self, vocabulary, totals.as_ref());
        if self.options.layout != Layout::MatrixMarket {
            return shuffle.reduce(reducer, out);
        }
        // The header gives the number of cells, so they wait in scratch space.
        let cells = shuffle.reduce_stored(reducer)?;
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
