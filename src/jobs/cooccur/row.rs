//! Adds up one row of the matrix.

use std::mem::take;

use crate::Result;
use crate::jobs::terms::ones;
use crate::memory::Array;
use crate::platform::prefetch;

/// A sum of weights, in units of [`Window::unit`](super::window::Window::unit).
pub(super) type Sum = u128;

/// The cache lines of this many columns are asked for before the first is used.
const BATCH: usize = 64;

/// A sum for every column. All rows take turns in the same memory.
///
/// Two levels of bitmap find the columns in use, in order and without a sort.
pub(super) struct Row {
    sums: Array<Sum>,
    /// Cells that are marked as used, but are not in `sums` yet.
    waiting: Vec<(u32, Sum)>,
    /// A bit for each column, and a bit for each word of those.
    used: Array<u64>,
    used_words: Array<u64>,
}

impl Row {
    pub const BYTES_PER_COLUMN: usize = size_of::<Sum>() + 1;

    pub fn new(columns: usize) -> Result<Self> {
        let (sums, used) = (Array::new(columns)?, Array::new(columns.div_ceil(64))?);
        let used_words = Array::new(columns.div_ceil(64 * 64))?;
        Ok(Self { sums, waiting: Vec::with_capacity(BATCH + 64), used, used_words })
    }

    /// Adds amounts to their columns.
    #[inline(always)]
    pub fn add(&mut self, cells: impl Iterator<Item = (u32, Sum)>) {
        cells.for_each(|cell| {
            let (column, word) = (cell.0 as usize, cell.0 as usize / 64);
            prefetch(self.sums.as_ptr().wrapping_add(column));
            self.used[word] |= 1 << (column % 64);
            self.used_words[word / 64] |= 1 << (word % 64);
            self.waiting.push(cell);
            if self.waiting.len() == BATCH {
                self.settle();
            }
        });
    }

    fn settle(&mut self) {
        let sums = &mut *self.sums;
        self.waiting.drain(..).for_each(|(column, amount)| sums[column as usize] += amount);
    }

    pub fn is_empty(&self) -> bool {
        self.used_words.iter().all(|&bits| bits == 0)
    }

    pub fn total(&mut self) -> Sum {
        self.settle();
        let below = |(at, bits): (usize, u64)| ones(bits).map(move |bit| 64 * at + bit);
        let words = self.used_words.iter().copied().enumerate().flat_map(below);
        words.flat_map(|word| below((word, self.used[word]))).map(|column| self.sums[column]).sum()
    }

    /// Hands out the columns in use and their sums, in order, and leaves the row empty.
    /// Each goes to `announce` a little earlier, which may prefetch what `each` will need.
    #[inline(always)]
    pub fn drain(
        &mut self,
        announce: impl Fn(u32),
        mut each: impl FnMut(u32, Sum) -> Result<()>,
    ) -> Result<()> {
        self.settle();
        let Self { sums, waiting, used, used_words } = self;
        for (at, words) in used_words.iter_mut().enumerate() {
            for word in ones(take(words)).map(|bit| 64 * at + bit) {
                for column in ones(take(&mut used[word])).map(|bit| 64 * word + bit) {
                    announce(column as u32);
                    waiting.push((column as u32, take(&mut sums[column])));
                }
                if waiting.len() >= BATCH {
                    waiting.drain(..).try_for_each(|(column, sum)| each(column, sum))?;
                }
            }
        }
        waiting.drain(..).try_for_each(|(column, sum)| each(column, sum))
    }
}

/// Appends a sum in seven bits a byte.
#[inline]
pub(super) fn push_sum(out: &mut Vec<u8>, mut sum: Sum) {
    while sum >= 0x80 {
        out.push(sum as u8 | 0x80);
        sum >>= 7;
    }
    out.push(sum as u8);
}

/// Takes what [`push_sum`] wrote off the front of `bytes`.
#[inline]
pub(super) fn take_sum(bytes: &mut &[u8]) -> Option<Sum> {
    let len = 1 + bytes.iter().position(|&byte| byte < 0x80)?;
    Some(bytes.split_off(..len)?.iter().rfold(0, |sum, &byte| sum << 7 | Sum::from(byte & 0x7F)))
}
