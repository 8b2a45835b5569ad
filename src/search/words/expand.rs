//! Turns one word of a query into the terms that it may stand for: its completions, and the words
//! that it may be a typo of.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use super::levenshtein::Automaton;
use super::lexicon::Lexicon;
use crate::Result;
use crate::analysis::Prefix;
use crate::index::written;

/// This many of a word's alternatives are scored by BM25. Each takes a scorer of its own.
const RANKED: usize = if cfg!(test) { 4 } else { 32 };

/// Terms of which a document's best counts. They come in *tiers*, by their number of edits: any
/// match in one tier scores more than all those in the next.
#[derive(Clone, Debug, Default, PartialEq)]
pub(in crate::search) struct Alternatives {
    /// The nearest and commonest terms, each with its tier.
    pub ranked: Vec<(Vec<u8>, usize)>,
    /// All the others, as one set for each tier that has any. A match scores as a typical one does.
    pub unranked: Vec<(Prefix, usize)>,
    pub tiers: usize,
}

/// What a word may stand for.
pub(in crate::search) struct Expansion<'a> {
    /// As a dictionary has it: folded, and without accents if the index removes them.
    pub word: &'a [u8],
    /// Its own term, which is empty for a stop word.
    pub term: &'a [u8],
    pub edits: usize,
    pub is_unfinished: bool,
}

/// For each term, its fewest edits and the documents of its commonest word. Less is better.
type Found = BTreeMap<Vec<u8>, (usize, Reverse<u64>)>;

fn note(found: &mut Found, term: Vec<u8>, edits: usize, documents: u64) {
    let best = found.entry(term).or_insert((edits, Reverse(documents)));
    *best = (edits, Reverse(documents)).min(*best);
}

impl Lexicon<'_> {
    /// Adds to a prefix the stems of its words that do not themselves start with it, as `set` is
    /// for `sett` and `settings`.
    pub fn add_stems(&mut self, prefix: &mut Prefix) -> Result<()> {
        let mut stems = BTreeSet::from_iter(std::mem::take(&mut prefix.stems));
        for start in prefix.starts.iter().filter(|_| self.has_stems()).cloned().collect::<Vec<_>>()
        {
            let mut words = self.starting_with(&start)?;
            while let Some((key, parts)) = words.next_term()? {
                let stem = self.term(written::searched(key, parts[0].field));
                stems.extend(Some(stem).filter(|stem| !stem.starts_with(&start)));
            }
        }
        prefix.stems = stems.into_iter().collect();
        Ok(())
    }

    pub fn alternatives(&mut self, expansion: &Expansion) -> Result<Alternatives> {
        let Expansion { word, term, edits, is_unfinished } = *expansion;
        if word.is_empty() {
            // It was only an accent.
            return Ok(Alternatives::default());
        }
        let mut found = Found::new();
        if !term.is_empty() && self.has(term)? {
            note(&mut found, term.into(), 0, u64::MAX);
        }
        let is_known = !found.is_empty();
        let has_more_completions = is_unfinished && self.commonest_completions(word, &mut found)?;
        let automaton = str::from_utf8(word).ok().and_then(|word| Automaton::new(word, edits));
        if let Some(automaton) = automaton.filter(|_| edits > 0) {
            // If no word starts so, the typo is in the start that has been typed so far.
            let by_start = is_unfinished && !is_known && !self.has_completion(word)?;
            let mut words = Found::new();
            self.near(&automaton, by_start, |word, edits, documents| {
                note(&mut words, word.into(), edits, documents)
            })?;
            for (word, (edits, documents)) in words {
                note(&mut found, self.term(&word), edits, documents.0);
            }
        }

        let mut found = Vec::from_iter(found.into_iter().map(|(term, merit)| (merit, term)));
        found.sort_unstable();
        let mut distances = Vec::from_iter(found.iter().map(|((edits, _), _)| *edits));
        distances.dedup();
        let mut ranked = Vec::from_iter(
            found
                .into_iter()
                .map(|((edits, _), term)| (term, distances.partition_point(|&less| less < edits))),
        );
        let mut sets = vec![Prefix::default(); distances.len()];
        for (term, tier) in ranked.split_off(RANKED.min(ranked.len())) {
            sets[tier].stems.push(term);
        }
        if has_more_completions {
            sets[0].starts.push(word.into());
            self.add_stems(&mut sets[0])?;
            let nearest = ranked.iter().filter(|(_, tier)| *tier == 0);
            sets[0].except = nearest.map(|(term, _)| term.clone()).collect();
        }
        let unranked = sets.into_iter().zip(0..).filter(|(set, _)| *set != Prefix::default());
        Ok(Alternatives { ranked, unranked: unranked.collect(), tiers: distances.len() })
    }

    /// Whether any word that starts so finds a document.
    fn has_completion(&mut self, start: &[u8]) -> Result<bool> {
        let mut words = self.starting_with(start)?;
        while let Some((key, parts)) = words.next_term()? {
            let term = self.term(written::searched(key, parts[0].field));
            if self.has(&term)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Notes the terms of the commonest words that start so, and tells whether there are more.
    fn commonest_completions(&mut self, start: &[u8], found: &mut Found) -> Result<bool> {
        let (mut words, mut commonest, mut has_more) =
            (self.starting_with(start)?, BinaryHeap::new(), false);
        while let Some((key, parts)) = words.next_term()? {
            let documents = Reverse(parts.iter().map(|part| self.documents(part)).sum::<u64>());
            if commonest.len() == RANKED {
                has_more = true;
                if commonest.peek().is_some_and(|(rarest, _)| *rarest <= documents) {
                    continue;
                }
                commonest.pop();
            }
            commonest.push((documents, written::searched(key, parts[0].field).to_vec()));
        }
        for (documents, word) in commonest {
            note(found, self.term(&word), 0, documents.0);
        }
        Ok(has_more)
    }
}
