//! A dataclass's instance as the values of its attributes, and back.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple};
use pyo3::{ffi, intern};

/// A class, and the attributes that its instances usually have.
pub struct Attributes<'py> {
    /// `(class, has_dict, names)`, whose pickle is written with each instance.
    pub description: Bound<'py, PyAny>,
    class: Bound<'py, PyAny>,
    has_dict: bool,
    names: Vec<Bound<'py, PyString>>,
    /// The class's `__new__`, and its arguments.
    new: (Bound<'py, PyAny>, Bound<'py, PyTuple>),
}

impl<'py> Attributes<'py> {
    /// Those of this instance, unless it must be pickled.
    pub fn of(instance: &Bound<'py, PyAny>) -> PyResult<Option<Self>> {
        let py = instance.py();
        let found = py.import("extsort_mr._shapes")?.call_method1("attributes", (instance,))?;
        let found: Option<(bool, Bound<'py, PyAny>)> = found.extract()?;
        let Some((has_dict, names)) = found else { return Ok(None) };
        Self::new((instance.get_type(), has_dict, names).into_pyobject(py)?.into_any()).map(Some)
    }

    pub fn new(description: Bound<'py, PyAny>) -> PyResult<Self> {
        let py = description.py();
        let (class, has_dict, names): (Bound<'py, PyAny>, bool, Vec<String>) =
            description.extract()?;
        let names = names.iter().map(|name| PyString::intern(py, name)).collect();
        let new = (class.getattr("__new__")?, PyTuple::new(py, [&class])?);
        Ok(Self { description, class, has_dict, names, new })
    }

    pub fn are_for(&self, instance: &Bound<'py, PyAny>) -> bool {
        self.class.as_ptr() == instance.get_type_ptr().cast()
    }

    /// The attributes' values, unless this instance has other attributes.
    pub fn values(&self, instance: &Bound<'py, PyAny>) -> PyResult<Option<Vec<Bound<'py, PyAny>>>> {
        if !self.has_dict {
            return self.names.iter().map(|name| instance.getattr_opt(name)).collect();
        }
        let dict = instance.getattr(intern!(instance.py(), "__dict__"))?.cast_into::<PyDict>()?;
        if dict.len() != self.names.len() {
            return Ok(None);
        }
        let entries = dict.iter().zip(&self.names);
        Ok(entries.map(|((found, value), name)| found.is(name).then_some(value)).collect())
    }

    /// A new instance, whose attributes get what `next_value` gives.
    pub fn build(
        &self,
        mut next_value: impl FnMut() -> PyResult<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let instance = self.new.0.call1(&self.new.1)?;
        for name in &self.names {
            let value = next_value()?;
            // This is `object.__setattr__`, which a frozen class cannot refuse.
            // SAFETY: the three objects are alive, and the thread is attached to the interpreter.
            let status = unsafe {
                ffi::PyObject_GenericSetAttr(instance.as_ptr(), name.as_ptr(), value.as_ptr())
            };
            if status != 0 {
                return Err(PyErr::fetch(instance.py()));
            }
        }
        Ok(instance)
    }
}
