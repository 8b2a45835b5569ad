//! AVX-512 with VBMI2, which Intel has had since Ice Lake and AMD since Zen 4.
//!
//! A block is one register, and one instruction gathers the bytes that a mask selects. The older
//! processors, which slow their clocks for AVX-512, lack VBMI2 and so keep to AVX2.

use std::arch::x86_64::*;

use super::lanes::{Kernel, Lanes};

/// Runs `kernel` on these registers if the processor has them, and gives it to `otherwise` if not.
#[inline(always)]
pub(super) fn run_or<K: Kernel>(kernel: K, otherwise: impl FnOnce(K) -> K::Output) -> K::Output {
    #[target_feature(enable = "avx512bw,avx512vl,avx512vbmi2,bmi1,bmi2,popcnt")]
    fn with_avx512<K: Kernel>(kernel: K) -> K::Output {
        kernel.run(|block| Avx512(bytemuck::cast(*block)))
    }
    if is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("avx512vl")
        && is_x86_feature_detected!("avx512vbmi2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("popcnt")
    {
        // SAFETY: the processor has the six features.
        return unsafe { with_avx512(kernel) };
    }
    otherwise(kernel)
}

/// A value is proof that the processor has AVX-512: only [`run_or`] makes one.
#[derive(Clone, Copy)]
struct Avx512(__m512i);

// SAFETY, for each block below: a value of the type shows that the processor has these
// instructions, and none of them touches memory.
#[allow(clippy::undocumented_unsafe_blocks)]
impl Lanes for Avx512 {
    #[inline(always)]
    fn within(self, low: u8, high: u8) -> u64 {
        unsafe {
            let over_low = _mm512_sub_epi8(self.0, _mm512_set1_epi8(low as i8));
            _mm512_cmple_epu8_mask(over_low, _mm512_set1_epi8((high - low) as i8))
        }
    }

    #[inline(always)]
    fn high(self) -> u64 {
        unsafe { _mm512_movepi8_mask(self.0) }
    }

    #[inline(always)]
    fn equal(self, byte: u8) -> u64 {
        unsafe { _mm512_cmpeq_epi8_mask(self.0, _mm512_set1_epi8(byte as i8)) }
    }

    #[inline(always)]
    fn greater_i32(self, bound: i32) -> u64 {
        unsafe {
            let greater = _mm512_cmpgt_epi32_mask(self.0, _mm512_set1_epi32(bound));
            _mm512_movepi8_mask(_mm512_maskz_set1_epi32(greater, -1))
        }
    }

    #[cfg(feature = "jobs")]
    #[inline(always)]
    fn list_ones(self, bits: u64, first: u16, places: &mut [u16; 64]) {
        let all: [u8; 64] = std::array::from_fn(|place| place as u8);
        *places = bytemuck::cast(unsafe {
            let ones = _mm512_maskz_compress_epi8(bits, bytemuck::cast(all));
            let first = _mm512_set1_epi16(first as i16);
            [
                _mm512_add_epi16(_mm512_cvtepu8_epi16(_mm512_castsi512_si256(ones)), first),
                _mm512_add_epi16(_mm512_cvtepu8_epi16(_mm512_extracti64x4_epi64::<1>(ones)), first),
            ]
        });
    }

    #[inline(always)]
    fn compress(mut self, dropped: u64, replaced: [(u64, u8); 2]) -> Option<[u8; 64]> {
        for (mask, byte) in replaced {
            self.0 = unsafe { _mm512_mask_set1_epi8(self.0, mask, byte as i8) };
        }
        Some(bytemuck::cast(unsafe { _mm512_maskz_compress_epi8(!dropped, self.0) }))
    }
}
