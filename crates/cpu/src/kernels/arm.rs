//! ARM: NEON's dot product.

use std::arch::aarch64::{int32x4_t, uint8x16_t, vdupq_n_s32};
use std::arch::{asm, is_aarch64_feature_detected};

use fearless_simd::prelude::*;
use fearless_simd::{Level, Neon};

use super::{AnyKernel, Bytes, Ints, Kernel};

pub fn available(level: Level) -> Option<Box<dyn AnyKernel>> {
    let simd = level.as_neon().filter(|_| is_aarch64_feature_detected!("dotprod"))?;
    Some(Box::new(Dot(simd)))
}

#[derive(Clone, Copy)]
struct Dot(Neon);

/// Assembly, because the intrinsic is not stable.
#[inline]
#[target_feature(enable = "neon,dotprod")]
fn sdot(mut sums: int32x4_t, word: i32, weights: uint8x16_t) -> int32x4_t {
    // SAFETY: it reads and writes only the three registers.
    unsafe {
        asm!(
            "sdot {0:v}.4s, {1:v}.16b, {2:v}.16b",
            inout(vreg) sums, in(vreg) vdupq_n_s32(word), in(vreg) weights,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    sums
}

impl Kernel for Dot {
    type Simd = Neon;

    const NAME: &str = "neon-dot";
    const ROWS: usize = 5;
    const VECTORS: usize = 4;
    const NARROW: bool = false;

    #[inline(always)]
    fn simd(self) -> Neon {
        self.0
    }

    #[inline(always)]
    fn vectorize(self, work: impl FnOnce()) {
        #[target_feature(enable = "neon,dotprod")]
        fn enabled(work: impl FnOnce()) {
            work();
        }
        // SAFETY: `available` saw both features.
        unsafe { enabled(work) }
    }

    #[inline(always)]
    fn dot(self, sums: Ints<Self>, words: [i32; 2], weights: Bytes<Self>) -> Ints<Self> {
        // SAFETY: as in `vectorize`. Weights are below 128, so they read the same as signed bytes.
        unsafe { sdot(sums.into(), words[0], weights.into()) }.simd_into(self.0)
    }
}
