//! The virtual file system: every operation on a file passes through [`Disk::run`], where a test
//! can watch it or make it fail.

use std::fs;
use std::io::{self, IoSlice, Read, Write};
use std::ops::Range;
use std::os::fd::AsFd;
use std::os::unix::fs::{DirBuilderExt, FileExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::cache::PageCache;
use super::outputs::Outputs;
use super::path::parent;
use crate::lock::lock;
use crate::{Error, Result, platform};

/// A kind of file operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Op {
    Open,
    Create,
    Read,
    Write,
    Sync,
    /// Giving a finished file or directory its name.
    Publish,
    Remove,
    /// Giving a stretch of a file back to the file system.
    Punch,
    /// Dropping a stretch of a file from the page cache.
    Evict,
}

impl Op {
    fn verb(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Create | Self::Publish => "create",
            Self::Read | Self::Evict => "read",
            Self::Write | Self::Punch => "write",
            Self::Sync => "sync",
            Self::Remove => "remove",
        }
    }
}

type Watcher = dyn Fn(Op, &Path) -> io::Result<()> + Send + Sync;

/// The way to the file system. Clones share their lists of outputs and temporary names.
#[derive(Clone, Default)]
pub(crate) struct Disk {
    watcher: Option<Arc<Watcher>>,
    /// Temporary names that must not outlive the process.
    unfinished: Arc<Mutex<Vec<PathBuf>>>,
    pub outputs: Outputs,
    pub cache: PageCache,
    /// Whether other accounts work on the same checkpoint, as a cluster's executors may.
    pub is_shared: bool,
}

impl Disk {
    /// A disk that asks `watcher` before each operation, and fails it if the watcher does.
    #[cfg(test)]
    pub fn watched(watcher: impl Fn(Op, &Path) -> io::Result<()> + Send + Sync + 'static) -> Self {
        Self { watcher: Some(Arc::new(watcher)), ..Self::default() }
    }

    /// The files that the job writes.
    pub fn outputs(&self) -> &Outputs {
        &self.outputs
    }

    /// The mode for a checkpoint's file or directory: `open`, less the umask, if it is shared, and
    /// else for its owner only.
    pub fn mode(&self, open: u32) -> u32 {
        if self.is_shared { open } else { open & 0o700 }
    }

    /// Runs one operation on `path`, and names the path in its error.
    pub fn run<T>(&self, op: Op, path: &Path, work: impl FnOnce() -> io::Result<T>) -> Result<T> {
        let allowed = self.watcher.as_ref().map_or(Ok(()), |watcher| watcher(op, path));
        allowed.and_then(|()| work()).map_err(|error| Error::io(op.verb(), path, error))
    }

    /// Opens a file for reading.
    pub fn open(&self, path: &Path) -> Result<File> {
        Ok(self.adopt(self.run(Op::Open, path, || fs::File::open(path))?, path))
    }

    /// Opens an input for reading, where `-` is standard input.
    pub fn open_input(&self, path: &Path) -> Result<File> {
        if path != Path::new("-") {
            return self.open(path);
        }
        let name = Path::new("standard input");
        let fd = self.run(Op::Open, name, || io::stdin().as_fd().try_clone_to_owned())?;
        Ok(self.adopt(fd.into(), name))
    }

    /// Takes over an open file; errors will call it `path`.
    pub fn adopt(&self, file: fs::File, path: &Path) -> File {
        File { file, path: path.to_owned(), disk: self.clone() }
    }

    /// Makes the names in `dir` survive a power cut.
    pub fn sync_dir(&self, dir: &Path) -> Result<()> {
        self.run(Op::Sync, dir, || match fs::File::open(dir) {
            // A directory that may be written but not read cannot be opened, so everything is synced.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                rustix::fs::sync();
                Ok(())
            }
            // Some SMB, FUSE and VM shares cannot sync a directory, and offer nothing in its place.
            opened => platform::sync(&opened?).or_else(|error| match error.raw_os_error() {
                Some(libc::EINVAL | libc::ENOTSUP | libc::ENOSYS) => Ok(()),
                _ => Err(error),
            }),
        })
    }

    /// Syncs the name that an output has just got. It is too late to leave the old one in its place.
    pub(super) fn sync_published(&self, path: &Path) -> Result<()> {
        self.sync_dir(parent(path)).map_err(|error| {
            error.hint(format_args!(
                "{} is complete, but may not survive a power cut",
                path.display()
            ))
        })
    }

    /// Makes a checkpoint's `dir` and any missing parents, to survive a power cut.
    pub fn create_private_dir(&self, dir: &Path) -> Result<()> {
        let is_missing = |dir: &&Path| !dir.as_os_str().is_empty() && !dir.exists();
        let missing: Vec<_> = dir.ancestors().take_while(is_missing).collect();
        self.run(Op::Create, dir, || {
            fs::DirBuilder::new().recursive(true).mode(self.mode(0o777)).create(dir)
        })?;
        missing.into_iter().try_for_each(|dir| self.sync_dir(parent(dir)))
    }

    pub fn remove(&self, path: &Path) -> Result<()> {
        self.run(Op::Remove, path, || fs::remove_file(path))
    }

    /// Runs `create`, and sees to it that the name it makes is removed again.
    pub(super) fn temporary<T>(
        &self,
        create: impl FnOnce() -> Result<(T, PathBuf)>,
    ) -> Result<(T, Temporary)> {
        let mut unfinished = lock(&self.unfinished);
        let (made, path) = create()?;
        unfinished.push(path.clone());
        Ok((made, Temporary { disk: self.clone(), path }))
    }

    /// Runs `work`, which must make no temporary name, while [`abandon`](Self::abandon) waits.
    pub(super) fn uninterrupted<T>(&self, work: impl FnOnce() -> T) -> T {
        let _held = lock(&self.unfinished);
        work()
    }

    /// Removes every temporary name, then calls `exit` before another can be made.
    pub fn abandon(&self, exit: impl FnOnce()) {
        let mut unfinished = lock(&self.unfinished);
        unfinished.drain(..).for_each(|path| discard(&path));
        exit();
    }
}

fn discard(path: &Path) {
    // A worker may add a file to a directory while it is being emptied.
    let remove = || fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
    let _ = (0..3).any(|_| remove().is_ok());
}

/// A file or directory that is removed on drop, unless it was renamed.
pub(crate) struct Temporary {
    disk: Disk,
    pub path: PathBuf,
}

impl Temporary {
    pub fn rename(self, to: &Path) -> Result<()> {
        let mut unfinished = lock(&self.disk.unfinished);
        self.disk.run(Op::Publish, to, || fs::rename(&self.path, to))?;
        unfinished.retain(|path| *path != self.path);
        Ok(())
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let mut unfinished = lock(&self.disk.unfinished);
        unfinished.extract_if(.., |path| *path == self.path).for_each(|path| discard(&path));
    }
}

/// An open file whose errors name it. Nothing is buffered.
pub(crate) struct File {
    pub(super) file: fs::File,
    pub(super) disk: Disk,
    path: PathBuf,
}

impl File {
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn metadata(&self) -> Result<fs::Metadata> {
        self.disk.run(Op::Read, &self.path, || self.file.metadata())
    }

    /// Fills `buf` from `offset`. A file that ends before that has been cut.
    pub fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> Result<()> {
        self.disk.run(Op::Read, &self.path, || match self.file.read_exact_at(buf, offset) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                Err(Error::damaged(&self.path, "it has been cut short").into())
            }
            result => result,
        })
    }

    pub fn write_all_at(&self, bytes: &[u8], offset: u64) -> Result<()> {
        self.write_with([bytes], |[bytes]| self.file.write_all_at(bytes, offset))
    }

    /// Writes `first` and then `second` at the cursor, in one call if the file takes them.
    pub(super) fn write_both(&self, first: &[u8], second: &[u8]) -> Result<()> {
        self.write_with([first, second], |[first, second]| {
            let mut parts = &mut [first, second].map(IoSlice::new)[..];
            while parts.iter().any(|part| !part.is_empty()) {
                match (&self.file).write_vectored(parts) {
                    Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                    Ok(written) => IoSlice::advance_slices(&mut parts, written),
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    Err(error) => return Err(error),
                }
            }
            Ok(())
        })
    }

    /// Gives a stretch back to the file system, and says whether it took it. If not, only space is lost.
    pub(super) fn punch_hole(&self, offset: u64, len: u64) -> bool {
        let punch = || platform::punch_hole(&self.file, offset, len);
        self.disk.run(Op::Punch, &self.path, punch).is_ok()
    }

    /// Drops what is on the disk of `stretch` from the page cache, and starts writing the rest.
    pub fn evict(&self, stretch: Range<u64>) {
        let _ = self.disk.run(Op::Evict, &self.path, || {
            platform::evict(&self.file, stretch.start, stretch.end - stretch.start);
            Ok(())
        });
    }

    pub fn sync(&self) -> Result<()> {
        self.disk.run(Op::Sync, &self.path, || platform::sync(&self.file))
    }

    fn write_with<const N: usize>(
        &self,
        parts: [&[u8]; N],
        write: impl Fn([&[u8]; N]) -> io::Result<()>,
    ) -> Result<()> {
        let result = self.disk.run(Op::Write, &self.path, || write(parts));
        if result.is_err() && self.disk.watcher.is_some() {
            // A real failure comes after a short write, so a simulated one does too.
            let mut left = parts.iter().map(|part| part.len()).sum::<usize>() / 2;
            let _ = write(parts.map(|part| {
                let prefix = &part[..left.min(part.len())];
                left -= prefix.len();
                prefix
            }));
        }
        result
    }
}

impl Read for File {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        Ok(self.disk.run(Op::Read, &self.path, || (&self.file).read(buf))?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_simulated_failure_writes_a_prefix() {
        let temporary = tempfile::NamedTempFile::new().unwrap();
        let disk = Disk::watched(|_, _| Err(io::ErrorKind::StorageFull.into()));
        let file = disk.adopt(temporary.reopen().unwrap(), temporary.path());
        assert!(file.write_both(b"ab", b"cdefgh").is_err());
        assert_eq!(fs::read(temporary.path()).unwrap(), b"abcd");
    }
}
