//! The stages of a count.

use super::grams::GramMapper;
use super::options::{MAX_N, Options, Order};
use super::reducer::{CountLines, GramRanker, Rank, Sum, WantedGrams};
use super::run::longest;
use super::slice::KeySlice;
use super::words::WordMapper;
use crate::analysis::Analysis;
use crate::codec::{Compact, Desc};
use crate::mapreduce::{Dataset, Engine, Input, Job, Reread, Shuffle, Target};
use crate::{Error, Result};

/// Writes a line of `n-gram<TAB>count` to `out` for each n-gram of `documents`.
///
/// Words are joined by a space. No n-gram spans two documents or an empty position.
/// For n-grams of three words or more, an input that has a size and no streams may be read
/// several times.
pub fn run<'a>(
    engine: &Engine,
    documents: &impl Input,
    options: &Options,
    out: impl Into<Target<'a>>,
) -> Result<()> {
    let (job, out) = (Job::new(engine).setting("the command", "count"), out.into().create(engine)?);
    let (parts, n) = (out.partitions(), options.n);
    if !(1..=MAX_N).contains(&n) {
        return Err(Error::invalid(format_args!("-n {n}: an n-gram has from 1 to {MAX_N} words")));
    }
    match options.order {
        Order::Key => by_key(job.total_order(parts), engine, documents, options, out),
        Order::Count => ranked(job, engine, documents, options, parts)?
            .reduce(|| CountLines::<false>(u64::MAX), out),
        Order::Top(_) if parts > 1 => Err(Error::invalid("--top cannot be used with --partitions")),
        Order::Top(limit) => {
            ranked(job, engine, documents, options, 1)?.reduce(|| CountLines::<true>(limit), out)
        }
    }
}

/// The words that occur at least `min_count` times and their counts, the commonest first.
/// `job` has the settings of the stage that wants them, so that a checkpoint refuses other ones
/// from the start.
pub(in crate::jobs) fn vocabulary(
    job: Job,
    engine: &Engine,
    documents: &impl Input,
    Analysis { analyzer, fold_accents, .. }: Analysis,
    min_count: u64,
) -> Result<Dataset<Vec<u8>, u64>> {
    let options = Options { analyzer, fold_accents, n: 1, min_count, order: Order::Count };
    ranked(job, engine, documents, &options, 1)?.collect_fn(|rank, words, out| {
        let Desc(Compact(count)) = rank.decode()?;
        while let Some(word) = words.next()? {
            out.emit(word, &count)?;
        }
        Ok(())
    })
}

fn by_key(
    job: Job,
    engine: &Engine,
    documents: &impl Input,
    options: &Options,
    mut out: Target<'_>,
) -> Result<()> {
    let slice = first_slice(engine, documents, options, out.dir().is_none());
    let sum = |shuffle: Shuffle, slice: &KeySlice, out: Target<'_>| {
        let wanted = WantedGrams::new(options, slice);
        shuffle.reduce(|| Sum(&wanted), out)
    };
    let shuffle = map(&job, documents, options, &slice)?;
    if slice.end().is_none() {
        return sum(shuffle, &slice, out);
    }
    out.fill(|out| {
        sum(shuffle, &slice, (&mut *out).into())?;
        let mut slice = slice;
        while let Some(next) = slice.next() {
            slice = next;
            sum(map(&job, &Reread(documents), options, &slice)?, &slice, (&mut *out).into())?;
        }
        Ok(())
    })
}

/// A slice that may be cut, if that is `useful`, saves scratch space, and costs little.
fn first_slice(
    engine: &Engine,
    documents: &impl Input,
    options: &Options,
    useful: bool,
) -> KeySlice {
    // The runs of a small input stay in memory, and a checkpoint keeps those of every slice.
    let is_large = |bytes| bytes > engine.budget().available() as u64 / 5;
    let spills = documents.bytes().is_some_and(is_large) && engine.config().checkpoint.is_none();
    let may_cut = useful && spills && options.n > 2 && documents.needs().streams == 0;
    if may_cut { KeySlice::first() } else { KeySlice::default() }
}

fn map(job: &Job, documents: &impl Input, options: &Options, slice: &KeySlice) -> Result<Shuffle> {
    let &Options { analyzer, fold_accents, n, min_count, order } = options;
    let analysis = Analysis::new(analyzer, fold_accents);
    let job = job
        .clone()
        .setting("--analyzer", analysis)
        .setting("-n", n)
        .setting("--min-count", min_count)
        .setting("--by or --top", format_args!("{order:?}"))
        .mapper_share(0.97);
    match n {
        1 => job
            .mapper_memory(WordMapper::LEAST_BYTES)
            .map(documents, |bytes| WordMapper::new(analysis, bytes)),
        _ => job
            .mapper_memory(GramMapper::least_bytes(n))
            .map(documents, |bytes| GramMapper::new(analysis, n, slice, bytes)),
    }
}

/// The n-grams, shuffled by count. They come in byte order, and equal keys keep their order.
fn ranked(
    job: Job,
    engine: &Engine,
    documents: &impl Input,
    options: &Options,
    parts: usize,
) -> Result<Shuffle<Rank, Vec<u8>>> {
    // Keeping only the best of each range changes no result, so it is done when it is cheap.
    let memory = |limit| GramRanker::memory(limit, longest(options.n));
    let limit = match options.order {
        Order::Top(limit) if memory(limit) <= engine.budget().available() / 8 => Some(limit),
        _ => None,
    };
    let rank = |shuffle: Shuffle, slice: &KeySlice| {
        let wanted = WantedGrams::new(options, slice);
        let shuffle = shuffle.reducer_memory(limit.map_or(0, memory));
        shuffle.collect(|| GramRanker::new(&wanted, limit.map(|limit| limit as usize)))
    };
    // Slices save nothing if all the n-grams wait in scratch space for the second stage.
    let mut slice =
        first_slice(engine, documents, options, limit.is_some() || options.min_count > 1);
    let (first, mut others) = (rank(map(&job, documents, options, &slice)?, &slice)?, Vec::new());
    while let Some(next) = slice.next() {
        slice = next;
        others.push(rank(map(&job, &Reread(documents), options, &slice)?, &slice)?);
    }
    let job = Job::new(engine).total_order(parts).emits();
    others.into_iter().try_fold(job.shuffle(first)?, |all, grams| all.union(job.shuffle(grams)?))
}
