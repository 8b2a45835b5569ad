//! A page of results: some of the hits in a chosen order, their total, and facets.

use std::io::Write;

use serde_json::json;

use super::collectors::{Collector, Count, Facet, FacetCount, Hit, TopHits};
use super::ordered;
use super::query::Query;
use super::searcher::Searcher;
use crate::Result;

/// What [`Searcher::page`] gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PageOptions {
    /// The most hits. The default is 10.
    pub k: usize,
    /// How many of the best hits are left out before them.
    pub offset: usize,
    /// Keyword, number or date fields to order by, each as `FIELD`, or `FIELD:r` for the highest
    /// first. Documents without a value come last. Ties go by score, and then by id.
    pub sort: Vec<String>,
    /// A field for each of whose values only the best hit is kept.
    pub collapse: Option<String>,
    /// Fields whose commonest values are counted among all the matches, each as `FIELD:N`, or
    /// `FIELD` for ten.
    pub facets: Vec<String>,
    /// Whether the matches are counted, which keeps the search from skipping any.
    pub total: bool,
}

impl Default for PageOptions {
    fn default() -> Self {
        let (sort, facets) = Default::default();
        PageOptions { k: 10, offset: 0, sort, collapse: None, facets, total: false }
    }
}

impl PageOptions {
    /// Whether hits are simply the best by score.
    pub(super) fn is_by_score(&self) -> bool {
        self.sort.is_empty() && self.collapse.is_none()
    }
}

/// The answer to [`Searcher::page`].
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Page {
    /// Best first.
    pub hits: Vec<Hit>,
    /// The number of matching documents, before any collapsing, if it or a facet was asked for.
    pub total: Option<u64>,
    /// Each facet's field, and its commonest values.
    pub facets: Vec<(String, Vec<FacetCount>)>,
}

impl Page {
    /// Writes `"total":N,"facets":{FIELD:{VALUE:COUNT}}`, as members of a JSON object.
    pub fn write_counts_json(&self, out: &mut impl Write) -> Result<()> {
        write!(out, r#""total":{},"facets":{{"#, json!(self.total))?;
        for (at, (field, counts)) in self.facets.iter().enumerate() {
            write!(out, "{}{}:{{", if at > 0 { "," } else { "" }, json!(field))?;
            for (at, FacetCount { value, count }) in counts.iter().enumerate() {
                let value = json!(String::from_utf8_lossy(value));
                write!(out, "{}{value}:{count}", if at > 0 { "," } else { "" })?;
            }
            write!(out, "}}")?;
        }
        Ok(write!(out, "}}")?)
    }
}

impl<'a> Searcher<'a> {
    /// All that a search page shows of a query, from one pass over its matches.
    pub fn page(&self, query: &Query, options: &PageOptions) -> Result<Page> {
        let wanted = if options.k == 0 { 0 } else { options.offset.saturating_add(options.k) };
        let mut page = self.planned(query, wanted, options.is_by_score(), |plan, planner| {
            let wanted = wanted.min(plan.most_matches() as usize);
            let mut top = self.top_hits(wanted, &options.sort, options.collapse.as_deref())?;
            let mut scan = self.scan(plan, planner);
            if options.facets.is_empty() && !options.total {
                return Ok(Page { hits: top.run(scan)?, ..Page::default() });
            }
            let facets = options.facets.iter().map(|text| self.facet(text));
            let (mut facets, mut count) = (facets.collect::<Result<Vec<_>>>()?, Count::default());
            let mut all: Vec<&mut dyn Collector> = vec![&mut top, &mut count];
            all.extend(facets.iter_mut().map(|facet| facet as &mut dyn Collector));
            scan.all(&mut &mut all[..])?;
            let facets = facets.into_iter().map(|mut facet| {
                while facet.end_pass()? {
                    scan.all(&mut facet)?;
                }
                Ok((facet.field().to_owned(), facet.finish()?))
            });
            let facets = facets.collect::<Result<_>>()?;
            Ok(Page { hits: top.finish()?, total: Some(count.matches), facets })
        })?;
        page.hits.drain(..options.offset.min(page.hits.len()));
        Ok(page)
    }

    /// [`page`](Self::page) for each query, on up to this many threads.
    pub fn pages(
        &self,
        queries: &[Query],
        options: &PageOptions,
        threads: usize,
    ) -> Result<Vec<Page>> {
        ordered::map_all(queries, threads, |query| self.page(query, options))
    }

    /// A collector of the best `k` hits. `sort` and `collapse` are as in [`PageOptions`].
    pub fn top_hits(
        &self,
        k: usize,
        sort: &[String],
        collapse: Option<&str>,
    ) -> Result<TopHits<'a>> {
        TopHits::new(self.index, &self.budget, k, sort, collapse)
    }

    /// A collector of a field's commonest values, given as in [`PageOptions::facets`].
    pub fn facet(&self, field: &str) -> Result<Facet<'a>> {
        Facet::new(self.index, &self.budget, field)
    }

    /// The result of a facet that has collected the matches of `query`: commonest first, and then by
    /// value. If its field has more values than fit in the budget, the query is run again for the rest.
    pub fn facet_counts(&self, query: &Query, mut facet: Facet) -> Result<Vec<FacetCount>> {
        while facet.end_pass()? {
            self.collect(query, &mut [&mut facet])?;
        }
        facet.finish()
    }
}
