//! `dedup`: one record of each group of duplicates.

use std::path::PathBuf;

use clap::{ArgGroup, Args};
use extsort_mr::Result;
use extsort_mr::corpus::Format;
use extsort_mr::jobs::dedup::{self, Keep, Options, Repeats, SideOutputs};

use crate::analyzer_flag::AnalyzerFlag;
use crate::corpus_flags::CorpusFlags;
use crate::record_flags::RecordFlags;
use crate::session::Session;
use crate::{Answer, report};

const NEAR: &str = "Near duplicates";
const REFERENCE: &str = "Against a reference";
const REPEATS: &str = "Repeats inside texts";

/// Remove duplicate records, or cut repeated passages out of them, and keep the input's order
#[derive(Args)]
#[command(group(ArgGroup::new("by_words").args(["near", "overlap"])))]
#[command(group(ArgGroup::new("repeats").args(["spans", "lines", "paragraphs"])))]
#[command(mut_arg("analyzer", |flag| flag.requires("by_words")))]
#[command(mut_arg("fold_accents", |flag| flag.requires("by_words")))]
pub struct Dedup {
    /// Duplicates have the same values in this field, not the same text. Repeatable
    #[arg(long, value_name = "FIELD")]
    key: Vec<String>,
    /// Which record of a group stays: first, last, longest, max:FIELD or min:FIELD
    #[arg(long, value_name = "WHICH", default_value_t)]
    keep: Keep,
    /// List each removed record's id there, with the id of the document that it lost to
    #[arg(long, value_name = "FILE")]
    removed: Option<PathBuf>,
    /// Remove nothing, and add this field to each record: the id that it lost to and the size of its
    /// group, or the [start, end] bytes of its repeats
    #[arg(long, value_name = "FIELD")]
    mark: Option<String>,
    #[command(flatten)]
    records: RecordFlags,
    #[command(flatten)]
    analyzer: AnalyzerFlag,
    /// Duplicates share a MinHash band, directly or through a chain of others
    #[arg(long, help_heading = NEAR)]
    near: bool,
    /// The words in a shingle
    #[arg(long, help_heading = NEAR, value_name = "N", requires = "near", default_value_t = Options::default().shingle)]
    shingle: usize,
    /// The bands of a signature; more find less similar texts
    #[arg(long, help_heading = NEAR, value_name = "N", requires = "near", default_value_t = Options::default().bands)]
    bands: usize,
    /// The hashes in a band; more ask for more similar texts
    #[arg(long, help_heading = NEAR, value_name = "N", requires = "near", default_value_t = Options::default().rows)]
    rows: usize,
    /// Chooses the hash functions
    #[arg(long, help_heading = NEAR, value_name = "N", requires = "near", default_value_t = 0)]
    seed: u64,
    /// A reference corpus, whose documents win their groups and are not written. Repeatable
    #[arg(long, help_heading = REFERENCE, value_name = "PATH")]
    against: Vec<PathBuf>,
    /// A text field of the reference, if those are not the input's. Repeatable
    #[arg(long, help_heading = REFERENCE, value_name = "NAME")]
    against_field: Vec<String>,
    /// The reference is Python's objects, in this format
    #[arg(long, hide = true)]
    against_objects: Option<Format>,
    /// The format of the reference, if it is not the input's
    #[arg(long, help_heading = REFERENCE, value_name = "FORMAT", requires = "against")]
    against_format: Option<Format>,
    /// Remove just the records that share N consecutive words with a reference document, or all the
    /// words of a shorter one
    #[arg(long, help_heading = REFERENCE, value_name = "N")]
    overlap: Option<usize>,
    /// With --overlap: ignore an n-gram that more than N input records have, as boilerplate
    #[arg(long, help_heading = REFERENCE, value_name = "N")]
    max_matches: Option<u64>,
    /// With --overlap: write a JSON line there for each reference document that was found
    #[arg(long, help_heading = REFERENCE, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Cut every stretch of N bytes that also starts at an earlier place
    #[arg(long, help_heading = REPEATS, value_name = "N")]
    spans: Option<usize>,
    /// Cut each line that stood earlier, unless it is blank
    #[arg(long, help_heading = REPEATS)]
    lines: bool,
    /// Cut each paragraph that stood earlier, with the blank lines after it
    #[arg(long, help_heading = REPEATS)]
    paragraphs: bool,
    /// With --lines or --paragraphs: shorter ones stay
    #[arg(long, help_heading = REPEATS, value_name = "N")]
    min_bytes: Option<usize>,
    #[command(flatten)]
    corpus: CorpusFlags,
}

impl Dedup {
    pub fn run(self, session: &Session) -> Result<Answer> {
        let (engine, options) = (&session.engine, self.options());
        options.check(!self.against.is_empty())?;
        let create = |path: &Option<PathBuf>| {
            path.as_deref().map(|it| session.results(Some(it))).transpose()
        };
        let mut side_outputs = SideOutputs::default();
        (side_outputs.removed, side_outputs.report) =
            (create(&self.removed)?, create(&self.report)?);
        let corpus = self
            .corpus
            .open_with(session, |reading| options.reading(self.records.reading(reading)))?;
        let reading = self.corpus.options()?.beside_objects(self.against_objects);
        let against = (!self.against.is_empty())
            .then(|| options.open_reference(engine, &self.against, reading))
            .transpose()?;
        corpus.spool_pipes()?;
        let summary = self.records.write(session, &corpus, |out| {
            // Standard output is known only now, and the job must learn if it is one of the inputs.
            self.corpus
                .inputs()
                .try_for_each(|path| engine.outputs().check_input(path.as_ref()))?;
            dedup::run(engine, &corpus, against.as_ref(), &options, out, side_outputs)
        })?;
        let read = report::counted(summary.read, "record");
        session.summarize(format!("read {read}: {}", corpus.describe()));
        if summary.compared_whole > 0 {
            let records = report::counted(summary.compared_whole, "record");
            session.summarize(format!(
                "compared all the fields of {records}, for want of a text field"
            ));
        }
        session.summarize(describe(&summary, &options));
        Ok(Answer::Yes)
    }

    fn options(&self) -> Options {
        let mut options = Options::default();
        (options.keys, options.keep) = (self.key.clone(), self.keep.clone());
        (options.near, options.overlap, options.seed) = (self.near, self.overlap, self.seed);
        (options.shingle, options.bands, options.rows) = (self.shingle, self.bands, self.rows);
        (options.analyzer, options.fold_accents) =
            (self.analyzer.analyzer, self.analyzer.fold_accents);
        (options.max_matches, options.against_fields) =
            (self.max_matches, self.against_field.clone());
        options.against_format = self.against_format;
        options.repeats = (self.spans.map(Repeats::Spans))
            .or(self.lines.then_some(Repeats::Lines))
            .or(self.paragraphs.then_some(Repeats::Paragraphs));
        (options.min_bytes, options.mark) = (self.min_bytes.unwrap_or(0), self.mark.clone());
        options.ids = self.removed.is_some() || self.report.is_some();
        options
    }
}

/// What was removed or, under `--mark`, would have been.
fn describe(summary: &dedup::Summary, options: &Options) -> String {
    let dedup::Summary { kept, removed, largest_group, cut_bytes, changed, marked, .. } = *summary;
    let (bytes, records) = (report::counted(cut_bytes, "byte"), report::counted(changed, "record"));
    match (options.repeats, &options.mark) {
        (None, None) => {
            format!("kept {kept} and removed {removed}; the largest group had {largest_group}")
        }
        (None, Some(_)) => {
            format!("marked {marked} as duplicates; the largest group had {largest_group}")
        }
        (Some(_), None) => format!(
            "cut {bytes} from {records}; kept {kept} and removed {removed} that were left blank"
        ),
        (Some(_), Some(_)) => format!("marked {bytes} in {records}"),
    }
}
