//! Writing runs of up to 128 integers. The reader knows how many a run holds.
//!
//! ```text
//! 1 to 3 values   varints
//! plain           width: u8, then the values: end to end, or 128 in four lanes (SIMD-BP128)
//! split           64 + width: u8, size: u8, a bit vector of that size, the low bits end to end
//! ```
//!
//! A split run keeps `width` low bits of each value as they are, and the rest in unary: that many
//! zeros, and a one. That is a Rice code, so an outlier does not widen its neighbours. An ascending
//! run is an Elias-Fano code instead, or a bit set at width 0. All three are read without decoding.

use bitpacking::{BitPacker, BitPacker4x};

use super::unary::SELECT_BYTES;
use crate::codec::varint;
use crate::platform::simd;

/// The most values in a run.
pub(crate) const RUN: usize = BitPacker4x::BLOCK_LEN;
/// Below this many values a width byte does not pay.
pub(crate) const FEW: usize = 4;
/// Added to the width of a split run.
pub(super) const SPLIT: u8 = 64;
/// A full run is a bit set if that takes at most this many bits for each value. Elias-Fano would be
/// smaller from 4 on, but a bit is tested several times as fast.
pub(super) const DENSE: usize = 8;

/// Appends a run.
#[inline]
pub(crate) fn pack(values: &[u32], out: &mut Vec<u8>) {
    if values.len() < FEW { pack_plain(values, out) } else { pack_smaller(values, out) }
}

/// Appends a run in the form that is fastest to decode.
#[inline]
pub(crate) fn pack_plain(values: &[u32], out: &mut Vec<u8>) {
    if values.len() < FEW {
        return values.iter().for_each(|&value| varint::push(out, value.into()));
    }
    let width = width_of(values.iter().copied());
    out.push(width as u8);
    if values.len() == RUN {
        let start = out.len();
        out.resize(start + RUN * width / 8, 0);
        BitPacker4x::new().compress(values, &mut out[start..], width as u8);
    } else {
        push_low_bits(values, 0, width, out);
    }
}

/// Appends a strictly ascending run, counted from `floor`.
#[inline]
pub(crate) fn pack_ascending(values: &[u32], floor: u32, out: &mut Vec<u8>) {
    if values.len() >= FEW {
        return pack_many_ascending(values, floor, out);
    }
    values.iter().fold(floor, |floor, &value| {
        varint::push(out, (value - floor).into());
        value + 1
    });
}

fn pack_smaller(values: &[u32], out: &mut Vec<u8>) {
    simd::widest(
        #[inline(always)]
        || {
            let sum = values.iter().copied().map(u64::from).sum();
            let width = low_width(sum, values.len());
            let zeros = values.iter().map(|value| value >> width).sum::<u32>() as usize;
            let bits = zeros + values.len();
            if !is_worth_splitting(values.len(), width, bits, width_of(values.iter().copied())) {
                return pack_plain(values, out);
            }
            let mut next = 0;
            let ones = values.iter().map(|value| {
                next += (value >> width) as usize + 1;
                next - 1
            });
            push_vector::<{ 8 * SELECT_BYTES }>(width, bits, ones, out);
            push_low_bits(values, 0, width, out);
        },
    );
}

fn pack_many_ascending(values: &[u32], floor: u32, out: &mut Vec<u8>) {
    simd::widest(
        #[inline(always)]
        || {
            let (count, top) = (values.len(), (values[values.len() - 1] - floor) as usize);
            let later_gaps =
                || values[1..].iter().zip(values).map(|(value, last)| value - last - 1);
            let plain_width = width_of(later_gaps()).max(width_of([values[0] - floor]));
            let width = if top < 4 * count { 0 } else { low_width(top as u64, count) };
            let bits = if width == 0 { top + 1 } else { (top >> width) + count };
            let offsets = values.iter().map(|value| (value - floor) as usize);
            if !is_worth_splitting(count, width, bits, plain_width) {
                let mut gaps = [values[0] - floor; RUN];
                gaps[1..].iter_mut().zip(later_gaps()).for_each(|(place, gap)| *place = gap);
                pack_plain(&gaps[..count], out);
            } else if width == 0 || (count == RUN && top < DENSE * RUN) {
                push_vector::<{ DENSE * RUN }>(0, top + 1, offsets, out);
            } else {
                let ones = offsets.enumerate().map(|(i, offset)| (offset >> width) + i);
                push_vector::<{ 8 * SELECT_BYTES }>(width, bits, ones, out);
                push_low_bits(values, floor, width, out);
            }
        },
    );
}

/// The bits of the largest value.
#[inline(always)]
fn width_of(values: impl IntoIterator<Item = u32>) -> usize {
    (u32::BITS - values.into_iter().fold(0, |all, value| all | value).leading_zeros()) as usize
}

/// The least width that leaves fewer than two zeros for each value. One more would cost each value
/// a bit, and save less.
#[inline(always)]
fn low_width(sum: u64, count: usize) -> usize {
    let mean = if count == RUN { sum / RUN as u64 } else { sum / count as u64 };
    (mean | 1).ilog2() as usize
}

/// A full run may grow a little by it, since queries are faster when most runs have one form.
#[inline(always)]
fn is_worth_splitting(count: usize, width: usize, bits: usize, plain_width: usize) -> bool {
    let split = 1 + bits.div_ceil(8) + (count * width).div_ceil(8);
    let plain = (count * plain_width).div_ceil(8) + if count == RUN { 8 } else { 0 };
    width <= simd::MAX_UNPACKED_WIDTH && split < plain
}

/// Starts a split run with its vector of `bits`, which are at most `MOST`.
#[inline(always)]
fn push_vector<const MOST: usize>(
    width: usize,
    bits: usize,
    ones: impl Iterator<Item = usize>,
    out: &mut Vec<u8>,
) {
    // A byte for each bit, so that no store waits for the one before.
    let mut flags = [0; MOST];
    ones.for_each(|bit| flags[bit] = 1);
    out.extend([SPLIT + width as u8, bits.div_ceil(8) as u8]);
    let end = out.len() + bits.div_ceil(8);
    for word in &flags.as_chunks().0[..bits.div_ceil(64)] {
        out.extend_from_slice(&simd::matches(word, 1).to_le_bytes());
    }
    out.truncate(end);
}

/// Appends the low bits of what each value has over `floor`, end to end.
#[inline(always)]
fn push_low_bits(values: &[u32], floor: u32, width: usize, out: &mut Vec<u8>) {
    if width == 0 {
        return;
    }
    let low = |value: u32| u64::from(value - floor) & ((1 << width) - 1);
    let (start, length) = (out.len(), (values.len() * width).div_ceil(8));
    out.resize(start + length + 8, 0);
    let (packed, mut word, mut bits) = (&mut out[start..], 0u64, 0);
    let mut push = |value: u64, width: usize| {
        // Storing all eight bytes each time spares a branch that would be mispredicted.
        word |= value << (bits % 8);
        packed[bits / 8..][..8].copy_from_slice(&word.to_le_bytes());
        word >>= (bits % 8 + width) & !7;
        bits += width;
    };
    let (fours, rest) = if 4 * width <= 56 { values.as_chunks() } else { (&[][..], values) };
    for four in fours {
        let [a, b, c, d] = four.map(low);
        push((a | b << width) | (c | d << width) << (2 * width), 4 * width);
    }
    rest.iter().for_each(|&value| push(low(value), width));
    out.truncate(start + length);
}
