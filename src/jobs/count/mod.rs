//! Counts words and n-grams.
//!
//! The mapper combines: it counts in a table of fixed size, and emits the table in order whenever it
//! is full. Counting by frequency is a second job, whose key is the count.
//!
//! ```
//! use extsort_mr::jobs::count;
//! use extsort_mr::mapreduce::{Engine, Lines};
//!
//! # let dir = tempfile::tempdir()?;
//! # let path = dir.path().join("fish.txt");
//! std::fs::write(&path, "one fish\ntwo fish\n")?;
//! let engine = Engine::new(64 << 20)?;
//! let mut counts = Vec::new();
//! count::run(&engine, &Lines::open(&engine, [path])?, &count::Options::default(), &mut counts)?;
//! assert_eq!(counts, b"fish\t2\none\t1\ntwo\t1\n");
//! # Ok::<(), extsort_mr::Error>(())
//! ```

mod line;
mod mapper;
mod top;

pub(super) use self::line::{for_each_line, split_count};
use self::mapper::GramMapper;
use self::top::Top;
use super::terms::garbled;
use crate::analysis::Analyzer;
use crate::codec::{Desc, varint};
use crate::disk::Spool;
use crate::mapreduce::{Engine, Input, Job, Key, Lines, Output, Reducer, Shuffle, Target, Values};
use crate::{Error, Result, Stored};

/// The most words in an n-gram.
pub const MAX_N: usize = 64;

/// What to count, and how to list it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// What makes the words.
    pub analyzer: Analyzer,
    /// The words in an n-gram, from 1, the default, to [`MAX_N`].
    pub n: usize,
    /// Rarer n-grams are left out.
    pub min_count: u64,
    /// The order of the lines.
    pub order: Order,
}

impl Default for Options {
    fn default() -> Self {
        Self { analyzer: Analyzer::default(), n: 1, min_count: 1, order: Order::default() }
    }
}

/// The order of the n-grams. Equal counts are always in byte order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// Byte order.
    #[default]
    Key,
    /// The commonest first.
    Count,
    /// The commonest first, and no more than so many.
    Top(u64),
}

/// Writes a line of `n-gram<TAB>count` to `out` for each n-gram of `documents`.
///
/// Words are joined by a space. No n-gram spans two documents or an empty position.
pub fn run<'a>(
    engine: &Engine,
    documents: &impl Input,
    options: &Options,
    out: impl Into<Target<'a>>,
) -> Result<()> {
    let job = Job::new(engine).setting("the command", "count");
    run_as(job, engine, documents, options, out.into())
}

/// Counts for whichever command `job` has the settings of.
fn run_as(
    job: Job,
    engine: &Engine,
    documents: &impl Input,
    options: &Options,
    out: Target<'_>,
) -> Result<()> {
    let &Options { analyzer, n, min_count, order } = options;
    if !(1..=MAX_N).contains(&n) {
        return Err(Error::invalid(format_args!("-n {n}: an n-gram has from 1 to {MAX_N} words")));
    }
    let grams = job
        .setting("--analyzer", analyzer)
        .setting("-n", n)
        .setting("--min-count", min_count)
        .setting("--by or --top", format_args!("{order:?}"))
        .mapper_share(0.97)
        .mapper_memory(GramMapper::least_bytes(n))
        .map(documents, |bytes| GramMapper::new(analyzer, n, bytes))?;
    let sum = || Sum { min_count };

    let limit = match order {
        Order::Key => return grams.reduce(sum, out),
        Order::Count => None,
        Order::Top(limit) => Some(limit),
    };
    // With a checkpoint the stages may not depend on the cap, which each process may set anew.
    if let Some(limit) = limit.filter(|_| engine.config().checkpoint.is_none())
        && let Some(mut top) = Top::new(engine.budget(), limit, mapper::longest(n))
    {
        grams.reduce(sum, &mut top)?;
        return out.fill(|out| top.finish(out));
    }
    let lines = grams.reduce_stored(sum)?;
    drop(grams);
    let by_count = sort_by_count(engine, lines)?;
    match limit {
        None => by_count.reduce_fn(|_, lines, out| put_lines(lines, &mut { u64::MAX }, out), out),
        Some(limit) => by_count.reduce(|| First(limit), out),
    }
}

/// The words that occur at least `min_count` times, the commonest first, for a later stage.
/// `job` has that stage's settings, so that a checkpoint refuses other ones from the start.
pub(super) fn vocabulary(
    job: Job,
    engine: &Engine,
    documents: &impl Input,
    analyzer: Analyzer,
    min_count: u64,
) -> Result<Stored> {
    let _memory = engine.budget().reserve("a stage's output", Spool::MEMORY)?;
    let mut lines = Spool::new(engine.scratch().store(0)?);
    let options = Options { analyzer, n: 1, min_count, order: Order::Count };
    run_as(job, engine, documents, &options, Target::from(&mut lines))?;
    lines.finish()
}

struct Sum {
    min_count: u64,
}

impl Reducer for Sum {
    const INDEPENDENT: bool = true;

    fn reduce(
        &mut self,
        gram: Key<'_>,
        counts: &mut Values<'_>,
        out: &mut Output<'_>,
    ) -> Result<()> {
        let mut total = 0;
        while let Some(mut count) = counts.next()? {
            total += varint::take(&mut count).ok_or_else(garbled)?;
        }
        if total < self.min_count {
            return Ok(());
        }
        out.put(&gram)?;
        out.put(b"\t")?;
        out.put(itoa::Buffer::new().format(total).as_bytes())?;
        out.put(b"\n")
    }
}

/// The lines are in byte order, and equal keys keep their order, so the count is all the key.
fn sort_by_count(engine: &Engine, lines: Stored) -> Result<Shuffle> {
    Job::new(engine).map_fn(&Lines::stored(engine, lines), |line, out| {
        out.emit(&Desc(split_count(line.data).1), line.data)
    })
}

/// Writes so many lines of all, and no more.
struct First(u64);

impl Reducer for First {
    fn reduce(&mut self, _: Key<'_>, lines: &mut Values<'_>, out: &mut Output<'_>) -> Result<()> {
        put_lines(lines, &mut self.0, out)
    }
}

fn put_lines(lines: &mut Values<'_>, left: &mut u64, out: &mut Output<'_>) -> Result<()> {
    while *left > 0
        && let Some(line) = lines.next()?
    {
        out.put(line)?;
        out.put(b"\n")?;
        *left -= 1;
    }
    Ok(())
}
