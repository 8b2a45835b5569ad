//! Ranked, boolean and phrase queries over an [`Index`](crate::index::Index).
//!
//! A [`Query`] is parsed and analyzed once. A [`Searcher`] looks its terms up in every segment,
//! makes a tree of scorers for each in turn, and ranks by BM25 exactly as Lucene does. It skips
//! what cannot reach the top, which never changes a ranking. [`Searcher::page`] adds sorting, facets
//! and a total, and a [`Collector`] can make anything else of the matches. `docs/search.md` describes the query
//! language.
//!
//! ```
//! use extsort_mr::index::Index;
//! use extsort_mr::search::{Query, Searcher};
//!
//! let index = Index::open("fixtures/v1/words.idx")?;
//! let query = Query::parse(r#""what is it" -banana"#, &index)?;
//! let hits = Searcher::new(&index).top(&query, 10)?;
//! assert_eq!(hits[0].id, b"1");
//! # Ok::<(), extsort_mr::Error>(())
//! ```

mod bits;
mod bm25;
mod collectors;
mod details;
mod filter;
mod highlight;
mod max_score;
pub(crate) mod ordered;
mod page;
mod pipeline;
mod plan;
mod query;
mod run;
mod scan;
mod scorer;
mod searcher;
mod shift_and;
mod topics;
mod trec_run;
mod words;

#[cfg(test)]
mod tests;

pub use collectors::{Batch, Collector, Count, Facet, FacetCount, Hit, Needs, TopHits};
pub use details::{Details, FullHit};
pub use highlight::{Match, Snippet};
pub use page::{Page, PageOptions};
pub(crate) use query::field_of;
pub use query::{Plain, Query};
pub use run::RunOptions;
pub use searcher::{Searcher, SharedFilter};
pub use topics::{Topic, TopicField, Topics};
pub use words::Suggestion;
