//! The options of an engine.

use std::path::PathBuf;
use std::sync::Arc;
use std::thread;

use super::checkpoint::Role;
use crate::Budget;
use crate::disk::{Disk, Outputs, ScratchDirs};

type Notify = dyn Fn(&str) + Send + Sync;

/// Builds an [`Engine`](super::Engine).
#[derive(Clone)]
pub struct Config {
    pub(crate) budget: Budget,
    pub(crate) threads: usize,
    pub(crate) tmp: ScratchDirs,
    pub(crate) compress: bool,
    pub(crate) checkpoint: Option<PathBuf>,
    pub(super) role: Option<Role>,
    pub(crate) buffer_limit: usize,
    pub(crate) fan_in_limit: usize,
    pub(crate) disk: Disk,
    pub(super) notify: Option<Arc<Notify>>,
    pub(super) before_phase: fn(),
}

impl Config {
    /// Work inside `budget`, on all the cores, with scratch space in `$TMPDIR` or else `/var/tmp`.
    pub fn new(budget: Budget) -> Self {
        Self {
            budget,
            threads: thread::available_parallelism().map_or(1, usize::from),
            tmp: ScratchDirs::default(),
            compress: false,
            checkpoint: None,
            role: None,
            buffer_limit: usize::MAX,
            fan_in_limit: usize::MAX,
            disk: Disk::default(),
            notify: None,
            before_phase: || {},
        }
    }

    /// Uses at most `threads` workers, and fewer if the cap is small.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: threads.max(1), ..self }
    }

    /// Keeps scratch files in `dir`.
    pub fn tmp(self, dir: impl Into<PathBuf>) -> Self {
        self.tmp_dirs([dir])
    }

    /// Spreads scratch files evenly over `dirs`, if there are any. Each should be on its own disk.
    pub fn tmp_dirs(self, dirs: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        Self { tmp: self.tmp.replaced_by(dirs), ..self }
    }

    /// Whether runs are compressed with LZ4.
    pub fn compress(self, compress: bool) -> Self {
        Self { compress, ..self }
    }

    /// Keeps finished tasks in `dir`, where the same jobs, run again, continue from them.
    /// [`Engine::finish`](super::Engine::finish) empties it.
    pub fn checkpoint(self, dir: impl Into<PathBuf>) -> Self {
        Self { checkpoint: Some(dir.into()), ..self }
    }

    /// Takes one part in a job that a cluster runs, with `dir` on a file system that all share.
    /// The job ends with [`Paused`](crate::ErrorKind::Paused) when that part is done. A task has one
    /// thread.
    #[doc(hidden)]
    pub fn cluster(mut self, dir: impl Into<PathBuf>, role: Role) -> Self {
        self.disk.is_shared = true;
        Self { role: Some(role), threads: 1, ..self.checkpoint(dir) }
    }

    /// Starts with these outputs declared.
    #[doc(hidden)]
    pub fn outputs(mut self, outputs: Outputs) -> Self {
        self.disk.outputs = outputs;
        self
    }

    /// Spills a worker's buffer at `bytes` even if the cap allows more. It lets a test force many
    /// runs out of little input.
    #[doc(hidden)]
    pub fn buffer_limit(self, bytes: usize) -> Self {
        Self { buffer_limit: bytes, ..self }
    }

    /// Merges at most `runs` runs at a time, and at least two, even if the cap allows more.
    pub fn fan_in_limit(self, runs: usize) -> Self {
        Self { fan_in_limit: runs.max(2), ..self }
    }

    /// Calls `notify` with warnings that cannot wait for the end, such as a disk that will fill.
    pub fn on_warning(self, notify: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { notify: Some(Arc::new(notify)), ..self }
    }

    /// Calls `hook` before each phase, when the code that the last one ran may leave the RSS.
    #[doc(hidden)]
    pub fn before_phase(self, hook: fn()) -> Self {
        Self { before_phase: hook, ..self }
    }
}
