//! The order of documents by one field's values.
//!
//! Across segments, values are compared by their bytes. Within one, a document's *rank* in a field
//! is a number that sorts as its value does, and takes only a look at the column.

use std::cmp::Reverse;
use std::ops::Bound::Included;
use std::ops::Range;

use crate::Result;
use crate::index::Schema;
use crate::index::segment::{Column, FieldReader, Segment};
use crate::search::query::value_field;

/// The rank of a document without a value.
pub(super) const MISSING: u64 = u64::MAX;

/// A field to sort by.
#[derive(Clone, Copy)]
pub(super) struct SortField {
    pub field: usize,
    is_reversed: bool,
}

/// A document's value in a [`SortField`]. Lesser ones come first.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum SortValue {
    Ascending(Vec<u8>),
    Descending(Reverse<Vec<u8>>),
    Missing,
}

impl SortValue {
    pub fn key(&self) -> Option<&[u8]> {
        match self {
            SortValue::Ascending(key) | SortValue::Descending(Reverse(key)) => Some(key),
            SortValue::Missing => None,
        }
    }
}

impl SortField {
    /// Reads `FIELD` or `FIELD:r`.
    pub fn parse(text: &str, schema: &Schema) -> Result<SortField> {
        let reversed = text.strip_suffix(":r").filter(|_| schema.field(text).is_none());
        let field = value_field(schema, reversed.unwrap_or(text))?;
        Ok(SortField { field, is_reversed: reversed.is_some() })
    }

    pub fn in_segment(self, segment: &Segment) -> Ranks<'_> {
        let reader = segment.field(self.field);
        Ranks { field: self.field, reader, column: reader.column(), is_reversed: self.is_reversed }
    }
}

/// A [`SortField`] in one segment.
///
/// The segment's `n`th value in the order of the sort has the rank `2n + 1`. That leaves the even
/// ranks for other segments' values, which lie between.
#[derive(Clone, Copy)]
pub(super) struct Ranks<'a> {
    pub field: usize,
    pub reader: FieldReader<'a>,
    pub column: Column<'a>,
    is_reversed: bool,
}

impl Ranks<'_> {
    /// The number of the segment's distinct values.
    pub fn values(&self) -> u64 {
        self.reader.statistics().terms
    }

    /// The rank of whichever of a document's values comes first.
    #[inline]
    pub fn of_document(&self, doc: u32) -> Result<u64> {
        Ok(self.column.values(doc)?.map(|it| self.of_ordinal(it)).min().unwrap_or(MISSING))
    }

    #[inline]
    pub fn of_ordinal(&self, ordinal: u64) -> u64 {
        // The sums wrap only for a damaged column, whose ordinals are refused when they are read.
        let place =
            if self.is_reversed { self.values().wrapping_sub(ordinal + 1) } else { ordinal };
        place.wrapping_mul(2) | 1
    }

    pub fn of_value(&self, value: &SortValue) -> Result<u64> {
        let Some(key) = value.key() else { return Ok(MISSING) };
        let Range { start, end } = self.reader.ordinals((Included(key), Included(key)))?;
        let before = if self.is_reversed { self.values() - end } else { start };
        Ok(2 * before + (end - start))
    }

    /// The value of a document's rank.
    pub fn value(&self, rank: u64) -> Result<SortValue> {
        Ok(match rank {
            MISSING => SortValue::Missing,
            _ if self.is_reversed => {
                let ordinal = self.values().wrapping_sub(rank / 2 + 1);
                SortValue::Descending(Reverse(self.reader.term_at(ordinal)?))
            }
            _ => SortValue::Ascending(self.reader.term_at(rank / 2)?),
        })
    }

    /// The ordinals of the values at these places in the order of the sort.
    pub fn ordinals(&self, places: Range<u64>) -> Range<u64> {
        match self.is_reversed {
            true => self.values() - places.end..self.values() - places.start,
            false => places,
        }
    }
}
