//! Runs queries for Python's `Index`.

use std::time::{Duration, Instant};

use extsort_mr::index::{FieldKind, Index};
use extsort_mr::search::{FacetCount, Page, PageOptions, Plain, Query, Searcher, SharedFilter};
use extsort_mr::{Budget, Result};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyList};

use crate::answer::Answer;
use crate::error::detached;
use crate::snapshot::Snapshot;
use crate::text;

/// Many queries run in rounds of about this length, between which Ctrl-C is noticed.
const ROUND: Duration = Duration::from_millis(100);

/// `k`, the offset, the sort, the field to collapse by and the facets.
type Layout = (usize, usize, Vec<String>, Option<String>, Vec<String>);

fn page_options((k, offset, sort, collapse, facets): Layout) -> PageOptions {
    let mut options = PageOptions::default();
    (options.k, options.offset, options.sort) = (k, offset, sort);
    (options.collapse, options.facets) = (collapse, facets);
    options
}

/// All that a search is given, beside its queries and the layout of its page.
#[pyclass(frozen, module = "extsort_mr._native")]
pub struct Search {
    snapshot: Py<Snapshot>,
    /// `None` for the query language.
    plain: Option<Plain>,
    filter: Option<SharedFilter>,
    weights: Vec<(String, f32)>,
    bm25: Option<(f32, f32)>,
    cap: usize,
}

/// The answer, each hit's id and score, and the facets.
type Found<'py> = (Answer, Vec<(Bound<'py, PyAny>, f32)>, Bound<'py, PyDict>);

#[pymethods]
impl Search {
    #[new]
    fn new(
        snapshot: Bound<'_, Snapshot>,
        plain: Option<(bool, bool, bool)>,
        conditions: Bound<'_, PyList>,
        weights: Vec<(String, f32)>,
        bm25: (f32, f32),
        cap: usize,
    ) -> PyResult<Self> {
        let filter = snapshot.get().latest_filter.get(&conditions, &snapshot.get().index)?;
        let plain = plain.map(|given| {
            let mut plain = Plain::default();
            (plain.all, plain.prefix, plain.typos) = given;
            plain
        });
        // Setting them makes a table for each field.
        let bm25 = (bm25 != (Searcher::K1, Searcher::B)).then_some(bm25);
        Ok(Self { snapshot: snapshot.unbind(), plain, filter, weights, bm25, cap })
    }

    fn count(&self, py: Python<'_>, text: &str) -> PyResult<u64> {
        detached(py, || self.searcher()?.count(&self.query(text)?))
    }

    fn page<'py>(this: &Bound<'py, Self>, text: &str, layout: Layout) -> PyResult<Found<'py>> {
        let search = this.get();
        let (query, page) = detached(this.py(), || search.run(search.query(text)?, layout))?;
        found(this, query, page)
    }

    /// `page` for the documents like the one with this id, if there is one.
    fn like<'py>(
        this: &Bound<'py, Self>,
        id: &[u8],
        layout: Layout,
    ) -> PyResult<Option<Found<'py>>> {
        let search = this.get();
        let answer = detached(this.py(), || {
            Query::like(id, search.index())?.map(|query| search.run(query, layout)).transpose()
        })?;
        answer.map(|(query, page)| found(this, query, page)).transpose()
    }

    /// `page` for each text, on up to this many threads.
    fn pages<'py>(
        this: &Bound<'py, Self>,
        texts: Vec<String>,
        layout: Layout,
        threads: usize,
    ) -> PyResult<Bound<'py, PyList>> {
        let (py, search, options) = (this.py(), this.get(), page_options(layout));
        let (searcher, answers) = (detached(py, || search.searcher())?, PyList::empty(py));
        let (mut left, mut at_a_time) = (&texts[..], threads.max(1));
        while let Some(texts @ [_, ..]) = left.split_off(..at_a_time.min(left.len())) {
            let started = Instant::now();
            let (queries, pages) = detached(py, || {
                let queries =
                    texts.iter().map(|text| search.query(text)).collect::<Result<Vec<_>>>()?;
                searcher.pages(&queries, &options, threads).map(|pages| (queries, pages))
            })?;
            for (query, page) in queries.into_iter().zip(pages) {
                answers.append(found(this, query, page)?)?;
            }
            at_a_time = match started.elapsed() < ROUND {
                true => at_a_time.saturating_mul(2).min(128 * texts.len().min(threads)),
                false => (at_a_time / 2).max(threads),
            };
            py.check_signals()?;
        }
        Ok(answers)
    }

    fn suggest<'py>(
        &self,
        py: Python<'py>,
        prefix: &str,
        k: usize,
        field: Option<&str>,
    ) -> PyResult<Vec<(Bound<'py, PyAny>, u64)>> {
        let suggestions = detached(py, || self.searcher()?.suggest(prefix, k, field))?.into_iter();
        suggestions
            .map(|it| Ok((text::decode(py, &it.word, "surrogateescape")?, it.documents)))
            .collect()
    }
}

impl Search {
    fn index(&self) -> &Index {
        &self.snapshot.get().index
    }

    fn query(&self, text: &str) -> Result<Query> {
        match self.plain {
            Some(plain) => Query::plain(text, plain, self.index()),
            None => Query::parse(text, self.index()),
        }
    }

    fn run(&self, query: Query, layout: Layout) -> Result<(Query, Page)> {
        self.searcher()?.page(&query, &page_options(layout)).map(|page| (query, page))
    }

    fn searcher(&self) -> Result<Searcher<'_>> {
        let searcher = Searcher::new(self.index()).budget(Budget::new(self.cap));
        let mut searcher = searcher.with_shared_filter(self.filter.clone());
        if let Some((k1, b)) = self.bm25 {
            searcher = searcher.bm25(k1, b)?;
        }
        self.weights.iter().try_fold(searcher, |it, (field, weight)| it.weight(field, *weight))
    }
}

fn found<'py>(search: &Bound<'py, Search>, query: Query, page: Page) -> PyResult<Found<'py>> {
    let (py, search) = (search.py(), search.get());
    let (schema, facets) = (search.index().schema(), PyDict::new(py));
    for (field, counts) in &page.facets {
        let is_number =
            schema.field(field).is_some_and(|at| schema.fields[at].kind == FieldKind::Number);
        let values = PyDict::new(py);
        for FacetCount { value, count, .. } in counts {
            let text = text::decode(py, value, "surrogateescape")?;
            let is_integer = value.iter().all(|&byte| byte.is_ascii_digit() || byte == b'-');
            let value = match (is_number, is_integer) {
                (false, _) => text,
                (true, true) => py.get_type::<PyInt>().call1((text,))?,
                (true, false) => py.get_type::<PyFloat>().call1((text,))?,
            };
            values.set_item(value, count)?;
        }
        facets.set_item(field, values)?;
    }
    let hits =
        page.hits.iter().map(|hit| Ok((text::decode(py, &hit.id, "surrogateescape")?, hit.score)));
    let hits = hits.collect::<PyResult<_>>()?;
    let answer =
        Answer::new(search.snapshot.clone_ref(py), search.filter.clone(), search.cap, query, &page);
    Ok((answer, hits, facets))
}
