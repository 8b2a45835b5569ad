//! The text of a JSON value, written over the value itself. Values must already have been checked.

use std::borrow::Cow;
use std::ops::Range;

use crate::platform::simd::{self, Kernel, Lanes};

/// The text of a `string`, which is borrowed unless it has escapes.
#[inline]
pub(crate) fn text(string: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr(b'\\', string).is_none() {
        return string[1..string.len() - 1].into();
    }
    let mut bytes = string.to_vec();
    let text = in_place(&mut bytes);
    bytes.truncate(text.end);
    bytes.drain(..text.start);
    bytes.into()
}

/// Rewrites `value` as its text and returns where that is. Null and NaN are empty, a number is as it was
/// written, and a list is its items with line breaks between them.
pub(crate) fn in_place(value: &mut [u8]) -> Range<usize> {
    // Starting at 1 leaves the front of a string where it is.
    let start = usize::from(value[0] == b'"');
    let mut cursor = Unescaper { bytes: value, read: 0, written: start };
    while let Some(&byte) = cursor.bytes.get(cursor.read) {
        cursor.read += 1;
        match byte {
            b'"' => cursor.string(),
            b',' => cursor.push(b"\n"),
            b'n' => cursor.read += "ull".len(),
            b'N' => cursor.read += "aN".len(),
            b'I' => {
                cursor.push(b"Infinity");
                cursor.read += "nfinity".len();
            }
            b'[' | b']' | b' ' | b'\t' | b'\r' | b'\n' => {}
            _ => cursor.push(&[byte]),
        }
    }
    start..cursor.written
}

/// What each letter stands for after a backslash, or 0. A table has no branch to mispredict.
static ESCAPES: [u8; 256] = {
    let (letters, meanings) = (b"\"\\/bfnrt", b"\"\\/\x08\x0c\n\r\t");
    let (mut table, mut at) = ([0; 256], 0);
    while at < letters.len() {
        table[letters[at] as usize] = meanings[at];
        at += 1;
    }
    table
};

/// No escape is shorter than what it stands for, so writing never overtakes reading.
struct Unescaper<'a> {
    bytes: &'a mut [u8],
    read: usize,
    written: usize,
}

impl Unescaper<'_> {
    fn push(&mut self, bytes: &[u8]) {
        self.bytes[self.written..][..bytes.len()].copy_from_slice(bytes);
        self.written += bytes.len();
    }

    /// Takes the rest of a string, and its closing quote.
    fn string(&mut self) {
        let rest = &self.bytes[self.read..];
        let len = memchr::memchr2(b'"', b'\\', rest).unwrap_or(rest.len());
        if self.written != self.read {
            self.bytes.copy_within(self.read..self.read + len, self.written);
        }
        (self.read, self.written) = (self.read + len, self.written + len);
        if self.bytes.get(self.read) == Some(&b'\\') {
            simd::run(&mut *self);
        }
        self.read += 1;
    }

    /// Takes what follows `\u`, and the second half of a surrogate pair. Writes the character to
    /// `out`, and returns its length.
    fn character(&mut self, out: &mut [u8]) -> usize {
        let first = hex(&self.bytes[self.read..][..4]);
        self.read += 4;
        if let Some(character) = char::from_u32(first.into()) {
            return character.encode_utf8(out).len();
        }
        if let Some([b'\\', b'u', digits @ ..]) = self.bytes[self.read..].first_chunk::<6>()
            && let Some(Ok(character)) = char::decode_utf16([first, hex(digits)]).next()
        {
            self.read += 6;
            return character.encode_utf8(out).len();
        }
        // Python writes a byte that is not UTF-8 as one of these halves.
        if let 0xDC80..=0xDCFF = first {
            out[0] = first as u8;
            return 1;
        }
        // Any other half gets the stray bytes that WTF-8 gives it, so different halves stay different.
        out[..3].copy_from_slice(&[
            0xED,
            0x80 | (first >> 6) as u8 & 0x3F,
            0x80 | first as u8 & 0x3F,
        ]);
        3
    }
}

/// Unescapes up to a string's closing quote.
impl Kernel for &mut Unescaper<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, load: impl Fn(&[u8; 64]) -> L) {
        // Copies of a fixed size write junk past their ends, so the text is put together apart.
        const FULL: usize = 1024;
        let (mut text, mut len) = ([0; FULL + 160], 0);
        loop {
            if len >= FULL {
                self.push(&text[..std::mem::take(&mut len)]);
            }
            let rest = &self.bytes[self.read..];
            let mut last;
            let from = match rest.first_chunk() {
                Some(from) => from,
                None => {
                    last = [b'"'; _];
                    last[..rest.len()].copy_from_slice(rest);
                    &last
                }
            };
            let to = text[len..].first_chunk_mut().expect("there is room");
            let (read, written, stop) = simple_escapes(from, to, &load);
            (self.read, len) = (self.read + read, len + written);
            if !stop {
                continue;
            }
            while self.bytes[self.read..].starts_with(b"\\u") && len < FULL + 128 {
                self.read += 2;
                len += self.character(&mut text[len..]);
            }
            if self.bytes.get(self.read).is_none_or(|&byte| byte == b'"') {
                return self.push(&text[..len]);
            }
        }
    }
}

/// Unescapes the first 64 bytes, or those before a closing quote or a `\u`. Returns how many it has
/// read and written, and whether it met one of those.
#[inline(always)]
fn simple_escapes<L: Lanes>(
    from: &[u8; 129],
    to: &mut [u8; 128],
    load: impl Fn(&[u8; 64]) -> L,
) -> (usize, usize, bool) {
    let block = load(from.first_chunk().expect("it is longer"));
    let (quotes, backslashes) = (block.equal(b'"'), block.equal(b'\\'));
    // Most blocks have only \n, \t and \", which some processors unescape all at once. A backslash
    // in the last place is left for the next block.
    let escaped = backslashes << 1;
    let (feeds, tabs) = (escaped & block.equal(b'n'), escaped & block.equal(b't'));
    if let Some(text) = block.compress(backslashes, [(feeds, b'\n'), (tabs, b'\t')])
        && escaped ^ quotes == feeds | tabs
    {
        to[..64].copy_from_slice(&text);
        return (64 - (backslashes >> 63) as usize, backslashes.count_zeros() as usize, false);
    }
    let (mut stops, mut read, mut dropped) = (quotes | backslashes, 64, 0);
    to[..64].copy_from_slice(&from[..64]);
    while stops != 0 {
        let at = stops.trailing_zeros() as usize;
        // The remainder changes nothing, but spares the bounds checks.
        let (place, meaning) = ((at - dropped) % 64, ESCAPES[usize::from(from[at + 1])]);
        if from[at] == b'"' || meaning == 0 {
            return (at, place, true);
        }
        to[place] = meaning;
        to[place + 1..][..64].copy_from_slice(&from[at + 2..][..64]);
        (stops, read, dropped) = (stops & !(3 << at), 64 + at / 63, dropped + 1);
    }
    (read, read - dropped, false)
}

fn hex(digits: &[u8]) -> u16 {
    digits
        .iter()
        .fold(0, |unit, &digit| unit << 4 | char::from(digit).to_digit(16).unwrap_or(0) as u16)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn text_of(value: &str) -> Vec<u8> {
        let mut bytes = value.as_bytes().to_vec();
        let text = in_place(&mut bytes);
        bytes[text].to_vec()
    }

    #[test]
    fn every_kind_of_value_has_a_text() {
        for (value, text) in [
            ("null", ""),
            ("12345678901234567890123", "12345678901234567890123"),
            ("false", "false"),
            ("[NaN,-Infinity]", "\n-Infinity"),
            (r#"[ "a,\"b" , 2,["{"], null]"#, "a,\"b\n2\n{\n"),
        ] {
            assert_eq!(text_of(value), text.as_bytes());
        }
    }

    #[test]
    fn half_a_surrogate_pair_keeps_its_number() {
        let value = r#""\ud83d\u0041\ude00\ud83d\ud83d\ude00""#;
        assert_eq!(text_of(value), b"\xed\xa0\xbdA\xed\xb8\x80\xed\xa0\xbd\xf0\x9f\x98\x80");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn strings_equal_those_of_serde_json(
            value in r#""([a-zé{ ]{0,40}|\\["\\/bfnrt]|\\u[0-9a-cEF][0-9a-fA-F]{3}|\\ud83d\\ude00){0,80}""#
        ) {
            prop_assert_eq!(text_of(&value), serde_json::from_str::<String>(&value).unwrap().into_bytes());
        }
    }
}
