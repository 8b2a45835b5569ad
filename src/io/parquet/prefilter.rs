//! Leaving out rows that a job does not want, before their other columns are decoded.
//!
//! A filter may let any row pass, since the job tests each row that it gets again.

use std::cmp::Ordering;
use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::footer::ColumnChunk;
use super::order::{NumberOrder, is_in_byte_order};
use super::row::Entries;
use super::scalar;
use super::schema::{Leaf, LeafOrigin, Schema};
use super::stretch::{LONGEST_STRETCH, Stretch, StretchValues};
use super::types::{Logical, Physical};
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

/// How many verdicts on a dictionary's values a filter remembers.
const KNOWN: usize = 256;

/// A test of one leaf outside any list.
pub(crate) struct LeafFilter {
    pub(super) leaf: usize,
    bound: Bound,
    kind: Leaf,
    /// If the values are numbers, the ranks of the wanted ones.
    wanted: Option<(NumberOrder, RangeInclusive<i64>)>,
    /// The numbers of the dictionary's values that were met lately, and whether each passes.
    known: [(u32, bool); KNOWN],
}

impl LeafFilter {
    /// `None` unless the bound's field is such a leaf.
    pub fn new(schema: &Schema, bound: &Bound) -> Option<Self> {
        let leaf = schema.find(&bound.field)?.single?;
        let (kind, known) = (schema.leaves[leaf].clone(), [(u32::MAX, false); KNOWN]);
        Some(Self { leaf, bound: bound.clone(), kind, wanted: None, known })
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

    /// Starts a chunk, which may have another dictionary, and a tighter bound if that is a top-k's.
    ///
    /// The order of ranks is that of values, so a binary search finds the wanted numbers of any type.
    pub(super) fn update(&mut self) {
        self.known.fill((u32::MAX, false));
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

    /// Clears each of `passes` whose row in `stretch` is not wanted.
    pub(super) fn test(&mut self, stretch: &Stretch<'_>, passes: &mut [bool]) {
        let Some(definitions) = stretch.definitions else {
            return self.test_values(&stretch.values, passes);
        };
        let (mut verdicts, mut value) = ([true; LONGEST_STRETCH], 0);
        self.test_values(&stretch.values, &mut verdicts[..passes.len()]);
        let null_passes = self.passes(None);
        for (passes, &level) in passes.iter_mut().zip(definitions) {
            *passes &= if level == stretch.defined { verdicts[value] } else { null_passes };
            value += usize::from(level == stretch.defined);
        }
    }

    /// Clears each of `passes` whose value is not wanted.
    fn test_values(&mut self, values: &StretchValues<'_>, passes: &mut [bool]) {
        match (values, &self.wanted) {
            (StretchValues::Fixed { bytes, .. }, Some((ranking, wanted))) => {
                let (wanted, numbers) = (wanted.clone().into_inner(), ranking.all().into_inner());
                let is_within = |rank, (least, greatest)| (least <= rank) & (rank <= greatest);
                ranking.zip(bytes, passes, |rank, passes| {
                    *passes &= is_within(rank, wanted) | !is_within(rank, numbers);
                });
            }
            (&StretchValues::Fixed { bytes, width }, None) => {
                for (passes, value) in passes.iter_mut().zip(bytes.chunks_exact(width)) {
                    *passes = *passes && self.passes(Some(value));
                }
            }
            (&StretchValues::Strings { bytes, places, indexes: [] }, _) => {
                for (passes, place) in passes.iter_mut().zip(places) {
                    // A string that is longer than its page's window is not all there.
                    let string = bytes.get(place.clone());
                    *passes = *passes && (string.is_none() || self.passes(string));
                }
            }
            (&StretchValues::Strings { bytes, places, indexes }, _) => {
                for (passes, (&index, place)) in passes.iter_mut().zip(indexes.iter().zip(places)) {
                    let slot = index as usize % KNOWN;
                    if self.known[slot].0 != index {
                        self.known[slot] = (index, self.passes(bytes.get(place.clone())));
                    }
                    *passes &= self.known[slot].1;
                }
            }
        }
    }

    fn passes(&self, value: Option<&[u8]>) -> bool {
        self.place(value).is_eq()
    }

    fn place(&self, value: Option<&[u8]>) -> Ordering {
        scalar::with_value(&self.kind, value, |value| (self.bound.place)(&value))
    }
}
