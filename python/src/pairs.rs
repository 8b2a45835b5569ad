//! The pairs that `sorted` and `map_reduce` give to the sorter.
//!
//! In a batch, a pair is the lengths of its key and value, four bytes each, and then the two.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt, PyIterator, PyList, PyTuple};

use crate::batches::Batches;
use crate::key::{self, KeyEncoder, Purpose};
use crate::table::CombinerTable;
use crate::value::{ValueCodec, take};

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

/// Gives `sink` a pair for each of `items`, whose value is the item. It stops at the first item whose
/// key is opaque, and returns that item and its key.
#[pyfunction]
pub fn sort_pairs<'py>(
    items: Bound<'py, PyIterator>,
    key: Option<&Bound<'py, PyAny>>,
    reverse: bool,
    sink: Bound<'py, PyAny>,
) -> PyResult<Option<(Bound<'py, PyAny>, Bound<'py, PyAny>)>> {
    let py = items.py();
    let (mut keys, mut values) = (KeyEncoder::new(Purpose::Sorting), ValueCodec::new(py)?);
    let (mut key_bytes, mut value_bytes, mut previous) = (Vec::new(), Vec::new(), Vec::new());
    let mut batches = Batches::new(sink);
    for item in items {
        let item = item?;
        let key = key.map_or_else(|| Ok(item.clone()), |key| key.call1((&item,)))?;
        keys.encode(&key, &mut key_bytes)?;
        if key::is_opaque(&key_bytes) {
            return batches.flush().map(|()| Some((item, key)));
        }
        // This finds most keys that cannot be compared, before any time is spent on sorting them.
        key::check_comparable(py, &previous, &key_bytes)?;
        previous.clone_from(&key_bytes);
        if reverse {
            key::invert(&mut key_bytes);
        }
        value_bytes.clear();
        values.encode(&item, &key, &mut value_bytes)?;
        put(&key_bytes, &value_bytes, &mut batches.bytes);
        batches.items += 1;
        batches.tick()?;
    }
    batches.flush().map(|()| None)
}

/// Gives `sink` the pairs that `mapper` yields for `records`. A pair's value is followed by its key as
/// an object. With a `combiner`, pairs first meet in a table of about `table_bytes`.
#[pyfunction]
pub fn map_pairs<'py>(
    records: &Bound<'py, PyAny>,
    mapper: &Bound<'py, PyAny>,
    combiner: Option<Bound<'py, PyAny>>,
    table_bytes: usize,
    sink: Bound<'py, PyAny>,
) -> PyResult<()> {
    let py = records.py();
    let mut keys = KeyEncoder::new(Purpose::Grouping);
    let mut out = MapOutput {
        values: ValueCodec::new(py)?,
        key: Vec::new(),
        value: Vec::new(),
        batches: Batches::new(sink),
        table: CombinerTable::new(table_bytes),
        add: py.import("operator")?.getattr("add")?,
    };
    for record in records.try_iter()? {
        let pairs = mapper.call1((record?,))?;
        for pair in (!pairs.is_none()).then(|| pairs.try_iter()).transpose()?.into_iter().flatten()
        {
            let (key, value) = unpack(&pair?)?;
            keys.encode(&key, &mut out.key)?;
            match &combiner {
                Some(combiner) if !key::is_opaque(&out.key) => {
                    out.combine(combiner, &key, value)?
                }
                _ => out.emit(&key, &value)?,
            }
            if out.table.is_full() {
                out.sweep_table(false)?;
            }
            out.batches.tick()?;
        }
        out.batches.items += 1;
        out.batches.tick()?;
    }
    out.sweep_table(true)?;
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
    values: ValueCodec<'py>,
    /// The bytes of the key at hand, and a buffer for those of its value.
    key: Vec<u8>,
    value: Vec<u8>,
    batches: Batches<'py>,
    table: CombinerTable<Bound<'py, PyAny>>,
    /// `operator.add`, the commonest combiner, which needs no call.
    add: Bound<'py, PyAny>,
}

impl<'py> MapOutput<'py> {
    fn emit(&mut self, key: &Bound<'py, PyAny>, value: &Bound<'py, PyAny>) -> PyResult<()> {
        self.value.clear();
        self.values.encode(value, key, &mut self.value)?;
        self.values.encode(key, key, &mut self.value)?;
        put(&self.key, &self.value, &mut self.batches.bytes);
        Ok(())
    }

    fn combine(
        &mut self,
        combiner: &Bound<'py, PyAny>,
        key: &Bound<'py, PyAny>,
        mut value: Bound<'py, PyAny>,
    ) -> PyResult<()> {
        let mut bytes = 0;
        // Numbers take no more room for being added up. Anything else may keep all that it is given.
        if !value.is_exact_instance_of::<PyInt>() && !value.is_exact_instance_of::<PyFloat>() {
            self.value.clear();
            let is_immutable = self.values.encode(&value, key, &mut self.value)?;
            bytes = EXPANSION * self.value.len();
            if !is_immutable {
                // The combiner may change its arguments, and the mapper may use its object again.
                value = self.values.decode(&mut &self.value[..], &self.key)?;
            }
        }
        if let Some(old) = self.table.get_mut(&self.key, bytes) {
            *old = if combiner.is(&self.add) {
                old.add(value)
            } else {
                combiner.call1((&*old, value))
            }?;
            return Ok(());
        }
        self.value.clear();
        self.values.encode(key, key, &mut self.value)?;
        self.table.insert(&self.key, &self.value, value, bytes);
        Ok(())
    }

    fn sweep_table(&mut self, all: bool) -> PyResult<()> {
        let no_key = self.values.py().None().into_bound(self.values.py());
        self.table.sweep(all, |key, key_object, value| {
            self.value.clear();
            self.values.encode(&value, &no_key, &mut self.value)?;
            self.value.extend(key_object);
            put(key, &self.value, &mut self.batches.bytes);
            self.batches.tick()
        })
    }
}
