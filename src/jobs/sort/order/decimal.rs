//! `-n` and `-h`: decimal numbers of any length.
//!
//! ```text
//! zero      0x80
//! positive  0x81 + digits before the point, then the digits in pairs, less trailing zeros
//! negative  the same with every bit inverted
//! ```
//!
//! A pair is one byte, so a number of up to twelve
//! digits fits the prefix that the sort buffer caches.

use std::cmp::Ordering;

use crate::codec::invert;
use crate::jobs::sort::fields::skip_blanks;
use crate::value::number::{Decimal, push_pairs, trim_end_zeros};

const ZERO: u8 = 0x80;
/// Stands before the length of a number whose length does not fit the first byte.
const LONG: u8 = 0xFF;
const UNITS: &[u8] = b"KMGTPEZYRQ";

impl Decimal<'_> {
    fn is_zero(&self) -> bool {
        self.whole.is_empty() && self.fraction.is_empty()
    }

    #[inline(always)]
    pub fn encode(&self, out: &mut Vec<u8>) {
        if self.is_zero() {
            return out.push(ZERO);
        }
        let start = out.len();
        if self.whole.len() < usize::from(LONG - ZERO - 1) {
            out.push(ZERO + 1 + self.whole.len() as u8);
        } else {
            out.push(LONG);
            out.extend_from_slice(&(self.whole.len() as u64).to_be_bytes());
        }
        // Numbers that get this far have equally long whole parts, so each part pairs by itself.
        if self.fraction.is_empty() {
            push_pairs(trim_end_zeros(self.whole), out);
        } else {
            push_pairs(self.whole, out);
            push_pairs(self.fraction, out);
        }
        let last = out.len() - 1;
        out[last] -= 1;
        if self.negative {
            invert(&mut out[start..]);
        }
    }
}

#[inline(always)]
pub(super) fn encode_numeric(text: &[u8], out: &mut Vec<u8>) {
    Decimal::take(skip_blanks(text)).0.encode(out);
}

/// The signed rank of the unit, then the number.
pub(super) fn encode_human(text: &[u8], out: &mut Vec<u8>) {
    let (number, rest) = Decimal::take(skip_blanks(text));
    let rank = match rest.first() {
        _ if number.is_zero() => 0,
        Some(b'k') => 1,
        unit => UNITS.iter().position(|known| Some(known) == unit).map_or(0, |at| at as u8 + 1),
    };
    out.push(if number.negative { ZERO - rank } else { ZERO + rank });
    number.encode(out);
}

/// Passes one encoded number.
pub(super) fn skip(bytes: &mut impl Iterator<Item = u8>) -> Option<()> {
    let first = bytes.next()?;
    let mask = match first.cmp(&ZERO) {
        Ordering::Less => 0xFF,
        Ordering::Equal => return Some(()),
        Ordering::Greater => 0,
    };
    if first ^ mask == LONG {
        bytes.nth(size_of::<u64>() - 1)?;
    }
    bytes.find(|pair| (pair ^ mask) & 1 == 0).map(drop)
}
