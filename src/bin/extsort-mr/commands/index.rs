//! `index`: a corpus into an inverted index.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use extsort_mr::analysis::Analysis;
use extsort_mr::corpus::Corpus;
use extsort_mr::index::Detail;
use extsort_mr::jobs::index;
use extsort_mr::mapreduce::Target;
use extsort_mr::{Error, Result};
use indicatif::HumanBytes;

use super::info::summarize;
use crate::Answer;
use crate::analyzer_flag::AnalyzerFlag;
use crate::corpus_flags::{self, CorpusFlags};
use crate::part_flags::partitions;
use crate::report::counted;
use crate::session::Session;

/// Build the inverted index of a corpus
#[derive(Args)]
pub struct Index {
    /// The index to write
    #[arg(short, long, value_name = "INDEX")]
    output: PathBuf,
    /// Make -o a directory of N index files, which is read as one index
    #[arg(long, value_name = "N", value_parser = partitions())]
    partitions: Option<usize>,
    /// What a posting records: good ranking needs freqs, and phrases need positions; none
    /// leaves the words out
    #[arg(long, value_name = "WHAT", default_value_t, value_parser = details())]
    postings: Detail,
    /// Keep the text, compressed, for snippets and `get`
    #[arg(long)]
    store: bool,
    /// Keep each whole record as JSON, and so its text too
    #[arg(long)]
    store_records: bool,
    /// Keep the text, and index it for `grep`
    #[arg(long)]
    substrings: bool,
    /// A text field with its own terms and statistics; repeatable [default: one field without a
    /// name, which joins the text fields]
    #[arg(long, value_name = "NAME")]
    field: Vec<String>,
    /// A field of exact values, to filter, sort or count by; repeatable
    #[arg(long, value_name = "NAME")]
    keyword: Vec<String>,
    /// A field of integers or floats, to filter, sort or count by; repeatable
    #[arg(long, value_name = "NAME")]
    number: Vec<String>,
    /// A field of dates or times, in ISO 8601 or as --type says; repeatable
    #[arg(long, value_name = "NAME")]
    date: Vec<String>,
    /// Replace the analyzer's stop words by those in FILE, or by none
    #[arg(long, value_name = "FILE|none")]
    stop_words: Option<PathBuf>,
    #[command(flatten)]
    analyzer: AnalyzerFlag,
    #[command(flatten)]
    corpus: CorpusFlags,
}

fn details() -> impl TypedValueParser<Value = Detail> {
    PossibleValuesParser::new(["none", "docs", "freqs", "positions"]).try_map(|name| name.parse())
}

impl Index {
    pub fn run(self, session: &Session) -> Result<Answer> {
        check_output(&self.output)?;
        let mut options = index::Options::default();
        options.analyzer = self.analyzer.analyzer;
        options.fold_accents = self.analyzer.fold_accents;
        options.stop_words = self.stop_words.map(|path| read_stop_words(&path)).transpose()?;
        (options.detail, options.substrings) = (self.postings, self.substrings);
        (options.store, options.store_records) = (self.store, self.store_records);
        (options.fields, options.keywords) = (self.field, self.keyword);
        (options.numbers, options.dates) = (self.number, self.date);
        let reading = options.reading(self.corpus.options()?)?;
        let corpus = Corpus::open(&session.engine, self.corpus.inputs(), &reading)?;
        if let Some(parts) = self.partitions {
            let out = Target::parts(&session.engine, &self.output, parts, "")?;
            let info = index::run(&session.engine, &corpus, &options, out)?;
            corpus_flags::summarize(session, &corpus);
            let bytes = HumanBytes(info.bytes);
            let (dir, parts) = (self.output.display(), counted(parts as u64, "part"));
            session.summarize(format!("{dir}: {parts}, {bytes}"));
            return Ok(Answer::Yes);
        }
        let info = index::run(&session.engine, &corpus, &options, &self.output)?;

        corpus_flags::summarize(session, &corpus);
        summarize(session, &self.output, &info);
        Ok(Answer::Yes)
    }
}

fn read_stop_words(path: &Path) -> Result<String> {
    if path == Path::new("none") {
        return Ok(String::new());
    }
    // UTF-16 may take twice the bytes. A list that is cut short here is still refused as too long.
    let (mut bytes, most) = (Vec::new(), 2 * Analysis::MAX_STOP_WORD_BYTES as u64 + 8);
    let read = File::open(path).and_then(|file| file.take(most).read_to_end(&mut bytes));
    let failure = |why| Error::invalid(format_args!("--stop-words {}: {why}", path.display()));
    read.map_err(|error| failure(error.to_string()))?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (_, _, true) if bytes.len() < most as usize => Err(failure("it is not UTF-8".into())),
        (list, ..) => Ok(list.into_owned()),
    }
}

/// Refuses a name that cannot be an index's.
pub(super) fn check_output(path: &Path) -> Result<()> {
    if path == Path::new("-") {
        return Err(Error::invalid("an index is a file: name one with -o"));
    }
    Ok(())
}
