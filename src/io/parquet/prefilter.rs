//! Leaving out rows that a job does not want, before their other columns are decoded.
//!
//! A filter may let any row pass, since the job tests each row that it gets again.

use std::cmp::Ordering;
use std::fmt;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use super::column::{ColumnReader, ColumnValues};
use super::footer::ColumnChunk;
use super::order::{NumberOrder, is_in_byte_order};
use super::row::Entries;
use super::scalar;
use super::schema::{Leaf, LeafOrigin, Schema};
use super::types::{Logical, Physical};
use crate::Result;
use crate::disk::File;
use crate::value::Value;

/// What a field's value must be for the job to want a record.
#[derive(Clone)]
pub(crate) struct Bound {
    pub field: String,
    /// Says whether a value, or null, is below all the wanted ones, may be one, or is above them.
    pub place: Arc<dyn Fn(&Value<'_>) -> Ordering + Send + Sync>,
}

impl fmt::Debug for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Bound").field(&self.field).finish()
    }
}

/// A test of one leaf outside any list.
pub(crate) struct LeafFilter {
    pub(super) leaf: usize,
    bound: Bound,
    kind: Leaf,
    /// If the values are numbers, the ranks of the wanted ones.
    wanted: Option<(NumberOrder, RangeInclusive<i64>)>,
}

impl LeafFilter {
    /// `None` unless the bound's field is such a leaf.
    pub fn new(schema: &Schema, bound: &Bound) -> Option<Self> {
        let leaf = schema.find(&bound.field)?.single?;
        Some(Self { leaf, bound: bound.clone(), kind: schema.leaves[leaf].clone(), wanted: None })
    }

    /// Whether a row group with these `chunks` may have a wanted row.
    pub(super) fn may_pass(&self, chunks: &[Option<ColumnChunk<'_>>]) -> bool {
        if let LeafOrigin::Folder(section) = &self.kind.origin {
            return Entries::new(&self.kind, section).all(|(_, value)| self.passes(value));
        }
        let chunk = chunks.get(self.leaf).copied().flatten();
        let Some(([least, greatest], has_nulls)) = chunk.and_then(ColumnChunk::bounds) else {
            return true;
        };
        let are_in_our_order = match NumberOrder::of(&self.kind) {
            // Bounds leave NaN out, and in old files may be NaN themselves.
            Some(ranking) => {
                let nan = ranking
                    .all()
                    .end()
                    .checked_add(1)
                    .filter(|_| self.kind.logical == Logical::Plain);
                let is_number = |it: &[u8]| {
                    it.len() == ranking.width && ranking.are_numbers(&ranking.bounds(it))
                };
                is_number(least)
                    && is_number(greatest)
                    && !nan.is_some_and(|nan| self.passes(Some(&ranking.value(nan))))
            }
            None => {
                (self.kind.physical, self.kind.logical) == (Physical::Bytes, Logical::Text)
                    && is_in_byte_order(least)
            }
        };
        let place = |value| self.place(Some(value));
        !are_in_our_order
            || (has_nulls && self.passes(None))
            || (place(least).is_le() && place(greatest).is_ge())
    }

    /// Finds the wanted numbers again, since a top-k's bound tightens as the job goes on. The
    /// order of ranks is that of values, so a binary search does it for any type of number.
    pub(super) fn update(&mut self) {
        let Some(ranking) = NumberOrder::of(&self.kind) else { return };
        let first = |is_reached: fn(Ordering) -> bool| {
            let (mut low, mut high) =
                (i128::from(*ranking.all().start()), i128::from(*ranking.all().end()) + 1);
            while low < high {
                let middle = low + (high - low) / 2;
                match is_reached(self.place(Some(&ranking.value(middle as i64)))) {
                    true => high = middle,
                    false => low = middle + 1,
                }
            }
            low
        };
        let (start, end) = (first(Ordering::is_ge), first(Ordering::is_gt));
        let (least, greatest) = if start < end { (start as i64, (end - 1) as i64) } else { (1, 0) };
        self.wanted = Some((ranking, least..=greatest));
    }

    /// Takes a row from `column` for each of `passes`, and clears those whose rows are not wanted.
    pub(super) fn test(
        &self,
        column: &mut ColumnReader,
        file: &File,
        mut passes: &mut [bool],
    ) -> Result<()> {
        let width = self.kind.physical.width().unwrap_or(0);
        // The verdicts on the dictionary's values that were met lately.
        let (mut known, null_passes) = ([(u32::MAX, false); 256], self.passes(None));
        while !passes.is_empty() {
            let len = match (column.take(file, passes.len())?, &self.wanted) {
                (ColumnValues::Nulls(len), _) => clear(passes, (0..len).map(|_| null_passes)),
                (ColumnValues::Fixed(values), Some((ranking, wanted))) => {
                    let (wanted, numbers) =
                        (wanted.clone().into_inner(), ranking.all().into_inner());
                    let is_within = |rank, (least, greatest)| (least <= rank) & (rank <= greatest);
                    ranking.zip(values, &mut *passes, |rank, passes| {
                        *passes &= is_within(rank, wanted) | !is_within(rank, numbers);
                    });
                    values.len() / width
                }
                (ColumnValues::Fixed(values), None) => {
                    clear(passes, values.chunks(width).map(|it| self.passes(Some(it))))
                }
                (ColumnValues::Strings { bytes, places, indexes: [] }, _) => {
                    // A string that is longer than its page's window is not all there.
                    let strings = places.iter().map(|place| bytes.get(place.clone()));
                    clear(passes, strings.map(|string| string.is_none() || self.passes(string)))
                }
                (ColumnValues::Strings { bytes, places, indexes }, _) => {
                    let verdict = |(&index, place): (&u32, &Range<usize>)| {
                        let known = &mut known[index as usize % 256];
                        if known.0 != index {
                            *known = (index, self.passes(bytes.get(place.clone())));
                        }
                        known.1
                    };
                    clear(passes, indexes.iter().zip(places).map(verdict))
                }
            };
            passes = &mut passes[len..];
        }
        Ok(())
    }

    fn passes(&self, value: Option<&[u8]>) -> bool {
        self.place(value).is_eq()
    }

    fn place(&self, value: Option<&[u8]>) -> Ordering {
        (self.bound.place)(&value.map_or(Value::Null, |bytes| scalar::value(&self.kind, bytes)))
    }
}

/// Clears each of `passes` whose verdict is false, and returns the number of verdicts.
#[inline(always)]
fn clear(passes: &mut [bool], verdicts: impl ExactSizeIterator<Item = bool>) -> usize {
    let len = verdicts.len();
    passes.iter_mut().zip(verdicts).for_each(|(passes, verdict)| *passes &= verdict);
    len
}
