//! RoBERTa on the pair's kernels: hidden states, and OpenAI's classifier. There is no I/O here: a
//! `Host` fetches and stores, and `Workers` pass messages.
//!
//! Every token sees every other, so a window cannot flow through the layers in batches as the pair's
//! does. Instead each worker owns some heads and some feed-forward channels of every layer, and the
//! coordinator adds up their shares twice a layer.

// Futures stay on the thread that made them, so they need no `Send` bound.
#![allow(async_fn_in_trait)]

mod classifier;
mod encoder;
mod library;
mod linear;
mod messages;
mod model;
mod parts;
pub mod recipe;
mod shard;
mod team;
mod vocabulary;
mod worker;

use twinlens_core::Result;
use twinlens_core::options::Device;
use twinlens_engine::backend::MAX_WINDOW;

pub use self::classifier::{Classification, ClassifiedWindow};
pub use self::encoder::{Encoder, Setup};
pub use self::messages::{Reply, Task};
pub use self::model::Model;
pub use self::team::MAX_WORKERS;
pub use self::worker::Worker;

/// Channels in a hidden state.
pub const WIDTH: usize = 768;
pub const N_LAYERS: usize = 12;
/// The most tokens in a window, less `<s>` and `</s>`.
pub const MAX_TOKENS: usize = MAX_WINDOW - 2;
/// Channels between a layer's two feed-forward matrices.
pub const INNER: usize = 3072;
/// Added to the variance in each norm.
pub const EPSILON: f32 = 1e-5;

/// A window as the models read it, between `<s>` and `</s>`.
pub fn framed(ids: &[u32]) -> Vec<u32> {
    [&[0], ids, &[2]].concat()
}

/// Runs the models. Each loads at its first use, as deep as a call needs, and stays. To cancel a call,
/// drop its future.
pub trait Encode {
    /// All of a text's tokens, without `<s>` and `</s>`.
    async fn tokenize(&mut self, model: Model, text: &str) -> Result<Vec<u32>>;

    /// For each of `layers`, the states of 1 to [`MAX_TOKENS`] tokens after so many layers, as
    /// [token][[`WIDTH`]]. Layer 0 gives the embeddings.
    async fn states(&mut self, model: Model, ids: &[u32], layers: &[usize]) -> Result<Vec<Vec<f32>>>;

    /// The device and its matrix kernel, once something has run.
    fn running_on(&self) -> (Device, &str);
}
