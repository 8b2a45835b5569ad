//! Turns Python's conditions into a filter.

use std::sync::Mutex;

use extsort_mr::Result;
use extsort_mr::index::Index;
use extsort_mr::search::{Query, Searcher, SharedFilter};
use pyo3::prelude::*;
use pyo3::types::PyList;

/// A query in the query language, or a field and the values that it may have.
#[derive(FromPyObject)]
pub enum Condition {
    Syntax(String),
    Values(String, Vec<String>),
}

impl Condition {
    pub fn query(&self, index: &Index) -> Result<Query> {
        match self {
            Condition::Syntax(text) => Query::parse_filter(text, index),
            Condition::Values(field, values) => Query::values(field, values, index),
        }
    }
}

/// A snapshot's latest filter, with the conditions that it was made of. A program tends to give
/// the same one again, such as the thousands of documents that a user may see.
#[derive(Default)]
pub struct LatestFilter(Mutex<Option<(Py<PyList>, SharedFilter)>>);

impl LatestFilter {
    pub fn get(
        &self,
        conditions: &Bound<'_, PyList>,
        index: &Index,
    ) -> PyResult<Option<SharedFilter>> {
        let py = conditions.py();
        if conditions.is_empty() {
            return Ok(None);
        }
        // The lock is never waited for: it may have been held by another thread at a fork.
        if let Ok(latest) = self.0.try_lock()
            && let Some((known, filter)) = &*latest
            && conditions.eq(known)?
        {
            return Ok(Some(filter.clone()));
        }
        let parsed: Vec<Condition> = conditions.extract()?;
        let queries = parsed.iter().map(|it| it.query(index)).collect::<Result<Vec<_>>>();
        let queries = queries.map_err(|error| crate::error::exception(py, &error, 1))?;
        let filter =
            queries.into_iter().fold(Searcher::new(index), Searcher::filter).shared_filter();
        if let Ok(mut latest) = self.0.try_lock() {
            *latest = filter.clone().map(|filter| (conditions.clone().unbind(), filter));
        }
        Ok(filter)
    }
}
