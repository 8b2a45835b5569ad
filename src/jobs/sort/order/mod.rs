//! Turns a record into a key whose byte order is the order asked for, and back.
//!
//! Each record is parsed once, here; the engine then compares bytes. No encoding is a prefix of
//! another of its kind, so keys can be joined, and inverting one's bits reverses its order.
//!
//! | Sort | Key | Value |
//! |---|---|---|
//! | plain | the record | nothing |
//! | ties go by the whole record | the encoded keys, then the record | where the record starts |
//! | ties keep input order | the encoded keys | the record |

mod decimal;
mod float;
mod kind;
mod text;
mod version;

use std::cmp::Ordering;
use std::io::{self, Write};

pub(super) use self::kind::{Kind, first_hash};
use super::fields::{Fields, is_blank};
use super::key::{Key, Modifiers};
use crate::Result;
use crate::codec::{Encode, invert};

/// More than any key takes beyond what grows with its text.
const SHORT_KEY: usize = 32;

/// What decides between records whose keys are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Ties {
    Ascending,
    Descending,
    InputOrder,
}

/// A total order of records.
#[derive(Clone, Debug)]
pub(super) struct Order {
    keys: Vec<(Key, Kind)>,
    fields: Fields,
    /// A key that the order does not need, but that still says which records belong together.
    elided: Option<Key>,
    ties: Ties,
    seed: u64,
}

impl Order {
    /// Records up to this length need no close account of their memory.
    pub const SHORT_RECORD: usize = 4 << 10;

    /// Keys without letters of their own take the `global` ones.
    pub fn new(
        mut keys: Vec<Key>,
        global: Modifiers,
        fields: Fields,
        stable: bool,
    ) -> Result<Self> {
        if keys.is_empty() && !global.is_plain() {
            keys.push(Key::default());
        }
        for key in &mut keys {
            if key.modifiers == Modifiers::default() {
                key.modifiers = global;
            }
            key.modifiers.check()?;
        }
        let ties = match global.has(Modifiers::REVERSE) {
            _ if stable && !keys.is_empty() => Ties::InputOrder,
            true => Ties::Descending,
            false => Ties::Ascending,
        };
        let mut elided = None;
        // A key that is the record's first bytes says nothing that the whole record does not.
        if let [key] = keys[..]
            && ties != Ties::InputOrder
            && !matches!(fields, Fields::Quoted(_))
            && (key.modifiers == global && global.is_plain() && key.start == Default::default())
            && key.end.is_none_or(|end| end.field == 0 && end.offset > 0)
        {
            elided = keys.pop().filter(|key| key.end.is_some());
        }
        let keys = keys.into_iter().map(|key| (key, Kind::of(key.modifiers, fields))).collect();
        Ok(Order { keys, fields, elided, ties, seed: 0 })
    }

    /// Encodes the keys even where the records alone would give the same order.
    pub fn keep_keys(&mut self) {
        self.keys.extend(self.elided.take().map(|key| (key, Kind::of(key.modifiers, self.fields))));
    }

    /// The columns of a CSV file whose whole cells are compared as numbers.
    pub fn numeric_columns(&self) -> Vec<usize> {
        let is_whole =
            |key: &Key| key.start.offset == 0 && key.end.is_none_or(|end| end.offset == 0);
        let is_table = matches!(self.fields, Fields::Quoted(_));
        let numeric =
            self.keys.iter().filter(|(_, kind)| matches!(kind, Kind::Cell | Kind::General));
        numeric
            .filter(|(key, _)| is_table && is_whole(key))
            .map(|(key, _)| key.start.field)
            .collect()
    }

    pub fn is_random(&self) -> bool {
        self.keys.iter().any(|(_, kind)| *kind == Kind::Random)
    }

    /// Whether every key starts with a hash.
    pub fn starts_random(&self) -> bool {
        matches!(self.keys[..], [(_, Kind::Random), ..])
    }

    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// Chooses among the random orders.
    pub fn set_seed(&mut self, seed: u64) {
        self.seed = seed;
    }

    pub fn has_keys(&self) -> bool {
        !self.keys.is_empty()
    }

    /// Whether a record is its own key.
    pub fn is_plain(&self) -> bool {
        self.keys.is_empty() && self.ties == Ties::Ascending
    }

    /// The most memory that [`KeyEncoder::encode_keys`] takes for `record`.
    #[inline]
    pub fn keys_memory(&self, record: &[u8]) -> usize {
        // No encoding is more than twice its text.
        if record.len() <= Self::SHORT_RECORD {
            return (self.keys.len() + 1) * (2 * record.len() + SHORT_KEY);
        }
        let quoted = matches!(self.fields, Fields::Quoted(_));
        let (mut encoded, mut filtered, mut spare) = (0, 0, Vec::new());
        for (key, kind) in &self.keys {
            let text = if quoted { record } else { self.fields.find(key, record, &mut spare) };
            filtered =
                filtered.max(if key.modifiers.has(Modifiers::FILTERS) { text.len() } else { 0 });
            encoded += SHORT_KEY + kind.longest_encoding(text);
        }
        encoded + filtered + if quoted && !self.keys.is_empty() { record.len() } else { 0 }
    }

    /// The most memory that [`KeyEncoder::encode`] takes for `record`.
    pub fn memory(&self, record: &[u8]) -> usize {
        self.keys_memory(record)
            + match self.ties {
                Ties::Ascending => record.len(),
                Ties::Descending => text::encoded_len(record),
                Ties::InputOrder => 0,
            }
    }

    /// The most that [`memory`](Self::memory) comes to for text without control bytes, in copies of
    /// the record.
    pub fn most_copies(&self) -> usize {
        let of_key = |(_, kind): &(Key, Kind)| if *kind == Kind::Version { 2 } else { 1 };
        let is_filtered = self.keys.iter().any(|(key, _)| key.modifiers.has(Modifiers::FILTERS));
        let is_unquoted = self.has_keys() && matches!(self.fields, Fields::Quoted(_));
        let is_in_key = !self.is_plain() && self.ties != Ties::InputOrder;
        let others = [is_filtered, is_unquoted, is_in_key].map(usize::from);
        self.keys.iter().map(of_key).chain(others).sum()
    }

    /// The length of the encoded keys at the start of an engine's key, or all of a start that ends
    /// within them.
    pub fn keys_len(&self, key: &[u8]) -> usize {
        let mut rest = key.iter();
        let passed = self.keys.iter().try_for_each(|(key, kind)| {
            let mask = if key.modifiers.has(Modifiers::REVERSE) { 0xFF } else { 0 };
            kind.skip(&mut rest.by_ref().map(|byte| byte ^ mask))
        });
        key.len() - passed.map_or(0, |()| rest.len())
    }

    /// Writes the record that [`KeyEncoder::encode`] made `key` and `value` from.
    #[inline(always)]
    pub fn decode(&self, key: &[u8], value: &[u8], out: &mut impl Write) -> io::Result<()> {
        let record = || &key[value.iter().fold(0, |start, &byte| start << 8 | usize::from(byte))..];
        match self.ties {
            Ties::Ascending => out.write_all(record()),
            Ties::Descending => text::decode_inverted(record(), |piece| out.write_all(piece)),
            Ties::InputOrder => out.write_all(value),
        }
    }
}

/// An order, and the buffers that one thread encodes in.
pub(super) struct KeyEncoder<'a> {
    order: &'a Order,
    key: Vec<u8>,
    start: [u8; 8],
    unquoted: Vec<u8>,
    filtered: Vec<u8>,
}

impl<'a> KeyEncoder<'a> {
    pub fn new(order: &'a Order) -> Self {
        KeyEncoder {
            order,
            key: Vec::new(),
            start: [0; 8],
            unquoted: Vec::new(),
            filtered: Vec::new(),
        }
    }

    /// Frees the buffers that a long record has made larger than `bytes`.
    pub fn shrink_to(&mut self, bytes: usize) {
        for buffer in [&mut self.key, &mut self.unquoted, &mut self.filtered] {
            if buffer.capacity() > bytes {
                *buffer = Vec::new();
            }
        }
    }

    /// Encodes a record's keys.
    #[inline]
    pub fn encode_keys(&mut self, record: &[u8]) {
        self.key.clear();
        for (key, kind) in &self.order.keys {
            let text = self.order.fields.find(key, record, &mut self.unquoted);
            let text = filter(text, key.modifiers, &mut self.filtered);
            let start = self.key.len();
            kind.encode(text, self.order.seed, &mut self.key);
            if key.modifiers.has(Modifiers::REVERSE) {
                invert(&mut self.key[start..]);
            }
        }
    }

    /// Compares two records, each after the encoder that has just encoded its keys.
    #[inline]
    pub fn compare(&self, record: &[u8], other: &Self, other_record: &[u8]) -> Ordering {
        self.key.cmp(&other.key).then_with(|| match self.order.ties {
            Ties::Ascending => record.cmp(other_record),
            Ties::Descending => other_record.cmp(record),
            Ties::InputOrder => Ordering::Equal,
        })
    }

    /// The engine's key and value for a record.
    #[inline(always)]
    pub fn encode<'r>(&'r mut self, record: &'r [u8]) -> (&'r [u8], &'r [u8]) {
        if self.order.is_plain() {
            return (record, &[]);
        }
        self.encode_keys(record);
        let start = self.key.len() as u64;
        match self.order.ties {
            Ties::InputOrder => return (&self.key, record),
            Ties::Ascending => self.key.extend_from_slice(record),
            Ties::Descending => {
                record.encode(&mut self.key);
                invert(&mut self.key[start as usize..]);
            }
        }
        self.start = start.to_be_bytes();
        (&self.key, &self.start[start.leading_zeros() as usize / 8..])
    }
}

/// Applies `-d`, `-i` and `-f`.
#[inline]
pub(super) fn filter<'a>(
    text: &'a [u8],
    modifiers: Modifiers,
    filtered: &'a mut Vec<u8>,
) -> &'a [u8] {
    if !modifiers.has(Modifiers::FILTERS) {
        return text;
    }
    filtered.clear();
    filtered.extend_from_slice(text);
    if modifiers.has(Modifiers::DICTIONARY) {
        filtered.retain(|&byte| byte.is_ascii_alphanumeric() || is_blank(byte));
    } else if modifiers.has(Modifiers::PRINTABLE) {
        filtered.retain(|byte| matches!(byte, b' '..=b'~'));
    }
    if modifiers.has(Modifiers::FOLD) {
        filtered.make_ascii_uppercase();
    }
    filtered
}

#[cfg(test)]
mod tests;
