//! The encoder's own calls. Its attention is the pair's, with every key in view.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use twinlens_engine::backend::bidirectional::{Bidirectional, GELU, GELU_MAX_SQUARE};
use twinlens_engine::backend::{HEAD, Heads};

use crate::Cpu;
use crate::attention::{Cache, QUERIES, SCRATCH, attend_tile};
use crate::math::{EXP_LIMIT, Floats, exp, load, store, sum};

/// Values that go through [`gelu`] in one call, since a browser optimises a function only between calls.
const GELU_RUN: usize = 4096;

pub struct Context {
    cache: Cache,
    n_heads: usize,
    n_keys: usize,
}

impl Bidirectional for Cpu {
    type Context = Context;

    fn context(&mut self, n_heads: usize) -> Context {
        Context { cache: Cache::new(Heads { n_query: n_heads, n_kv: n_heads }, &[], &[]), n_heads, n_keys: 0 }
    }

    fn layer_norm(&mut self, x: &mut Floats, n_rows: usize, width: usize, affine: &Floats, epsilon: f32) {
        for row in x[..n_rows * width].chunks_exact_mut(width) {
            dispatch!(self.kernel.level(), simd => layer_norm(simd, row, affine, epsilon));
        }
    }

    fn gelu(&mut self, x: &mut Floats, len: usize) {
        for run in x[..len].chunks_mut(GELU_RUN) {
            dispatch!(self.kernel.level(), simd => gelu(simd, run));
        }
    }

    fn keep(&mut self, qkv: &Floats, positions: Range<usize>, context: &mut Context) {
        let width = context.n_heads * HEAD;
        context.n_keys = positions.end;
        for (position, row) in positions.zip(qkv.chunks_exact(3 * width)) {
            context.cache.set(position, &row[width..2 * width], &row[2 * width..]);
        }
    }

    fn attend_all(&mut self, qkv: &Floats, n_rows: usize, context: &Context, out: &mut Floats) {
        let (width, weights) = (context.n_heads * HEAD, &mut self.scratch[..SCRATCH]);
        for head in 0..context.n_heads {
            for first in (0..n_rows).step_by(QUERIES) {
                // The last query fills an incomplete tile.
                let rows: [usize; QUERIES] = std::array::from_fn(|i| (first + i).min(n_rows - 1));
                let queries = rows.map(|r| &qkv[3 * r * width + head * HEAD..][..HEAD]);
                let (n_keys, starts) = ([context.n_keys; QUERIES], rows.map(|r| r * width + head * HEAD));
                let entries = context.cache.of_head(head);
                dispatch!(self.kernel.level(), simd => attend_tile(simd, queries, n_keys, entries, weights, out, starts));
            }
        }
    }
}

#[inline(never)]
fn layer_norm<S: Simd>(simd: S, row: &mut [f32], affine: &[f32], epsilon: f32) {
    simd.vectorize(
        #[inline(always)]
        || {
            let (width, lanes) = (row.len(), S::f32s::LEN);
            let mean = sum(
                simd,
                row,
                #[inline(always)]
                |x| x,
            ) / width as f32;
            let variance = sum(
                simd,
                row,
                #[inline(always)]
                |x| (x - mean) * (x - mean),
            ) / width as f32;
            let gain = 1.0 / (variance + epsilon).sqrt();
            let (factors, summands) = affine.split_at(width);
            let affine = factors.chunks_exact(lanes).zip(summands.chunks_exact(lanes));
            for (x, (factor, summand)) in row.chunks_exact_mut(lanes).zip(affine) {
                let normed = (load(simd, x, 0) - mean) * gain;
                store::<S>(normed * load(simd, factor, 0) + load(simd, summand, 0), x, 0);
            }
        },
    );
}

#[inline(never)]
fn gelu<S: Simd>(simd: S, values: &mut [f32]) {
    simd.vectorize(
        #[inline(always)]
        || {
            for vector in values.chunks_exact_mut(S::f32s::LEN) {
                let x = load(simd, vector, 0);
                let minus_square = (-x * x).max(-GELU_MAX_SQUARE);
                let slope = (minus_square * GELU[2] - GELU[1]) * minus_square + GELU[0];
                let falling = exp::<S>(-(x * slope).max(-EXP_LIMIT));
                store::<S>(x / (falling + 1.0), vector, 0);
            }
        },
    );
}
