//! What the model pair says about each token.

use serde::{Deserialize, Serialize};

/// The evidence for one token x, given those before it. p is the observer (the base model), q the
/// performer (the instruct model); logs are natural and sums run over the vocabulary.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Evidence {
    /// −log p(x).
    pub observer_surprise: f32,
    /// −log q(x).
    pub performer_surprise: f32,
    /// −Σ p log q.
    pub cross_entropy: f32,
    /// Σ p (log q)² less the square of the cross-entropy.
    pub cross_variance: f32,
    /// −Σ p log p.
    pub entropy: f32,
    /// −log of the performer's highest probability.
    pub least_surprise: f32,
    /// −log q of the token that was just read, were it to come again.
    pub repeat_surprise: f32,
    /// 1 plus the number of tokens that the observer rates above x.
    pub rank: u32,
}
