//! Any object as bytes and back.
//!
//! A call of `pickle` costs a microsecond or more, even for a small object. So the commonest shapes are
//! written directly: scalars, tuples, and small dicts, lists and dataclasses of scalars.

use std::rc::Rc;

use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};

use crate::batches::check_limits;
use crate::instance::Attributes;
use crate::{key, text};

// An object is one of these tags, a number, and what the number counts.
/// The string that is the pair's key, which therefore is not written twice.
const THE_KEY: u8 = 0;
const STR: u8 = 1;
const BYTES: u8 = 2;
const INT: u8 = 3;
const FLOAT: u8 = 4;
/// `False`, `True` or `None`.
const CONSTANT: u8 = 5;
const TUPLE: u8 = 6;
const LIST: u8 = 7;
const DICT: u8 = 8;
/// A class, and the arguments that make the object.
const CALL: u8 = 9;
/// The description of a dataclass's `Attributes`, and their values.
const INSTANCE: u8 = 10;
const PICKLE: u8 = 11;
/// The pickle of a class or a time zone, which many objects have in common.
const SHARED: u8 = 12;
/// One of the `STANDARD` classes of `_shapes.py`.
const STANDARD: u8 = 13;

/// Deeper tuples and longer containers are pickled, which writes a repeated member only once.
const DIRECT_DEPTH: usize = 2;
const DIRECT_LENGTH: usize = 32;

/// How many classes and time zones are remembered.
const MOST_SHARED: usize = 32;

/// How the objects of a type are written. `_shapes.py` decides, and has the same numbers.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Pickled,
    Shared,
    /// A `datetime.timezone`. Parsing makes a new one for each time, though few differ.
    FixedOffset,
    NamedTuple,
    Instance,
    /// A time or a Decimal, with its class's place in `STANDARD`.
    Standard(u64),
}

pub struct ValueCodec<'py> {
    dumps: Bound<'py, PyAny>,
    loads: Bound<'py, PyAny>,
    /// The number of each type's `Shape`.
    shapes: Bound<'py, PyDict>,
    /// Classes and time zones, with their pickles.
    shared: Vec<(Bound<'py, PyAny>, Bound<'py, PyBytes>)>,
    /// The first `datetime.timezone` that was met with each offset and name.
    zones: Bound<'py, PyDict>,
    /// Those of the dataclasses that were met.
    attributes: Vec<Rc<Attributes<'py>>>,
    /// `STANDARD`, once it is needed. Importing its classes is slow.
    standard: Option<Bound<'py, PyTuple>>,
}

impl<'py> ValueCodec<'py> {
    pub fn new(py: Python<'py>) -> PyResult<Self> {
        let pickle = py.import("pickle")?;
        let (dumps, loads) = (pickle.getattr("dumps")?, pickle.getattr("loads")?);
        let (shapes, zones) = (PyDict::new(py), PyDict::new(py));
        let (shared, attributes) = (Vec::new(), Vec::new());
        Ok(Self { dumps, loads, shapes, shared, zones, attributes, standard: None })
    }

    pub fn py(&self) -> Python<'py> {
        self.dumps.py()
    }

    /// Appends `value`, which is part of a pair with this `key`. Says whether it is known to be immutable.
    pub fn encode(
        &mut self,
        value: &Bound<'py, PyAny>,
        key: &Bound<'py, PyAny>,
        out: &mut Vec<u8>,
    ) -> PyResult<bool> {
        if value.is(key) && key.is_exact_instance_of::<PyString>() {
            put(THE_KEY, 0, out);
            return Ok(true);
        }
        self.nested(value, 0, out)
    }

    fn nested(
        &mut self,
        value: &Bound<'py, PyAny>,
        depth: usize,
        out: &mut Vec<u8>,
    ) -> PyResult<bool> {
        if let Ok(tuple) = value.cast_exact::<PyTuple>()
            && depth < DIRECT_DEPTH
        {
            put(TUPLE, tuple.len() as u64, out);
            return tuple
                .iter()
                .try_fold(true, |all, it| Ok(all & self.nested(&it, depth + 1, out)?));
        }
        let start = out.len();
        if self.flat(value, out)? {
            return Ok(false);
        }
        out.truncate(start);
        if self.scalar(value, out)? {
            return Ok(true);
        }
        out.truncate(start);
        put_bytes(PICKLE, self.pickle(value)?.as_bytes(), out).map(|()| false)
    }

    /// Writes a small container of scalars. If `value` is none, what it has written must be dropped.
    fn flat(&mut self, value: &Bound<'py, PyAny>, out: &mut Vec<u8>) -> PyResult<bool> {
        if is_built_in_scalar(value) {
            Ok(false)
        } else if let Ok(dict) = value.cast_exact::<PyDict>() {
            put(DICT, dict.len() as u64, out);
            // A copy, since pickling a time zone runs code that could change the dict.
            Ok(dict.len() <= DIRECT_LENGTH
                && self.scalars(dict.copy()?.iter().flat_map(<[_; 2]>::from), out)?)
        } else if let Ok(list) = value.cast_exact::<PyList>() {
            put(LIST, list.len() as u64, out);
            Ok(list.len() <= DIRECT_LENGTH && self.scalars(list.to_tuple(), out)?)
        } else {
            match self.shape(value)? {
                Shape::NamedTuple => {
                    let fields = value.cast::<PyTuple>()?;
                    put(CALL, fields.len() as u64, out);
                    self.put_shared(&value.get_type(), out)?;
                    self.scalars(fields, out)
                }
                Shape::Instance => self.instance(value, out),
                _ => Ok(false),
            }
        }
    }

    fn instance(&mut self, value: &Bound<'py, PyAny>, out: &mut Vec<u8>) -> PyResult<bool> {
        let attributes = match self.attributes.iter().find(|it| it.are_for(value)) {
            Some(known) => known.clone(),
            None if self.attributes.len() == MOST_SHARED => return Ok(false),
            None => match Attributes::of(value)? {
                Some(found) => self.attributes.push_mut(Rc::new(found)).clone(),
                None => {
                    // From now on, the type has the first shape, which is `Pickled`.
                    return self.shapes.set_item(value.get_type(), 0).map(|()| false);
                }
            },
        };
        let Some(values) = attributes.values(value)? else { return Ok(false) };
        put(INSTANCE, 0, out);
        self.put_shared(&attributes.description, out)?;
        self.scalars(values, out)
    }

    fn scalars(
        &mut self,
        values: impl IntoIterator<Item = Bound<'py, PyAny>>,
        out: &mut Vec<u8>,
    ) -> PyResult<bool> {
        values.into_iter().try_fold(true, |all, value| Ok(all && self.scalar(&value, out)?))
    }

    /// Writes a scalar. If `value` is none, what it has written must be dropped.
    fn scalar(&mut self, value: &Bound<'py, PyAny>, out: &mut Vec<u8>) -> PyResult<bool> {
        if let Ok(string) = value.cast_exact::<PyString>() {
            put_bytes(STR, text::encode(string)?.as_bytes(), out)?;
        } else if value.is_exact_instance_of::<PyInt>() {
            let Ok(number) = value.extract::<i64>() else { return Ok(false) };
            // Zigzag, so that a small negative number is short too.
            put(INT, ((number << 1) ^ (number >> 63)) as u64, out);
        } else if let Ok(number) = value.cast_exact::<PyFloat>() {
            put(FLOAT, number.value().to_bits().swap_bytes(), out);
        } else if let Ok(bytes) = value.cast_exact::<PyBytes>() {
            put_bytes(BYTES, bytes.as_bytes(), out)?;
        } else if let Ok(truth) = value.cast::<PyBool>() {
            put(CONSTANT, truth.is_true().into(), out);
        } else if value.is_none() {
            put(CONSTANT, 2, out);
        } else {
            match self.shape(value)? {
                Shape::Shared => self.put_shared(value, out)?,
                Shape::FixedOffset => self.put_zone(value, out)?,
                Shape::Standard(class) => {
                    let py = self.py();
                    // Only protocols from 4 on keep the `fold` of the first two classes.
                    let reduced = match class {
                        0 | 1 => value.call_method1(intern!(py, "__reduce_ex__"), (5,))?,
                        _ => value.call_method0(intern!(py, "__reduce__"))?,
                    };
                    let arguments =
                        reduced.cast::<PyTuple>()?.get_item(1)?.cast_into::<PyTuple>()?;
                    put(CALL, arguments.len() as u64, out);
                    put(STANDARD, class, out);
                    return self.scalars(arguments, out);
                }
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    fn put_zone(&mut self, zone: &Bound<'py, PyAny>, out: &mut Vec<u8>) -> PyResult<()> {
        if self.shared.iter().any(|(known, _)| known.is(zone)) {
            return self.put_shared(zone, out);
        }
        // Zones that differ only in their names are equal, so they cannot be the keys themselves.
        let arguments = zone.call_method0(intern!(self.py(), "__getinitargs__"))?;
        let first = self.zones.get_item(&arguments)?;
        if first.is_none() && self.zones.len() < MOST_SHARED {
            self.zones.set_item(arguments, zone)?;
        }
        self.put_shared(first.as_ref().unwrap_or(zone), out)
    }

    fn shape(&self, value: &Bound<'py, PyAny>) -> PyResult<Shape> {
        use Shape::*;
        let kind = value.get_type();
        let number = match self.shapes.get_item(&kind)? {
            Some(known) => known,
            None => {
                let found = self.py().import("extsort_mr._shapes")?.call_method1("of", (&kind,))?;
                self.shapes.set_item(kind, &found).map(|()| found)?
            }
        };
        let (simple, number) =
            ([Pickled, Shared, FixedOffset, NamedTuple, Instance], number.extract()?);
        Ok(simple
            .get::<usize>(number)
            .copied()
            .unwrap_or_else(|| Standard((number - simple.len()) as u64)))
    }

    fn pickle(&self, value: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(self.dumps.call1((value, -1))?.cast_into()?)
    }

    fn put_shared(&mut self, object: &Bound<'py, PyAny>, out: &mut Vec<u8>) -> PyResult<()> {
        let pickled = match self.shared.iter().find(|(known, _)| known.is(object)) {
            Some((_, pickled)) => pickled,
            None => &self.remember(object.clone(), self.pickle(object)?).1,
        };
        put_bytes(SHARED, pickled.as_bytes(), out)
    }

    fn load_shared(&mut self, pickled: &[u8]) -> PyResult<Bound<'py, PyAny>> {
        if let Some((object, _)) = self.shared.iter().find(|(_, it)| it.as_bytes() == pickled) {
            return Ok(object.clone());
        }
        let pickled = PyBytes::new(self.py(), pickled);
        Ok(self.remember(self.loads.call1((&pickled,))?, pickled).0.clone())
    }

    fn remember(
        &mut self,
        object: Bound<'py, PyAny>,
        pickled: Bound<'py, PyBytes>,
    ) -> &(Bound<'py, PyAny>, Bound<'py, PyBytes>) {
        self.shared.truncate(MOST_SHARED - 1);
        self.shared.push_mut((object, pickled))
    }

    /// Takes one object off the front of `bytes`, which belong to a pair with this `key`.
    pub fn decode(&mut self, bytes: &mut &[u8], key: &[u8]) -> PyResult<Bound<'py, PyAny>> {
        let (py, tag, number) = (self.py(), take(bytes, 1)?[0], take_number(bytes)?);
        Ok(match tag {
            THE_KEY => key::decode_string(py, key)?,
            STR => text::decode(py, take(bytes, number)?, "surrogatepass")?,
            BYTES => PyBytes::new(py, take(bytes, number)?).into_any(),
            INT => PyInt::new(py, (number >> 1) as i64 ^ -((number & 1) as i64)).into_any(),
            FLOAT => PyFloat::new(py, f64::from_bits(number.swap_bytes())).into_any(),
            CONSTANT => (number < 2).then_some(number == 1).into_pyobject(py)?,
            TUPLE => PyTuple::new(py, self.decode_many(number, bytes)?)?.into_any(),
            LIST => PyList::new(py, self.decode_many(number, bytes)?)?.into_any(),
            DICT => {
                let dict = PyDict::new(py);
                for _ in 0..number {
                    dict.set_item(self.decode(bytes, key)?, self.decode(bytes, key)?)?;
                }
                dict.into_any()
            }
            CALL => {
                let class = self.decode(bytes, key)?;
                class.call1(PyTuple::new(py, self.decode_many(number, bytes)?)?)?
            }
            INSTANCE => {
                let description = self.decode(bytes, key)?;
                self.described(description)?.build(|| self.decode(bytes, key))?
            }
            STANDARD => match &self.standard {
                Some(classes) => classes,
                None => {
                    let classes = py.import("extsort_mr._shapes")?.getattr("STANDARD")?;
                    self.standard.insert(classes.cast_into()?)
                }
            }
            .get_item(number as usize)?,
            SHARED => self.load_shared(take(bytes, number)?)?,
            _ => self.loads.call1((PyBytes::new(py, take(bytes, number)?),))?,
        })
    }

    fn described(&mut self, description: Bound<'py, PyAny>) -> PyResult<Rc<Attributes<'py>>> {
        if let Some(known) = self.attributes.iter().find(|it| it.description.is(&description)) {
            return Ok(known.clone());
        }
        self.attributes.truncate(MOST_SHARED - 1);
        Ok(self.attributes.push_mut(Rc::new(Attributes::new(description)?)).clone())
    }

    /// Decodes the members of a container, none of which is `THE_KEY`.
    fn decode_many(&mut self, count: u64, bytes: &mut &[u8]) -> PyResult<Vec<Bound<'py, PyAny>>> {
        (0..count).map(|_| self.decode(bytes, &[])).collect()
    }
}

fn is_built_in_scalar(value: &Bound<'_, PyAny>) -> bool {
    value.is_exact_instance_of::<PyString>()
        || value.is_exact_instance_of::<PyInt>()
        || value.is_exact_instance_of::<PyFloat>()
        || value.is_none()
}

/// A tag, and a number in groups of seven bits from the lowest.
fn put(tag: u8, mut number: u64, out: &mut Vec<u8>) {
    out.push(tag);
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

fn put_bytes(tag: u8, bytes: &[u8], out: &mut Vec<u8>) -> PyResult<()> {
    check_limits(0, out.len() + bytes.len())?;
    put(tag, bytes.len() as u64, out);
    out.extend(bytes);
    Ok(())
}

fn take_number(bytes: &mut &[u8]) -> PyResult<u64> {
    let length = bytes.iter().take_while(|byte| **byte >= 0x80).count() + 1;
    let groups = take(bytes, length as u64)?.iter().rev();
    Ok(groups.fold(0, |number, group| number << 7 | u64::from(group & 0x7f)))
}

pub fn take<'a>(bytes: &mut &'a [u8], length: u64) -> PyResult<&'a [u8]> {
    bytes.split_off(..length as usize).ok_or_else(|| PyValueError::new_err("a batch is cut short"))
}
