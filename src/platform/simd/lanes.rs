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
}

/// A loop over blocks, for any kind of register.
pub(crate) trait Kernel {
    type Output;

    /// It must be `#[inline(always)]`, to be compiled with its caller's instructions.
    fn run<L: Lanes>(self, load: impl Fn(&[u8; 64]) -> L) -> Self::Output;
}
