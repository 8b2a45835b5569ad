//! Checks a string 64 bytes at a time. A parser stops at each escape, and source code has one in
//! every 16 bytes.

use std::hint::black_box;

use crate::platform::simd::{self, Kernel, Lanes, ones};

/// The length of the string that `json` starts with, quotes and all. `None` leaves the matter to a
/// parser: the value is no string, or is malformed, or is too short to gain.
#[inline]
pub(super) fn checked_len(json: &[u8]) -> Option<usize> {
    let inside = json.strip_prefix(b"\"").filter(|inside| inside.len() >= 64)?;
    simd::run(FindEnd(inside)).map(|end| end + 2)
}

/// Finds the closing quote in what follows an opening one.
struct FindEnd<'a>(&'a [u8]);

impl Kernel for FindEnd<'_> {
    type Output = Option<usize>;

    #[inline(always)]
    fn run<L: Lanes>(self, load: impl Fn(&[u8; 64]) -> L) -> Option<usize> {
        let (mut at, mut carry, mut last) = (0, 0, [0; 64]);
        loop {
            let rest = &self.0[at..];
            // Padding with control characters ends a string that is not closed.
            let block = load(rest.first_chunk().unwrap_or_else(|| {
                last[..rest.len()].copy_from_slice(rest);
                &last
            }));
            let stops = block.control_or(*b"\"\\");
            if stops | carry != 0 {
                // If LLVM sees where these masks come from, it takes them apart bit by bit.
                let [quotes, backslashes, letters] =
                    [block.equal(b'"'), block.equal(b'\\'), block.equal(b'n') | block.equal(b't')]
                        .map(black_box);
                let mut escapes = backslashes & !carry;
                while let pairs @ 1.. = escapes & escapes << 1 {
                    escapes ^= 1 << pairs.trailing_zeros();
                }
                let escaped = escapes << 1 | carry;
                let ends = stops & !backslashes & !(quotes & escaped);
                let usual = quotes | backslashes | letters;
                let inside = !ends & ends.wrapping_sub(1);
                if !ones(escaped & inside & !usual).all(|place| is_escape(&rest[place..])) {
                    return None;
                }
                if ends != 0 {
                    let end = ends.trailing_zeros();
                    return (quotes >> end & 1 == 1).then_some(at + end as usize);
                }
                carry = escapes >> 63;
            }
            at += 64;
        }
    }
}

/// Whether `rest` starts with one of the rarer things that may follow a backslash.
#[inline(always)]
fn is_escape(rest: &[u8]) -> bool {
    match rest {
        [b'/' | b'b' | b'f' | b'r', ..] => true,
        [b'u', a, b, c, d, ..] => {
            [a, b, c, d].iter().fold(true, |all, it| all & it.is_ascii_hexdigit())
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde::de::IgnoredAny;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 3000, ..Default::default() })]

        #[test]
        fn a_string_ends_where_serde_json_ends_it(
            start in r#""[a-z]{50,70}([a-zé]{0,30}|\\["\\/bfnrt]|(\\\\){1,40}|\\u[0-9a-fA-F]{4}){0,12}"#,
            stray in r#"(["\\\t]|\\[x\n]|\\u12g4|\\u1)?"#,
            end in r#"[a-z]{14,70}(\\n){0,3}"?[a-z"\\]{0,70}"#,
        ) {
            let json = [start, stray, end].concat();
            let mut values = serde_json::Deserializer::from_str(&json).into_iter::<IgnoredAny>();
            let expected = values.next().unwrap().ok().map(|_| values.byte_offset());
            prop_assert_eq!(checked_len(json.as_bytes()), expected);
        }
    }
}
