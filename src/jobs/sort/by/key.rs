//! One `--by`: a field's [key](Value::write_key), under the letters that change the order.

use crate::codec::invert;
use crate::corpus::{self, Field};
use crate::jobs::sort::fields::Fields;
use crate::jobs::sort::key::Modifiers;
use crate::jobs::sort::order::{Kind, filter};
use crate::mapreduce::Record;
use crate::size::Size;
use crate::value::{Value, is_marker, number, shown, tag};
use crate::{Error, Result};

/// More than a key takes beside what grows with its text.
const SHORT_KEY: usize = 48;

pub(in crate::jobs) struct FieldKey {
    pub field: Field,
    modifiers: Modifiers,
    kind: Kind,
    /// Whether values are compared by their types, and not all as text.
    is_typed: bool,
    /// Whether numbers stay ahead of strings when the order is reversed.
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
fn split_letters(spec: &str) -> (&str, &str) {
    let are_letters =
        |(_, letters): &(&str, &str)| Modifiers::parse(&letters.replace('s', "")).is_some();
    spec.rsplit_once(':').filter(are_letters).unwrap_or((spec, ""))
}

impl FieldKey {
    /// The key under which the least value of `name` comes first, or the greatest.
    pub fn by_value(name: &str, is_reversed: bool) -> Self {
        let modifiers = Modifiers::parse(if is_reversed { "r" } else { "" }).unwrap_or_default();
        let field = Field::new(name);
        Self { field, modifiers, kind: Kind::Text, is_typed: true, keeps_kinds: true }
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
        let is_typed = !as_string && matches!(kind, Kind::Text | Kind::Numeric);
        Ok(Self { field: Field::new(name), modifiers, kind, is_typed, keeps_kinds: false })
    }

    /// Tells a corpus's `options` of the field. Letters that say how to compare text settle its type.
    pub fn reading(&self, options: corpus::Options) -> corpus::Options {
        match self.is_typed && self.kind == Kind::Text {
            true => options.ordered_field(self.field.name()),
            false => options.field(self.field.name()),
        }
    }

    /// The field and whether it is reversed, if the key has no other letters.
    pub fn plain_order(&self) -> Option<(&str, bool)> {
        let is_plain = self.is_typed && self.modifiers.is_plain();
        is_plain.then(|| (self.field.name(), self.modifiers.has(Modifiers::REVERSE)))
    }

    /// The key of a value that is no list, in a [plain order](Self::plain_order).
    pub fn plain_key(value: &Value<'_>, is_reversed: bool) -> Vec<u8> {
        let mut key = Vec::new();
        match (value, value.as_instant()) {
            (Value::Text(text) | Value::Bytes(text), _) if text.is_empty() => key.push(tag::NULL),
            (_, Some(nanos)) => {
                Value::Instant { nanos, digits: 0, is_utc: true }.write_key(&mut key)
            }
            _ => value.write_key(&mut key),
        }
        if is_reversed && key[0] < tag::NOT_A_NUMBER {
            invert(&mut key);
        }
        key
    }

    /// In a random order, what a value's hash comes after.
    pub fn hash_prefix(&self) -> Option<u8> {
        let first = if self.modifiers.has(Modifiers::REVERSE) { !tag::TEXT } else { tag::TEXT };
        (self.kind == Kind::Random).then_some(first)
    }

    /// Appends the key of `record`, and says whether it has the field.
    #[inline]
    pub fn encode(&self, record: &Record<'_>, key: &mut KeyBuffer) -> Result<bool> {
        let mut is_there = false;
        record.lend(&self.field, |value| {
            is_there = !matches!(value, Value::Missing);
            self.encode_value(record, value, key)
        })?;
        Ok(is_there)
    }

    #[inline]
    fn encode_value(
        &self,
        record: &Record<'_>,
        value: &Value<'_>,
        key: &mut KeyBuffer,
    ) -> Result<()> {
        match value {
            Value::Object(_) => return Err(record.error(self.field.holds_objects())),
            Value::Text(_) | Value::Bytes(_) | Value::Decimal(_) | Value::List(_) => {
                self.check_room(record, value, key)?;
            }
            _ => {}
        }
        let (start, seed, key) = (key.bytes.len(), key.seed, &mut key.bytes);
        match value {
            Value::List(_) if value.is_nothing() => key.push(tag::NULL),
            value => {
                value.write_key_with(key, |it, key| self.encode_scalar(record, it, seed, key))?
            }
        }
        // What has no value comes last in both directions.
        if self.modifiers.has(Modifiers::REVERSE) && key[start] < tag::NOT_A_NUMBER {
            let stays_behind = self.keeps_kinds && key[start] == tag::TEXT;
            invert(&mut key[start..]);
            key[start] = if stays_behind { tag::NOT_A_NUMBER - 1 } else { key[start] };
        }
        Ok(())
    }

    #[inline]
    fn encode_scalar(
        &self,
        record: &Record<'_>,
        value: &Value<'_>,
        seed: u64,
        key: &mut Vec<u8>,
    ) -> Result<()> {
        let is_text = matches!(value, Value::Text(_) | Value::Bytes(_));
        if !is_text && (self.is_typed || value.is_nothing()) {
            value.write_key(key);
            return Ok(());
        }
        let text = value.text();
        let is_numeric_cell = self.kind == Kind::Numeric && record.has_cells();
        if text.is_empty() || (is_numeric_cell && is_marker(&text)) {
            key.push(tag::NULL);
        } else if let Some(nanos) = self.is_typed.then(|| value.as_instant()).flatten() {
            Value::Instant { nanos, digits: 0, is_utc: true }.write_key(key);
        } else if let Some(duration) = self.is_typed.then(|| value.as_duration()).flatten() {
            duration.write_key(key);
        } else if is_numeric_cell && number::is_partly_a_number(&text) {
            let (name, cell) = (self.field.name(), shown(&text));
            let why = format!("{name} is {cell}, which is only partly a number; see --type");
            return Err(record.error(why));
        } else if self.kind == Kind::Numeric {
            key.push(tag::NUMBER);
            number::encode(&text, key);
        } else {
            let skips_blanks = self.modifiers.has(Modifiers::START_BLANKS);
            let text = if skips_blanks { text.trim_ascii_start() } else { &text };
            key.push(tag::TEXT);
            self.kind.encode(filter(text, self.modifiers, &mut Vec::new()), seed, key);
        }
        Ok(())
    }

    /// Refuses a `value` whose key, with the copies that are made on the way, would outgrow the room.
    #[inline]
    fn check_room(&self, record: &Record<'_>, value: &Value<'_>, key: &KeyBuffer) -> Result<()> {
        let text = value.text();
        // The worst case is a list of digits, each of which gets a hash of 16 bytes.
        if key.bytes.len() + 12 * text.len() + SHORT_KEY <= key.room {
            return Ok(());
        }
        let is_copy = !record.raw().as_ptr_range().contains(&text.as_ptr());
        let copies = usize::from(is_copy) + usize::from(self.modifiers.has(Modifiers::FILTERS));
        let is_list = matches!(value, Value::List(_));
        let items = text.iter().filter(|&&byte| is_list && byte == b',').count();
        let needed = key.bytes.len()
            + copies * text.len()
            + self.kind.longest_encoding(&text)
            + items * if self.kind == Kind::Text { 2 } else { 20 }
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
