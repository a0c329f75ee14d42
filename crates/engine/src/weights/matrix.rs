//! The quantized matrix, in the one layout that bundles and all kernels share.
//!
//! Weights have 7 bits and are stored plus 64, as WebAssembly's relaxed dot product needs. Both
//! operands are rotated by a Hadamard transform, which spreads outliers so that one scale a row is
//! enough and the inner loop stays integer.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::pod;

/// Input channels that are rotated together.
pub const BLOCK: usize = 64;
/// Output columns that are stored together.
pub const PANEL: usize = 16;
/// A matrix's columns are padded to a multiple of this.
pub const COLUMN_MULTIPLE: usize = 64;
/// Added to each weight for storage.
pub const WEIGHT_OFFSET: i32 = 64;

/// How large the integers of a row may become.
///
/// A *run* is the 32 channels of a block whose index modulo 4 is 0 or 1, or the 32 others. Fast
/// kernels sum a run's products in 16 bits, which by Cauchy-Schwarz cannot overflow if the two
/// norms multiply to at most 32,767. Rounding adds at most √32 / 2 < 3 to a norm.
#[derive(Clone, Copy)]
pub struct Limits {
    pub value: f32,
    pub run_norm: f32,
}

pub const WEIGHTS: Limits = Limits { value: 63.0, run_norm: 148.0 };
pub const ACTIVATIONS: Limits = Limits { value: 127.0, run_norm: 214.0 };
const _: () = assert!((WEIGHTS.run_norm + 3.0) * (ACTIVATIONS.run_norm + 3.0) <= i16::MAX as f32);

impl Limits {
    /// The smallest scale that keeps a row with these extremes within the limits.
    #[inline(always)]
    pub fn scale(self, max_abs: f32, max_run_squares: f32) -> f32 {
        (max_abs / self.value).max(max_run_squares.sqrt() / self.run_norm).max(1e-20)
    }

    /// [`Self::scale`] of a rotated row.
    pub fn scale_of(self, row: &[f32]) -> f32 {
        let larger = |a: f32, b: f32| if a > b { a } else { b };
        let (mut max_abs, mut max_run_squares) = ([0.0; 4], 0.0);
        for block in row.as_chunks::<BLOCK>().0 {
            let mut squares = [0.0; 4];
            for four in block.as_chunks::<4>().0 {
                for i in 0..4 {
                    squares[i] += four[i] * four[i];
                    max_abs[i] = larger(four[i].abs(), max_abs[i]);
                }
            }
            max_run_squares =
                larger(larger(squares[0] + squares[1], squares[2] + squares[3]), max_run_squares);
        }
        self.scale(max_abs.into_iter().fold(0.0, larger), max_run_squares)
    }
}

/// Multiplies each block by Sylvester's Hadamard matrix, which is its own inverse but for a factor
/// of 64.
pub fn hadamard(row: &mut [f32]) {
    fn butterflies<const HALF: usize>(block: &mut [f32; BLOCK]) {
        for group in block.chunks_exact_mut(2 * HALF) {
            for i in 0..HALF {
                (group[i], group[i + HALF]) = (group[i] + group[i + HALF], group[i] - group[i + HALF]);
            }
        }
    }
    for block in row.as_chunks_mut::<BLOCK>().0 {
        butterflies::<1>(block);
        butterflies::<2>(block);
        butterflies::<4>(block);
        butterflies::<8>(block);
        butterflies::<16>(block);
        butterflies::<32>(block);
    }
}

/// Four input channels of one panel: [column][channel].
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Step(pub [[u8; 4]; PANEL]);

/// The weights behind one output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// Rotated, and plus [`WEIGHT_OFFSET`].
    #[serde(with = "pod")]
    pub weights: Vec<u8>,
    pub scale: f32,
    pub bias: f32,
}

impl Column {
    /// Quantizes `weights`. Only correctly rounded operations are used, in a fixed order, so every
    /// platform gets the same bytes and they can be checked against a committed hash.
    pub fn quantize(mut weights: Vec<f32>, bias: f32) -> Self {
        /// Adding this leaves a small number's nearest integer in the low bits.
        const ROUNDER: f32 = (3 << 22) as f32;
        hadamard(&mut weights);
        let scale = WEIGHTS.scale_of(&weights);
        let inverse = 1.0 / scale;
        let round = |w: &f32| (w * inverse + (ROUNDER + WEIGHT_OFFSET as f32)).to_bits() as u8;
        Self { weights: weights.iter().map(round).collect(), scale: scale / BLOCK as f32, bias }
    }

    /// The weights that were quantized, up to rounding.
    pub fn dequantize(&self) -> Vec<f32> {
        let value = |&w: &u8| (i32::from(w) - WEIGHT_OFFSET) as f32 * self.scale;
        let mut weights: Vec<f32> = self.weights.iter().map(value).collect();
        hadamard(&mut weights);
        weights
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Matrix {
    /// A multiple of [`BLOCK`].
    pub n_in: usize,
    /// [panel][n_in / 4].
    #[serde(with = "pod")]
    pub steps: Vec<Step>,
    #[serde(with = "pod")]
    pub scale: Vec<f32>,
    #[serde(with = "pod")]
    pub bias: Vec<f32>,
}

impl Matrix {
    /// A matrix of zeros with room for `n_columns`.
    pub fn zeros(n_in: usize, n_columns: usize) -> Self {
        let n_out = n_columns.next_multiple_of(COLUMN_MULTIPLE);
        let zero = Step([[WEIGHT_OFFSET as u8; 4]; PANEL]);
        Self {
            n_in,
            steps: vec![zero; n_out / PANEL * n_in / 4],
            scale: vec![0.0; n_out],
            bias: vec![0.0; n_out],
        }
    }

    /// The number of columns, padding included.
    pub fn n_out(&self) -> usize {
        self.scale.len()
    }

    fn panel_of(&self, column: usize) -> std::ops::Range<usize> {
        let n_steps = self.n_in / 4;
        column / PANEL * n_steps..(column / PANEL + 1) * n_steps
    }

    pub fn set_column(&mut self, index: usize, column: &Column) {
        let panel = self.panel_of(index);
        for (step, four) in self.steps[panel].iter_mut().zip(column.weights.as_chunks().0) {
            step.0[index % PANEL] = *four;
        }
        (self.scale[index], self.bias[index]) = (column.scale, column.bias);
    }

    pub fn column(&self, index: usize) -> Column {
        let weights =
            self.steps[self.panel_of(index)].iter().flat_map(|step| step.0[index % PANEL]).collect();
        Column { weights, scale: self.scale[index], bias: self.bias[index] }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Noise, a spike, or energy in one run alone (after rotation), at any magnitude.
    fn awkward_row(rng: &mut fastrand::Rng) -> Vec<f32> {
        let size = 10f32.powi(rng.i32(-8..8));
        let kind = rng.u8(..3);
        let mut row: Vec<f32> = (0..BLOCK * rng.usize(1..5))
            .map(|k| match kind {
                0 => (rng.f32() - 0.5) * size,
                1 => f32::from(k == 5) * size,
                _ => f32::from(k % 4 < 2) * size,
            })
            .collect();
        if rng.bool() {
            hadamard(&mut row);
        }
        row
    }

    #[test]
    fn columns_stay_within_the_limits_and_near_their_source() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let row = awkward_row(&mut rng);
            let column = Column::quantize(row.clone(), 0.0);
            let integers: Vec<f32> = column.weights.iter().map(|&w| f32::from(w) - 64.0).collect();
            let rounded = Limits { run_norm: WEIGHTS.run_norm + 3.0, ..WEIGHTS };
            assert!(rounded.scale_of(&integers) <= 1.0);
            let error: f32 = row.iter().zip(column.dequantize()).map(|(a, b)| (a - b).powi(2)).sum();
            assert!(error.sqrt() <= 0.04 * row.iter().map(|a| a * a).sum::<f32>().sqrt());
        }
    }

    #[test]
    fn columns_come_back_out_of_a_matrix() {
        let mut rng = fastrand::Rng::with_seed(2);
        let columns: Vec<Column> =
            (0..70).map(|_| Column::quantize((0..128).map(|_| rng.f32()).collect(), rng.f32())).collect();
        let mut matrix = Matrix::zeros(128, columns.len());
        columns.iter().enumerate().for_each(|(i, column)| matrix.set_column(i, column));
        assert_eq!(matrix.n_out(), 128);
        assert_eq!((0..70).map(|i| matrix.column(i)).collect::<Vec<_>>(), columns);
    }
}
