//! Aligned buffers and small vector functions.

use std::ops::{Add, Deref, DerefMut};

use fearless_simd::prelude::*;

/// Floats that start on a cache line, so that no vector load straddles two.
pub struct Floats {
    values: Vec<f32>,
    start: usize,
}

impl Floats {
    pub fn zeros(len: usize) -> Self {
        // Not a vector of aligned elements: the allocator leaves a zeroed vector of floats
        // untouched, so pages that are never used are never resident.
        let mut values = vec![0.0; len + 15];
        let start = values.as_ptr().addr().wrapping_neg() % 64 / size_of::<f32>();
        values.truncate(start + len);
        Self { values, start }
    }
}

impl Deref for Floats {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        &self.values[self.start..]
    }
}

impl DerefMut for Floats {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.values[self.start..]
    }
}

/// Adding this leaves a small number's nearest integer in the low bits.
pub const ROUNDER: f32 = (3 << 22) as f32;

/// [`exp`] treats arguments below minus this as equal to it, which keeps subnormal numbers, and
/// their slow arithmetic, out of every sum.
pub const EXP_LIMIT: f32 = 60.0;

/// The `index`th vector of `values`.
#[inline(always)]
pub fn load<S: Simd>(simd: S, values: &[f32], index: usize) -> S::f32s {
    S::f32s::from_slice(simd, &values[index * S::f32s::LEN..][..S::f32s::LEN])
}

#[inline(always)]
pub fn store<S: Simd>(vector: S::f32s, values: &mut [f32], index: usize) {
    vector.store_slice(&mut values[index * S::f32s::LEN..][..S::f32s::LEN]);
}

/// The largest of `values`, whose length is a multiple of two vectors.
#[inline(always)]
pub fn largest<S: Simd>(simd: S, values: &[f32]) -> f32 {
    let mut max = [S::f32s::splat(simd, f32::MIN); 2];
    for pair in values.chunks_exact(2 * S::f32s::LEN) {
        max = [max[0].max(load(simd, pair, 0)), max[1].max(load(simd, pair, 1))];
    }
    max[0].max(max[1]).reduce_max()
}

/// Sixteen running sums, so that vectors of every width add in the same order.
pub struct Sums<S: Simd>([S::f32s; N_SUMS / 4]);

pub const N_SUMS: usize = 16;

impl<S: Simd> Sums<S> {
    /// The vectors that sixteen values take.
    pub const VECTORS: usize = N_SUMS / S::f32s::LEN;

    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self([S::f32s::splat(simd, 0.0); N_SUMS / 4])
    }

    /// Adds the `index`th vector of a sequence.
    #[inline(always)]
    pub fn add(&mut self, index: usize, vector: S::f32s) {
        self.0[index % Self::VECTORS] += vector;
    }

    #[inline(always)]
    pub fn runs(&self) -> [f32; 2] {
        let mut lanes = [0.0; N_SUMS];
        for (i, &vector) in self.0[..Self::VECTORS].iter().enumerate() {
            store::<S>(vector, &mut lanes, i);
        }
        run_sums(&lanes)
    }

    #[inline(always)]
    pub fn total(&self) -> f32 {
        let [low, high] = self.runs();
        low + high
    }
}

/// Σ `term`(x) over a row, whose length is a multiple of sixteen.
#[inline(always)]
pub fn sum<S: Simd>(simd: S, row: &[f32], term: impl Fn(S::f32s) -> S::f32s) -> f32 {
    let mut sums = Sums::new(simd);
    for sixteen in row.as_chunks::<N_SUMS>().0 {
        for i in 0..Sums::<S>::VECTORS {
            sums.add(i, term(load(simd, sixteen, i)));
        }
    }
    sums.total()
}

/// The sums of the lanes whose index modulo 4 is 0 or 1, and of the others.
#[inline(always)]
pub fn run_sums<T: Copy + Add<Output = T>>(lanes: &[T]) -> [T; 2] {
    let fours = lanes.as_chunks::<4>().0;
    let mut sums = fours[0];
    for four in &fours[1..] {
        sums = [sums[0] + four[0], sums[1] + four[1], sums[2] + four[2], sums[3] + four[3]];
    }
    [sums[0] + sums[1], sums[2] + sums[3]]
}

/// eˣ for x up to [`EXP_LIMIT`], within 8 parts in a million: 2ⁿ times a polynomial for 2ᶠ.
#[inline(always)]
pub fn exp<S: Simd>(x: S::f32s) -> S::f32s {
    let x = x.max(-EXP_LIMIT) * std::f32::consts::LOG2_E;
    let shifted = x + ROUNDER;
    let f = x - (shifted - ROUNDER);
    let power = (((f * 0.009_666_368 + 0.055_921_976) * f + 0.240_223_5) * f + 0.693_121) * f + 1.0;
    S::f32s::from_bits(power.to_bits() + (shifted.to_bits() << 23))
}
