//! A row as bytes: for each of its leaves, the levels and values that the file has for it.
//!
//! ```text
//! row     = section*                              one for each leaf
//! section = [definition:u8] [value]               for a leaf outside any list
//!         | length:u32 run+                       for a leaf inside one
//! run     = repetition:u8 definition:u8 count:u8 value*
//! value   = its PLAIN encoding, with one byte for a boolean
//! ```
//!
//! A required leaf has no definition level, and a null has no value. A run is `count` entries with
//! the same levels, so a list of numbers is read and written in a few copies.

use super::schema::{Leaf, Levels};
use crate::Result;
use crate::io::chunk::Chunk;

/// The most bytes in a row, under any cap.
pub(super) const LARGEST_ROW: usize = 1 << 30;

/// The most entries in a run.
pub(super) const LONGEST_RUN: usize = u8::MAX as usize;

/// In a chunk, a row follows its number and its length.
pub(super) const ROW_HEADER: usize = 12;

/// The length that stands for a row that was left out for its size.
const OVERSIZED: u32 = u32::MAX;

/// The length that goes before `row` when it is handed to a writer.
pub(crate) fn frame(row: &[u8]) -> [u8; 4] {
    (row.len() as u32).to_le_bytes()
}

/// Takes a length and that many bytes.
#[inline]
pub(super) fn take_framed<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (len, rest) = bytes.split_first_chunk()?;
    let framed;
    (framed, *bytes) = rest.split_at_checked(u32::from_le_bytes(*len) as usize)?;
    Some(framed)
}

/// What goes before a row in a chunk.
#[inline]
pub(super) fn row_header(number: u64, len: usize) -> [u8; ROW_HEADER] {
    let mut header = [0; ROW_HEADER];
    header[..8].copy_from_slice(&number.to_le_bytes());
    header[8..].copy_from_slice(&(len as u32).to_le_bytes());
    header
}

/// Takes a chunk's next row and its number. The row is `None` if it was left out for its size.
#[inline]
pub(crate) fn take_row<'a>(chunk: &mut &'a mut [u8]) -> Option<(u64, Option<&'a mut [u8]>)> {
    let (number, len) = chunk.split_off_mut(..ROW_HEADER)?.split_first_chunk()?;
    let len = u32::from_le_bytes(len.try_into().ok()?);
    let row = if len == OVERSIZED { None } else { chunk.split_off_mut(..len as usize) };
    Some((u64::from_le_bytes(*number), row))
}

/// Takes one value of `leaf`, without the length of a string.
#[inline]
pub(super) fn take_value<'a>(leaf: &Leaf, bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    match leaf.physical.width() {
        Some(width) => bytes.split_off(..width),
        None => take_framed(bytes),
    }
}

/// Takes the section of `leaf` from a row, without any length.
#[inline]
pub(super) fn take_section<'a>(leaf: &Leaf, row: &mut &'a [u8]) -> Option<&'a [u8]> {
    if leaf.levels.repetition > 0 {
        return take_framed(row);
    }
    let all = *row;
    take_run(leaf, row).map(|_| &all[..all.len() - row.len()])
}

/// Takes the levels and the count of a run. A leaf outside any list has one run of one entry.
#[inline]
fn take_levels(leaf: &Leaf, bytes: &mut &[u8]) -> Option<(Levels, usize)> {
    if leaf.levels.repetition > 0 {
        let &[repetition, definition, count] = bytes.split_off(..3)? else { return None };
        return Some((Levels { repetition, definition }, count.into()));
    }
    let definition = if leaf.levels.definition > 0 { *bytes.split_off_first()? } else { 0 };
    Some((Levels { repetition: 0, definition }, 1))
}

/// Takes a run: its levels, its count, and all its values.
#[inline]
pub(super) fn take_run<'a>(leaf: &Leaf, bytes: &mut &'a [u8]) -> Option<(Levels, usize, &'a [u8])> {
    let (levels, count) = take_levels(leaf, bytes)?;
    let all = *bytes;
    match leaf.physical.width() {
        _ if levels.definition < leaf.levels.definition => {}
        Some(width) => *bytes = bytes.get(count * width..)?,
        None => (0..count).try_for_each(|_| take_framed(bytes).map(drop))?,
    }
    Some((levels, count, &all[..all.len() - bytes.len()]))
}

/// The entries of one section, each with its value unless that is null.
#[derive(Clone)]
pub(super) struct Entries<'a> {
    pub leaf: &'a Leaf,
    section: &'a [u8],
    /// The levels of the current run, and how many of its entries are left.
    run: (Levels, usize),
}

impl<'a> Entries<'a> {
    #[inline]
    pub fn new(leaf: &'a Leaf, mut section: &'a [u8]) -> Self {
        let run = take_levels(leaf, &mut section).unwrap_or_default();
        Self { leaf, section, run }
    }

    /// The levels of the next entry.
    #[inline]
    pub fn peek(&self) -> Option<Levels> {
        (self.run.1 > 0).then_some(self.run.0)
    }
}

impl<'a> Iterator for Entries<'a> {
    type Item = (Levels, Option<&'a [u8]>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let levels = self.peek()?;
        let is_null = levels.definition < self.leaf.levels.definition;
        let value = if is_null { None } else { Some(take_value(self.leaf, &mut self.section)?) };
        self.run.1 -= 1;
        if self.run.1 == 0 && !self.section.is_empty() {
            self.run = take_levels(self.leaf, &mut self.section)?;
        }
        Some((levels, value))
    }
}

/// Adds rows to a chunk. Past the size that a record may have, it only measures a row.
///
/// Short values are gathered in `stage` first, where each can be moved in one instruction.
pub(super) struct RowBuilder<'a, 'c> {
    chunk: &'a mut Chunk<'c>,
    stage: [u8; STAGE + SHORT],
    staged: usize,
    /// The bytes before the staged ones, with those that were only measured.
    flushed: usize,
    /// Where the current row starts, and the most bytes that it may have.
    start: usize,
    limit: usize,
    /// The size at which measuring is given up.
    give_up: usize,
}

const STAGE: usize = 4 << 10;
const SHORT: usize = 32;

impl<'a, 'c> RowBuilder<'a, 'c> {
    /// With `read_all`, even a row of any size is read to its end, so that the next can be.
    pub fn new(chunk: &'a mut Chunk<'c>, read_all: bool) -> Self {
        let (flushed, limit) = (chunk.len(), chunk.largest_record().min(LARGEST_ROW));
        let give_up = if read_all { usize::MAX } else { LARGEST_ROW };
        Self { chunk, stage: [0; STAGE + SHORT], staged: 0, flushed, start: 0, limit, give_up }
    }

    /// The bytes so far.
    #[inline]
    pub fn len(&self) -> usize {
        self.flushed + self.staged
    }

    /// Whether more of the row is wanted.
    #[inline]
    pub fn is_open(&self) -> bool {
        self.len() - self.start <= self.give_up
    }

    #[inline]
    pub fn start_row(&mut self, number: u64) -> Result<()> {
        self.start = self.len() + ROW_HEADER;
        self.put(row_header(number, 0))
    }

    /// Ends the row. If it is too large, it is taken out again, and its size is returned.
    #[inline]
    pub fn end_row(&mut self) -> Option<usize> {
        let len = self.len() - self.start;
        if len > self.limit {
            self.chunk.keep(0..self.start);
            (self.flushed, self.staged) = (self.start, 0);
        }
        self.set_length(self.start, if len > self.limit { OVERSIZED } else { len as u32 });
        (len > self.limit).then_some(len)
    }

    /// Sets the four bytes that end at `end`.
    #[inline]
    pub fn set_length(&mut self, end: usize, len: u32) {
        let room = match (end - 4).checked_sub(self.flushed) {
            Some(at) => self.stage.get_mut(at..at + 4),
            None => self.chunk.get_mut(end - 4..end),
        };
        room.into_iter().for_each(|room| room.copy_from_slice(&len.to_le_bytes()));
    }

    #[inline(always)]
    pub fn put<const N: usize>(&mut self, bytes: [u8; N]) -> Result<()> {
        self.put_start(&bytes, N)
    }

    /// Adds the first `len` bytes of `bytes`. It is fastest if more bytes follow them.
    #[inline(always)]
    pub fn extend(&mut self, bytes: &[u8], len: usize) -> Result<()> {
        match bytes.first_chunk::<SHORT>() {
            Some(short) if len <= SHORT => self.put_start(short, len),
            _ => self.extend_long(&bytes[..len]),
        }
    }

    #[inline(always)]
    fn put_start<const N: usize>(&mut self, bytes: &[u8; N], len: usize) -> Result<()> {
        if self.staged > STAGE {
            self.flush()?;
        }
        self.stage[self.staged..][..N].copy_from_slice(bytes);
        self.staged += len;
        Ok(())
    }

    fn extend_long(&mut self, bytes: &[u8]) -> Result<()> {
        if bytes.len() <= 256 && self.staged + bytes.len() <= STAGE {
            self.stage[self.staged..][..bytes.len()].copy_from_slice(bytes);
            self.staged += bytes.len();
            return Ok(());
        }
        self.flush()?;
        self.flushed += bytes.len();
        if self.flushed <= self.start + self.limit { self.chunk.push(bytes) } else { Ok(()) }
    }

    /// Moves the staged bytes to the chunk. It must follow the last row.
    pub fn flush(&mut self) -> Result<()> {
        let staged = &self.stage[..std::mem::take(&mut self.staged)];
        self.flushed += staged.len();
        if self.flushed <= self.start + self.limit { self.chunk.push(staged) } else { Ok(()) }
    }
}
