//! One field of a segment, and its norms.

use super::reader::{FieldLayout, Segment};
use crate::Result;
use crate::index::format::layout::{PAGE, Section, Statistics};
use crate::index::schema::Detail;

/// The way to one field's terms, and to its norms or its column.
#[derive(Clone, Copy)]
pub(crate) struct FieldReader<'a> {
    pub segment: &'a Segment,
    pub(super) layout: &'a FieldLayout,
}

impl Segment {
    /// The field with this number in the schema.
    #[inline]
    pub fn field(&self, field: usize) -> FieldReader<'_> {
        FieldReader { segment: self, layout: &self.fields[field] }
    }

    /// A term of this field as people read it.
    pub fn value_text(&self, field: usize, term: &[u8]) -> Result<Vec<u8>> {
        let text = self.schema.fields[field].kind.text(term);
        text.map(Vec::from).ok_or_else(|| self.field(field).malformed())
    }
}

impl FieldReader<'_> {
    pub fn statistics(&self) -> &Statistics {
        &self.layout.statistics
    }

    pub fn detail(&self) -> Detail {
        self.layout.detail
    }

    /// A document's rounded length in this text field.
    #[inline]
    pub fn norm(&self, doc: u32) -> Result<u8> {
        let at = self.layout.table_start + u64::from(doc);
        self.segment.pages.scattered_byte(Section::Norms, at)
    }

    /// What `convert` makes of the norms of documents in ascending order.
    #[inline(always)]
    pub fn gather_norms<T>(
        &self,
        docs: &[u32],
        out: &mut [T],
        convert: impl Fn(u8) -> T,
    ) -> Result<()> {
        let (Some(&first), Some(&last)) = (docs.first(), docs.last()) else { return Ok(()) };
        let (pages, at) = (&self.segment.pages, |doc| self.layout.table_start + u64::from(doc));
        // Read the whole stretch, unless that would verify or bring in pages that are of no use.
        let span = (last - first) as usize;
        if pages.file.map.window_bytes().is_some_and(|window| span > window)
            || span / PAGE > docs.len() && !pages.is_verified(Section::Norms, at(first)..at(last))
        {
            for (out, &doc) in out.iter_mut().zip(docs) {
                *out = convert(self.norm(doc)?);
            }
            return Ok(());
        }
        let stretch = pages.read(Section::Norms, at(first)..at(last) + 1)?;
        for (out, doc) in out.iter_mut().zip(docs) {
            *out = convert(stretch[(doc - first) as usize]);
        }
        Ok(())
    }
}
