//! Directories that appear whole or not at all.

use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::atomic_file::{AtomicFile, take_after};
use super::locked::LockedFile;
use super::path::{follow_links, parent};
use super::vfs::{Disk, Op, Temporary};
use crate::{Error, Result};

/// Ends the hidden name under which a directory waits.
const SUFFIX: &str = ".extsort-mr.partial";

/// The empty file that marks a directory of parts as complete. Until then it is the writer's lock.
const SUCCESS: &str = "_SUCCESS";

/// A directory that appears, with all its files and `_SUCCESS`, on [`finish`](Self::finish).
pub(crate) struct AtomicDir {
    disk: Disk,
    path: PathBuf,
    pending: Temporary,
    /// Locked while we live, so that the next run can tell our directory from a killed run's.
    _lock: LockedFile,
    pub sync: bool,
}

/// Where a directory will be, and where it waits.
pub(super) struct Names {
    pub target: PathBuf,
    pub hidden: PathBuf,
}

impl Names {
    /// Those for `path`, where there may be nothing or an empty directory.
    pub fn of(path: &Path) -> Result<Self> {
        let target = follow_links(path.components().as_path());
        let vacant = !path.exists() || fs::read_dir(path).is_ok_and(|mut dir| dir.next().is_none());
        let Some((target, name)) =
            target.as_ref().and_then(|it| Some((it, it.file_name()?))).filter(|_| vacant)
        else {
            return Err(Error::invalid(format_args!("{} already exists", path.display()))
                .hint("remove it, or name another output directory"));
        };
        let device = |path: &Path| Some(path.metadata().ok()?.dev());
        if device(target).is_some_and(|own| Some(own) != device(parent(target))) {
            return Err(Error::invalid(format_args!("{} is a mount point", path.display()))
                .hint("name a new directory inside it"));
        }
        let hidden = OsString::from_iter([".".as_ref(), name, SUFFIX.as_ref()]);
        Ok(Self { target: target.clone(), hidden: parent(target).join(hidden) })
    }
}

impl AtomicDir {
    /// Starts the directory for `path`, where there may be nothing or an empty directory.
    pub fn create(disk: &Disk, path: &Path, sync: bool) -> Result<Self> {
        let Names { target, hidden } = Names::of(path)?;
        let (lock, pending) = disk.temporary(|| Ok((claim(disk, &hidden, path)?, hidden)))?;
        if let Ok(old) = fs::File::open(&target) {
            disk.run(Op::Create, path, || take_after(&fs::File::open(&pending.path)?, &old))?;
        }
        Ok(Self { disk: disk.clone(), path: target, pending, _lock: lock, sync })
    }

    /// Where one of its files waits.
    pub fn path(&self, name: &str) -> PathBuf {
        self.pending.path.join(name)
    }

    /// Starts one of the directory's files.
    pub fn file(&self, name: &str) -> Result<AtomicFile> {
        AtomicFile::create(&self.disk, &self.path(name), self.sync)
    }

    pub fn finish(self) -> Result<()> {
        if self.sync {
            self.disk.sync_dir(&self.pending.path)?;
        }
        self.pending.rename(&self.path)?;
        if self.sync { self.disk.sync_published(&self.path) } else { Ok(()) }
    }
}

/// Whether `name` is that of a directory that waits.
pub(crate) fn is_pending_dir(name: &str) -> bool {
    name.starts_with('.') && name.ends_with(SUFFIX)
}

/// Takes the lock of `dir`, where the output `path` waits, and clears what a killed run left there.
fn claim(disk: &Disk, dir: &Path, path: &Path) -> Result<LockedFile> {
    disk.run(Op::Create, path, || fs::create_dir_all(dir))?;
    let lock = LockedFile::try_create(disk, &dir.join(SUCCESS), 0o666).inspect_err(|_| {
        let _ = fs::remove_dir(dir);
    })?;
    let busy = || Error::io("create", path, io::Error::other("another process is writing it"));
    let lock = lock.ok_or_else(busy)?;
    remove_each(dir, |name| name != SUCCESS).map_err(|error| Error::io("create", path, error))?;
    Ok(lock)
}

/// Removes what `dir` has under the names that are `unwanted`.
pub(super) fn remove_each(dir: &Path, unwanted: impl Fn(&str) -> bool) -> io::Result<()> {
    for entry in fs::read_dir(dir)? {
        let entry = entry?;
        let removed = match entry.file_type() {
            _ if !unwanted(&entry.file_name().to_string_lossy()) => continue,
            Ok(kind) if kind.is_dir() => fs::remove_dir_all(entry.path()),
            _ => fs::remove_file(entry.path()),
        };
        // Whoever made it may have been quicker.
        removed
            .or_else(|it| if it.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(it) })?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;
    use crate::disk::atomic_file::tests::names;

    #[test]
    fn an_empty_directory_is_replaced_through_its_link_and_keeps_its_mode() {
        let dir = tempfile::tempdir().unwrap();
        let real = dir.path().join("real");
        fs::create_dir(&real).unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o710)).unwrap();
        symlink("real", dir.path().join("link")).unwrap();
        let output = AtomicDir::create(&Disk::default(), &dir.path().join("link/"), false);
        output.unwrap().finish().unwrap();
        assert_eq!(names(&real), ["_SUCCESS"]);
        assert_eq!(real.metadata().unwrap().mode() & 0o777, 0o710);
    }

    #[test]
    fn a_directory_has_one_writer_and_clears_a_killed_runs_leftovers() {
        let dir = tempfile::tempdir().unwrap();
        let (disk, path) = (Disk::default(), dir.path().join("out"));
        let stale = dir.path().join(".out.extsort-mr.partial");
        fs::create_dir(&stale).unwrap();
        fs::write(stale.join("part-00007"), "stale").unwrap();
        let output = AtomicDir::create(&disk, &path, false).unwrap();
        assert!(AtomicDir::create(&disk, &path, false).is_err());
        output.file("part-00000").unwrap().finish().unwrap();
        output.finish().unwrap();
        assert_eq!(names(dir.path()), ["out"]);
        assert_eq!(names(&path), ["_SUCCESS", "part-00000"]);
        assert!(AtomicDir::create(&disk, &path, false).is_err());
    }
}
