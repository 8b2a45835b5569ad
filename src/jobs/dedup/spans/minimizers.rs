//! Cuts a text into *super-windows*: neighbouring windows that have the same minimizer.
//!
//! A *window* is any n consecutive bytes. Its *minimizer* is the one of its k-grams that has the least
//! hash, with k about n / 2 (Roberts and others, "Reducing storage requirements for biological sequence
//! comparison", 2004). The choice depends on the window's bytes alone, so equal windows have the same
//! minimizer at the same offset. It changes about every n / 4 bytes.
//!
//! Periodic text, such as a row of zeros, has the least hash many times in one window. The usual rule,
//! to take the leftmost, would then give a new minimizer at every period. Two rules avoid that:
//!
//! - Of the leftmost and the rightmost, a window takes the one that is further from its own edge. That
//!   one stays put while the window slides into or out of a periodic stretch.
//! - A window that equals the one a period before it is known to be a repeat, and needs no minimizer.

use std::ops::Range;

use super::gram_hashes::{LANES, PADDING, buffer_len, hash_grams};
use crate::platform::simd::{self, Kernel, Lanes};
use crate::sort::common_prefix;

/// The windows that are hashed at once: few enough for the processor's first cache.
const BLOCK: usize = 6 << 10;

/// Neighbouring windows of a text.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct SuperWindow {
    /// From the start of the first to the end of the last.
    pub bytes: Range<usize>,
    /// Where their minimizer starts, or `None` if each repeats an earlier window of a periodic stretch.
    pub minimizer: Option<usize>,
}

pub(super) struct Minimizers {
    n: usize,
    k: usize,
    hashes: Vec<i32>,
    /// Each window of the block at which the minimizer may change, and the new one.
    changes: Vec<[u32; 2]>,
}

/// In `changes`, the minimizer of periodic windows.
const PERIODIC: u32 = u32::MAX;

/// The bytes in a minimizer of a window of `n`.
pub(super) fn gram_len(n: usize) -> usize {
    n / 2 / LANES * LANES
}

impl Minimizers {
    pub fn memory(n: usize) -> usize {
        buffer_len(BLOCK.max(n) + n) * size_of::<i32>() + BLOCK.max(n) * size_of::<[u32; 2]>()
    }

    pub fn new(n: usize) -> Self {
        let block = BLOCK.max(n);
        let (hashes, changes) = (vec![0; buffer_len(block + n)], Vec::with_capacity(block));
        Self { n, k: gram_len(n), hashes, changes }
    }

    /// Calls `each` with the super-windows of `text`, in order. Every window is in exactly one.
    #[inline]
    pub fn for_each<E>(
        &mut self,
        text: &[u8],
        mut each: impl FnMut(SuperWindow) -> Result<(), E>,
    ) -> Result<(), E> {
        let (n, windows) = (self.n, (text.len() + 1).saturating_sub(self.n));
        // The first window and the minimizer of the super-window that is still growing.
        let mut open: Option<(usize, Option<usize>)> = None;
        let mut start = 0;
        while start < windows {
            let block = BLOCK.max(n).min(windows - start);
            let done = simd::run(Scan { minimizers: self, text, start, windows: block });
            for &[window, minimizer] in &self.changes {
                let window = start + window as usize;
                let minimizer = (minimizer != PERIODIC).then(|| start + minimizer as usize);
                if open.is_none_or(|(_, current)| current != minimizer)
                    && let Some((first, minimizer)) = open.replace((window, minimizer))
                {
                    each(SuperWindow { bytes: first..window - 1 + n, minimizer })?;
                }
            }
            start += done;
        }
        open.map_or(Ok(()), |(first, minimizer)| {
            each(SuperWindow { bytes: first..text.len(), minimizer })
        })
    }
}

/// Lists the changes among so many `windows` from `start` on.
struct Scan<'a> {
    minimizers: &'a mut Minimizers,
    text: &'a [u8],
    start: usize,
    windows: usize,
}

impl Kernel for Scan<'_> {
    /// How many windows have been dealt with, which is more if the block ends in a periodic stretch.
    type Output = usize;

    #[inline(always)]
    fn run<L: Lanes>(self, load: impl Fn(&[u8; 64]) -> L) -> usize {
        let Self {
            minimizers: &mut Minimizers { n, k, ref mut hashes, ref mut changes },
            text,
            start,
            windows,
        } = self;
        hash_grams(&text[start..][..windows - 1 + n], k, hashes);
        let block = Block { text, start, windows, n, grams: n - k + 1, hashes, load };
        changes.clear();
        let mut window = 0;
        while window < windows {
            window = block.follow_minimum(window, changes);
        }
        window
    }
}

/// Some windows of a text and the hashes of their k-grams. Both are numbered from `start`.
struct Block<'a, F> {
    text: &'a [u8],
    start: usize,
    windows: usize,
    n: usize,
    /// The k-grams in a window.
    grams: usize,
    hashes: &'a [i32],
    load: F,
}

impl<L: Lanes, F: Fn(&[u8; 64]) -> L> Block<'_, F> {
    /// Finds the least hash of `window`, and slides on until that has left and no lesser one has come.
    /// Returns the first window that it has not dealt with.
    #[inline(always)]
    fn follow_minimum(&self, mut window: usize, changes: &mut Vec<[u32; 2]>) -> usize {
        let Self { hashes, grams, .. } = *self;
        let mut least = minimum(&hashes[window..][..grams]);
        // The first and the last k-gram of the window that have the least hash.
        let mut left = self.first_at_most(window..window + grams, least);
        let (mut right, mut searched) = (left, left + 1);
        loop {
            // The next k-gram that ties or wins, if it comes before `left` leaves or the block ends.
            let last_window = left.min(self.windows - 1);
            let rival = self.first_at_most(searched..last_window + grams, least);
            searched = rival + 1;
            if rival < window + grams {
                right = rival;
                continue;
            }
            let next = rival + 1 - grams;
            self.choose(window..next, left, right, changes);
            window = next;

            if window == self.windows || (hashes[rival] > least && right < window) {
                return window;
            } else if hashes[rival] < least {
                (least, left, right) = (hashes[rival], rival, rival);
                continue;
            } else if left < window {
                left = self.first_at_most(window..searched, least);
            }
            if hashes[rival] == least {
                let period = rival - std::mem::replace(&mut right, rival);
                // Only a window with the least hash in its first period can be periodic throughout.
                let repeats = if left < window + period { self.repeats(window, period) } else { 0 };
                if repeats > 0 {
                    changes.push([window as u32, PERIODIC]);
                    return window + repeats;
                }
            }
        }
    }

    /// Gives each of `windows` the k-gram `left` or `right`, whichever is further from its own edge.
    #[inline(always)]
    fn choose(
        &self,
        windows: Range<usize>,
        left: usize,
        right: usize,
        changes: &mut Vec<[u32; 2]>,
    ) {
        if left == right {
            return changes.push([windows.start as u32, left as u32]);
        }
        // The first window for which `left - window < window + grams - 1 - right`.
        let switch = (left + right + 3).saturating_sub(self.grams) / 2;
        if windows.start < switch {
            changes.push([windows.start as u32, left as u32]);
        }
        if switch < windows.end {
            changes.push([switch.max(windows.start) as u32, right as u32]);
        }
    }

    /// How many windows from this one on equal the window that is `period` bytes earlier.
    fn repeats(&self, window: usize, period: usize) -> usize {
        let (text, at) = (self.text, self.start + window);
        let matched =
            at.checked_sub(period).map_or(0, |it| common_prefix(&text[it..], &text[at..]));
        (matched + 1).saturating_sub(self.n)
    }

    /// The first k-gram in `range` whose hash is at most `bound`, or else the end of the range.
    #[inline(always)]
    fn first_at_most(&self, range: Range<usize>, bound: i32) -> usize {
        let mut at = range.start;
        while at < range.end {
            let hashes: &[i32; PADDING] = self.hashes[at..].first_chunk().expect("it is padded");
            let [low, high] = bytemuck::cast_ref::<_, [[u8; 64]; 2]>(hashes);
            let greater = |block| u128::from((self.load)(block).greater_i32(bound));
            let passed = (greater(low) | greater(high) << 64).trailing_ones() as usize / 4;
            if passed < PADDING {
                return range.end.min(at + passed);
            }
            at += PADDING;
        }
        range.end
    }
}

/// The least of at least [`LANES`] hashes. The last few are covered by overlapping, not one by one.
#[inline(always)]
fn minimum(hashes: &[i32]) -> i32 {
    let least = |hashes: &[i32]| hashes.iter().fold(i32::MAX, |least, &hash| least.min(hash));
    least(hashes.as_chunks::<LANES>().0.as_flattened()).min(least(&hashes[hashes.len() - LANES..]))
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use super::*;

    fn super_windows(text: &[u8], n: usize) -> Vec<SuperWindow> {
        let mut all = Vec::new();
        let Ok(()) = Minimizers::new(n).for_each(text, |it| {
            all.push(it);
            Ok::<(), Infallible>(())
        });
        all
    }

    /// Noise, and periodic stretches of up to twice `n` bytes.
    fn text(n: usize, len: usize, mut seed: u64) -> Vec<u8> {
        let mut below = |bound: usize| {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (seed >> 33) as usize % bound
        };
        let mut text = Vec::new();
        while text.len() < len {
            let period = [1, 1, 2, 3, 7, n / 3, n][below(7)];
            let unit = Vec::from_iter((0..period).map(|_| below(200) as u8));
            text.extend(unit.iter().cycle().take(below(2 * n)));
        }
        text
    }

    #[test]
    fn a_minimizer_depends_on_its_window_alone() {
        for n in [16, 17, 31, 50, 100] {
            let (text, mut next) = (text(n, BLOCK + 2000, n as u64), 0);
            let mut alone = Minimizers::new(n);
            for SuperWindow { bytes, minimizer } in super_windows(&text, n) {
                assert_eq!(bytes.start, next);
                next = bytes.end + 1 - n;
                for at in bytes.start..next {
                    let window = &text[at..at + n];
                    let Some(minimizer) = minimizer else {
                        assert!(
                            (at.saturating_sub(n)..at).any(|it| text[it..].starts_with(window))
                        );
                        continue;
                    };
                    let Ok(()) = alone.for_each(window, |it| {
                        assert_eq!(it.minimizer, Some(minimizer - at), "{n} bytes at {at}");
                        Ok::<(), Infallible>(())
                    });
                }
            }
            assert_eq!(next + n - 1, text.len());
        }
    }

    /// Noise has four for each `n` bytes. The edge of a periodic stretch adds about log `n` more.
    #[test]
    fn periodic_text_has_at_most_three_times_the_minimizers_of_noise() {
        assert!(super_windows(&[b'a'; 100_000], 500).len() <= 3);
        for n in [100, 500, 8000] {
            let count = super_windows(&text(n, 200_000, 1), n).len();
            assert!(count < 200_000 / n * 12, "{count} at {n}");
        }
    }
}
