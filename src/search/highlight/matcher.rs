//! Finds a query's terms, prefixes and phrases among the terms of one field's text, in one pass.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use super::phrases::{Found, PhraseFinder, Word};
use crate::analysis::{Prefix, Token, head};
use crate::search::query::{Kind, Leaf};

/// One of the query's distinct words: a term, or the last word of a prefix.
#[derive(Default)]
struct Slot {
    /// Whether it is a match by itself.
    alone: bool,
    /// The phrases that have it, each with the number of its term there.
    phrases: Vec<(usize, usize)>,
}

pub(super) struct Matcher<'a> {
    slots: Vec<Slot>,
    /// The slots of whole terms, and of all terms that start so.
    terms: HashMap<&'a [u8], Vec<usize>>,
    starts: HashMap<&'a [u8], Vec<usize>>,
    start_lengths: BTreeSet<usize>,
    /// Most words are ruled out by a bit for their hash, and one for their first byte.
    term_hashes: [u64; 64],
    first_bytes: [u64; 4],
    phrases: Vec<PhraseFinder>,
    single: VecDeque<Word>,
}

/// A number below 4096.
#[inline]
fn hash(head: u128) -> usize {
    ((head as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 52) as usize
}

impl<'a> Matcher<'a> {
    pub fn new(leaves: impl Iterator<Item = &'a Leaf>) -> Self {
        let mut matcher = Matcher {
            slots: Vec::new(),
            terms: HashMap::new(),
            starts: HashMap::new(),
            start_lengths: BTreeSet::new(),
            term_hashes: [0; _],
            first_bytes: [0; _],
            phrases: Vec::new(),
            single: VecDeque::new(),
        };
        let mut known = HashMap::new();
        let mut slot_of = |matcher: &mut Self, term: &'a [u8]| {
            *known.entry(term).or_insert_with(|| matcher.add_slot([term], []))
        };
        for leaf in leaves {
            let mut words = |terms: &'a [(Vec<u8>, u32)]| -> Vec<_> {
                terms.iter().map(|(term, at)| (slot_of(&mut matcher, term), *at)).collect()
            };
            let (words, slop) = match &leaf.kind {
                Kind::Term(term) => (vec![(slot_of(&mut matcher, term), 0)], 0),
                Kind::Phrase { terms, slop } => (words(terms), *slop),
                Kind::Prefix(prefix) => {
                    let Prefix { before, position, starts, stems, .. } = &**prefix;
                    let mut words = words(before);
                    let last = matcher.add_slot(
                        stems.iter().map(Vec::as_slice),
                        starts.iter().map(Vec::as_slice),
                    );
                    words.push((last, *position));
                    (words, 0)
                }
                Kind::Alternatives(any) => {
                    let sets = || any.unranked.iter().map(|(set, _)| set);
                    let terms =
                        any.ranked.iter().map(|it| &it.0).chain(sets().flat_map(|it| &it.stems));
                    let starts = sets().flat_map(|it| &it.starts).map(Vec::as_slice);
                    (vec![(matcher.add_slot(terms.map(Vec::as_slice), starts), 0)], 0)
                }
                Kind::Values(_) | Kind::All | Kind::Id(_) => continue,
            };
            matcher.add_words(words, slop, matches!(leaf.kind, Kind::Prefix(_)));
        }
        matcher
    }

    fn add_slot(
        &mut self,
        terms: impl IntoIterator<Item = &'a [u8]>,
        starts: impl IntoIterator<Item = &'a [u8]>,
    ) -> usize {
        let slot = self.slots.len();
        self.slots.push(Slot::default());
        for term in terms {
            self.terms.entry(term).or_default().push(slot);
            self.term_hashes[hash(head(term)) / 64] |= 1 << (hash(head(term)) % 64);
        }
        for start in starts {
            self.starts.entry(start).or_default().push(slot);
            self.start_lengths.insert(start.len());
            self.first_bytes[usize::from(start[0] / 64)] |= 1 << (start[0] % 64);
        }
        slot
    }

    /// Adds one word or a phrase, as slots and positions.
    fn add_words(&mut self, mut words: Vec<(usize, u32)>, slop: u32, has_prefix: bool) {
        if let [(slot, _)] = words[..] {
            self.slots[slot].alone = true;
            return;
        }
        let mut terms = BTreeMap::new();
        for (slot, _) in &mut words {
            let next = terms.len();
            *slot = *terms.entry(*slot).or_insert(next);
        }
        for (slot, term) in terms {
            self.slots[slot].phrases.push((self.phrases.len(), term));
        }
        self.phrases.push(PhraseFinder::new(words, slop, has_prefix));
    }

    /// The number of the query's distinct words.
    pub fn slots(&self) -> usize {
        self.slots.len()
    }

    /// The most positions between the first and the last word of a match.
    pub fn reach(&self) -> u64 {
        self.phrases.iter().map(PhraseFinder::reach).max().unwrap_or(0)
    }

    /// Starts another text.
    pub fn reset(&mut self) {
        self.phrases.iter_mut().for_each(PhraseFinder::reset);
    }

    /// Whether the token is worth a [`push`](Self::push).
    #[inline]
    pub fn may_want(&self, token: &Token) -> bool {
        let (hash, first) = (hash(token.head), usize::from(token.head as u8));
        (self.term_hashes[hash / 64] >> (hash % 64) | self.first_bytes[first / 64] >> (first % 64))
            & 1
            != 0
    }

    /// Takes the text's next term, and calls `each` with the matches that end there.
    pub fn push(&mut self, term: &[u8], word: Word, each: &mut dyn FnMut(Found)) {
        let starts =
            self.start_lengths.range(..=term.len()).map(|&len| self.starts.get(&term[..len]));
        for &slot in starts.chain([self.terms.get(term)]).flatten().flatten() {
            let word = Word { slot, ..word };
            if self.slots[slot].alone {
                self.single.clear();
                self.single.push_back(word);
                each(Found { words: &self.single, fresh_from: 0 });
            }
            for &(phrase, term) in &self.slots[slot].phrases {
                self.phrases[phrase].push(term, word).map(&mut *each);
            }
        }
    }
}
