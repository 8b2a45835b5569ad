//! The whole job: find what repeats, and write the rest.

use super::context::Dedup;
use super::cut::{CHANGED, CUT_BYTES};
use super::document::Losers;
use super::filter::{KEPT, MARKED, REMOVED};
use super::groups::LARGEST_GROUP;
use super::lines::{UnitCutter, Units};
use super::marks::Marks;
use super::options::{Keep, Options, Repeats};
use super::overlap::Overlap;
use super::spans::SpanCutter;
use super::{cut, exact, filter, ids, lines, near, rank, report, spans};
use crate::corpus::{Corpus, Format, RecordWriter, Skip, Unparsed};
use crate::mapreduce::{Engine, Job, Target};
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
    /// Those that were marked as duplicates of another, under [`Options::mark`].
    pub marked: u64,
    /// Those that had no text field, and so were compared whole.
    pub compared_whole: u64,
    /// The most documents in one group of duplicates, the reference's included.
    pub largest_group: u64,
    /// The bytes of text that were cut or marked, under [`Options::repeats`].
    pub cut_bytes: u64,
    /// The records that had such bytes, whether or not anything was left of them.
    pub changed: u64,
}

/// What a job writes beside its records. Both need [`Options::ids`].
#[derive(Default)]
#[non_exhaustive]
pub struct SideOutputs {
    /// Gets `id<TAB>id of the winner` for each record that is removed.
    pub removed: Option<OutputFile>,
    /// Under [`Options::overlap`], gets a JSON line for each reference document that was found.
    pub report: Option<OutputFile>,
}

/// Just the list of the removed records, or nothing.
impl From<Option<OutputFile>> for SideOutputs {
    fn from(removed: Option<OutputFile>) -> Self {
        Self { removed, report: None }
    }
}

impl SideOutputs {
    fn check(&self, options: &Options) -> Result<()> {
        let why = match (&self.removed, &self.report) {
            (Some(_), _) if options.repeats.is_some() => {
                "--removed lists whole duplicates; to see which passages are cut, use --mark"
            }
            (Some(_), _) if options.mark.is_some() => {
                "--mark removes nothing, so it has no --removed"
            }
            (_, Some(_)) if options.overlap.is_none() => "--report needs --overlap",
            (Some(_), _) | (_, Some(_)) if !options.ids => "the side outputs need `Options::ids`",
            _ => return Ok(()),
        };
        Err(Error::invalid(why))
    }
}

/// Writes one record of each group of duplicates in `corpus`, or each record without its repeated
/// passages, in input order.
///
/// The documents of the reference corpus, `against`, come before the input's and are not written.
/// `side_outputs` may be `None`. The corpora are read more than once, so any pipes in them must have
/// been [spooled](Corpus::spool_pipes).
pub fn run<'a>(
    engine: &Engine,
    corpus: &Corpus,
    against: Option<&Corpus>,
    options: &Options,
    out: impl Into<Target<'a>>,
    side_outputs: impl Into<SideOutputs>,
) -> Result<Summary> {
    let side_outputs = side_outputs.into();
    options.check(against.is_some())?;
    side_outputs.check(options)?;
    if options.repeats == Some(Repeats::Paragraphs)
        && [Some(corpus), against].into_iter().flatten().any(|it| it.has_format(Format::Lines))
    {
        return Err(Error::invalid("--paragraphs finds none in a file that is read as lines").hint(
            "give --lines, or read each file whole with --format text and name the output .jsonl",
        ));
    }
    let writer = RecordWriter::new(engine, corpus, out)?;
    if options.repeats.is_some() {
        writer.encoder().check_edits()?;
    }
    let job = options
        .settings(Job::new(engine))
        .setting("--against", against.is_some())
        .setting("--removed", side_outputs.removed.is_some())
        .setting("--report", side_outputs.report.is_some())
        .setting("--partitions", writer.parts())
        .setting("the output's format", writer.encoder());
    // The last stage converts records, and may need more than the earlier one that is refused. The
    // mapper's bytes stand for its reader of the marks.
    let (copies, skip) = match options.repeats {
        Some(_) => (cut::copies(&writer), Skip::Nothing),
        None => (writer.encoder().copies(), Skip::Text),
    };
    let writing = job.clone().record_copies(copies).mapper_memory(256 << 10);
    let for_writing = writing.cap_needed(&Unparsed(corpus, skip));
    let has_refused_rank = false.into();
    let dedup = Dedup { engine, input: corpus, reference: against, options, job, has_refused_rank };
    summarize(&dedup, writer, side_outputs).map_err(|error| {
        error.raise_cap(|cap| rank::cap_with_ranks(&dedup, cap).max(for_writing.unwrap_or(0)))
    })
}

/// Does the job, and reads its figures off the engine's counters.
fn summarize(dedup: &Dedup<'_>, writer: RecordWriter<'_>, side: SideOutputs) -> Result<Summary> {
    let counters = || {
        [KEPT, REMOVED, MARKED, exact::WHOLE, CUT_BYTES, CHANGED].map(|name| dedup.counter(name))
    };
    let before = counters();
    match dedup.options.repeats {
        Some(repeats) => cut_repeats(dedup, repeats, writer)?,
        None => remove_duplicates(dedup, writer, side)?,
    }
    let after = counters();
    let [kept, removed, marked, compared_whole, cut_bytes, changed] =
        std::array::from_fn(|it| after[it] - before[it]);
    let (read, largest_group) = (kept + removed, dedup.counter(LARGEST_GROUP).max(kept.min(1)));
    dedup.engine.record(|stats, tally| {
        // Under `--overlap` the first stage reads the reference.
        stats.records = read;
        tally.note_maximum(LARGEST_GROUP, largest_group);
    });
    Ok(Summary { read, kept, removed, marked, compared_whole, largest_group, cut_bytes, changed })
}

fn cut_repeats(dedup: &Dedup<'_>, repeats: Repeats, writer: RecordWriter<'_>) -> Result<()> {
    let job = dedup.job.clone();
    if let Repeats::Spans(bytes) = repeats {
        let cuts = spans::find(dedup, bytes)?;
        return cut::write(dedup, job.beside(&cuts), writer, || Ok(SpanCutter(cuts.read()?)));
    }
    let units = Units {
        are_paragraphs: repeats == Repeats::Paragraphs,
        min_bytes: dedup.options.min_bytes,
    };
    let marks = lines::find(dedup, units)?;
    cut::write(dedup, job.beside(&marks.words), writer, || UnitCutter::new(units, &marks))
}

/// The side outputs are written before the records and finished after them, so that a full disk stops
/// the job before any of them has its name.
fn remove_duplicates(
    dedup: &Dedup<'_>,
    writer: RecordWriter<'_>,
    mut side: SideOutputs,
) -> Result<()> {
    let Dedup { options, reference, job, .. } = dedup;
    let asks_for_winners = side.removed.is_some() || options.mark.is_some();
    if !(options.near || options.keep != Keep::First || reference.is_some() || asks_for_winners) {
        let marks = Marks::new(job, &exact::firsts(dedup)?, true)?;
        return filter::write_survivors(dedup, &marks, true, writer);
    }
    let losers = losers(dedup, side.report.as_mut())?;
    side.removed.iter_mut().try_for_each(|file| ids::list_removed(dedup, &losers, file))?;
    if let Some(field) = &options.mark {
        filter::write_marked(dedup, losers, field, writer)?;
    } else {
        let marks = Marks::new(job, &losers, false)?;
        drop(losers);
        filter::write_survivors(dedup, &marks, false, writer)?;
    }
    side.removed.into_iter().chain(side.report).try_for_each(OutputFile::finish)
}

fn losers(dedup: &Dedup<'_>, report: Option<&mut OutputFile>) -> Result<Losers> {
    match dedup.reference.zip(dedup.options.overlap) {
        Some((reference, n)) => {
            let overlap = Overlap::find(dedup, reference, n)?;
            report.map_or(Ok(()), |file| report::write(dedup, reference, (&overlap, n), file))?;
            overlap.losers(dedup)
        }
        None if dedup.options.near => near::losers(dedup),
        None => exact::losers(dedup),
    }
}
