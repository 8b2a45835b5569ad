//! The types of leaves: how their values are stored, and what those mean.

use super::thrift::{Thrift, ThriftWriter};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Physical {
    Boolean,
    Int32,
    Int64,
    Int96,
    Float,
    Double,
    Bytes,
    Fixed(u32),
}

/// What a node's values mean. `digits` are those of a second's fraction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Logical {
    Plain,
    Text,
    Integer {
        bits: u8,
        signed: bool,
    },
    Decimal {
        precision: u8,
        scale: u8,
    },
    Date,
    Time {
        digits: u8,
    },
    Timestamp {
        digits: u8,
        utc: bool,
    },
    /// Parquet stores these as plain integers, and only an Arrow schema has the unit.
    Duration {
        digits: u8,
    },
    Uuid,
    Float16,
    Interval,
    /// A column that has only nulls, and so no type.
    Null,
    /// A group that holds values of any type, in an encoding of their own.
    Variant,
    /// A type that is shown as its physical one, and whose order we do not know.
    Other,
}

/// A `SchemaElement`'s type as its writer spelled it, so that even unknown types are kept.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Annotation {
    /// The `ConvertedType`, the scale, the precision and the field's id: fields 6 to 9.
    numbers: [Option<i32>; 4],
    /// The `LogicalType`, encoded.
    logical: Option<Vec<u8>>,
}

/// Keys and their values.
pub(super) type Pairs = Vec<(Vec<u8>, Vec<u8>)>;

/// An Arrow `Field`, less what the Parquet schema has too.
#[derive(Clone, Default, PartialEq)]
pub(super) struct ArrowType {
    /// The kind of type and its numbers, such as a unit, or `None` for the usual type of the node.
    pub kind: Option<(u8, [Option<i32>; 3])>,
    pub zone: Option<Vec<u8>>,
    pub categories: Option<Categories>,
    pub metadata: Pairs,
}

/// What makes a column categorical.
#[derive(Clone, PartialEq)]
pub(super) struct Categories {
    /// The integer that numbers them.
    pub bits: i32,
    pub signed: bool,
    pub is_ordered: bool,
    /// The strings in their order, in PLAIN encoding, once an output has asked for them.
    pub values: Vec<u8>,
}

impl Physical {
    /// The type with this number in a footer.
    pub fn of(code: usize, width: u32) -> Option<Self> {
        use Physical::*;
        [Boolean, Int32, Int64, Int96, Float, Double, Bytes, Fixed(width)]
            .get(code)
            .copied()
            .filter(|&physical| physical != Fixed(0))
    }

    pub fn code(self) -> u8 {
        (0..7).find(|&code| Self::of(code, 0) == Some(self)).unwrap_or(7) as u8
    }

    /// The bytes of each value in a row, unless that varies.
    #[inline]
    pub fn width(self) -> Option<usize> {
        Some(match self {
            Self::Boolean => 1,
            Self::Int32 | Self::Float => 4,
            Self::Int64 | Self::Double => 8,
            Self::Int96 => 12,
            Self::Fixed(width) => width as usize,
            Self::Bytes => return None,
        })
    }
}

impl Logical {
    pub const INT32: Self = Self::Integer { bits: 32, signed: true };
    pub const INT64: Self = Self::Integer { bits: 64, signed: true };

    /// An element's `LogicalType` or, in older files, its `ConvertedType`.
    pub fn parse(element: Thrift<'_>, physical: Option<Physical>) -> Self {
        let decimal =
            |precision: Option<u8>, scale| Some(Self::Decimal { precision: precision?, scale });
        let known = || {
            if let Some((id, fields)) = element.field(10).and_then(Thrift::variant) {
                let unit = fields.field(2).and_then(Thrift::variant).map(|(unit, _)| unit);
                let digits = unit.filter(|unit| (1..=3).contains(unit)).map(|unit| 3 * unit as u8);
                return Some(match id {
                    1 | 4 | 12 => Self::Text,
                    2 | 3 => Self::Plain,
                    5 => decimal(fields.int(2), fields.int(1)?)?,
                    6 => Self::Date,
                    7 => Self::Time { digits: digits? },
                    8 => Self::Timestamp { digits: digits?, utc: fields.flag(1)? },
                    10 => Self::Integer { bits: fields.int(1)?, signed: fields.flag(2)? },
                    11 => Self::Null,
                    14 => Self::Uuid,
                    15 => Self::Float16,
                    16 => Self::Variant,
                    _ => return None,
                });
            }
            Some(match (element.int::<u8>(6), physical) {
                (None, Some(Physical::Int32)) => Self::INT32,
                (None, Some(Physical::Int64)) => Self::INT64,
                (None | Some(1..=3), _) => Self::Plain,
                (Some(0 | 4 | 19), _) => Self::Text,
                (Some(5), _) => decimal(element.int(8), element.int(7).unwrap_or(0))?,
                (Some(6), _) => Self::Date,
                (Some(unit @ (7 | 8)), _) => Self::Time { digits: 3 * (unit - 6) },
                (Some(unit @ (9 | 10)), _) => Self::Timestamp { digits: 3 * (unit - 8), utc: true },
                (Some(code @ 11..=18), _) => {
                    Self::Integer { bits: 8 << ((code - 11) % 4), signed: code >= 15 }
                }
                (Some(21), _) => Self::Interval,
                _ => return None,
            })
        };
        known().unwrap_or(Self::Other)
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::Integer { signed: false, .. })
    }
}

impl Annotation {
    pub fn parse(element: Thrift<'_>) -> Self {
        let logical = element.field(10).filter(|it| it.variant().is_some()).and_then(Thrift::raw);
        Self { numbers: [6, 7, 8, 9].map(|id| element.int(id)), logical: logical.map(Vec::from) }
    }

    /// The annotation of a new leaf: a `LogicalType`, and for old readers any `ConvertedType`.
    pub fn of(logical: Logical) -> Self {
        let empty = ThriftWriter::default;
        let time = |utc, digits: u8| {
            empty().flag(1, utc).structure(2, empty().structure(digits / 3, empty()))
        };
        match logical {
            Logical::Text => Self::new(Some(0), 1, empty()),
            Logical::Integer { bits: 32 | 64, signed: true } => Self::default(),
            Logical::Integer { bits, signed } => {
                let converted = if signed { 12 } else { 8 } + bits.ilog2() as i32;
                Self::new(Some(converted), 10, empty().byte(1, bits).flag(2, signed))
            }
            Logical::Decimal { precision, scale } => Self {
                numbers: [Some(5), Some(scale.into()), Some(precision.into()), None],
                ..Self::new(None, 5, empty().i32(1, scale).i32(2, precision))
            },
            Logical::Date => Self::new(Some(6), 6, empty()),
            Logical::Time { digits } => Self::new(None, 7, time(false, digits)),
            Logical::Timestamp { digits, utc } => Self::new(None, 8, time(utc, digits)),
            Logical::Null => Self::new(None, 11, empty()),
            _ => Self::default(),
        }
    }

    pub fn list() -> Self {
        Self::new(Some(3), 3, ThriftWriter::default())
    }

    pub fn json() -> Self {
        Self::new(Some(19), 12, ThriftWriter::default())
    }

    pub fn is_json(&self) -> bool {
        self.numbers[0] == Some(19)
    }

    fn new(converted: Option<i32>, id: u8, fields: ThriftWriter) -> Self {
        let logical = Some(ThriftWriter::default().structure(id, fields).finish());
        Self { numbers: [converted, None, None, None], logical }
    }

    /// Adds its fields to a `SchemaElement`.
    pub fn write(&self, element: ThriftWriter) -> ThriftWriter {
        let numbers = (6..).zip(self.numbers);
        let element =
            numbers.fold(element, |all, (id, it)| all.maybe(it, |all, it| all.i32(id, it)));
        element.maybe(self.logical.as_ref(), |all, logical| all.raw_structure(10, logical))
    }

    /// Whether both name the same `LogicalType`, or would if they both had one.
    pub fn agrees_with(&self, other: &Self) -> bool {
        match (&self.logical, &other.logical) {
            (Some(ours), Some(theirs)) => ours == theirs,
            _ => self.numbers[0] == other.numbers[0],
        }
    }
}

/// The integer in a value of this type, which must be at most 16 bytes wide.
#[inline]
pub(super) fn integer_of(physical: Physical, logical: Logical, bytes: &[u8]) -> Option<i128> {
    Some(match (physical, logical.is_unsigned()) {
        (Physical::Int32, false) => i32::from_le_bytes(bytes.try_into().ok()?).into(),
        (Physical::Int32, true) => u32::from_le_bytes(bytes.try_into().ok()?).into(),
        (Physical::Int64, false) => i64::from_le_bytes(bytes.try_into().ok()?).into(),
        (Physical::Int64, true) => u64::from_le_bytes(bytes.try_into().ok()?).into(),
        // The bytes of a decimal are big-endian.
        _ => {
            let mut wide = [if bytes.first()?.cast_signed() < 0 { 0xFF } else { 0 }; 16];
            wide[16usize.checked_sub(bytes.len())?..].copy_from_slice(bytes);
            i128::from_be_bytes(wide)
        }
    })
}
