//! Decimal numbers of any length: reading them, and keys that put them in exact order.
//!
//! ```text
//! zero, or no number  0x80
//! positive            the place of the first digit, then the digits in pairs
//! infinity            0xFF
//! negative            the same with every bit inverted
//! ```

use super::model::Value;
use crate::codec::invert;

const ZERO: u8 = 0x80;
/// These stand before eight bytes, for a place that does not fit between them.
const TINY: u8 = 0x81;
const HUGE: u8 = 0xFE;
const INFINITE: u8 = 0xFF;
/// The byte of a number from 0.1 up to 1.
const MIDDLE: i64 = 0xC0;

/// The number at the start of a text, which is zero if there is none.
pub(crate) struct Decimal<'a> {
    pub negative: bool,
    /// Without leading zeros.
    pub whole: &'a [u8],
    /// Without trailing zeros.
    pub fraction: &'a [u8],
}

/// Splits `text` after the bytes that pass `test`.
#[inline(always)]
pub(crate) fn split_while(text: &[u8], test: impl Fn(&u8) -> bool) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| test(byte)).count())
}

#[inline]
pub(crate) fn trim_start_zeros(digits: &[u8]) -> &[u8] {
    split_while(digits, |&digit| digit == b'0').1
}

#[inline]
pub(crate) fn trim_end_zeros(digits: &[u8]) -> &[u8] {
    &digits[..digits.iter().rposition(|&digit| digit != b'0').map_or(0, |last| last + 1)]
}

impl<'a> Decimal<'a> {
    /// The number, and the text after it.
    #[inline(always)]
    pub fn take(text: &'a [u8]) -> (Self, &'a [u8]) {
        let negative = text.first() == Some(&b'-');
        let (whole, rest) = split_while(&text[usize::from(negative)..], u8::is_ascii_digit);
        let (fraction, rest) = match rest {
            [b'.', rest @ ..] => split_while(rest, u8::is_ascii_digit),
            _ => (&[][..], rest),
        };
        let (whole, fraction) = (trim_start_zeros(whole), trim_end_zeros(fraction));
        (Decimal { negative, whole, fraction }, rest)
    }
}

/// Appends `digits` in pairs. A pair is one byte: twice its value, plus one. The caller takes that
/// one off the last pair, which marks the number's end.
#[inline(always)]
pub(crate) fn push_pairs(digits: &[u8], out: &mut Vec<u8>) {
    let (pairs, odd) = digits.as_chunks();
    let pack = |high: u8, low: u8| (high - b'0') * 20 + (low - b'0') * 2 + 1;
    out.extend(pairs.iter().map(|&[high, low]| pack(high, low)));
    if let &[high] = odd {
        out.push(pack(high, b'0'));
    }
}

/// The number that starts `text`, its exponent, and what follows.
fn take(text: &[u8]) -> (Decimal<'_>, i64, &[u8]) {
    let text = text.trim_ascii_start();
    let (number, rest) = Decimal::take(text.strip_prefix(b"+").unwrap_or(text));
    let [b'e' | b'E', signed @ ..] = rest else { return (number, 0, rest) };
    let unsigned = signed.strip_prefix(b"-").or(signed.strip_prefix(b"+")).unwrap_or(signed);
    let (digits, after) = split_while(unsigned, u8::is_ascii_digit);
    let add = |sum: i64, digit: &u8| (sum * 10 + i64::from(digit - b'0')).min(1 << 48);
    let exponent = digits.iter().fold(0, add) * if signed.starts_with(b"-") { -1 } else { 1 };
    (number, exponent, if digits.is_empty() { rest } else { after })
}

/// Whether all of `cell` is a number, as `12`, `+.5` and `9e-05` are.
pub(crate) fn is_a_number(cell: &[u8]) -> bool {
    let mut mantissa = cell.iter().take_while(|byte| !byte.eq_ignore_ascii_case(&b'e'));
    take(cell).2.trim_ascii().is_empty() && mantissa.any(u8::is_ascii_digit)
}

/// Whether `cell` has digits and yet is no number, as `1,234` and `12 kg` are not.
pub(crate) fn is_partly_a_number(cell: &[u8]) -> bool {
    !is_a_number(cell) && cell.iter().any(u8::is_ascii_digit)
}

/// Whether `text` is a number in JSON's syntax, which has no plus sign, padding or bare point.
#[inline]
pub(super) fn is_json(text: &[u8]) -> bool {
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
    match split_while(unsigned, u8::is_ascii_digit) {
        ([] | [b'0', _, ..], _) => false,
        (_, []) => true,
        (_, [b'.', b'0'..=b'9', ..] | [b'e' | b'E', ..]) => take(text).2.is_empty(),
        _ => false,
    }
}

/// The number that all of `text` is, such as `12`, `007`, `+.5`, `9e-05` or `-inf`.
pub(super) fn parse(text: &[u8]) -> Option<Value<'static>> {
    let text = text.trim_ascii();
    if is_json(text) {
        return Some(Value::of_digits(text.to_vec().into()));
    } else if !is_a_number(text) {
        return parse_infinity(text);
    }
    let (Decimal { negative, whole, fraction }, exponent, _) = take(text);
    let mut digits = Vec::from_iter(negative.then_some(b'-'));
    digits.extend(if whole.is_empty() { b"0" } else { whole });
    digits.extend(fraction.first().map(|_| &b'.').into_iter().chain(fraction));
    if exponent != 0 {
        digits.extend(format!("e{exponent}").bytes());
    }
    Some(Value::of_digits(digits.into()))
}

pub(super) fn parse_infinity(text: &[u8]) -> Option<Value<'static>> {
    let word = text.strip_prefix(b"-").or(text.strip_prefix(b"+")).unwrap_or(text);
    is_infinity(word)
        .then(|| Value::Float(f64::INFINITY * if text[0] == b'-' { -1.0 } else { 1.0 }))
}

fn is_infinity(word: &[u8]) -> bool {
    word.eq_ignore_ascii_case(b"inf") || word.eq_ignore_ascii_case(b"infinity")
}

/// The same as [`parse`] with this decimal `mark`. Digits before it may be in groups, as in
/// `13,000.5`, `13.000,5`, `13 000`, `13'000` or India's `1,30,000`.
pub(super) fn parse_grouped(text: &[u8], mark: u8) -> Option<Value<'static>> {
    let (text, mark) = (str::from_utf8(text).ok()?, char::from(mark));
    let (whole, rest) = text.split_at(text.find(mark).unwrap_or(text.len()));
    let mut groups = whole.split([',', '.', ' ', '\'', '’', '\u{a0}', '\u{202f}']);
    let plain = String::from_iter(groups.clone()) + &rest.replacen(mark, ".", 1);
    let first = groups.next()?.trim_start_matches(['-', '+']);
    let is_grouped = groups.next_back().is_none_or(|last| {
        let starts_well = matches!(first.len(), 1..=3) && !first.starts_with('0');
        starts_well && last.len() == 3 && groups.all(|group| matches!(group.len(), 2 | 3))
    });
    parse(plain.as_bytes()).filter(|_| is_grouped)
}

/// The signs that may stand beside a number in a spreadsheet.
pub(super) const UNITS: [char; 6] = ['$', '€', '£', '¥', '₹', '%'];

/// The same as [`parse_grouped`], which drops one of the [`UNITS`], as in `-$9.50` or `9 %`.
pub(super) fn parse_amount(text: &[u8], mark: u8) -> Option<Value<'static>> {
    parse_grouped(text, mark).or_else(|| {
        let text = str::from_utf8(text).ok()?;
        let (sign, rest) = text.split_at(usize::from(text.starts_with('-')));
        let digits = rest.strip_prefix(UNITS).or(rest.strip_suffix(UNITS))?.trim();
        parse_grouped(format!("{sign}{digits}").as_bytes(), mark)
    })
}

/// Appends the same key as [`encode`] does for the integer's digits.
#[inline]
pub(super) fn encode_integer(integer: i128, out: &mut Vec<u8>) {
    let small = match integer.unsigned_abs() {
        0 => return out.push(ZERO),
        small @ ..10_000_000_000_000_000 => small as u64,
        _ => return encode_long_integer(integer, out),
    };
    let digits = small.ilog10() + 1;
    let pairs = eight_pairs(small * POWERS_OF_TEN[16 - digits as usize]);
    // The zeros at the end are left out, and the last pair before them is the one that stays even.
    let unused = pairs.leading_zeros() / 8;
    let (pairs, sign) =
        (2 * pairs + (0x0001_0101_0101_0101 >> (8 * unused)), (integer >> 127) as u64);
    out.push((MIDDLE as u8 + digits as u8) ^ sign as u8);
    out.extend_from_slice(&(pairs ^ sign).to_le_bytes());
    out.truncate(out.len() - unused as usize);
}

fn encode_long_integer(integer: i128, out: &mut Vec<u8>) {
    let (start, mut buffer) = (out.len(), itoa::Buffer::new());
    let digits = buffer.format(integer.unsigned_abs());
    out.push(MIDDLE as u8 + digits.len() as u8);
    push_pairs(trim_end_zeros(digits.as_bytes()), out);
    let last = out.len() - 1;
    out[last] -= 1;
    if integer < 0 {
        invert(&mut out[start..]);
    }
}

const POWERS_OF_TEN: [u64; 16] = {
    let (mut powers, mut at) = ([1; 16], 1);
    while at < 16 {
        powers[at] = 10 * powers[at - 1];
        at += 1;
    }
    powers
};

/// The 16 digits of `number` as eight bytes below 100, with the first two digits in the lowest.
#[inline(always)]
fn eight_pairs(number: u64) -> u64 {
    let two = |it: u64| (it / 100) | (it % 100) << 8;
    let four = |it: u64| two(it / 10_000) | two(it % 10_000) << 16;
    four(number / 100_000_000) | four(number % 100_000_000) << 32
}

/// Appends the key of the number that starts `text`.
pub(crate) fn encode(text: &[u8], out: &mut Vec<u8>) {
    let (Decimal { negative, whole, fraction }, exponent, rest) = take(text);
    let (start, significant) = (out.len(), trim_start_zeros(fraction));
    let word = split_while(rest, u8::is_ascii_alphabetic).0;
    if whole.is_empty() && fraction.is_empty() {
        if !is_infinity(word) {
            return out.push(ZERO);
        }
        out.push(INFINITE);
    } else {
        let (fraction, place) = match whole.len() {
            0 => (significant, significant.len() as i64 - fraction.len() as i64 + exponent),
            len => (fraction, len as i64 + exponent),
        };
        match u8::try_from(MIDDLE + place) {
            Ok(byte) if TINY < byte && byte < HUGE => out.push(byte),
            _ => {
                out.push(if place < 0 { TINY } else { HUGE });
                out.extend((place.cast_unsigned() ^ 1 << 63).to_be_bytes());
            }
        }
        let zeros = whole.iter().rev().take_while(|&&digit| digit == b'0' && fraction.is_empty());
        let (even, odd) = whole[..whole.len() - zeros.count()].as_chunks::<2>();
        push_pairs(even.as_flattened(), out);
        // The last digit of the whole part may pair with the fraction's first.
        let (paired, rest) = fraction.split_at(odd.len().min(fraction.len()));
        if let [high] = *odd {
            push_pairs(&[high, paired.first().copied().unwrap_or(b'0')], out);
        }
        push_pairs(rest, out);
        let last = out.len() - 1;
        out[last] -= 1;
    }
    if negative {
        invert(&mut out[start..]);
    }
}

/// Passes one encoded number.
pub(crate) fn skip(bytes: &mut impl Iterator<Item = u8>) -> Option<()> {
    let first = bytes.next()?;
    let mask = if first < ZERO { 0xFF } else { 0 };
    match first ^ mask {
        ZERO | INFINITE => return Some(()),
        TINY | HUGE => drop(bytes.nth(size_of::<u64>() - 1)?),
        _ => {}
    }
    bytes.find(|pair| (pair ^ mask) & 1 == 0).map(drop)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const NUMBER: &str = r"[-+]?([019]{1,4}(\.[019]{0,4})?([eE][-+]?[0-9]{1,2})?|inf)";

    #[test]
    fn only_a_whole_cell_is_a_number() {
        for cell in
            ["", "-", ".", "E5", "-e5", "1e", "1e+", "1,5", "1 2", "0x1F", "nan", "inf", "1.2.3"]
        {
            assert!(!is_a_number(cell.as_bytes()), "{cell}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 3000, ..Default::default() })]

        #[test]
        fn an_integer_has_the_key_of_its_digits(digits in "-?[1-9][0-9]{0,19}0{0,9}") {
            let (mut of_integer, mut of_digits) = (vec![7], vec![7]);
            encode_integer(digits.parse().unwrap(), &mut of_integer);
            encode(digits.as_bytes(), &mut of_digits);
            prop_assert_eq!(of_integer, of_digits);
        }

        #[test]
        fn cells_are_in_the_order_of_their_floats(a in NUMBER, b in NUMBER) {
            let [first, second] = [&a, &b].map(|cell| {
                let mut out = Vec::new();
                encode(cell.as_bytes(), &mut out);
                out
            });
            let expected = a.parse::<f64>().unwrap().partial_cmp(&b.parse().unwrap());
            prop_assert_eq!(Some(first.cmp(&second)), expected);
            prop_assert!(!is_partly_a_number(a.as_bytes()));
            let mut bytes = first.into_iter();
            prop_assert_eq!((skip(&mut bytes), bytes.len()), (Some(()), 0));
        }
    }
}
