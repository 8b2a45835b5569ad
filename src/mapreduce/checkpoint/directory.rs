//! A checkpoint's directory: its lock, its entries' names, and who makes which on a cluster.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use crate::disk::{Disk, LockedFile, Op, START_OVER, Scratch, is_pending};
use crate::lock::lock;
use crate::{Error, ErrorKind, Result};

const SUFFIX: &str = ".extsort-mr";

/// The entry without which all the others are leftovers.
const FIRST: &str = "0-job";

/// The file that the one leading process holds locked. It is no entry, and goes with the last one.
const LOCK: &str = "lock.extsort-mr";

/// A process's part in a job that runs on a cluster.
#[doc(hidden)]
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Role {
    /// Stops at the first tasks that are not finished, and names them. With none left, it commits.
    Planner {
        /// About how much each task should read.
        task_bytes: u64,
    },
    /// Runs the task of this name, and stops.
    Worker(String),
}

pub(in crate::mapreduce) struct Checkpoint {
    dir: PathBuf,
    pub(super) disk: Disk,
    pub(super) scratch: Scratch,
    /// `None` on one machine, where this process does every task.
    pub role: Option<Role>,
    /// On a cluster, what the first planner chose: the bytes of a task, and the job's number.
    pub(super) planned: OnceLock<Option<(u64, u64)>>,
    /// For each step that has been checked, the CRC-32 of its options and inputs and all earlier ones.
    pub(super) seals: Mutex<BTreeMap<u32, u32>>,
    /// The tasks at which a planner has stopped.
    due: Mutex<Vec<String>>,
    held: Option<LockedFile>,
}

impl Checkpoint {
    pub fn open(dir: &Path, role: Option<Role>, disk: &Disk, scratch: &Scratch) -> Result<Self> {
        let is_worker = matches!(role, Some(Role::Worker(_)));
        let held = if is_worker { None } else { Some(lock_directory(disk, dir)?) };
        let (dir, disk, scratch) = (dir.to_owned(), disk.clone(), scratch.clone());
        let checkpoint = Self {
            dir,
            disk,
            scratch,
            role,
            planned: OnceLock::new(),
            seals: Mutex::default(),
            due: Mutex::default(),
            held,
        };
        match (checkpoint.has(FIRST)?, is_worker) {
            (true, _) => {}
            (false, false) => {
                checkpoint.remove_all()?;
                // Or a power cut could bring an earlier job's entries back, beside our first.
                checkpoint.disk.sync_dir(&checkpoint.dir)?;
            }
            (false, true) => {
                return Err(Error::invalid(format_args!(
                    "no job is planned in {}",
                    checkpoint.dir.display()
                )));
            }
        }
        Ok(checkpoint)
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// On a cluster, about how much a task reads: what the first planner chose.
    pub fn task_bytes(&self) -> Option<u64> {
        self.planned.get()?.map(|(task_bytes, _)| task_bytes)
    }

    /// On a cluster, a random number that tells this job from any other, even of the same command.
    pub fn job_number(&self) -> u64 {
        self.planned.get().copied().flatten().map_or(0, |(_, number)| number)
    }

    /// Removes the entries, and nothing else.
    pub fn clear(&self) -> Result<()> {
        // Some of the entries would be a damaged checkpoint, but any without the first are none.
        if self.has(FIRST)? {
            self.disk.remove(&self.path(FIRST))?;
            self.disk.sync_dir(&self.dir)?;
        }
        self.remove_all().map(|()| self.remove_lock())
    }

    /// Removes the lock's file, unless it has been removed before and the name is now another's.
    fn remove_lock(&self) {
        self.held.iter().for_each(LockedFile::remove);
    }

    /// Removes the entry `name`, if there is one.
    pub fn forget(&self, name: &str) -> Result<()> {
        if self.has(name)? { self.disk.remove(&self.path(name)) } else { Ok(()) }
    }

    fn remove_all(&self) -> Result<()> {
        self.for_each_file(|name| match name != LOCK && is_checkpoint_file(name) {
            true => self.disk.remove(&self.dir.join(name)),
            false => Ok(()),
        })
    }

    pub fn is_retired(&self, step: u32) -> Result<bool> {
        self.has(&format!("{step}-retired"))
    }

    /// Removes the entries that hold the runs of `step`.
    pub(super) fn remove_runs(&self, step: u32) -> Result<()> {
        let prefixes = ["map", "pass", "merge", "part"].map(|kind| format!("{step}-{kind}-"));
        self.for_each_file(|name| {
            let holds_runs = prefixes.iter().any(|prefix| name.starts_with(prefix));
            match holds_runs && name.ends_with(SUFFIX) {
                true => self.scratch.remove(&self.dir.join(name)),
                false => Ok(()),
            }
        })
    }

    pub fn has(&self, name: &str) -> Result<bool> {
        let path = self.path(name);
        self.disk.run(Op::Open, &path, || path.try_exists())
    }

    /// Calls `visit` with the name of each entry that starts with `prefix`.
    pub fn for_each(&self, prefix: &str, mut visit: impl FnMut(&str) -> Result<()>) -> Result<()> {
        self.for_each_file(|file| {
            file.strip_suffix(SUFFIX)
                .filter(|name| name.starts_with(prefix))
                .map_or(Ok(()), &mut visit)
        })
    }

    fn for_each_file(&self, mut visit: impl FnMut(&str) -> Result<()>) -> Result<()> {
        let mut files = self.disk.run(Op::Open, &self.dir, || fs::read_dir(&self.dir))?;
        while let Some(file) = self.disk.run(Op::Read, &self.dir, || files.next().transpose())? {
            file.file_name().to_str().map_or(Ok(()), &mut visit)?;
        }
        Ok(())
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.dir.join(format!("{name}{SUFFIX}"))
    }

    /// Shares out the tasks `names` on a cluster. It returns only if they are all finished, or if
    /// this process does every task. A worker runs its own with `run`, given its place in `names`.
    pub fn share(
        &self,
        names: impl Iterator<Item = String>,
        run: impl FnOnce(usize) -> Result<()>,
    ) -> Result<()> {
        let Some(role) = &self.role else { return Ok(()) };
        let mut due = Vec::new();
        for (place, name) in names.enumerate() {
            if matches!(role, Role::Worker(own) if *own == name) {
                return match if self.has(&name)? { Ok(()) } else { run(place) } {
                    // Another attempt that finishes first may take this one's inputs away.
                    Err(error) if !self.has(&name)? => Err(error),
                    _ => Err(paused()),
                };
            }
            due.extend((!self.has(&name)?).then_some(name));
        }
        match role {
            _ if due.is_empty() => Ok(()),
            Role::Worker(own) => Err(not_due(own)),
            Role::Planner { .. } => {
                *lock(&self.due) = due;
                Err(paused())
            }
        }
    }

    /// Ends a worker whose task belongs to `step`, which is known to be finished.
    pub fn skip_tasks_of(&self, step: u32) -> Result<()> {
        match &self.role {
            Some(Role::Worker(own)) if own.starts_with(&format!("{step}-")) => Err(paused()),
            _ => Ok(()),
        }
    }

    /// Refuses if this process is a worker, which must leave planning and committing alone.
    pub fn check_leader(&self) -> Result<()> {
        match &self.role {
            Some(Role::Worker(own)) => Err(not_due(own)),
            _ => Ok(()),
        }
    }

    pub fn due(&self) -> Vec<String> {
        lock(&self.due).clone()
    }

    /// The error for entries that contradict each other.
    pub fn incomplete(&self, witness: &str) -> Error {
        Error::damaged(
            &self.dir,
            format_args!("files that {witness}{SUFFIX} counts on are missing"),
        )
        .hint(START_OVER)
    }
}

impl Drop for Checkpoint {
    fn drop(&mut self) {
        self.remove_lock();
    }
}

fn lock_directory(disk: &Disk, dir: &Path) -> Result<LockedFile> {
    disk.create_private_dir(dir)?;
    LockedFile::try_create(disk, &dir.join(LOCK), disk.mode(0o666))?.ok_or_else(|| {
        Error::invalid(format_args!("another process is using the checkpoint in {}", dir.display()))
    })
}

/// Whether a file of this name in a checkpoint's directory is ours.
pub(crate) fn is_checkpoint_file(name: &str) -> bool {
    const KINDS: [&str; 15] = [
        "job", "map", "mapped", "pass", "merge", "ranges", "reduce", "joined", "written", "part",
        "parts", "layout", "decision", "retired", "write",
    ];
    let mut words = name.strip_suffix(SUFFIX).unwrap_or_default().split('-');
    let has_step = words.next().is_some_and(|step| step.parse::<u32>().is_ok());
    (has_step && words.next().is_some_and(|kind| KINDS.contains(&kind)))
        || is_pending(name)
        || name == LOCK
}

fn paused() -> Error {
    Error::new(ErrorKind::Paused, "the job's next tasks belong to other processes")
}

fn not_due(task: &str) -> Error {
    Error::invalid(format_args!("the job has no task {task} that is due"))
}
