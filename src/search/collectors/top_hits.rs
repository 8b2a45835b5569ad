//! The public face of the two collectors of hits, and the pass that lets a sort skip.

use super::order::SortField;
use super::protocol::{Batch, Collector, Needs};
use super::ranking::{Grouping, Ranking};
use super::top::{HIT_BYTES, Hit, Ids, Top};
use crate::index::Index;
use crate::search::query::value_field;
use crate::search::scan::Scan;
use crate::{Budget, Result};

const RESERVATION: &str = "answering this query";

/// Finding the documents of a range of values and looking each up in a query's lists takes about as
/// long as scoring this many matches in order.
const LOOK_UP_COST: u64 = if cfg!(test) { 1 } else { 12 };

/// Collects the best hits. [`Searcher::top_hits`](crate::search::Searcher::top_hits) makes one.
pub struct TopHits<'a> {
    k: usize,
    inner: Inner<'a>,
}

enum Inner<'a> {
    ByScore(Box<Top<'a>>),
    General(Box<Ranking<'a>>),
}

impl<'a> TopHits<'a> {
    pub(in crate::search) fn new(
        index: &'a Index,
        budget: &Budget,
        k: usize,
        sort: &[String],
        collapse: Option<&str>,
    ) -> Result<Self> {
        let k = k.min(index.info().documents as usize);
        let sort = sort.iter().map(|text| SortField::parse(text, index.schema()));
        let sort = sort.collect::<Result<Vec<_>>>()?;
        match collapse.map(|name| value_field(index.schema(), name)).transpose()? {
            Some(field) => Self::general(index, budget, k, sort, Grouping::Field(field)),
            None if !sort.is_empty() => Self::general(index, budget, k, sort, Grouping::None),
            None => {
                let memory = budget.reserve(RESERVATION, k.max(64) * HIT_BYTES)?;
                Ok(TopHits {
                    k,
                    inner: Inner::ByScore(Top::new(k, Ids::new(index, memory)).into()),
                })
            }
        }
    }

    /// Collects the best `k` ids, each with its best document.
    pub(in crate::search) fn distinct(index: &'a Index, budget: &Budget, k: usize) -> Result<Self> {
        Self::general(index, budget, k, Vec::new(), Grouping::Id)
    }

    /// The most that it takes for `k` hits, beside the bytes of their ids and values.
    pub(in crate::search) fn memory(k: usize, is_by_score: bool) -> usize {
        let hits = k.saturating_add(128).saturating_mul(HIT_BYTES);
        if is_by_score { hits } else { hits.saturating_mul(4).saturating_add(Ranking::MEMORY) }
    }

    fn general(
        index: &'a Index,
        budget: &Budget,
        k: usize,
        sort: Vec<SortField>,
        grouping: Grouping,
    ) -> Result<Self> {
        let ids = Ids::new(index, budget.reserve(RESERVATION, Ranking::MEMORY)?);
        Ok(TopHits { k, inner: Inner::General(Ranking::new(k, sort, grouping, ids).into()) })
    }

    /// The hits, best first.
    pub fn finish(self) -> Result<Vec<Hit>> {
        match self.inner {
            Inner::ByScore(top) => top.finish(),
            Inner::General(ranking) => ranking.finish(),
        }
    }

    /// Runs a scan for this collector alone, and gives the hits.
    ///
    /// If many documents match, a sorted page will have only the first values of its field. So the
    /// query is run on the documents of those values, and then of more, until the page is full and
    /// no later value could enter it. If that would cost more than reading all the matches, it does that.
    pub(in crate::search) fn run(mut self, mut scan: Scan) -> Result<Vec<Hit>> {
        if self.k == 0 {
            return Ok(Vec::new());
        }
        let Inner::General(ranking) = &mut self.inner else {
            return scan.all(&mut self).and_then(|()| self.finish());
        };
        'segments: for (number, segment) in scan.index().segments().iter().enumerate() {
            if let Some(ranks) = ranking.enter(number)? {
                let (matches, postings) =
                    (scan.estimate(number)?, ranks.reader.statistics().postings);
                // So many documents should have twice the matches that the page needs.
                let mut docs = (2 * self.k as u64 + 4).saturating_mul(segment.len().into())
                    / matches.max(1)
                    + 1;
                let mut done = 0;
                while done < ranks.values() && docs.saturating_mul(LOOK_UP_COST) < matches {
                    let values = (u128::from(docs) * u128::from(ranks.values()))
                        .div_ceil(postings.max(1).into());
                    let end = ranks.values().min(done + values as u64);
                    scan.within(number, ranks.field, ranks.ordinals(done..end), &mut **ranking)?;
                    (done, docs, ranking.first_new_rank) = (end, 4 * docs, 2 * end);
                    if ranking.last_useful_rank()? <= 2 * done {
                        continue 'segments;
                    }
                }
            }
            scan.segment(number, &mut **ranking)?;
        }
        self.finish()
    }
}

impl Collector for TopHits<'_> {
    fn needs(&self) -> Needs {
        match &self.inner {
            _ if self.k == 0 => Needs::Documents,
            Inner::ByScore(_) => Needs::BestScores,
            Inner::General(ranking) => ranking.needs(),
        }
    }

    fn threshold(&self) -> f32 {
        match &self.inner {
            Inner::ByScore(top) => top.threshold(),
            Inner::General(ranking) => ranking.threshold(),
        }
    }

    fn collect(&mut self, batch: &Batch) -> Result<()> {
        match &mut self.inner {
            _ if self.k == 0 => Ok(()),
            Inner::ByScore(top) => top.collect(batch),
            Inner::General(ranking) => ranking.collect(batch),
        }
    }
}
