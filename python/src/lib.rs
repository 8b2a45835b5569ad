//! `extsort_mr._native`: what the Python package cannot do as well in Python.
//!
//! It searches an index, makes small changes to one, drives the library's `Sorter`, and turns objects into
//! bytes and back. All other work is done by the command, in a child process. `_native.pyi` has the signatures.

mod answer;
mod batches;
mod change;
mod decimal;
mod error;
mod filter;
mod grep;
mod instance;
mod json;
mod key;
mod pairs;
mod search;
mod shortcut;
mod snapshot;
mod sorter;
mod table;
mod text;
mod value;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use extsort_mr::cap;
    use pyo3::exceptions::PyValueError;
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::answer::Answer;
    #[pymodule_export]
    use crate::change::change;
    #[pymodule_export]
    use crate::grep::Grep;
    #[pymodule_export]
    use crate::json::json_lines;
    #[pymodule_export]
    use crate::pairs::{map_pairs, sort_pairs};
    #[pymodule_export]
    use crate::search::Search;
    #[pymodule_export]
    use crate::snapshot::Snapshot;
    #[pymodule_export]
    use crate::sorter::Sorter;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// The bytes of a cap such as `256M`, or of the default one.
    #[pyfunction]
    fn parse_cap(text: Option<&str>) -> PyResult<usize> {
        let Some(text) = text else { return Ok(cap::default()) };
        cap::parse(text).map_err(|why| PyValueError::new_err(format!("mem={text:?}: {why}")))
    }
}
