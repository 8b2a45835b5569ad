//! Outputs that appear whole or not at all.

use std::ffi::OsString;
use std::fs;
use std::io::{self, BufReader, Seek, SeekFrom, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use super::append::{Appender, Fate, GRAIN};
use super::draft::{Draft, parent};
use super::seam::{Disk, Op, Temporary};
use crate::{Error, Result, platform};

/// A file that takes the place of the old one, all at once, on [`finish`](Self::finish).
///
/// Dropped before that, it leaves nothing behind. A symbolic link is followed, and the old file's
/// mode and owner are kept. A device or FIFO cannot be replaced, so it is written directly.
/// It buffers up to 128 KiB.
pub struct OutputFile {
    out: Appender,
    /// The name to take, unless the file is written directly.
    target: Option<(Draft, PathBuf)>,
}

impl OutputFile {
    pub(crate) const MEMORY: usize = GRAIN;

    /// Starts the file for `path`. It is synced if it replaces another, or if `sync` is set.
    pub(crate) fn create(disk: &Disk, path: &Path, sync: bool) -> Result<Self> {
        let old = fs::metadata(path).ok();
        let replaceable = old.as_ref().is_none_or(fs::Metadata::is_file);
        let Some(target) = follow_links(path).filter(|_| replaceable) else {
            let file = disk.run(Op::Open, path, || fs::File::options().append(true).open(path))?;
            let out = Appender::new(disk.adopt(file, path), Fate::Foreign, 0);
            return Ok(Self { out, target: None });
        };
        let (draft, file) = Draft::create(disk, parent(&target), path, 0o666)?;
        if let Some(old) = &old {
            disk.run(Op::Create, path, || {
                platform::check_writable(&target)?;
                take_after(&file.file, old)
            })?;
        }
        let fate = if sync || old.is_some() { Fate::Synced } else { Fate::Kept };
        Ok(Self { out: Appender::new(file, fate, 0), target: Some((draft, target)) })
    }

    /// Writes over the file at `path` from `offset` on, with a view to [`sync`](Self::sync).
    pub(crate) fn overwrite(disk: &Disk, path: &Path, offset: u64) -> Result<Self> {
        let file = disk.run(Op::Open, path, || {
            let mut file = fs::File::options().write(true).open(path)?;
            file.seek(SeekFrom::Start(offset)).map(|_| file)
        })?;
        Ok(Self { out: Appender::new(disk.adopt(file, path), Fate::Synced, offset), target: None })
    }

    pub(crate) fn sync(&mut self) -> Result<()> {
        self.flush()?;
        self.out.file.sync()
    }

    /// Stops writing over a file. If it ends where the writing has got to, returns its length.
    pub(crate) fn end_overwriting(mut self) -> Result<Option<u64>> {
        self.out.end()?;
        Ok(Some(self.out.file.metadata()?.len()).filter(|len| *len == self.out.written))
    }

    /// Finishes with the bytes of the file at `whole`: by a link to it, or else as a copy.
    pub(crate) fn finish_as(mut self, whole: &Path) -> Result<()> {
        let disk = self.out.file.disk.clone();
        let (source, ours) = (disk.open(whole)?, self.out.file.metadata()?);
        // A second link is an earlier attempt's output, which must stay a file of its own.
        let is_free = source.metadata()?.nlink() == 1;
        if let Some((draft, target)) = self.target.as_mut().filter(|_| is_free)
            && let Some(link) = Draft::of_link(&disk, whole, parent(target))
        {
            disk.run(Op::Create, whole, || take_after(&source.file, &ours))?;
            *draft = link;
            self.out.file = source;
            return self.publish();
        }
        io::copy(&mut BufReader::with_capacity(64 << 10, source), &mut self)?;
        self.finish()
    }

    /// Writes what is buffered, and gives the file its name.
    pub fn finish(mut self) -> Result<()> {
        self.out.end()?;
        self.publish()
    }

    fn publish(self) -> Result<()> {
        let Some((draft, target)) = self.target else { return Ok(()) };
        let (file, sync) = (self.out.file, self.out.fate == Fate::Synced);
        // The bytes first, or a power cut could leave the new name on an empty file.
        if sync {
            file.sync()?;
        }
        draft.replace(&file, &target)?;
        if sync { file.disk.sync_dir(parent(&target)) } else { Ok(()) }
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Gives `file` the mode and owner of `model`.
fn take_after(file: &fs::File, model: &fs::Metadata) -> io::Result<()> {
    // Only root may give a file away; anyone else becomes its owner.
    let _ = fchown(file, Some(model.uid()), Some(model.gid()))
        .or_else(|_| fchown(file, None, Some(model.gid())));
    file.set_permissions(model.permissions())
}

/// Where `path` leads, whether or not a file is there yet. `None` if it leads round in a circle,
/// or to a descriptor (as `/dev/stdout` does), whose file somebody else holds open.
fn follow_links(path: &Path) -> Option<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..40 {
        let Ok(next) = fs::read_link(&path) else { return Some(path) };
        if parent(&path).canonicalize().ok()?.starts_with("/proc") {
            return None;
        }
        path = parent(&path).join(next);
    }
    None
}

/// A directory that appears, with all its files and `_SUCCESS`, on [`finish`](Self::finish).
pub(crate) struct OutputDir {
    disk: Disk,
    path: PathBuf,
    draft: Temporary,
    /// Locked while we live, so that the next run can tell our draft from a killed run's.
    _lock: fs::File,
    sync: bool,
}

impl OutputDir {
    /// Starts the directory for `path`, where there may be nothing or an empty directory.
    pub fn create(disk: &Disk, path: &Path, sync: bool) -> Result<Self> {
        let vacant = !path.exists() || fs::read_dir(path).is_ok_and(|mut dir| dir.next().is_none());
        let name = path.file_name().filter(|_| vacant).ok_or_else(|| {
            Error::invalid(format_args!("{} already exists", path.display()))
                .hint("remove it, or name another output directory")
        })?;
        let hidden = OsString::from_iter([".".as_ref(), name, ".extsort-mr.partial".as_ref()]);
        let draft = parent(path).join(hidden);
        let (_lock, draft) =
            disk.temporary(|| Ok((disk.run(Op::Create, path, || claim(&draft))?, draft)))?;
        Ok(Self { disk: disk.clone(), path: path.to_owned(), draft, _lock, sync })
    }

    /// Starts one of the directory's files.
    pub fn file(&self, name: &str) -> Result<OutputFile> {
        OutputFile::create(&self.disk, &self.draft.path.join(name), self.sync)
    }

    pub fn finish(self) -> Result<()> {
        self.file("_SUCCESS")?.finish()?;
        self.draft.rename(&self.path)?;
        if self.sync { self.disk.sync_dir(parent(&self.path)) } else { Ok(()) }
    }
}

/// Makes `dir` an empty directory that we hold the lock of.
fn claim(dir: &Path) -> io::Result<fs::File> {
    fs::create_dir_all(dir)?;
    let lock = fs::File::open(dir)?;
    if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
        return Err(io::Error::other("another process is writing it"));
    }
    fs::read_dir(dir)?.try_for_each(|entry| fs::remove_file(entry?.path()))?;
    Ok(lock)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    fn names(dir: &Path) -> Vec<OsString> {
        let mut names: Vec<_> =
            fs::read_dir(dir).unwrap().map(|e| e.unwrap().file_name()).collect();
        names.sort();
        names
    }

    #[test]
    fn a_file_is_replaced_through_its_link_and_only_on_finish() {
        let dir = tempfile::tempdir().unwrap();
        let (real, link) = (dir.path().join("real"), dir.path().join("link"));
        fs::write(&real, "old").unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
        symlink("real", &link).unwrap();
        for (finish, expected) in [(false, "old"), (true, "new")] {
            let mut output = OutputFile::create(&Disk::default(), &link, false).unwrap();
            output.write_all(b"new").unwrap();
            if finish {
                output.finish().unwrap();
            }
            assert_eq!(fs::read_to_string(&real).unwrap(), expected);
        }
        assert!(link.is_symlink());
        assert_eq!(real.metadata().unwrap().mode() & 0o777, 0o600);
        assert_eq!(names(dir.path()), ["link", "real"]);
    }

    #[test]
    fn a_directory_has_one_writer_and_clears_a_killed_runs_draft() {
        let dir = tempfile::tempdir().unwrap();
        let (disk, path) = (Disk::default(), dir.path().join("out"));
        let stale = dir.path().join(".out.extsort-mr.partial");
        fs::create_dir(&stale).unwrap();
        fs::write(stale.join("part-00007"), "stale").unwrap();
        let output = OutputDir::create(&disk, &path, false).unwrap();
        assert!(OutputDir::create(&disk, &path, false).is_err());
        output.file("part-00000").unwrap().finish().unwrap();
        output.finish().unwrap();
        assert_eq!(names(dir.path()), ["out"]);
        assert_eq!(names(&path), ["_SUCCESS", "part-00000"]);
        assert!(OutputDir::create(&disk, &path, false).is_err());
    }
}
