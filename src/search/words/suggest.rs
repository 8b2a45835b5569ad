//! The commonest words that start in some way.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::lexicon::Lexicon;
use crate::index::segment::{END, Term};
use crate::index::{Index, written};
use crate::{Budget, Result};

/// What a suggestion takes beside the bytes of its word.
const SUGGESTION_BYTES: usize = 128;

/// A word that completes a prefix.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Suggestion {
    /// As it was written, in the analyzer's case. It is never a stem.
    pub word: Vec<u8>,
    /// How many documents have it.
    pub documents: u64,
}

impl Suggestion {
    /// The `k` commonest words of these fields that start as `text` ends, commonest first and then
    /// in byte order.
    pub(in crate::search) fn find(
        index: &Index,
        fields: Range<usize>,
        text: &str,
        k: usize,
        budget: &Budget,
    ) -> Result<Vec<Suggestion>> {
        let mut lexicon = Lexicon::require(index, fields, "suggestions")?;
        let mut words = lexicon.starting_with(&index.schema().analysis.last_start(text))?;
        let (mut best, mut bytes) = (BinaryHeap::<(Reverse<u64>, Vec<u8>)>::new(), 0);
        let mut memory = budget.reserve("the suggestions", 0)?;
        while let Some((key, parts)) = words.next_term()? {
            let rarest = best.peek().filter(|_| best.len() == k);
            let word = written::shown(key, parts[0].field);
            let beats =
                |documents| rarest.is_none_or(|it| (Reverse(documents), word) < (it.0, &*it.1));
            // Counting may mean reading lists, so the dictionary's upper bound is tried first.
            if k == 0 || !beats(parts.iter().map(|part| lexicon.documents(part)).sum()) {
                continue;
            }
            let documents = lexicon.live_documents(key, parts)?;
            if documents > 0 && beats(documents) {
                bytes += SUGGESTION_BYTES + word.len();
                best.push((Reverse(documents), word.to_vec()));
                if best.len() > k {
                    bytes -= best.pop().map_or(0, |(_, word)| SUGGESTION_BYTES + word.len());
                }
                memory.resize(bytes.max(memory.bytes()))?;
            }
        }
        let suggestion = |(Reverse(documents), word)| Suggestion { word, documents };
        Ok(best.into_sorted_vec().into_iter().map(suggestion).collect())
    }
}

impl Lexicon<'_> {
    /// How many live documents have the word of one entry, which has these parts.
    fn live_documents(&mut self, key: &[u8], parts: &[Term]) -> Result<u64> {
        if !self.has_stems() {
            let same_segment =
                |a: &Term, b: &Term| a.field.segment.base() == b.field.segment.base();
            return parts.chunk_by(same_segment).map(count_union).sum();
        }
        let stem = self.term(written::shown(key, parts[0].field));
        let (mut documents, mut is_confirmed) = (0, false);
        for part in parts {
            let (mut live, segment) = (written::Samples::default(), part.field.segment);
            let deletions = segment.deletions()?;
            let is_live = |&doc: &u32| !deletions.is_some_and(|it| it.contains(doc));
            live.push_live(key, part, |doc| Some(doc).filter(is_live))?;
            let lists = self.fields.clone().map(|field| segment.field(field).term(&stem));
            let lists = lists.filter_map(Result::transpose).collect::<Result<Vec<_>>>()?;
            documents += count_union(&lists)?.min(live.documents());
            is_confirmed |= live.is_certain();
        }
        Ok(if is_confirmed { documents } else { 0 })
    }
}

/// How many live documents are in any of these lists of one segment.
fn count_union(lists: &[Term]) -> Result<u64> {
    let Some(first) = lists.first() else { return Ok(0) };
    let deletions = first.field.segment.deletions()?;
    if lists.len() == 1 && deletions.is_none() {
        return Ok(first.df().into());
    }
    let mut count = 0;
    written::for_each_in_any(lists, 0..END, |doc| {
        count += u64::from(!deletions.is_some_and(|deletions| deletions.contains(doc)));
    })?;
    Ok(count)
}
