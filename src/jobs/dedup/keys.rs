//! Hashes of the values by which records are compared: some fields under `--key`, or else all.

use xxhash_rust::xxh3::xxh3_128;

use super::document::{Hash, shorten};
use crate::Result;
use crate::corpus::Format;
use crate::io::Whole;
use crate::jobs::fields::RequiredField;
use crate::mapreduce::{Record, Tally};
use crate::value::{Value, tag};

/// Longer text, and a key that has grown longer, is replaced by its hash. So a key is never a copy of
/// a large record.
const LONGEST: usize = 4 << 10;

/// Starts such a hash. No value's key starts with it.
const HASHED: u8 = tag::TEXT + 1;

/// One worker's buffer for the [keys](Value::write_key) of a record's values.
pub(super) struct KeyHasher {
    key: Vec<u8>,
    /// Whether `"7"` is 7, as it must be for a reference whose ids were saved with another type.
    reads_integers: bool,
}

impl KeyHasher {
    pub fn new(has_reference: bool) -> Self {
        Self { key: Vec::new(), reads_integers: has_reference }
    }

    /// The hash of the record's values in `fields`, unless one has no value.
    #[inline]
    pub fn of_fields(
        &mut self,
        record: &Record<'_>,
        fields: &[RequiredField],
        tally: &mut Tally,
    ) -> Result<Option<Hash>> {
        let (mut hash, mut has_all) = (0, true);
        for required in fields {
            record.lend(&required.field, |value| {
                required.note(!matches!(value, Value::Missing), record, tally);
                has_all &= !value.is_nothing();
                let next = self.of_value(value, record.has_cells())?;
                hash = match fields.len() {
                    1 => next,
                    _ => xxh3_128([hash, next].map(u128::to_le_bytes).as_flattened()),
                };
                Ok(())
            })?;
        }
        Ok(has_all.then(|| shorten(hash)))
    }

    /// Text is hashed where it lies. The hash of another value's key is inverted, so that no text
    /// has the same.
    #[inline(always)]
    fn of_value(&mut self, value: &Value<'_>, is_cell: bool) -> Result<u128> {
        self.key.clear();
        match value {
            // A cell may be a version or a code, so `3.10` is not `3.1`.
            Value::Decimal(digits) if is_cell && !is_shortest(digits) => {
                return Ok(xxh3_128(digits));
            }
            Value::Text(text)
                if (is_cell || self.reads_integers)
                    && let Some(integer) = integer(text) =>
            {
                self.add(&Value::Integer(integer))?
            }
            Value::Text(bytes) | Value::Bytes(bytes) => return Ok(xxh3_128(bytes)),
            value => self.add(value)?,
        }
        Ok(!xxh3_128(&self.key))
    }

    /// The hash of all the record's names and values in order, selected for the output or not.
    pub fn of_record(&mut self, record: &Record<'_>) -> Result<Hash> {
        self.key.clear();
        let (raw, parser) = Whole::parsed(record.whole)?;
        parser.members(raw, &mut |name, value| {
            // pandas stores row labels so, and does not compare them in `drop_duplicates`.
            if name.starts_with(b"__index_level_") && record.format() == Some(Format::Parquet) {
                return Ok(());
            }
            self.add(&Value::Text(name.into()))?;
            self.add(&value)
        })?;
        // Inverted, so that no text has the same.
        Ok(shorten(!xxh3_128(&self.key)))
    }

    #[inline]
    fn add(&mut self, value: &Value<'_>) -> Result<()> {
        let push_hash = |hash: u128, key: &mut Vec<u8>| {
            key.push(HASHED);
            key.extend(hash.to_le_bytes());
        };
        value.write_key_with(&mut self.key, |scalar, key| {
            if key.len() > LONGEST {
                let hash = xxh3_128(key);
                key.clear();
                push_hash(!hash, key);
            }
            match scalar {
                Value::Text(bytes) | Value::Bytes(bytes) if bytes.len() > LONGEST => {
                    push_hash(xxh3_128(bytes), key);
                }
                _ => scalar.write_key(key),
            }
            Ok(())
        })
    }
}

/// Whether a decimal has no exponent, and no zero at the end of its fraction.
fn is_shortest(digits: &[u8]) -> bool {
    let has = |bytes: &[u8]| digits.iter().any(|byte| bytes.contains(byte));
    !(has(b"eE") || (has(b".") && digits.ends_with(b"0")))
}

/// The integer that is written exactly as `text`.
#[inline]
fn integer(text: &[u8]) -> Option<i128> {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    let is_plain = matches!(digits, [b'1'..=b'9', ..]) || text == b"0";
    is_plain.then(|| str::from_utf8(text).ok()?.parse().ok())?
}
