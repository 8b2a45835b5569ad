//! Files: unnamed ones, holes, the page cache and access control lists.

use std::fs::File;
use std::io;
use std::num::NonZeroU64;
use std::os::fd::AsRawFd;
use std::path::Path;

use rustix::fs::{self, Advice, AtFlags, CWD, FallocateFlags, Mode, OFlags};
use rustix::io::Errno;

use crate::platform::posix::Volume;

/// Creates a file in `dir` that has no name until [`link`] gives it one, or `None` on a file
/// system without such files.
pub(crate) fn create_unnamed(dir: &Path, mode: u32) -> io::Result<Option<File>> {
    let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
    match fs::open(dir, flags, Mode::from_raw_mode(mode)) {
        Ok(fd) if Path::new("/proc/self/fd").exists() => Ok(Some(fd.into())),
        Ok(_) | Err(Errno::OPNOTSUPP | Errno::ISDIR) => Ok(None),
        Err(errno) => Err(errno.into()),
    }
}

/// Names a file made by [`create_unnamed`]. It fails if the name is taken.
pub(crate) fn link(file: &File, path: &Path) -> io::Result<()> {
    let source = format!("/proc/self/fd/{}", file.as_raw_fd());
    Ok(fs::linkat(CWD, source, CWD, path, AtFlags::SYMLINK_FOLLOW)?)
}

/// Gives a stretch of a file back to the file system.
pub(crate) fn punch_hole(file: &File, offset: u64, len: u64) -> io::Result<()> {
    let flags = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
    Ok(fs::fallocate(file, flags, offset, len)?)
}

/// Allocates blocks for a stretch that is about to be written, without changing the file's length.
pub(crate) fn allocate(file: &File, offset: u64, len: u64) {
    // Elsewhere it is not known to pay, and on Btrfs it would turn compression off.
    const EXT4: u32 = 0xef53;
    if fs::fstatfs(file).is_ok_and(|stat| stat.f_type as u32 == EXT4) {
        let _ = fs::fallocate(file, FallocateFlags::KEEP_SIZE, offset, len);
    }
}

/// Whether reading the start of the file at `path` would have to wait for the disk.
#[cfg(feature = "jobs")]
pub(crate) fn is_uncached(path: &Path) -> bool {
    use rustix::io::{ReadWriteFlags, preadv2};
    let read =
        |file| preadv2(file, &mut [io::IoSliceMut::new(&mut [0])], 0, ReadWriteFlags::NOWAIT);
    fs::open(path, FOR_ADVICE, Mode::empty()).and_then(read) == Err(Errno::AGAIN)
}

/// Starts reading the first `len` bytes of the file at `path` into the page cache.
#[cfg(feature = "jobs")]
pub(crate) fn read_ahead(path: &Path, len: u64) {
    let advise = |file| fs::fadvise(file, 0, NonZeroU64::new(len), Advice::WillNeed);
    let _ = fs::open(path, FOR_ADVICE, Mode::empty()).and_then(advise);
}

#[cfg(feature = "jobs")]
const FOR_ADVICE: OFlags = OFlags::RDONLY.union(OFlags::NONBLOCK).union(OFlags::CLOEXEC);

/// Drops what is on the disk of a stretch from the page cache, and starts writing the rest.
pub(crate) fn evict(file: &File, offset: u64, len: u64) {
    let _ = fs::fadvise(file, offset, NonZeroU64::new(len), Advice::DontNeed);
}

/// Starts writing a freshly written stretch to the disk, so that a later sync has less to wait for.
pub(crate) fn start_writeback(file: &File, offset: u64, len: u64) {
    // The advice drops only clean pages; for dirty ones it starts the writeback.
    evict(file, offset, len);
}

/// Gives `file` the access control list of `model`, or none if that has none.
pub(crate) fn copy_acl(model: &File, file: &File) -> io::Result<()> {
    const ACL: &str = "system.posix_acl_access";
    let mut acl = vec![0; 64 << 10];
    let copied = match fs::fgetxattr(model, ACL, &mut acl[..]) {
        Ok(len) => fs::fsetxattr(file, ACL, &acl[..len], fs::XattrFlags::empty()),
        Err(_) => fs::fremovexattr(file, ACL),
    };
    match copied {
        Ok(()) | Err(Errno::NODATA | Errno::OPNOTSUPP) => Ok(()),
        Err(errno) => Err(errno.into()),
    }
}

pub(crate) fn volume(dir: &Path) -> io::Result<Volume> {
    const TMPFS: u32 = 0x0102_1994;
    const RAMFS: u32 = 0x8584_58f6;
    let stat = fs::statfs(dir)?;
    let free_bytes = stat.f_bavail.saturating_mul(stat.f_bsize as u64);
    Ok(Volume { free_bytes, in_ram: matches!(stat.f_type as u32, TMPFS | RAMFS) })
}

/// Whether something is mounted at `path`, as a file that is handed to a container is.
pub(crate) fn is_mount_point(path: &Path) -> bool {
    fs::statx(CWD, path, AtFlags::empty(), fs::StatxFlags::empty())
        .is_ok_and(|file| file.stx_attributes.contains(fs::StatxAttributes::MOUNT_ROOT))
}

/// Makes a file's bytes, or a directory's names, survive a power cut.
pub(crate) fn sync(file: &File) -> io::Result<()> {
    file.sync_all()
}
