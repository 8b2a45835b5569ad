//! The functions of `linux`, for any POSIX system. Each is explained there.
//!
//! What only saves time or disk space is left undone. Files always have a name, so a killed
//! process can leave a hidden output behind, and an old output's access control list is not kept.

use std::fs::File;
use std::io;
use std::os::fd::BorrowedFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use memmap2::MmapMut;
use rustix::process::Pid;

use super::posix::Volume;

pub(crate) fn create_unnamed(_dir: &Path, _mode: u32) -> io::Result<Option<File>> {
    Ok(None)
}

pub(crate) fn link(_: &File, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// On macOS the standard library asks for `F_FULLFSYNC`, without which the bytes may stay in the
/// drive's cache. Network file systems there refuse it, and `fsync` is the most that they offer.
pub(crate) fn sync(file: &File) -> io::Result<()> {
    file.sync_all().or_else(|error| match error.raw_os_error() {
        Some(libc::ENOTSUP | libc::ENOTTY | libc::EINVAL) => Ok(rustix::fs::fsync(file)?),
        _ => Err(error),
    })
}

/// POSIX has no way to do this, but macOS has one, for whole blocks.
pub(crate) fn punch_hole(_file: &File, _offset: u64, _len: u64) -> io::Result<()> {
    #[cfg(target_os = "macos")]
    {
        use std::os::fd::AsRawFd;
        const BLOCK: u64 = 4096;
        let (start, end) = (_offset.next_multiple_of(BLOCK), (_offset + _len) / BLOCK * BLOCK);
        let (fp_offset, fp_length) = (start as i64, end.saturating_sub(start) as i64);
        let hole = libc::fpunchhole_t { fp_flags: 0, reserved: 0, fp_offset, fp_length };
        // SAFETY: the descriptor is open, and this command reads one `fpunchhole_t`.
        if unsafe { libc::fcntl(_file.as_raw_fd(), libc::F_PUNCHHOLE, &hole) } == 0 {
            return Ok(());
        }
    }
    Err(io::ErrorKind::Unsupported.into())
}

pub(crate) fn allocate(_: &File, _offset: u64, _len: u64) {}

#[cfg(feature = "jobs")]
pub(crate) fn is_uncached(_: &Path) -> bool {
    false
}

#[cfg(feature = "jobs")]
pub(crate) fn read_ahead(_: &Path, _len: u64) {}

pub(crate) fn evict(_: &File, _offset: u64, _len: u64) {}

pub(crate) fn start_writeback(_: &File, _offset: u64, _len: u64) {}

pub(crate) fn copy_acl(_model: &File, _: &File) -> io::Result<()> {
    Ok(())
}

pub(crate) fn volume(dir: &Path) -> io::Result<Volume> {
    let stat = rustix::fs::statvfs(dir)?;
    Ok(Volume { free_bytes: stat.f_bavail.saturating_mul(stat.f_frsize), in_ram: false })
}

pub(crate) fn is_mount_point(path: &Path) -> bool {
    let device = |path: &Path| Some(path.metadata().ok()?.dev());
    let above = path.canonicalize().ok().and_then(|path| device(path.parent()?));
    device(path).zip(above).is_some_and(|(own, above)| own != above)
}

#[cfg(feature = "jobs")]
pub(crate) fn populate(_: &mut [u8]) {}

pub(crate) fn prefer_huge_pages(_: &MmapMut) {}

/// Does nothing here.
pub fn tune_allocator() {}

/// Does nothing here.
pub fn shed_code() {}

pub(crate) fn isolate(_window: &[u8], _is_odd: bool, _is_isolated: bool) {}

/// The machine's RAM.
pub fn physical_memory() -> Option<usize> {
    // SAFETY: the calls only return numbers.
    let (pages, size) =
        unsafe { (libc::sysconf(libc::_SC_PHYS_PAGES), libc::sysconf(libc::_SC_PAGESIZE)) };
    usize::try_from(pages).ok()?.checked_mul(size.try_into().ok()?)
}

pub(crate) fn available_memory() -> Option<u64> {
    None
}

/// The peak RSS. Some systems start this figure from the parent's.
pub fn peak_rss() -> u64 {
    // SAFETY: zeros are a valid `rusage`, which the call fills.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    usage.ru_maxrss as u64 * if cfg!(target_os = "macos") { 1 } else { 1024 }
}

pub(crate) fn enlarge_pipe(_: BorrowedFd<'_>, _bytes: usize) {}

/// Does nothing here: orphans go to `init`.
pub fn adopt_orphans() {}

/// None that could be listed.
pub fn children(_of_all_threads: bool) -> Vec<Pid> {
    Vec::new()
}
