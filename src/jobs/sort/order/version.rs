//! `-V`: version order, as the coreutils manual specifies it.
//!
//! A name is a sequence of parts, each some non-digits and then a number. Names compare without
//! their file extensions first, and then whole.

use super::decimal;
use crate::value::number::{Decimal, split_while, trim_start_zeros};

/// Ends the non-digits of a part, and the name. Only a tilde is lower.
const END: u8 = 1;

/// The tilde, the end, the letters, then every other byte but the digits.
const RANKS: [u8; 256] = {
    let mut ranks = [0; 256];
    let (mut letter, mut other) = (END, END + 52);
    let mut byte = 0;
    while byte < 256 {
        if (byte as u8).is_ascii_alphabetic() {
            letter += 1;
            ranks[byte] = letter;
        } else if !matches!(byte as u8, b'~' | b'0'..=b'9') {
            other += 1;
            ranks[byte] = other;
        }
        byte += 1;
    }
    ranks
};

pub(super) fn encode(name: &[u8], out: &mut Vec<u8>) {
    out.push(match name {
        b"" => 0,
        b"." => 1,
        b".." => 2,
        [b'.', ..] => 3,
        _ => 4,
    });
    // Where two stems tie, the whole names agree up to the stems' last parts.
    let last_part = encode_parts(stem(name), out);
    encode_parts(&name[last_part..], out);
}

/// Passes one encoded name.
pub(super) fn skip(bytes: &mut impl Iterator<Item = u8>) -> Option<()> {
    bytes.next()?;
    for _stem_then_whole in 0..2 {
        loop {
            bytes.find(|&byte| byte == END)?;
            decimal::skip(bytes)?;
            if bytes.next()? == END {
                break;
            }
        }
    }
    Some(())
}

/// The name without the longest match of `(\.[A-Za-z~][A-Za-z0-9~]*)*$` that leaves something.
fn stem(mut name: &[u8]) -> &[u8] {
    while let Some(dot @ 1..) = name.iter().rposition(|&b| !b.is_ascii_alphanumeric() && b != b'~')
        && let [b'.', b'A'..=b'Z' | b'a'..=b'z' | b'~', ..] = name[dot..]
    {
        name = &name[..dot];
    }
    name
}

/// Returns where the last part starts.
fn encode_parts(name: &[u8], out: &mut Vec<u8>) -> usize {
    let mut start = 0;
    loop {
        let (text, rest) = split_while(&name[start..], |byte| !byte.is_ascii_digit());
        let (digits, rest) = split_while(rest, u8::is_ascii_digit);
        out.extend(text.iter().map(|&byte| RANKS[usize::from(byte)]));
        out.push(END);
        Decimal { negative: false, whole: trim_start_zeros(digits), fraction: &[] }.encode(out);
        if rest.is_empty() {
            out.push(END);
            return start;
        }
        start = name.len() - rest.len();
    }
}
