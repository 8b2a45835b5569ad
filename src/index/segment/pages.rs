//! A segment's bytes. Nothing is read from a page until its checksum has been verified.

use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use byteorder::{ByteOrder, LE};

use crate::disk::Mapping;
use crate::index::format::layout::{PAGE, SECTION_NAMES, SECTIONS, Section};
use crate::index::format::manifest::SegmentEntry;
use crate::index::format::run::PADDING;
use crate::platform::prefetch;
use crate::{Error, Result};

/// The committed part of an index file, which its segments share.
#[derive(Clone)]
pub(crate) struct MappedFile {
    pub map: Arc<Mapping>,
    pub path: Arc<PathBuf>,
}

impl MappedFile {
    /// The bytes that the manifest says are at `offset`.
    pub fn extent(&self, offset: u64, bytes: u64) -> Result<&[u8]> {
        let found = self.map.get(offset as usize..).and_then(|rest| rest.get(..bytes as usize));
        found.ok_or_else(|| damaged(&self.path, "its footer points past its end"))
    }
}

pub(crate) struct Pages {
    pub file: MappedFile,
    /// Where the segment starts in the file.
    offset: usize,
    /// Where each section starts in the segment, and where the last one ends.
    starts: [usize; SECTIONS + 1],
    /// A bit for each page whose checksum has been found right.
    verified: Box<[AtomicU64]>,
}

impl Pages {
    pub fn new(file: MappedFile, entry: &SegmentEntry) -> Result<Pages> {
        file.extent(entry.offset, entry.meta.bytes())?;
        let mut starts = [0; SECTIONS + 1];
        for (section, bytes) in entry.meta.section_bytes.iter().enumerate() {
            starts[section + 1] = starts[section] + *bytes as usize;
        }
        let pages = starts[Section::Checksums as usize].div_ceil(PAGE);
        // SAFETY: zero is a valid `AtomicU64`. Zeroed memory costs nothing until it is touched.
        let verified = unsafe { Box::new_zeroed_slice(pages.div_ceil(64)).assume_init() };
        let opened = Pages { file, offset: entry.offset as usize, starts, verified };
        opened.expect_size(Section::Checksums, pages as u64 * 4)?;
        Ok(opened)
    }

    pub fn size(&self, section: Section) -> u64 {
        (self.starts[section as usize + 1] - self.starts[section as usize]) as u64
    }

    pub fn expect_size(&self, section: Section, bytes: u64) -> Result<()> {
        if self.size(section) == bytes { Ok(()) } else { Err(self.malformed(section)) }
    }

    /// A stretch of a section.
    #[inline(always)]
    pub fn read(&self, section: Section, range: Range<u64>) -> Result<&[u8]> {
        let Range { start, end } = self.verified(section, range)?;
        Ok(self.touch(&self.file.map[self.offset + start..self.offset + end]))
    }

    /// A stretch that will not be needed again soon. If the RSS is limited, it is read into `buffer`,
    /// which is much cheaper than mapping its pages and dropping them again.
    pub fn read_once<'a>(
        &'a self,
        section: Section,
        range: Range<u64>,
        buffer: &'a mut Vec<u8>,
    ) -> Result<&'a [u8]> {
        let Some(file) = self.file.map.file() else { return self.read(section, range) };
        let Range { start, end } = self.place(section, range)?;
        let from = start / PAGE * PAGE;
        let length =
            end.next_multiple_of(PAGE).min(self.starts[Section::Checksums as usize]) - from;
        buffer.resize(buffer.len().max(length), 0);
        file.read_exact_at(&mut buffer[..length], (self.offset + from) as u64)
            .map_err(|error| Error::io("read", &*self.file.path, error))?;
        let pages = (from / PAGE..).zip(buffer[..length].chunks(PAGE));
        for (page, bytes) in pages.filter(|&(page, _)| !self.are_verified(page, page)) {
            self.verify_bytes(page, bytes)?;
        }
        Ok(&buffer[start - from..end - from])
    }

    /// A stretch of runs, and the unverified [`PADDING`] that they need. A sound file always has
    /// that much after its postings.
    #[inline(always)]
    pub fn read_padded(&self, section: Section, range: Range<u64>) -> Result<&[u8]> {
        let Range { start, end } = self.verified(section, range)?;
        let padded = self.file.map.get(self.offset + start..self.offset + end + PADDING);
        padded.map(|bytes| self.touch(bytes)).ok_or_else(|| self.malformed(section))
    }

    /// Says that a cursor goes on reading `bytes`, which it got earlier. See [`Mapping::touch`].
    #[inline(always)]
    pub fn touch<'a>(&self, bytes: &'a [u8]) -> &'a [u8] {
        self.file.map.touch(bytes)
    }

    /// Whether [`read`](Self::read) would have no page to verify.
    #[inline]
    pub fn is_verified(&self, section: Section, range: Range<u64>) -> bool {
        let base = self.starts[section as usize];
        self.are_verified((base + range.start as usize) / PAGE, (base + range.end as usize) / PAGE)
    }

    /// Starts to fetch as many bytes from `start` on as most blocks take.
    #[inline(always)]
    pub fn prefetch(&self, section: Section, start: u64) {
        let at = (self.offset + self.starts[section as usize]).wrapping_add(start as usize);
        for ahead in [0, 64, 128] {
            prefetch(self.file.map.as_ptr().wrapping_add(at).wrapping_add(ahead));
        }
    }

    /// The place in the segment of a stretch of a section.
    #[inline(always)]
    fn place(&self, section: Section, range: Range<u64>) -> Result<Range<usize>> {
        if range.start > range.end || range.end > self.size(section) {
            return Err(self.malformed(section));
        }
        let base = self.starts[section as usize];
        Ok(base + range.start as usize..base + range.end as usize)
    }

    /// The same, once the stretch has been verified.
    #[inline(always)]
    fn verified(&self, section: Section, range: Range<u64>) -> Result<Range<usize>> {
        let Range { start, end } = self.place(section, range)?;
        if !self.are_verified(start / PAGE, end.saturating_sub(1) / PAGE) {
            self.verify_new(start / PAGE..end.div_ceil(PAGE))?;
        }
        Ok(start..end)
    }

    /// Whether the pages from `first` to `last` all are, by a look at 64 at a time.
    #[inline(always)]
    fn are_verified(&self, first: usize, last: usize) -> bool {
        let missing =
            |word| self.verified.get(word).map_or(0, |bits: &AtomicU64| !bits.load(Relaxed));
        let mut wanted = u64::MAX << (first % 64);
        for word in first / 64..last / 64 {
            if missing(word) & wanted != 0 {
                return false;
            }
            wanted = u64::MAX;
        }
        (missing(last / 64) & wanted) << (63 - last % 64) == 0
    }

    #[cold]
    fn verify_new(&self, pages: Range<usize>) -> Result<()> {
        pages.filter(|&page| !self.are_verified(page, page)).try_for_each(|page| self.verify(page))
    }

    /// One entry of a table whose reads are spread too widely to keep it in memory. See [`Mapping::copy`].
    #[inline(always)]
    pub fn scattered_byte(&self, section: Section, number: u64) -> Result<u8> {
        let start = self.verified(section, number..number.saturating_add(1))?.start;
        let [byte] = self.file.map.copy(std::array::from_ref(&self.file.map[self.offset + start]));
        Ok(byte)
    }

    /// One entry of a section that is a table.
    #[inline(always)]
    pub fn entry<const N: usize>(&self, section: Section, number: u64) -> Result<[u8; N]> {
        let start = number.saturating_mul(N as u64);
        let bytes = self.read(section, start..start.saturating_add(N as u64))?;
        bytes.try_into().map_err(|_| self.malformed(section))
    }

    /// The whole segment with its checksums, unverified and untouched.
    pub fn raw(&self) -> &[u8] {
        &self.file.map[self.offset..][..self.starts[SECTIONS]]
    }

    pub fn verify_all(&self) -> Result<()> {
        (0..self.size(Section::Checksums) as usize / 4).try_for_each(|page| self.verify(page))
    }

    #[cold]
    fn verify(&self, page: usize) -> Result<()> {
        let (pages, start) = (&self.raw()[..self.starts[Section::Checksums as usize]], page * PAGE);
        self.verify_bytes(page, self.touch(&pages[start..pages.len().min(start + PAGE)]))
    }

    fn verify_bytes(&self, page: usize, bytes: &[u8]) -> Result<()> {
        let checksum = &self.raw()[self.starts[Section::Checksums as usize] + page * 4..][..4];
        if crc32fast::hash(bytes) != LE::read_u32(self.touch(checksum)) {
            let start = self.offset + page * PAGE;
            return Err(self.damaged(format_args!("the page at byte {start} fails its checksum")));
        }
        self.verified[page / 64].fetch_or(1 << (page % 64), Relaxed);
        Ok(())
    }

    #[cold]
    pub fn malformed(&self, section: Section) -> Error {
        self.damaged(format_args!("its {} section is malformed", SECTION_NAMES[section as usize]))
    }

    #[cold]
    pub fn damaged(&self, why: impl std::fmt::Display) -> Error {
        damaged(&self.file.path, why)
    }
}

pub(crate) fn damaged(path: &Path, why: impl std::fmt::Display) -> Error {
    Error::damaged(path, why).hint("copy or build it again")
}

/// The first of `0..count` for which `is_before` is false: a binary search that may find damage.
pub(super) fn partition_point(
    count: u64,
    mut is_before: impl FnMut(u64) -> Result<bool>,
) -> Result<u64> {
    let (mut low, mut high) = (0, count);
    while low < high {
        let middle = low + (high - low) / 2;
        if is_before(middle)? { low = middle + 1 } else { high = middle }
    }
    Ok(low)
}
