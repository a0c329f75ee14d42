//! Divides a flagged text into machine and human passages, with a two-state model.

use std::ops::Range;

use super::search::Piece;

/// A sentence speaks for a machine if its mean logit is above this share of the found passage's,
const MIDPOINT_SHARE: f64 = 0.35;
/// or above this, or within this of the found passage's, which a lenient threshold lets be negative.
const MAX_MIDPOINT: f64 = 3.0;
const MIN_MARGIN: f64 = 1.0;
/// No sentence counts for more than this much, so that one odd sentence cannot start a passage.
const CLIP: f64 = 5.0;
/// The price of a change of author, in logits summed over tokens.
const SWITCH_COST: f64 = 60.0;

/// How much a sentence speaks for the author of the passage that was found.
fn gain(sentence: &Piece, found: Piece) -> f64 {
    let head = found.leading_head();
    let midpoint = (MIDPOINT_SHARE * found.mean(head)).min(MAX_MIDPOINT).min(found.mean(head) - MIN_MARGIN);
    (sentence.mean(head) - midpoint).clamp(-CLIP, CLIP) * sentence.n_tokens as f64
}

/// For each sentence, whether the cheapest path calls it machine.
pub fn machine_sentences(sentences: &[Piece], found: Piece) -> Vec<bool> {
    // How far the best path that ends in a machine sentence is ahead of the best other one.
    let mut lead: f64 = 0.0;
    let step = |sentence: &Piece| {
        lead = lead.clamp(-SWITCH_COST, SWITCH_COST) + gain(sentence, found);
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
    fn sentences_like_the_found_passage_go_with_it_at_any_level() {
        for level in [-3.0, 0.0, 2.0, 15.0] {
            let sentences = [Piece::of(&[[level, -20.0]; 20]); 10];
            assert_eq!(machine_sentences(&sentences, Piece::total(&sentences)), [true; 10], "{level}");
        }
    }

    #[test]
    fn the_path_is_the_best_of_all() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let sentence = |_| Piece::of(&vec![[rng.f32() * 24.0 - 12.0; 2]; rng.usize(1..50)]);
            let sentences: Vec<Piece> = (0..8).map(sentence).collect();
            let worth = |labels: &[bool]| {
                let gain = |(sentence, _)| gain(sentence, sentences[0]);
                sentences.iter().zip(labels).filter(|(_, label)| **label).map(gain).sum::<f64>()
                    - SWITCH_COST * runs(labels).len() as f64
            };
            let best = (0..256)
                .map(|bits| worth(&[0, 1, 2, 3, 4, 5, 6, 7].map(|i| bits >> i & 1 == 1)))
                .fold(f64::MIN, f64::max);
            assert!((worth(&machine_sentences(&sentences, sentences[0])) - best).abs() < 1e-6);
        }
    }
}
