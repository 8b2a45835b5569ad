//! Running one query over all of an index's segments.

use std::sync::{Arc, OnceLock};

use xxhash_rust::xxh3::xxh3_64;

use super::bm25::Bm25;
use super::collector::Collector;
use super::filter::Filter;
use super::pipeline::{self, Buffers, Pipeline, Restriction};
use super::plan::{GroupPlan, Plan, Planner, df};
use super::query::{Query, field_of};
use super::scorer::{self, Candidate};
use super::top::{DistinctTop, HIT_BYTES, Hit, Ids, Top};
use crate::index::segment::Segment;
use crate::index::{FieldKind, Index};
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
            filter = filter.and(Query { clauses: earlier.clauses.clone() });
        }
        self.filter = Some(Arc::new(Filter::new(filter, self.index)));
        self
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
        self.planned(query, 0, |plan, _| {
            let is_whole = |segment: &Segment| matches!(segment.deletions(), Ok(None));
            if let ([], [Plan::Term { entries, .. }], []) =
                (&*plan.required, &*plan.optional, &*plan.excluded)
                && self.filter.is_none()
                && self.index.segments().iter().all(is_whole)
            {
                return Ok(df(entries));
            }
            let mut count = 0;
            self.collect(plan, &mut |_, matches: &[Candidate]| {
                count += matches.len() as u64;
                Ok(())
            })?;
            Ok(count)
        })
    }

    /// Calls `each` with the number of every match, in ascending order and in constant memory.
    pub fn for_each_match(
        &self,
        query: &Query,
        mut each: impl FnMut(u64) -> Result<()>,
    ) -> Result<()> {
        let _memory = self.reserve(query, 0)?;
        self.collect(&self.planner().group(&query.clauses)?, &mut |base, matches: &[Candidate]| {
            matches.iter().try_for_each(|found| each(base + u64::from(found.doc)))
        })
    }

    /// The best `k` matches, or the best of `k` ids if they must be `distinct`, and their memory.
    pub(super) fn rank(
        &self,
        query: &Query,
        k: usize,
        distinct: bool,
    ) -> Result<(Vec<Hit>, Reservation)> {
        let copies = if distinct { 2 } else { 1 };
        let hits = self.planned(query, k.saturating_mul(copies), |plan, memory| {
            let k = k.min(plan.most_matches().min(self.index.info().documents) as usize);
            if k == 0 {
                return Ok(Vec::new());
            }
            let bytes = memory.bytes();
            memory.resize(bytes + k.max(64) * HIT_BYTES)?;
            let mut top = Top::new(k, Ids::new(self.index, memory));
            self.collect(plan, &mut top)?;
            let hits = top.finish()?;
            if !(distinct && may_repeat_an_id(&hits)) {
                return Ok(hits);
            }
            drop(hits);
            memory.resize(bytes + 2 * k.max(64) * HIT_BYTES)?;
            let mut top = DistinctTop::new(k, Ids::new(self.index, memory));
            self.collect(plan, &mut top).map(|()| top.finish())
        })?;
        let bytes = hits.iter().map(|hit| size_of::<Hit>() + 32 + hit.id.len()).sum();
        Ok((hits, self.budget.reserve(RESERVATION, bytes)?))
    }

    /// Calls `run` with the query's plan and memory. If that runs out, the refusal names a cap that
    /// has room for the query and for this many `hits`.
    fn planned<T>(
        &self,
        query: &Query,
        hits: usize,
        run: impl FnOnce(&GroupPlan, &mut Reservation) -> Result<T>,
    ) -> Result<T> {
        let mut memory = self.reserve(query, hits)?;
        let result = run(&self.planner().group(&query.clauses)?, &mut memory);
        drop(memory);
        match result {
            Err(error) if error.kind() == ErrorKind::Memory => {
                Err(self.refusal(self.memory(query), hits))
            }
            result => result,
        }
    }

    fn collect(&self, plan: &GroupPlan, collector: &mut dyn Collector) -> Result<()> {
        let (planner, mut buffers) = (self.planner(), Buffers::default());
        let mut filter = self.filter.as_ref().map(|filter| filter.start(&planner, &self.budget));
        for (number, segment) in self.index.segments().iter().enumerate() {
            let Some(group) = scorer::group(plan, segment, number)? else { continue };
            let restriction = match &mut filter {
                Some(filter) => filter.restriction(number)?,
                None => Some(Restriction::None),
            };
            if let Some(restriction) = restriction {
                let pipeline = Pipeline::new(segment, group, restriction, &mut buffers)?;
                pipeline.run(plan.rereads(), collector)?;
            }
        }
        Ok(())
    }

    fn planner(&self) -> Planner<'_> {
        Planner { index: self.index, fields: &self.fields }
    }

    fn reserve(&self, query: &Query, hits: usize) -> Result<Reservation> {
        let bytes = self.memory(query);
        self.budget.reserve(RESERVATION, bytes).map_err(|_| self.refusal(bytes, hits))
    }

    /// The most that a query takes, beside its hits.
    pub(super) fn memory(&self, query: &Query) -> usize {
        let filter =
            self.filter.as_ref().map_or(0, |filter| scorer::memory(&filter.clauses, self.index));
        pipeline::MEMORY + scorer::memory(&query.clauses, self.index) + filter
    }

    /// The refusal of a query of these `bytes`, with this many `hits` that have the longest ids.
    pub(super) fn refusal(&self, bytes: usize, hits: usize) -> Error {
        let hits = hits.min(2 * self.index.info().documents as usize);
        // Damage will be reported by the search that has room.
        let (longest, all) = if hits == 0 {
            (0, 0)
        } else {
            *self.id_bytes.get_or_init(|| measure_ids(self.index).unwrap_or_default())
        };
        let hits = (hits + 128) * HIT_BYTES + ((hits + 2) * longest).min(2 * all) + (16 << 10);
        let bitmaps = self.filter.as_ref().map_or(0, |filter| filter.unreserved(self.index));
        let in_use = self.budget.cap() - self.budget.available();
        Error::memory(RESERVATION, in_use + self.overhead + bitmaps + bytes + hits)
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
