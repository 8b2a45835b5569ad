//! `search`: one query, or a file of topics.

use std::ffi::OsString;
use std::io::Write;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use extsort_mr::index::{Index, escape_id, unescape_id};
use extsort_mr::io::output::Content;
use extsort_mr::search::{
    FacetCount, Hit, Page, Plain, Query, RunOptions, Searcher, Snippet, TopicField, Topics,
};
use extsort_mr::{Error, Result};

use crate::page_flags::PageFlags;
use crate::session::Session;
use crate::terminal::EscapeControls;
use crate::{Answer, flags, report};

const LANGUAGE: &str = "\
Queries:
  red fish             either word; documents with more of them rank higher
  +red -blue fish      must have red, must not have blue; fish adds to the score
  (red OR blue) AND fish NOT cat
  \"red fish\"           a phrase
  \"red fish\"~3         the words near each other; a swap counts 2
  fis*                 any term with this prefix
  fish~1               any word within one edit, or with ~2 two
  title:fish^2         in that field, at twice the score
  site:a.example       that keyword, number or date
  year:[2000 TO 2010]  a range; also {2000 TO *] and >=2000
  *:*                  every document

Examples:
  extsort-mr search corpus.idx '+\"red fish\" -blue' -k 5
  extsort-mr search pages.idx --plain 'what is (a) fish?' --weight title=2 --filter 'year:>=2000'
  extsort-mr search corpus.idx --topics queries.tsv -o bm25.run";

/// Rank an index's documents by BM25, for a query or for a file of topics
#[derive(clap::Args)]
#[command(after_help = LANGUAGE, override_usage = "extsort-mr search [OPTIONS] <INDEX> <QUERY|--like <ID>|--topics <FILE>>")]
pub struct Search {
    /// The index, or a directory of them
    index: PathBuf,
    /// The query, as one argument
    #[arg(allow_hyphen_values = true, required_unless_present_any = ["topics", "like"])]
    #[arg(conflicts_with_all = ["topics", "syntax", "topic_field", "remove_query"])]
    query: Option<String>,
    /// The rest of a query without quotes, for the error
    #[arg(hide = true)]
    unquoted: Vec<String>,
    /// In place of a query: find the documents most like this stored one
    #[arg(long, value_name = "ID", allow_hyphen_values = true, conflicts_with_all = ["query", "topics", "plain"])]
    like: Option<OsString>,
    /// Print at most N hits [default: 10, or 1000 for each topic]
    #[arg(short, value_name = "N", value_parser = flags::positive)]
    k: Option<NonZero<usize>>,
    /// Take the query as a bag of words, in which no character is special
    #[arg(long, conflicts_with = "syntax")]
    plain: bool,
    /// Find only documents that match QUERY; it changes no score
    #[arg(long, value_name = "QUERY", allow_hyphen_values = true)]
    filter: Vec<String>,
    /// Multiply the scores of a text field, as in title=2
    #[arg(long, value_name = "FIELD=N", value_parser = weight)]
    weight: Vec<(String, f32)>,
    /// Print the number of matching documents instead
    #[arg(long)]
    count: bool,
    /// Print one JSON object for each hit, or for each topic
    #[arg(long)]
    json: bool,
    /// Print the lines that match, as id:line:text; with --json, give each hit its matches
    #[arg(long, conflicts_with = "count")]
    lines: bool,
    /// BM25's k1: how long repeats of a word keep adding to the score
    #[arg(long, default_value_t = Searcher::K1, allow_negative_numbers = true)]
    k1: f32,
    /// BM25's b: how much a document's length counts against it, from 0 to 1
    #[arg(long, default_value_t = Searcher::B, allow_negative_numbers = true)]
    b: f32,
    /// Write a TREC run for these topics: a table, JSON, <top>, <topic> or <DOC>
    #[arg(long, value_name = "FILE")]
    topics: Option<PathBuf>,
    /// Read topics in the query language, not as bags of words
    #[arg(long)]
    syntax: bool,
    /// The part of a topic to search for: title, desc or narr
    #[arg(long, value_name = "FIELD", default_value_t)]
    topic_field: TopicField,
    /// Drop the hit whose id is its topic's
    #[arg(long, conflicts_with = "count")]
    remove_query: bool,
    /// Write to FILE, compressed if it is named .gz or .zst
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    page: PageFlags,
}

fn weight(text: &str) -> Result<(String, f32), &'static str> {
    let parse =
        |(name, weight): (&str, &str)| Some((name.trim().to_owned(), weight.trim().parse().ok()?));
    text.rsplit_once('=').and_then(parse).ok_or("expected a field and a number, such as title=2")
}

/// A command line with `-k5` as `-k 5`. A query may start with a hyphen, so clap would take it for one.
pub fn command_line(mut arguments: Vec<OsString>) -> Vec<OsString> {
    let is_k =
        |text: &str| text.strip_prefix("-k").is_some_and(|count| count.parse::<u64>().is_ok());
    let flags = arguments.iter().enumerate().skip_while(|(_, argument)| *argument != "search");
    let mut flags = flags.take_while(|(_, argument)| *argument != "--");
    if let Some((at, flag)) = flags.find(|(_, argument)| argument.to_str().is_some_and(is_k)) {
        let count = flag.to_string_lossy()[2..].to_owned();
        arguments.splice(at..=at, ["-k".into(), count.into()]);
    }
    arguments
}

impl Search {
    pub fn run(self, session: &Session) -> Result<Answer> {
        self.check_arguments()?;
        let index = Index::open_within(&self.index, session.engine.budget())?;
        if index.schema().unicode_version != extsort_mr::analysis::UNICODE_VERSION {
            report::warn(
                "the index follows another version of Unicode; words with the newest characters may not be found",
            );
        }
        if self.lines {
            index.require_text()?;
        }
        let searcher = self.searcher(&index)?.budget(session.engine.budget().clone());
        let path = self.output.as_deref();
        let content = if self.json { Content::Json } else { Content::Text };
        path.map_or(Ok(()), |path| content.check(path))?;
        let mut out = EscapeControls::new(session.results(path)?, path);
        let answer = match &self.topics {
            Some(topics) => self.run_topics(topics, &searcher, session, &mut out)?,
            None => self.run_query(&index, &searcher, &mut out)?,
        };
        out.into_inner().finish().map(|()| answer)
    }

    fn check_arguments(&self) -> Result<()> {
        // Clap takes an unknown flag for the query, since that may start with a hyphen.
        let is_flag = |query: &&String| {
            let mut flags = argv::iter().take_while(|argument| *argument != "--");
            query.starts_with("--")
                && !query.contains(' ')
                && flags.any(|flag| flag == query.as_str())
        };
        let why = if let Some(flag) = self.query.as_ref().filter(is_flag) {
            format!("search has no flag {flag}; see --help, or put -- before a query")
        } else if let Some(word) = self.unquoted.first() {
            format!("{word:?} follows the query; put the whole query in quotes")
        } else if self.page.plain() != Plain::default() && self.query.is_some() && !self.plain {
            "--all, --prefix and --typos need --plain; a query has +word, word* and word~1".into()
        } else if self.lines && self.topics.is_none() && !self.page.page(0).facets.is_empty() {
            "--facet prints counts instead of hits, so there are no --lines".into()
        } else if self.lines && self.topics.is_some() && !self.json {
            "a run has no lines; add --json to get each hit's matches".into()
        } else {
            return Ok(());
        };
        Err(Error::invalid(why))
    }

    fn searcher<'a>(&self, index: &'a Index) -> Result<Searcher<'a>> {
        let mut searcher = Searcher::new(index).bm25(self.k1, self.b)?;
        for (field, weight) in &self.weight {
            searcher = searcher.weight(field, *weight)?;
        }
        for filter in &self.filter {
            let filter = Query::parse_filter(filter, index)
                .map_err(|error| Error::invalid(format_args!("--filter: {error}")))?;
            searcher = searcher.filter(filter);
        }
        Ok(searcher)
    }

    fn run_topics(
        &self,
        path: &Path,
        searcher: &Searcher,
        session: &Session,
        out: &mut impl Write,
    ) -> Result<Answer> {
        let mut run = RunOptions::default();
        run.k = self.k.map_or(run.k, usize::from);
        (run.syntax, run.remove_query, run.count) = (self.syntax, self.remove_query, self.count);
        (run.json, run.matches, run.threads) = (self.json, self.lines, session.engine.threads());
        (run.plain, run.page) = (self.page.plain(), self.page.page(run.k));
        run.interactive = path == Path::new("-") || !path.is_file();
        let mut topics = Topics::open(&session.engine, path, self.topic_field)?;
        // A program that asks one question after another need not number them.
        if run.interactive && self.json {
            topics = topics.allow_repeated_ids();
        }
        searcher.run(topics, &run, out).map(|()| Answer::Yes)
    }

    /// `None` if the id of `--like` is unknown.
    fn query(&self, index: &Index) -> Result<Option<Query>> {
        if let Some(id) = &self.like {
            let id = id.as_encoded_bytes();
            return match (Query::like(id, index)?, unescape_id(id)) {
                (None, Some(unescaped)) => Query::like(unescaped, index),
                (query, _) => Ok(query),
            };
        }
        let text = self.query.as_deref().unwrap_or_default();
        if self.plain {
            return Query::plain(text, self.page.plain(), index).map(Some);
        }
        let query = Query::parse(text, index).map_err(|error| match Query::words(text, index) {
            Ok(_) => Error::invalid(format_args!(
                "{error}\nto search for the words as they are, add --plain"
            )),
            Err(_) => error,
        })?;
        if query.is_negative() {
            report::warn(
                "a query that only excludes matches nothing; add *:* for all the other documents",
            );
        }
        Ok(Some(query))
    }

    fn run_query(
        &self,
        index: &Index,
        searcher: &Searcher,
        out: &mut EscapeControls<impl Write>,
    ) -> Result<Answer> {
        let Some(query) = self.query(index)? else {
            report::say(format_args!(
                "no document has the id {:?}",
                self.like.as_deref().unwrap_or_default()
            ));
            return Ok(Answer::No);
        };
        if self.count {
            let count = searcher.count(&query)?;
            writeln!(out, "{count}")?;
            return Ok(if count > 0 { Answer::Yes } else { Answer::No });
        }
        let mut options = self.page.page(self.k.map_or(10, usize::from));
        if !options.facets.is_empty() {
            options.k = 0;
            return self.print_facets(&searcher.page(&query, &options)?, out);
        }
        let hits = searcher.page(&query, &options)?.hits;
        if self.json {
            searcher.write_json(&query, &hits, self.lines, out)?;
        } else if self.lines {
            searcher.write_lines(&query, &hits, out)?;
            let (shown, all) = ((options.offset + hits.len()) as u64, searcher.count(&query)?);
            if hits.len() == options.k && all > shown {
                out.flush()?;
                report::say(format_args!(
                    "{} more documents match; -k {} shows them all",
                    all - shown,
                    all - options.offset as u64
                ));
            }
        } else {
            for hit in &hits {
                let snippet = index.schema().stored.then(|| searcher.snippet(&query, hit.doc));
                print_columns(hit, snippet.transpose()?, out)?;
            }
        }
        Ok(if hits.is_empty() { Answer::No } else { Answer::Yes })
    }

    fn print_facets(&self, page: &Page, out: &mut impl Write) -> Result<Answer> {
        if self.json {
            write!(out, "{{")?;
            page.write_counts_json(out)?;
            writeln!(out, "}}")?;
        } else {
            for (field, counts) in &page.facets {
                for FacetCount { value, count, .. } in counts {
                    out.write_all(&[escape_id(field.as_bytes()), escape_id(value)].join(&b'\t'))?;
                    writeln!(out, "\t{count}")?;
                }
            }
        }
        Ok(if page.total == Some(0) { Answer::No } else { Answer::Yes })
    }
}

fn print_columns(
    hit: &Hit,
    snippet: Option<Snippet>,
    out: &mut EscapeControls<impl Write>,
) -> Result<()> {
    out.write_all(&escape_id(&hit.id))?;
    write!(out, "\t{:.4}", hit.score)?;
    if let Some(Snippet { text, matches, .. }) = snippet {
        out.write_all(b"\t")?;
        let mut done = 0;
        for found in matches {
            out.write_all(&text.as_bytes()[done..found.start])?;
            done = found.end;
            out.highlight(&text[found])?;
        }
        out.write_all(&text.as_bytes()[done..])?;
    }
    Ok(writeln!(out)?)
}
