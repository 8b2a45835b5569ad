//! Changing an index file: atomically, durably, and under running readers.
//!
//! A change appends segments, deletions and a new footer past the committed length, where no reader
//! looks. It then syncs, and writes the new length to one slot of the header and then to the other.
//! So a power cut can tear only one slot, and later damage to one cannot bring the old state back.
//! A change may also start a new file, which a rename commits.

use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::file::{IndexFile, Loading, map};
use super::format::header::{VERSION, WHOLE_FILE, slot, slot_offset};
use super::format::manifest::{Ends, Manifest};
use super::info::Info;
use super::reader::Index;
use super::write::FileWriter;
use crate::disk::{AtomicFile, LockedFile, ResidentSet};
use crate::mapreduce::Engine;
use crate::{Error, Result};

/// Takes the one writer's lock of the file at `path`, and waits for it if need be.
fn lock(engine: &Engine, path: &Path) -> Result<LockedFile> {
    let mut attempts = 0u64;
    loop {
        if let Some(file) = LockedFile::try_open(engine.disk(), path)? {
            return Ok(file);
        }
        attempts += 1;
        if attempts == 50 {
            engine
                .warn(&format!("waiting for another process that is changing {}", path.display()));
        }
        engine.check_cancelled()?;
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Locks the file that a new index will replace, if there is one. On a file system without locks
/// no index is changed, so there is nobody to wait for.
pub(crate) fn lock_replaced(engine: &Engine, path: &Path) -> Result<Option<LockedFile>> {
    match path.is_file().then(|| lock(engine, path)).transpose() {
        Err(error) if error.io_kind() == Some(io::ErrorKind::Unsupported) => Ok(None),
        locked => locked,
    }
}

/// One change to an index. Dropped before its [`commit`](Self::commit), it leaves the file as it was.
pub(crate) struct Update {
    engine: Engine,
    path: PathBuf,
    committed: IndexFile,
    /// The pages of the index that are in the RSS.
    pages: Arc<ResidentSet>,
    /// `None` until something is to be written.
    writer: Option<FileWriter<AtomicFile>>,
    /// Whether the writer has a new file, and does not append to the old one.
    is_rewriting: bool,
    /// Whether the old file has bytes that must go unless they are committed.
    has_tail: bool,
    file: LockedFile,
}

impl Update {
    /// Locks the index, and clears what an interrupted change has left in it.
    pub fn open(engine: &Engine, path: &Path) -> Result<Update> {
        if path.is_dir() {
            let why = format!("{} is a directory, which can only be read", path.display());
            return Err(
                Error::invalid(why).hint("`extsort-mr merge DIR -o FILE` makes one index of it")
            );
        }
        // What is no index is not even opened for writing.
        let pages = ResidentSet::new(engine.budget())?;
        IndexFile::open(path, Loading::Within(&pages))?;
        let file = lock(engine, path)?;
        let committed = IndexFile::read(file.as_std(), path, Loading::Within(&pages))?;
        let (engine, path) = (engine.clone(), path.to_owned());
        let update = Update {
            engine,
            path,
            committed,
            pages,
            writer: None,
            is_rewriting: false,
            has_tail: false,
            file,
        };

        let IndexFile { slots: [first, second], ends, .. } = update.committed;
        if first != second {
            // The later slot may not have reached the disk yet.
            update.file.0.sync()?;
            update.write_slot(
                usize::from(first > second),
                first.max(second).unwrap_or(ends.length),
            )?;
        }
        if update.file.0.metadata()?.len() > ends.length {
            update.file.truncate(ends.length)?;
        }
        Ok(update)
    }

    /// The index as it would be if it were committed now.
    pub fn index(&mut self) -> Result<Index> {
        let mut file = self.committed.clone();
        if let Some(FileWriter { body, manifest }) = &mut self.writer {
            body.flush()?;
            file.mapped =
                map(body.out.as_std(), &self.path, body.length, Loading::Within(&self.pages))?;
            (file.manifest, file.ends) =
                (manifest.clone(), Ends { length: body.length, ..file.ends });
        }
        Index::of_files(&self.path, vec![file])
    }

    /// The writer, whose manifest is that of [`index`](Self::index).
    pub fn writer(&mut self) -> Result<&mut FileWriter<AtomicFile>> {
        if self.writer.is_none() {
            // Format 1 has no slots, and a second name is somebody's copy, which must not change.
            if self.committed.ends.version < VERSION || self.file.0.metadata()?.nlink() > 1 {
                let index = self.index()?;
                let writer = self.rewrite(&index)?;
                index.segments().iter().try_for_each(|segment| writer.copy_segment(segment))?;
                self.pages.clear();
            } else {
                self.writer = Some(self.append()?);
            }
        }
        Ok(self.writer.as_mut().expect("it has just been started"))
    }

    /// Runs `work`, which does not read the index, with the memory that its pages otherwise take.
    pub fn without_reading<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.pages.clone().lend(|| work(self))
    }

    /// Starts a new file, without any of the segments of `index`, to take the old one's place.
    pub fn rewrite(&mut self, index: &Index) -> Result<&mut FileWriter<AtomicFile>> {
        let manifest = Manifest {
            next_number: Some(index.next_number()?),
            ..Manifest::new(index.schema().clone())
        };
        let file = AtomicFile::create(self.engine.disk(), &self.path, true)?;
        let writer = FileWriter::create(file, manifest)?;
        self.is_rewriting = true;
        Ok(self.writer.insert(writer))
    }

    /// Whether a new file can be renamed over the old one.
    pub fn can_rewrite(&self) -> bool {
        AtomicFile::can_rename_over(&self.path)
    }

    /// Deletes these documents of the current `index`, which come in order, and says how many of
    /// them were live.
    pub fn delete(
        &mut self,
        index: &Index,
        docs: impl Iterator<Item = Result<u64>>,
    ) -> Result<u64> {
        let (mut docs, mut count) = (docs.fuse(), 0);
        let mut next = docs.next().transpose()?;
        for (number, segment) in index.segments().iter().enumerate() {
            let (base, old) = (segment.base(), segment.deletions()?);
            let local =
                |doc: u64| (doc - base < segment.len().into()).then_some((doc - base) as u32);
            while next.and_then(local).zip(old).is_some_and(|(doc, old)| old.contains(doc)) {
                next = docs.next().transpose()?;
            }
            if next.and_then(local).is_none() {
                continue;
            }
            self.writer()?.set_deletions(number, |word| {
                let before = old.map_or(0, |old| old.word(word));
                let mut bits = before;
                while let Some(doc) = next.and_then(local).filter(|doc| doc / 64 == word) {
                    bits |= 1 << (doc % 64);
                    next = docs.next().transpose()?;
                }
                count += u64::from((bits ^ before).count_ones());
                Ok(bits)
            })?;
        }
        debug_assert_eq!(next, None, "the documents ascend, and are the index's");
        Ok(count)
    }

    /// Makes the change, if there is any, the state that readers find and that outlasts a power cut.
    pub fn commit(mut self) -> Result<Info> {
        let Some(writer) = self.writer.take() else { return Ok(self.index()?.info().clone()) };
        let (mut out, info) = writer.finish()?;
        // An error must mean that nothing has changed, so all else that can fail comes first. That
        // includes clearing the checkpoint, which would not fit the changed index if it stayed.
        if self.is_rewriting {
            out.rehearse_finish()?;
            self.engine.finish()?;
            return out.finish().map(|()| info);
        }
        out.finish()?;
        self.file.0.sync()?;
        self.engine.finish()?;
        // Once the slot is written, a reader may map the new bytes, so they stay whatever happens.
        self.has_tail = false;
        if let Err(error) = self.write_slot(0, info.bytes) {
            let _ = self.write_slot(0, self.committed.ends.length);
            return Err(error);
        }
        // The change is durable now. The second slot only guards against damage to the first, so it
        // can reach the disk in its own time, or with the next change's first sync.
        if let Err(error) = self.file.0.write_all_at(&slot(info.bytes), slot_offset(1)) {
            self.engine.warn(&format!("the change is made, but only one slot records it: {error}"));
        }
        Ok(info)
    }

    fn append(&mut self) -> Result<FileWriter<AtomicFile>> {
        let IndexFile { mapped, manifest, ends, .. } = &self.committed;
        self.has_tail = true;
        // Slots that say "the whole file" must give its length before it grows.
        if self.was_streamed() {
            (0..2).try_for_each(|number| self.write_slot(number, ends.length))?;
        }
        let writer = FileWriter::resume(
            self.file.append(ends.length)?,
            manifest.clone(),
            &mapped.map,
            *ends,
        );
        mapped.map.drop_all();
        Ok(writer)
    }

    fn was_streamed(&self) -> bool {
        self.committed.slots.into_iter().max() == Some(Some(WHOLE_FILE))
    }

    fn write_slot(&self, number: usize, length: u64) -> Result<()> {
        self.file.0.write_all_at(&slot(length), slot_offset(number))?;
        self.file.0.sync()
    }

    /// Gives the old file the very bytes that it had.
    fn roll_back(&self) -> Result<()> {
        self.file.truncate(self.committed.ends.length)?;
        if self.was_streamed() {
            self.file.0.sync()?;
            // The slot that may be torn comes first, so that one is always whole.
            let first = IndexFile::read(self.file.as_std(), &self.path, Loading::Mapped)?.slots[0]
                .is_some()
                .into();
            [first, 1 - first]
                .into_iter()
                .try_for_each(|number| self.write_slot(number, WHOLE_FILE))?;
        }
        Ok(())
    }
}

impl Drop for Update {
    fn drop(&mut self) {
        // If this fails too, the index is still the old one, and the next change clears up.
        if self.has_tail {
            let _ = self.roll_back();
        }
    }
}
