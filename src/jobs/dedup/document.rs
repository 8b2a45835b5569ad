//! What stands for a record between the first reading and the second.

use crate::codec::fields_codec;
use crate::corpus::Format;
use crate::mapreduce::{Dataset, Position, Record, Tally};

/// 96 bits of a hash. Among 10¹⁰ documents, the chance that any two share one by accident is 6e-10.
pub(super) type Hash = (u64, u32);

#[inline]
pub(super) fn shorten(hash: u128) -> Hash {
    ((hash >> 64) as u64, (hash >> 32) as u32)
}

/// The `position` of `record`, or for a Parquet row one that is made of its split and its number.
/// That is the same whichever columns are read.
#[inline]
pub(super) fn row_position(record: &Record<'_>, position: Position) -> Position {
    match record.format() {
        Some(Format::Parquet) => position.with_number(record.offset),
        _ => position,
    }
}

/// Which corpus a record is in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Side {
    Reference,
    Input,
}

/// The counter of the reference's documents that have something to compare.
pub(super) const COMPARABLE_REFERENCES: &str = "reference_records";

impl Side {
    /// Notes in the first reading whether a record has anything to compare.
    #[inline]
    pub fn note(self, is_comparable: bool, tally: &mut Tally) {
        if self == Self::Reference && is_comparable {
            tally.count(COMPARABLE_REFERENCES, 1);
        }
    }
}

/// A record of either corpus. The reference's come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Doc {
    pub is_input: bool,
    pub position: Position,
}

fields_codec!(Doc { is_input, position });

impl Doc {
    #[inline]
    pub fn new(side: Side, position: Position) -> Self {
        Self { is_input: side == Side::Input, position }
    }

    /// A number that sorts as the document does.
    pub fn to_bits(self) -> u128 {
        let Position { chunk, record } = self.position;
        u128::from(self.is_input) << 96 | u128::from(chunk) << 32 | u128::from(record)
    }

    pub fn from_bits(bits: u128) -> Self {
        let position = Position { chunk: (bits >> 32) as u64, record: bits as u32 };
        Self { is_input: bits >> 96 == 1, position }
    }
}

/// A document in a group of duplicates. The least member stays: a reference document if there is
/// one, else the one with the least rank, and of those the first.
pub(super) struct Member {
    pub is_input: bool,
    pub rank: Vec<u8>,
    pub position: Position,
}

fields_codec!(Member { is_input, rank, position });

impl Member {
    #[inline]
    pub fn new(Doc { is_input, position }: Doc, rank: Vec<u8>) -> Self {
        Self { is_input, rank, position }
    }

    #[inline]
    pub fn doc(&self) -> Doc {
        Doc { is_input: self.is_input, position: self.position }
    }
}

impl From<Doc> for Position {
    fn from(doc: Doc) -> Self {
        doc.position
    }
}

/// The records to remove, each once, with the document that it lost to. Under `--mark` the
/// reference's losers are there too, since they count towards the size of their group.
pub(super) type Losers = Dataset<Doc, Doc>;
