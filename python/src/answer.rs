//! A query that has been run. Its total and its hits' details are read when Python asks for them.

use std::sync::OnceLock;

use extsort_mr::search::{Page, Query, Searcher, SharedFilter, Snippet};
use extsort_mr::{Budget, Result};
use pyo3::prelude::*;

use crate::error::detached;
use crate::snapshot::Snapshot;

/// How many snippets are made at once. Preparing a query for them takes longer than one does.
const SNIPPETS: usize = 10;

/// Its methods take a hit by its place in the page.
#[pyclass(frozen, module = "extsort_mr._native")]
pub struct Answer {
    #[pyo3(get)]
    snapshot: Py<Snapshot>,
    filter: Option<SharedFilter>,
    cap: usize,
    query: Query,
    total: Option<u64>,
    docs: Vec<u64>,
    /// For each [`SNIPPETS`] hits.
    snippets: Vec<OnceLock<Vec<Snippet>>>,
}

/// A match's field, line, offset and length.
type Place = (Option<String>, u64, u64, u64);

#[pymethods]
impl Answer {
    fn total(&self, py: Python<'_>) -> PyResult<u64> {
        let count = || {
            let searcher =
                Searcher::new(self.snapshot.get().intact()?).budget(Budget::new(self.cap));
            searcher.with_shared_filter(self.filter.clone()).count(&self.query)
        };
        self.total.map_or_else(|| detached(py, count), Ok)
    }

    /// The hit's number in the index.
    fn doc(&self, hit: usize) -> u64 {
        self.docs[hit]
    }

    fn snippet(&self, py: Python<'_>, hit: usize) -> PyResult<Option<&str>> {
        Ok(self.extract(py, hit)?.map(|snippet| &*snippet.text))
    }

    fn html(&self, py: Python<'_>, hit: usize) -> PyResult<Option<String>> {
        Ok(self.extract(py, hit)?.map(Snippet::html))
    }

    /// The starts and ends of the snippet's matches, in characters.
    fn snippet_matches(&self, py: Python<'_>, hit: usize) -> PyResult<Option<Vec<(usize, usize)>>> {
        Ok(self.extract(py, hit)?.map(|Snippet { text, matches, .. }| {
            let characters = |bytes: usize| text[..bytes].chars().count();
            matches.iter().map(|found| (characters(found.start), characters(found.end))).collect()
        }))
    }

    fn matches(&self, py: Python<'_>, hit: usize) -> PyResult<Option<Vec<Place>>> {
        self.read(py, |searcher| {
            let matches = searcher.matches(&self.query, self.docs[hit])?.into_iter();
            Ok(matches.map(|it| (it.field, it.line, it.offset, it.length)).collect())
        })
    }
}

impl Answer {
    pub fn new(
        snapshot: Py<Snapshot>,
        filter: Option<SharedFilter>,
        cap: usize,
        query: Query,
        page: &Page,
    ) -> Self {
        let docs = Vec::from_iter(page.hits.iter().map(|hit| hit.doc));
        let snippets = vec![OnceLock::new(); docs.len().div_ceil(SNIPPETS)];
        Answer { snapshot, filter, cap, query, total: page.total, docs, snippets }
    }

    fn extract(&self, py: Python<'_>, hit: usize) -> PyResult<Option<&Snippet>> {
        let (made, docs) = (&self.snippets[hit / SNIPPETS], &self.docs[hit - hit % SNIPPETS..]);
        if made.get().is_none() {
            let docs = &docs[..SNIPPETS.min(docs.len())];
            let snippets = self.read(py, |searcher| searcher.snippets(&self.query, docs))?;
            made.get_or_init(|| snippets.unwrap_or_default());
        }
        Ok(made.get().and_then(|snippets| snippets.get(hit % SNIPPETS)))
    }

    /// Gives `None` if the index stores no text.
    fn read<T: Send>(
        &self,
        py: Python<'_>,
        read: impl FnOnce(Searcher<'_>) -> Result<T> + Send,
    ) -> PyResult<Option<T>> {
        detached(py, || {
            let index = self.snapshot.get().intact()?;
            index.schema().stored.then(|| read(Searcher::new(index))).transpose()
        })
    }
}
