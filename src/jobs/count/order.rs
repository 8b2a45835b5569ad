//! The counting sort that puts n-grams in order, from their last word to their first.
//!
//! A word's *rank* is its place among the distinct words of a stretch, in byte order.

use crate::analysis::MAX_TERM_BYTES;
use crate::jobs::terms::SortedTerms;

/// The number and the rank of the empty word, which no n-gram spans.
pub(super) const BREAK: u32 = 0;

/// How many n-grams ahead their words' cache lines are asked for.
pub(super) const AHEAD: usize = 32;

/// A stretch's words, and the memory to sort them in.
pub(super) struct Sorting<'a> {
    pub terms: &'a SortedTerms<'a>,
    /// The words by number. The first is a [`BREAK`].
    pub words: &'a mut [u32],
    /// The ranks in their [`spaced_order`].
    pub spaced: &'a [u32],
    /// One item for each word, or two unless the n-grams are pairs.
    pub lists: &'a mut [u32],
    /// One item for each term. The first array starts as each number's rank.
    pub by_term: [&'a mut [u32]; 2],
}

/// Lists the ranks in the order that they have with a space after each, as all but an n-gram's last
/// word do. A word then follows those that add a control character to it.
pub(super) fn spaced_order(terms: &SortedTerms<'_>, order: &mut [u32]) {
    let (mut waiting, mut len) = (Vec::<u32>::with_capacity(MAX_TERM_BYTES), 0);
    for rank in 0..order.len() {
        let word = terms.get(rank).0;
        let is_due = |&mut before: &mut u32| {
            let before = terms.get(before as usize).0;
            before.is_empty() || !matches!(word.strip_prefix(before), Some([..b' ', ..]))
        };
        while let Some(before) = waiting.pop_if(is_due) {
            order[len] = before;
            len += 1;
        }
        waiting.push(rank as u32);
    }
    waiting.reverse();
    order[len..].copy_from_slice(&waiting);
}
