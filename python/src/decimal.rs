//! Decimal numbers as keys that compare exactly with floats and fractions.

/// The digits after the point that a tail holds. `_exact` in `_keys.py` makes the same tails.
const PLACES: i64 = 54;

/// The greatest float that is not above the number that `text` spells. If the two differ, `tail` gets
/// bytes that order the numbers between that float and the next.
///
/// It gives `None` for a number with more than 54 digits or places, or one that is not finite.
pub fn floor_and_tail(text: &str, tail: &mut Vec<u8>) -> Option<f64> {
    let nearest = text.parse::<f64>().ok().filter(|it| it.is_finite())?;
    let (mantissa, exponent) = text.split_once(['E', 'e']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = whole.bytes().chain(fraction.bytes()).skip_while(|it| matches!(it, b'-' | b'0'));
    tail.clear();
    tail.extend([0; 4].into_iter().chain(digits));
    let before_point =
        exponent.parse::<i64>().ok()? + (tail.len() - 4) as i64 - fraction.len() as i64;
    while tail.pop_if(|digit| *digit == b'0').is_some() {}
    let digits = &tail[4..];
    let exponent = before_point - digits.len() as i64;
    if exponent < -PLACES || before_point.max(digits.len() as i64) > PLACES {
        return None;
    }
    let excess = if digits.is_empty() { 0 } else { excess(digits, exponent, nearest.abs()) };
    if excess == 0 {
        tail.clear();
        return Some(nearest);
    }
    tail[..4].copy_from_slice(&((0x8080_8080 + before_point + PLACES) as u32).to_be_bytes());
    tail.push(b'!');
    if nearest < 0.0 {
        tail.iter_mut().for_each(|byte| *byte = !*byte);
    }
    Some(if (excess > 0) == (nearest > 0.0) { nearest } else { nearest.next_down() })
}

/// A number with the sign of `digits` × 10^`exponent` − `nearest`.
///
/// Both are scaled to integers, which are below 2^180 and agree in their first 53 bits. So their
/// difference fits in 128 bits, and arithmetic that wraps around finds it.
fn excess(digits: &[u8], exponent: i64, nearest: f64) -> i128 {
    let push_digit = |it: u128, digit: &u8| it.wrapping_mul(10).wrapping_add((digit - b'0').into());
    let decimal = digits.iter().fold(0, push_digit);
    let bits = nearest.to_bits();
    let (binary, twos) = (u128::from(bits & ((1 << 52) - 1) | 1 << 52), (bits >> 52) as i64 - 1075);
    let scaled = |number: u128, fives: i64, twos: i64| {
        number.wrapping_mul(5u128.pow(fives.max(0) as u32)).unbounded_shl(twos.max(0) as u32)
    };
    let decimal = scaled(decimal, exponent, exponent - twos);
    decimal.wrapping_sub(scaled(binary, -exponent, twos - exponent)) as i128
}
