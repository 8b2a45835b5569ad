//! Answers queries on several threads, and hands the answers on in the queries' order.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, SyncSender, channel, sync_channel};
use std::sync::{Arc, Mutex};
use std::thread;

use crate::lock::lock;
use crate::{Error, ErrorKind, Result};

/// How many queries each worker may be ahead of the output, so that a slow one idles nobody.
pub(crate) const AHEAD: usize = 8;

/// The answers to all the queries, in their order.
pub(super) fn map_all<Q: Sync, A: Send>(
    queries: &[Q],
    workers: usize,
    answer: impl Fn(&Q) -> Result<A> + Sync,
) -> Result<Vec<A>> {
    let (mut answers, workers) = (Vec::with_capacity(queries.len()), workers.min(queries.len()));
    map(
        &mut queries.iter().map(Ok),
        workers,
        false,
        |query| answer(query),
        |_, answer, _| {
            answers.push(answer?);
            Ok(())
        },
    )?;
    Ok(answers)
}

/// Calls `take` on this thread with each query, its answer, and whether the next query may be slow
/// to come. Under `may_wait`, it may be slow unless the iterator's `size_hint` promises one, and is
/// asked for only when all before it have been taken.
pub(crate) fn map<Q: Send + Sync, A: Send>(
    queries: &mut dyn Iterator<Item = Result<Q>>,
    workers: usize,
    may_wait: bool,
    answer: impl Fn(&Q) -> Result<A> + Sync,
    mut take: impl FnMut(&Q, Result<A>, bool) -> Result<()>,
) -> Result<()> {
    let is_slow = |queries: &dyn Iterator<Item = _>| may_wait && queries.size_hint().0 == 0;
    if workers < 2 {
        while let Some(query) = queries.next().transpose()? {
            take(&query, answer(&query), is_slow(queries))?;
        }
        return Ok(());
    }
    let (tasks, untaken) = channel::<(Arc<Q>, SyncSender<Result<A>>)>();
    let untaken = Mutex::new(untaken);
    thread::scope(|scope| {
        // The workers end when this closure does, and drops the sender.
        let tasks = tasks;
        for _ in 0..workers {
            thread::Builder::new().spawn_scoped(scope, || {
                let next = || lock(&untaken).recv();
                while let Ok((query, sender)) = next() {
                    // Nobody listens after an error, which is then reported already.
                    let _ = sender.send(answer(&query));
                }
            })?;
        }
        let (mut running, mut end) = (VecDeque::<(Arc<Q>, Receiver<_>)>::new(), None);
        loop {
            while end.is_none()
                && running.len() < workers * AHEAD
                && (running.is_empty() || !is_slow(queries))
            {
                match queries.next().transpose() {
                    Ok(Some(query)) => {
                        let (query, (sender, receiver)) = (Arc::new(query), sync_channel(1));
                        running.push_back((query.clone(), receiver));
                        let _ = tasks.send((query, sender));
                    }
                    last => end = Some(last.map(drop)),
                }
            }
            let Some((query, receiver)) = running.pop_front() else { return end.unwrap_or(Ok(())) };
            match receiver.recv().map_err(|_| Error::job("a search thread has panicked"))? {
                // What does not fit beside the others may fit alone.
                Err(error) if error.kind() == ErrorKind::Memory => {
                    running.iter().for_each(|(_, receiver)| drop(receiver.recv()));
                    let mut all = VecDeque::from([query]);
                    all.extend(running.drain(..).map(|(query, _)| query));
                    while let Some(query) = all.pop_front() {
                        take(&query, answer(&query), all.is_empty() && is_slow(queries))?;
                    }
                }
                answer => take(&query, answer, running.is_empty() && is_slow(queries))?,
            }
        }
    })
}
