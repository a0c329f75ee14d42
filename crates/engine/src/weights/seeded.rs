//! Random weights of a pair's real shape, for trying and timing a device without any download.

use super::matrix::{Matrix, WEIGHT_OFFSET};
use super::pair::{Config, PartId, SLICE};
use super::parts::{Head, Layer, Linear, encode};
use crate::backend::HEAD;

pub fn floats(rng: &mut fastrand::Rng, len: usize) -> Vec<f32> {
    (0..len).map(|_| 2.0 * rng.f32() - 1.0).collect()
}

/// Its outputs are about as large as its inputs.
pub fn matrix(rng: &mut fastrand::Rng, n_in: usize, n_out: usize) -> Matrix {
    let mut matrix = Matrix::zeros(n_in, n_out);
    let weights: &mut [u8] = bytemuck::cast_slice_mut(&mut matrix.steps);
    rng.fill(weights);
    // From −16 to 15, which is within the limit on a run's norm.
    weights.iter_mut().for_each(|weight| *weight = *weight % 32 + WEIGHT_OFFSET as u8 - 16);
    matrix.scale.fill(1.0 / (8.0 * 9.0 * (n_in as f32).sqrt()));
    matrix
}

/// A balance that changes nothing.
pub fn balance(width: usize) -> Vec<f32> {
    [vec![1.0; width], vec![0.0; width]].concat()
}

/// The inputs and outputs of a layer's matrices, in the order of their use.
pub fn layer_shapes(config: &Config) -> [(usize, usize); 4] {
    let (hidden, inner) = (config.hidden_size, config.intermediate_size);
    [(hidden, config.heads().qkv_width()), (hidden, hidden), (hidden, 2 * inner), (inner, hidden)]
}

/// The bytes of a part other than the tokenizer.
pub fn part(rng: &mut fastrand::Rng, config: &Config, id: PartId) -> Vec<u8> {
    let width = config.hidden_size;
    match id {
        PartId::Tokenizer => Vec::new(),
        PartId::Vocabulary(..) => encode(&matrix(rng, width, SLICE)),
        PartId::Head(_) => encode(&Head {
            balance: balance(width),
            spread: vec![1.0; width],
            mean_embedding: vec![0.0; width],
            first_hidden: floats(rng, width),
        }),
        PartId::Layer(..) => {
            let [qkv, output, gate_up, down] = layer_shapes(config)
                .map(|(n_in, n_out)| Linear { balance: balance(n_in), matrix: matrix(rng, n_in, n_out) });
            let [first_key, first_value] = [(); 2].map(|()| floats(rng, config.num_key_value_heads * HEAD));
            encode(&Layer { qkv, output, gate_up, down, first_key, first_value })
        }
    }
}
