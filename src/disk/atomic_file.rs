//! Files that appear whole or not at all.

use std::fs;
use std::io::{self, Seek, SeekFrom, Write};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use super::append::{Appender, Fate, GRAIN};
use super::copy_over::copy_over;
use super::path::{follow_links, parent};
use super::pending::PendingFile;
use super::vfs::{Disk, File, Op};
use crate::{Result, platform};

/// A file that takes the place of the old one, all at once, on [`finish`](Self::finish).
///
/// Dropped before that, it leaves nothing behind. A symbolic link is followed, and the old file's
/// mode, ACL and owner are kept. A device or FIFO cannot be replaced, so it is written directly.
pub(crate) struct AtomicFile {
    pub(super) out: Appender,
    ending: Ending,
}

/// How the bytes get to their place.
enum Ending {
    /// They are written there.
    Direct,
    Rename(PendingFile, PathBuf),
    /// A file that is there already stays.
    Link(PendingFile, PathBuf),
    /// The old file must stay the same inode.
    CopyOver(PathBuf),
}

impl AtomicFile {
    /// Its buffer.
    pub const MEMORY: usize = GRAIN;

    /// Starts the file for `path`. It is synced if it replaces another, or if `sync` is set.
    pub fn create(disk: &Disk, path: &Path, sync: bool) -> Result<Self> {
        let old = fs::metadata(path).ok();
        // With a final slash, the name can only be a directory's.
        let replaceable = old
            .as_ref()
            .map_or(!path.as_os_str().as_bytes().ends_with(b"/"), fs::Metadata::is_file);
        let Some(target) = follow_links(path).filter(|_| replaceable) else {
            let file = disk.run(Op::Open, path, || fs::File::options().append(true).open(path))?;
            return Ok(Self::direct(disk, file, path));
        };
        let (pending, file) = PendingFile::create(disk, parent(&target), path, 0o666)?;
        if old.is_some() {
            disk.run(Op::Create, path, || {
                platform::check_writable(&target)?;
                let write_only = |_| fs::File::options().write(true).open(&target);
                take_after(&file.file, &fs::File::open(&target).or_else(write_only)?)
            })?;
        }
        let fate = if sync || old.is_some() { Fate::Synced } else { Fate::Kept };
        Ok(Self { out: Appender::new(file, fate, 0), ending: Ending::Rename(pending, target) })
    }

    /// Like [`create`](Self::create), where a rename will do. It will not if the old file is a
    /// mount point, or, with `keep_inode`, if it has another name or owner or lies in a directory
    /// that we may not write. Then the bytes wait in `scratch`, and are copied over it at the end.
    pub fn create_or_copy(
        disk: &Disk,
        path: &Path,
        sync: bool,
        keep_inode: bool,
        scratch: &Path,
    ) -> Result<Self> {
        let is_bound = |(old, target): &(fs::Metadata, PathBuf)| {
            let is_foreign = old.uid() != rustix::process::geteuid().as_raw();
            let is_fixed = || platform::check_writable(parent(target)).is_err();
            old.is_file()
                && (platform::is_mount_point(target)
                    || keep_inode && (old.nlink() > 1 || is_foreign || is_fixed()))
        };
        let Some((_, target)) = fs::metadata(path).ok().zip(follow_links(path)).filter(is_bound)
        else {
            return Self::create(disk, path, sync);
        };
        disk.run(Op::Create, path, || platform::check_writable(&target))?;
        let name = format!("a scratch file in {}", scratch.display());
        let (_, file) = PendingFile::create(disk, scratch, name.as_ref(), 0o600)?;
        Ok(Self { out: Appender::new(file, Fate::Kept, 0), ending: Ending::CopyOver(target) })
    }

    /// Starts a file that is synced, and gets its name unless another has by then.
    pub fn create_once(disk: &Disk, path: &Path) -> Result<Self> {
        let (pending, file) = PendingFile::create(disk, parent(path), path, 0o666)?;
        let ending = Ending::Link(pending, path.to_owned());
        Ok(Self { out: Appender::new(file, Fate::Synced, 0), ending })
    }

    /// Not [`io::Stdout`], which searches all that it is given for line breaks.
    pub fn stdout(disk: &Disk) -> Result<Self> {
        let name = Path::new("standard output");
        let fd = disk.run(Op::Open, name, || io::stdout().as_fd().try_clone_to_owned())?;
        Ok(Self::direct(disk, fd.into(), name))
    }

    fn direct(disk: &Disk, file: fs::File, path: &Path) -> Self {
        Self {
            out: Appender::new(disk.adopt(file, path), Fate::Foreign, 0),
            ending: Ending::Direct,
        }
    }

    pub fn disk(&self) -> &Disk {
        &self.out.file.disk
    }

    /// Writes over the file at `path` from `offset` on, with a view to [`sync`](Self::sync).
    pub fn overwrite(disk: &Disk, path: &Path, offset: u64) -> Result<Self> {
        let file = disk.run(Op::Open, path, || {
            let mut file = fs::File::options().write(true).open(path)?;
            file.seek(SeekFrom::Start(offset)).map(|_| file)
        })?;
        Ok(Self::in_place(disk.adopt(file, path), offset))
    }

    /// Writes to `file` at its cursor, which is at `offset`.
    pub(super) fn in_place(file: File, offset: u64) -> Self {
        Self { out: Appender::new(file, Fate::Synced, offset), ending: Ending::Direct }
    }

    /// Whether a new file can take the place of the one at `path`, which a mount point's cannot.
    pub fn can_rename_over(path: &Path) -> bool {
        follow_links(path).is_some_and(|target| {
            !platform::is_mount_point(&target) && platform::check_writable(parent(&target)).is_ok()
        })
    }

    /// The file that the flushed bytes are in, to be mapped.
    pub fn as_std(&self) -> &fs::File {
        &self.out.file.file
    }

    pub fn sync(&mut self) -> Result<()> {
        self.flush()?;
        self.out.file.sync()
    }

    /// Makes the syncs of [`finish`](Self::finish) ahead of time, so that a disk that fails them does
    /// so while the old file is still in its place.
    pub fn rehearse_finish(&mut self) -> Result<()> {
        self.sync()?;
        match &self.ending {
            Ending::Rename(_, target) => self.disk().sync_dir(parent(target)),
            _ => Ok(()),
        }
    }

    /// Stops writing over a file. If it ends where the writing has got to, returns its length.
    pub fn end_overwriting(mut self) -> Result<Option<u64>> {
        self.out.end()?;
        Ok(Some(self.out.file.metadata()?.len()).filter(|len| *len == self.out.written))
    }

    /// Takes the synced file at `whole` for its own, by a link. It says no if it has bytes of its
    /// own, or the file system will not do it.
    pub fn link(&mut self, whole: &Path) -> Result<bool> {
        let disk = self.disk().clone();
        let source = disk.open(whole)?;
        // A second link is an earlier attempt's output, which must stay a file of its own.
        let is_free = source.metadata()?.nlink() == 1 && self.out.is_empty();
        let (Ending::Rename(pending, target), true) = (&mut self.ending, is_free) else {
            return Ok(false);
        };
        let Some(link) = PendingFile::of_link(&disk, whole, parent(target)) else {
            return Ok(false);
        };
        disk.run(Op::Create, whole, || take_after(&source.file, &self.out.file.file))?;
        (*pending, self.out.file) = (link, source);
        Ok(true)
    }

    /// Writes what is buffered, and gives the file its name.
    pub fn finish(mut self) -> Result<()> {
        self.out.end()?;
        let (file, sync) = (self.out.file, self.out.fate == Fate::Synced);
        match self.ending {
            Ending::Direct => Ok(()),
            Ending::CopyOver(target) => {
                file.disk.outputs().check_replaceable(&target)?;
                copy_over(&file, &target)
            }
            Ending::Rename(pending, target) if sync => {
                // The bytes first, or a power cut could leave the new name on an empty file.
                file.sync()?;
                file.disk.outputs().check_replaceable(&target)?;
                pending.replace(&file, &target)?;
                file.disk.sync_published(&target)
            }
            Ending::Rename(pending, target) => pending.replace(&file, &target),
            Ending::Link(pending, target) => {
                file.sync()?;
                pending.link(&file, &target)?;
                file.disk.sync_dir(parent(&target))
            }
        }
    }
}

impl Write for AtomicFile {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Gives `file` the mode, ACL and owner of `model`.
pub(super) fn take_after(file: &fs::File, model: &fs::File) -> io::Result<()> {
    let facts = model.metadata()?;
    // Only root may give a file away; anyone else becomes its owner.
    let _ = fchown(file, Some(facts.uid()), Some(facts.gid()))
        .or_else(|_| fchown(file, None, Some(facts.gid())));
    platform::copy_acl(model, file)?;
    file.set_permissions(facts.permissions())
}

#[cfg(test)]
pub(super) mod tests {
    use std::ffi::OsString;
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    pub fn names(dir: &Path) -> Vec<OsString> {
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
            let mut output = AtomicFile::create(&Disk::default(), &link, false).unwrap();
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
    fn a_name_with_a_final_slash_is_refused_at_the_start() {
        let dir = tempfile::tempdir().unwrap();
        assert!(AtomicFile::create(&Disk::default(), &dir.path().join("new/"), false).is_err());
    }

    #[test]
    fn a_link_never_takes_the_place_of_what_was_written() {
        let dir = tempfile::tempdir().unwrap();
        let (body, path) = (dir.path().join("body"), dir.path().join("out"));
        fs::write(&body, "body").unwrap();
        let mut output = AtomicFile::create(&Disk::default(), &path, false).unwrap();
        output.write_all(b"header ").unwrap();
        assert!(!output.link(&body).unwrap());
    }

    #[test]
    #[cfg(all(target_os = "linux", not(feature = "portable")))]
    fn an_acl_is_kept_whether_the_new_bytes_are_written_or_linked() {
        const NAME: &str = "system.posix_acl_access";
        // Linux's version 2, and then a tag, permissions and an id: the owner, user 7, the group,
        // the mask and the others.
        let entries = [(1, 6, !0), (2, 6, 7), (4, 0, !0), (16, 6, !0), (32, 0, !0)];
        let words = entries.into_iter().flat_map(|(tag, may, id)| [tag | may << 16, id]);
        let acl: Vec<u8> = [2].into_iter().chain(words).flat_map(u32::to_le_bytes).collect();
        let dir = tempfile::tempdir().unwrap();
        let (body, path) = (dir.path().join("body"), dir.path().join("out"));
        [&body, &path].iter().for_each(|path| fs::write(path, "old").unwrap());
        rustix::fs::setxattr(&path, NAME, &acl, rustix::fs::XattrFlags::empty()).unwrap();
        for linked in [false, true] {
            let mut output = AtomicFile::create(&Disk::default(), &path, false).unwrap();
            assert!(!linked || output.link(&body).unwrap());
            output.finish().unwrap();
            let mut found = [0; 100];
            let len = rustix::fs::getxattr(&path, NAME, &mut found[..]).unwrap();
            assert_eq!(found[..len], acl);
        }
    }
}
