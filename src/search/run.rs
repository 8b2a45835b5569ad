//! Many topics in, a TREC run out: searched on several threads, written in topic order.

use std::io::{BufWriter, Write};
use std::sync::mpsc::sync_channel;
use std::sync::{Mutex, PoisonError, RwLock};
use std::thread;

use super::top::HIT_BYTES;
use super::{Hit, Query, Searcher, Topic};
use crate::lock::lock;
use crate::{Error, ErrorKind, Reservation, Result};

/// The last column of a run.
const TAG: &[u8] = b" extsort-mr\n";
/// How many topics each worker may be ahead of the output, so that a slow one idles nobody.
const AHEAD: usize = 8;
/// A worker's stack, and a query of common size.
const WORKER_BYTES: usize = 1 << 20;

/// The options of [`Searcher::run`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunOptions {
    /// The most hits for each topic. The default is 1000.
    pub k: usize,
    /// Whether topics are in the query language. By default they are bags of words.
    pub syntax: bool,
    /// Whether to drop the hit whose id is its topic's.
    pub remove_query: bool,
    /// Whether to write `qid<TAB>count` for each topic, instead of its hits.
    pub count: bool,
    /// The most threads to use. The default is one.
    pub threads: usize,
}

impl Default for RunOptions {
    fn default() -> RunOptions {
        RunOptions { k: 1000, syntax: false, remove_query: false, count: false, threads: 1 }
    }
}

/// One topic's lines, and the memory that they take.
type Answer = (Vec<u8>, Reservation);

impl Searcher<'_> {
    /// Streams `qid Q0 id rank score tag` lines to `out`, which need not be buffered.
    pub fn run(
        &self,
        topics: impl Iterator<Item = Result<Topic>> + Send,
        run: &RunOptions,
        out: &mut impl Write,
    ) -> Result<()> {
        let mut out = BufWriter::with_capacity(64 << 10, out);
        let hits = if run.count { 0 } else { run.k.min(self.index.info().documents as usize) };
        let room = self.budget.available() / 2 / (WORKER_BYTES + AHEAD * hits * HIT_BYTES);
        match run.threads.min(room) {
            0 | 1 => {
                for topic in topics {
                    out.write_all(&self.answer(&topic?, run)?.0)?;
                }
            }
            workers => self.run_in_parallel(topics, run, workers, &mut out)?,
        }
        Ok(out.flush()?)
    }

    /// A worker that takes a topic queues a channel for its answer, so the queue is in topic order.
    fn run_in_parallel(
        &self,
        topics: impl Iterator<Item = Result<Topic>> + Send,
        run: &RunOptions,
        workers: usize,
        out: &mut impl Write,
    ) -> Result<()> {
        let _stacks = self.budget.reserve("threads", workers * WORKER_BYTES / 2)?;
        let (topics, turns) = (Mutex::new(topics), RwLock::new(()));
        let answer = |topic: Topic| {
            let shared = turns.read().unwrap_or_else(PoisonError::into_inner);
            let answer = self.answer(&topic, run);
            drop(shared);
            if answer.as_ref().is_err_and(|error| error.kind() == ErrorKind::Memory) {
                // What does not fit beside the others may fit alone.
                let _alone = turns.write().unwrap_or_else(PoisonError::into_inner);
                return self.answer(&topic, run);
            }
            answer
        };
        thread::scope(|scope| {
            let (queue, answers) = sync_channel(workers * AHEAD);
            for _ in 0..workers {
                let (queue, topics, answer) = (queue.clone(), &topics, &answer);
                let take = move || {
                    let mut topics = lock(topics);
                    let (topic, (sender, receiver)) = (topics.next()?, sync_channel(1));
                    queue.send(receiver).ok().map(|()| (topic, sender))
                };
                thread::Builder::new().spawn_scoped(scope, move || {
                    while let Some((topic, sender)) = take() {
                        // Nobody listens after an error, which is then reported already.
                        let _ = sender.send(topic.and_then(answer));
                    }
                })?;
            }
            drop(queue);
            answers.into_iter().flatten().try_for_each(|answer| Ok(out.write_all(&answer?.0)?))
        })
    }

    fn answer(&self, topic: &Topic, run: &RunOptions) -> Result<Answer> {
        let parse = if run.syntax { Query::parse } else { Query::words };
        let answer = parse(&topic.text, self.index).and_then(|query| {
            let (mut lines, mut memory) = (Vec::new(), self.reserve()?);
            if run.count {
                writeln!(lines, "{}\t{}", topic.id, self.count(&query)?)?;
            } else {
                let hits = self.top_within(&query, run.k, &mut memory)?;
                let line_bytes = |hit: &Hit| topic.id.len() + hit.id.len() + 48;
                let bytes = hits.iter().map(line_bytes).sum();
                memory.resize(memory.bytes() + bytes)?;
                lines.reserve_exact(bytes);
                write_hits(&topic.id, &hits, run.remove_query, &mut lines)?;
            }
            memory.resize(lines.capacity())?;
            Ok((lines, memory))
        });
        answer.map_err(|error| match error.kind() {
            ErrorKind::Invalid => Error::invalid(format_args!("topic {}: {error}", topic.id)),
            _ => error,
        })
    }
}

fn write_hits(qid: &str, hits: &[Hit], remove_query: bool, out: &mut Vec<u8>) -> Result<()> {
    let scored = hits.iter().zip(untie(hits.iter().map(|hit| hit.score)));
    let kept = scored.filter(|(hit, _)| !remove_query || hit.id != qid.as_bytes());
    let mut digits = itoa::Buffer::new();
    for (rank, (hit, score)) in (1u32..).zip(kept) {
        let id = String::from_utf8_lossy(&hit.id);
        if id.is_empty() || id.contains(|c: char| c.is_whitespace() || c.is_control()) {
            let why =
                format!("the id {id:?} cannot be a column of a run, which white space divides");
            return Err(Error::invalid(why).hint("index the corpus with other ids"));
        }
        for column in [qid.as_bytes(), b"Q0", &hit.id, digits.format(rank).as_bytes()] {
            out.extend_from_slice(column);
            out.push(b' ');
        }
        // Six places by integer arithmetic, since formatting a float would outweigh the search.
        let millionths = (f64::from(score.abs()) * 1e6).round() as u64;
        out.extend((score < 0.0).then_some(b'-'));
        out.extend_from_slice(digits.format(millionths / 1_000_000).as_bytes());
        out.push(b'.');
        out.extend_from_slice(&digits.format(1_000_000 + millionths % 1_000_000).as_bytes()[1..]);
        out.extend_from_slice(TAG);
    }
    Ok(())
}

/// Rounds scores to four places and steps near ties down, as Anserini does, because trec_eval
/// sorts by score and ignores the ranks.
fn untie(scores: impl Iterator<Item = f32>) -> impl Iterator<Item = f32> {
    scores.scan((f32::INFINITY, 0u32), |(previous, ties), score| {
        let rounded = ((f64::from(score) * 1e4).round() / 1e4) as f32;
        *ties = if *previous - rounded > 1e-4 { 0 } else { *ties + 1 };
        *previous = rounded - 1e-6 * *ties as f32;
        Some(*previous)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_round_to_the_nearest_and_ties_step_down() {
        // Times 10,000 in 32 bits, the first would land on a half and be rounded up.
        let scores = [14.283_549_f32, 2.00004, 2.0, 2.0, 0.0, 0.0];
        let hits = scores.map(|score| Hit { doc: 0, id: b"d".into(), score });
        let mut lines = Vec::new();
        write_hits("q", &hits, false, &mut lines).unwrap();
        let lines = String::from_utf8(lines).unwrap();
        let printed: Vec<_> = lines.lines().filter_map(|line| line.split(' ').nth(4)).collect();
        let expected = ["14.283500", "2.000000", "1.999999", "1.999998", "0.000000", "-0.000001"];
        assert_eq!(printed, expected);
    }
}
