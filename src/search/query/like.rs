//! The query for the documents that are most like a stored one.

use std::collections::HashMap;
use std::io::Read;

use super::tree::{Clauses, Kind, Leaf};
use crate::Result;
use crate::index::{Detail, Index};
use crate::search::bm25::idf;

/// How many of a document's terms stand for it, as in Lucene's `MoreLikeThis`.
const TERMS: usize = 25;

/// How much of each text field is read. This bounds the table of its terms.
const TEXT_BYTES: u64 = 64 << 10;

/// Whether any live document but `doc` has a term, which would otherwise find nothing.
fn is_elsewhere(index: &Index, field: usize, term: &[u8], doc: u64) -> Result<bool> {
    let Some(term) = index.term(field, term)? else { return Ok(false) };
    let mut postings = term.postings()?;
    Ok(postings.next_doc()?.is_some_and(|first| first != doc) || postings.next_doc()?.is_some())
}

/// The terms of a document with the highest tf-idf, for any document that has another id.
pub(super) fn clauses(index: &Index, doc: u64, id: &[u8]) -> Result<Clauses> {
    index.require(Detail::Docs, "a search for words")?;
    let mut weighted = Vec::new();
    for field in index.schema().text_fields() {
        let (mut text, mut counts) = (Vec::new(), HashMap::<_, u32>::new());
        index.field_text(doc, field)?.take(TEXT_BYTES).read_to_end(&mut text)?;
        index
            .schema()
            .analysis
            .analyze(&text, |token| *counts.entry(token.term.to_vec()).or_default() += 1);
        let documents = index.statistics(field).documents;
        for (term, count) in counts {
            if let Some(df) = index.term(field, &term)?.map(|it| it.df()).filter(|&df| df > 1) {
                weighted.push((count as f32 * idf(documents, df), field, term));
            }
        }
        weighted.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| (a.1, &a.2).cmp(&(b.1, &b.2))));
        for candidate in std::mem::take(&mut weighted) {
            if weighted.len() < TERMS && is_elsewhere(index, candidate.1, &candidate.2, doc)? {
                weighted.push(candidate);
            }
        }
    }
    let leaf = |(_, field, term)| Leaf::node(field..field + 1, Kind::Term(term));
    let excluded = vec![Leaf::node(0..1, Kind::Id(id.into()))];
    Ok(Clauses {
        required: Vec::new(),
        optional: weighted.into_iter().map(leaf).collect(),
        excluded,
    })
}
