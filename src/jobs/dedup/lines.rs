//! `--lines` and `--paragraphs`: the units of a text that stood earlier.
//!
//! Units are numbered within their chunk, as records are. So finding the first of each is the job of
//! exact deduplication, and the last reading cuts the units that it has not marked.

use std::ops::Range;

use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

use super::context::Dedup;
use super::document::{Hash, Side, shorten};
use super::firsts;
use super::marks::{MarkReader, Marks};
use super::text::{Cutter, check_cuttable};
use crate::mapreduce::{Position, Record};
use crate::{Error, Result};

/// How a text is divided.
#[derive(Clone, Copy)]
pub(super) struct Units {
    pub are_paragraphs: bool,
    /// Shorter ones are passed over.
    pub min_bytes: usize,
}

/// A line that is not blank, or a paragraph.
struct Unit {
    /// What is compared: up to the end of its last line, without that line's LF or CRLF.
    body: Range<usize>,
    /// Where a cut of it ends.
    end: usize,
    /// The bytes of the body, if each CRLF counts as one.
    len: usize,
}

impl Units {
    #[inline]
    fn for_each(self, text: &[u8], mut each: impl FnMut(Unit) -> Result<()>) -> Result<()> {
        let mut each = |unit: Unit| if unit.len < self.min_bytes { Ok(()) } else { each(unit) };
        // The paragraph so far, and whether a blank line has ended it.
        let (mut open, mut has_ended): (Option<Unit>, _) = (None, false);
        for (start, line) in crate::io::lines(text, b'\n') {
            let end = text.len().min(start + line.len() + 1);
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            let unit = Unit { body: start..start + line.len(), end, len: line.len() };
            let is_blank = line.iter().all(|byte| matches!(byte, b' ' | b'\t'));
            match &mut open {
                Some(open) if is_blank => (open.end, has_ended) = (end, true),
                None if is_blank => {}
                _ if !self.are_paragraphs => each(unit)?,
                Some(open) if !has_ended => {
                    (open.body.end, open.end, open.len) =
                        (unit.body.end, end, open.len + 1 + unit.len);
                }
                _ => {
                    has_ended = false;
                    open.replace(unit).map_or(Ok(()), &mut each)?;
                }
            }
        }
        open.map_or(Ok(()), each)
    }
}

impl Unit {
    /// The hash of the body, with LF for each CRLF.
    #[inline]
    fn hash(&self, text: &[u8]) -> Hash {
        let body = &text[self.body.clone()];
        shorten(if body.len() == self.len { xxh3_128(body) } else { hash_without_cr(body) })
    }
}

fn hash_without_cr(body: &[u8]) -> u128 {
    let (mut hasher, mut start) = (Xxh3Default::new(), 0);
    for carriage_return in memchr::memmem::find_iter(body, b"\r\n") {
        hasher.update(&body[start..carriage_return]);
        start = carriage_return + 1;
    }
    hasher.update(&body[start..]);
    hasher.digest128()
}

/// Gives each unit a position: its record's chunk, and its number among that chunk's units.
#[derive(Default)]
struct Numbering {
    next: Position,
}

impl Numbering {
    fn start_record(&mut self, record: Position) {
        if record.record == 0 || record.chunk != self.next.chunk {
            self.next = Position { chunk: record.chunk, record: 0 };
        }
    }

    #[inline]
    fn take(&mut self) -> Result<Position> {
        let position = self.next;
        let too_many = || Error::invalid("a text may have at most 2^32 - 1 lines");
        self.next.record = position.record.checked_add(1).ok_or_else(too_many)?;
        Ok(position)
    }
}

/// Marks the input's units that are the first of their kind.
pub(super) fn find(dedup: &Dedup<'_>, units: Units) -> Result<Marks> {
    let job = firsts::job(&dedup.job);
    let by_hash = dedup.map_both(|corpus, side| {
        firsts::map(&job, corpus, side, || {
            let mut numbering = Numbering::default();
            move |record: &Record<'_>, seen: &mut firsts::Sightings<'_>| {
                side.note(!record.data.is_empty(), seen.out.tally());
                if side == Side::Input {
                    check_cuttable(record)?;
                }
                numbering.start_record(seen.out.position());
                units.for_each(record.data, |unit| {
                    seen.add(unit.hash(record.data), numbering.take()?)
                })
            }
        })
    })?;
    Marks::new(&dedup.job, &firsts::collect(by_hash)?, true)
}

pub(super) struct UnitCutter<'a> {
    units: Units,
    marks: MarkReader<'a>,
    numbering: Numbering,
}

impl<'a> UnitCutter<'a> {
    pub fn new(units: Units, marks: &'a Marks) -> Result<Self> {
        Ok(Self { units, marks: marks.read()?, numbering: Numbering::default() })
    }
}

impl Cutter for UnitCutter<'_> {
    #[inline]
    fn cut(
        &mut self,
        text: &[u8],
        at: Position,
        mut each: impl FnMut(Range<usize>) -> Result<()>,
    ) -> Result<()> {
        self.numbering.start_record(at);
        self.units.for_each(text, |unit| {
            if !self.marks.stays(self.numbering.take()?)? {
                each(unit.body.start..unit.end)?;
            }
            Ok(())
        })
    }
}
