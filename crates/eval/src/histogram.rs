//! How one method's scores are spread, for each kind of text.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::Kind;

const N_BINS: usize = 40;

/// Equal bins from `low` to `high`, in the method's own units.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Histogram {
    pub low: f64,
    pub high: f64,
    /// The outer bins also hold the scores beyond them.
    pub counts: BTreeMap<Kind, Vec<usize>>,
}

impl Histogram {
    /// The scores are finite. `None` if there are none.
    pub(crate) fn of(scores: &[(Kind, f64)]) -> Option<Self> {
        let mut sorted: Vec<f64> = scores.iter().map(|&(_, score)| score).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        // Perplexity has a tail that would squeeze all other texts into one bin.
        let n_outliers = sorted.len() / 200;
        let (low, high) = (*sorted.get(n_outliers)?, sorted[sorted.len() - 1 - n_outliers]);

        let mut counts = BTreeMap::new();
        for &(kind, score) in scores {
            // Halved, so that no difference overflows.
            let position = (score / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0);
            let position = if position.is_nan() { 0.5 } else { position };
            let bin = ((position * N_BINS as f64) as usize).min(N_BINS - 1);
            counts.entry(kind).or_insert_with(|| vec![0; N_BINS])[bin] += 1;
        }
        Some(Self { low, high, counts })
    }
}
