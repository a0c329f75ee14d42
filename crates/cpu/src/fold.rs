//! Reduces a slice of both models' logits to a few sums a row.

use fearless_simd::prelude::*;
use twinlens_engine::backend::{Logits, Partial, Row};

use crate::math::{Floats, exp, largest, load};

pub fn fold<S: Simd>(simd: S, rows: &[Row], logits: &Logits<Floats>, out: &mut [Partial]) {
    for (r, (row, out)) in rows.iter().zip(out).enumerate() {
        let [p, q] = [logits.observer, logits.performer].map(|all| &all[r * logits.width..][..logits.width]);
        let pick =
            |values: &[f32], id: u32| *values.get(id.wrapping_sub(logits.first_id) as usize).unwrap_or(&0.0);
        *out = Partial {
            p_target: pick(p, row.target),
            q_target: pick(q, row.target),
            q_input: pick(q, row.input),
            ..sums(simd, p, q, logits.targets[r * (logits.targets_width + 1)])
        };
    }
}

/// Not inlined, because a browser optimises a function only between calls.
#[inline(never)]
fn sums<S: Simd>(simd: S, p: &[f32], q: &[f32], target: f32) -> Partial {
    simd.vectorize(
        #[inline(always)]
        || {
            let lanes = S::f32s::LEN;
            let (p_max, q_max) = (largest(simd, p), largest(simd, q));
            let zero = S::f32s::splat(simd, 0.0);
            // Two loops, so that each fits in sixteen registers.
            let (mut q_sum, mut n_above) = (zero, zero);
            for (p, q) in p.chunks_exact(lanes).zip(q.chunks_exact(lanes)) {
                q_sum += exp::<S>(load(simd, q, 0) - q_max);
                n_above += load(simd, p, 0).simd_gt(target).select(S::f32s::splat(simd, 1.0), zero);
            }
            let [mut p_sum, mut pp, mut pq, mut pqq] = [zero; 4];
            for (p, q) in p.chunks_exact(lanes).zip(q.chunks_exact(lanes)) {
                let (p, q) = (load(simd, p, 0) - p_max, load(simd, q, 0) - q_max);
                let e = exp::<S>(p);
                p_sum += e;
                pp = e.mul_add(p, pp);
                pq += e * q;
                pqq = (e * q).mul_add(q, pqq);
            }
            Partial {
                p_max,
                q_max,
                p_sum: p_sum.reduce_sum(),
                q_sum: q_sum.reduce_sum(),
                pp: pp.reduce_sum(),
                pq: pq.reduce_sum(),
                pqq: pqq.reduce_sum(),
                n_above: n_above.reduce_sum(),
                ..Partial::default()
            }
        },
    )
}
