//! What a layer holds, and how it is dealt out among workers.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use twinlens_engine::backend::HEAD;
use twinlens_engine::run::messages::States;
use twinlens_engine::weights::matrix::{BLOCK, COLUMN_MULTIPLE, Matrix, PANEL};

use crate::WIDTH;

const _: () = assert!(HEAD == BLOCK && HEAD == COLUMN_MULTIPLE);

/// A matrix with what must be done to its input first.
#[derive(Serialize, Deserialize)]
pub struct Linear {
    /// A factor for each input channel, then a summand for each.
    pub balance: States,
    pub matrix: Matrix,
    /// What rounding took from the weights. A precise product uses `matrix` twice, so this has minus its bias.
    pub remainder: Option<Matrix>,
}

/// Attention, or the feed-forward network: x becomes norm(x + second(f(first(x)))). A layer's file holds
/// one of each, in postcard's encoding.
#[derive(Serialize, Deserialize)]
pub struct Half {
    /// For attention, all queries, then all keys, then all values.
    pub first: Linear,
    pub second: Linear,
    /// A factor for each channel, then a summand for each.
    pub norm: States,
}

/// On the CPU every half is cut into a piece for each head, however many workers there are. Each piece rounds
/// its own activations, so another cut would give another result.
pub const N_PIECES: usize = WIDTH / HEAD;

/// The pieces add this to their outputs and subtract it in turn. That rounds each output within ±512 to a multiple
/// of 2⁻¹³, so sums of that size are exact, however they are grouped among workers.
const ROUNDER: f32 = 1536.0;

/// One worker's place among so many.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Seat {
    pub index: usize,
    pub count: usize,
    /// Of all workers together: [`N_PIECES`], or 1 on a GPU.
    pub n_pieces: usize,
}

impl Seat {
    /// The first worker's share of a sum has the biases and x itself.
    pub fn is_first(self) -> bool {
        self.index == 0
    }

    pub fn pieces(self) -> Range<usize> {
        self.n_pieces * self.index / self.count..self.n_pieces * (self.index + 1) / self.count
    }
}

impl Half {
    /// The weights around one piece of the channels between the two matrices.
    pub fn piece(&self, index: usize, n_pieces: usize) -> Self {
        let inner = self.second.matrix.n_in;
        let channels = inner / n_pieces * index..inner / n_pieces * (index + 1);
        let rounder = if n_pieces == 1 { 0.0 } else { [ROUNDER, -ROUNDER][index % 2] };
        // The share of each run of `inner` values.
        let of_each = |values: &[f32]| -> Vec<f32> {
            values.chunks(inner).flat_map(|run| &run[channels.clone()]).copied().collect()
        };
        let outputs = |matrix: &Matrix| {
            let steps = |columns: usize| columns / PANEL * matrix.n_in / 4;
            let runs = matrix.steps.chunks(steps(inner));
            let shares: Vec<_> = runs.map(|run| &run[steps(channels.start)..steps(channels.end)]).collect();
            Matrix {
                n_in: matrix.n_in,
                steps: shares.concat(),
                scale: of_each(&matrix.scale),
                bias: of_each(&matrix.bias),
            }
        };
        let inputs = |matrix: &Matrix, rounder: f32| {
            let panels = matrix.steps.chunks(inner / 4);
            let shares: Vec<_> = panels.map(|panel| &panel[channels.start / 4..channels.end / 4]).collect();
            let bias =
                matrix.bias.iter().map(|&bias| rounder + if index == 0 { bias } else { 0.0 }).collect();
            Matrix { n_in: channels.len(), steps: shares.concat(), scale: matrix.scale.clone(), bias }
        };
        let Self { first, second, norm } = self;
        Self {
            first: Linear {
                balance: first.balance.clone(),
                matrix: outputs(&first.matrix),
                remainder: first.remainder.as_ref().map(outputs),
            },
            second: Linear {
                balance: States(of_each(&second.balance.0)),
                matrix: inputs(&second.matrix, rounder),
                remainder: second.remainder.as_ref().map(|remainder| inputs(remainder, -rounder)),
            },
            norm: norm.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use twinlens_engine::weights::seeded;

    use super::*;
    use crate::MAX_WORKERS;

    #[test]
    fn every_weight_goes_to_one_worker() {
        let rng = &mut fastrand::Rng::with_seed(1);
        let mut linear = |n_in, n_out| Linear {
            balance: States(seeded::floats(rng, 2 * n_in)),
            matrix: Matrix { bias: seeded::floats(rng, n_out), ..seeded::matrix(rng, n_in, n_out) },
            remainder: None,
        };
        let half = Half { first: linear(64, 3 * WIDTH), second: linear(WIDTH, 64), norm: States::default() };
        for count in 1..=MAX_WORKERS {
            let shares: Vec<Half> = (0..count)
                .flat_map(|index| Seat { index, count, n_pieces: N_PIECES }.pieces())
                .map(|index| half.piece(index, N_PIECES))
                .collect();
            let keys = shares.iter().flat_map(|Half { first, second, .. }| {
                assert!(second.matrix.n_in > 0);
                (second.matrix.n_in..2 * second.matrix.n_in).map(|c| first.matrix.column(c))
            });
            assert!(keys.eq((WIDTH..2 * WIDTH).map(|c| half.first.matrix.column(c))));

            let columns: Vec<_> = shares.iter().map(|share| share.second.matrix.column(37)).collect();
            let whole = half.second.matrix.column(37);
            assert!(columns.iter().flat_map(|column| &column.weights).eq(&whole.weights));
            assert!((columns.iter().map(|column| column.bias).sum::<f32>() - whole.bias).abs() < 1e-4);
        }
    }
}
