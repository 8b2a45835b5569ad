//! The documents whose keyword or number lies in some ranges.
//!
//! A few documents are read from their values' lists, and many from the field's column. The column
//! also answers for one document, so a clause that only narrows others reads no list at all.

use std::ops::Bound::Included;
use std::ops::Range;

use super::constant::{DocumentSet, fill_term};
use crate::Result;
use crate::index::segment::{Column, END, FieldReader};
use crate::search::query::KeyRange;

/// The size of a set is counted over this many of its values, and guessed from them beyond that.
const COUNTED: usize = 256;

/// Opening a list takes as long as reading this many postings.
const LIST_COST: u64 = 64;

pub(super) struct ValueSet<'a> {
    field: FieldReader<'a>,
    column: Column<'a>,
    /// The values' places in the dictionary: ascending, apart from each other, and never empty.
    ordinals: Vec<Range<u64>>,
    values: u64,
    postings: u64,
}

impl<'a> ValueSet<'a> {
    /// `None` if the segment has no such value.
    pub fn new(field: FieldReader<'a>, ranges: &[KeyRange]) -> Result<Option<Self>> {
        let (mut ordinals, mut terms) =
            (Vec::with_capacity(ranges.len()), field.terms_in(0..u64::MAX)?);
        let mut last_sought = None;
        for (low, high) in ranges {
            match (low, high) {
                // Single values in ascending order are found in one walk through the dictionary.
                (Included(key), Included(same)) if key == same && last_sought < Some(key) => {
                    if last_sought.is_none() || terms.current().0 < &**key {
                        terms.seek(key)?;
                    }
                    ordinals.extend(
                        terms.ordinal().filter(|_| terms.current().0 == key).map(|at| at..at + 1),
                    );
                    last_sought = Some(key);
                }
                _ => {
                    let bounds =
                        (low.as_ref().map(Vec::as_slice), high.as_ref().map(Vec::as_slice));
                    ordinals.push(field.ordinals(bounds)?);
                }
            }
        }
        ordinals.retain(|range| !range.is_empty());
        ordinals.sort_unstable_by_key(|range| range.start);
        ordinals.dedup_by(|next, range| {
            let touch = next.start <= range.end;
            range.end = if touch { range.end.max(next.end) } else { range.end };
            touch
        });
        (!ordinals.is_empty()).then(|| ValueSet::of_ordinals(field, ordinals)).transpose()
    }

    /// The values with these ordinals, which ascend.
    pub fn of_ordinals(field: FieldReader<'a>, ordinals: Vec<Range<u64>>) -> Result<Self> {
        let (mut counted, mut postings, mut terms) = (0u64, 0, field.terms_in(0..u64::MAX)?);
        for ordinal in ordinals.iter().cloned().flatten().take(COUNTED) {
            (counted, postings) =
                (counted + 1, postings + u64::from(terms.skip_to(ordinal)?.1.df()));
        }
        let values: u64 = ordinals.iter().map(|range| range.end - range.start).sum();
        let postings = (postings as f64 / counted.max(1) as f64 * values as f64).ceil() as u64;
        Ok(ValueSet { field, column: field.column(), ordinals, values, postings })
    }

    #[inline]
    fn has(&self, doc: u32) -> Result<bool> {
        Ok(self.column.values(doc)?.any(|ordinal| {
            let next = self.ordinals.partition_point(|range| range.end <= ordinal);
            self.ordinals.get(next).is_some_and(|range| range.start <= ordinal)
        }))
    }
}

impl DocumentSet for ValueSet<'_> {
    fn size(&self) -> u64 {
        self.postings
    }

    fn fill(&self, first: u32, words: &mut [u64]) -> Result<u32> {
        // The column is compared with one range in vectors, and with several one value at a time.
        let documents = u64::from(self.field.segment.len());
        let column_cost = if self.ordinals.len() == 1 { documents / 4 } else { documents * 4 };
        if self.postings + self.values * LIST_COST <= column_cost {
            let (mut beyond, mut terms) = (END, self.field.terms_in(0..u64::MAX)?);
            for ordinal in self.ordinals.iter().cloned().flatten() {
                beyond = beyond.min(fill_term(&terms.skip_to(ordinal)?.1, first, words)?);
            }
            return Ok(beyond);
        }
        for (number, word) in (first / 64..).zip(&mut *words) {
            let mut docs = number * 64..self.field.segment.len().min(number * 64 + 64);
            *word = match &self.ordinals[..] {
                [range] => self.column.word(number, range)?,
                _ => docs.try_fold(0, |bits, doc| {
                    self.has(doc).map(|has| bits | u64::from(has) << (doc % 64))
                })?,
            };
        }
        Ok(first + words.len() as u32 * 64)
    }

    #[inline]
    fn contains(&self, doc: u32) -> Result<Option<bool>> {
        self.has(doc).map(Some)
    }
}
