//! The persistent homology dimension (PHD) of a text's encoder states: Tulchinskii et al. 2023. Low means
//! machine. `docs/methods.md` gives the method.

mod growth;
mod tree;

use std::ops::Range;

use serde::{Deserialize, Serialize};
use twinlens_core::Result;
use twinlens_core::options::{ScoreProgress, check_length};
use twinlens_core::prepare::{prepare, words_of_any_script};
use twinlens_encoder::{Encode, MAX_TOKENS, Model, N_LAYERS, WIDTH};

pub use crate::growth::sizes;
use crate::growth::{Growth, MIN_POINTS, dimension_of, mean};
pub use crate::tree::Cloud;

/// The value of a text with fewer words is mostly noise.
pub const RELIABLE_WORDS: u32 = 200;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Dimension {
    /// Low means machine. Null under 47 tokens, or if the trees grow as fast as their number of points.
    pub value: Option<f64>,
    pub token_count: u32,
    /// The standard deviation of `value` from one seed to the next.
    pub spread: Option<f64>,
    /// False under 200 words, and without a value.
    pub reliable: bool,
    pub word_count: u32,
    /// The text's language as an ISO 639-1 code; null if it cannot be told.
    pub language: Option<String>,
    /// `roberta-base`, or `xlm-roberta-base` for another language than English. Their values do not compare.
    pub model: String,
    /// The log-log plot. The line that fits it has the slope 1 − 1 / `value`.
    pub points: Vec<DimensionPoint>,
    /// The value of each window of 510 tokens, in order. The first is the published method's, which reads no further.
    pub window_values: Vec<Option<f64>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct DimensionPoint {
    /// How many tokens were drawn.
    pub size: u32,
    /// The typical length of their minimum spanning tree.
    pub length: f64,
}

/// The text as the method's authors give it to the encoder.
pub fn flatten(text: &str) -> String {
    text.replace('\n', " ").replace("  ", " ")
}

/// The dimension of a text as given. Every token is read: a long text's windows have their slopes averaged.
pub async fn dimension(
    encoder: &mut impl Encode,
    text: &str,
    seed: u64,
    on_progress: &dyn Fn(ScoreProgress),
) -> Result<Dimension> {
    check_length(text.len())?;
    let language = prepare(text).language;
    let is_english = language.as_deref().is_none_or(|code| code == "en");
    let model = if is_english { Model::English } else { Model::Multilingual };
    let ids = encoder.tokenize(model, &flatten(text)).await?;
    let total = ids.len() as u32;

    let (mut rng, mut growths) = (fastrand::Rng::with_seed(seed), Vec::new());
    on_progress(ScoreProgress { done: 0, total });
    for window in windows(ids.len()) {
        let states = encoder.states(model, &ids[window.clone()], &[N_LAYERS]).await?;
        growths.push(Growth::of(&Cloud::new(&states[0], WIDTH), &mut rng));
        on_progress(ScoreProgress { done: window.end as u32, total });
    }
    if growths.is_empty() {
        on_progress(ScoreProgress { done: total, total });
    }

    let window_values = growths.iter().map(|growth| dimension_of(growth.as_ref()?.slope)).collect();
    let growths: Vec<Growth> = growths.into_iter().flatten().collect();
    let over_windows = |of: &dyn Fn(&Growth) -> f64| mean(growths.iter().map(of));
    let sizes = if growths.is_empty() { Vec::new() } else { sizes(ids.len().min(MAX_TOKENS)) };
    let point = |(i, size): (usize, usize)| DimensionPoint {
        size: size as u32,
        length: over_windows(&|growth| growth.log_lengths[i]).exp(),
    };
    let value = dimension_of(over_windows(&|growth| growth.slope));
    let slope_sd = (over_windows(&|growth| growth.variance) / growths.len() as f64).sqrt();
    let word_count = text.split_whitespace().flat_map(words_of_any_script).count() as u32;
    Ok(Dimension {
        value,
        token_count: total,
        // The derivative of 1 / (1 − m) is its square.
        spread: value.map(|value| value * value * slope_sd),
        reliable: value.is_some() && word_count >= RELIABLE_WORDS,
        word_count,
        language,
        model: model.name().into(),
        points: sizes.into_iter().enumerate().map(point).collect(),
        window_values,
    })
}

/// The estimate depends on the number of points, so all windows are full, and overlap evenly.
fn windows(n_tokens: usize) -> impl Iterator<Item = Range<usize>> {
    let n_windows = if n_tokens < MIN_POINTS { 0 } else { n_tokens.div_ceil(MAX_TOKENS) };
    let len = n_tokens.min(MAX_TOKENS);
    (0..n_windows).map(move |i| {
        let start = (i as u64 * (n_tokens - len) as u64 / (n_windows as u64 - 1).max(1)) as usize;
        start..start + len
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn full_windows_cover_every_token() {
        assert_eq!(windows(MIN_POINTS - 1).count(), 0);
        for n_tokens in (MIN_POINTS..2100).chain([4_000_000]) {
            let mut covered = 0;
            for window in windows(n_tokens) {
                assert!(window.start <= covered && window.len() == n_tokens.min(MAX_TOKENS));
                covered = window.end;
            }
            assert_eq!(covered, n_tokens);
        }
    }
}
