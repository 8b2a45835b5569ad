//! The file around the segments.

use std::io::{self, Write};

use crc32fast::Hasher;

use super::segment::Written;
use crate::Result;
use crate::index::format::deletions;
use crate::index::format::header::{HEADER_BYTES, VERSION, header};
use crate::index::format::layout::{Section, SegmentMeta};
use crate::index::format::manifest::{DeletionsEntry, Ends, Manifest, SegmentEntry};
use crate::index::format::run::PADDING;
use crate::index::info::Info;
use crate::index::segment::Segment;

/// Appends segments and deletions to a stream, and ends it with the manifest that lists them.
pub(crate) struct FileWriter<W> {
    pub body: Body<W>,
    pub manifest: Manifest,
}

/// Counts and checksums what goes between the header and the footer.
pub(crate) struct Body<W> {
    pub out: W,
    /// The length of the file so far.
    pub length: u64,
    checksum: Hasher,
}

impl<W: Write> FileWriter<W> {
    /// Starts a new file, whose manifest has no segments yet.
    pub fn create(mut out: W, manifest: Manifest) -> Result<Self> {
        debug_assert!(manifest.segments.is_empty());
        out.write_all(&header())?;
        Ok(Self {
            body: Body { out, length: HEADER_BYTES as u64, checksum: Hasher::new() },
            manifest,
        })
    }

    /// Goes on after a committed state, whose footer so becomes part of the body.
    pub fn resume(out: W, manifest: Manifest, committed: &[u8], ends: Ends) -> Self {
        let mut checksum = Hasher::new_with_initial(ends.body_checksum.unwrap_or(0));
        checksum.update(&committed[(ends.length - ends.footer_bytes) as usize..]);
        Self { body: Body { out, length: ends.length, checksum }, manifest }
    }

    /// Has `write` write a segment, which comes last in the manifest unless it has no documents.
    pub fn push_segment(
        &mut self,
        write: impl FnOnce(&mut Body<W>) -> Result<Written>,
    ) -> Result<()> {
        let offset = self.body.length;
        let Written { meta, next_number } = write(&mut self.body)?;
        debug_assert_eq!(offset + meta.bytes(), self.body.length);
        self.manifest.next_number = self.manifest.next_number.map(|next| next.max(next_number));
        if meta.documents > 0 {
            self.body.pad(&meta)?;
            self.manifest.segments.push(SegmentEntry { offset, meta, deletions: None });
        }
        Ok(())
    }

    /// Copies a segment of another file, with its deletions.
    pub fn copy_segment(&mut self, segment: &Segment) -> Result<()> {
        let mut entry = SegmentEntry { offset: self.body.length, ..segment.entry().clone() };
        let [mut pages, mut deleted] = segment.checked_bytes()?;
        pages.try_for_each(|piece| self.body.write_all(piece))?;
        self.body.pad(&entry.meta)?;
        if let Some(deletions) = &mut entry.deletions {
            deletions.offset = self.body.length;
            deleted.try_for_each(|piece| self.body.write_all(piece))?;
        }
        self.manifest.segments.push(entry);
        Ok(())
    }

    /// Replaces the deletions of the manifest's `number`th segment. `word` gives the bits of each
    /// 64 documents in turn, of which at least one must be set.
    pub fn set_deletions(
        &mut self,
        number: usize,
        mut word: impl FnMut(u32) -> Result<u64>,
    ) -> Result<()> {
        let segment = &mut self.manifest.segments[number];
        let (offset, mut count, mut checksum) = (self.body.length, 0, Hasher::new());
        let (words, mut entries) = (segment.meta.documents.div_ceil(64), Vec::new());
        for first in (0..words).step_by(512) {
            entries.clear();
            for at in first..words.min(first + 512) {
                let bits = word(at)?;
                entries.extend(deletions::entry(bits, count));
                count += bits.count_ones();
            }
            checksum.update(&entries);
            self.body.write_all(&entries)?;
        }
        debug_assert!((1..=segment.meta.documents).contains(&count));
        segment.deletions = Some(DeletionsEntry { offset, count, checksum: checksum.finalize() });
        Ok(())
    }

    /// Appends the footer. The caller publishes the file, or commits its length.
    pub fn finish(self) -> Result<(W, Info)> {
        let Body { mut out, length, checksum } = self.body;
        let checksum = checksum.finalize();
        let footer = self.manifest.footer(checksum);
        out.write_all(&footer)?;
        let footer_bytes = footer.len() as u64;
        let ends = Ends {
            version: VERSION,
            header_bytes: HEADER_BYTES as u64,
            footer_bytes,
            length: length + footer_bytes,
            body_checksum: Some(checksum),
        };
        Ok((out, Info::of(&self.manifest.schema, std::iter::once((&self.manifest, ends)))))
    }
}

impl<W: Write> Body<W> {
    /// Ends a segment with enough bytes after its postings to be read before any footer follows.
    fn pad(&mut self, meta: &SegmentMeta) -> io::Result<()> {
        let later: u64 = meta.section_bytes[Section::Groups as usize..].iter().sum();
        self.write_all(&[0; PADDING][..(PADDING as u64).saturating_sub(later) as usize])
    }
}

impl<W: Write> Write for Body<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write_all(bytes)?;
        self.checksum.update(bytes);
        self.length += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
