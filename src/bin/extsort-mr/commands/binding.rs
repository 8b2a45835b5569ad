//! `binding`: two steps of the Python package that no command for people takes.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Mutex;

use clap::{Args, Subcommand};
use extsort_mr::corpus::{Corpus, Format};
use extsort_mr::jobs::change::request;
use extsort_mr::mapreduce::Job;
use extsort_mr::value::Value;
use extsort_mr::{Error, Result};

use crate::Answer;
use crate::corpus_flags::CorpusFlags;
use crate::session::Session;

#[derive(Args)]
pub struct Binding {
    #[command(subcommand)]
    step: Step,
}

#[derive(Subcommand)]
enum Step {
    /// Print each record as a line of JSON, in order: a string for a line, and else an object
    Records {
        /// Read all files as lines, unless some are named as JSON, CSV or Parquet
        #[arg(long)]
        prefer_lines: bool,
        #[command(flatten)]
        corpus: CorpusFlags,
    },
    /// Change an index by the request on standard input
    Change { index: PathBuf },
}

impl Binding {
    pub fn run(self, session: &Session) -> Result<Answer> {
        match self.step {
            Step::Records { corpus, prefer_lines } => {
                print_records(session, &corpus, prefer_lines)?
            }
            Step::Change { index } => {
                request::apply(&session.engine, &index, io::stdin().lock())?;
            }
        }
        Ok(Answer::Yes)
    }
}

fn print_records(session: &Session, flags: &CorpusFlags, prefer_lines: bool) -> Result<()> {
    let engine = &session.engine;
    if engine.threads() > 1 {
        return Err(Error::invalid("only one worker reads records in order; give --threads 1"));
    }
    let mut options = flags.options()?.whole_records().without_ids().without_text().keep_blank();
    if prefer_lines {
        let (mut has_fields, as_lines) = (false, options.clone().format(Format::Lines));
        Corpus::open_chosen(engine, flags.inputs(), &as_lines, |file| {
            let format = Format::of_name(file.path);
            has_fields |= matches!(format, Some(Format::Json | Format::Csv | Format::Parquet));
            Ok(false)
        })?;
        options = if has_fields { options } else { as_lines };
    }
    let corpus = Corpus::open(engine, flags.inputs(), &options)?;
    let out = Mutex::new(session.results(None)?);
    Job::new(engine).record_copies(1).map_only_fn(&corpus, |record, _| {
        let out = &mut *out.lock().expect("there is one worker");
        match record.format() {
            Some(Format::Lines) => Value::Text(record.data.into()).write_json(out)?,
            _ => record.write_noted_json(out)?,
        }
        Ok(out.write_all(b"\n")?)
    })?;
    out.into_inner().expect("there was one worker").finish()
}
