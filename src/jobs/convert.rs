//! `convert`: a corpus's records in input order, in any format.
//!
//! The corpus does the [filtering](corpus::Options::filter) and the
//! [choice of fields](corpus::Options::select), and the writer changes the format and cuts the parts.
//! So this is the plainest job on [`RecordWriter::edit_fn`]: it keeps every record.
//!
//! ```
//! use extsort_mr::corpus::{Corpus, Options};
//! use extsort_mr::jobs::convert;
//! use extsort_mr::mapreduce::{Engine, Target};
//!
//! # let dir = tempfile::tempdir()?;
//! # let path = dir.path().join("birds.csv");
//! # std::fs::write(&path, "ring,name,grams\n007,wren,9\n012,heron,1500\n")?;
//! let (engine, mut json) = (Engine::new(64 << 20)?, Vec::new());
//! let options = Options::default().filter("grams:>100")?.select("ring").select("grams");
//! let birds = Corpus::open(&engine, [path], &convert::reading(options))?;
//! convert::run(&engine, &birds, Target::from(&mut json).suffix(".jsonl")?)?;
//! assert_eq!(json, b"{\"ring\":\"012\",\"grams\":1500}\n");
//! # Ok::<(), extsort_mr::Error>(())
//! ```

use crate::Result;
use crate::corpus::{self, Corpus, RecordWriter};
use crate::mapreduce::{Engine, Job, Target};

/// Adds what the job needs to the `options` that its corpus is to be opened with.
pub fn reading(options: corpus::Options) -> corpus::Options {
    options.whole_records().without_ids().without_text().keep_blank()
}

/// Writes the records of `corpus`.
pub fn run<'a>(engine: &Engine, corpus: &Corpus, out: impl Into<Target<'a>>) -> Result<()> {
    let writer = RecordWriter::new(engine, corpus, out)?;
    let job = Job::new(engine).setting("the command", "convert");
    let job = job.record_copies(writer.encoder().copies());
    writer.edit_fn(&job, corpus, |record, out| out.keep(&record))
}
