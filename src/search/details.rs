//! What is shown of a hit beside its id and score: a snippet, its record and its matches.

use std::io::{self, Write};

use serde_json::json;

use super::collectors::Hit;
use super::highlight::{Highlighter, Match, Snippet};
use super::ordered;
use super::query::Query;
use super::searcher::Searcher;
use crate::Result;
use crate::index::format::line_runs::file_of_line;
use crate::index::{Index, escape_id};

/// Which parts of a [`FullHit`] to fill, where the index stores them. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Details {
    /// It needs stored text or records.
    pub snippet: bool,
    /// It needs stored records.
    pub record: bool,
    /// They need stored text or records.
    pub matches: bool,
}

impl Details {
    /// All that the index stores.
    pub const ALL: Details = Details { snippet: true, record: true, matches: true };
}

/// A hit with its [`Details`]. Each is `None` if it was not asked for, or is not stored.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FullHit {
    /// Its number, id and score.
    pub hit: Hit,
    /// See [`Searcher::snippet`].
    pub snippet: Option<Snippet>,
    /// The whole record, as JSON.
    pub record: Option<String>,
    /// See [`Searcher::matches`].
    pub matches: Option<Vec<Match>>,
}

impl Searcher<'_> {
    /// [`top`](Self::top), with details. What it returns is outside the budget.
    pub fn search(&self, query: &Query, k: usize, details: Details) -> Result<Vec<FullHit>> {
        self.describe(query, self.top(query, k)?, details)
    }

    /// Adds the details to some of a query's hits, such as those of a [page](Self::page).
    pub fn describe(
        &self,
        query: &Query,
        hits: Vec<Hit>,
        details: Details,
    ) -> Result<Vec<FullHit>> {
        let schema = self.index.schema();
        let reads_text = schema.stored && (details.snippet || details.matches);
        let mut highlighter =
            reads_text.then(|| Highlighter::new(self.index, query)).transpose()?;
        let describe = |hit: Hit| {
            let (doc, mut full) =
                (hit.doc, FullHit { hit, snippet: None, record: None, matches: None });
            if let Some(highlighter) = &mut highlighter {
                full.snippet = details.snippet.then(|| highlighter.snippet(doc)).transpose()?;
                full.matches =
                    details.matches.then(|| all_matches(highlighter, doc)).transpose()?;
            }
            if details.record && schema.records {
                full.record = Some(io::read_to_string(self.index.record(doc)?)?);
            }
            Ok(full)
        };
        hits.into_iter().map(describe).collect()
    }

    /// [`search`](Self::search) for each query, on up to this many threads.
    pub fn search_many(
        &self,
        queries: &[Query],
        k: usize,
        details: Details,
        threads: usize,
    ) -> Result<Vec<Vec<FullHit>>> {
        ordered::map_all(queries, threads, |query| self.search(query, k, details))
    }

    /// The extract of a document that holds the most of the query's words. It needs stored text.
    pub fn snippet(&self, query: &Query, doc: u64) -> Result<Snippet> {
        Highlighter::new(self.index, query)?.snippet(doc)
    }

    /// Every match of the query's terms, prefixes and phrases in a document, field by field and in
    /// order. It needs stored text.
    pub fn matches(&self, query: &Query, doc: u64) -> Result<Vec<Match>> {
        all_matches(&mut Highlighter::new(self.index, query)?, doc)
    }

    /// [`snippet`](Self::snippet) for several documents, which is faster than for each in turn.
    pub fn snippets(&self, query: &Query, docs: &[u64]) -> Result<Vec<Snippet>> {
        let mut highlighter = Highlighter::new(self.index, query)?;
        docs.iter().map(|&doc| highlighter.snippet(doc)).collect()
    }

    /// Streams each line of the hits' stored text that has a match, as `id:line:text`. A document
    /// that is a line of a file is shown as `file:line:text`.
    pub fn write_lines(&self, query: &Query, hits: &[Hit], out: &mut impl Write) -> Result<()> {
        let mut highlighter = Highlighter::new(self.index, query)?;
        hits.iter().try_for_each(|hit| {
            let (label, first_line) = match self.index.line_number(hit.doc)? {
                Some(line) => (file_of_line(&hit.id), line),
                None => (&hit.id[..], 1),
            };
            highlighter.write_lines(hit.doc, &escape_id(label), first_line, out)
        })
    }

    /// Streams a line of JSON for each hit: its `id`, `score` and `snippet`, any stored `record`,
    /// and its `matches` if they are wanted.
    pub fn write_json(
        &self,
        query: &Query,
        hits: &[Hit],
        matches: bool,
        out: &mut impl Write,
    ) -> Result<()> {
        let mut json = JsonHits::new(self.index, query, matches)?;
        hits.iter().try_for_each(|hit| json.write(hit, out).and_then(|()| Ok(writeln!(out)?)))
    }
}

fn all_matches(highlighter: &mut Highlighter, doc: u64) -> Result<Vec<Match>> {
    let mut matches = Vec::new();
    highlighter.matches(doc, |found| {
        matches.push(found);
        Ok(())
    })?;
    Ok(matches)
}

/// Writes one query's hits as JSON objects, without holding a record or a list of matches.
pub(super) struct JsonHits<'a> {
    index: &'a Index,
    highlighter: Option<Highlighter<'a>>,
    matches: bool,
}

impl<'a> JsonHits<'a> {
    pub fn new(index: &'a Index, query: &'a Query, matches: bool) -> Result<Self> {
        let highlighter =
            (index.schema().stored || matches).then(|| Highlighter::new(index, query));
        Ok(JsonHits { index, highlighter: highlighter.transpose()?, matches })
    }

    pub fn write(&mut self, hit: &Hit, out: &mut dyn Write) -> Result<()> {
        let snippet = self.highlighter.as_mut().map(|it| it.snippet(hit.doc)).transpose()?;
        let (id, snippet) =
            (json!(String::from_utf8_lossy(&hit.id)), json!(snippet.map(|it| it.text)));
        write!(out, r#"{{"id":{id},"score":{:.4},"snippet":{snippet}"#, hit.score)?;
        if self.index.schema().records {
            write!(out, r#","record":"#)?;
            io::copy(&mut self.index.record(hit.doc)?, out)?;
        }
        if let Some(highlighter) = self.highlighter.as_mut().filter(|_| self.matches) {
            write!(out, r#","matches":["#)?;
            let mut comma = "";
            highlighter.matches(hit.doc, |Match { field, line, offset, length }| {
                let comma = std::mem::replace(&mut comma, ",");
                write!(out, r#"{comma}{{"line":{line},"offset":{offset},"length":{length}"#)?;
                field.map_or(Ok(()), |field| write!(out, r#","field":{}"#, json!(field)))?;
                Ok(write!(out, "}}")?)
            })?;
            write!(out, "]")?;
        }
        Ok(write!(out, "}}")?)
    }
}
