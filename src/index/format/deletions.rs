//! A segment's deleted documents: a bit set that also gives each document's rank.
//!
//! For each 64 documents there is a `u64` of bits and a `u32` count of the bits before it. With the
//! counts in the file, a merge renumbers documents without a table of its own.

use byteorder::{ByteOrder, LE};

use crate::disk::Mapping;

const ENTRY_BYTES: usize = 12;

/// The size of the set for a segment of this many documents.
pub(crate) fn bytes(documents: u32) -> u64 {
    u64::from(documents.div_ceil(64)) * ENTRY_BYTES as u64
}

/// The entry of 64 documents.
pub(crate) fn entry(bits: u64, before: u32) -> [u8; ENTRY_BYTES] {
    let mut entry = [0; ENTRY_BYTES];
    LE::write_u64(&mut entry, bits);
    LE::write_u32(&mut entry[8..], before);
    entry
}

/// The deleted documents of a segment.
#[derive(Clone, Copy)]
pub(crate) struct Deletions<'a> {
    entries: &'a [[u8; ENTRY_BYTES]],
    file: &'a Mapping,
}

impl<'a> Deletions<'a> {
    /// The set in `bytes`, which are part of `file`.
    pub fn new(bytes: &'a [u8], file: &'a Mapping) -> Self {
        Self { entries: bytes.as_chunks().0, file }
    }

    #[inline]
    pub fn contains(self, doc: u32) -> bool {
        self.word(doc / 64) >> (doc % 64) & 1 == 1
    }

    /// A bit for each of the documents from `64 * word` on.
    #[inline]
    pub fn word(self, word: u32) -> u64 {
        self.entries.get(word as usize).map_or(0, |entry| LE::read_u64(&self.file.copy(entry)))
    }

    /// The number that a document of the segment has among the live ones, if it is one.
    #[inline]
    pub fn renumber(self, doc: u32) -> Option<u32> {
        let entry = &self.file.copy(&self.entries[doc as usize / 64]);
        let (bits, bit) = (LE::read_u64(entry), 1 << (doc % 64));
        (bits & bit == 0).then(|| doc - LE::read_u32(&entry[8..]) - (bits & (bit - 1)).count_ones())
    }

    /// Whether these are `count` of the segment's `documents`, with the right ranks.
    pub fn is_sound(self, documents: u32, count: u32) -> bool {
        let total = self.entries.iter().try_fold(0, |before, entry| {
            let entry = self.file.touch(entry);
            (LE::read_u32(&entry[8..]) == before).then(|| before + LE::read_u64(entry).count_ones())
        });
        total == Some(count) && self.word(documents / 64) >> (documents % 64) == 0
    }
}
