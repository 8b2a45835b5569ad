//! Where the commands that write whole records put them.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::Args;
use extsort_mr::corpus::{Corpus, Format, Options};
use extsort_mr::mapreduce::Target;
use extsort_mr::{Error, Result};

use crate::part_flags::{needs_directory, partitions};
use crate::session::Session;
use crate::terminal::EscapeControls;

#[derive(Args, Debug)]
pub struct RecordFlags {
    /// Write to FILE, not standard output. Its ending may change the format: .jsonl, .csv, .tsv or
    /// .parquet; .gz and .zst compress
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// Make -o a directory of N parts of about equal size, in order, each a whole file
    #[arg(long, value_name = "N", requires = "output", value_parser = partitions())]
    pub partitions: Option<usize>,

    /// The format and compression of the parts, such as .jsonl.zst, or the format of standard
    /// output [default: like the first input]
    #[arg(long, value_name = "ENDING")]
    pub suffix: Option<String>,

    /// Write only this field; dots reach nested fields. Repeatable, in the order of the output
    #[arg(long, value_name = "FIELD")]
    pub select: Vec<String>,
}

impl RecordFlags {
    /// Adds what these flags say to the `options` that the corpus is to be opened with.
    pub fn reading(&self, options: Options) -> Options {
        self.select.iter().fold(options, Options::select)
    }

    /// Has `job` write the records of `corpus`.
    pub fn write<T>(
        &self,
        session: &Session,
        corpus: &Corpus,
        job: impl FnOnce(Target<'_>) -> Result<T>,
    ) -> Result<T> {
        let job =
            |out: Target<'_>| job(self.suffix.iter().try_fold(out, |out, it| out.suffix(it))?);
        match (self.output.as_deref().filter(|path| *path != Path::new("-")), self.partitions) {
            (Some(dir), Some(parts)) => job(Target::parts(&session.engine, dir, parts, "")?),
            (None, Some(_)) => Err(needs_directory()),
            (Some(path), None) => job(path.into()),
            (None, None) if io::stdout().is_terminal() && self.is_parquet(corpus) => {
                Err(Error::invalid(
                    "Parquet is not for a terminal; name a file with -o, or give --suffix .jsonl",
                ))
            }
            (None, None) => {
                let mut result = None;
                session.write(None, EscapeControls::new, |out| {
                    job(out).map(|done| result = Some(done))
                })?;
                Ok(result.expect("the job has succeeded"))
            }
        }
    }

    /// Whether standard output would get Parquet.
    fn is_parquet(&self, corpus: &Corpus) -> bool {
        let named =
            self.suffix.as_ref().and_then(|it| Format::of_name(format!("out.{it}").as_ref()));
        named.map_or(corpus.is_parquet(), |format| format == Format::Parquet)
    }
}
