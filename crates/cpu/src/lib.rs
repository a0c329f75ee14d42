//! The CPU backend. The float work is written once over portable SIMD; a [`kernels::Kernel`] adds
//! the integer dot product that each family of CPUs does best.
//!
//! Every kernel gives the same bits up to the logits. A difference in the last place would round some 8-bit
//! activation the other way, and grow into another score. So sums have one order at every vector width
//! ([`math::Sums`]), and `mul_add`, which not every CPU fuses, takes only exact products. Only [`fold`] is
//! free of this, since nothing is quantized after it.

mod attention;
mod bidirectional;
mod fold;
mod kernels;
mod math;
mod matmul;
mod quantize;
mod tune;

use std::rc::Rc;

use fearless_simd::dispatch;
use twinlens_core::Result;
use twinlens_engine::backend::{Backend, Heads, Input, Logits, Partial, Row, Store};
use twinlens_engine::weights::matrix::Matrix;

use crate::attention::Cache;
use crate::kernels::AnyKernel;
use crate::math::Floats;
use crate::quantize::Quantized;

pub struct Cpu {
    kernel: Box<dyn AnyKernel>,
    /// One rotated row, or one tile of attention weights.
    scratch: Floats,
    is_tuned: bool,
}

impl Cpu {
    /// A backend for each kernel that this CPU can run, fastest first.
    pub fn all() -> Vec<Self> {
        kernels::available()
            .into_iter()
            .map(|kernel| Self { kernel, scratch: Floats::zeros(attention::SCRATCH), is_tuned: false })
            .collect()
    }
}

impl Backend for Cpu {
    type Floats = Floats;
    type Quantized = Quantized;
    type Matrix = Rc<Matrix>;
    type Cache = Cache;
    type Rows = Vec<Row>;

    /// More rows gain little, and a browser's workers must stay small.
    const MAX_ROWS: usize = if cfg!(target_arch = "wasm32") { 128 } else { 256 };

    async fn open(_: bool) -> Result<Self> {
        let cpu = Self::all().swap_remove(0);
        tune::warm_up(cpu.kernel.name());
        Ok(cpu)
    }

    fn tune(&mut self) {
        if !std::mem::replace(&mut self.is_tuned, true)
            && let Some(kernel) = tune::fastest_form(self.kernel.name())
        {
            self.kernel = kernel;
        }
    }

    fn kernel(&self) -> String {
        self.kernel.name().into()
    }

    fn choose_kernel(&mut self, name: &str) -> bool {
        let kernel = kernels::available().into_iter().find(|kernel| kernel.name() == name);
        kernel.map(|kernel| self.kernel = kernel).is_some()
    }

    fn floats(&mut self, len: usize) -> Floats {
        Floats::zeros(len)
    }

    fn quantized(&mut self, max_width: usize) -> Quantized {
        if self.scratch.len() < max_width {
            self.scratch = Floats::zeros(max_width);
        }
        self.kernel.quantized(Self::MAX_ROWS, max_width)
    }

    fn matrix(&mut self, matrix: &Rc<Matrix>) -> Rc<Matrix> {
        matrix.clone()
    }

    fn cache(&mut self, heads: Heads, first_key: &[f32], first_value: &[f32]) -> Cache {
        Cache::new(heads, first_key, first_value)
    }

    fn rows(&mut self, rows: &[Row]) -> Vec<Row> {
        rows.to_vec()
    }

    fn write(&mut self, values: &[f32], to: &mut Floats) {
        to[..values.len()].copy_from_slice(values);
    }

    fn copy(&mut self, from: &Floats, len: usize, to: &mut Floats, offset: usize) {
        to[offset..][..len].copy_from_slice(&from[..len]);
    }

    async fn read(&mut self, buffers: &[(&Floats, usize)]) -> Result<Vec<Vec<f32>>> {
        Ok(buffers.iter().map(|&(buffer, len)| buffer[..len].to_vec()).collect())
    }

    fn quantize(
        &mut self,
        input: Input,
        x: &Floats,
        n_rows: usize,
        width: usize,
        balance: &Floats,
        out: &mut Quantized,
    ) {
        (out.n_rows, out.width) = (n_rows, width);
        self.kernel.quantize(input, x, balance, &mut self.scratch[..width], out);
    }

    fn matmul(&mut self, a: &Quantized, w: &Rc<Matrix>, store: Store, out: &mut Floats) {
        self.kernel.matmul(a, w, store, out);
    }

    fn attend(
        &mut self,
        rows: &Vec<Row>,
        qkv: &mut Floats,
        rotations: &Floats,
        cache: &mut Cache,
        out: &mut Floats,
    ) {
        let weights = &mut self.scratch[..attention::SCRATCH];
        dispatch!(self.kernel.level(), simd => attention::attend(simd, rows, qkv, rotations, cache, weights, out));
    }

    fn fold(&mut self, rows: &Vec<Row>, logits: Logits<Floats>, slot: usize, out: &mut Floats) {
        let len = rows.len() * Partial::FLOATS;
        let out = bytemuck::cast_slice_mut(&mut out[slot * len..][..len]);
        dispatch!(self.kernel.level(), simd => fold::fold(simd, rows, &logits, out));
    }
}
