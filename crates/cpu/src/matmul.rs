//! The matrix product, one register tile at a time. A few columns of weights stay in the first-level
//! cache while all rows stream past them.

use fearless_simd::prelude::*;
use twinlens_engine::backend::Store;
use twinlens_engine::weights::matrix::{BLOCK, Matrix, PANEL, Step};

use crate::kernels::{Bytes, Ints, Kernel};
use crate::math::{load, store};
use crate::quantize::{Quantized, block_words};

const STEPS: usize = BLOCK / 4;

/// Only the kernel's own rows and vectors are used; the rest is optimised away.
type Tile<K> = [[Ints<K>; 4]; 6];

/// Repeats a block for each index below a kernel's constant, which is at most 6. A loop that the
/// compiler leaves rolled would keep the tile in memory.
macro_rules! unrolled {
    ($index:ident < $end:expr, $body:block) => {
        unrolled!($index < $end, $body, 0 1 2 3 4 5)
    };
    ($index:ident < $end:expr, $body:block, $($value:literal)+) => {
        $(if $value < $end {
            let $index = std::convert::identity::<usize>($value);
            $body
        })+
    };
}

pub fn matmul<K: Kernel>(kernel: K, a: &Quantized, w: &Matrix, mode: Store, out: &mut [f32]) {
    assert_eq!(a.width, w.n_in);
    for first_column in (0..w.n_out()).step_by(K::VECTORS * Ints::<K>::LEN) {
        columns(kernel, a, w, first_column, mode, out);
    }
}

/// Not inlined, because a browser optimises a function only between calls.
#[inline(never)]
fn columns<K: Kernel>(
    kernel: K,
    a: &Quantized,
    w: &Matrix,
    first_column: usize,
    mode: Store,
    out: &mut [f32],
) {
    kernel.vectorize(
        #[inline(always)]
        || {
            let simd = kernel.simd();
            let n_columns = K::VECTORS * Ints::<K>::LEN;
            let (n_blocks, n_out) = (w.n_in / BLOCK, w.n_out());
            let blocks = &w.steps.as_chunks::<STEPS>().0[first_column / PANEL * n_blocks..];
            let (scales, biases) =
                (&w.scale[first_column..][..n_columns], &w.bias[first_column..][..n_columns]);

            let tiles = a.words.chunks_exact(K::ROWS * a.width / BLOCK * block_words::<K>());
            for (t, (words, row_scales)) in tiles.zip(a.scales[..a.n_rows].chunks(K::ROWS)).enumerate() {
                let sums = tile(kernel, words, blocks, n_blocks, first_column);
                unrolled!(r < K::ROWS, {
                    if let Some(&row_scale) = row_scales.get(r) {
                        let out = &mut out[(t * K::ROWS + r) * n_out + first_column..][..n_columns];
                        unrolled!(v < K::VECTORS, {
                            let sum: <K::Simd as Simd>::f32s = sums[r][v].to_float();
                            let value = sum * row_scale * load(simd, scales, v) + load(simd, biases, v);
                            store::<K::Simd>(
                                if mode == Store::Add { value + load(simd, out, v) } else { value },
                                out,
                                v,
                            );
                        });
                    }
                });
            }
        },
    );
}

/// The exact sums of one tile of rows with some columns. `blocks` starts at their first panel.
#[inline(always)]
fn tile<K: Kernel>(
    kernel: K,
    words: &[i32],
    blocks: &[[Step; STEPS]],
    n_blocks: usize,
    first_column: usize,
) -> Tile<K> {
    let simd = kernel.simd();
    let (lanes, row_words) = (Ints::<K>::LEN, block_words::<K>());
    // A multiple of the tile's width, written so that the loops below need no bounds checks.
    let first_column = first_column & PANEL.saturating_sub(K::VECTORS * lanes);
    let mut totals = if K::NARROW { [[Ints::<K>::splat(simd, 0); 4]; 6] } else { starts(kernel, words) };
    for (b, words) in words.chunks_exact(K::ROWS * row_words).enumerate() {
        let mut panels = [&blocks[b]; 4];
        for (v, panel) in panels[..K::VECTORS].iter_mut().enumerate() {
            *panel = &blocks[v * lanes / PANEL * n_blocks + b];
        }
        let mut sums = if K::NARROW { starts(kernel, words) } else { totals };
        #[expect(clippy::needless_range_loop, reason = "it indexes the rows' words too")]
        for step in 0..STEPS {
            unrolled!(r < K::ROWS, {
                let word = r * row_words + step;
                let words = [words[word], words[word + if K::UNPACKED { STEPS } else { 0 }]];
                for (v, sum) in sums[r][..K::VECTORS].iter_mut().enumerate() {
                    let weights =
                        panels[v][step].0[first_column + v * lanes % PANEL..][..lanes].as_flattened();
                    *sum = kernel.dot(*sum, words, Bytes::<K>::from_slice(simd, weights));
                }
            });
        }
        for r in 0..K::ROWS {
            for v in 0..K::VECTORS {
                totals[r][v] = if K::NARROW { totals[r][v] + kernel.widen(sums[r][v]) } else { sums[r][v] };
            }
        }
    }
    totals
}

/// Where the sums of the block at `words[0]` start.
#[inline(always)]
fn starts<K: Kernel>(kernel: K, words: &[i32]) -> Tile<K> {
    let mut tile = [[Ints::<K>::splat(kernel.simd(), 0); 4]; 6];
    for (r, row) in tile[..K::ROWS].iter_mut().enumerate() {
        *row = [Ints::<K>::splat(kernel.simd(), words[(r + 1) * block_words::<K>() - 1]); 4];
    }
    tile
}
