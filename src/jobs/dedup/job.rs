//! The whole job: find which records stay, and write them.

use super::context::Dedup;
use super::marks::Marks;
use super::options::{Keep, Options};
use super::{exact, filter, groups, near, overlap, removed};
use crate::corpus::{Corpus, RecordWriter};
use crate::mapreduce::{Engine, Job};
use crate::{Error, OutputFile, Result};

/// What a job did. The engine's counters have the same figures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The records of the input.
    pub read: u64,
    /// Those that were written.
    pub kept: u64,
    /// Those that were not.
    pub removed: u64,
    /// The most documents in one group of duplicates, the reference's included.
    pub largest_group: u64,
}

/// Writes one record of each group of duplicates in `corpus`, in input order.
///
/// The documents of the reference corpus, `against`, win every group that they are in, and are not
/// written. `removed` gets a line of `id<TAB>id of the winner` for each loser, and needs
/// [`Options::ids`]. The corpora are read more than once, so any pipes in them must have been
/// [spooled](Corpus::spool_pipes).
pub fn run(
    engine: &Engine,
    corpus: &Corpus,
    against: Option<&Corpus>,
    options: &Options,
    writer: RecordWriter<'_>,
    mut removed: Option<OutputFile>,
) -> Result<Summary> {
    options.check(against.is_some())?;
    if removed.is_some() && !options.ids {
        return Err(Error::invalid("a list of the removed records needs `Options::ids`"));
    }
    let Options { keys, near, shingle, bands, rows, seed, overlap, keep, .. } = options;
    let job = Job::new(engine)
        .setting("the command", "dedup")
        .setting("--key", format_args!("{keys:?}"))
        .setting("--near", near)
        .setting("--shingle", shingle)
        .setting("--bands", bands)
        .setting("--rows", rows)
        .setting("--seed", seed)
        .setting("--overlap", overlap.unwrap_or(0))
        .setting("--analyzer", options.analysis())
        .setting("--keep", keep)
        .setting("--against", against.is_some())
        .setting("--removed", removed.is_some())
        .setting("--partitions", writer.parts())
        .setting("the output's format", writer.encoder());
    let dedup = Dedup { engine, input: corpus, reference: against, options, job };

    let counter = |name| engine.stats().counters.get(name).copied().unwrap_or(0);
    let before = [filter::KEPT, filter::REMOVED].map(counter);
    // The list is written before the output, so that a full disk stops the job before either has its name.
    let marks = marks(&dedup, removed.as_mut())?;
    filter::write_survivors(&dedup, &marks, writer)?;
    removed.map_or(Ok(()), OutputFile::finish)?;

    let (kept, removed) = (counter(filter::KEPT) - before[0], counter(filter::REMOVED) - before[1]);
    let (read, largest_group) = (kept + removed, counter(groups::LARGEST_GROUP).max(kept.min(1)));
    engine.record(|stats, tally| {
        // Under `--overlap` the first stage reads the reference.
        stats.records = read;
        tally.note_maximum(groups::LARGEST_GROUP, largest_group);
    });
    Ok(Summary { read, kept, removed, largest_group })
}

/// Finds which records stay, and lists the others in `removed`.
fn marks(dedup: &Dedup<'_>, removed: Option<&mut OutputFile>) -> Result<Marks> {
    let Dedup { options, reference, job, .. } = dedup;
    let losers = match reference.zip(options.overlap) {
        Some((reference, words)) => overlap::losers(dedup, reference, words)?,
        None if options.near => near::losers(dedup)?,
        None if options.keep == Keep::First && reference.is_none() && removed.is_none() => {
            return Marks::new(job, &exact::firsts(dedup)?, true);
        }
        None => exact::losers(dedup)?,
    };
    let marks = Marks::new(job, &losers, false)?;
    removed.map_or(Ok(()), |file| removed::write(dedup, losers, file)).map(|()| marks)
}
