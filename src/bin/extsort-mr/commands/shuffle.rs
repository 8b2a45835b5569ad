//! `shuffle`: whole records in a random order.

use std::path::PathBuf;

use clap::Args;
use extsort_mr::Result;
use extsort_mr::corpus::Corpus;
use extsort_mr::jobs::shuffle;

use crate::corpus_flags::ReadFlags;
use crate::record_flags::RecordFlags;
use crate::session::Session;
use crate::{Answer, arguments, report};

/// Write a corpus's records, with all their fields, in a random order; or a sample of them
#[derive(Args)]
pub struct Shuffle {
    /// Files, directories, or - for standard input; gzip, zstd, bzip2 and xz are read as they are
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    /// Chooses the order. The same seed and records give the same order
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Write only the first N records of that order, which are a uniform sample
    #[arg(long, value_name = "N")]
    limit: Option<u64>,
    #[command(flatten)]
    records: RecordFlags,
    #[command(flatten)]
    reading: ReadFlags,
}

impl Shuffle {
    pub fn run(self, session: &Session) -> Result<Answer> {
        let (engine, mut options) = (&session.engine, shuffle::Options::default());
        (options.seed, options.limit) = (self.seed, self.limit);
        let corpus = Corpus::open(
            engine,
            arguments::expand(&self.inputs),
            &options.reading(self.records.reading(self.reading.options()?)),
        )?;
        corpus.spool_pipes()?;
        let written = self
            .records
            .write(session, &corpus, |out| shuffle::run(engine, &corpus, &options, out))?;
        let read = report::counted(engine.stats().records, "record");
        session.summarize(format!("shuffled {read} and wrote {written}: {}", corpus.describe()));
        Ok(Answer::Yes)
    }
}
