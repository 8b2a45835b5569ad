//! MinHash signatures, and the keys of their bands.
//!
//! Each row of a signature is the least of a text's shingles under a hash function of its own. Two
//! texts agree in a row with a chance that is their Jaccard similarity `s`, and so in one of `b`
//! bands of `r` rows with the chance `1 − (1 − sʳ)ᵇ`.

use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

use super::document::{Hash, shorten};
use super::options::Options;
use super::shingles::{Shingler, mix};
use crate::Result;
use crate::platform::simd;

/// The rows whose minima stay in vector registers through a batch of shingles.
const LANES: usize = 16;
const BATCH: usize = 256;

pub(super) struct MinHasher {
    shingler: Shingler,
    signature: Signature,
    seed: u64,
    bands: usize,
    rows: usize,
}

struct Signature {
    /// Row `i` hashes a shingle's two halves to `low * multipliers[i] + high`. That is as good as
    /// a random permutation, since the halves are random already.
    multipliers: Vec<[u32; LANES]>,
    minima: Vec<[u32; LANES]>,
    /// The shingles that the minima do not cover yet.
    batch: Vec<[u32; 2]>,
}

impl MinHasher {
    pub fn memory(options: &Options) -> usize {
        Shingler::memory(options.shingle) + 8 * (options.bands * options.rows + LANES + BATCH)
    }

    pub fn new(options: &Options, bytes: usize) -> Self {
        let &Options { shingle, bands, rows, seed, .. } = options;
        let seed = mix(!seed);
        let blocks = (bands * rows).div_ceil(LANES);
        let multiplier = |row: usize| mix(seed.wrapping_add(row as u64)) as u32 | 1;
        let block = |block| std::array::from_fn(|lane| multiplier(block * LANES + lane));
        let signature = Signature {
            multipliers: (0..blocks).map(block).collect(),
            minima: vec![[0; LANES]; blocks],
            batch: Vec::with_capacity(BATCH),
        };
        let shingler = Shingler::new(options.analysis(), shingle, bytes - Self::memory(options));
        Self { shingler, signature, seed, bands, rows }
    }

    /// Calls `each` with the keys of `text`. Texts that share any are duplicates.
    pub fn band_keys(
        &mut self,
        text: &[u8],
        mut each: impl FnMut(Hash) -> Result<()>,
    ) -> Result<()> {
        let Self { shingler, signature, seed, bands, rows } = self;
        signature.minima.fill([u32::MAX; LANES]);
        let window = shingler.slide(text, |window| {
            if let Some(shingle) = window.shingle() {
                signature.add(mix((shingle >> 64) as u64 ^ *seed));
            }
            Ok(())
        })?;
        match window.short_text() {
            _ if text.is_empty() => Ok(()),
            // Texts such as `?!` and `--` have no word to differ in, and yet they differ.
            _ if window.is_empty() => each(shorten(xxh3_128(text))),
            // Its one shingle is in no longer text, so one key does the work of all the bands.
            Some(words) => each(shorten(words)),
            None => {
                signature.end_batch();
                let mut keys =
                    (0..).zip(signature.minima.as_flattened().chunks(*rows).take(*bands));
                keys.try_for_each(|(band, rows)| {
                    each(shorten(xxh3_128_with_seed(bytemuck::cast_slice(rows), band)))
                })
            }
        }
    }
}

impl Signature {
    #[inline(always)]
    fn add(&mut self, shingle: u64) {
        self.batch.push([shingle as u32, (shingle >> 32) as u32]);
        if self.batch.len() == BATCH {
            self.end_batch();
        }
    }

    #[inline(never)]
    fn end_batch(&mut self) {
        let Self { multipliers, minima, batch } = self;
        simd::widest(
            #[inline(always)]
            || {
                for (stored, multipliers) in minima.iter_mut().zip(&*multipliers) {
                    let mut minima = *stored;
                    for &[low, high] in &*batch {
                        for lane in 0..LANES {
                            let hash = low.wrapping_mul(multipliers[lane]).wrapping_add(high);
                            minima[lane] = minima[lane].min(hash);
                        }
                    }
                    *stored = minima;
                }
            },
        );
        batch.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys(hasher: &mut MinHasher, words: impl Iterator<Item = String>) -> Vec<Hash> {
        let (text, mut keys) = (Vec::from_iter(words).join(" "), Vec::new());
        let keep = |key| {
            keys.push(key);
            Ok(())
        };
        hasher.band_keys(text.as_bytes(), keep).unwrap();
        keys
    }

    /// Two texts have `shingles` between them. They start alike, and each has an end of its own.
    #[test]
    fn the_share_of_matches_follows_the_formula_for_short_and_long_texts() {
        const PAIRS: usize = 400;
        for (bands, rows) in [(14, 8), (5, 3)] {
            let options = Options { bands, rows, seed: rows as u64, ..Options::default() };
            let mut hasher = MinHasher::new(&options, MinHasher::memory(&options));
            for shingles in [20usize, 300] {
                for percent in [30, 50, 60, 70, 80, 95] {
                    let shared = shingles * percent / 100;
                    let own = [(shingles - shared) / 2, (shingles - shared).div_ceil(2)];
                    let matches = (0..PAIRS).filter(|pair| {
                        let [a, b] = [0, 1].map(|side| {
                            let start = (0..shared + 4).map(|n| format!("p{pair}s{percent}w{n}"));
                            let end = (0..own[side]).map(|n| format!("p{pair}e{side}w{n}"));
                            keys(&mut hasher, start.chain(end))
                        });
                        a.iter().any(|key| b.contains(key))
                    });
                    let chance =
                        1.0 - (1.0 - (percent as f64 / 100.0).powi(rows as i32)).powi(bands as i32);
                    let (found, mean) = (matches.count() as f64, chance * PAIRS as f64);
                    let error = (mean * (1.0 - chance)).sqrt();
                    assert!(
                        (found - mean).abs() <= 3.5 * error + 1.0,
                        "{found} for {mean}: {shingles}, {percent}%"
                    );
                }
            }
        }
    }
}
