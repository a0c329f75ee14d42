//! The integer dot products, a file for each family of CPUs. All give the same exact sums.

#[cfg(target_arch = "aarch64")]
mod arm;
mod portable;
#[cfg(all(target_arch = "wasm32", target_feature = "relaxed-simd"))]
mod wasm;
#[cfg(target_arch = "x86_64")]
mod x86;

use fearless_simd::{Level, Simd};
use twinlens_engine::backend::{Input, Store};
use twinlens_engine::weights::matrix::Matrix;

use crate::quantize::Quantized;

pub type Ints<K> = <<K as Kernel>::Simd as Simd>::i32s;
pub type Bytes<K> = <<K as Kernel>::Simd as Simd>::u8s;

/// A value of such a type proves that the CPU has the instructions.
pub trait Kernel: Copy + 'static {
    type Simd: Simd;

    /// Kernels with one name are forms of it: they read the same activations, and give the same bits.
    const NAME: &str;
    /// The rows and vectors of columns whose sums stay in registers; at most 6 and 4.
    const ROWS: usize;
    const VECTORS: usize;
    /// Whether a lane holds two 16-bit sums, one for each run of a block, rather than one of 32 bits.
    const NARROW: bool;
    /// Whether activations are stored in 16 bits: a step's channels 0 and 2 in one word, and 1 and 3
    /// in the word 16 further on.
    const UNPACKED: bool = false;

    fn simd(self) -> Self::Simd;

    /// Runs `work`, which must be inlined, with the kernel's instructions enabled.
    #[inline(always)]
    fn vectorize(self, work: impl FnOnce()) {
        self.simd().vectorize(work);
    }

    /// Adds to each lane the products of its four weights with the four activations in `words[0]`,
    /// or in both words if they are unpacked.
    fn dot(self, sums: Ints<Self>, words: [i32; 2], weights: Bytes<Self>) -> Ints<Self>;

    /// Adds the two 16-bit halves of each lane. Only narrow kernels use it.
    #[inline(always)]
    fn widen(self, sums: Ints<Self>) -> Ints<Self> {
        (sums >> 16) + ((sums << 16) >> 16)
    }
}

/// A [`Kernel`] chosen at run time.
pub trait AnyKernel {
    fn name(&self) -> &'static str;
    fn level(&self) -> Level;
    fn quantized(&self, max_rows: usize, max_width: usize) -> Quantized;
    fn quantize(&self, input: Input, x: &[f32], balance: &[f32], scratch: &mut [f32], out: &mut Quantized);
    fn matmul(&self, a: &Quantized, w: &Matrix, store: Store, out: &mut [f32]);
}

impl<K: Kernel> AnyKernel for K {
    fn name(&self) -> &'static str {
        K::NAME
    }

    fn level(&self) -> Level {
        self.simd().level()
    }

    fn quantized(&self, max_rows: usize, max_width: usize) -> Quantized {
        Quantized::new::<K>(max_rows, max_width)
    }

    fn quantize(&self, input: Input, x: &[f32], balance: &[f32], scratch: &mut [f32], out: &mut Quantized) {
        crate::quantize::quantize(*self, input, x, balance, scratch, out);
    }

    fn matmul(&self, a: &Quantized, w: &Matrix, store: Store, out: &mut [f32]) {
        crate::matmul::matmul(*self, a, w, store, out);
    }
}

/// The kernels that this CPU can run, fastest first.
pub fn available() -> Vec<Box<dyn AnyKernel>> {
    let mut kernels = Vec::new();
    #[cfg(target_arch = "x86_64")]
    kernels.extend(x86::available(Level::new()));
    #[cfg(target_arch = "aarch64")]
    kernels.extend(arm::available(Level::new()));
    #[cfg(all(target_arch = "wasm32", target_feature = "relaxed-simd"))]
    kernels.extend(wasm::available(Level::new()));
    kernels.extend([portable::baseline()]);
    kernels
}
