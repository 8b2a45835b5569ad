//! Scratch space: append-only stores that nobody else can see and that vanish with the process.

use std::fs;
use std::ops::Range;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, PoisonError, RwLock};

use super::path::parent;
use super::pending::PendingFile;
use super::stripes::Stripes;
use super::vfs::{Disk, File, Op, Temporary};
use crate::memory::Arena;
use crate::{Error, Result, platform};

/// The way out when a checkpoint, which is where named stores are, cannot be used.
pub(crate) const START_OVER: &str = "empty the checkpoint's directory to start again";

/// Directories for stores, and the account of what they hold. Clones share the account.
#[derive(Clone)]
pub(crate) struct Scratch(Arc<Space>);

struct Space {
    disk: Disk,
    dirs: Arc<[PathBuf]>,
    compress: bool,
    /// How many unnamed stores have been made. Each starts in the next directory.
    stores: AtomicU64,
    written: AtomicU64,
    used: AtomicU64,
    peak: AtomicU64,
}

impl Scratch {
    /// There must be at least one of `dirs`.
    pub fn new(disk: Disk, dirs: &[PathBuf], compress: bool) -> Self {
        let [stores, written, used, peak] = [0; 4].map(AtomicU64::new);
        Self(Arc::new(Space { disk, dirs: dirs.into(), compress, stores, written, used, peak }))
    }

    pub fn dirs(&self) -> &[PathBuf] {
        &self.0.dirs
    }

    /// All the bytes that have gone to disk.
    pub fn written(&self) -> u64 {
        self.0.written.load(Relaxed)
    }

    /// The most bytes that were on disk at one time.
    pub fn peak(&self) -> u64 {
        self.0.peak.load(Relaxed)
    }

    /// A store that keeps its first `resident` bytes in memory, and has no file until it has more.
    pub fn store(&self, resident: usize) -> Result<Arc<Store>> {
        let head = RwLock::new((resident > 0).then(|| Arena::new(resident)).transpose()?);
        let Space { disk, dirs, stores, .. } = &*self.0;
        let stripes = Stripes::new(disk.clone(), dirs.clone(), stores.fetch_add(1, Relaxed));
        Ok(self
            .make(stripes.name(0), Backing::Unnamed { head, resident: resident as u64, stripes }))
    }

    /// A store that [`Store::link`] will make the file at `path`.
    pub fn pending(&self, path: &Path) -> Result<(PendingFile, Arc<Store>)> {
        let disk = &self.0.disk;
        let (pending, file) = PendingFile::create(disk, parent(path), path, disk.mode(0o666))?;
        Ok((pending, self.make(path.to_owned(), Backing::Pending(file))))
    }

    /// A directory of our own, which goes with all that is in it on drop or on a signal.
    pub fn directory(&self) -> Result<Temporary> {
        let (disk, dir) = (&self.0.disk, &self.0.dirs[0]);
        let mut builder = tempfile::Builder::new();
        builder.prefix("extsort-mr-task-").permissions(fs::Permissions::from_mode(0o700));
        let create = || disk.run(Op::Create, dir, || Ok(((), builder.tempdir_in(dir)?.keep())));
        disk.temporary(create).map(|((), directory)| directory)
    }

    /// The finished store at `path`.
    pub fn named(&self, path: &Path) -> Arc<Store> {
        self.make(path.to_owned(), Backing::Named)
    }

    /// Removes the finished store at `path`.
    pub fn remove(&self, path: &Path) -> Result<()> {
        // Holes have left the account already.
        let held = fs::metadata(path).map_or(0, |file| file.len().min(file.blocks() * 512));
        self.0.disk.remove(path)?;
        let _ = self.0.used.fetch_update(Relaxed, Relaxed, |used| Some(used.saturating_sub(held)));
        Ok(())
    }

    fn make(&self, path: PathBuf, backing: Backing) -> Arc<Store> {
        let [len, on_disk] = [0; 2].map(AtomicU64::new);
        Arc::new(Store { space: self.0.clone(), path, backing, len, on_disk })
    }
}

/// Bytes that one thread appends and any thread reads. Many runs share one store.
pub(crate) struct Store {
    space: Arc<Space>,
    path: PathBuf,
    backing: Backing,
    len: AtomicU64,
    on_disk: AtomicU64,
}

enum Backing {
    Unnamed {
        /// The first `resident` bytes, unless they have been spilled.
        head: RwLock<Option<Arena>>,
        resident: u64,
        stripes: Stripes,
    },
    Pending(File),
    /// Opened for each read, because a checkpoint may have more files than we have descriptors.
    Named,
}

impl Store {
    /// The error for bytes that are not the ones that were written.
    pub fn damaged(&self, why: impl std::fmt::Display) -> Error {
        let error = Error::damaged(&self.path, why);
        if matches!(self.backing, Backing::Named) { error.hint(START_OVER) } else { error }
    }

    /// The bytes appended so far.
    pub fn len(&self) -> u64 {
        self.len.load(Relaxed)
    }

    /// Empties a store that nobody reads any more, unless some of its bytes are on the disk. Says
    /// whether it did.
    #[cfg(feature = "jobs")]
    pub fn rewind(&self) -> bool {
        let is_resident = self.on_disk.load(Relaxed) == 0;
        is_resident.then(|| self.len.store(0, Relaxed)).is_some()
    }

    /// Whether the next bytes are worth compressing.
    pub(super) fn compresses(&self) -> bool {
        self.space.compress
    }

    pub fn append(&self, mut bytes: &[u8]) -> Result<()> {
        let mut offset = self.len.fetch_add(bytes.len() as u64, Relaxed);
        match &self.backing {
            Backing::Unnamed { head, resident, .. } => {
                if offset < *resident
                    && let Some(head) =
                        head.write().unwrap_or_else(PoisonError::into_inner).as_mut()
                {
                    let (front, rest) =
                        bytes.split_at(bytes.len().min((resident - offset) as usize));
                    head[offset as usize..][..front.len()].copy_from_slice(front);
                    (bytes, offset) = (rest, *resident);
                }
                let write = |file: &File, at, piece| self.append_at(file, &bytes[piece], at);
                self.for_each_file(offset, bytes.len() as u64, write)
                    .map_err(|error| error.hint("--tmp names another place for scratch files"))?;
            }
            Backing::Pending(file) => self.append_at(file, bytes, offset)?,
            Backing::Named => unreachable!("a named store is finished"),
        }
        self.count_written(bytes.len() as u64);
        Ok(())
    }

    fn append_at(&self, file: &File, bytes: &[u8], offset: u64) -> Result<()> {
        file.write_all_at(bytes, offset)?;
        let will_sync = matches!(self.backing, Backing::Pending(_));
        let stays_cached = self.space.disk.cache.holds_scratch(self.space.used.load(Relaxed));
        file.grew(offset..offset + bytes.len() as u64, will_sync, stays_cached);
        Ok(())
    }

    /// Moves the bytes that a finished store keeps in memory to its file, and says how many they were.
    pub fn spill(&self) -> Result<usize> {
        let Backing::Unnamed { head, resident, .. } = &self.backing else { return Ok(0) };
        let (mut head, len) =
            (head.write().unwrap_or_else(PoisonError::into_inner), self.len().min(*resident));
        let Some(bytes) = head.as_ref() else { return Ok(0) };
        self.for_each_file(0, len, |file, at, piece| file.write_all_at(&bytes[piece], at))?;
        *head = None;
        self.count_written(len);
        Ok(len as usize)
    }

    fn count_written(&self, len: u64) {
        self.on_disk.fetch_add(len, Relaxed);
        self.space.written.fetch_add(len, Relaxed);
        self.space.peak.fetch_max(self.space.used.fetch_add(len, Relaxed) + len, Relaxed);
    }

    pub fn read_exact_at(&self, mut buf: &mut [u8], mut offset: u64) -> Result<()> {
        if let Backing::Unnamed { head, resident, .. } = &self.backing
            && offset < *resident
            && let Some(head) = head.read().unwrap_or_else(PoisonError::into_inner).as_ref()
        {
            let (front, rest) = buf.split_at_mut(buf.len().min((resident - offset) as usize));
            front.copy_from_slice(&head[offset as usize..][..front.len()]);
            (buf, offset) = (rest, *resident);
        }
        let len = buf.len() as u64;
        self.for_each_file(offset, len, |file, at, piece| file.read_exact_at(&mut buf[piece], at))
    }

    /// Gives back the disk space of a stretch that will not be read again.
    pub fn release(&self, offset: u64, len: u64) {
        let mut freed = 0;
        let mut punch = |file: &File, at, len| freed += len * u64::from(file.punch_hole(at, len));
        if !matches!(self.backing, Backing::Named) {
            self.for_each_written(offset, len, punch);
        } else if let Ok(file) = fs::File::options().write(true).open(&self.path) {
            punch(&self.space.disk.adopt(file, &self.path), offset, len);
        }
        self.on_disk.fetch_sub(freed.min(self.on_disk.load(Relaxed)), Relaxed);
        // An earlier process may have written these bytes, so they may not be in the account.
        let _ =
            self.space.used.fetch_update(Relaxed, Relaxed, |used| Some(used.saturating_sub(freed)));
    }

    /// Drops a stretch of a finished store from the page cache.
    pub fn evict(&self, offset: u64, len: u64) {
        if let (Backing::Named, Ok(file)) = (&self.backing, fs::File::open(&self.path)) {
            platform::evict(&file, offset, len);
        }
    }

    /// Makes a pending store the file at its path, for good, unless another has got there first.
    pub fn link(&self, pending: PendingFile) -> Result<()> {
        let Backing::Pending(file) = &self.backing else {
            unreachable!("only a pending store has a name to take")
        };
        file.trim()?;
        // The name vouches for the bytes, so they reach the disk before it does.
        file.sync()?;
        pending.link(file, &self.path)?;
        // The bytes now outlive this store, and stay in the account.
        self.on_disk.store(0, Relaxed);
        self.space.disk.sync_dir(parent(&self.path))
    }

    /// Calls `each` for the pieces of a stretch, as [`Stripes::for_each`] does.
    fn for_each_file(
        &self,
        offset: u64,
        len: u64,
        mut each: impl FnMut(&File, u64, Range<usize>) -> Result<()>,
    ) -> Result<()> {
        match &self.backing {
            Backing::Unnamed { stripes, .. } => stripes.for_each(offset..offset + len, each),
            Backing::Pending(file) => each(file, offset, 0..len as usize),
            Backing::Named => each(&self.space.disk.open(&self.path)?, offset, 0..len as usize),
        }
    }

    /// Calls `each` with the file, offset and length of each piece of a stretch that is not in
    /// memory. It is for what only saves time or space, so it cannot fail.
    fn for_each_written(&self, offset: u64, len: u64, mut each: impl FnMut(&File, u64, u64)) {
        let start = match self.backing {
            Backing::Unnamed { resident, .. } => offset.max(resident),
            _ => offset,
        };
        let _ =
            self.for_each_file(start, (offset + len).saturating_sub(start), |file, at, piece| {
                each(file, at, piece.len() as u64);
                Ok(())
            });
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        let held = self.on_disk.load(Relaxed);
        let _ =
            self.space.used.fetch_update(Relaxed, Relaxed, |used| Some(used.saturating_sub(held)));
    }
}
