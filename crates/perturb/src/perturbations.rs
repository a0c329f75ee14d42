//! Makes a text's perturbations, a batch of pieces at a time.

use std::collections::VecDeque;

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use twinlens_core::options::{ScoreProgress, check_length};
use twinlens_core::{ErrorCode, Result};

use crate::fill::{Fill, Gapped};
use crate::masks::{self, MIN_WORDS};

pub const DEFAULT_PERTURBATIONS: u32 = 20;
const MAX_PERTURBATIONS: u32 = 1000;
const MAX_TRIES: u32 = 10;
/// Pieces that T5 fills together. Each holds about 20 MB of keys and values.
const BATCH: usize = if cfg!(target_arch = "wasm32") { 5 } else { 10 };

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(rename = "DetectGptOptions"))]
#[serde(default, rename_all = "camelCase")]
pub struct Options {
    /// How many perturbations are made, 1 to 1,000. The time grows in step.
    pub perturbations: u32,
    pub seed: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self { perturbations: DEFAULT_PERTURBATIONS, seed: 0 }
    }
}

impl Options {
    pub fn check(self) -> Result<()> {
        if (1..=MAX_PERTURBATIONS).contains(&self.perturbations) {
            return Ok(());
        }
        let message = format!("the number of perturbations must lie between 1 and {MAX_PERTURBATIONS}");
        Err(ErrorCode::InvalidArgument.error(message))
    }
}

/// One piece of one perturbation.
struct Job {
    perturbation: usize,
    piece: usize,
    n_tries: u32,
    rng: Rng,
}

/// A perturbation under way.
struct Open {
    index: usize,
    pieces: Vec<Option<String>>,
    n_missing: usize,
}

/// The work on one text.
pub struct Perturbations {
    /// Empty if the text is too short.
    pieces: Vec<String>,
    n_wanted: usize,
    n_started: usize,
    n_made: usize,
    n_failed: usize,
    rng: Rng,
    open: VecDeque<Open>,
    jobs: VecDeque<Job>,
}

impl Perturbations {
    pub fn new(text: &str, options: Options) -> Result<Self> {
        options.check()?;
        check_length(text.len())?;
        let is_enough = text.split(' ').filter(|word| !word.trim().is_empty()).nth(MIN_WORDS - 1).is_some();
        Ok(Self {
            pieces: if is_enough { masks::pieces(text) } else { Vec::new() },
            n_wanted: options.perturbations as usize,
            n_started: 0,
            n_made: 0,
            n_failed: 0,
            rng: Rng::with_seed(options.seed.into()),
            open: VecDeque::new(),
            jobs: VecDeque::new(),
        })
    }

    fn is_too_short(&self) -> bool {
        self.pieces.is_empty()
    }

    /// Once most have failed, the rest would be a biased few.
    pub fn has_given_up(&self) -> bool {
        2 * self.n_failed > self.n_wanted
    }

    pub fn is_done(&self) -> bool {
        self.is_too_short() || self.has_given_up() || self.n_made + self.n_failed == self.n_wanted
    }

    pub fn n_failed(&self) -> u32 {
        self.n_failed as u32
    }

    /// In perturbations, made or failed.
    pub fn progress(&self) -> ScoreProgress {
        let done = if self.is_done() { self.n_wanted } else { self.n_made + self.n_failed };
        ScoreProgress { done: done as u32, total: self.n_wanted as u32 }
    }

    /// Fills one batch, and returns the perturbed texts that this completes; there may be none. They come
    /// in a fixed order, so those of a smaller number of perturbations are the first of a larger.
    pub fn step(&mut self, filler: &mut impl Fill) -> Result<Vec<String>> {
        if self.is_done() {
            return Ok(Vec::new());
        }
        while self.jobs.len() < BATCH && self.n_started < self.n_wanted {
            let (perturbation, n_pieces) = (self.n_started, self.pieces.len());
            let job = |piece| Job { perturbation, piece, n_tries: 0, rng: self.rng.fork() };
            self.jobs.extend((0..n_pieces).map(job));
            self.open.push_back(Open {
                index: perturbation,
                pieces: vec![None; n_pieces],
                n_missing: n_pieces,
            });
            self.n_started += 1;
        }

        let mut batch: Vec<Job> = self.jobs.drain(..BATCH.min(self.jobs.len())).collect();
        let (mut masked, mut gapped) = (Vec::new(), Vec::new());
        for job in &mut batch {
            let items = masks::mask(&self.pieces[job.piece], &mut job.rng);
            gapped.extend(
                items.iter().map(|items| Gapped { stretches: masks::stretches(items), rng: job.rng.fork() }),
            );
            masked.push(items);
        }
        let mut all_fills = filler.fill(gapped)?.into_iter();
        for (job, items) in batch.into_iter().zip(masked) {
            let piece = items.and_then(|items| Some(masks::filled(&items, &all_fills.next()??)));
            let Some(at) = self.open.iter().position(|open| open.index == job.perturbation) else { continue };
            if piece.is_some() {
                self.open[at].pieces[job.piece] = piece;
                self.open[at].n_missing -= 1;
            } else if job.n_tries + 1 < MAX_TRIES {
                self.jobs.push_front(Job { n_tries: job.n_tries + 1, ..job });
            } else {
                self.jobs.retain(|other| other.perturbation != job.perturbation);
                self.open.remove(at);
                self.n_failed += 1;
            }
        }

        let n_whole = self.open.iter().take_while(|open| open.n_missing == 0).count();
        self.n_made += n_whole;
        let join = |open: Open| open.pieces.into_iter().flatten().collect::<Vec<_>>().join(" ");
        Ok(self.open.drain(..n_whole).map(join).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Writes a random number into each gap, or fails at this rate.
    struct Flaky {
        failure_rate: f32,
        n_asked: usize,
    }

    impl Fill for Flaky {
        fn fill(&mut self, texts: Vec<Gapped>) -> Result<Vec<Option<Vec<String>>>> {
            self.n_asked += texts.len();
            let fill = |Gapped { stretches, mut rng }| {
                let fills = stretches[1..].iter().map(|_| rng.u16(..).to_string()).collect();
                (rng.f32() >= self.failure_rate).then_some(fills)
            };
            Ok(texts.into_iter().map(fill).collect())
        }
    }

    fn run(n_words: usize, perturbations: u32, failure_rate: f32) -> (Vec<String>, Perturbations, usize) {
        let text = vec!["word"; n_words].join(" ");
        let mut work = Perturbations::new(&text, Options { perturbations, seed: 3 }).unwrap();
        let (mut filler, mut texts) = (Flaky { failure_rate, n_asked: 0 }, Vec::new());
        while !work.is_done() {
            texts.extend(work.step(&mut filler).unwrap());
        }
        (texts, work, filler.n_asked)
    }

    #[test]
    fn every_piece_is_perturbed_and_more_perturbations_only_add() {
        for (n_words, n_masks) in [(14, 1), (200, 15), (1600, 120)] {
            let (texts, work, _) = run(n_words, 20, 0.3);
            assert_eq!((texts.len(), work.n_failed()), (20, 0));
            assert!(texts.iter().all(|text| text.matches("word").count() == n_words - 2 * n_masks));
            assert_eq!(run(n_words, 7, 0.3).0, texts[..7]);
        }
    }

    #[test]
    fn failed_perturbations_are_dropped_and_counted() {
        let (texts, work, _) = run(500, 60, 0.8);
        assert!(work.n_failed() > 5 && !work.has_given_up());
        assert_eq!(texts.len() + work.n_failed() as usize, 60);
    }

    #[test]
    fn fills_that_always_fail_end_after_a_bounded_number_of_tries() {
        for n_words in [50, 5000] {
            let (texts, work, n_asked) = run(n_words, 20, 1.0);
            assert!(texts.is_empty() && work.has_given_up());
            assert!(n_asked <= 11 * BATCH * MAX_TRIES as usize, "{n_asked}");
        }
    }

    #[test]
    fn spaces_are_not_words_and_options_have_limits() {
        for text in ["", &" ".repeat(40), &"a ".repeat(13), &" \n".repeat(40), &"字".repeat(500)] {
            assert!(Perturbations::new(text, Options::default()).unwrap().is_too_short());
        }
        for perturbations in [0, MAX_PERTURBATIONS + 1] {
            assert!(Perturbations::new("", Options { perturbations, seed: 0 }).is_err());
        }
    }
}
