//! Comparing the values of a leaf without decoding them.

use std::ops::RangeInclusive;

use super::schema::Leaf;
use super::types::{Logical, Physical};

/// Turns the numbers of a leaf into *ranks*: signed integers that are in the numbers' order.
#[derive(Clone, Copy)]
pub(super) struct NumberOrder {
    pub width: usize,
    /// The bits to flip in every number, and those to flip in one whose top bit is set.
    flipped: i64,
    flipped_if_negative: i64,
    /// The highest rank. A NaN's is above it, or below its complement.
    highest: i64,
}

impl NumberOrder {
    /// `None` unless the leaf has numbers of 4 or 8 bytes.
    pub fn of(leaf: &Leaf) -> Option<Self> {
        let (width, most, infinity) = match leaf.physical {
            _ if leaf.logical == Logical::Other => return None,
            Physical::Int32 => (4, i32::MAX.into(), None),
            Physical::Int64 => (8, i64::MAX, None),
            Physical::Float => (4, i32::MAX.into(), Some(f32::INFINITY.to_bits().into())),
            Physical::Double => (8, i64::MAX, Some(f64::INFINITY.to_bits().cast_signed())),
            _ => return None,
        };
        let flipped = if leaf.logical.is_unsigned() { !most } else { 0 };
        let flipped_if_negative = if infinity.is_some() { most } else { 0 };
        Some(Self { width, flipped, flipped_if_negative, highest: infinity.unwrap_or(most) })
    }

    /// The ranks of all numbers but NaN.
    pub fn all(self) -> RangeInclusive<i64> {
        !self.highest..=self.highest
    }

    /// Visits the rank of each number in `values`, together with the next of `others`.
    #[inline(always)]
    pub fn zip<T>(
        self,
        values: &[u8],
        others: impl IntoIterator<Item = T>,
        mut visit: impl FnMut(i64, T),
    ) {
        let mut visit = |bits, other| visit(self.flip(bits), other);
        match self.width {
            4 => (values.as_chunks().0.iter().zip(others))
                .for_each(|(bytes, other)| visit(i32::from_le_bytes(*bytes).into(), other)),
            _ => (values.as_chunks().0.iter().zip(others))
                .for_each(|(bytes, other)| visit(i64::from_le_bytes(*bytes), other)),
        }
    }

    /// The least and the greatest rank in `values`.
    pub fn bounds(self, values: &[u8]) -> RangeInclusive<i64> {
        let (mut least, mut greatest) = (i64::MAX, i64::MIN);
        self.zip(values, 0..values.len(), |rank, _| {
            (least, greatest) = (least.min(rank), greatest.max(rank))
        });
        least..=greatest
    }

    /// Whether these ranks are all of numbers, and none of NaN.
    pub fn are_numbers(self, ranks: &RangeInclusive<i64>) -> bool {
        self.all().contains(ranks.start()) && self.all().contains(ranks.end())
    }

    /// The number with this rank.
    pub fn value(self, rank: i64) -> Vec<u8> {
        self.flip(rank).to_le_bytes()[..self.width].into()
    }

    #[inline(always)]
    fn flip(self, bits: i64) -> i64 {
        bits ^ self.flipped ^ (bits >> 63 & self.flipped_if_negative)
    }
}

/// Whether all texts from `least` on compare as their bytes do. One that is empty comes last, and
/// one that starts with a digit or a sign may be a time.
pub(super) fn is_in_byte_order(least: &[u8]) -> bool {
    least.first().is_some_and(|&byte| byte > b'9')
}
