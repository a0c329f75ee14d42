//! The score of a text: its most machine-like stretch, or the whole of it, weighed by length.

use std::ops::{Add, Range};

/// The log-odds against a human author for one token: of a chat model, and of a base generator.
pub type Logits = [f32; 2];
pub const CHAT: usize = 0;
pub const BASE: usize = 1;

/// For each head, what a stretch's mean is drawn towards, and the length at which the noise in a human
/// stretch's mean equals the spread between authors. Base generators' logits are far noisier.
pub const ANCHORS: [f64; 2] = [-4.5, -10.0];
const NOISY_TOKENS: [f64; 2] = [80.0, 200.0];
/// No more of one author's text makes that author's style less likely.
const SETTLED_TOKENS: usize = 320;
/// The shortest and longest stretches that are tried beside the whole text.
const RUN_TOKENS: Range<usize> = 48..768;
/// What a stretch loses for having been chosen, and again for each factor of e by which the text is longer.
const RUN_PENALTY: (f64, f64) = (0.5, 0.5);
/// Puts the base generators' score on the chat models' scale. The two agree near the default
/// threshold; below it, an ordinary base score soon falls out of account.
const BASE_SCALE: (f64, f64) = (4.8, 2.0);

/// Some tokens in a row, such as a sentence.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Piece {
    pub n_tokens: usize,
    pub sums: [f64; 2],
}

impl Add for Piece {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            n_tokens: self.n_tokens + other.n_tokens,
            sums: [CHAT, BASE].map(|head| self.sums[head] + other.sums[head]),
        }
    }
}

impl Piece {
    pub fn of(logits: &[Logits]) -> Self {
        Self {
            n_tokens: logits.len(),
            sums: [CHAT, BASE].map(|head| logits.iter().map(|token| f64::from(token[head])).sum()),
        }
    }

    pub fn total(pieces: &[Self]) -> Self {
        pieces.iter().copied().fold(Self::default(), Add::add)
    }

    pub fn mean(self, head: usize) -> f64 {
        self.sums[head] / self.n_tokens.max(1) as f64
    }

    /// The mean, scaled so that human stretches of every length spread alike.
    pub fn steadied(self, head: usize) -> f64 {
        let n_tokens = self.n_tokens.min(SETTLED_TOKENS) as f64;
        ANCHORS[head]
            + (self.mean(head) - ANCHORS[head]) * (n_tokens / (n_tokens + NOISY_TOKENS[head])).sqrt()
    }

    fn scores(self) -> [f64; 2] {
        [self.steadied(CHAT), BASE_SCALE.0 + BASE_SCALE.1 * self.steadied(BASE)]
    }

    /// The head with the higher score.
    pub fn leading_head(self) -> usize {
        if self.scores()[BASE] > self.scores()[CHAT] { BASE } else { CHAT }
    }

    pub fn score(self) -> f64 {
        let [chat, base] = self.scores();
        chat.max(base)
    }

    /// The score as a part of a text with so many tokens. Only chat models' passages are sought:
    /// base generators are too hard to tell in a part of a text.
    pub fn score_within(self, n_text_tokens: usize) -> f64 {
        self.steadied(CHAT)
            - RUN_PENALTY.0
            - RUN_PENALTY.1 * (n_text_tokens as f64 / self.n_tokens as f64).ln()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub score: f64,
    /// The pieces that have the score.
    pub run: Range<usize>,
    pub whole: Piece,
}

/// `None` if there are no tokens.
pub fn search(pieces: &[Piece]) -> Option<Finding> {
    let whole = Piece::total(pieces);
    let mut best = Finding { score: whole.score(), run: 0..pieces.len(), whole };
    for start in 0..pieces.len() {
        let mut run = Piece::default();
        for (last, &piece) in pieces.iter().enumerate().skip(start) {
            run = run + piece;
            if run.n_tokens >= RUN_TOKENS.end {
                break;
            }
            if run.n_tokens >= RUN_TOKENS.start && run.steadied(CHAT) - RUN_PENALTY.0 > best.score {
                let score = run.score_within(whole.n_tokens);
                if score > best.score {
                    best = Finding { score, run: start..last + 1, whole };
                }
            }
        }
    }
    (whole.n_tokens > 0).then_some(best)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_machine_stretch_is_found_wherever_it_lies() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let (start, len) = (rng.usize(..40), rng.usize(4..12));
            let piece = |i| {
                let mut logits = [-10.0 + rng.f32(); 2];
                logits[CHAT] += if (start..start + len).contains(&i) { 30.0 } else { 0.0 };
                Piece::of(&vec![logits; rng.usize(15..30)])
            };
            let pieces: Vec<Piece> = (0..60).map(piece).collect();
            assert_eq!(search(&pieces).unwrap().run, start..start + len);
        }
    }

    #[test]
    fn more_of_the_same_never_scores_above_its_mean() {
        assert_eq!(search(&[]), None);
        for n_pieces in [1, 10, 1000] {
            assert!(search(&vec![Piece::of(&[[-1.0, -9.0]; 20]); n_pieces]).unwrap().score < -1.0);
        }
    }
}
