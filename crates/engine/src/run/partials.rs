//! Merges the slices of the vocabulary, as online softmax does.

use twinlens_core::evidence::Evidence;

use crate::backend::Partial;

/// One row's evidence from its partial sums, which must cover the vocabulary.
pub fn merge<'a>(slices: impl Iterator<Item = &'a Partial> + Clone) -> Evidence {
    let sum = |term: &dyn Fn(&Partial) -> f64| slices.clone().map(term).sum::<f64>();
    let max = |of: fn(&Partial) -> f32| f64::from(slices.clone().map(of).fold(f32::MIN, f32::max));
    let (p_max, q_max) = (max(|s| s.p_max), max(|s| s.q_max));
    let p_log_sum = p_max + sum(&|s| f64::from(s.p_sum) * (f64::from(s.p_max) - p_max).exp()).ln();
    let q_log_sum = q_max + sum(&|s| f64::from(s.q_sum) * (f64::from(s.q_max) - q_max).exp()).ln();

    // Within a slice, a log-probability is the logit less the slice's maximum, plus this shift.
    let p_shift = |s: &Partial| f64::from(s.p_max) - p_log_sum;
    let q_shift = |s: &Partial| f64::from(s.q_max) - q_log_sum;
    let expectation = |term: &dyn Fn(&Partial) -> f64| sum(&|s| p_shift(s).exp() * term(s));
    let log_p = expectation(&|s| f64::from(s.pp) + p_shift(s) * f64::from(s.p_sum));
    let log_q = expectation(&|s| f64::from(s.pq) + q_shift(s) * f64::from(s.p_sum));
    let log_q_squared = expectation(&|s| {
        f64::from(s.pqq) + q_shift(s) * (2.0 * f64::from(s.pq) + q_shift(s) * f64::from(s.p_sum))
    });

    Evidence {
        observer_surprise: (p_log_sum - sum(&|s| s.p_target.into())) as f32,
        performer_surprise: (q_log_sum - sum(&|s| s.q_target.into())) as f32,
        cross_entropy: -log_q as f32,
        cross_variance: (log_q_squared - log_q * log_q).max(0.0) as f32,
        entropy: -log_p as f32,
        least_surprise: (q_log_sum - q_max) as f32,
        repeat_surprise: (q_log_sum - sum(&|s| s.q_input.into())) as f32,
        rank: (sum(&|s| s.n_above.into()) as u32).saturating_add(1),
    }
}
