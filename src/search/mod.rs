//! Ranked, boolean and phrase queries over an [`Index`](crate::index::Index).
//!
//! A [`Query`] is parsed and analyzed once. A [`Searcher`] turns it into a tree of scorers, and
//! ranks by BM25 exactly as Lucene does. It skips what cannot reach the top, which never changes a
//! ranking. `docs/search.md` describes the query language.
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

mod bm25;
mod max_score;
mod query;
mod run;
mod scorer;
mod searcher;
mod snippet;
mod top;
mod topics;

#[cfg(test)]
mod tests;

pub use query::Query;
pub use run::RunOptions;
pub use searcher::Searcher;
pub use snippet::Snippet;
pub use top::Hit;
pub use topics::{Topic, TopicField, Topics};
