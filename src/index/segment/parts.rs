//! From a place in the stream of stored bytes to the document that it belongs to.

use std::ops::Range;

use super::documents::{Document, Documents};
use super::pages::partition_point;
use super::reader::Segment;
use crate::Result;
use crate::index::format::DOCUMENTS_PER_BLOCK;
use crate::index::format::layout::Section;

/// A text field's text or a record, in the stream.
#[derive(Clone, Debug)]
pub(crate) struct StoredPart {
    pub doc: u32,
    /// The text field's number, or one past the last for a record.
    pub number: usize,
    /// Without the line feed that follows it in an index with substrings.
    pub bytes: Range<u64>,
}

/// Finds parts by place, fastest if each lies a little after the last.
pub(crate) struct PartFinder<'a> {
    segment: &'a Segment,
    documents: Documents<'a>,
    doc: u32,
}

impl Segment {
    pub fn part_finder(&self) -> PartFinder<'_> {
        PartFinder { segment: self, documents: self.documents(), doc: 0 }
    }
}

impl PartFinder<'_> {
    pub fn document(&mut self, doc: u32) -> Result<&Document> {
        self.documents.get(doc)
    }

    /// The part that has the byte at `place`, or that this byte ends.
    pub fn find(&mut self, place: u64) -> Result<StoredPart> {
        if let Some(part) = self.find_near(self.doc, place)? {
            return Ok(part);
        }
        let blocks = self.segment.len().div_ceil(DOCUMENTS_PER_BLOCK);
        let starts_by = |block| {
            Ok(self.documents.get(block as u32 * DOCUMENTS_PER_BLOCK)?.stored.start <= place)
        };
        let block = partition_point(blocks.into(), starts_by)?.saturating_sub(1) as u32;
        let found = self.find_near(block * DOCUMENTS_PER_BLOCK, place)?;
        found.ok_or_else(|| self.segment.malformed(Section::Documents))
    }

    /// Looks among a few documents from `first` on.
    fn find_near(&mut self, first: u32, place: u64) -> Result<Option<StoredPart>> {
        for doc in first..self.segment.len().min(first + 2 * DOCUMENTS_PER_BLOCK) {
            let document = self.documents.get(doc)?;
            if place < document.stored.start {
                break;
            } else if place < document.stored.end {
                self.doc = doc;
                let mut parts = document.parts().enumerate();
                let found = parts.find(|(_, bytes)| place < bytes.end + document.separator);
                return Ok(found.map(|(number, bytes)| StoredPart { doc, number, bytes }));
            }
        }
        Ok(None)
    }
}
