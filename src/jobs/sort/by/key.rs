//! One `--by`: from a field's value to bytes that sort as it should.
//!
//! An encoding starts with a byte for the kind of value, and none is the start of another. So keys
//! can be joined, and inverting one's bits reverses its order. What has no value is never inverted.

use crate::codec::{Encode, invert};
use crate::corpus::Field;
use crate::io::format::{Item, Syntax};
use crate::jobs::sort::fields::Fields;
use crate::jobs::sort::key::Modifiers;
use crate::jobs::sort::order::{Kind, filter, is_a_number, is_partly_a_number};
use crate::mapreduce::Record;
use crate::size::Size;
use crate::{Error, Result};

/// First bytes, in order.
const END_OF_LIST: u8 = 0;
const FALSE: u8 = 0x10;
const TRUE: u8 = 0x11;
const NUMBER: u8 = 0x20;
const TIME: u8 = 0x30;
const STRING: u8 = 0x40;
const LIST: u8 = 0x50;
const NOT_A_NUMBER: u8 = 0xFE;
const NOTHING: u8 = 0xFF;

/// More than an encoding takes beside what grows with its text.
const SHORT_KEY: usize = 32;

pub(in crate::jobs) struct FieldKey {
    pub field: Field,
    modifiers: Modifiers,
    kind: Kind,
    /// Whether even a number is compared as the text that it is written as.
    as_string: bool,
    /// Whether numbers stay ahead of strings, such as `NA`, when the order is reversed.
    keeps_kinds: bool,
}

/// A record's keys while they are made.
pub(in crate::jobs) struct KeyBuffer {
    pub bytes: Vec<u8>,
    pub seed: u64,
    /// The most that the keys and the copies of a value may take.
    pub room: usize,
    /// How many bytes of the cap each byte of room takes.
    pub cap_per_byte: usize,
}

/// The field and the letters of `FIELD[:OPTS]`. What follows the last colon is part of the name,
/// unless it is all letters of an ordering.
pub(super) fn split_letters(spec: &str) -> (&str, &str) {
    let are_letters =
        |(_, letters): &(&str, &str)| Modifiers::parse(&letters.replace('s', "")).is_some();
    spec.rsplit_once(':').filter(are_letters).unwrap_or((spec, ""))
}

impl FieldKey {
    /// The key under which the least value of `name` comes first, or the greatest.
    pub fn by_value(name: &str, is_reversed: bool) -> Self {
        let modifiers = Modifiers::parse(if is_reversed { "r" } else { "" }).unwrap_or_default();
        let field = Field::new(name);
        Self { field, modifiers, kind: Kind::Text, as_string: false, keeps_kinds: true }
    }

    /// A key without letters of its own takes the `global` ones.
    pub fn parse(spec: &str, global: Modifiers) -> Result<Self> {
        let (name, letters) = split_letters(spec);
        let own = Modifiers::parse(&letters.replace('s', "")).filter(|_| !letters.is_empty());
        let (modifiers, as_string) = (own.unwrap_or(global), letters.contains('s'));
        modifiers.check()?;
        let kind = Kind::of(modifiers, Fields::Blanks);
        if as_string && kind != Kind::Text {
            return Err(Error::invalid(format_args!("--by {spec} asks for two orderings")));
        }
        Ok(Self { field: Field::new(name), modifiers, kind, as_string, keeps_kinds: false })
    }

    /// In a random order, what a value's hash comes after.
    pub fn hash_prefix(&self) -> Option<u8> {
        let first = if self.modifiers.has(Modifiers::REVERSE) { !STRING } else { STRING };
        (self.kind == Kind::Random).then_some(first)
    }

    /// Appends the key of `record`, and says whether it has the field. Lists compare item by item.
    #[inline]
    pub fn encode(&self, record: &Record<'_>, key: &mut KeyBuffer) -> Result<bool> {
        let start = key.bytes.len();
        let found =
            record.for_each_item(&self.field, |item| self.encode_item(record, item, key))?;
        let key = &mut key.bytes;
        if key.len() == start {
            key.push(NOTHING);
        } else if found == Some(true) {
            key.insert(start, LIST);
            key.push(END_OF_LIST);
        }
        if self.modifiers.has(Modifiers::REVERSE) && key[start] < NOT_A_NUMBER {
            let kept = usize::from(self.keeps_kinds && key[start] >= NUMBER);
            invert(&mut key[start + kept..]);
        }
        Ok(found.is_some())
    }

    #[inline]
    fn encode_item(&self, record: &Record<'_>, item: Item<'_>, key: &mut KeyBuffer) -> Result<()> {
        item.check_text(&self.field).map_err(|why| record.error(why))?;
        // No encoding is more than twice its text, which may be copied twice on the way.
        if key.bytes.len() + 4 * item.bytes.len() + SHORT_KEY > key.room {
            self.check_room(record, &item, key)?;
        }
        let (seed, key) = (key.seed, &mut key.bytes);
        let is_bare = item.syntax == Syntax::Json && !item.bytes.starts_with(b"\"");
        let is_typed = !self.as_string && matches!(self.kind, Kind::Text | Kind::Numeric);
        let whole = match &item.bytes[..] {
            b"NaN" if is_bare || (is_typed && record.has_cells()) => Some(NOT_A_NUMBER),
            _ if item.is_empty() => Some(NOTHING),
            _ if !(is_bare && is_typed) => None,
            b"false" => Some(FALSE),
            b"true" => Some(TRUE),
            _ => None,
        };
        if let Some(byte) = whole {
            key.push(byte);
            return Ok(());
        }
        let (is_time, is_cell) = (item.syntax == Syntax::Time, record.has_cells());
        let text = item.into_text();
        let is_numeric = self.kind == Kind::Numeric;
        if is_time && is_typed {
            encode_time(&text, key);
        } else if is_numeric && is_cell && is_partly_a_number(&text) {
            let cell = String::from_utf8_lossy(&text[..text.len().min(40)]);
            let why = format!("{} is {cell:?}, which is only partly a number", self.field.name());
            return Err(record.error(why));
        } else if is_numeric || (is_typed && (is_bare || (is_cell && is_a_number(&text)))) {
            key.push(NUMBER);
            Kind::Cell.encode(&text, seed, key);
        } else {
            let skips_blanks = self.modifiers.has(Modifiers::START_BLANKS);
            let text = if skips_blanks { text.trim_ascii_start() } else { &text };
            key.push(STRING);
            self.kind.encode(filter(text, self.modifiers, &mut Vec::new()), seed, key);
        }
        Ok(())
    }

    #[cold]
    fn check_room(&self, record: &Record<'_>, item: &Item<'_>, key: &KeyBuffer) -> Result<()> {
        let copies = usize::from(item.verbatim().is_none())
            + usize::from(self.modifiers.has(Modifiers::FILTERS));
        let needed = key.bytes.len()
            + copies * item.bytes.len()
            + self.kind.longest_encoding(&item.bytes)
            + SHORT_KEY;
        if needed <= key.room {
            return Ok(());
        }
        // The keys to come and the record's JSON may be as large again.
        let size = record.raw().len();
        let what = record.error(format_args!("a record of {} with these keys", Size(size as u64)));
        Err(Error::memory(what, (needed + 2 * size) * key.cap_per_byte))
    }
}

/// ISO 8601 is in order as bytes but for its years, which may be negative or long.
fn encode_time(text: &[u8], key: &mut Vec<u8>) {
    let year = text.iter().skip(1).position(|&byte| byte == b'-').map_or(0, |at| at + 1);
    key.push(TIME);
    Kind::Cell.encode(&text[..year], 0, key);
    text[year..].encode(key);
}
