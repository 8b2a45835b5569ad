//! Long text as a JSON string, 64 bytes at a time. The escapes are those of `serde_json`.

use std::io::{self, Write};

use crate::platform::simd::{self, Kernel, Lanes};

/// Output is gathered up to this many bytes, since a write for each escape would take most of the time.
const GATHERED: usize = 2 << 10;

/// The letter after the backslash, for each byte that needs an escape.
static LETTERS: [u8; 128] = {
    let (bytes, letters) = (b"\"\\\x08\x0c\n\r\t", b"\"\\bfnrt");
    let (mut table, mut at) = ([b'u'; 128], 0);
    while at < bytes.len() {
        table[bytes[at] as usize] = letters[at];
        at += 1;
    }
    table
};

/// Writes `text` in quotes.
pub(crate) fn write_quoted(text: &str, out: &mut dyn Write) -> io::Result<()> {
    // Clearing the buffer does not pay for a few words.
    if text.len() < 128 {
        return Ok(serde_json::to_writer(out, text)?);
    }
    simd::run(Escaper { text: text.as_bytes(), out })
}

struct Escaper<'a> {
    text: &'a [u8],
    out: &'a mut dyn Write,
}

impl Kernel for Escaper<'_> {
    type Output = io::Result<()>;

    #[inline(always)]
    fn run<L: Lanes>(self, load: impl Fn(&[u8; 64]) -> L) -> io::Result<()> {
        // Each copy takes 64 bytes, which needs no call, and what follows overwrites the excess.
        let (mut json, mut len) = ([b'"'; GATHERED + 7 * 64], 1);
        let mut last;
        for start in (0..self.text.len()).step_by(64) {
            let rest = &self.text[start..];
            let bytes: &[u8; 128] = match rest.first_chunk() {
                Some(bytes) => bytes,
                None => {
                    last = [b' '; 128];
                    last[..rest.len()].copy_from_slice(rest);
                    &last
                }
            };
            let mut special = load(&bytes.as_chunks().0[0]).control_or(*b"\"\\");
            let mut copied = 0;
            while special != 0 {
                let at = special.trailing_zeros() as usize;
                json[len..][..64].copy_from_slice(&bytes[copied..][..64]);
                len += at - copied;
                let (byte, letter) = (bytes[at], LETTERS[usize::from(bytes[at] & 0x7f)]);
                let digit = |nibble: u8| b"0123456789abcdef"[usize::from(nibble)];
                json[len..][..2].copy_from_slice(&[b'\\', letter]);
                len += 2;
                if letter == b'u' {
                    json[len..][..4].copy_from_slice(&[
                        b'0',
                        b'0',
                        digit(byte >> 4),
                        digit(byte & 15),
                    ]);
                    len += 4;
                }
                (copied, special) = (at + 1, special & (special - 1));
            }
            json[len..][..64].copy_from_slice(&bytes[copied..][..64]);
            len += rest.len().min(64) - copied;
            if len >= GATHERED {
                self.out.write_all(&json[..std::mem::take(&mut len)])?;
            }
        }
        json[len] = b'"';
        self.out.write_all(&json[..=len])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bytes_are_those_of_serde_json() {
        let every: String = ('\0'..='\u{17f}').collect();
        for unit in [&every[..], "\0", "owl\t\"wren\"\\\n", "x"] {
            for len in (120..200).chain([2047, 2048, 5000]) {
                let (text, mut json) =
                    (String::from_iter(unit.chars().cycle().take(len)), Vec::new());
                write_quoted(&text, &mut json).unwrap();
                assert_eq!(json, serde_json::to_vec(&text).unwrap());
            }
        }
    }
}
