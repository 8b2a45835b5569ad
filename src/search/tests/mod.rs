mod damage;
mod fields;
mod language;
mod naive;
mod pages;
mod places;
mod ranking;
mod typing;

use super::{Query, Searcher};
use crate::analysis::Analyzer;
use crate::index::model::Model;
use crate::index::{Detail, Index};

/// An index whose ids are its documents' numbers.
fn index_of(analyzer: Analyzer, texts: &[&str]) -> Index {
    let documents = texts.iter().enumerate().map(|(doc, &text)| (doc.to_string(), text.into()));
    Model::new(analyzer, documents).index(Detail::Positions)
}

/// The matching documents, in order of number.
fn matches(index: &Index, query: &str) -> Vec<u64> {
    let hits = Searcher::new(index).top(&Query::parse(query, index).unwrap(), usize::MAX).unwrap();
    let mut docs: Vec<_> = hits.iter().map(|hit| hit.doc).collect();
    docs.sort_unstable();
    docs
}
