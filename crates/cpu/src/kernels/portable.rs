//! Sixteen-bit multiplies, which every SIMD unit has: plain WebAssembly, SSE2 and older ARM.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::{AnyKernel, Kernel};

#[derive(Clone, Copy)]
struct Portable<S>(S);

pub fn baseline() -> Box<dyn AnyKernel> {
    dispatch!(Level::baseline(), simd => Box::new(Portable(simd)) as Box<dyn AnyKernel>)
}

impl<S: Simd> Kernel for Portable<S> {
    type Simd = S;

    const NAME: &str = if cfg!(target_arch = "wasm32") { "wasm-simd" } else { "portable" };
    const ROWS: usize = 4;
    const VECTORS: usize = 2;
    const NARROW: bool = true;
    const UNPACKED: bool = true;

    #[inline(always)]
    fn simd(self) -> S {
        self.0
    }

    #[inline(always)]
    fn dot(self, sums: S::i32s, words: [i32; 2], weights: S::u8s) -> S::i32s {
        let weights: S::u16s = weights.bitcast();
        let even: S::u16s = S::i32s::splat(self.0, words[0]).bitcast();
        let odd: S::u16s = S::i32s::splat(self.0, words[1]).bitcast();
        (sums.bitcast::<S::u16s>() + (weights & 0xff) * even + (weights >> 8) * odd).bitcast()
    }
}
