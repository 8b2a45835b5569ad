//! SSE2, which every x86-64 has, and AVX2, which most have.

use std::arch::x86_64::*;

use super::avx512;
use super::lanes::{Kernel, Lanes};

/// Runs `kernel` on the widest registers that this processor has.
#[inline(always)]
pub(crate) fn run<K: Kernel>(kernel: K) -> K::Output {
    if K::SUITS_AVX512 { avx512::run_or(kernel, run_narrow) } else { run_narrow(kernel) }
}

/// Runs `kernel` on AVX2, or else on SSE2.
#[inline(always)]
pub(super) fn run_narrow<K: Kernel>(kernel: K) -> K::Output {
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    fn with_avx2<K: Kernel>(kernel: K) -> K::Output {
        kernel.run(|block| Avx2(bytemuck::cast(*block)))
    }
    if is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("popcnt")
    {
        // SAFETY: the processor has the four features.
        return unsafe { with_avx2(kernel) };
    }
    kernel.run(Sse2::load)
}

/// Asks for the cache line of `item` without waiting for it.
#[inline(always)]
pub(crate) fn prefetch<T>(item: *const T) {
    // SAFETY: a prefetch is a hint, and never faults whatever the address.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(item.cast()) }
}

/// A bit for each of `bytes`, from the lowest, that is set if the byte is `wanted`.
#[inline(always)]
pub(crate) fn matches_in_sixteen(bytes: &[u8; 16], wanted: u8) -> u16 {
    // SAFETY: every x86-64 has SSE2.
    unsafe {
        _mm_movemask_epi8(_mm_cmpeq_epi8(bytemuck::cast(*bytes), _mm_set1_epi8(wanted as i8)))
            as u16
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Sse2([__m128i; 4]);

impl Sse2 {
    #[inline(always)]
    pub fn load(block: &[u8; 64]) -> Self {
        Self(bytemuck::cast(*block))
    }
}

/// A value is proof that the processor has AVX2: only [`run_narrow`] makes one.
#[derive(Clone, Copy)]
struct Avx2([__m256i; 2]);

/// The two differ only in the names of their instructions.
macro_rules! lanes {
    ($block:ident, $bytes:literal, $splat:ident, $add:ident, $or:ident, $equal:ident, $greater:ident,
     $top_bits:ident, $splat_i32:ident, $greater_i32:ident) => {
        // SAFETY, for each block below: a value of the type shows that the processor has these
        // instructions, and none of them touches memory.
        #[allow(clippy::undocumented_unsafe_blocks)]
        impl Lanes for $block {
            #[inline(always)]
            fn within(mut self, low: u8, high: u8) -> u64 {
                // Moving `low` to -128 lets one signed comparison test both ends.
                let (shift, limit) =
                    (128u8.wrapping_sub(low) as i8, i8::MIN + (high - low + 1) as i8);
                for bytes in &mut self.0 {
                    *bytes = unsafe { $greater($splat(limit), $add(*bytes, $splat(shift))) };
                }
                self.high()
            }

            #[inline(always)]
            fn high(self) -> u64 {
                let mut bits = 0;
                for bytes in self.0.into_iter().rev() {
                    bits = bits << $bytes | u64::from(unsafe { $top_bits(bytes) } as u32);
                }
                bits
            }

            #[inline(always)]
            fn equal(mut self, byte: u8) -> u64 {
                for bytes in &mut self.0 {
                    *bytes = unsafe { $equal(*bytes, $splat(byte as i8)) };
                }
                self.high()
            }

            #[inline(always)]
            fn greater_i32(mut self, bound: i32) -> u64 {
                for numbers in &mut self.0 {
                    *numbers = unsafe { $greater_i32(*numbers, $splat_i32(bound)) };
                }
                self.high()
            }

            #[inline(always)]
            fn control_or(mut self, [first, second]: [u8; 2]) -> u64 {
                for bytes in &mut self.0 {
                    *bytes = unsafe {
                        let control = $greater($splat(i8::MIN + 32), $add(*bytes, $splat(i8::MIN)));
                        let first = $equal(*bytes, $splat(first as i8));
                        $or($or(control, first), $equal(*bytes, $splat(second as i8)))
                    };
                }
                self.high()
            }
        }
    };
}

lanes! {
    Sse2, 16, _mm_set1_epi8, _mm_add_epi8, _mm_or_si128, _mm_cmpeq_epi8, _mm_cmpgt_epi8,
    _mm_movemask_epi8, _mm_set1_epi32, _mm_cmpgt_epi32
}
lanes! {
    Avx2, 32, _mm256_set1_epi8, _mm256_add_epi8, _mm256_or_si256, _mm256_cmpeq_epi8,
    _mm256_cmpgt_epi8, _mm256_movemask_epi8, _mm256_set1_epi32, _mm256_cmpgt_epi32
}
