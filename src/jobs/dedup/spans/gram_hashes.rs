//! A 32-bit hash of the k-gram at every position of a text, eight positions at a time.
//!
//! A rolling hash cannot be vectorized as it stands, since each position waits for the one before.
//! This one rolls in steps of eight bytes, so eight neighbouring positions are independent lanes.
//! With `word[i]` a hash of the eight bytes at `i`, and `k` a multiple of eight:
//!
//! ```text
//! prefix[i + 8] = prefix[i] · BASE + word[i]
//! hash[i]       = prefix[i + k] − prefix[i] · BASE^(k / 8)
//! ```
//!
//! The hashes only choose which k-grams are sampled. A collision costs time, and changes no result.

use std::array::from_fn;

pub(super) const LANES: usize = 8;

/// How many items past the last hash may be read. Their values mean nothing.
pub(super) const PADDING: usize = 32;

/// Odd numbers with no pattern: from the fractions of the square roots of the first primes.
const WEIGHTS: [i32; 5] = [0x6a09_e667, 0x3b67_ae85, 0x3c6e_f373, 0x254f_f53b, 0x510e_527f];
const BASE: i32 = 0x1b05_688d;

/// The items that [`hash_grams`] needs for a text of `len` bytes.
pub(super) fn buffer_len(len: usize) -> usize {
    len + 2 * LANES + PADDING
}

/// Makes `hashes[i]` the hash of `text[i..i + k]`, for each such k-gram.
#[inline(always)]
pub(super) fn hash_grams(text: &[u8], k: usize, hashes: &mut [i32]) {
    // The three passes work in place. First the four bytes at each position.
    let quads = text.len() - 3;
    let bytes: [&[u8]; 4] = from_fn(|nth| &text[nth..][..quads]);
    for (at, quad) in hashes[..quads].iter_mut().enumerate() {
        let weighted = |nth: usize| i32::from(bytes[nth][at]).wrapping_mul(WEIGHTS[nth]);
        *quad = (0..4).map(weighted).fold(0, i32::wrapping_add);
    }

    let mut prefix = [0i32; LANES];
    for at in (0..text.len() / LANES + 1).map(|nth| nth * LANES) {
        let quads: &mut [i32; LANES + 4] = hashes[at..].first_chunk_mut().expect("it is padded");
        let word: [i32; LANES] =
            from_fn(|lane| quads[lane].wrapping_mul(WEIGHTS[4]).wrapping_add(quads[lane + 4]));
        quads[..LANES].copy_from_slice(&prefix);
        prefix = from_fn(|lane| prefix[lane].wrapping_mul(BASE).wrapping_add(word[lane]));
    }

    let weight = BASE.wrapping_pow((k / LANES) as u32);
    for at in (0..(text.len() - k) / LANES + 1).map(|nth| nth * LANES) {
        let after: [i32; LANES] = *hashes[at + k..].first_chunk().expect("it is padded");
        let before: &mut [i32; LANES] = hashes[at..].first_chunk_mut().expect("it is padded");
        *before = from_fn(|lane| after[lane].wrapping_sub(before[lane].wrapping_mul(weight)));
    }
}
