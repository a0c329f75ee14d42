//! Floats to 8-bit activations: the input's function, balancing, rotation and rounding in one pass.

use fearless_simd::prelude::*;
use twinlens_engine::backend::{Input, REMAINDER_STEPS};
use twinlens_engine::weights::matrix::{ACTIVATIONS, BLOCK, WEIGHT_OFFSET};

use crate::kernels::Kernel;
use crate::math::{EXP_LIMIT, ROUNDER, Sums, exp, load, run_sums, store, sum};

/// The most vectors that a block can take: those of four lanes.
const MAX_VECTORS: usize = BLOCK / 4;

pub struct Quantized {
    pub n_rows: usize,
    pub width: usize,
    /// [tile of rows][block][row][word], so that a kernel reads one stream.
    ///
    /// A block's last word is where its sums start, which takes the weights' offset back out. For a
    /// narrow kernel that is −64 Σa for each run, in 16 bits and wrapping. For the others it is
    /// −64 Σa over the row, and only the first block's counts.
    pub words: Vec<i32>,
    pub scales: Vec<f32>,
}

pub const fn block_words<K: Kernel>() -> usize {
    1 + if K::UNPACKED { BLOCK / 2 } else { BLOCK / 4 }
}

impl Quantized {
    pub fn new<K: Kernel>(max_rows: usize, max_width: usize) -> Self {
        let n_words = max_rows.next_multiple_of(K::ROWS) * max_width / BLOCK * block_words::<K>();
        Self { n_rows: 0, width: 0, words: vec![0; n_words], scales: vec![0.0; max_rows] }
    }
}

/// Fills the rows whose shape `out` states. `rotated` has room for one.
pub fn quantize<K: Kernel>(
    kernel: K,
    input: Input,
    x: &[f32],
    balance: &[f32],
    rotated: &mut [f32],
    out: &mut Quantized,
) {
    let width = out.width;
    let tile_words = K::ROWS * width / BLOCK * block_words::<K>();
    let rows = x.chunks_exact(if input == Input::SwiGlu { 2 * width } else { width });
    for (r, x) in rows.take(out.n_rows).enumerate() {
        let words =
            &mut out.words[r / K::ROWS * tile_words..][..tile_words][r % K::ROWS * block_words::<K>()..];
        out.scales[r] = quantize_row(kernel, input, x, balance, rotated, words);
    }
}

/// Not inlined, because a browser optimises a function only between calls.
#[inline(never)]
fn quantize_row<K: Kernel>(
    kernel: K,
    input: Input,
    x: &[f32],
    balance: &[f32],
    rotated: &mut [f32],
    words: &mut [i32],
) -> f32 {
    let simd = kernel.simd();
    simd.vectorize(
        #[inline(always)]
        || {
            let mut scale = rotate(simd, input, x, balance, rotated);
            if input == Input::Remainder {
                keep_remainder(simd, rotated, scale);
                scale /= REMAINDER_STEPS;
            }
            round::<K, _>(simd, rotated, 1.0 / scale, words);
            scale
        },
    )
}

/// Writes the row as it is before rounding, and returns its scale.
#[inline(always)]
fn rotate<S: Simd>(simd: S, input: Input, x: &[f32], balance: &[f32], rotated: &mut [f32]) -> f32 {
    let (width, n_vectors) = (rotated.len(), BLOCK / S::f32s::LEN);
    let zero = S::f32s::splat(simd, 0.0);
    let gain = match input {
        Input::Normalize { epsilon } => {
            let squares = sum(
                simd,
                x,
                #[inline(always)]
                |x| x * x,
            );
            1.0 / (squares / width as f32 + epsilon).sqrt()
        }
        _ => 1.0,
    };
    let x = if input == Input::SwiGlu {
        let (gates, ups) = x.split_at(width);
        let lanes = S::f32s::LEN;
        for ((gate, up), out) in
            gates.chunks_exact(lanes).zip(ups.chunks_exact(lanes)).zip(rotated.chunks_exact_mut(lanes))
        {
            let gate = load(simd, gate, 0);
            let falling = exp::<S>(-gate.max(-EXP_LIMIT));
            store::<S>(gate * load(simd, up, 0) / (falling + 1.0), out, 0);
        }
        None
    } else {
        Some(x.as_chunks::<BLOCK>().0)
    };

    let (factors, summands) = balance.as_chunks::<BLOCK>().0.split_at(width / BLOCK);
    let (mut max_abs, mut max_run_squares) = (zero, 0.0);
    for (b, out) in rotated.as_chunks_mut::<BLOCK>().0.iter_mut().enumerate() {
        let (source, factors, summands) = (x.map_or(&*out, |x| &x[b]), &factors[b], &summands[b]);
        let mut block = [zero; MAX_VECTORS];
        for (i, vector) in block[..n_vectors].iter_mut().enumerate() {
            *vector = load(simd, source, i) * gain * load(simd, factors, i) + load(simd, summands, i);
        }
        hadamard::<S>(&mut block);
        let (mut squares, mut largest) = (Sums::new(simd), zero);
        for (i, &vector) in block[..n_vectors].iter().enumerate() {
            store::<S>(vector, out, i);
            squares.add(i, vector * vector);
            largest = largest.max(vector.abs());
        }
        max_abs = max_abs.max(largest);
        for run in squares.runs() {
            max_run_squares = if run > max_run_squares { run } else { max_run_squares };
        }
    }
    ACTIVATIONS.scale(max_abs.reduce_max(), max_run_squares)
}

/// Subtracts from each value what [`round`] makes of it.
#[inline(always)]
fn keep_remainder<S: Simd>(simd: S, rotated: &mut [f32], scale: f32) {
    for vector in rotated.chunks_exact_mut(S::f32s::LEN) {
        let value = load(simd, vector, 0);
        let steps = value * (1.0 / scale) + ROUNDER - ROUNDER;
        store::<S>(value - steps * scale, vector, 0);
    }
}

#[inline(always)]
fn hadamard<S: Simd>(block: &mut [S::f32s; MAX_VECTORS]) {
    let n_vectors = BLOCK / S::f32s::LEN;
    // Putting the sums of neighbours before their differences, once for each bit of a lane's index,
    // transforms a pair of vectors and leaves it in order.
    for pair in block[..n_vectors].as_chunks_mut::<2>().0 {
        for _ in 0..=S::f32s::LEN.ilog2() {
            let (even, odd) = pair[0].deinterleave(pair[1]);
            *pair = [even + odd, even - odd];
        }
    }
    butterflies::<S, 2>(&mut block[..n_vectors]);
    butterflies::<S, 4>(&mut block[..n_vectors]);
    butterflies::<S, 8>(&mut block[..n_vectors]);
}

#[inline(always)]
fn butterflies<S: Simd, const HALF: usize>(block: &mut [S::f32s]) {
    for group in block.chunks_exact_mut(2 * HALF) {
        for i in 0..HALF {
            (group[i], group[i + HALF]) = (group[i] + group[i + HALF], group[i] - group[i + HALF]);
        }
    }
}

/// Rounds a row into its place in a tile, which starts at `words[0]`.
#[inline(always)]
fn round<K: Kernel, S: Simd>(simd: S, rotated: &[f32], inverse_scale: f32, words: &mut [i32]) {
    let lanes = S::f32s::LEN;
    let mut row_sum = 0;
    for (block, words) in
        rotated.as_chunks::<BLOCK>().0.iter().zip(words.chunks_mut(K::ROWS * block_words::<K>()))
    {
        let words = &mut words[..block_words::<K>()];
        let mut sums = S::i32s::splat(simd, 0);
        for (i, four) in block.chunks_exact(4 * lanes).enumerate() {
            let mut ints = [sums; 4];
            for (j, int) in ints.iter_mut().enumerate() {
                *int = (load(simd, four, j) * inverse_scale + ROUNDER).bitcast::<S::i32s>()
                    - ROUNDER.to_bits() as i32;
                sums += *int;
            }
            let bytes =
                ints[0].saturating_narrow(ints[1]).saturating_narrow(ints[2].saturating_narrow(ints[3]));
            if K::UNPACKED {
                let pairs: S::i16s = bytes.bitcast();
                ((pairs << 8) >> 8).bitcast::<S::i32s>().store_slice(&mut words[i * lanes..][..lanes]);
                (pairs >> 8).bitcast::<S::i32s>().store_slice(&mut words[BLOCK / 4 + i * lanes..][..lanes]);
            } else {
                bytes.bitcast::<S::i32s>().store_slice(&mut words[i * lanes..][..lanes]);
            }
        }
        let [low, high] = run_sums(sums.as_slice());
        row_sum += low + high;
        words[block_words::<K>() - 1] = (-WEIGHT_OFFSET * low) & 0xffff | (-WEIGHT_OFFSET * high) << 16;
    }
    if !K::NARROW {
        words[block_words::<K>() - 1] = -WEIGHT_OFFSET * row_sum;
    }
}
