//! A posting's positions, read from its block's runs without decoding the others'.

use std::ops::Range;

use super::pages::Pages;
use crate::index::format::bytes::Bytes;
use crate::index::format::layout::Section;
use crate::index::format::packed::RUN;
use crate::index::format::run::{PADDING, Run};
use crate::{Error, Result};

/// Where a posting's positions lie. It holds when the list's cursor has moved on.
#[derive(Clone, Default)]
pub(crate) struct Occurrences {
    /// The bytes of the block's positions, and how many those are.
    pub(super) bytes: Range<u64>,
    pub(super) all: u64,
    /// Which of them are the posting's.
    pub(super) own: Range<u64>,
}

impl Occurrences {
    #[inline(always)]
    pub fn freq(&self) -> u32 {
        (self.own.end - self.own.start) as u32
    }
}

/// A cursor over one posting's positions at a time. It is fastest when the postings ascend.
pub(crate) struct Positions<'a> {
    pages: &'a Pages,
    /// Where the open block's positions start, and how many it has.
    block: Option<u64>,
    all: u64,
    /// The open run, which of the block's positions it has, and the runs after it.
    run: Run<'a>,
    held: Range<u64>,
    later: Bytes<'a>,
    /// The positions still to give, and where the first one's unary part starts in the run.
    left: Range<u64>,
    bit: usize,
    position: u32,
}

impl<'a> Positions<'a> {
    pub(super) fn new(pages: &'a Pages) -> Positions<'a> {
        let (run, later) = Default::default();
        Positions {
            pages,
            block: None,
            all: 0,
            run,
            held: 0..0,
            later,
            left: 0..0,
            bit: 0,
            position: 0,
        }
    }

    /// Moves to the start of a posting's positions.
    #[inline(always)]
    pub fn start(&mut self, posting: &Occurrences) -> Result<()> {
        if self.block != Some(posting.bytes.start) || posting.own.start < self.held.start {
            self.later = Bytes(self.pages.read_padded(Section::Postings, posting.bytes.clone())?);
            (self.block, self.all, self.held) = (Some(posting.bytes.start), posting.all, 0..0);
        }
        (self.left, self.position) = (posting.own.clone(), 0);
        self.reach(self.left.start)?;
        self.bit = self.run.values().bit(self.left.start as usize % RUN);
        Ok(())
    }

    /// The posting's next position.
    #[inline(always)]
    pub fn next(&mut self) -> Result<Option<u32>> {
        let Some(next) = self.left.next() else { return Ok(None) };
        self.reach(next)?;
        let gap = self.run.value_at(next as usize % RUN, &mut self.bit);
        self.position = self.position.checked_add(gap).ok_or_else(|| self.malformed())?;
        Ok(Some(self.position))
    }

    /// Hands out the gaps between all the positions that are left, a run's at a time.
    pub(super) fn gaps(
        &mut self,
        buffer: &mut GapBuffer,
        mut each: impl FnMut(&[u32]) -> Result<()>,
    ) -> Result<()> {
        while !self.left.is_empty() {
            self.reach(self.left.start)?;
            let run = self.block.zip(Some(self.held.start));
            if std::mem::replace(&mut buffer.run, run) != run {
                self.run.unpack(&mut buffer.gaps).ok_or_else(|| self.malformed())?;
            }
            let end = self.left.end.min(self.held.end);
            each(&buffer.gaps[self.left.start as usize % RUN..(end - self.held.start) as usize])?;
            self.left.start = end;
        }
        Ok(())
    }

    /// Opens the run that has this one of the block's positions.
    #[inline(always)]
    fn reach(&mut self, wanted: u64) -> Result<()> {
        while self.held.end <= wanted {
            self.next_run().ok_or_else(|| self.malformed())?;
        }
        Ok(())
    }

    #[inline(always)]
    fn next_run(&mut self) -> Option<()> {
        let len = Some((self.all - self.held.end).min(RUN as u64)).filter(|&len| len > 0)?;
        self.pages.touch(&self.later.0[..self.later.0.len().min(4 * RUN)]);
        (self.run, self.bit) = (Run::take(&mut self.later, len as usize)?, 0);
        self.held = self.held.end..self.held.end + len;
        (self.held.end < self.all || self.later.0.len() == PADDING).then_some(())
    }

    #[cold]
    fn malformed(&self) -> Error {
        self.pages.malformed(Section::Postings)
    }
}

/// The run that [`Positions::gaps`] decoded last, in one list.
pub(crate) struct GapBuffer {
    run: Option<(u64, u64)>,
    gaps: [u32; RUN],
}

impl GapBuffer {
    pub fn new() -> GapBuffer {
        GapBuffer { run: None, gaps: [0; RUN] }
    }
}
