//! A schema for records that have none, from all their values. Each column gets the narrowest of
//! the usual types that changes none of them, and JSON if there is no such type.

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::io::parquet::schema::{Node, Repetition, Shape};
use crate::io::parquet::types::{Annotation, Logical, Physical};
use crate::value::{Value, members};

/// An object with more keys than this is a map, and stays JSON. So does what lies deeper than this.
const MOST_KEYS: usize = 1000;
const DEEPEST: usize = 24;

/// The kinds of value that a field has had, as bits.
const BOOL: u16 = 1;
const INTEGER: u16 = 1 << 1;
const FRACTION: u16 = 1 << 2;
/// A number that a double would change, and one that a decimal cannot hold.
const INEXACT: u16 = 1 << 3;
const UNSCALED: u16 = 1 << 4;
const TEXT: u16 = 1 << 5;
const BYTES: u16 = 1 << 6;
const DATE: u16 = 1 << 7;
const LOCAL_INSTANT: u16 = 1 << 8;
const UTC_INSTANT: u16 = 1 << 9;
const TIME: u16 = 1 << 10;
const LIST: u16 = 1 << 11;
const OBJECT: u16 = 1 << 12;
/// What only JSON can hold.
const OTHER: u16 = 1 << 13;

/// What the values of a field have been so far. Those of two stretches of input can be merged.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Inferred {
    kinds: u16,
    /// The least and the greatest integer, if they are beyond 0.
    least: i128,
    greatest: i128,
    /// The most digits before and after the point of a number, or after that of a time's seconds.
    digits: [usize; 2],
    /// An object's fields in the order in which they first came, or a list's one item.
    fields: Vec<(String, Self)>,
    /// For the current object: the field that is likely to come next, and a number that tells it
    /// from earlier ones. Each field has the number of the last object that had it.
    #[serde(skip)]
    next: usize,
    #[serde(skip)]
    objects: u64,
    #[serde(skip)]
    last_object: u64,
}

impl Inferred {
    /// The most that the fields and their names may take.
    pub const MEMORY: usize = 512 << 10;

    /// Whether no record has had a field.
    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    /// Starts a record, whose fields go to [`add_field`](Self::add_field).
    pub fn start_record(&mut self) {
        (self.next, self.objects) = (0, self.objects + 1);
    }

    /// Notes a field of the current record. `used` counts the memory of all the fields.
    pub fn add_field(
        &mut self,
        name: &[u8],
        value: &Value<'_>,
        used: &mut usize,
    ) -> Result<(), String> {
        self.add_member(name, value, 0, used)
    }

    /// Notes what came in the input after all of these values.
    pub fn merge(&mut self, later: Self, used: &mut usize) -> Result<(), String> {
        self.merge_at(later, 0, used)
    }

    pub fn to_bytes(&self) -> crate::Result<Vec<u8>> {
        serde_json::to_vec(self).map_err(Error::job)
    }

    pub fn from_bytes(bytes: &[u8]) -> crate::Result<Self> {
        serde_json::from_slice(bytes).map_err(Error::job)
    }

    /// The columns of the records. A table's cells of several kinds are text, since they were written as that.
    pub(super) fn columns(&self, are_cells: bool) -> Vec<Node> {
        self.fields.iter().map(|(name, field)| field.node(name, are_cells)).collect()
    }

    /// The column for values like the JSON `example`.
    pub(super) fn column_like(name: &str, example: &str) -> Node {
        let mut field = Self::default();
        let _ = field.add(&Value::of_json(example.as_bytes()), 1, &mut 0);
        field.node(name, false)
    }

    fn add_member(
        &mut self,
        name: &[u8],
        value: &Value<'_>,
        depth: usize,
        used: &mut usize,
    ) -> Result<(), String> {
        let object = self.objects;
        let field = self.field(name, used)?;
        if std::mem::replace(&mut field.last_object, object) == object {
            let name = String::from_utf8_lossy(name);
            return Err(format!(
                "two fields are called {name:?}, and a Parquet column holds only one"
            ));
        }
        field.add(value, depth + 1, used)
    }

    fn field(&mut self, name: &[u8], used: &mut usize) -> Result<&mut Self, String> {
        let mut places = (self.next..self.fields.len()).chain(0..self.next.min(self.fields.len()));
        let at =
            places.find(|&at| self.fields[at].0.as_bytes() == name).unwrap_or(self.fields.len());
        if at == self.fields.len() {
            *used += size_of::<(String, Self)>() + name.len();
            let name = str::from_utf8(name)
                .map_err(|_| "a field's name is not UTF-8, as a Parquet column's must be")?;
            if *used > Self::MEMORY {
                return Err("the records have too many different fields for a Parquet schema; choose some with --select".into());
            }
            self.fields.push((name.into(), Self::default()));
        }
        self.next = at + 1;
        Ok(&mut self.fields[at].1)
    }

    fn add(&mut self, value: &Value<'_>, depth: usize, used: &mut usize) -> Result<(), String> {
        let (kinds, digits) = match *value {
            Value::Missing | Value::Null => return Ok(()),
            Value::Bool(_) => (BOOL, [0, 0]),
            Value::Integer(integer) => {
                (self.least, self.greatest) = (self.least.min(integer), self.greatest.max(integer));
                (INTEGER | if integer.unsigned_abs() <= 1 << 53 { 0 } else { INEXACT }, [0, 0])
            }
            Value::Decimal(ref text) => measure(str::from_utf8(text).unwrap_or_default()),
            Value::Float(_) | Value::Float32(_) => (FRACTION | UNSCALED, [0, 0]),
            Value::Text(ref text) if simdutf8::basic::from_utf8(text).is_ok() => (TEXT, [0, 0]),
            Value::Text(_) | Value::Bytes(_) => (BYTES, [0, 0]),
            Value::Date(_) => (DATE, [0, 0]),
            Value::Instant { digits, is_utc, .. } => {
                (if is_utc { UTC_INSTANT } else { LOCAL_INSTANT }, [0, digits.into()])
            }
            Value::TimeOfDay { digits, .. } => (TIME, [0, digits.into()]),
            Value::List(_) if depth < DEEPEST => (LIST, [0, 0]),
            Value::Object(_) if depth < DEEPEST => (OBJECT, [0, 0]),
            _ => (OTHER, [0, 0]),
        };
        self.note(kinds, digits);
        match (value, self.kinds) {
            (Value::List(list), LIST) => {
                let item = self.field(b"", used)?;
                list.items().try_for_each(|value| item.add(&value, depth + 1, used))?;
            }
            (Value::Object(json), OBJECT) => {
                self.start_record();
                for (name, value) in members(json).take(MOST_KEYS + 1) {
                    self.add_member(&name, &value, depth, used)?;
                }
            }
            _ => {}
        }
        self.forget_if_json(used);
        Ok(())
    }

    fn merge_at(&mut self, later: Self, depth: usize, used: &mut usize) -> Result<(), String> {
        self.note(later.kinds, later.digits);
        (self.least, self.greatest) =
            (self.least.min(later.least), self.greatest.max(later.greatest));
        for (name, field) in later.fields {
            self.field(name.as_bytes(), used)?.merge_at(field, depth + 1, used)?;
        }
        if depth > 0 {
            self.forget_if_json(used);
        }
        Ok(())
    }

    fn note(&mut self, kinds: u16, [before, after]: [usize; 2]) {
        (self.kinds, self.digits) =
            (self.kinds | kinds, [self.digits[0].max(before), self.digits[1].max(after)]);
    }

    /// Drops the fields of what will be written as JSON.
    fn forget_if_json(&mut self, used: &mut usize) {
        if !self.fields.is_empty()
            && (self.fields.len() > MOST_KEYS || !matches!(self.kinds, LIST | OBJECT))
        {
            self.kinds |= OTHER;
            for (name, mut field) in std::mem::take(&mut self.fields) {
                field.kinds |= OTHER;
                field.forget_if_json(used);
                *used -= size_of::<(String, Self)>() + name.len();
            }
        }
    }

    fn node(&self, name: &str, are_cells: bool) -> Node {
        use {Logical::*, Physical::*};
        let are_all = |kinds: u16| self.kinds & !kinds == 0;
        let integer_digits =
            self.least.unsigned_abs().max(self.greatest.unsigned_abs()).checked_ilog10();
        let (scale, digits) = (self.digits[1], if self.digits[1] > 6 { 9 } else { 6 });
        let precision = self.digits[0].max(integer_digits.unwrap_or(0) as usize + 1) + scale;
        let (physical, logical) = match self.kinds {
            0 => (Int32, Null),
            BOOL => (Boolean, Plain),
            _ if are_all(INTEGER | INEXACT)
                && self.least >= i64::MIN.into()
                && self.greatest <= i64::MAX.into() =>
            {
                (Int64, Logical::INT64)
            }
            _ if are_all(INTEGER | INEXACT)
                && self.least == 0
                && self.greatest <= u64::MAX.into() =>
            {
                (Int64, Integer { bits: 64, signed: false })
            }
            _ if are_all(INTEGER | FRACTION | UNSCALED) => (Double, Plain),
            _ if are_all(INTEGER | FRACTION | INEXACT) && precision <= 38 => {
                (Fixed(16), Decimal { precision: 38, scale: scale as u8 })
            }
            TEXT => (Bytes, Text),
            _ if are_all(TEXT | BYTES) || (are_cells && self.kinds & BYTES > 0) => (Bytes, Plain),
            DATE => (Int32, Date),
            UTC_INSTANT => (Int64, Timestamp { digits, utc: true }),
            _ if are_all(DATE | LOCAL_INSTANT) => (Int64, Timestamp { digits, utc: false }),
            TIME => (Int64, Time { digits }),
            LIST => {
                let items = Node::group(
                    "list",
                    Shape::Wrapper,
                    vec![self.fields[0].1.node("element", false)],
                );
                let list = Node::group(
                    name,
                    Shape::Wrapper,
                    vec![Node { repetition: Repetition::Repeated, ..items }],
                );
                return Node { annotation: Annotation::list(), ..list };
            }
            OBJECT if !self.fields.is_empty() => {
                return Node::group(name, Shape::Struct, self.columns(false));
            }
            _ if are_cells => (Bytes, Text),
            _ => return Node { annotation: Annotation::json(), ..Node::leaf(name, Bytes, Text) },
        };
        Node::leaf(name, physical, logical)
    }
}

/// The kinds of a `number` in JSON's syntax, and its digits before and after the point.
fn measure(number: &str) -> (u16, [usize; 2]) {
    let (plain, exponent) = number.split_once(['e', 'E']).unwrap_or((number, ""));
    let (whole, fraction) = plain.trim_start_matches('-').split_once('.').unwrap_or((plain, ""));
    // A double keeps any 15 digits. It keeps more if it gives them back when it is printed to as many.
    let is_exact = (exponent.is_empty() && whole.len() + fraction.len() <= 15) || {
        let digits = [whole.trim_start_matches('-'), fraction].concat();
        let (digits, float) = (digits.trim_matches('0'), number.parse().unwrap_or(f64::NAN));
        let printed = || format!("{:.*e}", digits.len() - 1, f64::abs(float)).replace('.', "");
        digits.is_empty() || (digits.len() < 800 && printed().split('e').next() == Some(digits))
    };
    let kinds = FRACTION
        | if is_exact { 0 } else { INEXACT }
        | if exponent.is_empty() { 0 } else { UNSCALED };
    (kinds, [whole.len(), fraction.len()])
}
