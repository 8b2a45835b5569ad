//! Appending to a file in the way that costs the kernel least.
//!
//! A file system takes buffered writes to one file one at a time, so this is the serial part of a
//! job. On ext4 it takes less than half as long if writes end at round offsets, where the page cache
//! can use large folios, and if their blocks are allocated beforehand and not page by page.

use std::io::{self, Write};

use super::vfs::File;
use crate::{Error, Result};

/// Writes should end at multiples of this.
pub(super) const GRAIN: usize = 128 << 10;

/// What becomes of a file that is appended to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    /// It is a device or a FIFO, or somebody else has it open.
    Foreign,
    Kept,
    Synced,
}

/// Holds back what lies past the last multiple of [`GRAIN`], until more comes or it is flushed.
pub(super) struct Appender {
    pub file: File,
    pub fate: Fate,
    held: Vec<u8>,
    /// The offset of `held`.
    pub written: u64,
    /// After a failed write, nobody knows how much of it is in the file.
    failed: bool,
}

impl Appender {
    /// Appends to `file`, whose cursor is at `offset`.
    pub fn new(file: File, fate: Fate, offset: u64) -> Self {
        Self { file, fate, held: Vec::with_capacity(GRAIN), written: offset, failed: false }
    }

    /// Whether nothing has been written.
    pub fn is_empty(&self) -> bool {
        self.written == 0 && self.held.is_empty() && !self.failed
    }

    /// Writes all that is held, and tidies up after a file of our own.
    pub fn end(&mut self) -> Result<()> {
        self.send(&[])?;
        let has_spare_blocks = self.fate != Fate::Foreign && self.written > 0;
        if has_spare_blocks { self.file.trim() } else { Ok(()) }
    }

    fn send(&mut self, more: &[u8]) -> Result<()> {
        if self.failed {
            let cause = io::Error::other("an earlier write failed");
            return Err(Error::io("write", self.file.path(), cause));
        }
        let stretch = self.written..self.written + (self.held.len() + more.len()) as u64;
        if !stretch.is_empty() {
            self.file.write_both(&self.held, more).inspect_err(|_| self.failed = true)?;
        }
        self.held.clear();
        self.written = stretch.end;
        if self.fate != Fate::Foreign {
            let stays_cached = self.file.disk.cache.holds_output(stretch.end - stretch.start);
            self.file.grew(stretch, self.fate == Fate::Synced, stays_cached);
        }
        Ok(())
    }
}

impl Write for Appender {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let end = self.written + (self.held.len() + bytes.len()) as u64;
        let mut rest = bytes;
        if let Some(whole) = bytes.len().checked_sub((end % GRAIN as u64) as usize) {
            rest = &bytes[whole..];
            self.send(&bytes[..whole])?;
        }
        self.held.extend_from_slice(rest);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(self.send(&[])?)
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::MetadataExt;
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    use super::*;
    use crate::disk::Disk;
    use crate::disk::hints::STEP;

    #[test]
    fn a_failed_write_cannot_be_made_good() {
        let (temporary, is_full) = (tempfile::NamedTempFile::new().unwrap(), AtomicBool::new(true));
        let disk = Disk::watched(move |_, _| match is_full.swap(false, Relaxed) {
            true => Err(io::ErrorKind::StorageFull.into()),
            false => Ok(()),
        });
        let file = disk.adopt(temporary.reopen().unwrap(), temporary.path());
        let mut appender = Appender::new(file, Fate::Kept, 0);
        assert!(appender.write_all(&[1; GRAIN]).is_err());
        assert!(appender.end().unwrap_err().to_string().contains("an earlier write failed"));
    }

    #[test]
    fn writes_of_any_size_arrive_in_order_and_leave_no_spare_blocks() {
        let temporary = tempfile::NamedTempFile::new().unwrap();
        let file = Disk::default().adopt(temporary.reopen().unwrap(), temporary.path());
        let (mut appender, mut expected) = (Appender::new(file, Fate::Kept, 0), Vec::new());
        for (number, len) in
            [0, 1, GRAIN - 1, GRAIN, 7, 3 * GRAIN, GRAIN - 8, 2, STEP as usize].iter().enumerate()
        {
            let bytes: Vec<_> = (number..number + len).map(|byte| (byte % 251) as u8).collect();
            appender.write_all(&bytes).unwrap();
            expected.extend(bytes);
            let len = temporary.path().metadata().unwrap().len() as usize;
            assert_eq!(len, expected.len() / GRAIN * GRAIN);
        }
        appender.end().unwrap();
        assert!(std::fs::read(temporary.path()).unwrap() == expected);
        assert!(temporary.path().metadata().unwrap().blocks() * 512 < STEP * 3 / 2);
    }
}
