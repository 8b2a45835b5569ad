//! What jobs run on: the cap, the threads and the scratch space.

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::checkpoint::{Checkpoint, Lease, Leases};
use super::config::Config;
use super::plan::Resources;
use super::progress::{Meter, Progress};
use super::stats::Stats;
use crate::disk::{AtomicDir, AtomicFile, Disk, Outputs, Scratch, SharedDir};
use crate::io::Tally;
use crate::io::output::{Dir, OutputDir, OutputFile};
use crate::lock::lock;
use crate::{Budget, Error, ErrorKind, Result, platform};

/// Runs jobs, one stage after another. Clones are handles to the same engine, with which another
/// thread can watch or cancel its work.
#[derive(Clone)]
pub struct Engine(Arc<Shared>);

struct Shared {
    config: Config,
    scratch: Scratch,
    checkpoint: Option<Checkpoint>,
    meter: Meter,
    steps: AtomicU32,
    /// The step whose records are the job's input.
    input_step: AtomicU32,
    leases: Arc<Leases>,
    cancelled: AtomicBool,
    stats: Mutex<(Stats, Tally)>,
}

impl Config {
    /// The engine. With a checkpoint, it takes the directory's lock.
    pub fn build(self) -> Result<Engine> {
        let scratch = Scratch::new(self.disk.clone(), &self.tmp, self.compress);
        let open = |dir| Checkpoint::open(dir, self.role.clone(), &self.disk, &scratch);
        Ok(Engine(Arc::new(Shared {
            checkpoint: self.checkpoint.as_deref().map(open).transpose()?,
            config: self,
            scratch,
            meter: Meter::default(),
            steps: AtomicU32::new(0),
            input_step: AtomicU32::new(0),
            leases: Arc::default(),
            cancelled: AtomicBool::new(false),
            stats: Mutex::default(),
        })))
    }
}

impl Engine {
    /// An engine with a cap of `bytes` and the defaults of [`Config::new`].
    pub fn new(bytes: usize) -> Result<Self> {
        Config::new(Budget::new(bytes)).build()
    }

    /// The budget. What is reserved from it before a stage starts, the stage does without.
    pub fn budget(&self) -> &Budget {
        &self.0.config.budget
    }

    /// The most workers that run at once.
    pub fn threads(&self) -> usize {
        self.0.config.threads
    }

    /// Starts an output that appears at `path` only when it is finished. It is compressed if it is
    /// named `.gz` or `.zst`. The name of another compression, or of a binary format such as
    /// `.parquet`, is refused.
    pub fn create(&self, path: impl AsRef<Path>) -> Result<OutputFile> {
        let path = path.as_ref();
        OutputFile::named(path, self.budget(), self.threads(), || self.create_file(path, false))
    }

    /// Like [`create`](Self::create), for bytes that are written as they are, whatever the name.
    pub fn create_raw(&self, path: impl AsRef<Path>) -> Result<OutputFile> {
        self.create_file(path.as_ref(), false).map(OutputFile::raw)
    }

    /// Like [`create_raw`](Self::create_raw), but an old file keeps its hard links and its owner, as
    /// under GNU sort, even if the finished result must be copied over it.
    #[doc(hidden)]
    pub fn create_as_gnu(&self, path: &Path) -> Result<OutputFile> {
        self.create_file(path, true).map(OutputFile::raw)
    }

    fn create_file(&self, path: &Path, keep_inode: bool) -> Result<AtomicFile> {
        let Config { disk, tmp, checkpoint, .. } = self.config();
        AtomicFile::create_or_copy(disk, path, checkpoint.is_some(), keep_inode, &tmp[0])
    }

    /// Standard output, buffered. [`OutputFile::finish`] flushes it.
    pub fn stdout(&self) -> Result<OutputFile> {
        OutputFile::stdout(self.disk())
    }

    /// The files that jobs will write. An input that one of them would replace is refused.
    pub fn outputs(&self) -> &Outputs {
        self.disk().outputs()
    }

    /// Starts a directory of parts, which appears at `path` only when it is finished.
    pub(crate) fn create_dir(&self, path: &Path) -> Result<OutputDir> {
        let (disk, sync) = (self.disk(), self.checkpoint().is_some());
        let dir = match self.cluster() {
            Some(it) => Dir::Shared(SharedDir::new(disk, path, it.check_leader().is_ok())?),
            None => Dir::Own(AtomicDir::create(disk, path, sync)?),
        };
        Ok(OutputDir::new(path, dir, self.budget(), self.threads()))
    }

    /// How far the running stage has got.
    pub fn progress(&self) -> Progress {
        self.0.meter.read()
    }

    /// What has been done so far.
    pub fn stats(&self) -> Stats {
        let (stats, tally) = lock(&self.0.stats).clone();
        Stats {
            spilled_bytes: self.0.scratch.written(),
            peak_scratch_bytes: self.0.scratch.peak(),
            counters: tally.counters.into_iter().chain(tally.maxima).collect(),
            warnings: tally.warnings.into_values().collect(),
            ..stats
        }
    }

    /// Says that the outputs are complete, so that the checkpoint, if there is one, can go.
    pub fn finish(&self) -> Result<()> {
        // An engine that has run nothing has not checked whose checkpoint it is.
        let checkpoint = self.checkpoint().filter(|_| self.0.steps.load(Relaxed) > 0);
        checkpoint.map_or(Ok(()), |checkpoint| {
            checkpoint.check_leader().and_then(|()| checkpoint.clear())
        })
    }

    /// The tasks at which a cluster's planner has paused.
    #[doc(hidden)]
    pub fn tasks_due(&self) -> Vec<String> {
        self.checkpoint().map(Checkpoint::due).unwrap_or_default()
    }

    /// Makes the running job, and any later one, end soon with [`ErrorKind::Cancelled`].
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    /// Removes all unfinished outputs and calls `exit`, before the workers can start another.
    /// This is for a thread that has received a signal and will end the process.
    pub fn abandon(&self, exit: impl FnOnce()) {
        self.cancel();
        self.disk().abandon(exit);
    }

    pub(crate) fn check_cancelled(&self) -> Result<()> {
        match self.0.cancelled.load(Relaxed) {
            true => Err(Error::new(ErrorKind::Cancelled, "cancelled")),
            false => Ok(()),
        }
    }

    /// Runs a map phase, a reduce phase or a decision, and gives it its number. The same program
    /// always takes the same steps, so a checkpoint's entries are named after them.
    pub(super) fn step<T>(&self, run: impl FnOnce(u32) -> Result<T>) -> Result<T> {
        (self.config().before_phase)();
        // The tasks' tallies may be past their limit only once they are added up.
        let run = |step| run(step).and_then(|done| lock(&self.0.stats).1.check().map(|()| done));
        let (step, leases) = (|| self.0.steps.fetch_add(1, Relaxed), &self.0.leases);
        let Some(checkpoint) = self.checkpoint() else { return run(step()) };
        if leases.in_step() {
            return Err(Error::invalid("with a checkpoint, one stage cannot run inside another"));
        }
        let mut ended = leases.start_step();
        // On a cluster, only the planner removes anything.
        ended.retain(|_| checkpoint.check_leader().is_ok());
        let retired = ended.into_iter().try_for_each(|step| checkpoint.retire(step));
        let result = retired.and_then(|()| run(step()));
        leases.end_step(result.is_ok());
        result
    }

    /// Keeps the runs of `step` in the checkpoint, if there is one, until it is dropped.
    pub(super) fn lease(&self, step: u32) -> Lease {
        Lease::new(step, self.checkpoint().map(|_| self.0.leases.clone()))
    }

    /// What a phase that starts now may use.
    pub(super) fn resources(&self) -> Resources {
        let Config { budget, threads, tmp, buffer_limit, fan_in_limit, .. } = self.config();
        // A worker has open its runs, its input or part, and up to two stretches of waiting output.
        let with_descriptors =
            platform::open_files_limit().saturating_sub(12) / (1 + 3 * tmp.len());
        Resources {
            cap: budget.cap(),
            available: budget.available(),
            threads: with_descriptors.clamp(1, *threads),
            buffer_limit: *buffer_limit,
            fan_in_limit: *fan_in_limit,
        }
    }

    pub(crate) fn config(&self) -> &Config {
        &self.0.config
    }

    pub(crate) fn disk(&self) -> &Disk {
        &self.0.config.disk
    }

    pub(crate) fn scratch(&self) -> &Scratch {
        &self.0.scratch
    }

    pub(super) fn checkpoint(&self) -> Option<&Checkpoint> {
        self.0.checkpoint.as_ref()
    }

    /// The checkpoint, if it is a cluster's.
    pub(super) fn cluster(&self) -> Option<&Checkpoint> {
        self.checkpoint().filter(|it| it.role.is_some())
    }

    /// An engine on the same budget, for stages that are all one task's own.
    pub(super) fn without_checkpoint(&self) -> Result<Self> {
        Config { checkpoint: None, role: None, ..self.config().clone() }.build()
    }

    /// Says that the next step reads more of the job's input.
    pub(crate) fn expect_input(&self) {
        self.0.input_step.store(self.0.steps.load(Relaxed), Relaxed);
    }

    pub(super) fn reads_input(&self, step: u32) -> bool {
        step == self.0.input_step.load(Relaxed)
    }

    pub(crate) fn meter(&self) -> &Meter {
        &self.0.meter
    }

    /// Passes on a warning at once.
    pub(crate) fn warn(&self, message: &str) {
        self.0.config.notify.iter().for_each(|notify| notify(message));
    }

    /// Adds to the record of work done.
    pub(crate) fn record(&self, update: impl FnOnce(&mut Stats, &mut Tally)) {
        let (stats, tally) = &mut *lock(&self.0.stats);
        update(stats, tally);
    }
}
