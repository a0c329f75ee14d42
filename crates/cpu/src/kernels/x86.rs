//! x86: VNNI in both widths, and AVX2.

use std::arch::x86_64::*;

use fearless_simd::prelude::*;
use fearless_simd::{Avx2, Avx512, Level};

use super::{AnyKernel, Bytes, Ints, Kernel};

pub fn available(level: Level) -> Vec<Box<dyn AnyKernel>> {
    let mut kernels: Vec<Box<dyn AnyKernel>> = Vec::new();
    if let Some(simd) = level.as_avx512() {
        kernels.push(Box::new(Vnni512(simd)));
    }
    if let Some(simd) = level.as_avx2() {
        if is_x86_feature_detected!("avxvnni") {
            kernels.push(Box::new(Vnni256(simd)));
        }
        kernels.push(Box::new(Narrow256(simd)));
    }
    kernels
}

#[derive(Clone, Copy)]
struct Vnni512(Avx512);

impl Kernel for Vnni512 {
    type Simd = Avx512;

    const NAME: &str = "avx512-vnni";
    const ROWS: usize = 6;
    const VECTORS: usize = 4;
    const NARROW: bool = false;

    #[inline(always)]
    fn simd(self) -> Avx512 {
        self.0
    }

    #[inline(always)]
    fn dot(self, sums: Ints<Self>, words: [i32; 2], weights: Bytes<Self>) -> Ints<Self> {
        // SAFETY: the `Avx512` token stands for Ice Lake's instructions, which include VNNI.
        unsafe { _mm512_dpbusd_epi32(sums.into(), weights.into(), _mm512_set1_epi32(words[0])) }
            .simd_into(self.0)
    }
}

#[derive(Clone, Copy)]
struct Vnni256(Avx2);

impl Kernel for Vnni256 {
    type Simd = Avx2;

    const NAME: &str = "avx-vnni";
    const ROWS: usize = 6;
    const VECTORS: usize = 2;
    const NARROW: bool = false;

    #[inline(always)]
    fn simd(self) -> Avx2 {
        self.0
    }

    #[inline(always)]
    fn vectorize(self, work: impl FnOnce()) {
        #[target_feature(enable = "avx2,avxvnni,bmi1,bmi2,cmpxchg16b,f16c,fma,fxsr,lzcnt,movbe,popcnt,xsave")]
        fn enabled(work: impl FnOnce()) {
            work();
        }
        // SAFETY: `available` saw AVX-VNNI, and the `Avx2` token stands for the rest.
        unsafe { enabled(work) }
    }

    #[inline(always)]
    fn dot(self, sums: Ints<Self>, words: [i32; 2], weights: Bytes<Self>) -> Ints<Self> {
        // SAFETY: as in `vectorize`.
        unsafe { _mm256_dpbusd_avx_epi32(sums.into(), weights.into(), _mm256_set1_epi32(words[0])) }
            .simd_into(self.0)
    }
}

#[derive(Clone, Copy)]
struct Narrow256(Avx2);

impl Kernel for Narrow256 {
    type Simd = Avx2;

    const NAME: &str = "avx2";
    const ROWS: usize = 5;
    const VECTORS: usize = 2;
    const NARROW: bool = true;

    #[inline(always)]
    fn simd(self) -> Avx2 {
        self.0
    }

    #[inline(always)]
    fn dot(self, sums: Ints<Self>, words: [i32; 2], weights: Bytes<Self>) -> Ints<Self> {
        // SAFETY: the token proves AVX2.
        unsafe {
            _mm256_add_epi16(sums.into(), _mm256_maddubs_epi16(weights.into(), _mm256_set1_epi32(words[0])))
        }
        .simd_into(self.0)
    }

    #[inline(always)]
    fn widen(self, sums: Ints<Self>) -> Ints<Self> {
        // SAFETY: the token proves AVX2.
        unsafe { _mm256_madd_epi16(sums.into(), _mm256_set1_epi16(1)) }.simd_into(self.0)
    }
}
