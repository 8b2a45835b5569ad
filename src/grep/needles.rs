//! Counts many patterns in one pass over the text.
//!
//! Each pattern gives a *needle*: a string that all its matches have. A plain string is its own needle,
//! and is counted where it is found. For any other pattern the pass only tells whether it may match at
//! all, and so needs a search of its own.

use std::ops::Range;

use super::options::Options;
use super::pattern::{analyze, is_plain, parsing_memory};
use super::required::Required;
use super::string_set::StringSet;
use crate::index::format::grams::fold;
use crate::{Budget, Reservation, Result};

/// A longer needle in folded text would hardly be rarer.
const LONGEST_FOLDED: usize = 64;
/// Text is folded in pieces of this size.
const PIECE: usize = 16 << 10;

/// What the pass does for one pattern.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Counted,
    /// It matches nowhere unless the pass reports it.
    Screened,
    /// It has no needle.
    Unscreened,
}

/// What is known of each pattern before the pass.
pub(super) struct Needles {
    pub roles: Vec<Role>,
    /// What a text needs for any of the counted or screened patterns to match.
    pub required: Required,
    /// The screened patterns' numbers and needles.
    folded: Vec<(u32, Vec<u8>)>,
    _memory: Reservation,
}

/// The needles of the counted patterns, and those of the screened ones.
pub(super) struct NeedleSets<'a> {
    plain: StringSet<'a>,
    folded: StringSet<'a>,
    patterns: usize,
}

/// One thread's search for the needles.
pub(super) struct NeedleFinder<'a> {
    sets: &'a NeedleSets<'a>,
    /// For each pattern, where its next occurrence may start, counted over all the texts so far.
    next_start: Vec<u64>,
    text_start: u64,
    folded: Vec<u8>,
}

impl Needles {
    pub fn new(
        patterns: &[&str],
        options: &Options,
        budget: &Budget,
        threads: usize,
    ) -> Result<Self> {
        let kept = |it: &&str| StringSet::BYTES_PER_STRING + 192 + 8 * threads + 2 * it.len();
        let parsing = patterns.iter().map(|pattern| parsing_memory(pattern, options)).max();
        let bytes = patterns.iter().map(kept).sum::<usize>() + parsing.unwrap_or(0);
        let memory = budget.reserve("the patterns", bytes)?;

        let counts_all = !(options.whole_word || options.whole_line || options.max_count.is_some());
        let (mut folded, mut required) = (Vec::new(), Vec::new());
        let role = |(number, pattern): (u32, &&str)| {
            // Only a pattern's own search can tell whether it is refused for a line feed.
            let has_line_feed = pattern.contains('\n') || !options.fixed && pattern.contains("\\n");
            if pattern.is_empty() || options.invert || has_line_feed && !options.multiline {
                return Role::Unscreened;
            }
            let (needed, _) = analyze(&[pattern], options);
            let role = match needed.longest_string() {
                _ if counts_all && is_plain(pattern, options) && !has_line_feed => Role::Counted,
                [] => return Role::Unscreened,
                string => {
                    // Strings such as questions often start alike, and end alike.
                    let middle = &string[string.len().saturating_sub(LONGEST_FOLDED) / 2..];
                    folded.push((number, middle[..middle.len().min(LONGEST_FOLDED)].to_vec()));
                    Role::Screened
                }
            };
            // The pass reads lines, which have only a part of a match that spans them.
            let is_in_one_line = role == Role::Counted || !options.multiline;
            required.push(if is_in_one_line {
                needed
            } else {
                Required::String(needed.longest_string().into())
            });
            role
        };
        let roles = (0..).zip(patterns).map(role).collect();
        Ok(Self { roles, required: Required::any(required), folded, _memory: memory })
    }

    /// The sets for the same `patterns`.
    pub fn sets<'a>(&'a self, patterns: &[&'a str]) -> NeedleSets<'a> {
        let counted =
            (0..).zip(patterns).filter(|&(number, _)| self.roles[number as usize] == Role::Counted);
        NeedleSets {
            plain: StringSet::new(counted.map(|(number, pattern)| (number, pattern.as_bytes()))),
            folded: StringSet::new(
                self.folded.iter().map(|(number, needle)| (*number, &needle[..])),
            ),
            patterns: patterns.len(),
        }
    }
}

impl<'a> NeedleFinder<'a> {
    pub fn new(sets: &'a NeedleSets<'a>) -> Self {
        Self { sets, next_start: vec![0; sets.patterns], text_start: 0, folded: Vec::new() }
    }

    /// Calls `each` with a counted pattern's number and the place of each of its matches in `text`,
    /// which is whole lines. A screened pattern comes once at most, and without a place.
    pub fn search(
        &mut self,
        text: &[u8],
        mut each: impl FnMut(u32, Option<Range<usize>>) -> Result<()>,
    ) -> Result<()> {
        let Self { sets, next_start, text_start, folded } = self;
        let base = std::mem::replace(text_start, *text_start + text.len() as u64);
        sets.plain.find(text, |number, found| {
            // As in a search, one pattern's matches do not overlap.
            let next = &mut next_start[number as usize];
            if base + (found.start as u64) < *next {
                return Ok(());
            }
            *next = base + found.end as u64;
            each(number, Some(found))
        })?;
        let end = *text_start;
        for start in (0..text.len()).step_by(PIECE).take_while(|_| !sets.folded.is_empty()) {
            // Pieces overlap by a needle, whose letters may have had three bytes each.
            folded.clear();
            fold(&text[start..text.len().min(start + PIECE + 4 * LONGEST_FOLDED)], folded);
            sets.folded.find(folded, |number, _| {
                match std::mem::replace(&mut next_start[number as usize], end) {
                    reported if reported == end => Ok(()),
                    _ => each(number, None),
                }
            })?;
        }
        Ok(())
    }
}
