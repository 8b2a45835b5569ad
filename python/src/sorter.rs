//! The library's sorter, for batches of pairs.

use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use extsort_mr::sort::{self, Sorted};
use extsort_mr::{Error, Result};
use pyo3::exceptions::{PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyList};

use crate::error::exception;
use crate::value::ValueCodec;
use crate::{key, pairs};

/// The sorter has this part of the cap. The rest is for code, batches, a combiner's table, and the
/// copies of a large item on its way in or out.
const CAP_DIVISOR: usize = 2;

/// Pairs are read this much at a time. As objects they are many times larger.
const READ_BYTES: usize = 32 << 10;

/// Up to this many bytes are sorted in less time than it takes to start a thread.
const FEW_BYTES: usize = 32 << 10;

/// Work on a thread of its own. The caller can go on reading its input, and can give up waiting at
/// Ctrl-C: the thread then drops its result, and scratch files have no names.
struct Task<T>(Mutex<Receiver<Result<T>>>);

impl<T: Send + 'static> Task<T> {
    fn start(work: impl FnOnce() -> Result<T> + Send + 'static) -> PyResult<Self> {
        let (sender, receiver) = mpsc::channel();
        thread::Builder::new().spawn(move || drop(sender.send(work())))?;
        Ok(Self(Mutex::new(receiver)))
    }

    fn done(result: Result<T>) -> Self {
        let (sender, receiver) = mpsc::channel();
        drop(sender.send(result));
        Self(Mutex::new(receiver))
    }

    fn wait(self, py: Python<'_>) -> PyResult<T> {
        let poll =
            || self.0.lock().expect("no other owner").recv_timeout(Duration::from_millis(50));
        loop {
            match py.detach(poll) {
                Ok(result) => return result.map_err(|error| exception(py, &error, CAP_DIVISOR)),
                Err(RecvTimeoutError::Timeout) => py.check_signals()?,
                Err(_) => return Err(PyRuntimeError::new_err("the sorter has panicked")),
            }
        }
    }
}

/// Takes batches until `finish`, and then gives the pairs in order, stably.
#[pyclass(module = "extsort_mr._native")]
pub struct Sorter {
    filling: Option<Task<sort::Sorter>>,
    sorted: Option<Mutex<Sorted>>,
    pushed_bytes: usize,
    /// The key of the last pair that was read.
    previous: Vec<u8>,
    /// How many groups have begun, and the key of the last as an object.
    groups: u64,
    group_key: Py<PyAny>,
}

#[pymethods]
impl Sorter {
    #[new]
    fn new(py: Python<'_>, cap: usize, tmp: Vec<PathBuf>, compress: bool) -> PyResult<Self> {
        let builder =
            sort::Sorter::builder().memory(cap / CAP_DIVISOR).tmp_dirs(tmp).compress(compress);
        // An item is copied more often on its way in than out, so the buffer leaves some room.
        let builder = builder.limits(cap / 4, usize::MAX);
        // There is no thread yet, since mappers' processes are still to be forked.
        let sorter = builder.build().map_err(|error| exception(py, &error, CAP_DIVISOR))?;
        Ok(Self {
            filling: Some(Task::done(Ok(sorter))),
            sorted: None,
            pushed_bytes: 0,
            previous: Vec::new(),
            groups: 0,
            group_key: py.None(),
        })
    }

    fn push(&mut self, py: Python<'_>, batch: PyBackedBytes) -> PyResult<()> {
        let mut sorter = self.filling.take().ok_or_else(closed)?.wait(py)?;
        self.pushed_bytes += batch.len();
        self.filling = Some(self.start(move || {
            let mut batch = &batch[..];
            while !batch.is_empty() {
                let (key, value) = pairs::next(&mut batch).map_err(Error::job)?;
                sorter.push(key, value)?;
            }
            Ok(sorter)
        })?);
        Ok(())
    }

    fn finish(&mut self, py: Python<'_>) -> PyResult<()> {
        let sorter = self.filling.take().ok_or_else(closed)?.wait(py)?;
        self.sorted = Some(Mutex::new(self.start(|| sorter.finish())?.wait(py)?));
        Ok(())
    }

    /// The next items of `sort_pairs`, or none at the end.
    fn items<'py>(&mut self, py: Python<'py>, reverse: bool) -> PyResult<Bound<'py, PyList>> {
        let (batch, mut codec, items) =
            (self.read(py, reverse)?, ValueCodec::new(py)?, PyList::empty(py));
        let mut batch = &batch[..];
        while !batch.is_empty() {
            let (key, mut value) = pairs::next(&mut batch)?;
            key::check_comparable(py, &self.previous, key)?;
            key.clone_into(&mut self.previous);
            items.append(codec.decode(&mut value, key)?)?;
        }
        Ok(items)
    }

    /// The next pairs of `map_pairs` as `(group's number, key, values)`, or `None` at the end. The last
    /// group may go on in the next call.
    ///
    /// Unequal opaque keys can have the same bytes. The first of them has the group, and the pairs of
    /// the others go to `postpone(batch)`, to be grouped in another round.
    fn groups<'py>(
        &mut self,
        py: Python<'py>,
        postpone: &Bound<'py, PyAny>,
    ) -> PyResult<Option<Bound<'py, PyList>>> {
        let (batch, mut codec) = (self.read(py, false)?, ValueCodec::new(py)?);
        let (groups, mut values, mut postponed) =
            (PyList::empty(py), PyList::empty(py), Vec::new());
        let mut left = &batch[..];
        while !left.is_empty() {
            let (key, both) = pairs::next(&mut left)?;
            let mut key_object = both;
            let value = codec.decode(&mut key_object, key)?;
            let mut decode_key = || codec.decode(&mut { key_object }, key);
            let is_new = key != self.previous;
            if is_new {
                key.clone_into(&mut self.previous);
                (self.groups, self.group_key) = (self.groups + 1, decode_key()?.unbind());
            }
            if key::is_opaque(key) && !decode_key()?.eq(&self.group_key)? {
                if is_new {
                    return Err(unequal_copies(self.group_key.bind(py)));
                }
                pairs::put(key, both, &mut postponed);
                continue;
            }
            if is_new || groups.is_empty() {
                values = PyList::empty(py);
                groups.append((self.groups, &self.group_key, &values))?;
            }
            values.append(value)?;
        }
        if !postponed.is_empty() {
            postpone.call1((PyBytes::new(py, &postponed),))?;
        }
        Ok((!batch.is_empty()).then_some(groups))
    }

    /// Gives back the memory and the scratch space.
    fn close(&mut self, py: Python<'_>) {
        let held = (self.filling.take(), self.sorted.take());
        py.detach(|| drop(held));
    }
}

impl Sorter {
    fn start<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> PyResult<Task<T>> {
        if self.pushed_bytes <= FEW_BYTES { Ok(Task::done(work())) } else { Task::start(work) }
    }

    /// The next pairs, with keys as they were before they were `inverted`.
    fn read(&mut self, py: Python<'_>, inverted: bool) -> PyResult<Vec<u8>> {
        py.check_signals()?;
        let sorted = self.sorted.as_mut().and_then(|it| it.get_mut().ok()).ok_or_else(closed)?;
        let read = || {
            let mut batch = Vec::new();
            while batch.len() < READ_BYTES
                && let Some((key, value)) = sorted.next()?
            {
                pairs::put(key, value, &mut batch);
                if inverted {
                    let end = batch.len() - value.len();
                    key::invert(&mut batch[end - key.len()..end]);
                }
            }
            Ok(batch)
        };
        py.detach(read).map_err(|error| exception(py, &error, CAP_DIVISOR))
    }
}

fn unequal_copies(key: &Bound<'_, PyAny>) -> PyErr {
    PyTypeError::new_err(format!(
        "keys are copied by pickle, and two copies of a {} are not equal; define its __eq__ and __hash__",
        key.get_type()
    ))
}

fn closed() -> PyErr {
    PyValueError::new_err("the sorter is closed")
}
