//! The pairs that `sorted` and `map_reduce` give to the sorter.
//!
//! In a batch, a pair is the lengths of its key and value, four bytes each, and then the two.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyList, PyTuple};

use crate::batches::Batches;
use crate::key::{self, KeyEncoder};
use crate::value::{ValueCodec, take};

/// About what an entry of a dict takes, with a small key and a number, while the dict grows.
const ENTRY_BYTES: usize = 256;

/// About how many times larger objects are than their encoding.
const EXPANSION: usize = 16;

/// Appends a pair to a batch.
pub fn put(key: &[u8], value: &[u8], batch: &mut Vec<u8>) {
    batch.reserve(8 + key.len() + value.len());
    batch.extend([key, value].map(|it| (it.len() as u32).to_le_bytes()).as_flattened());
    batch.extend(key);
    batch.extend(value);
}

/// Takes a pair off the front of a batch.
pub fn next<'a>(batch: &mut &'a [u8]) -> PyResult<(&'a [u8], &'a [u8])> {
    let mut length = || take(batch, 4).map(|it| u32::from_le_bytes([it[0], it[1], it[2], it[3]]));
    let (key, value) = (length()?, length()?);
    Ok((take(batch, key.into())?, take(batch, value.into())?))
}

struct Encoder<'py> {
    keys: KeyEncoder<'py>,
    values: ValueCodec<'py>,
    key: Vec<u8>,
    value: Vec<u8>,
}

impl<'py> Encoder<'py> {
    fn new(py: Python<'py>) -> PyResult<Self> {
        let (keys, values) = (KeyEncoder::new(py)?, ValueCodec::new(py)?);
        Ok(Self { keys, values, key: Vec::new(), value: Vec::new() })
    }

    /// Encodes `key` for its order, and `objects` as the value.
    fn encode(&mut self, key: &Bound<'py, PyAny>, objects: &[&Bound<'py, PyAny>]) -> PyResult<()> {
        self.key.clear();
        self.value.clear();
        self.keys.encode(key, &mut self.key)?;
        objects.iter().try_for_each(|object| self.values.encode(object, key, &mut self.value))
    }
}

/// Gives `sink` a pair for each of `items`, whose value is the item.
#[pyfunction]
pub fn sort_pairs<'py>(
    items: &Bound<'py, PyAny>,
    key: Option<&Bound<'py, PyAny>>,
    reverse: bool,
    sink: Bound<'py, PyAny>,
) -> PyResult<()> {
    let (mut encoder, mut previous) = (Encoder::new(items.py())?, Vec::new());
    let mut batches = Batches::new(sink);
    for item in items.try_iter()? {
        let item = item?;
        encoder
            .encode(&key.map_or_else(|| Ok(item.clone()), |key| key.call1((&item,)))?, &[&item])?;
        // This finds most keys that cannot be compared, before any time is spent on sorting them.
        key::check_comparable(items.py(), &previous, &encoder.key)?;
        previous.clone_from(&encoder.key);
        if reverse {
            key::invert(&mut encoder.key);
        }
        put(&encoder.key, &encoder.value, &mut batches.bytes);
        batches.items += 1;
        batches.tick()?;
    }
    batches.flush()
}

/// Gives `sink` the pairs that `mapper` yields for `records`. A value holds the key as an object too.
/// With a `combiner`, pairs first meet in a dict of about `table_bytes`.
#[pyfunction]
pub fn map_pairs<'py>(
    records: &Bound<'py, PyAny>,
    mapper: &Bound<'py, PyAny>,
    combiner: Option<Bound<'py, PyAny>>,
    table_bytes: usize,
    sink: Bound<'py, PyAny>,
) -> PyResult<()> {
    let py = records.py();
    let (encoder, batches, table) = (Encoder::new(py)?, Batches::new(sink), PyDict::new(py));
    let mut out = MapOutput { encoder, batches, table, table_bytes: 0 };
    for record in records.try_iter()? {
        let pairs = mapper.call1((record?,))?;
        for pair in (!pairs.is_none()).then(|| pairs.try_iter()).transpose()?.into_iter().flatten()
        {
            let (key, value) = unpack(&pair?)?;
            match &combiner {
                Some(combiner) => out.combine(combiner, &key, value)?,
                None => out.emit(&key, &value)?,
            }
            if out.table_bytes > table_bytes {
                out.empty_table()?;
            }
        }
        out.batches.items += 1;
        out.batches.tick()?;
    }
    out.empty_table()?;
    out.batches.flush()
}

fn unpack<'py>(pair: &Bound<'py, PyAny>) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyAny>)> {
    let tuple = pair.cast::<PyTuple>().cloned();
    match tuple.or_else(|_| pair.cast::<PyList>().map(PyListMethods::to_tuple)) {
        Ok(tuple) if tuple.len() == 2 => Ok((tuple.get_item(0)?, tuple.get_item(1)?)),
        _ => {
            let found = pair.py().import("reprlib")?.call_method1("repr", (pair,))?;
            Err(PyTypeError::new_err(format!(
                "a mapper must yield (key, value) pairs, not {found}"
            )))
        }
    }
}

struct MapOutput<'py> {
    encoder: Encoder<'py>,
    batches: Batches<'py>,
    table: Bound<'py, PyDict>,
    /// An estimate, since Python does not tell what its objects take.
    table_bytes: usize,
}

impl<'py> MapOutput<'py> {
    fn emit(&mut self, key: &Bound<'py, PyAny>, value: &Bound<'py, PyAny>) -> PyResult<()> {
        self.encoder.encode(key, &[key, value])?;
        put(&self.encoder.key, &self.encoder.value, &mut self.batches.bytes);
        self.batches.tick()
    }

    fn combine(
        &mut self,
        combiner: &Bound<'py, PyAny>,
        key: &Bound<'py, PyAny>,
        value: Bound<'py, PyAny>,
    ) -> PyResult<()> {
        let is_number = |it: &Bound<'py, PyAny>| {
            it.is_exact_instance_of::<PyInt>() || it.is_exact_instance_of::<PyFloat>()
        };
        let old = self.table.get_item(key)?;
        // Numbers take no more room for being added up. Anything else may keep all that it is given.
        if old.is_none() || !is_number(&value) {
            self.encoder.encode(key, &[&value])?;
            self.table_bytes += EXPANSION * self.encoder.value.len();
        }
        let value = match old {
            Some(old) => combiner.call1((old, value))?,
            None => {
                self.table_bytes += ENTRY_BYTES + EXPANSION * self.encoder.key.len();
                value
            }
        };
        self.table.set_item(key, value)?;
        self.batches.tick()
    }

    fn empty_table(&mut self) -> PyResult<()> {
        let empty = PyDict::new(self.table.py());
        self.table_bytes = 0;
        let table = std::mem::replace(&mut self.table, empty);
        table.iter().try_for_each(|(key, value)| self.emit(&key, &value))
    }
}
