//! A page's values, in whichever encoding, decoded a few hundred at a time.

use std::ops::Range;

use super::alp::{Alp, LONGEST_VECTOR};
use super::delta::Delta;
use super::hybrid::{Hybrid, bits};
use crate::io::parquet::page::{PageInfo, PageKind};
use crate::io::parquet::types::Physical;

pub(in crate::io::parquet) const PLAIN: u8 = 0;
const PLAIN_DICTIONARY: u8 = 2;
pub(in crate::io::parquet) const RLE: u8 = 3;
pub(in crate::io::parquet) const DELTA_BINARY_PACKED: u8 = 5;
const DELTA_LENGTH_BYTE_ARRAY: u8 = 6;
const DELTA_BYTE_ARRAY: u8 = 7;
pub(in crate::io::parquet) const RLE_DICTIONARY: u8 = 8;
const BYTE_STREAM_SPLIT: u8 = 9;
const ALP: u8 = 10;

/// What decoding `page` takes beside its plain bytes, or `None` if its encoding is unknown.
pub(in crate::io::parquet) fn decoder_memory(page: &PageInfo, physical: Physical) -> Option<usize> {
    // A value that is wider than a run of them is decoded by itself.
    let widest = physical.width().unwrap_or(0).min(page.plain_len);
    Some(match (page.encoding, physical.width()) {
        (PLAIN | PLAIN_DICTIONARY, None) if page.kind == PageKind::Dictionary => {
            4 + 4 * (page.entries as usize).min(page.plain_len / 4)
        }
        (ALP, _) => 8 * LONGEST_VECTOR.min(page.entries as usize),
        (PLAIN | PLAIN_DICTIONARY | RLE | DELTA_BINARY_PACKED..=BYTE_STREAM_SPLIT, _) => widest,
        _ => return None,
    })
}

/// The values that the pages of one column chunk refer to by number.
#[derive(Default)]
pub(in crate::io::parquet) struct Dictionary {
    pub page: Vec<u8>,
    /// Where each string's length is, and then the end of the last string.
    starts: Vec<u32>,
}

impl Dictionary {
    /// Finds the `count` values of the page.
    pub fn index(&mut self, count: u32, physical: Physical) -> Option<()> {
        self.starts = Vec::new();
        if physical == Physical::Bytes {
            self.starts.reserve_exact(1 + (count as usize).min(self.page.len() / 4));
            self.starts.push(0);
            let mut at = 0;
            for _ in 0..count {
                at = plain_string(&self.page, at).filter(|it| it.end <= self.page.len())?.end;
                self.starts.push(at as u32);
            }
            self.page.truncate(at);
        }
        Some(())
    }

    /// Appends to `run` the values that have the numbers in its `indexes`.
    fn look_up(&self, physical: Physical, run: &mut ValueRun) -> Option<()> {
        fn gather<const N: usize>(page: &[u8], run: &mut ValueRun) -> Option<()> {
            run.fixed.resize(N * run.indexes.len(), 0);
            let (values, out) = (page.as_chunks::<N>().0, run.fixed.as_chunks_mut::<N>().0);
            for (value, &index) in out.iter_mut().zip(&run.indexes) {
                *value = *values.get(index as usize)?;
            }
            Some(())
        }
        let mut indexes = run.indexes.iter().map(|&index| index as usize);
        match physical.width() {
            Some(4) => gather::<4>(&self.page, run),
            Some(8) => gather::<8>(&self.page, run),
            Some(_) if physical == Physical::Boolean => indexes
                .try_for_each(|at| bits(&self.page, at, 1).map(|it| run.fixed.push(it as u8))),
            Some(width) => indexes.try_for_each(|at| {
                self.page.get(at * width..(at + 1) * width).map(|it| run.fixed.extend(it))
            }),
            None => {
                run.strings.resize(indexes.len(), 0..0);
                run.strings.iter_mut().zip(indexes).try_for_each(|(string, at)| {
                    let &[start, end] = self.starts.get(at..at + 2)? else { return None };
                    *string = start as usize + 4..end as usize;
                    Some(())
                })
            }
        }
    }
}

/// Consecutive values of one page.
#[derive(Default)]
pub(in crate::io::parquet) struct ValueRun {
    pub len: usize,
    /// Values of a fixed width, side by side. A boolean takes one byte.
    pub fixed: Vec<u8>,
    /// Where each string is: in the dictionary if there are `indexes`, and otherwise in the page.
    pub strings: Vec<Range<usize>>,
    pub indexes: Vec<u32>,
}

impl ValueRun {
    /// The most bytes that one value takes here, unless it is alone.
    pub const VALUE_MEMORY: usize = size_of::<Range<usize>>() + size_of::<u32>();
}

/// A position among the values of a page.
pub(in crate::io::parquet) enum Decoder {
    Plain {
        at: usize,
    },
    PlainBooleans {
        bit: usize,
    },
    Booleans(Hybrid),
    Indexes(Hybrid),
    Integers(Delta),
    /// Strings, each the start of the one before, which is `last_len` long, and then its own bytes.
    Strings {
        prefixes: Option<Delta>,
        suffixes: Delta,
        at: usize,
        last_len: usize,
    },
    /// The first bytes of all `count` values, then their second bytes, and so on.
    Split {
        at: usize,
        count: usize,
        taken: usize,
    },
    Floats(Alp),
    /// The page is damaged unless it has only nulls.
    Missing,
}

impl Decoder {
    /// Replaces `run` with the next values: at least one, and at most `most`.
    pub fn decode(
        &mut self,
        (page, dictionary): (&mut [u8], &Dictionary),
        physical: Physical,
        most: usize,
        run: &mut ValueRun,
    ) -> Option<()> {
        let width = physical.width().unwrap_or(0);
        run.len = if width > 16 { (most * 16 / width).max(1) } else { most };
        run.fixed.clear();
        run.strings.clear();
        run.indexes.clear();
        let (mut count, fixed) = (0..run.len, &mut run.fixed);
        match self {
            Self::Plain { at } if physical == Physical::Bytes => {
                // Each string's place depends on the one before, so that stays in a register.
                let (mut next, mut len) = (*at, 0);
                run.strings.resize(run.len, 0..0);
                for place in &mut run.strings {
                    let string = plain_string(page, next).filter(|it| it.end <= page.len());
                    let Some(string) = string else { break };
                    (next, len, *place) = (string.end, len + 1, string);
                }
                run.strings.truncate(len);
                (*at, run.len) = (next, len);
                (run.len > 0).then_some(())
            }
            Self::Plain { at } => {
                *at += run.len * width;
                page.get(*at - run.len * width..*at).map(|values| fixed.extend(values))
            }
            Self::Indexes(indexes) => {
                run.indexes.resize(run.len, 0);
                indexes.fill(page, &mut run.indexes, |index| index)?;
                dictionary.look_up(physical, run)
            }
            Self::PlainBooleans { bit } => count.try_for_each(|_| {
                *bit += 1;
                bits(page, *bit - 1, 1).map(|it| fixed.push(it as u8))
            }),
            Self::Booleans(booleans) => {
                fixed.resize(run.len, 0);
                booleans.fill(page, fixed, |it| u8::from(it != 0))
            }
            Self::Strings { prefixes, suffixes, at, last_len } => {
                // A string overwrites the one whose prefix it takes, so these come one at a time.
                if prefixes.is_some() {
                    run.len = 1;
                }
                (0..run.len).try_for_each(|_| {
                    let prefix = prefixes.as_mut().map_or(Some(0), |lens| lens.next_len(page))?;
                    let end = *at + suffixes.next_len(page)?;
                    if prefix > *last_len || end > page.len() {
                        return None;
                    }
                    // The last string ends where this suffix starts, so its prefix slides up to it.
                    page.copy_within(*at - *last_len..*at - *last_len + prefix, *at - prefix);
                    let string = *at - prefix..end;
                    (*at, *last_len) = (end, string.len());
                    match physical {
                        Physical::Bytes => run.strings.push(string),
                        _ => fixed.extend(page.get(string).filter(|it| it.len() == width)?),
                    }
                    Some(())
                })
            }
            Self::Split { at, count: all, taken } => count.try_for_each(|_| {
                let first = (*taken < *all).then_some(*at + *taken)?;
                fixed.extend(page[first..].iter().step_by(*all).take(width));
                *taken += 1;
                Some(())
            }),
            Self::Integers(integers) => count.try_for_each(|_| {
                integers.next(page).map(|it| fixed.extend(&it.to_le_bytes()[..width]))
            }),
            Self::Floats(floats) => count.try_for_each(|_| {
                floats.next(page).map(|it| fixed.extend(&it.to_le_bytes()[..width]))
            }),
            Self::Missing => None,
        }
    }

    /// A decoder for the values that start at `page[at]`.
    pub fn new(encoding: u8, physical: Physical, page: &[u8], at: usize) -> Option<Self> {
        use Physical::*;
        Some(match (encoding, physical) {
            (PLAIN, Boolean) => Self::PlainBooleans { bit: 8 * at },
            (PLAIN, _) => Self::Plain { at },
            (PLAIN_DICTIONARY | RLE_DICTIONARY, _) => {
                let width = *page.get(at).filter(|&&width| width <= 32)?;
                Self::Indexes(Hybrid::new(at + 1..page.len(), width))
            }
            (RLE, Boolean) => Self::Booleans(Hybrid::new(at + 4..page.len(), 1)),
            (DELTA_BINARY_PACKED, Int32 | Int64) => Self::Integers(Delta::new(page, at)?),
            (DELTA_LENGTH_BYTE_ARRAY | DELTA_BYTE_ARRAY, Bytes | Fixed(_)) => {
                let prefixes =
                    if encoding == DELTA_BYTE_ARRAY { Some(Delta::new(page, at)?) } else { None };
                let suffixes =
                    Delta::new(page, prefixes.as_ref().map_or(Some(at), |it| it.end(page))?)?;
                Self::Strings { at: suffixes.end(page)?, prefixes, suffixes, last_len: 0 }
            }
            (BYTE_STREAM_SPLIT, Int32 | Int64 | Float | Double | Fixed(_)) => {
                let count = page.len().checked_sub(at)?.checked_div(physical.width()?)?;
                Self::Split { at, count, taken: 0 }
            }
            (ALP, Float | Double) => Self::Floats(Alp::new(page, at, physical.width()?)?),
            _ => return None,
        })
    }
}

/// Where the string is whose length is at `page[at]`. It may reach past the end of `page`.
#[inline]
pub(in crate::io::parquet) fn plain_string(page: &[u8], at: usize) -> Option<Range<usize>> {
    let len = u32::from_le_bytes(*page.get(at..)?.first_chunk()?);
    Some(at + 4..at + 4 + len as usize)
}
