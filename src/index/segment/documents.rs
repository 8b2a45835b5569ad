//! Documents by number and by id.

use std::ops::Range;

use byteorder::{ByteOrder, LE};

use super::pages::partition_point;
use super::reader::Segment;
use crate::index::format::DOCUMENTS_PER_BLOCK;
use crate::index::format::bytes::Bytes;
use crate::index::format::layout::{Section, document_number_bytes};
use crate::{Error, Result};

/// What an index keeps of a document, beside its postings and its text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Document {
    /// The id that the corpus gave it.
    pub id: Vec<u8>,
    /// The number of its terms in all text fields. Repeats count, unless the postings lack
    /// frequencies.
    pub length: u32,
    /// Its length in each text field.
    pub(crate) lengths: Vec<u32>,
    /// Its place in the stream of stored bytes, and the size of each part there.
    pub(crate) stored: Range<u64>,
    pub(crate) sizes: Vec<u64>,
    /// The bytes after each part.
    pub(crate) separator: u64,
}

impl Document {
    /// The place of a text field's text, or after those of the record.
    pub(crate) fn part(&self, part: usize) -> Range<u64> {
        self.parts().nth(part).expect("the schema has the part")
    }

    pub(crate) fn parts(&self) -> impl Iterator<Item = Range<u64>> {
        self.sizes.iter().scan(self.stored.start, |next, size| {
            let start = std::mem::replace(next, *next + size + self.separator);
            Some(start..start + size)
        })
    }

    /// Turns into the next document of a block, or its `first`.
    #[inline(always)]
    fn decode(&mut self, block: &mut Bytes, first: bool) -> Option<()> {
        let Document { id, length, lengths, stored, sizes, separator } = self;
        if first {
            id.clear();
            stored.end = if sizes.is_empty() { 0 } else { block.varint()? };
        }
        block.front_coded(id)?;
        *length = 0;
        for field in lengths {
            *field = block.varint32()?;
            *length = length.saturating_add(*field);
        }
        stored.start = stored.end;
        for size in sizes {
            *size = block.varint()?;
            stored.end = stored.end.checked_add(*size)?.checked_add(*separator)?;
        }
        Some(())
    }
}

/// Reads documents in any order, and fastest in ascending order.
pub(crate) struct Documents<'a> {
    segment: &'a Segment,
    /// The number of `document`, if any has been read.
    current: Option<u32>,
    document: Document,
    /// The rest of its block.
    block: Bytes<'a>,
}

impl Segment {
    pub fn documents(&self) -> Documents<'_> {
        let lengths = vec![0; self.schema.text_fields().len()];
        let sizes = vec![0; self.schema.stored_parts()];
        let separator = self.schema.part_separator().len() as u64;
        let document = Document { lengths, sizes, separator, ..Document::default() };
        Documents { segment: self, current: None, document, block: Bytes(&[]) }
    }

    /// Hands out those of these documents that have not been deleted.
    pub fn for_each_live(
        &self,
        docs: Range<u32>,
        mut each: impl FnMut(u32, &Document) -> Result<()>,
    ) -> Result<()> {
        let (mut documents, deletions) = (self.documents(), self.deletions()?);
        let mut live = docs.filter(|&doc| !deletions.is_some_and(|it| it.contains(doc)));
        live.try_for_each(|doc| each(doc, documents.get(doc)?))
    }

    /// The document whose id has this rank in byte order.
    pub fn sorted_id(&self, rank: u32) -> Result<u32> {
        let width = document_number_bytes(self.len());
        let start = u64::from(rank) * width as u64;
        let entry = self.pages.read(Section::SortedIds, start..start + width as u64)?;
        let doc = Some(LE::read_uint(entry, width) as u32).filter(|&doc| doc < self.len());
        doc.ok_or_else(|| self.malformed(Section::SortedIds))
    }

    /// Starts to fetch a document's entry.
    #[inline]
    pub fn prefetch_document(&self, doc: u32) -> Result<()> {
        let start =
            self.pages.entry(Section::DocumentsIndex, (doc / DOCUMENTS_PER_BLOCK).into())?;
        self.pages.prefetch(Section::Documents, u64::from_le_bytes(start));
        Ok(())
    }

    fn documents_block(&self, block: u32) -> Result<&[u8]> {
        let start = |block: u32| {
            self.pages.entry(Section::DocumentsIndex, block.into()).map(u64::from_le_bytes)
        };
        let end = match (block + 1) * DOCUMENTS_PER_BLOCK < self.len() {
            true => start(block + 1)?,
            false => self.pages.size(Section::Documents),
        };
        self.pages.read(Section::Documents, start(block)?..end)
    }
}

impl Documents<'_> {
    pub fn get(&mut self, doc: u32) -> Result<&Document> {
        let segment = self.segment;
        if doc >= segment.len() {
            let count = segment.len();
            return Err(Error::invalid(format_args!("there is no document {doc} among {count}")));
        }
        let first = doc - doc % DOCUMENTS_PER_BLOCK;
        let next = match self.current.take() {
            Some(current) if (first..=doc).contains(&current) => {
                segment.pages.touch(self.block.0);
                current + 1
            }
            _ => {
                self.block = Bytes(segment.documents_block(doc / DOCUMENTS_PER_BLOCK)?);
                first
            }
        };
        let mut block = self.block;
        for number in next..doc + 1 {
            let decoded = self.document.decode(&mut block, number == first);
            decoded.ok_or_else(|| segment.malformed(Section::Documents))?;
        }
        self.block = block;
        self.current = Some(doc);
        Ok(&self.document)
    }

    /// The id with this rank in byte order.
    pub fn id_at(&mut self, rank: u32) -> Result<&[u8]> {
        Ok(&self.get(self.segment.sorted_id(rank)?)?.id)
    }

    /// The ranks of the documents with this id, deleted ones too. None may be below `from`.
    ///
    /// It gallops, so that looking up many ids in order costs no more than reading them all.
    pub fn ranks_of(&mut self, id: &[u8], from: u32) -> Result<Range<u32>> {
        let start = self.rank_of(id, from)?;
        Ok(start..self.gallop(start, |other| other <= id)?)
    }

    /// The first rank, from `from` on, whose id is not less than `id`.
    pub fn rank_of(&mut self, id: &[u8], from: u32) -> Result<u32> {
        self.gallop(from, |other| other < id)
    }

    /// The first rank from `low` on whose id is not `is_before`.
    fn gallop(&mut self, mut low: u32, is_before: impl Fn(&[u8]) -> bool) -> Result<u32> {
        let (end, mut step) = (self.segment.len(), 1);
        while step <= end - low && is_before(self.id_at(low + step - 1)?) {
            (low, step) = (low + step, step.saturating_mul(4));
        }
        let count = (step - 1).min(end - low).into();
        Ok(low + partition_point(count, |at| Ok(is_before(self.id_at(low + at as u32)?)))? as u32)
    }
}
