//! A keyword or number field by document, so that a wide range is not a union of many lists.

use std::ops::Range;

use byteorder::{ByteOrder, LE};

use super::field::FieldReader;
use super::pages::Pages;
use crate::Result;
use crate::index::format::layout::{ColumnShape, PAGE, Section};

/// The longest stretch of a column that is read at once.
const GATHERED_BYTES: usize = 256 << 10;

/// Each document's values, as their [ordinals](FieldReader::ordinals) in the field's dictionary.
#[derive(Clone, Copy)]
pub(crate) struct Column<'a> {
    pages: &'a Pages,
    documents: u32,
    start: u64,
    shape: ColumnShape,
}

impl<'a> FieldReader<'a> {
    /// The column of this keyword or number field.
    pub fn column(&self) -> Column<'a> {
        let documents = self.segment.len();
        let shape = ColumnShape::new(self.statistics(), documents);
        Column { pages: &self.segment.pages, documents, start: self.layout.table_start, shape }
    }
}

impl<'a> Column<'a> {
    /// The ordinals of a document's values.
    #[inline]
    pub fn values(&self, doc: u32) -> Result<impl Iterator<Item = u64> + use<'a>> {
        let (doc, width) = (u64::from(doc), self.shape.entry_width);
        let entries = match self.shape.start_width {
            0 => doc..doc + 1,
            width => {
                let at = self.start + self.shape.entries_bytes() + doc * width as u64;
                let ends = self.pages.read(Section::Columns, at..at + 2 * width as u64)?;
                LE::read_uint(ends, width)..LE::read_uint(&ends[width..], width)
            }
        };
        let entries = self.entries(entries)?.chunks_exact(width);
        Ok(entries.filter_map(move |entry| LE::read_uint(entry, width).checked_sub(1)))
    }

    /// Whether no document has more than one value.
    pub fn has_single_values(&self) -> bool {
        self.shape.start_width == 0
    }

    /// Calls `each` with the place of each of some ascending documents, and the ordinal of its
    /// value. The column must have [single values](Self::has_single_values).
    #[inline(always)]
    pub fn gather(
        &self,
        docs: impl DoubleEndedIterator<Item = u32> + ExactSizeIterator + Clone,
        mut each: impl FnMut(usize, Option<u64>),
    ) -> Result<()> {
        let (Some(first), Some(last)) = (docs.clone().next(), docs.clone().next_back()) else {
            return Ok(());
        };
        let width = self.shape.entry_width;
        // Reading the whole stretch at once would verify pages that few documents do not need.
        if (last - first) as usize * width > GATHERED_BYTES.min(docs.len() * PAGE) || width > 4 {
            for (place, doc) in docs.enumerate() {
                each(place, self.values(doc)?.next());
            }
            return Ok(());
        }
        let (entries, mask) =
            (self.entries(first.into()..u64::from(last) + 1)?, u32::MAX >> (32 - 8 * width));
        for (place, doc) in docs.enumerate() {
            let entry = &entries[(doc - first) as usize * width..];
            let entry = match entry.first_chunk() {
                Some(&four) => u32::from_le_bytes(four) & mask,
                None => LE::read_uint(entry, width) as u32,
            };
            each(place, entry.checked_sub(1).map(u64::from));
        }
        Ok(())
    }

    /// Whether a document has a value among `ordinals`.
    #[inline]
    pub fn has(&self, doc: u32, ordinals: &Range<u64>) -> Result<bool> {
        Ok(self.values(doc)?.any(|ordinal| ordinals.contains(&ordinal)))
    }

    /// [`has`](Self::has) for each of the documents from `64 * word` on, as bits.
    #[inline]
    pub fn word(&self, word: u32, ordinals: &Range<u64>) -> Result<u64> {
        let first = word.saturating_mul(64).min(self.documents);
        let mut docs = first..(first + 64).min(self.documents);
        let whole = || self.entries(docs.start.into()..docs.end.into());
        Ok(match (self.shape.start_width, self.shape.entry_width) {
            (0, 1) => mask::<1>(whole()?, ordinals),
            (0, 2) => mask::<2>(whole()?, ordinals),
            (0, 3) => mask::<3>(whole()?, ordinals),
            (0, 4) => mask::<4>(whole()?, ordinals),
            _ => docs.try_fold(0, |bits, doc| {
                self.has(doc, ordinals).map(|has| bits | u64::from(has) << (doc % 64))
            })?,
        })
    }

    #[inline]
    fn entries(&self, entries: Range<u64>) -> Result<&'a [u8]> {
        if entries.start > entries.end || entries.end > self.shape.entries {
            return Err(self.pages.malformed(Section::Columns));
        }
        let at = |entry| self.start + entry * self.shape.entry_width as u64;
        self.pages.read(Section::Columns, at(entries.start)..at(entries.end))
    }
}

/// A bit for each of up to 64 entries whose ordinal is in the range.
#[inline]
fn mask<const WIDTH: usize>(entries: &[u8], ordinals: &Range<u64>) -> u64 {
    // With one value for each document, there are fewer than 2^31 ordinals.
    let (lowest, count) =
        (ordinals.start as u32 + 1, ordinals.end.saturating_sub(ordinals.start) as u32);
    // One byte for each answer lets the comparisons run in vectors; a product then gathers eight.
    let mut answers = [0; 64];
    for (answer, entry) in answers.iter_mut().zip(entries.as_chunks::<WIDTH>().0) {
        let entry = u32::from_le_bytes(std::array::from_fn(|i| entry.get(i).copied().unwrap_or(0)));
        *answer = u8::from(entry.wrapping_sub(lowest) < count);
    }
    let gather =
        |eight: [u8; 8]| u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    answers.as_chunks().0.iter().rev().fold(0, |bits, &eight| bits << 8 | gather(eight))
}
