//! `convert`: whole records in another format, in parts, or only some of them.

use std::path::PathBuf;

use clap::Args;
use extsort_mr::Result;
use extsort_mr::corpus::Corpus;
use extsort_mr::jobs::convert;

use crate::corpus_flags::ReadFlags;
use crate::record_flags::RecordFlags;
use crate::session::Session;
use crate::{Answer, arguments, report};

/// Write a corpus's records in input order: in another format, filtered, or cut into parts
#[derive(Args)]
pub struct Convert {
    /// Files, directories, or - for standard input; gzip, zstd, bzip2 and xz are read as they are
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    records: RecordFlags,
    #[command(flatten)]
    reading: ReadFlags,
}

impl Convert {
    pub fn run(self, session: &Session) -> Result<Answer> {
        let (engine, inputs) = (&session.engine, || arguments::expand(&self.inputs));
        let options = convert::reading(self.records.reading(self.reading.options()?));
        let corpus = Corpus::open(engine, inputs(), &options)?;
        self.records.write(session, &corpus, |out| {
            // Standard output is known only now, and the job must learn if it is one of the inputs.
            inputs().try_for_each(|path| engine.outputs().check_input(path.as_ref()))?;
            convert::run(engine, &corpus, out)
        })?;
        let records = report::counted(engine.stats().records, "record");
        session.summarize(format!("wrote {records}: {}", corpus.describe()));
        Ok(Answer::Yes)
    }
}
