//! Tests on 64 bytes at once, each giving one bit for each byte, from the lowest.

/// A block of 64 bytes in registers.
pub(crate) trait Lanes: Copy {
    /// The bytes in `low..=high`, which must be ASCII, and not all of it.
    fn within(self, low: u8, high: u8) -> u64;

    /// The bytes that are not ASCII.
    fn high(self) -> u64;

    fn equal(self, byte: u8) -> u64;

    /// Takes the block as sixteen `i32`, and gives the four bytes of each that is greater than `bound`.
    #[cfg_attr(not(feature = "jobs"), allow(dead_code))]
    fn greater_i32(self, bound: i32) -> u64;

    /// The bytes that are one of `bytes`, or an ASCII control character below the space.
    #[inline(always)]
    fn control_or(self, bytes: [u8; 2]) -> u64 {
        self.within(0, 0x1f) | self.equal(bytes[0]) | self.equal(bytes[1])
    }

    /// Writes the places of the ones of `bits`, counted from `first`. What follows them has no meaning.
    #[cfg(feature = "jobs")]
    #[inline(always)]
    fn list_ones(self, bits: u64, first: u16, places: &mut [u16; 64]) {
        // Each eight bits write eight places, and the next eight overwrite those that are spare.
        let (mut found, mut first) = (0, [first; 8]);
        for byte in bits.to_le_bytes() {
            let ones = &super::bits::ONES[usize::from(byte)];
            let eight: [u16; 8] = std::array::from_fn(|at| ones[at] + first[at]);
            places[found..found + 8].copy_from_slice(&eight);
            found += byte.count_ones() as usize;
            first = first.map(|first| first + 8);
        }
    }

    /// The block without its `dropped` bytes, and with the bytes of each mask of `replaced` set to the
    /// byte beside it. `None` if the processor has no instruction for that.
    #[cfg_attr(not(feature = "jobs"), allow(dead_code))]
    #[inline(always)]
    fn compress(self, _dropped: u64, _replaced: [(u64, u8); 2]) -> Option<[u8; 64]> {
        None
    }
}

/// A loop over blocks, for any kind of register.
pub(crate) trait Kernel {
    type Output;

    /// Whether it may run on AVX-512. Plain loops over short slices are slower in such wide steps.
    #[allow(dead_code, reason = "only x86-64 has a choice")]
    const SUITS_AVX512: bool = true;

    /// It must be `#[inline(always)]`, to be compiled with its caller's instructions.
    fn run<L: Lanes>(self, load: impl Fn(&[u8; 64]) -> L) -> Self::Output;
}
