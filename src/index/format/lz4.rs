//! Decodes the start of an LZ4 block.
//!
//! `lz4_flex`, which writes the blocks, can only decode a whole one. A hit needs its block just up
//! to the end of its own text, which on average is half the work.

use super::bytes::Bytes;

/// Decodes `packed` into `text` until it has at least `wanted` bytes, and gives how many it has.
/// Bytes of `text` beyond those may be overwritten.
pub(crate) fn decode_start(packed: &[u8], text: &mut [u8], wanted: usize) -> Option<usize> {
    let (mut input, mut end) = (Bytes(packed), 0);
    // A block is a series of literal bytes and copies of earlier ones. Most of both are short, and
    // moving a fixed number of bytes is faster than moving just enough.
    while end < wanted {
        let token = input.u8()?;
        let literals = length(token >> 4, &mut input)?;
        match (input.0.first_chunk::<16>(), text.get_mut(end..)?.first_chunk_mut()) {
            (Some(from), Some(to)) if literals <= 16 => *to = *from,
            _ => text.get_mut(end..end + literals)?.copy_from_slice(input.0.get(..literals)?),
        }
        end += input.take(literals)?.len();
        if end >= wanted {
            break;
        }
        let distance = Some(u16::from_le_bytes(input.array()?)).filter(|&it| it > 0)?;
        let (from, copied) =
            (end.checked_sub(distance.into())?, 4 + length(token & 15, &mut input)?);
        if from + copied > end {
            // A copy that overlaps its source repeats it.
            let stretch = text.get_mut(from..end + copied)?;
            (0..copied).for_each(|at| stretch[at + end - from] = stretch[at]);
        } else if copied <= 16 && end + 16 <= text.len() {
            text.copy_within(from..from + 16, end);
        } else {
            text.get_mut(..end + copied)?.copy_within(from..from + copied, end);
        }
        end += copied;
    }
    Some(end)
}

/// A length that starts in a `nibble`. After 15, each byte adds to it until one is below 255.
#[inline(always)]
fn length(nibble: u8, input: &mut Bytes) -> Option<usize> {
    let (mut length, mut goes_on) = (usize::from(nibble), nibble == 15);
    while goes_on {
        let more = input.u8()?;
        (length, goes_on) = (length + usize::from(more), more == 255);
    }
    Some(length)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::index::model::Random;

    #[test]
    fn every_start_of_a_block_is_what_the_library_compressed() {
        let mut random = Random(1);
        for _ in 0..100 {
            let mut text = Vec::new();
            for _ in 0..random.below(30) {
                let word = Vec::from_iter((0..random.skewed(300)).map(|_| random.skewed(9) as u8));
                text.extend(word.repeat(1 + random.skewed(4)));
            }
            let packed = lz4_flex::compress(&text);
            for wanted in [text.len(), random.below(text.len() + 1)] {
                let mut decoded = vec![0xff; text.len()];
                let end = decode_start(&packed, &mut decoded, wanted).unwrap();
                assert!(end >= wanted && decoded[..end] == text[..end]);
            }
            assert_eq!(decode_start(&packed, &mut vec![0; text.len() + 1], text.len() + 1), None);
        }
    }
}
