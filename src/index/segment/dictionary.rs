//! Looking a field's terms up, and walking them in order.

use std::cmp::Ordering;
use std::ops::{Bound, Range};

use super::field::FieldReader;
use super::pages::partition_point;
use crate::Result;
use crate::index::format::TERMS_PER_BLOCK;
use crate::index::format::bytes::Bytes;
use crate::index::format::entries::{TermEntry, term_prefix};
use crate::index::format::layout::Section;

/// A term of one segment: its counts, and the way to its [postings](Term::postings).
#[derive(Clone, Copy)]
pub(crate) struct Term<'a> {
    pub field: FieldReader<'a>,
    pub(super) entry: TermEntry,
    pub(super) list_start: u64,
    pub(super) first_group: u64,
}

impl Term<'_> {
    /// The number of documents that hold the term, deleted ones too.
    pub fn df(&self) -> u32 {
        self.entry.df
    }

    /// The number of its occurrences.
    pub fn cf(&self) -> u64 {
        self.entry.cf
    }
}

/// A cursor over terms in byte order.
pub(crate) struct Terms<'a> {
    /// The terms to give start with this, and have these ordinals.
    prefix: Vec<u8>,
    wanted: Range<u64>,
    /// The ordinal of the next term to decode.
    next: u64,
    /// The rest of its block.
    block: Bytes<'a>,
    text: Vec<u8>,
    term: Term<'a>,
}

impl<'a> FieldReader<'a> {
    /// Looks up a term as it is, without analysis.
    pub fn term(&self, text: impl AsRef<[u8]>) -> Result<Option<Term<'a>>> {
        let mut terms = self.terms(&text)?;
        Ok(terms.next_term()?.filter(|(found, _)| *found == text.as_ref()).map(|(_, term)| term))
    }

    /// The terms that start with `prefix`, which may be empty.
    pub fn terms(&self, prefix: impl AsRef<[u8]>) -> Result<Terms<'a>> {
        let prefix = prefix.as_ref();
        let terms = self.terms_in(self.block_of(prefix)? * TERMS_PER_BLOCK..u64::MAX)?;
        Ok(Terms { prefix: prefix.to_vec(), ..terms })
    }

    /// The terms with these ordinals: their places, from 0, in the field's byte order.
    pub fn terms_in(&self, ordinals: Range<u64>) -> Result<Terms<'a>> {
        let wanted = ordinals.start..ordinals.end.min(self.statistics().terms);
        let term =
            Term { field: *self, entry: TermEntry::default(), list_start: 0, first_group: 0 };
        let next = wanted.start - wanted.start % TERMS_PER_BLOCK;
        Ok(Terms {
            prefix: Vec::new(),
            wanted,
            next,
            block: Bytes::default(),
            text: Vec::new(),
            term,
        })
    }

    /// The term with this ordinal, which a column has given.
    pub fn term_at(&self, ordinal: u64) -> Result<Vec<u8>> {
        let mut terms = self.terms_in(0..u64::MAX)?;
        terms.skip_to(ordinal)?;
        Ok(terms.text)
    }

    /// The error for a dictionary that contradicts itself or its column.
    #[cold]
    pub fn malformed(&self) -> crate::Error {
        self.segment.malformed(Section::Dictionary)
    }

    /// The ordinals of the terms between two bounds.
    pub fn ordinals(&self, (low, high): (Bound<&[u8]>, Bound<&[u8]>)) -> Result<Range<u64>> {
        let start = match low {
            Bound::Included(low) => self.count_while(low, Ordering::is_lt)?,
            Bound::Excluded(low) => self.count_while(low, Ordering::is_le)?,
            Bound::Unbounded => 0,
        };
        let end = match high {
            Bound::Included(high) => self.count_while(high, Ordering::is_le)?,
            Bound::Excluded(high) => self.count_while(high, Ordering::is_lt)?,
            Bound::Unbounded => self.statistics().terms,
        };
        Ok(start..end.max(start))
    }

    /// Ordinals that cut the terms into stretches of about `bytes` of lists and dictionary each.
    pub fn split_points(&self, bytes: u64) -> Result<Vec<u64>> {
        let place = |block| {
            let list_start = Bytes(self.block(block)?).varint().unwrap_or(0);
            Ok(list_start.saturating_add(self.index_entry(block)?.1))
        };
        let (blocks, mut block, mut points) = (self.statistics().blocks(), 0, Vec::new());
        while block < blocks {
            points.push(block * TERMS_PER_BLOCK);
            let end = place(block)?.saturating_add(bytes);
            block = partition_point(blocks, |at| place(at).map(|at| at < end))?.max(block + 1);
        }
        Ok(points)
    }

    /// How many terms compare with `text` in a way that `is_before` accepts.
    fn count_while(&self, text: &[u8], is_before: fn(Ordering) -> bool) -> Result<u64> {
        let mut count = self.block_of(text)? * TERMS_PER_BLOCK;
        let mut terms = self.terms_in(count..u64::MAX)?;
        while terms.next_term()?.is_some_and(|(term, _)| is_before(term.cmp(text))) {
            count += 1;
        }
        Ok(count)
    }

    /// The last block that starts at or before `text`, or else the first.
    fn block_of(&self, text: &[u8]) -> Result<u64> {
        let wanted = u64::from_be_bytes(term_prefix(text));
        let is_before = |block| self.starts_by(block, text, wanted);
        Ok(partition_point(self.statistics().blocks(), is_before)?.saturating_sub(1))
    }

    /// The same among the blocks from `first` on. It gallops, so a near block is found sooner.
    fn block_from(&self, mut first: u64, text: &[u8]) -> Result<u64> {
        let (wanted, blocks) = (u64::from_be_bytes(term_prefix(text)), self.statistics().blocks());
        let mut step = 1;
        while first + step < blocks && self.starts_by(first + step, text, wanted)? {
            (first, step) = (first + step, 4 * step);
        }
        let between = step.min(blocks.saturating_sub(first)).saturating_sub(1);
        Ok(first + partition_point(between, |at| self.starts_by(first + 1 + at, text, wanted))?)
    }

    /// Whether a block's first term is at most `text`, whose first eight bytes are `prefix`.
    #[inline(always)]
    fn starts_by(&self, block: u64, text: &[u8], prefix: u64) -> Result<bool> {
        // The first eight bytes nearly always decide, and spare a page of the dictionary.
        Ok(match u64::from_be_bytes(self.index_entry(block)?.0).cmp(&prefix) {
            Ordering::Equal => {
                let mut terms = self.terms_in(block * TERMS_PER_BLOCK..u64::MAX)?;
                terms.next_term()?.is_some_and(|(first, _)| first <= text)
            }
            order => order.is_lt(),
        })
    }

    /// A block's first bytes, and its offset.
    #[inline(always)]
    pub(super) fn index_entry(&self, block: u64) -> Result<([u8; 8], u64)> {
        let number = self.layout.first_block + block;
        let entry: [u8; 16] = self.segment.pages.entry(Section::DictionaryIndex, number)?;
        let [prefix, offset] = bytemuck::cast(entry);
        Ok((prefix, u64::from_le_bytes(offset)))
    }

    fn block(&self, block: u64) -> Result<&'a [u8]> {
        let pages = &self.segment.pages;
        let end =
            match self.layout.first_block + block + 1 < pages.size(Section::DictionaryIndex) / 16 {
                true => self.index_entry(block + 1)?.1,
                false => pages.size(Section::Dictionary),
            };
        pages.read(Section::Dictionary, self.index_entry(block)?.1..end)
    }
}

impl<'a> Terms<'a> {
    /// The next term's text, and the term.
    #[inline]
    pub fn next_term(&mut self) -> Result<Option<(&[u8], Term<'a>)>> {
        self.term.field.segment.pages.touch(self.block.0);
        while self.next < self.wanted.end {
            self.step()?;
            if self.next <= self.wanted.start {
                continue;
            }
            // Terms are short, so a loop is faster than a call.
            match self.text.iter().take(self.prefix.len()).cmp(&self.prefix) {
                Ordering::Less => {}
                Ordering::Equal => return Ok(Some(self.current())),
                Ordering::Greater => self.next = self.wanted.end,
            }
        }
        Ok(None)
    }

    /// Moves on to the next term that is at least `target`, however far that is. The cursor must
    /// be one over all the terms.
    pub fn seek(&mut self, target: &[u8]) -> Result<Option<(&[u8], Term<'a>)>> {
        let block = self.term.field.block_from(self.next / TERMS_PER_BLOCK, target)?;
        self.next = self.next.max(block * TERMS_PER_BLOCK);
        self.term.field.segment.pages.touch(self.block.0);
        // How many bytes the last term has in common with the target. A term that shares more than
        // that with the last one is below the target for the same reason.
        let mut common = usize::MAX;
        while self.next < self.wanted.end {
            if self.step()? <= common {
                common = self.text.iter().zip(target).take_while(|(a, b)| a == b).count();
                if self.text.get(common) >= target.get(common) {
                    return Ok(Some(self.current()));
                }
            }
        }
        Ok(None)
    }

    /// Moves on to the term with this ordinal, which must be after the current one.
    pub fn skip_to(&mut self, ordinal: u64) -> Result<(&[u8], Term<'a>)> {
        if !(self.next..self.wanted.end).contains(&ordinal) {
            return Err(self.term.field.malformed());
        }
        self.next = self.next.max(ordinal - ordinal % TERMS_PER_BLOCK);
        self.term.field.segment.pages.touch(self.block.0);
        while self.next <= ordinal {
            self.step()?;
        }
        Ok(self.current())
    }

    /// The ordinal of the [current](Self::current) term, once there is one.
    pub fn ordinal(&self) -> Option<u64> {
        self.next.checked_sub(1)
    }

    /// What [`next_term`](Self::next_term) gave last.
    #[inline]
    pub fn current(&self) -> (&[u8], Term<'a>) {
        (&self.text, self.term)
    }

    /// Makes the next term the current one, and gives how many bytes it is known to share with the last.
    #[inline(always)]
    fn step(&mut self) -> Result<usize> {
        let field = self.term.field;
        if self.next.is_multiple_of(TERMS_PER_BLOCK) {
            self.block = Bytes(field.block(self.next / TERMS_PER_BLOCK)?);
        }
        let shared = self.decode().ok_or_else(|| field.malformed())?;
        self.next += 1;
        Ok(shared)
    }

    #[inline(always)]
    fn decode(&mut self) -> Option<usize> {
        let Term { field, entry, list_start, first_group } = &mut self.term;
        if self.next.is_multiple_of(TERMS_PER_BLOCK) {
            (*list_start, *first_group) = (self.block.varint()?, self.block.varint()?);
            self.text.clear();
        } else {
            *list_start = list_start.checked_add(entry.list_bytes)?;
            *first_group = first_group.checked_add(entry.groups().into())?;
        }
        let shared = self.block.front_coded(&mut self.text)?;
        *entry = TermEntry::read(&mut self.block)?;
        // With these in bounds, no later sum of offsets can overflow.
        let pages = &field.segment.pages;
        let fits = list_start.checked_add(entry.list_bytes)? <= pages.size(Section::Postings)
            && *first_group <= pages.size(Section::Groups)
            && u64::from(entry.df) <= field.statistics().documents;
        fits.then_some(shared)
    }
}
