//! The numbers of records in a file that is cut by offset, for made-up ids and for the lines of a log.
//!
//! A chunk's first number is the count of the records before it. A worker that goes on from its last
//! chunk knows that already. One that jumps ahead counts the lines from the nearest known place,
//! which takes a small part of the time that parsing them does.

use std::collections::BTreeMap;
use std::io::Read;
use std::ops::Range;
use std::sync::Mutex;

use super::framing::{Framing, without_bom};
use super::reader::Reader;
use crate::Result;
use crate::lock::lock;

/// How many places are kept. One that is forgotten only has to be counted again.
const MOST_PLACES: usize = 1024;

#[derive(Default)]
pub(super) struct Numbering {
    /// By a file's identity and the offset of a line, how many records come before that line.
    known: Mutex<BTreeMap<(u128, u64), u64>>,
    /// Held while counting, so that the workers who wait can go on from where the count ends.
    counting: Mutex<()>,
}

impl Numbering {
    /// The number of the first record of `chunk`, which lies at `before.end` in the file called
    /// `name`. `before` has all the earlier records, and `open` reads a stretch of them.
    pub fn first<R: Read + Send>(
        &self,
        name: &[u8],
        counted: Counted,
        before: Range<u64>,
        chunk: &[u8],
        open: impl FnOnce(Range<u64>) -> Result<R>,
    ) -> Result<u64> {
        let (file, mut turn) = (xxhash_rust::xxh3::xxh3_128(name), None);
        let nearest = || {
            let known = lock(&self.known);
            let last = known.range((file, 0)..=(file, before.end)).next_back();
            last.map_or((before.start, 0), |(&(_, offset), &number)| (offset, number))
        };
        let (mut offset, mut number) = nearest();
        if offset < before.end {
            turn = Some(lock(&self.counting));
            (offset, number) = nearest();
            number += counted.read(open(offset..before.end)?)?;
        }
        let next = number + counted.within(chunk);
        let mut known = lock(&self.known);
        // A place that has been jumped to stays, for later jumps.
        if turn.is_some() {
            known.insert((file, before.end), number)
        } else {
            known.remove(&(file, offset))
        };
        known.insert((file, before.end + chunk.len() as u64), next);
        if known.len() > MOST_PLACES {
            known.pop_first();
        }
        Ok(number)
    }
}

/// What is counted.
#[derive(Clone, Copy)]
pub(super) enum Counted {
    /// The records that are not blank.
    Records(Framing),
    /// The ends of lines.
    Lines(Framing),
}

impl Counted {
    /// How many there are in a chunk.
    pub fn within(self, chunk: &[u8]) -> u64 {
        match self {
            Self::Records(framing) => {
                framing.split(chunk).filter(|record| !framing.is_blank(without_bom(record))).count()
                    as u64
            }
            Self::Lines(framing) => framing.count_lines(chunk),
        }
    }

    /// How many there are in some lines, which may be of any length.
    fn read(self, lines: impl Read + Send) -> Result<u64> {
        let (Self::Records(framing) | Self::Lines(framing)) = self;
        let mut reader = Reader::new(Box::new(lines), String::new(), framing, 0);
        match self {
            Self::Records(_) => count_records(reader),
            Self::Lines(_) => reader.skip_to(u64::MAX).map(|()| reader.line - 1),
        }
    }
}

fn count_records(mut reader: Reader) -> Result<u64> {
    let (framing, mut records, mut is_counted) = (reader.framing(), 0, false);
    while let bytes @ [_, ..] = reader.peek(3)? {
        let end = memchr::memchr(framing.terminator()[0], bytes);
        let len = end.map_or(bytes.len(), |end| end + 1);
        let has_text = !is_counted && !framing.is_blank(without_bom(&bytes[..len]));
        records += u64::from(has_text);
        is_counted = end.is_none() && (is_counted || has_text);
        reader.skip(len);
    }
    Ok(records)
}
