//! Vector instructions, behind one interface for all processors.
//!
//! A loop is written once, against [`Lanes`]. [`Block`] is what every processor of the target has:
//! SSE2 on x86-64, NEON on 64-bit Arm, and ordinary registers elsewhere. [`run`] and [`widest`] also
//! compile a loop for AVX2, and [`run`] for AVX-512 too. They choose among those when the loop runs.

#[cfg(all(target_arch = "x86_64", not(feature = "portable")))]
mod avx512;
#[cfg(feature = "jobs")]
mod bits;
mod lanes;
#[cfg(all(target_arch = "aarch64", target_endian = "little", not(feature = "portable")))]
mod neon;
#[cfg(test)]
mod tests;
mod words;
#[cfg(all(target_arch = "x86_64", not(feature = "portable")))]
mod x86;

#[cfg(feature = "jobs")]
pub(crate) use bits::{MAX_UNPACKED_WIDTH, ONES, nth_one, ones, unpack_bits};
pub(crate) use lanes::{Kernel, Lanes};
#[cfg(all(target_arch = "aarch64", target_endian = "little", not(feature = "portable")))]
pub(crate) use neon::{Neon as Block, matches_in_sixteen, prefetch, run};
pub(crate) use words::Words;
#[cfg(any(
    not(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little"))),
    feature = "portable"
))]
pub(crate) use words::{
    Words as Block,
    plain::{matches_in_sixteen, prefetch, run},
};
#[cfg(all(target_arch = "x86_64", not(feature = "portable")))]
pub(crate) use x86::{Sse2 as Block, matches_in_sixteen, prefetch, run};

/// A bit for each byte of `block`, from the lowest, that is set if the byte is `wanted`.
#[inline(always)]
pub(crate) fn matches(block: &[u8; 64], wanted: u8) -> u64 {
    Block::load(block).equal(wanted)
}

/// Runs plain code that the compiler vectorizes, with AVX2 if this processor has it.
/// `work`, and all that it calls, must be `#[inline(always)]`.
#[inline(always)]
pub(crate) fn widest<T>(work: impl FnOnce() -> T) -> T {
    struct Plain<F>(F);

    impl<T, F: FnOnce() -> T> Kernel for Plain<F> {
        type Output = T;
        const SUITS_AVX512: bool = false;

        #[inline(always)]
        fn run<L: Lanes>(self, _: impl Fn(&[u8; 64]) -> L) -> T {
            self.0()
        }
    }
    run(Plain(work))
}
