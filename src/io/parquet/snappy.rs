//! Snappy's raw format, decoded a piece at a time. The `snap` crate needs all of a page in memory,
//! both stored and plain, and DuckDB writes pages of 100 MB.
//!
//! The format is a length and then *elements*: literal bytes, or a copy of bytes from some distance
//! back. An element's first byte says which, and how long it is.

use std::hint::select_unpredictable;
use std::io::{self, Read};
use std::ops::Range;

/// How far back the reference compressor and its ports refer, since they work in blocks this long.
pub(super) const HISTORY: usize = 64 << 10;

/// Most elements are no longer than this, so all are moved as if they were just this long.
const STEP: usize = 32;

pub(super) struct SnappyDecoder {
    input: Vec<u8>,
    input_len: usize,
    unread: Range<usize>,
    /// What is left of the current element: its length, and the distance of a copy.
    left: usize,
    distance: Option<usize>,
}

impl SnappyDecoder {
    /// The most that it holds.
    pub const MEMORY: usize = 64 << 10;

    pub fn new(stored_len: usize) -> Self {
        let input_len = stored_len.clamp(1, Self::MEMORY);
        Self { input: Vec::new(), input_len, unread: 0..0, left: 0, distance: None }
    }

    /// Fills `plain[end..]`. The bytes before that must be the last ones that were decoded.
    pub fn decode(
        &mut self,
        stored: &mut dyn Read,
        plain: &mut [u8],
        mut end: usize,
        is_last: bool,
    ) -> io::Result<()> {
        let malformed = || io::Error::other("malformed Snappy");
        if self.input.is_empty() {
            self.input = vec![0; self.input_len];
            // The page's header has given the length already.
            while self.number(stored, 1)? >= 0x80 {}
        }
        while end < plain.len() {
            if self.left == 0 {
                let input = &self.input[..self.unread.end];
                (self.unread.start, end) = short_elements(input, self.unread.start, plain, end);
                self.start_element(stored)?;
            }
            let mut len = self.left.min(plain.len() - end);
            match self.distance {
                None => {
                    let bytes = self.take(stored, len)?;
                    len = Some(bytes.len()).filter(|&len| len > 0).ok_or_else(malformed)?;
                    plain[end..end + len].copy_from_slice(bytes);
                }
                Some(distance) if distance == 0 || distance > end => return Err(malformed()),
                Some(distance) if distance >= len => {
                    plain.copy_within(end - distance..end - distance + len, end)
                }
                Some(distance) => (end..end + len).for_each(|at| plain[at] = plain[at - distance]),
            }
            (end, self.left) = (end + len, self.left - len);
        }
        let has_more = is_last && (self.left > 0 || !self.take(stored, 1)?.is_empty());
        if has_more { Err(malformed()) } else { Ok(()) }
    }

    #[inline]
    fn start_element(&mut self, stored: &mut dyn Read) -> io::Result<()> {
        let tag = self.number(stored, 1)?;
        (self.left, self.distance) = match (tag & 3, tag >> 2) {
            (0, len @ ..60) => (len + 1, None),
            (0, bytes) => (self.number(stored, bytes - 59)? + 1, None),
            (1, bits) => (4 + (bits & 7), Some(bits >> 3 << 8 | self.number(stored, 1)?)),
            (kind, len) => (len + 1, Some(self.number(stored, 2 * kind - 2)?)),
        };
        Ok(())
    }

    /// Takes a little-endian number of `len` bytes.
    #[inline]
    fn number(&mut self, stored: &mut dyn Read, len: usize) -> io::Result<usize> {
        (0..len).try_fold(0, |number, at| match self.take(stored, 1)? {
            &[byte] => Ok(number | usize::from(byte) << (8 * at)),
            _ => Err(io::ErrorKind::UnexpectedEof.into()),
        })
    }

    /// Takes at most `most` bytes, and none only at the end.
    #[inline]
    fn take(&mut self, stored: &mut dyn Read, most: usize) -> io::Result<&[u8]> {
        if self.unread.is_empty() {
            self.unread = 0..stored.read(&mut self.input)?;
        }
        let start = self.unread.start;
        self.unread.start += most.min(self.unread.len());
        Ok(&self.input[start..self.unread.start])
    }
}

/// What an element's first byte says. A copy's distance is the next two bytes under `mask`, with
/// the bits of `base`.
#[derive(Clone, Copy)]
#[repr(align(8))]
struct Element {
    len: u16,
    mask: u16,
    base: u16,
}

/// An element is short if its distance is at least its length. So a literal's distance is its length
/// here, and an element that is longer than a step has none.
static ELEMENTS: [Element; 256] = {
    let (mut elements, mut tag) = ([Element { len: 1, mask: 0, base: 0 }; 256], 0);
    while tag < 256 {
        let (high, is_short) = (tag as u16 >> 2, tag >> 2 < STEP);
        match tag & 3 {
            0 if is_short => elements[tag] = Element { len: high + 1, mask: 0, base: high + 1 },
            1 => elements[tag] = Element { len: 4 + (high & 7), mask: 0xFF, base: high >> 3 << 8 },
            2 if is_short => elements[tag] = Element { len: high + 1, mask: 0xFFFF, base: 0 },
            _ => {}
        }
        tag += 1;
    }
    elements
};

/// Decodes from `stored[at..]` to `plain[end..]` while the elements are short and far from the end
/// of either. Returns the new `at` and `end`, and leaves room for at least one more byte.
#[inline(never)]
fn short_elements(
    stored: &[u8],
    mut at: usize,
    plain: &mut [u8],
    mut end: usize,
) -> (usize, usize) {
    // The longest literal whose length is in its first byte, that byte, and the next element's.
    const AHEAD: usize = 64 + 2;
    let (Some(last_at), Some(last_end), Some(&(mut tag))) =
        (stored.len().checked_sub(AHEAD), plain.len().checked_sub(STEP + 1), stored.get(at))
    else {
        return (at, end);
    };
    while at <= last_at && end <= last_end {
        let (next, element) = (&stored[at..][..AHEAD], ELEMENTS[usize::from(tag)]);
        let distance = u16::from_le_bytes([next[1], next[2]]) & element.mask | element.base;
        let (len, distance) = (usize::from(element.len), usize::from(distance));
        if distance < len || distance > end {
            break;
        }
        // Kinds follow each other at random, so this selects where a branch would often miss.
        let (kind, high) = (usize::from(tag) & 3, usize::from(tag) >> 2);
        let from =
            select_unpredictable(kind == 0, &next[1..][..STEP], &plain[end - distance..][..STEP]);
        let Some(&bytes) = from.first_chunk::<STEP>() else { break };
        plain[end..end + STEP].copy_from_slice(&bytes);
        at += select_unpredictable(kind == 0, high + 2, kind + 1);
        tag = select_unpredictable(kind == 0, next[high + 2], next[kind + 1]);
        end += len;
    }
    (at, end)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn agrees_with_the_snap_crate(
            text in "(owl |wren |a nightingale sings |a{1,80}|[b-z]{1,90}){0,200}",
            buffer in 1..300usize,
            piece in 1..3000usize,
            damage in any::<Option<(prop::sample::Index, u8)>>(),
        ) {
            let mut stored = snap::raw::Encoder::new().compress_vec(text.as_bytes()).unwrap();
            // The first bytes are the length.
            if let (Some((at, byte)), Some(elements @ [_, ..])) = (damage, stored.get_mut(3..)) {
                *at.get_mut(elements) = byte;
            }
            let mut plain = vec![0; text.len()];
            let (mut decoder, mut unread) = (SnappyDecoder::new(buffer), &stored[..]);
            let done = (0..=text.len() / piece).try_for_each(|at| {
                let end = text.len().min((at + 1) * piece);
                decoder.decode(&mut unread, &mut plain[..end], at * piece, end == text.len())
            });
            let found = done.ok().map(|()| plain);
            prop_assert_eq!(found, snap::raw::Decoder::new().decompress_vec(&stored).ok());
        }
    }
}
