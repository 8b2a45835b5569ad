//! The two ways to cut bytes into record-aligned chunks: by offset, and as a stream.
//!
//! Both leave each record's terminator in the chunk; the last record of a file may have none.

use std::io::{self, Read, Write};
use std::ops::Range;

use memchr::{memchr, memrchr};

use super::chunk::{CHUNK_BYTES, Chunk};
use super::framing::{Framer, Framing};
use super::reader::Reader;
use crate::disk::File;
use crate::{Error, Result};

/// How to cut.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rules {
    /// The bytes of a split, and those read at a time. Whoever reads chunks keeps it within
    /// [`CHUNK_BYTES`].
    pub step: usize,
    /// Whether a record that is too large for the cap is left out rather than refused.
    pub skip_oversized: bool,
    /// Whether a line that is too large for the cap is left for the parser to read in pieces.
    pub long_lines: bool,
    /// Whether plain lines know their numbers even where a file is cut by offset.
    pub line_numbers: bool,
}

impl Default for Rules {
    fn default() -> Self {
        Self { step: CHUNK_BYTES, skip_oversized: false, long_lines: false, line_numbers: false }
    }
}

/// Where a chunk or a record lies in its file.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Place {
    pub offset: u64,
    /// The line of the first byte, from 1. Cutting by offset knows it only under [`Rules::line_numbers`].
    pub line: Option<u64>,
}

/// Where a chunk lies, and where a record does that was too large for it: the one after a chunk
/// that is cut by offset, or the one before a stream's chunk.
pub(super) type Cut = (Place, Option<Place>);

/// Reads the lines that start within `range`, of those that fill `body`.
pub(super) fn by_offset(
    file: &File,
    body: Range<u64>,
    range: Range<u64>,
    terminator: u8,
    most: usize,
    chunk: &mut Chunk<'_>,
) -> Result<Cut> {
    // One byte early, to see whether a line starts exactly where the range does.
    let from = range.start - u64::from(range.start > body.start);
    file.read_exact_at(chunk.grow((range.end - from) as usize)?, from)?;
    let first = match from < range.start {
        true => memchr(terminator, chunk).map_or(chunk.len(), |at| at + 1),
        false => 0,
    };
    chunk.keep(first..chunk.len());
    let place = Place { offset: from + first as u64, line: None };

    // The last line runs on past the range: usually a little, so the steps start small.
    let last = memrchr(terminator, chunk).map_or(0, |at| at + 1);
    let (mut ended, mut step) = (last == chunk.len(), most.min(1 << 10));
    while !ended && chunk.len() - last <= chunk.largest_record() {
        let (len, offset) = (chunk.len(), place.offset + chunk.len() as u64);
        let more = chunk.grow((body.end - offset).min(step as u64) as usize)?;
        file.read_exact_at(more, offset)?;
        let end = memchr(terminator, more).map(|at| at + 1);
        ended = end.is_some() || more.is_empty();
        let kept = len + end.unwrap_or(more.len());
        chunk.keep(0..kept);
        step = (step * 4).min(most.div_ceil(2));
    }
    if (Framing::Lines { terminator }).strip(&chunk[last..]).len() <= chunk.largest_record() {
        return Ok((place, None));
    }
    chunk.keep(0..last);
    Ok((place, Some(Place { offset: place.offset + last as u64, line: None })))
}

/// Cuts a stream. It holds at most one step of it.
pub(super) struct StreamCutter<'a> {
    pub reader: Reader<'a>,
    pub framer: Framer,
    step: usize,
    /// The start of a record whose end has not been read.
    pub carry: Vec<u8>,
    pub offset: u64,
    line: u64,
    /// The reader has said that it has no more. A terminal says so only once.
    drained: bool,
}

impl<'a> StreamCutter<'a> {
    /// Cuts what is left of `reader`.
    pub fn new(reader: Reader<'a>, step: usize) -> Self {
        let (framer, offset, line) = (Framer::new(reader.framing()), reader.offset, reader.line);
        Self { reader, framer, step, carry: Vec::new(), offset, line, drained: false }
    }

    /// Fills `chunk` with the next records. A record that is too large for it goes to `oversized`
    /// instead, piece by piece.
    pub fn read(
        &mut self,
        chunk: &mut Chunk<'_>,
        oversized: &mut dyn Write,
    ) -> Result<Option<Cut>> {
        chunk.push(&self.carry)?;
        let limit = chunk.largest_record();
        let start = self.place();
        let (first, last) = loop {
            let at = chunk.len();
            if self.drained || self.fill(chunk)? == 0 {
                break (at, at);
            }
            if let Some((first, last)) = self.framer.ends(&chunk[at..]) {
                break (at + first, at + last);
            }
            if self.offset > start.offset || chunk.len() > limit {
                oversized.write_all(chunk)?;
                self.pass(chunk);
                chunk.keep(0..0);
            }
        };
        self.carry.clear();
        self.carry.extend_from_slice(&chunk[last..]);
        // Only the first record can be longer than a step.
        let too_large = first > limit + 1 || self.offset > start.offset;
        let skipped = if too_large { first } else { 0 };
        oversized.write_all(&chunk[..skipped])?;
        self.pass(&chunk[..skipped]);
        chunk.keep(skipped..last);
        let place = self.place();
        self.pass(chunk);
        Ok((self.offset > start.offset).then_some((place, too_large.then_some(start))))
    }

    /// Where the next record starts.
    pub fn place(&self) -> Place {
        Place { offset: self.offset, line: Some(self.line) }
    }

    /// Adds a whole step to `chunk`, however a pipe delivers it, or what is left of the stream.
    fn fill(&mut self, chunk: &mut Chunk<'_>) -> Result<usize> {
        let at = chunk.len();
        let len = fill(&mut self.reader, chunk.grow(self.step)?)
            .map_err(|error| Error::io("read", &self.reader.name, error))?;
        chunk.keep(0..at + len);
        self.drained = len < self.step;
        Ok(len)
    }

    fn pass(&mut self, bytes: &[u8]) {
        self.offset += bytes.len() as u64;
        self.line += self.framer.framing.count_lines(bytes);
    }
}

/// Fills `room` unless `reader` ends first, and returns how much it has filled.
pub(crate) fn fill(reader: &mut impl Read, room: &mut [u8]) -> io::Result<usize> {
    let mut len = 0;
    while len < room.len() {
        match reader.read(&mut room[len..]) {
            Ok(0) => break,
            Ok(read) => len += read,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(len)
}
