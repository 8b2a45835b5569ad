//! The least and greatest value of a column chunk, by which readers skip row groups.

use std::ops::RangeInclusive;

use crate::io::parquet::order::{NumberOrder, is_in_byte_order};
use crate::io::parquet::row::take_value;
use crate::io::parquet::schema::Leaf;
use crate::io::parquet::thrift::ThriftWriter;
use crate::io::parquet::types::{Logical, Physical};

/// A column with a longer value has no bounds.
pub(super) const LONGEST_BOUND: usize = 64;

#[derive(Default)]
pub(super) struct ChunkStatistics {
    pub bounds: Bounds,
    pub nulls: u64,
    pub entries: u64,
}

#[derive(Default)]
pub(super) enum Bounds {
    #[default]
    NoValues,
    Ranks(NumberOrder, RangeInclusive<i64>),
    Bytes([Vec<u8>; 2]),
    /// The type has no order that we know, or a value is NaN or too long.
    Unknown,
}

impl Bounds {
    /// The bounds of a leaf's PLAIN `values`.
    pub fn of(leaf: &Leaf, values: &[u8]) -> Self {
        use {Logical::*, Physical::*};
        match (NumberOrder::of(leaf), leaf.physical, leaf.logical) {
            _ if values.is_empty() => Self::NoValues,
            (Some(ranking), ..) => {
                let ranks = ranking.bounds(values);
                if ranking.are_numbers(&ranks) {
                    Self::Ranks(ranking, ranks)
                } else {
                    Self::Unknown
                }
            }
            (_, Boolean | Bytes | Fixed(_), Plain | Text | Uuid) => {
                Self::of_bytes(leaf, values).map_or(Self::Unknown, Self::Bytes)
            }
            _ => Self::Unknown,
        }
    }

    /// The least and the greatest of `values`, unless one is too long.
    fn of_bytes(leaf: &Leaf, mut values: &[u8]) -> Option<[Vec<u8>; 2]> {
        let first = take_value(leaf, &mut { values })?;
        let (mut least, mut greatest) = (first, first);
        // A value whose head lies here is within the bounds, which is most values.
        let (mut low, mut high) = (u64::MAX, 0);
        while let (rest, Some(value)) = (values, take_value(leaf, &mut values)) {
            if value.len() > LONGEST_BOUND {
                return None;
            }
            let head = head(&rest[rest.len() - values.len() - value.len()..], value.len());
            if head < low || head > high {
                // Longer values with the same head are yet to be compared.
                let is_cut = u64::from(value.len() > HEAD);
                if value <= least {
                    (least, low) = (value, head + is_cut);
                }
                if value >= greatest {
                    (greatest, high) = (value, head - is_cut);
                }
            }
        }
        Some([least.into(), greatest.into()])
    }
}

const HEAD: usize = 7;

/// A number that sorts as the value does that is the first `len` of `bytes`, but may tie if that is
/// longer than [`HEAD`]. It is so many bytes, padded with zeros, and then the length, up to 8.
#[inline(always)]
fn head(bytes: &[u8], len: usize) -> u64 {
    let padded = || std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0));
    let word = u64::from_be_bytes(bytes.first_chunk().copied().unwrap_or_else(padded));
    word & !(u64::MAX >> (8 * len.min(HEAD))) | len.min(HEAD + 1) as u64
}

impl ChunkStatistics {
    pub fn add(&mut self, other: Self) {
        (self.nulls, self.entries) = (self.nulls + other.nulls, self.entries + other.entries);
        self.bounds = match (std::mem::take(&mut self.bounds), other.bounds) {
            (Bounds::NoValues, bounds) | (bounds, Bounds::NoValues) => bounds,
            (Bounds::Ranks(ranking, a), Bounds::Ranks(_, b)) => {
                Bounds::Ranks(ranking, *a.start().min(b.start())..=*a.end().max(b.end()))
            }
            (Bounds::Bytes([a, x]), Bounds::Bytes([b, y])) => Bounds::Bytes([a.min(b), x.max(y)]),
            _ => Bounds::Unknown,
        };
    }

    /// Whether `sort --by` and Parquet agree on the order of these values of `leaf`.
    pub fn are_in_our_order(&self, leaf: &Leaf) -> bool {
        match &self.bounds {
            Bounds::NoValues | Bounds::Ranks(..) => true,
            Bounds::Bytes([least, _]) => {
                leaf.physical == Physical::Boolean
                    || (leaf.logical == Logical::Text && is_in_byte_order(least))
            }
            Bounds::Unknown => false,
        }
    }

    pub fn to_thrift(&self, leaf: &Leaf) -> ThriftWriter {
        let statistics = ThriftWriter::default().i64(3, self.nulls);
        let [least, greatest] = match &self.bounds {
            Bounds::Bytes(bounds) => bounds.clone(),
            Bounds::Ranks(ranking, ranks) => {
                // The format asks for -0.0, whose rank is -1, as a least zero, and +0.0 as a greatest.
                let is_float = leaf.logical == Logical::Plain;
                let least = ranks.start() - i64::from(is_float && *ranks.start() == 0);
                [least, ranks.end() + i64::from(is_float && *ranks.end() == -1)]
                    .map(|it| ranking.value(it))
            }
            _ => return statistics,
        };
        statistics.binary(5, &greatest).binary(6, &least)
    }
}
