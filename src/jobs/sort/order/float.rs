//! `-g`: what C's `strtold` reads, rounded to x86's 80-bit `long double` on every platform.
//!
//! A class byte comes first. A number other than zero adds its biased exponent and its 64-bit
//! significand, inverted if it is negative.

use rustc_apfloat::Float;
use rustc_apfloat::ieee::X87DoubleExtended;

use crate::codec::invert;
use crate::value::number::{split_while, trim_start_zeros};

#[repr(u8)]
enum Class {
    Junk,
    NegativeNan,
    Nan,
    Negative,
    Zero,
    Positive,
}

/// A magnitude's 79 bits: 15 of exponent above 64 of significand.
type Bits = u128;

const BITS_LEN: usize = 10;
const BIAS: i64 = 16383;
const INFINITY: Bits = 0x7FFF << 64 | 1 << 63;
/// More digits than any value halfway between two `long double`s has. Those after them only
/// matter as zero or not, and dropping them keeps the conversion from taking quadratic time.
const MAX_DIGITS: usize = 11_600;

pub(super) fn encode(text: &[u8], out: &mut Vec<u8>) {
    let (_, text) = split_while(text, |byte| matches!(byte, b' ' | b'\t'..=b'\r'));
    let (negative, text) = take_sign(text);
    let class = match magnitude(text) {
        None if !starts_with(text, b"nan") => Class::Junk,
        None if negative => Class::NegativeNan,
        None => Class::Nan,
        Some(0) => Class::Zero,
        Some(bits) => {
            let mut bytes = bits.to_be_bytes();
            if negative {
                invert(&mut bytes);
            }
            out.push(if negative { Class::Negative } else { Class::Positive } as u8);
            return out.extend_from_slice(&bytes[bytes.len() - BITS_LEN..]);
        }
    };
    out.push(class as u8);
}

/// Passes one encoded number.
pub(super) fn skip(bytes: &mut impl Iterator<Item = u8>) -> Option<()> {
    let has_bits = [Class::Negative as u8, Class::Positive as u8].contains(&bytes.next()?);
    if has_bits { bytes.nth(BITS_LEN - 1).map(drop) } else { Some(()) }
}

fn starts_with(text: &[u8], word: &[u8]) -> bool {
    text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
}

fn take_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'+' | b'-'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

fn magnitude(text: &[u8]) -> Option<Bits> {
    if starts_with(text, b"0x")
        && let Some(hex) = Literal::take(&text[2..], u8::is_ascii_hexdigit, b"p")
    {
        return hex.convert("0x", 'p', 4);
    }
    match Literal::take(text, u8::is_ascii_digit, b"e") {
        Some(decimal) => decimal.convert_short().or_else(|| decimal.convert("", 'e', 1)),
        None => starts_with(text, b"inf").then_some(INFINITY),
    }
}

/// `whole.fraction` and an exponent, in either base.
struct Literal<'a> {
    whole: &'a [u8],
    fraction: &'a [u8],
    exponent: i64,
}

impl<'a> Literal<'a> {
    fn take(text: &'a [u8], is_digit: fn(&u8) -> bool, marker: &[u8; 1]) -> Option<Self> {
        let (whole, rest) = split_while(text, is_digit);
        let (fraction, rest) = match rest {
            [b'.', rest @ ..] => split_while(rest, is_digit),
            _ => (&[][..], rest),
        };
        if whole.is_empty() && fraction.is_empty() {
            return None;
        }
        let mut exponent = 0;
        if starts_with(rest, marker) {
            let (negative, rest) = take_sign(&rest[1..]);
            let digits = split_while(rest, u8::is_ascii_digit).0.iter();
            let size = digits.fold(0, |n, digit| (n * 10 + i64::from(digit - b'0')).min(1 << 50));
            exponent = if negative { -size } else { size };
        }
        Some(Literal { whole: trim_start_zeros(whole), fraction, exponent })
    }

    /// Converts a decimal exactly with 128-bit integers, where its digits and its power of five
    /// each fit 64 bits. Nearly all real numbers do, and the general way allocates.
    fn convert_short(&self) -> Option<Bits> {
        let mut digits = self.whole.iter().chain(self.fraction);
        let digits =
            digits.try_fold(0u64, |n, d| n.checked_mul(10)?.checked_add((d - b'0').into()))?;
        if digits == 0 {
            return Some(0);
        }
        let power = self.exponent - self.fraction.len() as i64;
        let five =
            (power.abs() <= 27).then(|| u128::from(5u64.pow(power.unsigned_abs() as u32)))?;
        let digits = u128::from(digits);
        // The number is `value` times two to the `scale`, and a little more if `inexact`.
        let (value, scale, inexact) = if power >= 0 {
            (digits * five, power, false)
        } else {
            let shift = digits.leading_zeros();
            let quotient = (digits << shift) / five;
            (quotient, power - i64::from(shift), quotient * five != digits << shift)
        };
        let shift = value.leading_zeros();
        let (high, low) = (value << shift >> 64, (value << shift) as u64 | u64::from(inexact));
        let rounded = high + u128::from(low > 1 << 63 || (low == 1 << 63 && high & 1 == 1));
        let carry = rounded >> 64;
        let exponent = (BIAS + 127 - i64::from(shift) + scale) as u128 + carry;
        Some(exponent << 64 | rounded >> carry)
    }

    /// Converts any literal. Each digit is worth `step` in the exponent.
    fn convert(&self, prefix: &str, marker: char, step: i64) -> Option<Bits> {
        let fraction =
            if self.whole.is_empty() { trim_start_zeros(self.fraction) } else { self.fraction };
        let point = self.whole.len() as i64 - (self.fraction.len() - fraction.len()) as i64;
        let mut digits = self.whole.iter().chain(fraction).map(|&digit| char::from(digit));
        let kept: String = digits.by_ref().take(MAX_DIGITS).collect();
        let sticky = u8::from(digits.any(|digit| digit != '0'));
        // Beyond this, every literal is zero or infinite.
        let exponent = (self.exponent + point * step).clamp(-20_000, 20_000);
        let literal = format!("{prefix}0.{kept}{sticky}{marker}{exponent}");
        literal.parse::<X87DoubleExtended>().ok().map(Float::to_bits)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 5000, ..Default::default() })]

        #[test]
        fn both_conversions_round_alike(digits: u64, shift in 0..64, exponent in -27..=27) {
            let text = format!("{}e{exponent}", digits >> shift);
            let literal = Literal::take(text.as_bytes(), u8::is_ascii_digit, b"e").unwrap();
            prop_assert_eq!(literal.convert_short(), literal.convert("", 'e', 1));
        }
    }

    #[test]
    fn a_digit_far_out_breaks_a_tie() {
        let halfway = "18446744073709551617.".to_owned() + &"0".repeat(1_000_000);
        assert_eq!(magnitude(halfway.as_bytes()), magnitude(b"18446744073709551616"));
        assert_eq!(magnitude((halfway + "1").as_bytes()), magnitude(b"18446744073709551618"));
    }
}
