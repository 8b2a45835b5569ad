//! Mapped files, and a limit on how much of them is in the process's RSS.
//!
//! The pages of a mapped file that have been read count as RSS. A search lets them pile up, since the
//! kernel can take them back. A change to an index and `grep` keep them within the cap: readers
//! [`touch`](Mapping::touch) what they are about to read, and a [`ResidentSet`] drops the oldest window
//! for each new one. The file stays mapped, so a slice of a dropped window is still right to read.

use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::io;
use std::ops::Deref;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

use memmap2::{Mmap, MmapMut, MmapOptions, UncheckedAdvice};

use crate::lock::lock;
use crate::{Budget, Reservation, Result, platform};

/// A window stays [isolated](platform::isolate) until so many later ones have come in, because a
/// cursor may still read from it after it was dropped. Linux allows 65,530 memory areas.
const ISOLATED_WINDOWS: usize = 4096;

/// Bringing a window in takes about as long as this many calls of `pread`.
const READS_PER_WINDOW: u32 = 32;

/// How many files of one set are kept open for `pread`.
const OPEN_FILES: usize = 16;

/// The first bytes of a file, to be read as a slice.
pub(crate) struct Mapping {
    map: Mmap,
    limit: Option<Limit>,
}

/// A mapping's part in a [`ResidentSet`].
struct Limit {
    set: Arc<ResidentSet>,
    this: Weak<Mapping>,
    /// Whether each window is in the set.
    is_resident: Box<[AtomicBool]>,
    file: Option<File>,
    /// How often [`Mapping::copy`] has found its window missing.
    misses: AtomicU32,
}

impl Mapping {
    /// Maps the first `length` bytes of `file`, within `set` if there is one.
    ///
    /// # Safety
    ///
    /// Nobody may change or cut those bytes while they are mapped.
    pub unsafe fn new(
        file: &File,
        length: usize,
        set: Option<&Arc<ResidentSet>>,
    ) -> io::Result<Arc<Self>> {
        // SAFETY: the caller's promise.
        let map = unsafe { MmapOptions::new().len(length).map(file)? };
        let limit = |set: &Arc<ResidentSet>, this: &Weak<Mapping>| Limit {
            set: set.clone(),
            this: this.clone(),
            is_resident: (0..=length >> set.window_bits).map(|_| false.into()).collect(),
            // Each mapping holds the set once, so its count says how many there are.
            file: (Arc::strong_count(set) <= OPEN_FILES).then(|| file.try_clone().ok()).flatten(),
            misses: AtomicU32::new(0),
        };
        Ok(Arc::new_cyclic(|this| Self { map, limit: set.map(|set| limit(set, this)) }))
    }

    /// Reads the bytes into memory instead. Such copies do not use up the system's memory areas.
    pub fn copied(file: &File, length: usize) -> io::Result<Arc<Self>> {
        let mut map = MmapMut::map_anon(length)?;
        file.read_exact_at(&mut map, 0)?;
        Ok(Arc::new(Self { map: map.make_read_only()?, limit: None }))
    }

    /// Drops the whole mapping from the RSS, if it is within a set, after a read that touched nothing.
    pub fn drop_all(&self) {
        self.drop_pages(self);
    }

    fn drop_pages(&self, bytes: &[u8]) {
        if self.limit.is_some() {
            let (offset, advice) = (self.offset_of(bytes), UncheckedAdvice::DontNeed);
            // SAFETY: a mapping with a limit is of a file that does not change, so the same bytes
            // come back when they are read again.
            let _ = unsafe { self.map.unchecked_advise_range(advice, offset, bytes.len()) };
        }
    }

    /// The open file, if the mapping is within a set and one of its first few.
    pub fn file(&self) -> Option<&File> {
        self.limit.as_ref()?.file.as_ref()
    }

    /// The size of a window, if the mapping is within a set.
    #[inline]
    pub fn window_bytes(&self) -> Option<usize> {
        self.limit.as_ref().map(|limit| 1 << limit.set.window_bits)
    }

    /// Says that `bytes`, which are part of the mapping, are about to be read. Of a long slice only
    /// the start counts: touch it again further on, or use [`pieces`](Self::pieces).
    #[inline(always)]
    pub fn touch<'a>(&self, bytes: &'a [u8]) -> &'a [u8] {
        if let Some(limit) = &self.limit {
            self.bring_in(limit, bytes);
        }
        bytes
    }

    /// A long part of the mapping in pieces, each touched when its turn comes.
    pub fn pieces<'a>(&self, bytes: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        bytes.chunks(self.window_bytes().unwrap_or(usize::MAX)).map(|piece| self.touch(piece))
    }

    /// A copy of a few bytes of a table that is read at random.
    ///
    /// If the table is larger than the set, each read would bring in a window to drop it again. So most
    /// misses use `pread`. A few bring their window in, and a table that does fit is soon all there.
    #[inline(always)]
    pub fn copy<const N: usize>(&self, bytes: &[u8; N]) -> [u8; N] {
        match &self.limit {
            Some(limit) if !self.is_resident(limit, bytes) => self.copy_missing(limit, bytes),
            _ => *bytes,
        }
    }

    #[inline(never)]
    fn copy_missing<const N: usize>(&self, limit: &Limit, bytes: &[u8; N]) -> [u8; N] {
        let (mut copy, offset) = ([0; N], self.offset_of(bytes) as u64);
        let is_due = limit.misses.fetch_add(1, Relaxed).is_multiple_of(READS_PER_WINDOW);
        let file = limit.file.as_ref().filter(|_| !is_due);
        if file.is_none_or(|file| file.read_exact_at(&mut copy, offset).is_err()) {
            copy.copy_from_slice(self.touch(bytes));
        }
        copy
    }

    #[inline(always)]
    fn is_resident(&self, limit: &Limit, bytes: &[u8]) -> bool {
        let has = |offset: usize| limit.is_resident[offset >> limit.set.window_bits].load(Relaxed);
        has(self.offset_of(bytes)) && has(self.offset_of(bytes) + bytes.len() - 1)
    }

    #[inline(never)]
    fn bring_in(&self, limit: &Limit, bytes: &[u8]) {
        let Some(last) = bytes.len().checked_sub(1) else { return };
        let (start, bits) = (self.offset_of(bytes), limit.set.window_bits);
        for number in start >> bits..=(start + last.min(2 << bits)) >> bits {
            if !limit.is_resident[number].load(Relaxed) {
                limit.set.admit(Window { mapping: limit.this.clone(), number });
            }
        }
    }

    #[inline(always)]
    fn offset_of(&self, bytes: &[u8]) -> usize {
        bytes.as_ptr() as usize - self.map.as_ptr() as usize
    }
}

impl Deref for Mapping {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        &self.map
    }
}

/// The windows of some mappings that may be in the RSS: the last few that were touched.
pub(crate) struct ResidentSet {
    /// A window is two to this power of bytes.
    window_bits: u32,
    /// The most windows in the set.
    capacity: usize,
    history: Mutex<History>,
    memory: Mutex<Reservation>,
}

#[derive(Default)]
struct History {
    /// The isolated windows, in the order in which they came in. One may be there several times.
    windows: VecDeque<Window>,
    /// How many of the last ones are in the set.
    resident: usize,
    /// How often each is there, by its [`Window::key`].
    counts: HashMap<(usize, usize), u32>,
}

impl ResidentSet {
    /// What a set takes beside its windows, at most: its [`History`].
    const OVERHEAD: usize = ISOLATED_WINDOWS * 96;

    /// A set that takes a quarter of what is free in `budget`.
    pub fn new(budget: &Budget) -> Result<Arc<Self>> {
        Self::of_size(budget, budget.available() / 4)
    }

    /// A set that takes so many `bytes` of `budget`.
    pub fn of_size(budget: &Budget, bytes: usize) -> Result<Arc<Self>> {
        let memory = budget.reserve("the pages of the index", bytes)?;
        let bytes = memory.bytes().saturating_sub(Self::OVERHEAD);
        // A window is whole pages, which are 64 KiB on some ARM systems.
        // SAFETY: the call only returns a number.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        let window = (bytes / 1024).next_power_of_two().max(16 << 10).max(page);
        let (window_bits, capacity) = (window.ilog2(), (bytes / window).max(8));
        Ok(Arc::new(Self {
            window_bits,
            capacity,
            history: Mutex::default(),
            memory: memory.into(),
        }))
    }

    /// Gives the set's memory back to the budget during `work`, which reads no mapping of it.
    pub fn lend<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.clear();
        let bytes = lock(&self.memory).bytes();
        lock(&self.memory).resize(0)?;
        let done = work()?;
        lock(&self.memory).resize(bytes).map(|()| done)
    }

    /// Drops all its windows from the RSS.
    pub fn clear(&self) {
        let history = &mut *lock(&self.history);
        history.windows.iter().for_each(|window| window.set_resident(false));
        history.resident = 0;
    }

    fn admit(&self, window: Window) {
        let History { windows, resident, counts } = &mut *lock(&self.history);
        if *resident == self.capacity {
            windows[windows.len() - *resident].set_resident(false);
            *resident -= 1;
        }
        if windows.len() == ISOLATED_WINDOWS
            && let Some(oldest) = windows.pop_front()
            && let Some(count) = counts.remove(&oldest.key())
        {
            match count {
                1 => oldest.forget(),
                _ => drop(counts.insert(oldest.key(), count - 1)),
            }
        }
        let count = counts.entry(window.key()).or_default();
        if *count == 0 {
            window.isolate(true);
        }
        window.set_resident(true);
        windows.push_back(window);
        (*count, *resident) = (*count + 1, *resident + 1);
    }
}

/// An aligned stretch of a mapping. Nothing is done to it once the mapping is gone.
struct Window {
    mapping: Weak<Mapping>,
    number: usize,
}

impl Window {
    /// The weak pointer keeps its address from being used again, even after the mapping is gone.
    fn key(&self) -> (usize, usize) {
        (self.mapping.as_ptr() as usize, self.number)
    }

    fn with(&self, action: impl FnOnce(&Mapping, &Limit, &[u8])) {
        if let Some(mapping) = self.mapping.upgrade()
            && let Some(limit) = &mapping.limit
            && let Some(bytes) = mapping.chunks(1 << limit.set.window_bits).nth(self.number)
        {
            action(&mapping, limit, bytes);
        }
    }

    fn isolate(&self, is_isolated: bool) {
        self.with(|_, _, bytes| platform::isolate(bytes, self.number % 2 == 1, is_isolated));
    }

    fn set_resident(&self, is_resident: bool) {
        self.with(|mapping, limit, bytes| {
            limit.is_resident[self.number].store(is_resident, Relaxed);
            if !is_resident {
                mapping.drop_pages(bytes);
            }
        });
    }

    /// Drops the window once more, since a cursor may have read from it late, and ends its isolation.
    fn forget(&self) {
        self.set_resident(false);
        self.isolate(false);
    }
}
