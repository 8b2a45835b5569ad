//! What the tasks of a running job share.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::inputs::Inputs;
use super::lines::LongLines;
use super::options::Stream;
use super::plan::StreamPlan;
use crate::lock::lock;
use crate::mapreduce::Engine;
use crate::{Error, ErrorKind, Result};

/// Hadoop allows 120 by default.
const MOST_COUNTERS: usize = 1000;

/// The bytes of a counter's group and name. Hadoop keeps 128 and 64 characters of them.
const LONGEST_COUNTER: usize = 256;

pub(super) struct Context<'a> {
    pub engine: &'a Engine,
    pub job: &'a Stream,
    pub plan: &'a StreamPlan,
    pub inputs: &'a Inputs,
    pub long_lines: LongLines,
    pub input_lines: AtomicU64,
    /// Held while a child starts. One that started while another's program was being copied would
    /// hold that file open for writing, and it could not be run.
    pub starting: Mutex<()>,
    counters: Mutex<BTreeMap<String, i64>>,
    failed: AtomicBool,
    failure: Mutex<Option<Error>>,
}

impl<'a> Context<'a> {
    pub fn new(
        engine: &'a Engine,
        job: &'a Stream,
        plan: &'a StreamPlan,
        inputs: &'a Inputs,
        long_lines: LongLines,
    ) -> Self {
        let (input_lines, starting, counters, failed, failure) = Default::default();
        Self {
            engine,
            job,
            plan,
            inputs,
            long_lines,
            input_lines,
            starting,
            counters,
            failed,
            failure,
        }
    }

    pub fn log(&self, line: &str) {
        self.job.log.iter().for_each(|log| log(line));
    }

    pub fn count(&self, name: String, amount: i64) -> Result<()> {
        if name.len() > LONGEST_COUNTER {
            let start = &name[..name.floor_char_boundary(40)];
            let why = format!("the counter {start}... has a name of over {LONGEST_COUNTER} bytes");
            return Err(Error::job(why));
        }
        let mut counters = lock(&self.counters);
        let counter = counters.entry(name).or_default();
        *counter = counter.wrapping_add(amount);
        match counters.len() > MOST_COUNTERS {
            true => Err(Error::job(format!("the commands report over {MOST_COUNTERS} counters"))),
            false => Ok(()),
        }
    }

    /// Passes on the outcome of some work. A failure also stops the workers that wait for children,
    /// which the engine cannot reach.
    pub fn watch<T>(&self, outcome: Result<T>) -> Result<T> {
        outcome.map_err(|error| {
            lock(&self.failure).get_or_insert(error);
            self.failed.store(true, Relaxed);
            stopped()
        })
    }

    /// An error if the job has failed or been cancelled.
    pub fn check(&self) -> Result<()> {
        if self.failed.load(Relaxed) { Err(stopped()) } else { self.engine.check_cancelled() }
    }

    /// The counters, or the error behind the job's `outcome`.
    pub fn finish(self, outcome: Result<()>) -> Result<BTreeMap<String, i64>> {
        outcome.map_err(|error| match error.kind() {
            ErrorKind::Cancelled => lock(&self.failure).take().unwrap_or(error),
            _ => error,
        })?;
        let counters = std::mem::take(&mut *lock(&self.counters));
        self.engine.record(|stats, tally| {
            stats.records = self.input_lines.load(Relaxed);
            counters.iter().for_each(|(name, amount)| tally.count(name, amount.cast_unsigned()));
        });
        Ok(counters)
    }
}

fn stopped() -> Error {
    Error::new(ErrorKind::Cancelled, "another task has failed")
}
