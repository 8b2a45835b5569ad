//! Running one query over all of an index's segments.

use std::cmp::max_by_key;
use std::sync::{Arc, LazyLock, OnceLock};

use xxhash_rust::xxh3::xxh3_64;

use super::bm25::Bm25;
use super::collectors::{Batch, Collector, Count, Hit, Needs, TopHits};
use super::filter::Filter;
use super::pipeline;
use super::plan::{GroupPlan, Plan, Planner, df};
use super::query::{Clauses, Query, field_of};
use super::scan::Scan;
use super::scorer;
use super::words::Suggestion;
use crate::index::segment::Segment;
use crate::index::{Detail, FieldKind, Index};
use crate::syntax::MAX_BOOST;
use crate::{Budget, Error, ErrorKind, Reservation, Result};

const RESERVATION: &str = "answering this query";

/// Runs queries on an index. It is cheap to make and to clone, and threads can share one.
#[derive(Clone, Debug)]
pub struct Searcher<'a> {
    pub(super) index: &'a Index,
    pub(super) budget: Budget,
    /// What the caller may take beside a query under a larger cap. A refusal allows for it.
    pub(super) overhead: usize,
    /// For each text field.
    fields: Vec<Bm25>,
    filter: Option<Arc<Filter>>,
    /// The length of the longest id and of them all, once a refusal has needed them.
    id_bytes: Arc<OnceLock<(usize, usize)>>,
}

/// A searcher's filter, which can outlive it.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct SharedFilter(Arc<Filter>);

impl<'a> Searcher<'a> {
    /// BM25's `k1` unless another is set: Anserini's.
    pub const K1: f32 = 0.9;
    /// BM25's `b` unless another is set: Anserini's.
    pub const B: f32 = 0.4;

    /// A searcher with the default BM25 parameters and no cap on its memory.
    pub fn new(index: &'a Index) -> Self {
        let bm25 = |field| Bm25::new(&index.statistics(field), Self::K1, Self::B, 1.0);
        Searcher {
            index,
            budget: Budget::new(usize::MAX / 2),
            overhead: 0,
            fields: index.schema().text_fields().map(bm25).collect(),
            filter: None,
            id_bytes: Arc::default(),
        }
    }

    /// Sets BM25's parameters: `k1` from 0 up, and `b` from 0 to 1.
    pub fn bm25(mut self, k1: f32, b: f32) -> Result<Self> {
        if !(0.0..f32::INFINITY).contains(&k1) {
            return Err(Error::invalid(format_args!("k1 must be a number from 0 up, not {k1}")));
        }
        if !(0.0..=1.0).contains(&b) {
            return Err(Error::invalid(format_args!("b must be a number from 0 to 1, not {b}")));
        }
        for (field, bm25) in self.fields.iter_mut().enumerate() {
            *bm25 = Bm25::new(&self.index.statistics(field), k1.abs(), b, bm25.weight);
        }
        Ok(self)
    }

    /// Multiplies the scores of a text field by `weight`, and not by 1.
    pub fn weight(mut self, field: &str, weight: f32) -> Result<Self> {
        let field = field_of(self.index.schema(), field, &[FieldKind::Text])?;
        if !(0.0..=MAX_BOOST).contains(&weight) {
            let why = format!("a weight must be a number from 0 to {MAX_BOOST}, not {weight}");
            return Err(Error::invalid(why));
        }
        self.fields[field].weight = weight.abs();
        Ok(self)
    }

    /// Finds only documents that match `filter`, and any filter set before. It changes no score.
    /// A filter that only excludes passes all the other documents.
    ///
    /// The searcher and its clones remember which documents pass, so reuse it where you can.
    pub fn filter(mut self, mut filter: Query) -> Self {
        if let Some(earlier) = self.filter {
            filter = filter.and(Query::of(earlier.clauses.clone()));
        }
        self.filter = Some(Arc::new(Filter::new(filter, self.index)));
        self
    }

    /// Its filter and what that has learnt, to give to another searcher of the same open index.
    #[doc(hidden)]
    pub fn shared_filter(&self) -> Option<SharedFilter> {
        self.filter.clone().map(SharedFilter)
    }

    /// Takes a [`shared_filter`](Self::shared_filter) in place of its own.
    #[doc(hidden)]
    pub fn with_shared_filter(self, filter: Option<SharedFilter>) -> Self {
        Searcher { filter: filter.map(|shared| shared.0), ..self }
    }

    /// Reserves each query's memory from `budget`, and refuses a query that does not fit.
    pub fn budget(self, budget: Budget) -> Self {
        Searcher { budget, ..self }
    }

    /// The best `k` matches: by falling score, then by id as bytes.
    pub fn top(&self, query: &Query, k: usize) -> Result<Vec<Hit>> {
        self.rank(query, k, false).map(|(hits, _)| hits)
    }

    /// The number of matches.
    pub fn count(&self, query: &Query) -> Result<u64> {
        self.planned(query, 0, true, |plan, planner| {
            let is_whole = |segment: &Segment| matches!(segment.deletions(), Ok(None));
            if let ([], [Plan::Term { entries, .. }], []) =
                (&*plan.required, &*plan.optional, &*plan.excluded)
                && self.filter.is_none()
                && self.index.segments().iter().all(is_whole)
            {
                return Ok(df(entries));
            }
            let mut count = Count::default();
            self.scan(plan, planner).all(&mut count).map(|()| count.matches)
        })
    }

    /// Gives the matches to all the collectors, in one pass over the index.
    pub fn collect(&self, query: &Query, mut collectors: &mut [&mut dyn Collector]) -> Result<()> {
        let (_memory, planner) = (self.reserve(query, 0, true)?, self.planner());
        self.scan(&planner.group(self.clauses(query))?, &planner).all(&mut collectors)
    }

    /// The `k` commonest words that start as the last word of `text` does, in one text field or in
    /// any. It pays no heed to the filter.
    pub fn suggest(&self, text: &str, k: usize, field: Option<&str>) -> Result<Vec<Suggestion>> {
        self.index.require(Detail::Docs, "suggesting words")?;
        let schema = self.index.schema();
        let field = field.map(|name| field_of(schema, name, &[FieldKind::Text])).transpose()?;
        let fields = field.map_or(schema.text_fields(), |field| field..field + 1);
        Suggestion::find(self.index, fields, text, k, &self.budget)
    }

    /// Calls `each` with the number of every match, in ascending order and in constant memory.
    pub fn for_each_match(&self, query: &Query, each: impl FnMut(u64) -> Result<()>) -> Result<()> {
        self.collect(query, &mut [&mut EachMatch(each)])
    }

    /// The best `k` matches, or the best of `k` ids if they must be `distinct`, and their memory.
    pub(super) fn rank(
        &self,
        query: &Query,
        k: usize,
        distinct: bool,
    ) -> Result<(Vec<Hit>, Reservation)> {
        let hits = self.planned(query, k, !distinct, |plan, planner| {
            let k = k.min(plan.most_matches() as usize);
            let hits = TopHits::new(self.index, &self.budget, k, &[], None)?
                .run(self.scan(plan, planner))?;
            if !(distinct && may_repeat_an_id(&hits)) {
                return Ok(hits);
            }
            drop(hits);
            TopHits::distinct(self.index, &self.budget, k)?.run(self.scan(plan, planner))
        })?;
        self.hold(&hits).map(|memory| (hits, memory))
    }

    /// Reserves the memory of hits that have been found.
    pub(super) fn hold(&self, hits: &[Hit]) -> Result<Reservation> {
        let bytes = hits.iter().map(|hit| size_of::<Hit>() + 32 + hit.id.len()).sum();
        self.budget.reserve(RESERVATION, bytes)
    }

    /// Calls `run` with the query's plan. If memory runs out, the refusal names a cap that has room
    /// for the query and for this many `hits`, which take less if they are simply the best by score.
    pub(super) fn planned<T>(
        &self,
        query: &Query,
        hits: usize,
        is_by_score: bool,
        run: impl FnOnce(&GroupPlan, &Planner) -> Result<T>,
    ) -> Result<T> {
        let (memory, planner) = (self.reserve(query, hits, is_by_score)?, self.planner());
        let result = run(&planner.group(self.clauses(query))?, &planner);
        drop(memory);
        result.map_err(|error| {
            let refusal = || self.refusal(self.memory(query), hits, is_by_score);
            match error.kind() {
                // Values of fields have no known size, so their own refusal may name more.
                ErrorKind::Memory => max_by_key(error, refusal(), Error::memory_needed),
                _ => error,
            }
        })
    }

    pub(super) fn scan<'s>(&'s self, plan: &'s GroupPlan, planner: &'s Planner) -> Scan<'s> {
        let filter = self.filter.as_ref().map(|filter| filter.start(planner, &self.budget));
        Scan::new(self.index, plan, filter)
    }

    /// An empty search box beside a filter asks for all that the filter passes.
    fn clauses<'q>(&self, query: &'q Query) -> &'q Clauses {
        static ALL: LazyLock<Query> = LazyLock::new(Query::all);
        if query.is_blank && self.filter.is_some() { &ALL.clauses } else { &query.clauses }
    }

    fn planner(&self) -> Planner<'_> {
        Planner { index: self.index, fields: &self.fields }
    }

    fn reserve(&self, query: &Query, hits: usize, is_by_score: bool) -> Result<Reservation> {
        let bytes = self.memory(query);
        self.budget.reserve(RESERVATION, bytes).map_err(|_| self.refusal(bytes, hits, is_by_score))
    }

    /// The most that a query takes, beside its hits.
    pub(super) fn memory(&self, query: &Query) -> usize {
        let filter =
            self.filter.as_ref().map_or(0, |filter| scorer::memory(&filter.clauses, self.index));
        pipeline::MEMORY + scorer::memory(self.clauses(query), self.index) + filter
    }

    /// The refusal of a query of these `bytes`, with this many `hits` that have the longest ids.
    pub(super) fn refusal(&self, bytes: usize, hits: usize, is_by_score: bool) -> Error {
        let hits = hits.min(self.index.info().documents as usize);
        // Damage will be reported by the search that has room.
        let (longest, all) = if hits == 0 {
            (0, 0)
        } else {
            *self.id_bytes.get_or_init(|| measure_ids(self.index).unwrap_or_default())
        };
        let ids = 2 * ((hits + 2) * longest).min(all);
        let hits = TopHits::memory(hits, is_by_score) + ids + (16 << 10);
        let bitmaps = self.filter.as_ref().map_or(0, |filter| filter.unreserved(self.index));
        let in_use = self.budget.cap() - self.budget.available();
        Error::memory(RESERVATION, in_use + self.overhead + bitmaps + bytes + hits)
    }
}

/// The collector of [`Searcher::for_each_match`].
struct EachMatch<F>(F);

impl<F: FnMut(u64) -> Result<()>> Collector for EachMatch<F> {
    fn needs(&self) -> Needs {
        Needs::Documents
    }

    fn collect(&mut self, batch: &Batch) -> Result<()> {
        batch.matches().try_for_each(|(doc, _)| self.0(doc))
    }
}

/// Whether two hits may have one id.
fn may_repeat_an_id(hits: &[Hit]) -> bool {
    let mut hashes: Vec<_> = hits.iter().map(|hit| xxh3_64(&hit.id)).collect();
    hashes.sort_unstable();
    hashes.windows(2).any(|two| two[0] == two[1])
}

/// The length of the longest id, and of them all.
fn measure_ids(index: &Index) -> Result<(usize, usize)> {
    let (mut longest, mut all) = (0, 0);
    for segment in index.segments() {
        let mut documents = segment.documents();
        for doc in 0..segment.len() {
            let bytes = documents.get(doc)?.id.len();
            (longest, all) = (longest.max(bytes), all + bytes);
        }
    }
    Ok((longest, all))
}
