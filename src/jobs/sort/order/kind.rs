//! The ways to compare one key's text, each as an encoding.

use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::{decimal, float, text, version};
use crate::codec::Encode;
use crate::jobs::sort::fields::{Fields, skip_blanks};
use crate::jobs::sort::key::Modifiers;
use crate::value::number;

const MONTHS: [&[u8; 3]; 12] = [
    b"JAN", b"FEB", b"MAR", b"APR", b"MAY", b"JUN", b"JUL", b"AUG", b"SEP", b"OCT", b"NOV", b"DEC",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::jobs::sort) enum Kind {
    Text,
    Numeric,
    /// The same in a CSV file, where numbers have exponents.
    Cell,
    General,
    Human,
    Month,
    Random,
    Version,
}

impl Kind {
    pub fn of(modifiers: Modifiers, fields: Fields) -> Self {
        let numeric = if matches!(fields, Fields::Quoted(_)) { Self::Cell } else { Self::Numeric };
        let kinds = [
            (Modifiers::NUMERIC, numeric),
            (Modifiers::GENERAL, Self::General),
            (Modifiers::HUMAN, Self::Human),
            (Modifiers::MONTH, Self::Month),
            (Modifiers::RANDOM, Self::Random),
            (Modifiers::VERSION, Self::Version),
        ];
        kinds
            .into_iter()
            .find(|(letter, _)| modifiers.has(*letter))
            .map_or(Self::Text, |(_, kind)| kind)
    }

    #[inline]
    pub fn encode(self, text: &[u8], seed: u64, out: &mut Vec<u8>) {
        match self {
            Self::Text => text.encode(out),
            Self::Numeric => decimal::encode_numeric(text, out),
            Self::Cell => number::encode(text, out),
            Self::General => float::encode(text, out),
            Self::Human => decimal::encode_human(text, out),
            Self::Month => out.push(month(text)),
            Self::Random => out.extend_from_slice(&xxh3_128_with_seed(text, seed).to_be_bytes()),
            Self::Version => version::encode(text, out),
        }
    }

    /// The most that [`encode`](Self::encode) writes, beside a few bytes for any text.
    pub fn longest_encoding(self, text: &[u8]) -> usize {
        match self {
            Self::Text => text::encoded_len(text),
            Self::Numeric | Self::Cell | Self::Human => {
                text.iter().filter(|byte| byte.is_ascii_digit()).count() / 2
            }
            Self::General | Self::Month | Self::Random => 0,
            Self::Version => 2 * text.len(),
        }
    }

    /// Passes one encoding, or returns `None` if `bytes` end within it.
    pub fn skip(self, bytes: &mut impl Iterator<Item = u8>) -> Option<()> {
        match self {
            Self::Text => bytes.find(|&byte| byte == 0).map(drop),
            Self::Numeric => decimal::skip(bytes),
            Self::Cell => number::skip(bytes),
            Self::General => float::skip(bytes),
            Self::Human => bytes.next().and_then(|_unit| decimal::skip(bytes)),
            Self::Month => bytes.next().map(drop),
            Self::Random => bytes.nth(size_of::<u128>() - 1).map(drop),
            Self::Version => version::skip(bytes),
        }
    }
}

/// From 1, or 0 for anything else.
fn month(text: &[u8]) -> u8 {
    let name = skip_blanks(text).get(..3).unwrap_or_default();
    MONTHS.iter().position(|month| name.eq_ignore_ascii_case(*month)).map_or(0, |at| at as u8 + 1)
}

/// Where `part` of `parts` starts, among the encodings of a random order. Sampled cuts would move
/// with the cap and the threads, and a random split should be repeatable.
pub(in crate::jobs::sort) fn first_hash(part: usize, parts: usize) -> [u8; 4] {
    ((((part as u64) << 32) / parts as u64) as u32).to_be_bytes()
}
