//! The contents of a bundle's files, each in postcard's encoding. A vocabulary slice is a bare
//! [`Matrix`].

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::matrix::{Column, Matrix};
use super::pod;

/// A matrix with what must be done to its input first.
#[derive(Serialize, Deserialize)]
pub struct Linear {
    /// A factor for each input channel, then a summand for each. Any norm's weights are folded in.
    #[serde(with = "pod")]
    pub balance: Vec<f32>,
    pub matrix: Matrix,
}

#[derive(Serialize, Deserialize)]
pub struct Layer {
    pub qkv: Linear,
    pub output: Linear,
    pub gate_up: Linear,
    pub down: Linear,
    /// Token 0 has activations too large to quantize, but always the same ones.
    #[serde(with = "pod")]
    pub first_key: Vec<f32>,
    #[serde(with = "pod")]
    pub first_value: Vec<f32>,
}

/// What all slices of a model's vocabulary share.
#[derive(Serialize, Deserialize)]
pub struct Head {
    /// As in [`Linear`].
    #[serde(with = "pod")]
    pub balance: Vec<f32>,
    /// What each channel of the vocabulary was multiplied by.
    #[serde(with = "pod")]
    pub spread: Vec<f32>,
    /// Subtracted from the vocabulary. That moves all logits alike, so no probability changes.
    #[serde(with = "pod")]
    pub mean_embedding: Vec<f32>,
    /// The last layer's output for token 0.
    #[serde(with = "pod")]
    pub first_hidden: Vec<f32>,
}

impl Head {
    /// A token's input embedding, which is tied to its column of the vocabulary.
    pub fn embedding(&self, column: &Column) -> impl Iterator<Item = f32> {
        let channels = self.spread.iter().zip(&self.mean_embedding);
        column.dequantize().into_iter().zip(channels).map(|(weight, (spread, mean))| weight / spread + mean)
    }
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("plain data can be encoded")
}

/// Decodes what has passed its hash check, or comes from this same program.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> T {
    postcard::from_bytes(bytes).expect("checked bytes can be decoded")
}
