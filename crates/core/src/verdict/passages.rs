//! Divides a flagged text into machine and human passages, with a two-state model.

use std::ops::Range;

use super::search::Piece;

/// The mean logit above which a sentence speaks for a machine.
const MIDPOINT: f64 = 0.0;
/// No sentence counts for more than this much, so that one odd sentence cannot start a passage.
const CLIP: f64 = 8.0;
/// The price of a change of author, in logits summed over tokens.
const SWITCH_COST: f64 = 100.0;

/// For each sentence, whether the cheapest path calls it machine.
pub fn machine_sentences(sentences: &[Piece], head: usize) -> Vec<bool> {
    // How far the best path that ends in a machine sentence is ahead of the best other one.
    let mut lead: f64 = 0.0;
    let step = |sentence: &Piece| {
        lead = lead.clamp(-SWITCH_COST, SWITCH_COST)
            + (sentence.mean(head) - MIDPOINT).clamp(-CLIP, CLIP) * sentence.n_tokens as f64;
        lead
    };
    let leads: Vec<f64> = sentences.iter().map(step).collect();
    let mut is_machine = lead > 0.0;
    let back = |lead: &f64| {
        is_machine = if lead.abs() > SWITCH_COST { *lead > 0.0 } else { is_machine };
        is_machine
    };
    let mut labels: Vec<bool> = leads.iter().rev().map(back).collect();
    labels.reverse();
    labels
}

/// The stretches of equal labels.
pub fn runs<T: Copy + PartialEq>(labels: &[T]) -> Vec<(Range<usize>, T)> {
    let mut end = 0;
    let run = |run: &[T]| {
        end += run.len();
        (end - run.len()..end, run[0])
    };
    labels.chunk_by(T::eq).map(run).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_path_is_the_best_of_all() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let sentence = |_| Piece::of(&vec![[rng.f32() * 24.0 - 12.0; 2]; rng.usize(1..50)]);
            let sentences: Vec<Piece> = (0..8).map(sentence).collect();
            let worth = |labels: &[bool]| {
                let gain = |(sentence, _): (&Piece, _)| {
                    (sentence.mean(0) - MIDPOINT).clamp(-CLIP, CLIP) * sentence.n_tokens as f64
                };
                sentences.iter().zip(labels).filter(|(_, label)| **label).map(gain).sum::<f64>()
                    - SWITCH_COST * runs(labels).len() as f64
            };
            let best = (0..256)
                .map(|bits| worth(&[0, 1, 2, 3, 4, 5, 6, 7].map(|i| bits >> i & 1 == 1)))
                .fold(f64::MIN, f64::max);
            assert!((worth(&machine_sentences(&sentences, 0)) - best).abs() < 1e-6);
        }
    }
}
