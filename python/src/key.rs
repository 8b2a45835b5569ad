//! Keys as bytes that sort as Python compares the keys, and are equal when they are.
//!
//! ```text
//! scalar     tag, payload, END     0 and 1 in the payload are written 1 1 and 1 2
//! sequence   tag, items, END
//! dataclass  a scalar for the class, and a tuple of the fields
//! ```
//!
//! No key is the start of another, so inverting the bytes reverses the order.
//!
//! A key is *opaque* if it holds an object whose comparisons only Python can make. Equal opaque keys
//! have equal bytes, but unequal ones may too, and their order means nothing.

use std::collections::BTreeMap;
use std::rc::Rc;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{
    PyBool, PyBytes, PyFloat, PyFrozenSet, PyInt, PyList, PyString, PyTuple, PyType,
};

use crate::batches::check_limits;
use crate::shortcut::{NUMBER, Shortcut};
use crate::text;

// `_keys.py` has the tags in between.
const END: u8 = 0;
const NONE: u8 = 1;
const STR: u8 = 3;
const BYTES: u8 = 4;
const TUPLE: u8 = 5;
const LIST: u8 = 6;
const CLASS: u8 = 14;
const FROZENSET: u8 = 15;
const OPAQUE: u8 = 16;

/// Integers up to this size are floats too.
const EXACT: u64 = 1 << f64::MANTISSA_DIGITS;

/// What the bytes of keys must preserve.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Python's `<`.
    Sorting,
    /// Python's `==`, and its `<` for the types that have a tag.
    Grouping,
}

pub struct KeyEncoder<'py> {
    purpose: Purpose,
    /// Each type met that is not built in, by its address. Holding the type keeps the address its own.
    kinds: BTreeMap<usize, (Bound<'py, PyType>, Rc<Kind<'py>>)>,
    tail: Vec<u8>,
    has_met_opaque: bool,
}

/// How the keys of a type that is not built in are encoded.
enum Kind<'py> {
    /// By a function of `_keys.py`, unless there is a shortcut.
    Simplified(Bound<'py, PyAny>, Option<Shortcut<'py>>),
    /// A dataclass, with what tells it from other classes and the fields that it compares.
    Fields(Vec<u8>, Vec<Bound<'py, PyString>>),
}

/// Whether an encoded key is opaque. Its last byte is then `OPAQUE`, where others have `END`.
pub fn is_opaque(key: &[u8]) -> bool {
    key.last() == Some(&OPAQUE)
}

impl<'py> KeyEncoder<'py> {
    pub fn new(purpose: Purpose) -> Self {
        Self { purpose, kinds: BTreeMap::new(), tail: Vec::new(), has_met_opaque: false }
    }

    /// Puts the bytes of `key` in place of those in `out`.
    pub fn encode(&mut self, key: &Bound<'py, PyAny>, out: &mut Vec<u8>) -> PyResult<()> {
        out.clear();
        self.nested(key, 0, out)?;
        out.extend(std::mem::take(&mut self.has_met_opaque).then_some(OPAQUE));
        Ok(())
    }

    fn nested(&mut self, key: &Bound<'py, PyAny>, depth: usize, out: &mut Vec<u8>) -> PyResult<()> {
        check_limits(depth, out.len())?;
        if self.built_in(key, depth, out)? {
            return Ok(());
        }
        let simple = match &*self.kind(key)? {
            Kind::Fields(label, names) => {
                scalar(CLASS, label, out)?;
                out.push(TUPLE);
                names.iter().try_for_each(|it| self.nested(&key.getattr(it)?, depth + 1, out))?;
                out.push(END);
                return Ok(());
            }
            Kind::Simplified(simplifier, shortcut) => {
                if let Some(shortcut) = shortcut
                    && let Some((tag, number)) = shortcut.read(key, &mut self.tail)?
                {
                    return numeric(tag, number, &self.tail, out);
                }
                simplifier.call1((key,))?
            }
        };
        // The only subclass of tuple that a simplifier gives is `Scalar`.
        if simple.is_exact_instance_of::<PyTuple>() || !simple.is_instance_of::<PyTuple>() {
            return self.nested(&simple, depth + 1, out);
        }
        let (tag, number, tail): (u8, f64, Bound<'py, PyBytes>) = simple.extract()?;
        self.has_met_opaque |= tag == OPAQUE;
        numeric(tag, number, tail.as_bytes(), out)
    }

    fn kind(&mut self, key: &Bound<'py, PyAny>) -> PyResult<Rc<Kind<'py>>> {
        let address = key.get_type_ptr().addr();
        if let Some((_, known)) = self.kinds.get(&address) {
            return Ok(known.clone());
        }
        let (class, keys) = (key.get_type(), key.py().import("extsort_mr._keys")?);
        let question = (&class, self.purpose == Purpose::Grouping);
        let kind = Rc::new(match keys.call_method1("compared_fields", question)?.extract()? {
            // Mappers' processes must agree on a label. A sort has one encoder, so a short number will do.
            Some(names) if self.purpose == Purpose::Sorting => {
                Kind::Fields(self.kinds.len().to_string().into(), names)
            }
            Some(names) => Kind::Fields(keys.call_method1("label", (&class,))?.extract()?, names),
            None => {
                let simplifier = keys.call_method1("simplifier", question)?;
                Kind::Simplified(simplifier, Shortcut::of(&class, &keys)?)
            }
        });
        self.kinds.insert(address, (class, kind.clone()));
        Ok(kind)
    }

    /// Encodes the key if it is of a type that needs no help from Python.
    fn built_in(
        &mut self,
        key: &Bound<'py, PyAny>,
        depth: usize,
        out: &mut Vec<u8>,
    ) -> PyResult<bool> {
        if let Ok(string) = key.cast_exact::<PyString>() {
            scalar(STR, text::encode(string)?.as_bytes(), out)?;
        } else if key.is_exact_instance_of::<PyInt>() || key.is_instance_of::<PyBool>() {
            match key.extract::<i64>() {
                Ok(number) if number.unsigned_abs() <= EXACT => {
                    numeric(NUMBER, number as f64, &[], out)?
                }
                _ => return Ok(false),
            }
        } else if let Ok(number) = key.cast_exact::<PyFloat>() {
            numeric(NUMBER, number.value(), &[], out)?;
        } else if let Ok(tuple) = key.cast_exact::<PyTuple>() {
            out.push(TUPLE);
            tuple.iter().try_for_each(|item| self.nested(&item, depth + 1, out))?;
            out.push(END);
        } else if let Ok(list) = key.cast_exact::<PyList>() {
            out.push(LIST);
            list.iter().try_for_each(|item| self.nested(&item, depth + 1, out))?;
            out.push(END);
        } else if let Ok(bytes) = key.cast_exact::<PyBytes>() {
            scalar(BYTES, bytes.as_bytes(), out)?;
        } else if key.is_none() {
            scalar(NONE, &[], out)?;
        } else if let Ok(set) = key.cast_exact::<PyFrozenSet>()
            && self.purpose == Purpose::Grouping
        {
            self.frozenset(set, depth, out)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Writes the members in the order of their bytes, since equal sets may iterate differently.
    fn frozenset(
        &mut self,
        set: &Bound<'py, PyFrozenSet>,
        depth: usize,
        out: &mut Vec<u8>,
    ) -> PyResult<()> {
        out.push(FROZENSET);
        let (start, mut members) = (out.len(), Vec::new());
        for member in set {
            let from = out.len();
            self.nested(&member, depth + 1, out)?;
            members.push(from - start..out.len() - start);
        }
        let unsorted = out.split_off(start);
        members.sort_unstable_by_key(|member| &unsorted[member.clone()]);
        members.into_iter().for_each(|member| out.extend(&unsorted[member]));
        out.push(END);
        Ok(())
    }
}

/// A scalar that sorts by `number` and then by `tail`, which holds what a float is too coarse for.
fn numeric(tag: u8, number: f64, tail: &[u8], out: &mut Vec<u8>) -> PyResult<()> {
    if number.is_nan() {
        return Err(PyValueError::new_err(
            "a key cannot hold NaN, which has no place in any order",
        ));
    }
    // Counting from the middle makes the two zeros one, and leaves a round number's last bytes 0.
    let (middle, size) = (1 << 63, number.abs().to_bits());
    let rank: u64 = if number < 0.0 { middle - size } else { middle + size };
    let length = if tail.is_empty() { 8 - rank.trailing_zeros() as usize / 8 } else { 8 };
    out.push(tag);
    escape(&rank.to_be_bytes()[..length], out);
    escape(tail, out);
    out.push(END);
    Ok(())
}

fn scalar(tag: u8, payload: &[u8], out: &mut Vec<u8>) -> PyResult<()> {
    check_limits(0, out.len() + payload.len())?;
    out.push(tag);
    escape(payload, out);
    out.push(END);
    Ok(())
}

fn escape(mut payload: &[u8], out: &mut Vec<u8>) {
    while let Some(at) = memchr::memchr2(0, 1, payload) {
        out.extend(&payload[..at]);
        out.extend([1, payload[at] + 1]);
        payload = &payload[at + 1..];
    }
    out.extend(payload);
}

/// The string that is the whole of `key`.
pub fn decode_string<'py>(py: Python<'py>, key: &[u8]) -> PyResult<Bound<'py, PyAny>> {
    let (mut payload, mut utf8) = (&key[1..key.len() - 1], Vec::new());
    while let Some(at) = memchr::memchr(1, payload) {
        utf8.extend(&payload[..at]);
        utf8.push(payload[at + 1] - 1);
        payload = &payload[at + 2..];
    }
    // Most strings have no escapes, and a copy of a large one counts against the cap.
    if !utf8.is_empty() {
        utf8.extend(payload);
        payload = &utf8;
    }
    text::decode(py, payload, "surrogatepass")
}

pub fn invert(key: &mut [u8]) {
    key.iter_mut().for_each(|byte| *byte = !*byte);
}

/// Raises what the built-in `sorted` would, if Python cannot compare the two keys.
///
/// If any two keys of a list cannot be compared, then two neighbours in its sorted order cannot.
pub fn check_comparable(py: Python<'_>, a: &[u8], b: &[u8]) -> PyResult<()> {
    let (first, second) = match (a.first(), a.iter().zip(b).position(|(a, b)| a != b)) {
        (Some(&NONE), None) => (NONE, NONE),
        (_, Some(at)) => match item_start(a, at) {
            start if start < at && a[start] == CLASS => (CLASS, CLASS),
            start if start == at && a[at] != END && b[at] != END => (a[at], b[at]),
            _ => return Ok(()),
        },
        _ => return Ok(()),
    };
    let name = |tag: u8| py.import("extsort_mr._keys")?.call_method1("name", (tag,));
    let (first, second) = (name(first)?, name(second)?);
    Err(PyTypeError::new_err(format!("'<' not supported between {first} and {second} in keys")))
}

/// Where the scalar, or the tag or end of a sequence, starts that has the byte `at`.
fn item_start(key: &[u8], at: usize) -> usize {
    let (mut start, mut next) = (0, 0);
    while next <= at {
        start = next;
        next += match key[next] {
            END | TUPLE | LIST => 1,
            _ => memchr::memchr(END, &key[next..at]).map_or(key.len(), |length| length + 1),
        };
    }
    start
}
