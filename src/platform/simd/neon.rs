//! NEON, which every 64-bit Arm has. So none of these instructions can be missing, and only the
//! prefetch takes an address.
#![allow(clippy::undocumented_unsafe_blocks, reason = "the header has the one reason")]

use std::arch::aarch64::*;

use super::lanes::{Kernel, Lanes};

/// NEON cannot gather the bytes' top bits. So each byte that passes a test keeps its own bit of a
/// group of eight, and additions of neighbours put the groups together.
const BITS: [u8; 16] = [1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128];

#[inline(always)]
pub(crate) fn run<K: Kernel>(kernel: K) -> K::Output {
    kernel.run(Neon::load)
}

/// Asks for the cache line of `item` without waiting for it.
#[inline(always)]
pub(crate) fn prefetch<T>(item: *const T) {
    // SAFETY: a prefetch is a hint, and never faults whatever the address.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) item, options(nostack, readonly, preserves_flags));
    }
}

/// A bit for each of `bytes`, from the lowest, that is set if the byte is `wanted`.
#[inline(always)]
pub(crate) fn matches_in_sixteen(bytes: &[u8; 16], wanted: u8) -> u16 {
    unsafe {
        let passed = vceqq_u8(bytemuck::cast(*bytes), vdupq_n_u8(wanted));
        let bits = vandq_u8(passed, bytemuck::cast(BITS));
        u16::from_le_bytes([vaddv_u8(vget_low_u8(bits)), vaddv_u8(vget_high_u8(bits))])
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Neon([uint8x16_t; 4]);

impl Neon {
    #[inline(always)]
    pub fn load(block: &[u8; 64]) -> Self {
        Self(bytemuck::cast(*block))
    }

    /// A bit for each byte that `test` sets to all ones.
    #[inline(always)]
    fn gather(self, test: impl Fn(uint8x16_t) -> uint8x16_t) -> u64 {
        unsafe {
            let bits = |at: usize| vandq_u8(test(self.0[at]), bytemuck::cast(BITS));
            let fours = vpaddq_u8(vpaddq_u8(bits(0), bits(1)), vpaddq_u8(bits(2), bits(3)));
            vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vpaddq_u8(fours, fours)))
        }
    }
}

impl Lanes for Neon {
    #[inline(always)]
    fn within(self, low: u8, high: u8) -> u64 {
        self.gather(|it| unsafe { vcleq_u8(vsubq_u8(it, vdupq_n_u8(low)), vdupq_n_u8(high - low)) })
    }

    #[inline(always)]
    fn high(self) -> u64 {
        self.gather(|it| unsafe { vcgeq_u8(it, vdupq_n_u8(128)) })
    }

    #[inline(always)]
    fn equal(self, byte: u8) -> u64 {
        self.gather(|it| unsafe { vceqq_u8(it, vdupq_n_u8(byte)) })
    }

    #[inline(always)]
    fn greater_i32(self, bound: i32) -> u64 {
        self.gather(|it| unsafe {
            vreinterpretq_u8_u32(vcgtq_s32(vreinterpretq_s32_u8(it), vdupq_n_s32(bound)))
        })
    }

    #[inline(always)]
    fn control_or(self, [first, second]: [u8; 2]) -> u64 {
        self.gather(|it| unsafe {
            let either =
                vorrq_u8(vceqq_u8(it, vdupq_n_u8(first)), vceqq_u8(it, vdupq_n_u8(second)));
            vorrq_u8(either, vcltq_u8(it, vdupq_n_u8(b' ')))
        })
    }
}
