//! The threads of one phase, which fail together.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, OnceLock};
use std::thread;

use super::Engine;
use crate::sort::{Merge, Records};
use crate::{Error, ErrorKind, Result};

/// What a phase's workers share.
#[derive(Clone)]
pub(crate) struct Workers {
    engine: Engine,
    failed: Arc<AtomicBool>,
}

impl Workers {
    /// Runs `work` on `count` threads, the caller's among them, and returns the first error or
    /// panic. The others stop when they next [`check`](Self::check).
    pub fn run(
        engine: &Engine,
        count: usize,
        work: impl Fn(&Workers, usize) -> Result<()> + Sync,
    ) -> Result<()> {
        let (workers, failure) =
            (Self { engine: engine.clone(), failed: Arc::default() }, OnceLock::new());
        let fail = |error| {
            let _ = failure.set(error);
            workers.failed.store(true, Release);
        };
        let worker = |number| {
            let result = catch_unwind(AssertUnwindSafe(|| work(&workers, number)));
            result.unwrap_or_else(|panic| Err(panicked(&*panic))).unwrap_or_else(fail);
        };
        thread::scope(|scope| {
            for number in 1..count {
                if let Err(error) =
                    thread::Builder::new().spawn_scoped(scope, move || worker(number))
                {
                    fail(Error::io("start", "a worker thread", error).hint("lower --threads"));
                }
            }
            worker(0);
        });
        failure.into_inner().map_or(Ok(()), Err)
    }

    /// An error if the work has become pointless.
    pub fn check(&self) -> Result<()> {
        match self.failed.load(Acquire) {
            true => Err(Error::new(ErrorKind::Cancelled, "another worker has failed")),
            false => self.engine.check_cancelled(),
        }
    }

    /// Reports progress, and checks.
    pub fn advance(&self, bytes: u64) -> Result<()> {
        self.engine.meter().advance(bytes);
        self.check()
    }

    pub(super) fn watch(&self, merge: Merge) -> WatchedMerge {
        WatchedMerge { merge, workers: self.clone(), unreported: 0 }
    }
}

/// A merge that reports its progress by the megabyte, and stops with its workers.
pub(super) struct WatchedMerge {
    pub merge: Merge,
    workers: Workers,
    unreported: usize,
}

impl Records for WatchedMerge {
    #[inline(always)]
    fn advance(&mut self) -> Result<bool> {
        let found = self.merge.advance()?;
        if found {
            let (key, value) = self.merge.current();
            self.unreported += key.len() + value.len() + 1;
        }
        if !found || self.unreported >= 1 << 20 {
            self.workers.advance(std::mem::take(&mut self.unreported) as u64)?;
        }
        Ok(found)
    }

    #[inline(always)]
    fn current(&self) -> (&[u8], &[u8]) {
        self.merge.current()
    }

    #[inline(always)]
    fn shared(&self) -> usize {
        self.merge.shared()
    }
}

fn panicked(panic: &(dyn Any + Send)) -> Error {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let message = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
    Error::job(format!("a worker panicked: {message}"))
}
