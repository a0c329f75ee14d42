//! A matrix product on a backend, plain or precise.

use std::rc::Rc;

use twinlens_engine::backend::{Backend, Input, Store};

use crate::parts;

pub struct Linear<B: Backend> {
    pub width: usize,
    balance: B::Floats,
    matrix: B::Matrix,
    remainder: Option<B::Matrix>,
}

/// Quantized rows, which several matrices may read.
pub struct Operand<B: Backend> {
    rounded: B::Quantized,
    /// What rounding took from them, if `is_precise`.
    remainder: B::Quantized,
    is_precise: bool,
}

impl<B: Backend> Operand<B> {
    pub fn new(backend: &mut B, width: usize) -> Self {
        Self { rounded: backend.quantized(width), remainder: backend.quantized(width), is_precise: false }
    }

    /// Takes the rows of `x` as `linear` reads them.
    pub fn fill(&mut self, backend: &mut B, linear: &Linear<B>, precise: bool, x: &B::Floats, n_rows: usize) {
        self.is_precise = precise && linear.remainder.is_some();
        backend.quantize(Input::Plain, x, n_rows, linear.width, &linear.balance, &mut self.rounded);
        if self.is_precise {
            backend.quantize(Input::Remainder, x, n_rows, linear.width, &linear.balance, &mut self.remainder);
        }
    }
}

impl<B: Backend> Linear<B> {
    pub fn new(backend: &mut B, parts::Linear { balance, matrix, remainder }: parts::Linear) -> Self {
        Self {
            width: matrix.n_in,
            balance: backend.upload(&balance.0),
            matrix: backend.matrix(&Rc::new(matrix)),
            remainder: remainder.map(|matrix| backend.matrix(&Rc::new(matrix))),
        }
    }

    /// A precise product adds each operand's remainder times the other operand.
    pub fn apply(&self, backend: &mut B, x: &Operand<B>, store: Store, out: &mut B::Floats) {
        backend.matmul(&x.rounded, &self.matrix, store, out);
        if let Some(remainder) = self.remainder.as_ref().filter(|_| x.is_precise) {
            backend.matmul(&x.rounded, remainder, Store::Add, out);
            backend.matmul(&x.remainder, &self.matrix, Store::Add, out);
        }
    }
}
