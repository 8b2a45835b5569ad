//! Many topics in, their hits out: searched on several threads, written in topic order.

use std::io::{BufWriter, Write};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use serde_json::json;

use super::collectors::{HIT_BYTES, Hit};
use super::details::JsonHits;
use super::ordered::{self, AHEAD};
use super::page::PageOptions;
use super::query::{Plain, Query};
use super::searcher::Searcher;
use super::topics::Topic;
use super::trec_run;
use crate::{Error, ErrorKind, Reservation, Result};

/// A worker's stack, and a query of common size.
const WORKER_BYTES: usize = 1 << 20;

/// The most text that a worker makes ahead of the output. The rest of an answer is streamed.
const TEXT_BYTES: usize = 1 << 20;

/// The options of [`Searcher::run`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunOptions {
    /// The most hits for each topic. The default is 1000.
    pub k: usize,
    /// Whether topics are in the query language. By default they are bags of words.
    pub syntax: bool,
    /// How topics that are bags of words are taken.
    pub plain: Plain,
    /// The order, offset, collapsing and facets of each topic's hits. Its `k` is not used. Only JSON
    /// can show a sort or a facet, and then each line also has `total` and `facets`.
    pub page: PageOptions,
    /// Whether to drop the hit whose id is its topic's.
    pub remove_query: bool,
    /// Whether to write `qid<TAB>count` for each topic, instead of its hits.
    pub count: bool,
    /// Whether to write a line of JSON for each topic: `qid`, and `hits` or `count`.
    pub json: bool,
    /// Whether each hit in JSON has its `matches`.
    pub matches: bool,
    /// Whether all the answers so far are written and flushed before a topic that may be slow to
    /// come: one that the iterator's `size_hint` does not promise.
    pub interactive: bool,
    /// The most threads to use. The default is one.
    pub threads: usize,
}

impl Default for RunOptions {
    fn default() -> RunOptions {
        RunOptions {
            k: 1000,
            syntax: false,
            plain: Plain::default(),
            page: PageOptions::default(),
            remove_query: false,
            count: false,
            json: false,
            matches: false,
            interactive: false,
            threads: 1,
        }
    }
}

/// One topic's output.
struct Answer {
    text: Vec<u8>,
    /// If `text` is not all of it: the hits, and how many of them it has.
    rest: Option<(Vec<Hit>, usize)>,
    _memory: Reservation,
}

impl Searcher<'_> {
    /// Streams `qid Q0 id rank score tag` lines to `out`, which need not be buffered. An id is
    /// ranked once, at the best score of the documents that have it.
    pub fn run(
        &self,
        mut topics: impl Iterator<Item = Result<Topic>> + Send,
        run: &RunOptions,
        out: &mut impl Write,
    ) -> Result<()> {
        if !(run.json || run.page.sort.is_empty() && run.page.facets.is_empty()) {
            let why = "a TREC run is ordered by score, and has no facets";
            return Err(Error::invalid(why).hint("add --json"));
        }
        let (mut out, hits) =
            (BufWriter::with_capacity(64 << 10, out), run.k.saturating_add(run.page.offset));
        let hits = if run.count { 0 } else { hits.min(self.index.info().documents as usize) };
        let workers = run
            .threads
            .min(self.budget.available() / 2 / (WORKER_BYTES + AHEAD * hits * HIT_BYTES));
        let stacks = |workers| if workers > 1 { workers * WORKER_BYTES / 2 } else { 0 };
        let memory = self.budget.reserve("threads", stacks(workers))?;
        let mut searcher = self.clone();
        searcher.overhead = stacks(run.threads) - memory.bytes();

        // After a refusal, the topics are only measured: the cap that is named must do for them all.
        let refused = AtomicUsize::new(0);
        let answer = |topic: &Topic| match refused.load(Relaxed) {
            0 => searcher.answer(topic, run, workers > 1).map(Some),
            _ => Ok(None),
        };
        let take = |topic: &Topic, answer: Result<Option<Answer>>, waits| {
            let is_refusal = |error: &Error| error.kind() == ErrorKind::Memory && !run.interactive;
            if refused.load(Relaxed) > 0 || answer.as_ref().is_err_and(is_refusal) {
                let bytes = searcher.parse(topic, run).map_or(1, |query| searcher.memory(&query));
                refused.fetch_max(bytes, Relaxed);
                return Ok(());
            }
            let Some(answer) = answer.map_err(|error| locate(error, topic))? else { return Ok(()) };
            searcher.write(topic, answer, run, &mut out).map_err(|error| locate(error, topic))?;
            Ok(if waits { out.flush() } else { Ok(()) }?)
        };
        ordered::map(&mut topics, workers, run.interactive, answer, take)?;
        match refused.into_inner() {
            0 => Ok(out.flush()?),
            bytes => Err(searcher.refusal(bytes, hits, false)),
        }
    }

    fn parse(&self, topic: &Topic, run: &RunOptions) -> Result<Query> {
        match run.syntax {
            true => Query::parse(&topic.text, self.index),
            false => Query::plain(&topic.text, run.plain, self.index),
        }
    }

    /// A topic's hits and their memory. Any total and facets are appended to `counts`, as JSON.
    fn hits(
        &self,
        query: &Query,
        run: &RunOptions,
        counts: &mut Vec<u8>,
    ) -> Result<(Vec<Hit>, Reservation)> {
        let PageOptions { offset, facets, total, .. } = &run.page;
        if run.page.is_by_score() && facets.is_empty() && !total {
            let (mut hits, memory) = self.rank(query, run.k.saturating_add(*offset), true)?;
            hits.drain(..hits.len().min(*offset));
            return Ok((hits, memory));
        }
        let page =
            self.page(query, &PageOptions { k: run.k, total: run.json, ..run.page.clone() })?;
        if run.json {
            page.write_counts_json(counts)?;
            counts.push(b',');
        }
        self.hold(&page.hits).map(|memory| (page.hits, memory))
    }

    /// Ranks a topic's hits and, if it works `ahead` of the output, writes what it has room for.
    fn answer(&self, topic: &Topic, run: &RunOptions, ahead: bool) -> Result<Answer> {
        let (query, mut text) = (self.parse(topic, run)?, Vec::new());
        if run.count {
            match (self.count(&query)?, run.json) {
                (count, true) => {
                    writeln!(text, r#"{{"qid":{},"count":{count}}}"#, json!(topic.id))?
                }
                (count, false) => writeln!(text, "{}\t{count}", topic.id)?,
            }
            let _memory = self.budget.reserve("answers", 0)?;
            return Ok(Answer { text, rest: None, _memory });
        }
        if run.json {
            write!(text, r#"{{"qid":{},"#, json!(topic.id))?;
        }
        let (mut hits, mut memory) = self.hits(&query, run, &mut text)?;
        let held = memory.bytes();
        if run.json {
            hits.retain(|hit| !run.remove_query || hit.id != topic.id.as_bytes());
            write!(text, r#""hits":["#)?;
        }
        let mut done = 0;
        if ahead && run.json && memory.resize(held + TEXT_BYTES).is_ok() {
            text.reserve_exact(TEXT_BYTES.saturating_sub(text.len()));
            let mut json = JsonHits::new(self.index, &query, run.matches)?;
            for hit in &hits {
                // A failure is met again, and reported, when the rest is streamed.
                let (start, mut room) = (text.len(), Room(&mut text));
                if write_json_hit(&mut json, hit, done, &mut room).is_err() {
                    text.truncate(start);
                    break;
                }
                done += 1;
            }
            text.shrink_to_fit();
            memory.resize(held + text.len())?;
        } else if ahead && !run.json {
            let bytes =
                hits.iter().map(|hit| topic.id.len() + hit.id.len() + trec_run::LINE_BYTES).sum();
            if bytes <= TEXT_BYTES && memory.resize(held + bytes).is_ok() {
                text.reserve_exact(bytes);
                trec_run::write_hits(&topic.id, &hits, run.remove_query, &mut text)?;
                memory.resize(bytes)?;
                return Ok(Answer { text, rest: None, _memory: memory });
            }
        }
        Ok(Answer { text, rest: Some((hits, done)), _memory: memory })
    }

    fn write(
        &self,
        topic: &Topic,
        answer: Answer,
        run: &RunOptions,
        out: &mut impl Write,
    ) -> Result<()> {
        out.write_all(&answer.text)?;
        let Some((hits, done)) = answer.rest else { return Ok(()) };
        if !run.json {
            return trec_run::write_hits(&topic.id, &hits, run.remove_query, out);
        }
        if done < hits.len() {
            let query = self.parse(topic, run)?;
            let mut json = JsonHits::new(self.index, &query, run.matches)?;
            (done..hits.len())
                .try_for_each(|rank| write_json_hit(&mut json, &hits[rank], rank, out))?;
        }
        Ok(out.write_all(b"]}\n")?)
    }
}

fn write_json_hit(json: &mut JsonHits, hit: &Hit, rank: usize, out: &mut dyn Write) -> Result<()> {
    out.write_all(if rank > 0 { b"," } else { b"" })?;
    json.write(hit, out)
}

/// A vector that takes no more than its capacity.
struct Room<'a>(&'a mut Vec<u8>);

impl Write for Room<'_> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.write(&bytes[..bytes.len().min(self.0.capacity() - self.0.len())])
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

fn locate(error: Error, topic: &Topic) -> Error {
    match error.kind() {
        ErrorKind::Invalid => Error::invalid(format_args!("topic {}: {error}", topic.id)),
        _ => error,
    }
}
