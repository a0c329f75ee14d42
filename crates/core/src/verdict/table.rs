//! How rarely human texts reach a score, by length, in the least favourable genre.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{ErrorCode, Result};

/// A genre with fewer texts of a length is pooled with the other small ones.
pub const MIN_GENRE: usize = 100;

const RATES: [f64; 24] = [
    0.0005, 0.001, 0.002, 0.003, 0.005, 0.0075, 0.01, 0.015, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3,
    0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1.0,
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Table {
    /// Rising, from the smallest that the data support to 1.
    rates: Vec<f64>,
    /// By rising length.
    bands: Vec<Band>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Band {
    tokens: usize,
    /// For each rate, the score that at most this share of each genre exceeds.
    thresholds: Vec<f64>,
}

/// The scores of human texts of one length.
pub struct Observed<'a> {
    pub n_tokens: usize,
    pub scores: Vec<(&'a str, f64)>,
}

impl Observed<'_> {
    /// Each genre's scores, highest first.
    fn genres(&self) -> Vec<Vec<f64>> {
        let mut by_name: BTreeMap<&str, Vec<f64>> = BTreeMap::new();
        self.scores.iter().for_each(|&(genre, score)| by_name.entry(genre).or_default().push(score));
        let (mut genres, small): (Vec<_>, Vec<_>) =
            by_name.into_values().partition(|scores| scores.len() >= MIN_GENRE);
        genres.extend((!small.is_empty()).then(|| small.concat()));
        genres.iter_mut().for_each(|scores| scores.sort_by(|a, b| b.total_cmp(a)));
        genres
    }

    fn thresholds(&self, rates: &[f64]) -> Vec<f64> {
        let genres = self.genres();
        let mut all = genres.concat();
        all.sort_by(|a, b| b.total_cmp(a));
        let nth = |scores: &[f64], n_above: f64| scores[((n_above + 1e-9) as usize).min(scores.len() - 1)];
        let threshold = |rate: &f64| {
            // A new text exceeds the kth highest of n with a chance of k / (n + 1).
            let overall = nth(&all, rate * (all.len() + 1) as f64 - 1.0);
            let worst =
                genres.iter().map(|scores| nth(scores, rate * scores.len() as f64)).fold(overall, f64::max);
            (worst * 1000.0 + 1.0).floor() / 1000.0
        };
        rates.iter().map(threshold).collect()
    }
}

impl Table {
    /// `observed` goes by rising length, and no length lacks scores. `n_texts` is the fewest separate
    /// texts behind any length.
    pub fn new(observed: &[Observed], n_texts: usize) -> Self {
        let rates: Vec<f64> = RATES.into_iter().filter(|rate| rate * (n_texts + 1) as f64 >= 1.0).collect();
        let band =
            |observed: &Observed| Band { tokens: observed.n_tokens, thresholds: observed.thresholds(&rates) };
        Self { bands: observed.iter().map(band).collect(), rates }
    }

    /// From `n_tokens` on, keeps every threshold at least as high as at the length before.
    pub fn never_fall_from(&mut self, n_tokens: usize) {
        for i in 1..self.bands.len() {
            if let [.., before, band] = &mut self.bands[..=i]
                && band.tokens >= n_tokens
            {
                band.thresholds
                    .iter_mut()
                    .zip(&before.thresholds)
                    .for_each(|(own, before)| *own = own.max(*before));
            }
        }
    }

    pub fn is_well_formed(&self) -> bool {
        let band_is_sound = |band: &Band| {
            band.tokens > 0
                && band.thresholds.len() == self.rates.len()
                && band.thresholds.is_sorted_by(|a, b| a >= b)
        };
        self.rates.is_sorted_by(|a, b| 0.0 < *a && a < b)
            && self.rates.last() == Some(&1.0)
            && !self.bands.is_empty()
            && self.bands.is_sorted_by(|a, b| a.tokens < b.tokens)
            && self.bands.iter().all(band_is_sound)
    }

    /// Shorter texts spread more widely than any that were measured, so no rate would hold for them.
    pub fn covers(&self, n_tokens: usize) -> bool {
        n_tokens as f64 * 1.4 >= self.bands[0].tokens as f64
    }

    pub fn smallest_fpr(&self) -> f64 {
        self.rates[0]
    }

    pub fn check_fpr(&self, fpr: f64) -> Result<()> {
        let smallest = self.smallest_fpr();
        if fpr >= smallest {
            return Ok(());
        }
        let message = format!(
            "the calibration has too few texts for an fpr of {fpr}; the smallest that it supports is {smallest}"
        );
        Err(ErrorCode::InvalidArgument.error(message))
    }

    /// Never below [`Self::smallest_fpr`]. It is interpolated between rates, and between lengths by
    /// their logarithm.
    pub fn p_value(&self, score: f64, n_tokens: usize) -> f64 {
        let next = self.bands.partition_point(|band| band.tokens < n_tokens).min(self.bands.len() - 1);
        let (shorter, longer) = (&self.bands[next.saturating_sub(1)], &self.bands[next]);
        let above = |n: usize| (n as f64 / shorter.tokens as f64).ln();
        let share = if next == 0 { 0.0 } else { (above(n_tokens) / above(longer.tokens)).min(1.0) };
        let threshold =
            |i: usize| shorter.thresholds[i] + share * (longer.thresholds[i] - shorter.thresholds[i]);
        match (0..self.rates.len()).find(|&i| score >= threshold(i)) {
            None => 1.0,
            Some(0) => self.rates[0],
            Some(i) => {
                let way = (score - threshold(i)) / (threshold(i - 1) - threshold(i));
                self.rates[i] + way * (self.rates[i - 1] - self.rates[i])
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn observed(rng: &mut fastrand::Rng, n_tokens: usize) -> Observed<'static> {
        let genres = [("news", 700, 0.0), ("essay", 300, 2.0), ("poem", 60, 1.0), ("law", 70, 3.0)];
        let scores = genres.into_iter().flat_map(|(genre, n, shift)| vec![(genre, shift); n]);
        Observed {
            n_tokens,
            scores: scores
                .map(|(genre, shift)| (genre, shift + (rng.f64() * 200.0).round() / 40.0))
                .collect(),
        }
    }

    #[test]
    fn no_genre_is_flagged_more_often_than_the_rate() {
        let mut rng = fastrand::Rng::with_seed(1);
        let observed = [64, 256].map(|n_tokens| observed(&mut rng, n_tokens));
        let table = Table::new(&observed, 1130);
        assert!(table.is_well_formed());
        for observed in &observed {
            for (rate, scores) in [0.001, 0.01, 0.05, 0.5]
                .into_iter()
                .flat_map(|rate| observed.genres().into_iter().map(move |scores| (rate, scores)))
            {
                let n_flagged =
                    scores.iter().filter(|&&score| table.p_value(score, observed.n_tokens) <= rate).count();
                assert!(
                    n_flagged as f64 <= rate * scores.len() as f64,
                    "{n_flagged} of {} at {rate}",
                    scores.len()
                );
            }
        }
    }

    #[test]
    fn the_p_value_falls_with_the_score_at_every_length() {
        let mut rng = fastrand::Rng::with_seed(2);
        let table = Table::new(&[64, 256].map(|n_tokens| observed(&mut rng, n_tokens)), 1130);
        for n_tokens in [1, 64, 100, 256, 1_000_000] {
            let values: Vec<f64> =
                (-100..1000).map(|score| table.p_value(f64::from(score) / 100.0, n_tokens)).collect();
            assert!(values.is_sorted_by(|a, b| a >= b));
            assert_eq!((values[0], values[values.len() - 1]), (1.0, 0.001));
        }
    }

    #[test]
    fn a_rate_that_the_data_cannot_support_is_refused_by_name() {
        let table = Table::new(&[observed(&mut fastrand::Rng::with_seed(3), 64)], 100);
        assert!(table.covers(50) && !table.covers(40));
        assert_eq!(table.check_fpr(0.01), Ok(()));
        assert!(table.check_fpr(0.001).unwrap_err().message.ends_with("is 0.01"));
    }
}
