//! Causal attention, four queries at a time.

use fearless_simd::prelude::*;
use twinlens_engine::backend::{HEAD, Heads, MAX_WINDOW, Row};

use crate::math::{Floats, N_SUMS, Sums, exp, largest, load, store};

pub const QUERIES: usize = 4;
/// Positions whose keys are stored together: two of the widest vectors.
const GROUP: usize = 32;
/// Floats for the weights of one tile of queries.
pub const SCRATCH: usize = QUERIES * MAX_WINDOW;

/// Queries, keys, weights and values are rounded to 12 significant bits. Their products are then exact, so
/// [`product`] gives the same bits whether or not the CPU fuses a multiply-add.
const KEPT_BITS: u32 = !0xfff;
const HALF_STEP: u32 = 0x800;

#[inline(always)]
fn shorten(x: f32) -> f32 {
    f32::from_bits(x.to_bits().wrapping_add(HALF_STEP) & KEPT_BITS)
}

pub struct Cache {
    heads: Heads,
    /// [kv head][group][channel][position in the group].
    keys: Floats,
    /// [kv head][position][channel].
    values: Floats,
}

impl Cache {
    pub fn new(heads: Heads, first_key: &[f32], first_value: &[f32]) -> Self {
        let len = heads.n_kv * MAX_WINDOW * HEAD;
        let mut cache = Self { heads, keys: Floats::zeros(len), values: Floats::zeros(len) };
        cache.set(0, first_key, first_value);
        cache
    }

    /// Its keys and its values.
    #[inline(always)]
    pub fn of_head(&self, kv_head: usize) -> [&[f32]; 2] {
        [&self.keys, &self.values].map(|all| &all[kv_head * MAX_WINDOW * HEAD..][..MAX_WINDOW * HEAD])
    }

    #[inline(always)]
    pub fn set(&mut self, position: usize, keys: &[f32], values: &[f32]) {
        for (head, (key, value)) in
            keys.as_chunks::<HEAD>().0.iter().zip(values.as_chunks::<HEAD>().0).enumerate()
        {
            let group =
                &mut self.keys[(head * MAX_WINDOW + position / GROUP * GROUP) * HEAD..][..GROUP * HEAD];
            for (channel, key) in group.as_chunks_mut::<GROUP>().0.iter_mut().zip(key) {
                channel[position % GROUP] = shorten(*key);
            }
            self.values[(head * MAX_WINDOW + position) * HEAD..][..HEAD].copy_from_slice(&value.map(shorten));
        }
    }
}

pub fn attend<S: Simd>(
    simd: S,
    rows: &[Row],
    qkv: &mut [f32],
    rotations: &[f32],
    cache: &mut Cache,
    weights: &mut [f32],
    out: &mut [f32],
) {
    let Heads { n_query, n_kv } = cache.heads;
    let (width, n_sharing) = (cache.heads.qkv_width(), n_query / n_kv);
    let mut first_row = 0;
    for window in rows.chunk_by(|_, next| next.position > 0) {
        for (row, qkv) in window.iter().zip(qkv[first_row * width..].chunks_exact_mut(width)) {
            take_in(simd, row.position as usize, qkv, rotations, cache);
        }
        let n_queries = window.len() * n_sharing;
        for kv_head in 0..n_kv {
            for first in (0..n_queries).step_by(QUERIES) {
                // The last query fills an incomplete tile.
                let places: [(usize, usize); QUERIES] = std::array::from_fn(|i| {
                    let query = (first + i).min(n_queries - 1);
                    (first_row + query / n_sharing, kv_head * n_sharing + query % n_sharing)
                });
                let queries = places.map(|(r, head)| &qkv[r * width + head * HEAD..][..HEAD]);
                let n_keys = places.map(|(r, _)| rows[r].position as usize + 1);
                let starts = places.map(|(r, head)| (r * n_query + head) * HEAD);
                attend_tile(simd, queries, n_keys, cache.of_head(kv_head), weights, out, starts);
            }
        }
        first_row += window.len();
    }
}

/// Rotates a row's queries and keys, and caches its keys and values.
#[inline(never)]
fn take_in<S: Simd>(simd: S, position: usize, qkv: &mut [f32], rotations: &[f32], cache: &mut Cache) {
    simd.vectorize(
        #[inline(always)]
        || {
            let Heads { n_query, n_kv } = cache.heads;
            let rotation = &rotations[position * HEAD..][..HEAD];
            let half = HEAD / 2 / S::f32s::LEN;
            for head in &mut qkv.as_chunks_mut::<HEAD>().0[..n_query + n_kv] {
                for i in 0..half {
                    let (cos, sin) = (load(simd, rotation, i), load(simd, rotation, i + half));
                    let (x, y) = (load(simd, head, i), load(simd, head, i + half));
                    store::<S>(x * cos - y * sin, head, i);
                    store::<S>(y * cos + x * sin, head, i + half);
                }
            }
            if position > 0 {
                let (keys, values) = qkv[n_query * HEAD..].split_at(n_kv * HEAD);
                cache.set(position, keys, values);
            }
        },
    );
}

/// Attends with one tile of queries, the last of which sees the most keys. Not inlined, because a
/// browser optimises a function only between calls.
#[inline(never)]
pub fn attend_tile<S: Simd>(
    simd: S,
    queries: [&[f32]; QUERIES],
    n_keys: [usize; QUERIES],
    [keys, values]: [&[f32]; 2],
    weights: &mut [f32],
    out: &mut [f32],
    starts: [usize; QUERIES],
) {
    simd.vectorize(
        #[inline(always)]
        || {
            let span = 2 * S::f32s::LEN;
            let n_seen = n_keys[QUERIES - 1];
            let weights = &mut weights.as_chunks_mut::<MAX_WINDOW>().0[..QUERIES];
            let mut shortened = [[0.0; HEAD]; QUERIES];
            for (short, query) in shortened.iter_mut().zip(queries) {
                short.iter_mut().zip(&query[..HEAD]).for_each(|(short, &x)| *short = shorten(x));
            }
            let queries = [&shortened[0][..], &shortened[1][..], &shortened[2][..], &shortened[3][..]];
            for first in (0..n_seen).step_by(span) {
                let group = keys[first / GROUP * GROUP * HEAD..][..GROUP * HEAD].as_chunks::<GROUP>().0;
                let scores = product(simd, queries, group, first % GROUP);
                for (scores, weights) in scores.iter().zip(&mut *weights) {
                    store::<S>(scores[0], &mut weights[first..], 0);
                    store::<S>(scores[1], &mut weights[first..], 1);
                }
            }

            let mut inverse_sums = [0.0; QUERIES];
            for ((weights, n_keys), inverse_sum) in weights.iter_mut().zip(n_keys).zip(&mut inverse_sums) {
                *inverse_sum = 1.0
                    / exponentiate(simd, &mut weights[..n_seen.next_multiple_of(span.max(N_SUMS))], n_keys);
            }

            let weights = [&weights[0][..], &weights[1][..], &weights[2][..], &weights[3][..]];
            for first in (0..HEAD).step_by(span) {
                let sums = product(simd, weights, &values.as_chunks::<HEAD>().0[..n_seen], first);
                for ((sums, start), inverse_sum) in sums.iter().zip(starts).zip(inverse_sums) {
                    store::<S>(sums[0] * inverse_sum, &mut out[start + first..], 0);
                    store::<S>(sums[1] * inverse_sum, &mut out[start + first..], 1);
                }
            }
        },
    );
}

/// Turns scores into unnormalised weights, and returns their sum. Those past `n_keys` become too
/// small to change any sum.
#[inline(always)]
fn exponentiate<S: Simd>(simd: S, scores: &mut [f32], n_keys: usize) -> f32 {
    const SCALE: f32 = 1.0 / HEAD.isqrt() as f32;
    scores[n_keys..].fill(-1e30);
    let shift = -largest(simd, scores) * SCALE;
    let mut sums = Sums::new(simd);
    for sixteen in scores.as_chunks_mut::<N_SUMS>().0 {
        for i in 0..Sums::<S>::VECTORS {
            let weights = exp::<S>(load(simd, sixteen, i) * SCALE + shift);
            let weights = S::f32s::from_bits((weights.to_bits() + HALF_STEP) & KEPT_BITS);
            store::<S>(weights, sixteen, i);
            sums.add(i, weights);
        }
    }
    sums.total()
}

/// Four rows times two vectors of the columns of `matrix`, from column `first`.
#[inline(always)]
fn product<S: Simd, const WIDTH: usize>(
    simd: S,
    rows: [&[f32]; QUERIES],
    matrix: &[[f32; WIDTH]],
    first: usize,
) -> [[S::f32s; 2]; QUERIES] {
    let n = matrix.len();
    let rows = [&rows[0][..n], &rows[1][..n], &rows[2][..n], &rows[3][..n]];
    assert!(first <= WIDTH - 2 * S::f32s::LEN);
    let mut sums = [[S::f32s::splat(simd, 0.0); 2]; QUERIES];
    for k in 0..n {
        let columns = [load(simd, &matrix[k][first..], 0), load(simd, &matrix[k][first..], 1)];
        for (sums, row) in sums.iter_mut().zip(rows) {
            let factor = S::f32s::splat(simd, row[k]);
            *sums = [factor.mul_add(columns[0], sums[0]), factor.mul_add(columns[1], sums[1])];
        }
    }
    sums
}
