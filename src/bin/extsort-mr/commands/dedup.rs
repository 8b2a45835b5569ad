//! `dedup`: one record of each group of duplicates.

use std::path::PathBuf;

use clap::{ArgGroup, Args};
use extsort_mr::Result;
use extsort_mr::corpus::Corpus;
use extsort_mr::jobs::dedup::{self, Keep, Options};

use crate::analyzer_flag::AnalyzerFlag;
use crate::corpus_flags::CorpusFlags;
use crate::record_flags::RecordFlags;
use crate::session::Session;
use crate::{Answer, report};

const NEAR: &str = "Near duplicates";

/// Remove duplicate records, exact or near, and write the others whole and in input order
#[derive(Args)]
#[command(group(ArgGroup::new("by_words").args(["near", "overlap"])))]
#[command(mut_arg("analyzer", |flag| flag.requires("by_words")))]
#[command(mut_arg("fold_accents", |flag| flag.requires("by_words")))]
pub struct Dedup {
    /// Duplicates have the same values in this field, not the same text. Repeatable
    #[arg(long, value_name = "FIELD")]
    key: Vec<String>,
    /// Which record of a group stays: first, last, longest, max:FIELD or min:FIELD
    #[arg(long, value_name = "WHICH", default_value_t)]
    keep: Keep,
    /// A reference corpus, whose documents win their groups and are not written. Repeatable
    #[arg(long, value_name = "PATH")]
    against: Vec<PathBuf>,
    /// Remove just the records that share N consecutive words with a reference document
    #[arg(long, value_name = "N")]
    overlap: Option<usize>,
    /// List each removed record's id there, with the id of the document that it lost to
    #[arg(long, value_name = "FILE")]
    removed: Option<PathBuf>,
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
    #[command(flatten)]
    corpus: CorpusFlags,
}

impl Dedup {
    pub fn run(self, session: &Session) -> Result<Answer> {
        let (engine, options) = (&session.engine, self.options());
        options.check(!self.against.is_empty())?;
        let removed =
            self.removed.as_deref().map(|path| session.results(Some(path))).transpose()?;
        let corpus = self
            .corpus
            .open_with(session, |reading| options.reading(self.records.reading(reading)))?;
        corpus.spool_pipes()?;
        let against = (!self.against.is_empty()).then(|| {
            let reading = options.reading_reference(self.corpus.options()?);
            let reference = Corpus::open(engine, &self.against, &reading)?;
            reference.spool_pipes().map(|()| reference)
        });
        let against = against.transpose()?;
        let summary = self.records.write(session, &corpus, |writer| {
            // Standard output is known only now, and the job must learn if it is one of the inputs.
            self.corpus
                .inputs()
                .try_for_each(|path| engine.outputs().check_input(path.as_ref()))?;
            dedup::run(engine, &corpus, against.as_ref(), &options, writer, removed)
        })?;
        let dedup::Summary { kept, removed, largest_group, .. } = summary;
        let read = report::counted(summary.read, "record");
        session.summarize(format!("read {read}: {}", corpus.describe()));
        session.summarize(format!(
            "kept {kept} and removed {removed}; the largest group had {largest_group}"
        ));
        Ok(Answer::Yes)
    }

    fn options(&self) -> Options {
        let mut options = Options::default();
        (options.keys, options.keep) = (self.key.clone(), self.keep.clone());
        (options.near, options.overlap, options.seed) = (self.near, self.overlap, self.seed);
        (options.shingle, options.bands, options.rows) = (self.shingle, self.bands, self.rows);
        (options.analyzer, options.fold_accents) =
            (self.analyzer.analyzer, self.analyzer.fold_accents);
        options.ids = self.removed.is_some();
        options
    }
}
