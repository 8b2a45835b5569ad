//! A file that one process at a time changes in place.

use std::fs::{self, TryLockError};
use std::io::{self, Seek, SeekFrom};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

use super::atomic_file::AtomicFile;
use super::vfs::{Disk, File, Op};
use crate::Result;

/// A regular file, open for writing, with an exclusive `flock` that ends when it is dropped.
pub(crate) struct LockedFile(pub File);

impl LockedFile {
    /// Locks the file that is at `path` now, unless another process has. A holder may rename a new
    /// file over it, so a lock counts only if the name still leads to its file.
    pub fn try_open(disk: &Disk, path: &Path) -> Result<Option<Self>> {
        Self::try_lock(disk, path, &mut fs::File::options(), true)
    }

    /// The same for a file that stands for its directory, and is made with `mode` if it is missing.
    /// Under NFS, a lock on the directory itself would hold on one host only. A file system
    /// without locks is no reason to refuse a job, so there this always succeeds.
    pub fn try_create(disk: &Disk, path: &Path, mode: u32) -> Result<Option<Self>> {
        Self::try_lock(disk, path, fs::File::options().create(true).mode(mode), false)
    }

    fn try_lock(
        disk: &Disk,
        path: &Path,
        options: &mut fs::OpenOptions,
        needs_lock: bool,
    ) -> Result<Option<Self>> {
        let file = disk.run(Op::Open, path, || {
            let file = options.read(true).write(true).open(path)?;
            match file.try_lock() {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => return Ok(None),
                Err(TryLockError::Error(error)) if needs_lock => return Err(error),
                Err(TryLockError::Error(_)) => {}
            }
            Ok(is_at(&file, path).then_some(file))
        })?;
        Ok(file.map(|file| Self(disk.adopt(file, path))))
    }

    /// Removes the file's name, if it still has it. One that stays is taken over by the next holder.
    pub fn remove(&self) {
        if is_at(&self.0.file, self.0.path()) {
            let _ = fs::remove_file(self.0.path());
        }
    }

    /// The file, to be mapped.
    pub fn as_std(&self) -> &fs::File {
        &self.0.file
    }

    /// Cuts the file to `length`.
    pub fn truncate(&self, length: u64) -> Result<()> {
        let File { file, disk, .. } = &self.0;
        disk.run(Op::Write, self.0.path(), || file.set_len(length))
    }

    /// A writer at the file's end, which is at `length`.
    pub fn append(&self, length: u64) -> Result<AtomicFile> {
        let File { file, disk, .. } = &self.0;
        let file = disk.run(Op::Open, self.0.path(), || -> io::Result<_> {
            let mut file = file.try_clone()?;
            file.seek(SeekFrom::Start(length)).map(|_| file)
        })?;
        Ok(AtomicFile::in_place(disk.adopt(file, self.0.path()), length))
    }
}

fn is_at(file: &fs::File, path: &Path) -> bool {
    let identity = |it: io::Result<fs::Metadata>| it.ok().map(|it| (it.dev(), it.ino()));
    identity(fs::metadata(path)).is_some_and(|named| Some(named) == identity(file.metadata()))
}

impl Drop for LockedFile {
    /// A memory map keeps the file open, and would keep it locked.
    fn drop(&mut self) {
        let _ = self.0.file.unlock();
    }
}
