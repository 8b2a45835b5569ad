//! What an index with substrings records of each block of text: its grams, and where it starts.
//!
//! A block's *gram set* is a Bloom filter with one hash. It has a bit for each stretch of 3 and of 5
//! bytes of the block's case-folded text, so a block that lacks one of a string's bits lacks the
//! string. The sets are stored transposed, as in BitFunnel (Goodwin et al., SIGIR 2017): a *row* has
//! the same byte of every set of a *stripe* of blocks, so one read tests a gram in all of them.

use std::sync::LazyLock;

use crate::platform::matches;

/// The bytes of a gram set, and so the rows of a stripe. That is a bit for each byte of a full block.
pub(crate) const GRAM_SET_BYTES: usize = 4096;
/// Blocks in a stripe, which makes a row one page long. Only a segment's last stripe may have fewer.
pub(crate) const STRIPE: u64 = 4096;

/// Long grams rule out the most blocks, and short ones serve strings such as `C++`.
pub(crate) const SHORT_GRAM: usize = 3;
pub(crate) const LONG_GRAM: usize = 5;

/// A block that starts inside a line also has the grams of so many bytes before it. That covers a
/// long gram of letters that each fold from three bytes to one, and a character that is cut in two.
pub(crate) const OVERLAP: usize = 16;

const BITS: usize = 8 * GRAM_SET_BYTES;

pub(crate) type GramSet = [u8; GRAM_SET_BYTES];

/// A gram, as the number of its bit in a set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Gram(u16);

impl Gram {
    /// The gram of these folded bytes, of which there are [`SHORT_GRAM`] or [`LONG_GRAM`].
    pub fn new(bytes: &[u8]) -> Gram {
        let mut word = [0; 8];
        word[..bytes.len()].copy_from_slice(bytes);
        Gram(bit(u64::from_le_bytes(word), bytes.len()) as u16)
    }

    /// The byte of a set that has its bit.
    pub fn row(self) -> usize {
        usize::from(self.0 / 8)
    }

    /// Its bit in that byte.
    pub fn mask(self) -> u8 {
        1 << (self.0 % 8)
    }
}

/// A multiplicative hash of the low `length` bytes of `word`. The multiplier ends in enough zero bits
/// to push the other bytes out of the product.
#[inline(always)]
fn bit(word: u64, length: usize) -> usize {
    let unused = 64 - 8 * length;
    let multiplier = (0x9e37_79b9_7f4a_7c15_u64 >> unused | 1) << unused;
    (word.wrapping_mul(multiplier) >> (64 - BITS.ilog2())) as usize
}

/// Makes the gram sets of blocks.
pub(crate) struct GramHasher {
    folded: Vec<u8>,
    /// A byte for each bit, because a plain store is faster than changing one bit.
    present: Box<[u8; BITS]>,
}

impl GramHasher {
    /// Its table, and a block that has grown by folding.
    pub const MEMORY: usize = BITS + 2 * super::MAX_TEXT_BLOCK;

    pub fn new() -> Self {
        Self { folded: Vec::new(), present: Box::new([0; _]) }
    }

    /// The set of `text`, which is a block with any [`OVERLAP`] before it.
    pub fn hash(&mut self, text: &[u8], set: &mut GramSet) {
        let Self { folded, present } = self;
        folded.clear();
        fold(text, folded);
        // The grams that run into this padding only set a few bits more.
        folded.extend([0; 7]);
        present.fill(0);
        for window in folded.array_windows() {
            let word = u64::from_le_bytes(*window);
            present[bit(word, SHORT_GRAM)] = 1;
            present[bit(word, LONG_GRAM)] = 1;
        }
        for (bits, bytes) in set.as_chunks_mut().0.iter_mut().zip(present.as_chunks().0) {
            *bits = matches(bytes, 1).to_le_bytes();
        }
    }
}

/// Appends `text` with each character [folded](fold_char). Bytes that are not UTF-8 stay as they are.
pub(crate) fn fold(mut text: &[u8], out: &mut Vec<u8>) {
    while !text.is_empty() {
        let whole = text.as_chunks::<32>().0.iter().take_while(|chunk| chunk.is_ascii()).count();
        let more = text[32 * whole..].iter().take_while(|byte| byte.is_ascii()).count();
        let (ascii, rest) = text.split_at(32 * whole + more);
        out.extend(ascii.iter().map(u8::to_ascii_lowercase));

        let other;
        (other, text) = rest.split_at(rest.iter().take_while(|byte| !byte.is_ascii()).count());
        for chunk in other.utf8_chunks() {
            for c in chunk.valid().chars() {
                out.extend_from_slice(fold_char(c).encode_utf8(&mut [0; 4]).as_bytes());
            }
            out.extend_from_slice(chunk.invalid());
        }
    }
}

/// One letter for all the cases of a Latin, Greek or Cyrillic letter.
///
/// Indexes depend on this, so it covers only letters whose cases Unicode has long fixed. A pattern is
/// folded by the same function, so a letter that it leaves alone costs time and never a match.
pub(crate) fn fold_char(c: char) -> char {
    fn by_unicode(c: char) -> char {
        fn single(mut chars: impl ExactSizeIterator<Item = char>) -> Option<char> {
            chars.next().filter(|_| chars.len() == 0)
        }
        single(c.to_uppercase()).and_then(|upper| single(upper.to_lowercase())).unwrap_or(c)
    }
    static COMMON: LazyLock<Vec<char>> =
        LazyLock::new(|| ('\0'..'\u{530}').map(by_unicode).collect());
    match c {
        '\0'..='\x7f' => c.to_ascii_lowercase(),
        '\u{80}'..'\u{530}' => COMMON[c as usize],
        // Old forms of Cyrillic letters, and the signs for ohm, kelvin and ångström.
        '\u{1c80}'..='\u{1c88}' | '\u{2126}' | '\u{212a}' | '\u{212b}' => by_unicode(c),
        _ => c,
    }
}

/// Where a block starts, within the stored part that its first byte belongs to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct BlockStart {
    /// The lines of that part which have ended before the block.
    pub lines: u64,
    pub is_inside_line: bool,
}

impl BlockStart {
    pub fn is_inside_part(self) -> bool {
        self != Self::default()
    }

    /// The start of the block after `text`, which has this start. `part_start` is where the last
    /// part to start in `text`, or just after it, does so.
    pub fn after(self, text: &[u8], part_start: Option<usize>) -> BlockStart {
        let lines = memchr::memchr_iter(b'\n', &text[part_start.unwrap_or(0)..]).count() as u64;
        let earlier = if part_start.is_some() { 0 } else { self.lines };
        BlockStart { lines: earlier + lines, is_inside_line: !text.ends_with(b"\n") }
    }

    pub fn to_bytes(self) -> [u8; 8] {
        (self.lines << 1 | u64::from(self.is_inside_line)).to_le_bytes()
    }

    pub fn from_bytes(bytes: [u8; 8]) -> BlockStart {
        let word = u64::from_le_bytes(bytes);
        BlockStart { lines: word >> 1, is_inside_line: word & 1 == 1 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_and_hashing_are_what_stored_indexes_were_built_with() {
        let all: String = ('\0'..='\u{2200}').collect();
        let (mut folded, mut set) = (Vec::new(), [0; _]);
        fold(all.as_bytes(), &mut folded);
        GramHasher::new().hash(all.as_bytes(), &mut set);
        assert_eq!([crc32fast::hash(&folded), crc32fast::hash(&set)], [1_597_004_631, 82_162_651]);

        folded.clear();
        fold(&["\u{212a}ſΣςЖ".as_bytes(), b"\xe2\x84Q"].concat(), &mut folded);
        assert_eq!(folded, ["ksσσж".as_bytes(), b"\xe2\x84q"].concat());
    }
}
