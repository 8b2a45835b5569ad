//! The selected lines of one task, on their way from its thread to the caller's.

use std::ops::Range;

use super::reserved::ReservedVec;
use super::tasks::DocumentPlace;
use crate::{Budget, Result};

const RESERVATION: &str = "the lines that match";

/// Where a selected line is. Under `-U` it may be several lines.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hit {
    pub place: DocumentPlace,
    pub field: u8,
    /// Whether the document is one line of a file, in which `number` then counts.
    pub is_log: bool,
    /// Whether a line feed ends it, as one is taken to do in a log.
    pub is_ended: bool,
    /// From 1. In a document's text it is only known if the lines are wanted.
    pub number: u64,
    pub offset: u64,
}

/// A [`Hit`] with all that was kept of it.
pub(super) struct FullHit<'a> {
    pub hit: Hit,
    pub id: &'a [u8],
    pub text: &'a [u8],
    pub matches: &'a [Range<usize>],
    /// How many matches it has, whether or not they were kept.
    pub count: u64,
}

#[derive(Clone)]
struct Entry {
    hit: Hit,
    /// 0 if it is in the same document as the one before.
    id_bytes: u32,
    text_bytes: usize,
    count: usize,
}

pub(super) struct Hits {
    entries: ReservedVec<Entry>,
    /// For each entry, any id and then its text.
    bytes: ReservedVec<u8>,
    pub matches: ReservedVec<Range<usize>>,
    /// In a count of many patterns, in place of all that: a pattern's number for each occurrence.
    pub patterns: ReservedVec<u32>,
}

impl Hits {
    pub fn new(budget: &Budget) -> Result<Self> {
        Ok(Self {
            entries: ReservedVec::new(budget, RESERVATION)?,
            bytes: ReservedVec::new(budget, RESERVATION)?,
            matches: ReservedVec::new(budget, RESERVATION)?,
            patterns: ReservedVec::new(budget, RESERVATION)?,
        })
    }

    /// Adds a hit with `count` matches. Either all hits' matches are in `matches`, or none are.
    #[inline]
    pub fn push(&mut self, hit: Hit, id: &[u8], text: &[u8], count: usize) -> Result<()> {
        let is_same = self.entries.last().is_some_and(|last| last.hit.place == hit.place);
        let id = if is_same { &[] } else { id };
        self.bytes.make_room(id.len() + text.len())?;
        self.bytes.extend(id)?;
        self.bytes.extend(text)?;
        self.entries.push(Entry { hit, id_bytes: id.len() as u32, text_bytes: text.len(), count })
    }

    pub fn iter(&self) -> impl Iterator<Item = FullHit<'_>> {
        let (mut bytes, mut matches, mut last) = (&*self.bytes, &*self.matches, (None, &[][..]));
        self.entries.iter().map(move |&Entry { hit, id_bytes, text_bytes, count }| {
            let id = bytes.split_off(..id_bytes as usize).unwrap_or_default();
            if last.0 != Some(hit.place) {
                last = (Some(hit.place), id);
            }
            let text = bytes.split_off(..text_bytes).unwrap_or_default();
            let matches = matches.split_off(..count).unwrap_or_default();
            FullHit { hit, id: last.1, text, matches, count: count as u64 }
        })
    }
}
