//! The inputs of the commands that read a corpus, and the flags that say how to read them.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use extsort_mr::Result;
use extsort_mr::corpus::{Corpus, Format, Options};

use crate::report;
use crate::session::Session;

const HEADING: &str = "Corpus";

#[derive(Args, Debug)]
pub struct CorpusFlags {
    /// Files, directories, or - for standard input; gzip, zstd, bzip2 and xz are read as they are
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,

    #[command(flatten)]
    reading: ReadFlags,

    /// The field that holds the id [default: the first of id, _id, pid, docid, doc_id, docno]
    #[arg(long, help_heading = HEADING, value_name = "NAME")]
    id_field: Option<String>,

    /// A field that holds text; dots reach nested fields, and a number is a column, from 1.
    /// Repeatable [default: title, and the first of contents, text, passage, body, content]
    #[arg(long, help_heading = HEADING, value_name = "NAME")]
    text_field: Vec<String>,
}

/// How to read records, whichever of their fields a command uses.
#[derive(Args, Debug, Default, PartialEq)]
pub struct ReadFlags {
    /// How the files hold their documents [default: by extension; any other file is one document if
    /// found in a directory, and one a line if named]
    #[arg(long, help_heading = HEADING, value_parser = format_parser(), ignore_case = true)]
    format: Option<Format>,

    /// Only these files of a directory; '!PATTERN' leaves files out. Repeatable
    #[arg(long, help_heading = HEADING, value_name = "PATTERN")]
    glob: Vec<String>,

    /// The encoding of files without a byte-order mark, such as gbk or latin1 [default: utf-8]
    #[arg(long, help_heading = HEADING, value_name = "LABEL")]
    encoding: Option<String>,

    /// The first row of a table names its columns. In a sort of lines, the first line stays first,
    /// and later files must have the same one, which is dropped
    #[arg(long, help_heading = HEADING, conflicts_with = "no_header")]
    pub header: bool,

    /// The first row of a CSV or TSV file is a record, and columns go by their numbers
    #[arg(long, help_heading = HEADING)]
    no_header: bool,

    /// Only the records that match this filter, such as 'lang:en AND tokens:>=200'. Repeatable
    #[arg(long = "where", help_heading = HEADING, value_name = "QUERY", allow_hyphen_values = true)]
    filters: Vec<String>,

    /// How a field's text is read: text, number, decimal-comma, or a time's pattern such as
    /// %d/%m/%Y. Repeatable
    #[arg(long = "type", help_heading = HEADING, value_name = "FIELD=TYPE")]
    types: Vec<String>,

    /// What to do with a malformed or oversized record [default: fail]
    #[arg(long, help_heading = HEADING, value_name = "ACTION", value_enum)]
    on_error: Option<OnError>,

    /// Number the records that have no id from 0, as the Python package does an iterable's
    #[arg(long, hide = true)]
    numbered: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum OnError {
    Fail,
    Skip,
}

fn format_parser() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::ALL.iter().map(|format| format.name()))
        .try_map(|name| name.parse::<Format>())
}

impl CorpusFlags {
    /// Opens the corpus, with what the command `adds` to the flags' options.
    pub fn open_with(
        &self,
        session: &Session,
        adds: impl FnOnce(Options) -> Options,
    ) -> Result<Corpus> {
        Corpus::open(&session.engine, self.inputs(), &adds(self.options()?))
    }

    pub fn inputs(&self) -> impl Iterator<Item: AsRef<Path>> {
        crate::arguments::expand(&self.inputs)
    }

    /// What the flags say.
    pub fn options(&self) -> Result<Options> {
        let options = self.id_field.iter().fold(self.reading.options()?, Options::id_field);
        Ok(self.text_field.iter().fold(options, Options::text_field))
    }
}

impl ReadFlags {
    /// Whether any flag is given that a sort of lines does not take.
    pub fn is_for_records(&self) -> bool {
        *self != Self { header: self.header, ..Self::default() }
    }

    pub fn options(&self) -> Result<Options> {
        let mut options = Options::default();
        let skips = self.on_error.map(|action| action == OnError::Skip);
        options = skips.into_iter().fold(options, Options::skip_errors);
        options = self.format.into_iter().fold(options, Options::format);
        options = self.glob.iter().fold(options, Options::glob);
        options = self.encoding.as_deref().into_iter().try_fold(options, Options::encoding)?;
        options = self.types.iter().map(String::as_str).try_fold(options, Options::parse_type)?;
        options = self.filters.iter().map(String::as_str).try_fold(options, Options::filter)?;
        options = if self.header { options.header() } else { options };
        options = if self.no_header { options.no_header() } else { options };
        options = if self.numbered { options.numbered_from(0) } else { options };
        Ok(options.leave_out("/dev/stdout"))
    }
}

/// Says what a finished job took as its documents.
pub fn summarize(session: &Session, corpus: &Corpus) {
    let documents = session.engine.stats().records;
    if documents == 0 {
        report::warn("the corpus has no documents");
    }
    session.summarize(format!("{}: {}", report::counted(documents, "document"), corpus.describe()));
}
