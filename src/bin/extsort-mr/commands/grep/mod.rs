//! `grep`: the lines of an index's stored text that match a pattern.

mod print;

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use extsort_mr::grep::{self, Options};
use extsort_mr::index::{Index, escape_id};
use extsort_mr::io::output::Content;
use extsort_mr::search::Query;
use extsort_mr::{Error, Reservation, Result};

use self::print::{Colour, Printer};
use crate::Answer;
use crate::session::Session;
use crate::terminal::EscapeControls;

const EXAMPLES: &str = "\
The patterns and the short flags are ripgrep's. The exit status is 0 if a line was selected, 1 if
none was, and 2 after an error.

Examples:
  extsort-mr index src/ --substrings --postings none -o src.idx
  extsort-mr grep src.idx -F 'C++'
  extsort-mr grep src.idx -i -C2 'alloc_pages?\\('
  extsort-mr grep pages.idx -F -f questions.txt --total --filter lang:en";

/// Print the lines of an index's text that match a regular expression, as id:line:text
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, args_override_self = true)]
#[command(override_usage = "extsort-mr grep [OPTIONS] <INDEX> <PATTERN|-e <PATTERN>|-f <FILE>>")]
pub struct Grep {
    /// The index, or a directory of them
    index: PathBuf,
    /// The pattern; put -- or -e before one that starts with a hyphen
    #[arg(required_unless_present_any = ["regexp", "file"], conflicts_with_all = ["regexp", "file"])]
    pattern: Option<String>,
    /// A pattern; repeatable
    #[arg(short = 'e', long, value_name = "PATTERN", allow_hyphen_values = true)]
    regexp: Vec<String>,
    /// A file with a pattern on each line, or - for standard input; repeatable
    #[arg(short, long, value_name = "FILE")]
    file: Vec<PathBuf>,
    /// Take the patterns as plain strings
    #[arg(short = 'F', long)]
    fixed_strings: bool,
    /// Match letters in any case
    #[arg(short, long, overrides_with = "smart_case")]
    ignore_case: bool,
    /// Match letters in any case, unless a pattern has a capital
    #[arg(short = 'S', long)]
    smart_case: bool,
    /// Match only whole words
    #[arg(short, long, overrides_with = "line_regexp")]
    word_regexp: bool,
    /// Match only whole lines
    #[arg(short = 'x', long)]
    line_regexp: bool,
    /// Select the lines that do not match
    #[arg(short = 'v', long)]
    invert_match: bool,
    /// Let a match span lines
    #[arg(short = 'U', long)]
    multiline: bool,
    /// Select at most N lines of each document or log
    #[arg(short, long, value_name = "N")]
    max_count: Option<u64>,
    /// Search only documents that match QUERY; repeatable
    #[arg(long, value_name = "QUERY", allow_hyphen_values = true)]
    filter: Vec<String>,
    /// Search only this text field
    #[arg(long, value_name = "NAME")]
    field: Option<String>,
    /// Show N lines after each selected line
    #[arg(short = 'A', long, value_name = "N")]
    after_context: Option<u64>,
    /// Show N lines before each selected line
    #[arg(short = 'B', long, value_name = "N")]
    before_context: Option<u64>,
    /// Show N lines before and after each selected line
    #[arg(short = 'C', long, value_name = "N")]
    context: Option<u64>,
    /// Print each match on a line of its own
    #[arg(short, long)]
    only_matching: bool,
    /// Print line numbers, which is the default
    #[arg(short = 'n', long = "line-number")]
    _line_number: bool,
    /// Print only the ids of the documents, or the names of the logs
    #[arg(short = 'l', long, overrides_with_all = ["count", "count_matches"])]
    files_with_matches: bool,
    /// Print id:N for each document or log, with its number of selected lines
    #[arg(short, long, overrides_with = "count_matches")]
    count: bool,
    /// Print id:N for each document or log, with its number of matches
    #[arg(long)]
    count_matches: bool,
    /// Print the number of matches in the whole index; with -f, pattern<TAB>N for each pattern
    #[arg(long, conflicts_with_all = ["files_with_matches", "json"])]
    total: bool,
    /// Print one JSON object for each match
    #[arg(long, conflicts_with_all = ["files_with_matches", "count", "count_matches"])]
    #[arg(conflicts_with_all = ["after_context", "before_context", "context"])]
    json: bool,
    /// When to colour the output
    #[arg(long, value_name = "WHEN", value_enum, default_value_t)]
    color: Colour,
    /// Write to FILE, compressed if it is named .gz or .zst
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Grep {
    pub fn run(self, session: &Session) -> Result<Answer> {
        let budget = session.engine.budget();
        let index = Index::open_bounded(&self.index, budget)?;
        let mut memory = budget.reserve("the patterns", 0)?;
        let files = self.file.iter().map(|path| read_patterns(path, &mut memory));
        let files = files.collect::<Result<Vec<_>>>()?;
        let given = self.pattern.iter().chain(&self.regexp).map(String::as_str);
        let patterns = Vec::from_iter(given.chain(files.iter().flat_map(|file| file.lines())));

        let path = self.output.as_deref();
        let content = if self.json { Content::Json } else { Content::Text };
        path.map_or(Ok(()), |path| content.check(path))?;
        let out = EscapeControls::new(session.results(path)?, path);
        let mut printer = Printer::new(out, self.color);

        let options = self.options(session, printer.has_colour());
        let mut search = grep::Grep::new(&index, &patterns, &options)?;
        for filter in &self.filter {
            let filter = Query::parse_filter(filter, &index)
                .map_err(|error| Error::invalid(format_args!("--filter: {error}")))?;
            search = search.filter(filter)?;
        }
        let found =
            self.print(&search, &patterns, options.before.max(options.after) > 0, &mut printer)?;
        printer.into_inner().finish()?;
        Ok(if found { Answer::Yes } else { Answer::No })
    }

    fn options(&self, session: &Session, has_colour: bool) -> Options {
        let mut options = Options::default();
        (options.fixed, options.invert) = (self.fixed_strings, self.invert_match);
        (options.ignore_case, options.smart_case) = (self.ignore_case, self.smart_case);
        (options.whole_word, options.whole_line) = (self.word_regexp, self.line_regexp);
        (options.multiline, options.max_count) = (self.multiline, self.max_count);
        options.before = self.before_context.or(self.context).unwrap_or(0);
        options.after = self.after_context.or(self.context).unwrap_or(0);
        let shows_lines = !(self.count || self.files_with_matches);
        options.skip_matches =
            !(self.only_matching || self.count_matches || self.json || has_colour && shows_lines);
        if self.files_with_matches {
            options.max_count = Some(self.max_count.unwrap_or(1).min(1));
        }
        options.field.clone_from(&self.field);
        options.threads = Some(session.engine.threads());
        options.budget = Some(session.engine.budget().clone());
        options
    }

    /// Runs the search in the way that the flags ask for, and says whether it selected anything.
    fn print(
        &self,
        search: &grep::Grep,
        patterns: &[&str],
        has_context: bool,
        printer: &mut Printer,
    ) -> Result<bool> {
        let mut found = false;
        if self.total && self.file.is_empty() {
            let total = search.count_matches()?;
            writeln!(printer.out(), "{total}")?;
            found = total > 0;
        } else if self.total {
            for (pattern, total) in patterns.iter().zip(search.count_each_pattern()?) {
                printer.out().write_all(pattern.as_bytes())?;
                writeln!(printer.out(), "\t{total}")?;
                found |= total > 0;
            }
        } else if self.count || self.count_matches || self.files_with_matches {
            let counts_matches = self.count_matches || self.only_matching;
            search.for_each_count(|count| {
                found = true;
                let number = if counts_matches { count.matches } else { count.lines };
                Ok(printer
                    .count(&escape_id(count.label), (!self.files_with_matches).then_some(number))?)
            })?;
        } else {
            search.for_each_line(|line| {
                if has_context && found && line.follows_gap {
                    printer.out().write_all(b"--\n")?;
                }
                found = true;
                Ok(match self.json {
                    true => printer.json(line),
                    false if self.only_matching && !line.matches.is_empty() => {
                        printer.matches(line)
                    }
                    false => printer.line(line),
                }?)
            })?;
        }
        Ok(found)
    }
}

/// The text of a file of patterns, without any byte-order mark.
fn read_patterns(path: &Path, memory: &mut Reservation) -> Result<String> {
    let failed = |error| Error::io("read", path, error);
    let mut file: Box<dyn Read> = match path == Path::new("-") {
        true => Box::new(io::stdin()),
        false => Box::new(File::open(path).map_err(failed)?),
    };
    let mut bytes = Vec::new();
    loop {
        let start = bytes.len();
        if file.by_ref().take(64 << 10).read_to_end(&mut bytes).map_err(failed)? == 0 {
            break;
        }
        grep::check_pattern_bytes(bytes.len())?;
        // A vector grows by doubling, and each pattern is in two lists.
        let lines = memchr::memchr_iter(b'\n', &bytes[start..]).count();
        memory.resize(memory.bytes() + 2 * (bytes.len() - start) + 64 * lines)?;
    }
    let text = String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = memchr::memchr_iter(b'\n', valid).count() + 1;
        let why = r"a pattern must be UTF-8; write any other byte as in (?-u:\xFF)";
        Error::input(format_args!("{}:{line}", path.display()), why)
    })?;
    Ok(text.strip_prefix('\u{feff}').map(String::from).unwrap_or(text))
}
