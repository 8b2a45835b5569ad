//! The options of `sort`.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use clap::ArgAction;
use clap::builder::RangedU64ValueParser;
use extsort_mr::jobs::sort::{Options, by};
use extsort_mr::{Error, Result};

use super::resources::Resources;
use crate::corpus_flags::ReadFlags;

const KEYS: &str = "\
A key is F[.C][OPTS][,F[.C][OPTS]]: its first and its last position, each a field and a character \
in it, from 1. Without a last position it runs to the end of the line, so the second field alone is \
-k2,2. OPTS are ordering letters for this key, which then takes none from the command line. With \
--csv and --header, a key may also be NAME or NAME:OPTS.

Examples:
  extsort-mr sort --mem 1G -o sorted.txt huge.txt.gz
  extsort-mr sort -t: -k3,3n /etc/passwd
  extsort-mr sort --csv --header -k price:nr --limit 10 sales.csv
  extsort-mr sort shards/ --by year:r --by id -o sorted.parquet";

/// Sort lines as `LC_ALL=C sort` does, with GNU sort's options
///
/// The order is always that of the C locale: by bytes, whatever the environment says.
#[derive(clap::Args)]
#[command(disable_help_flag = true, args_override_self = true, after_help = KEYS)]
pub struct Args {
    /// Files to sort together; none, or `-`, is standard input
    #[arg(value_name = "FILE", conflicts_with = "files0_from")]
    pub files: Vec<PathBuf>,
    /// Write to FILE, all at once, instead of standard output; it may be an input
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// Read the files' names from FILE, each ended by a zero byte
    #[arg(long, value_name = "FILE")]
    pub files0_from: Option<PathBuf>,
    /// Only check the order, and exit with 1 at the first line that breaks it
    #[arg(long, value_name = "diagnose-first|quiet", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "diagnose-first", value_parser = check_mode)]
    check: Vec<Check>,
    /// The same as --check
    #[arg(short = 'c')]
    diagnose: bool,
    /// The same as --check=quiet
    #[arg(short = 'C')]
    check_quietly: bool,
    /// Merge files that are sorted already
    #[arg(short, long)]
    pub merge: bool,
    /// Write only the first line of each key; with -c, refuse equal keys
    #[arg(short, long)]
    unique: bool,
    /// Lines end in a zero byte
    #[arg(short, long)]
    zero_terminated: bool,
    /// Print help
    #[arg(long, action = ArgAction::Help)]
    help: (),
    /// Print the version
    #[arg(long)]
    pub version: bool,
    #[arg(long, hide = true)]
    debug: bool,
    #[command(flatten)]
    ordering: Ordering,
    #[command(flatten)]
    extensions: Extensions,
    #[command(flatten)]
    pub records: Records,
    #[command(flatten)]
    pub resources: Resources,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Ordering")]
struct Ordering {
    /// Compare this part of each line; a later key breaks the ties of an earlier one
    #[arg(short, long)]
    key: Vec<String>,
    /// The byte between fields [default: a field starts at each run of blanks]
    #[arg(short = 't', long, value_name = "SEP")]
    field_separator: Vec<OsString>,
    /// Skip the blanks at the start of a key
    #[arg(short = 'b', long)]
    ignore_leading_blanks: bool,
    /// Compare only letters, digits and blanks
    #[arg(short, long)]
    dictionary_order: bool,
    /// Compare lower case as upper case
    #[arg(short = 'f', long)]
    ignore_case: bool,
    /// Compare floating-point numbers, such as 1e-3
    #[arg(short, long)]
    general_numeric_sort: bool,
    /// Compare sizes, such as 2K and 1G
    #[arg(short, long)]
    human_numeric_sort: bool,
    /// Compare only printable ASCII
    #[arg(short, long)]
    ignore_nonprinting: bool,
    /// Compare the months JAN to DEC
    #[arg(short = 'M', long)]
    month_sort: bool,
    /// Compare decimal numbers of any length
    #[arg(short, long)]
    numeric_sort: bool,
    /// Shuffle, keeping equal keys together
    #[arg(short = 'R', long)]
    random_sort: bool,
    /// Let the first 16 bytes of FILE choose the order of -R
    #[arg(long, value_name = "FILE")]
    random_source: Option<PathBuf>,
    /// Reverse the order
    #[arg(short, long)]
    reverse: bool,
    /// Compare version numbers within text
    #[arg(short = 'V', long)]
    version_sort: bool,
    /// One of general-numeric, human-numeric, month, numeric, random and version
    #[arg(long, value_name = "WORD", value_parser = ordering_letter)]
    sort: Vec<char>,
    /// Keep lines with equal keys in input order, rather than comparing them whole
    #[arg(short, long)]
    stable: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Beyond GNU sort")]
struct Extensions {
    /// The header is all the leading lines that start with TEXT
    #[arg(long, value_name = "TEXT")]
    header_prefix: Option<OsString>,
    /// Records and fields follow CSV quoting
    #[arg(long)]
    csv: bool,
    /// Write count<TAB>line for each distinct key
    #[arg(long)]
    count: bool,
    /// Write only the first N lines
    #[arg(long, value_name = "N")]
    limit: Option<u64>,
    /// Sort binary records of N bytes
    #[arg(long, value_name = "N")]
    record_size: Option<usize>,
    /// The key is the first N bytes of a binary record
    #[arg(long, value_name = "N")]
    key_size: Option<usize>,
    /// Make -o a directory of N parts of about equal size, in order
    #[arg(long, value_name = "N", requires = "output", conflicts_with_all = ["merge", "limit"])]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    partitions: Option<usize>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Whole records")]
pub struct Records {
    /// Sort the records of JSON, Parquet, CSV or TSV files by this field. Numbers and times compare
    /// by value, and what is missing comes last. OPTS are ordering letters, or s for "as strings".
    /// Repeatable
    #[arg(long, value_name = "FIELD[:OPTS]", conflicts_with_all = NOT_FOR_RECORDS)]
    by: Vec<String>,
    /// The format and compression of the parts, such as .jsonl.zst, or the format of standard
    /// output [default: like the first input]
    #[arg(long, value_name = "ENDING", requires = "by")]
    pub suffix: Option<String>,
    /// Write only this field; dots reach nested fields. Repeatable, in the order of the output
    #[arg(long, value_name = "FIELD", requires = "by")]
    pub select: Vec<String>,
    #[command(flatten)]
    pub reading: ReadFlags,
}

/// The options that only mean something for lines.
const NOT_FOR_RECORDS: [&str; 11] = [
    "key",
    "field_separator",
    "check",
    "diagnose",
    "check_quietly",
    "merge",
    "zero_terminated",
    "header_prefix",
    "csv",
    "count",
    "record_size",
];

/// Whether a check says where the order breaks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Check {
    Diagnose,
    Quiet,
}

impl Args {
    pub fn options(&self) -> Result<Options> {
        if self.debug {
            return Err(Error::invalid("--debug is not supported; GNU sort shows the same keys"));
        }
        let (ordering, extensions) = (&self.ordering, &self.extensions);
        let separators: Vec<u8> =
            ordering.field_separator.iter().map(separator).collect::<Result<_>>()?;
        let mut options = Options::default();
        options.keys.clone_from(&ordering.key);
        options.ordering = ordering.letters();
        options.separator = only(&separators, "-t is given different separators")?.copied();
        options.stable = ordering.stable;
        options.random_source.clone_from(&ordering.random_source);
        options.unique = self.unique;
        options.zero_terminated = self.zero_terminated;
        options.header = self.records.reading.header;
        options.header_prefix =
            extensions.header_prefix.as_ref().map(|text| text.as_bytes().to_vec());
        options.csv = extensions.csv;
        options.count = extensions.count;
        options.limit = extensions.limit;
        options.record_size = extensions.record_size;
        options.key_size = extensions.key_size;
        Ok(options)
    }

    /// The options of a sort by fields, if that is what is asked for.
    pub fn by_fields(&self) -> Result<Option<by::Options>> {
        if self.records.by.is_empty() {
            let why = "of the corpus flags, only --header is for lines; give --by to sort records";
            let is_for_records = self.records.reading.is_for_records();
            return if is_for_records { Err(Error::invalid(why)) } else { Ok(None) };
        }
        let Options { ordering, unique, limit, random_source, .. } = self.options()?;
        let mut options = by::Options::default();
        options.keys.clone_from(&self.records.by);
        (options.ordering, options.unique, options.limit) = (ordering, unique, limit);
        options.random_source = random_source;
        Ok(Some(options))
    }

    pub fn output(&self) -> Result<Option<&PathBuf>> {
        only(&self.output, "-o is given different files")
    }

    pub fn partitions(&self) -> Option<usize> {
        self.extensions.partitions
    }

    pub fn check(&self) -> Result<Option<Check>> {
        let mut modes = self.check.clone();
        modes.extend(self.diagnose.then_some(Check::Diagnose));
        modes.extend(self.check_quietly.then_some(Check::Quiet));
        let writes =
            !self.output.is_empty() || self.extensions.count || self.extensions.limit.is_some();
        if writes && !modes.is_empty() {
            return Err(Error::invalid(
                "--check writes nothing, so it takes no -o, --count or --limit",
            ));
        }
        Ok(only(&modes, "options '-cC' are incompatible")?.copied())
    }
}

impl Ordering {
    fn letters(&self) -> String {
        let flags = [
            ('b', self.ignore_leading_blanks),
            ('d', self.dictionary_order),
            ('f', self.ignore_case),
            ('g', self.general_numeric_sort),
            ('h', self.human_numeric_sort),
            ('i', self.ignore_nonprinting),
            ('M', self.month_sort),
            ('n', self.numeric_sort),
            ('R', self.random_sort),
            ('r', self.reverse),
            ('V', self.version_sort),
        ];
        let given = flags.into_iter().filter_map(|(letter, given)| given.then_some(letter));
        given.chain(self.sort.iter().copied()).collect()
    }
}

/// The value of an option that may be repeated but not changed.
fn only<'a, T: PartialEq>(values: &'a [T], complaint: &str) -> Result<Option<&'a T>> {
    let same = values.iter().all(|value| *value == values[0]);
    if same { Ok(values.first()) } else { Err(Error::invalid(complaint)) }
}

fn separator(text: &OsString) -> Result<u8> {
    match text.as_bytes() {
        [byte] => Ok(*byte),
        b"\\0" => Ok(0),
        _ => Err(Error::invalid(format!(
            "-t takes one byte, not {text:?}; bash spells a tab $'\\t'"
        ))),
    }
}

fn check_mode(typed: &str) -> Result<Check, String> {
    choose(
        typed,
        &[("diagnose-first", Check::Diagnose), ("quiet", Check::Quiet), ("silent", Check::Quiet)],
    )
}

fn ordering_letter(typed: &str) -> Result<char, String> {
    let words = ["general-numeric", "human-numeric", "month", "numeric", "random", "version"];
    choose(typed, &words.into_iter().zip("ghMnRV".chars()).collect::<Vec<_>>())
}

/// The meaning of a word that may be cut short. No two of them start alike.
fn choose<T: Copy>(typed: &str, words: &[(&str, T)]) -> Result<T, String> {
    let found = words.iter().find(|(word, _)| !typed.is_empty() && word.starts_with(typed));
    found.map(|(_, meaning)| *meaning).ok_or_else(|| {
        format!(
            "choose from {}",
            words.iter().map(|(word, _)| *word).collect::<Vec<_>>().join(", ")
        )
    })
}
