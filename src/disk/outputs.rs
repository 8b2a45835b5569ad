//! The one check that keeps a job from destroying a file that it reads.
//!
//! A job declares the files that it will write. Each input is then held against them: those that
//! were named, and those that are found in a directory. Files are compared by device and inode, so
//! links and other spellings make no difference.

use std::fs::Metadata;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::path::{follow_links, parent};
use crate::lock::lock;
use crate::{Error, Result};

/// What an output may take the place of, beside a file that the job does not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Replaces {
    /// No input. In an input's directory it may replace only an empty file.
    NoInput,
    /// Its own earlier version, which a directory is then read without. The caller has checked that
    /// the old file is one. Naming it as an input is still refused.
    EarlierVersion,
    /// An input too, as `sort -o` does.
    Input,
}

/// What tells one regular file from another, whatever it is called.
#[derive(PartialEq)]
enum FileIdentity {
    Existing { device: u64, inode: u64 },
    New(PathBuf),
}

impl FileIdentity {
    fn of(file: &Metadata) -> Option<Self> {
        file.is_file().then(|| Self::Existing { device: file.dev(), inode: file.ino() })
    }

    /// `None` for what is written directly, and so replaces nothing.
    fn of_output(path: &Path) -> Option<Self> {
        let target = follow_links(path)?;
        match target.metadata() {
            Ok(file) => Self::of(&file),
            Err(_) => {
                Some(Self::New(parent(&target).canonicalize().ok()?.join(target.file_name()?)))
            }
        }
    }
}

/// The outputs of a job. Clones share the list.
///
/// ```
/// use extsort_mr::Replaces;
/// use extsort_mr::mapreduce::Engine;
///
/// # let dir = tempfile::tempdir()?;
/// # let path = dir.path().join("fish.txt");
/// std::fs::write(&path, "one fish\n")?;
/// let engine = Engine::new(64 << 20)?;
/// engine.outputs().declare(&path, Replaces::NoInput)?;
/// assert!(engine.outputs().check_input(&path).is_err());
/// # Ok::<(), extsort_mr::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Outputs {
    declared: Arc<Mutex<Vec<(FileIdentity, Replaces)>>>,
    /// The inputs that an output will replace, as they were before they were read.
    replaced_inputs: Arc<Mutex<Vec<Metadata>>>,
    /// How many outputs are being written.
    unfinished: Arc<Mutex<usize>>,
}

impl Outputs {
    /// Says that the job will write the file at `path`, where `-` is standard output. It must come
    /// before the inputs are opened. Two outputs that are one file are refused.
    pub fn declare(&self, path: &Path, replaces: Replaces) -> Result<()> {
        let identity = match path == Path::new("-") {
            true => metadata(io::stdout().as_fd()).as_ref().and_then(FileIdentity::of),
            false => FileIdentity::of_output(path),
        };
        let (Some(identity), mut declared) = (identity, lock(&self.declared)) else {
            return Ok(());
        };
        if declared.iter().any(|(other, _)| *other == identity) {
            return Err(refusal(path, "named for two outputs"));
        }
        declared.push((identity, replaces));
        Ok(())
    }

    /// Refuses an input that an output would replace. `-` is standard input.
    pub fn check_input(&self, path: &Path) -> Result<()> {
        if lock(&self.declared).iter().all(|(it, _)| matches!(it, FileIdentity::New(_))) {
            return Ok(());
        }
        let (path, file) = match path == Path::new("-") {
            true => (Path::new("standard input"), metadata(io::stdin().as_fd())),
            false => (path, path.metadata().ok()),
        };
        file.map_or(Ok(()), |file| self.admit(path, &file, false).map(drop))
    }

    /// Whether the `file` at `path` is to be read, or else left out of its directory. It is refused
    /// if it should be read, and an output would replace it.
    pub(crate) fn admit(&self, path: &Path, file: &Metadata, in_directory: bool) -> Result<bool> {
        let (identity, declared) = (FileIdentity::of(file), lock(&self.declared));
        match declared.iter().find(|(it, _)| Some(it) == identity.as_ref()).map(|(_, it)| *it) {
            None => Ok(true),
            Some(Replaces::Input) => {
                let mut replaced = lock(&self.replaced_inputs);
                if replaced.iter().all(|known| FileIdentity::of(known) != identity) {
                    replaced.push(file.clone());
                }
                Ok(true)
            }
            Some(_) if !in_directory => Err(refusal(path, "both an input and an output")),
            Some(Replaces::NoInput) if file.len() > 0 => Err(Error::invalid(format_args!(
                "{} is both an input and an output, since its directory is read; \
                 write the output elsewhere, or remove the old one first",
                path.display()
            ))),
            Some(_) => Ok(false),
        }
    }

    /// Whether an output is one of the inputs, which must then be read before it is written.
    pub(crate) fn any_is_input(&self) -> bool {
        !lock(&self.replaced_inputs).is_empty()
    }

    /// Refuses to replace the file at `path` if it is an input that has been written to since it
    /// was read, because what was written would be lost.
    pub(super) fn check_replaceable(&self, path: &Path) -> Result<()> {
        let state = |file: &Metadata| (file.len(), file.modified().ok());
        let is_stale = |now: Metadata| {
            let differs = |it: &Metadata| {
                FileIdentity::of(it) == FileIdentity::of(&now) && state(it) != state(&now)
            };
            lock(&self.replaced_inputs).iter().any(differs)
        };
        match path.metadata().is_ok_and(is_stale) {
            true => Err(Error::input(
                path.display(),
                "the file has changed since it was read, so it is left as it is",
            )),
            false => Ok(()),
        }
    }

    /// Counts an output as being written, until the result is dropped.
    pub(crate) fn start(&self) -> Unfinished {
        *lock(&self.unfinished) += 1;
        Unfinished(self.unfinished.clone())
    }
}

/// An output that is being written.
pub(crate) struct Unfinished(Arc<Mutex<usize>>);

impl Unfinished {
    pub fn is_last(&self) -> bool {
        *lock(&self.0) == 1
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        *lock(&self.0) -= 1;
    }
}

fn metadata(stream: BorrowedFd<'_>) -> Option<Metadata> {
    std::fs::File::from(stream.try_clone_to_owned().ok()?).metadata().ok()
}

fn refusal(path: &Path, roles: &str) -> Error {
    let path = if path == Path::new("-") { Path::new("standard output") } else { path };
    Error::invalid(format_args!("{} is {roles}; give the output a name of its own", path.display()))
}
