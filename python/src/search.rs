//! Queries, and their hits.

use std::time::{Duration, Instant};

use extsort_mr::index::Index;
use extsort_mr::search::{Details, Hit, Query, Searcher};
use extsort_mr::{Budget, Result};
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::error::detached;
use crate::snapshot::Snapshot;
use crate::text;

/// Many queries run in rounds of about this length, between which Ctrl-C is noticed.
const ROUND: Duration = Duration::from_millis(100);

/// A query in the query language, or a field and the values that it may have.
#[derive(FromPyObject)]
enum Condition {
    Syntax(String),
    Values(String, Vec<String>),
}

/// All that a search is given, beside its queries.
#[pyclass(frozen, module = "extsort_mr._native")]
pub struct Search {
    snapshot: Py<Snapshot>,
    syntax: bool,
    filters: Vec<Query>,
    weights: Vec<(String, f32)>,
    bm25: Option<(f32, f32)>,
    cap: usize,
}

/// A hit's document number, id and score.
type Found<'py> = (u64, Bound<'py, PyAny>, f32);

#[pymethods]
impl Search {
    #[new]
    fn new(
        snapshot: Bound<'_, Snapshot>,
        syntax: bool,
        filters: Vec<Condition>,
        weights: Vec<(String, f32)>,
        bm25: (f32, f32),
        cap: usize,
    ) -> PyResult<Self> {
        let index = &snapshot.get().index;
        let filters = filters.iter().map(|condition| match condition {
            Condition::Syntax(text) => Query::parse_filter(text, index),
            Condition::Values(field, values) => Query::values(field, values, index),
        });
        let filters = filters.collect::<Result<_>>();
        let filters = filters.map_err(|error| crate::error::exception(snapshot.py(), &error, 1))?;
        // Setting them makes a table for each field.
        let bm25 = (bm25 != (Searcher::K1, Searcher::B)).then_some(bm25);
        Ok(Self { snapshot: snapshot.unbind(), syntax, filters, weights, bm25, cap })
    }

    fn count(&self, py: Python<'_>, text: &str) -> PyResult<(Answer, u64)> {
        let (query, count) = detached(py, || {
            let query = self.query(text)?;
            self.searcher()?.count(&query).map(|count| (query, count))
        })?;
        Ok((Answer { snapshot: self.snapshot.clone_ref(py), query }, count))
    }

    fn top<'py>(
        &self,
        py: Python<'py>,
        text: &str,
        k: usize,
    ) -> PyResult<(Answer, Vec<Found<'py>>)> {
        let (query, hits) = detached(py, || {
            let query = self.query(text)?;
            self.searcher()?.top(&query, k).map(|hits| (query, hits))
        })?;
        self.answer(py, query, &hits)
    }

    /// `top` for each text, on up to this many threads.
    fn top_many<'py>(
        &self,
        py: Python<'py>,
        texts: Vec<String>,
        k: usize,
        threads: usize,
    ) -> PyResult<Bound<'py, PyList>> {
        let (searcher, answers) = (detached(py, || self.searcher())?, PyList::empty(py));
        let (mut left, mut at_a_time) = (&texts[..], threads.max(1));
        while let Some(texts @ [_, ..]) = left.split_off(..at_a_time.min(left.len())) {
            let started = Instant::now();
            let (queries, hits) = detached(py, || {
                let queries =
                    texts.iter().map(|text| self.query(text)).collect::<Result<Vec<_>>>()?;
                searcher
                    .search_many(&queries, k, Details::default(), threads)
                    .map(|it| (queries, it))
            })?;
            for (query, hits) in queries.into_iter().zip(hits) {
                answers.append(self.answer(py, query, hits.iter().map(|full| &full.hit))?)?;
            }
            at_a_time = match started.elapsed() < ROUND {
                true => at_a_time.saturating_mul(2).min(128 * texts.len().min(threads)),
                false => (at_a_time / 2).max(threads),
            };
            py.check_signals()?;
        }
        Ok(answers)
    }
}

impl Search {
    fn index(&self) -> &Index {
        &self.snapshot.get().index
    }

    fn query(&self, text: &str) -> Result<Query> {
        if self.syntax {
            Query::parse(text, self.index())
        } else {
            Query::words(text, self.index())
        }
    }

    fn searcher(&self) -> Result<Searcher<'_>> {
        let mut searcher = Searcher::new(self.index()).budget(Budget::new(self.cap));
        if let Some((k1, b)) = self.bm25 {
            searcher = searcher.bm25(k1, b)?;
        }
        searcher = self.filters.iter().cloned().fold(searcher, Searcher::filter);
        self.weights.iter().try_fold(searcher, |it, (field, weight)| it.weight(field, *weight))
    }

    fn answer<'a, 'py>(
        &self,
        py: Python<'py>,
        query: Query,
        hits: impl IntoIterator<Item = &'a Hit>,
    ) -> PyResult<(Answer, Vec<Found<'py>>)> {
        let found =
            |hit: &Hit| Ok((hit.doc, text::decode(py, &hit.id, "surrogateescape")?, hit.score));
        let hits = hits.into_iter().map(found).collect::<PyResult<_>>()?;
        Ok((Answer { snapshot: self.snapshot.clone_ref(py), query }, hits))
    }
}

/// A query that has been run, from which its hits get their details when they are asked for them.
#[pyclass(frozen, module = "extsort_mr._native")]
pub struct Answer {
    #[pyo3(get)]
    snapshot: Py<Snapshot>,
    query: Query,
}

/// A match's field, line, offset and length.
type Place = (Option<String>, u64, u64, u64);

#[pymethods]
impl Answer {
    fn snippet(&self, py: Python<'_>, doc: u64) -> PyResult<Option<String>> {
        self.read(py, |searcher| Ok(searcher.snippet(&self.query, doc)?.text))
    }

    fn matches(&self, py: Python<'_>, doc: u64) -> PyResult<Option<Vec<Place>>> {
        self.read(py, |searcher| {
            let matches = searcher.matches(&self.query, doc)?.into_iter();
            Ok(matches.map(|it| (it.field, it.line, it.offset, it.length)).collect())
        })
    }
}

impl Answer {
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
