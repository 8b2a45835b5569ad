//! The machine's memory, and this process's share of it.

use std::ffi::{c_int, c_void};
use std::path::Path;
use std::{fs, ptr, slice};

use memmap2::MmapMut;

/// Maps the pages of a new `buffer` in one call, which is cheaper than a fault for each.
#[cfg(feature = "jobs")]
pub(crate) fn populate(buffer: &mut [u8]) {
    const PAGE: usize = 4 << 10;
    let Some(pages) = buffer.get_mut(buffer.as_ptr().align_offset(PAGE)..) else { return };
    // SAFETY: the advice changes no byte. A kernel that lacks it, or has larger pages, refuses it.
    unsafe {
        libc::madvise(
            pages.as_mut_ptr().cast(),
            pages.len() / PAGE * PAGE,
            libc::MADV_POPULATE_WRITE,
        )
    };
}

/// Asks for huge pages. A kernel without them gives ordinary ones.
pub(crate) fn prefer_huge_pages(map: &MmapMut) {
    let _ = map.advise(memmap2::Advice::HugePage);
}

/// Has the allocator give large blocks back when they are freed. It is for a program, not a library.
pub fn tune_allocator() {
    // Left alone, glibc raises this threshold whenever a large block is freed, and then keeps such
    // blocks for itself. Fixed, every large block is a mapping that leaves the RSS when freed.
    #[cfg(target_env = "gnu")]
    // SAFETY: the calls only set parameters of the allocator.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 128 << 10);
        // Each thread's arena takes 64 MiB of addresses, which `ulimit -v` counts as if they were used.
        if crate::platform::posix::mapping_limit().is_some() {
            libc::mallopt(libc::M_ARENA_MAX, 1);
        }
    }
}

/// Takes our code and constants out of the RSS, and has only the parts in use come back.
///
/// For one fault, Linux maps a whole folio of the page cache, which may be megabytes, so the size of
/// the program would depend on how its file was last read. It never maps beyond one memory area,
/// though, and a harmless flag on every other stripe makes each stripe an area of its own.
pub fn shed_code() {
    // A debug build has twice the code, and what a job uses of it is scattered more widely.
    const STRIPE: usize = if cfg!(debug_assertions) { 8 << 10 } else { 32 << 10 };

    unsafe extern "C" fn shed(object: *mut libc::dl_phdr_info, _: usize, _: *mut c_void) -> c_int {
        // SAFETY: the loader describes one loaded object, for the length of this call.
        let (base, segments) = unsafe {
            let object = &*object;
            (object.dlpi_addr, slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into()))
        };
        for it in segments {
            if it.p_type != libc::PT_LOAD || it.p_flags & libc::PF_W != 0 {
                continue;
            }
            let start = ((base + it.p_vaddr) as usize).next_multiple_of(STRIPE);
            let end = (base + it.p_vaddr + it.p_filesz) as usize / STRIPE * STRIPE;
            // SAFETY: nothing writes to these pages, so they come back from the file as they were.
            unsafe {
                for stripe in (start..end).step_by(2 * STRIPE) {
                    libc::madvise(stripe as *mut c_void, STRIPE, libc::MADV_DONTDUMP);
                }
                libc::madvise(start as *mut c_void, end.saturating_sub(start), libc::MADV_DONTNEED);
            }
        }
        0
    }
    // SAFETY: `shed` has the callback's signature, and needs no data.
    unsafe { libc::dl_iterate_phdr(Some(shed), ptr::null_mut()) };
}

/// Makes a page-aligned `window` of a mapped file a memory area of its own, or joins it to the rest again.
///
/// A fault in it then maps nothing outside it, as in [`shed_code`]. Neighbouring windows must differ
/// in `is_odd`, or they would get the same flag and become one area.
pub(crate) fn isolate(window: &[u8], is_odd: bool, is_isolated: bool) {
    let advice = match (is_odd, is_isolated) {
        (false, true) => libc::MADV_DONTDUMP,
        (false, false) => libc::MADV_DODUMP,
        (true, true) => libc::MADV_DONTFORK,
        (true, false) => libc::MADV_DOFORK,
    };
    // SAFETY: these flags change nothing that this process reads.
    unsafe { libc::madvise(window.as_ptr().cast_mut().cast(), window.len(), advice) };
}

/// The smaller of RAM and the limits of this process's cgroup and of those above it.
pub fn physical_memory() -> Option<usize> {
    let ram = kibibytes("/proc/meminfo", "MemTotal:")?;
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limits =
        groups.lines().filter_map(|line| match line.split_once(':')?.1.split_once(':')? {
            ("", group) => cgroup_limit("/sys/fs/cgroup", group, "memory.max"),
            ("memory", group) => {
                cgroup_limit("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes")
            }
            _ => None,
        });
    Some(limits.fold(ram as usize, usize::min))
}

/// The most that the page cache could hold for this process.
pub(crate) fn available_memory() -> Option<u64> {
    Some(kibibytes("/proc/meminfo", "MemAvailable:")?.min(physical_memory()? as u64))
}

fn cgroup_limit(root: &str, group: &str, file: &str) -> Option<usize> {
    let limit = |dir: &Path| {
        fs::read_to_string(Path::new(root).join(dir).join(file)).ok()?.trim().parse().ok()
    };
    Path::new(group.trim_start_matches('/')).ancestors().filter_map(limit).min()
}

/// The peak RSS. `getrusage` would not do: its figure starts from our parent's.
pub fn peak_rss() -> u64 {
    kibibytes("/proc/self/status", "VmHWM:").unwrap_or(0)
}

/// The bytes in a line such as `VmHWM: 1024 kB` of a file in `/proc`.
fn kibibytes(path: &str, label: &str) -> Option<u64> {
    let text = fs::read_to_string(path).ok()?;
    let number =
        text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?;
    number.parse().ok().map(|kibibytes: u64| kibibytes << 10)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_cgroup_above_us_counts() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir_all(root.path().join("a/b")).unwrap();
        for (dir, limit) in [("", "900\n"), ("a", "500\n"), ("a/b", "max\n")] {
            fs::write(root.path().join(dir).join("memory.max"), limit).unwrap();
        }
        assert_eq!(cgroup_limit(root.path().to_str().unwrap(), "/a/b", "memory.max"), Some(500));
    }
}
