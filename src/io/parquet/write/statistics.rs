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
    pub fn of(leaf: &Leaf, mut values: &[u8]) -> Self {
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
                let first = take_value(leaf, &mut { values }).unwrap_or_default();
                let (mut least, mut greatest) = (first, first);
                // Most values are told from both bounds by their first 8 bytes, without a call.
                let (mut above, mut below) = (u64::MAX, 0);
                while let (rest, Some(value)) = (values, take_value(leaf, &mut values)) {
                    let start = &rest[rest.len() - values.len() - value.len()..];
                    if value.len() > LONGEST_BOUND {
                        return Self::Unknown;
                    } else if head(start, value.len())
                        .is_none_or(|head| head <= above || head >= below)
                    {
                        (least, greatest) = (least.min(value), greatest.max(value));
                        let padded = |it: &[u8]| {
                            u64::from_be_bytes(std::array::from_fn(|at| {
                                it.get(at).copied().unwrap_or(0)
                            }))
                        };
                        (above, below) = (padded(least), padded(greatest));
                    }
                }
                Self::Bytes([least.into(), greatest.into()])
            }
            _ => Self::Unknown,
        }
    }
}

/// The first 8 of the `len` bytes that `bytes` start with, padded with zeros, if 8 can be read.
#[inline]
fn head(bytes: &[u8], len: usize) -> Option<u64> {
    Some(
        u64::from_be_bytes(*bytes.first_chunk()?)
            & !u64::MAX.checked_shr(8 * len as u32).unwrap_or(0),
    )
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
