//! Finds the words of a dictionary that lie within a few edits of one word.
//!
//! An edit inserts, deletes or replaces a character, or swaps two neighbours. The automaton is the
//! bit-parallel one of Wu and Manber ("Fast Text Searching Allowing Errors", 1992), with states for
//! swaps. When it rejects the start of a word, it also tells the least string that it could still
//! accept, and the dictionary skips ahead to that. So only a few hundred words are ever read.

use crate::Result;
use crate::index::segment::{Term, Terms};
use crate::index::written;

/// The longest word whose states fit in 64 bits.
pub(in crate::search) const MAX_LETTERS: usize = 63;

/// How far a target of a seek is spelled out. Further letters seldom skip another word.
const COMPLETED_LETTERS: usize = 2;

pub(in crate::search) struct Automaton {
    /// The word's distinct characters in ascending order. Bit `i + 1` is set if it is the `i`th.
    letters: Vec<(char, u64)>,
    /// The same bits for each character of ASCII, which are found faster.
    ascii: [u64; 128],
    /// The bit of the whole word.
    end: u64,
    edits: usize,
}

#[derive(Clone, Copy)]
struct State {
    /// Bit `i` of row `e` says that the text so far is within `e` edits of the word's first `i`
    /// characters.
    rows: [u64; 3],
    /// What rows 1 and 2 gain if the next character completes a swap.
    swaps: [u64; 2],
}

impl Automaton {
    /// `None` if the word has more than [`MAX_LETTERS`]. At most 2 edits are allowed.
    pub fn new(word: &str, edits: usize) -> Option<Automaton> {
        let length = Some(word.chars().count()).filter(|&length| length <= MAX_LETTERS)?;
        let mut letters = Vec::from_iter(word.chars().zip(1..).map(|(c, i)| (c, 1u64 << i)));
        letters.sort_unstable();
        letters.dedup_by(|next, first| {
            first.1 |= if next.0 == first.0 { next.1 } else { 0 };
            next.0 == first.0
        });
        let mut ascii = [0; 128];
        letters
            .iter()
            .filter(|(c, _)| c.is_ascii())
            .for_each(|&(c, mask)| ascii[c as usize] = mask);
        Some(Automaton { letters, ascii, end: 1 << length, edits })
    }

    /// Calls `each` with every word that is near enough, its term and its distance. Under
    /// `by_start`, it is enough for some start of a word to be near.
    pub fn search<'a>(
        &self,
        mut terms: Terms<'a>,
        by_start: bool,
        mut each: impl FnMut(&[u8], Term<'a>, usize) -> Result<()>,
    ) -> Result<()> {
        // For each character that has been read: its offset, itself, and the state before it.
        let (mut path, mut target) = (Vec::new(), String::new());
        let mut found = terms.next_term()?;
        while let Some((key, term)) = found {
            let word = written::searched(key, term.field);
            let valid = word.utf8_chunks().next().map_or("", |chunk| chunk.valid());
            let (mut state, mut nearest) = (self.start(), None);
            path.clear();
            for (at, c) in valid.char_indices() {
                path.push((at, c, state));
                state = self.step(state, self.mask(c));
                if !self.is_alive(state) {
                    break;
                } else if by_start {
                    nearest = nearest.into_iter().chain(self.distance(state)).min();
                }
            }
            let whole = self.distance(state).filter(|_| valid.len() == word.len());
            if let Some(distance) = nearest.or(whole) {
                each(word, term, distance)?;
            } else if !self.is_alive(state) {
                let mut turns = path.iter().rev();
                let turn = turns.find_map(|&(at, c, state)| Some((at, self.after(state, c)?)));
                let Some((at, (c, state))) = turn else { break };
                valid[..at].clone_into(&mut target);
                target.push(c);
                self.complete(state, &mut target);
                found = terms.seek(target.as_bytes())?;
                continue;
            }
            found = terms.next_term()?;
        }
        Ok(())
    }

    /// Whether a word is near enough.
    pub fn accepts(&self, word: &str) -> bool {
        let end = word.chars().fold(self.start(), |state, c| self.step(state, self.mask(c)));
        self.distance(end).is_some()
    }

    fn start(&self) -> State {
        State { rows: [0b1, 0b11, 0b111].map(|row| row & self.all()), swaps: [0; 2] }
    }

    fn all(&self) -> u64 {
        self.end | (self.end - 1)
    }

    #[inline]
    fn mask(&self, c: char) -> u64 {
        let other = || self.letters.iter().find(|it| it.0 == c).map_or(0, |it| it.1);
        self.ascii.get(c as usize).copied().unwrap_or_else(other)
    }

    /// Reads a character that has this mask.
    #[inline]
    fn step(&self, State { rows, swaps }: State, mask: u64) -> State {
        let mut next = State { rows: [rows[0] << 1 & mask, 0, 0], swaps: [0; 2] };
        for e in 1..3 {
            let (matched, swapped) = (rows[e] << 1 & mask, swaps[e - 1] & mask << 1);
            let (inserted, replaced, deleted) =
                (rows[e - 1], rows[e - 1] << 1, next.rows[e - 1] << 1);
            next.rows[e] = (matched | swapped | inserted | replaced | deleted) & self.all();
            next.swaps[e - 1] = rows[e - 1] << 2 & mask;
        }
        next
    }

    #[inline]
    fn is_alive(&self, state: State) -> bool {
        state.rows[self.edits] != 0
    }

    /// Whether any character may come next, since an edit is left to spend on it.
    #[inline]
    fn takes_anything(&self, state: State) -> bool {
        self.edits > 0 && state.rows[self.edits - 1] != 0
    }

    /// The distance of the text so far from the whole word, if it is near enough.
    #[inline]
    fn distance(&self, state: State) -> Option<usize> {
        state.rows[..=self.edits].iter().position(|row| row & self.end != 0)
    }

    /// The least character above `c` that may come next, and the state after it.
    #[inline]
    fn after(&self, state: State, c: char) -> Option<(char, State)> {
        let (next, mask) = if self.takes_anything(state) {
            let next = (c..=char::MAX).nth(1)?;
            (next, self.mask(next))
        } else {
            let swaps = self.edits.checked_sub(1).map_or(0, |e| state.swaps[e]);
            let useful = state.rows[self.edits] << 1 | swaps >> 1;
            *self.letters.iter().find(|&&(letter, mask)| letter > c && mask & useful != 0)?
        };
        Some((next, self.step(state, mask)))
    }

    /// Appends the first of the least characters that must follow for `text` to be accepted.
    #[inline]
    fn complete(&self, mut state: State, text: &mut String) {
        for _ in 0..COMPLETED_LETTERS {
            if self.takes_anything(state) || self.distance(state).is_some() || self.mask('\0') != 0
            {
                return;
            }
            let Some((c, next)) = self.after(state, '\0') else { return };
            text.push(c);
            state = next;
        }
    }
}
