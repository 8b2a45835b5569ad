//! Without vector instructions.

use super::lanes::Lanes;

/// Eight bytes in each ordinary register.
#[derive(Clone, Copy)]
pub(crate) struct Words([u64; 8]);

const ONES: u64 = u64::from_le_bytes([1; 8]);
const TOPS: u64 = ONES << 7;

impl Words {
    #[inline(always)]
    pub fn load(block: &[u8; 64]) -> Self {
        let words = block.as_chunks().0;
        Self(std::array::from_fn(|i| u64::from_le_bytes(words[i])))
    }

    /// The top bit of every byte of `test(word)`.
    #[inline(always)]
    fn gather(self, test: impl Fn(u64) -> u64) -> u64 {
        // The product moves bit 8i + 7 to bit 56 + i, and no two of its terms collide.
        let gather = |word| (test(word) & TOPS).wrapping_mul(0x0002_0408_1020_4081) >> 56;
        self.0.iter().rev().fold(0, |bits, &word| bits << 8 | gather(word))
    }
}

/// Adding 128 - n to a byte's low seven bits sets its top bit if they are at least n.
#[inline(always)]
fn at_least(word: u64, n: u8) -> u64 {
    (word & !TOPS) + ONES * u64::from(128 - n)
}

impl Lanes for Words {
    #[inline(always)]
    fn within(self, low: u8, high: u8) -> u64 {
        self.gather(|word| at_least(word, low) & !at_least(word, high + 1) & !word)
    }

    #[inline(always)]
    fn high(self) -> u64 {
        self.gather(|word| word)
    }

    #[inline(always)]
    fn equal(self, byte: u8) -> u64 {
        self.gather(|word| {
            let difference = word ^ (ONES * u64::from(byte));
            !(at_least(difference, 1) | difference)
        })
    }

    #[inline(always)]
    fn greater_i32(self, bound: i32) -> u64 {
        let numbers: [i32; 16] = bytemuck::cast(self.0.map(u64::to_le_bytes));
        numbers.iter().rev().fold(0, |bits, &number| bits << 4 | (0xf * u64::from(number > bound)))
    }
}

/// What `x86` and `neon` have beside their blocks.
#[allow(dead_code, reason = "most targets have better")]
pub(super) mod plain {
    use super::super::lanes::Kernel;

    #[inline(always)]
    pub(crate) fn run<K: Kernel>(kernel: K) -> K::Output {
        kernel.run(super::Words::load)
    }

    #[inline(always)]
    pub(crate) fn matches_in_sixteen(bytes: &[u8; 16], wanted: u8) -> u16 {
        bytes.iter().rev().fold(0, |found, &byte| found << 1 | u16::from(byte == wanted))
    }

    #[inline(always)]
    pub(crate) fn prefetch<T>(_: *const T) {}
}
