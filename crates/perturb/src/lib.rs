//! DetectGPT (Mitchell et al. 2023): a model's own text lies at a peak of its probability, so rewriting a few
//! words makes it less likely by more than it does a person's.

mod attention;
mod fill;
mod masks;
mod outcome;
mod perturbations;
mod t5;
mod weights;

use twinlens_core::Result;
use twinlens_core::options::ScoreProgress;
use twinlens_core::report::Score;

pub use fill::{Fill, Gapped, MaskFiller};
pub use outcome::{DetectGpt, Reason};
use perturbations::Perturbations;
pub use perturbations::{DEFAULT_PERTURBATIONS, Options};
pub use weights::{PartId, T5_BASE};

/// DetectGPT's result for a text exactly as given. `score` gives `Method::Perplexity` for a few texts at a
/// time, and `filler` is awaited only if the text is long enough. Progress counts perturbations. To cancel,
/// drop the future.
pub async fn detect_gpt<'a, F: Fill + 'a>(
    text: &str,
    options: Options,
    filler: impl Future<Output = Result<&'a mut F>>,
    mut score: impl AsyncFnMut(&[&str]) -> Result<Vec<Score>>,
    on_progress: &dyn Fn(ScoreProgress),
) -> Result<DetectGpt> {
    let mut work = Perturbations::new(text, options)?;
    let filler = if work.is_done() { None } else { Some(filler.await?) };
    on_progress(work.progress());
    let mut scores = score(&[text]).await?;
    if let Some(filler) = filler {
        while !work.is_done() {
            let texts = work.step(filler)?;
            scores.extend(score(&Vec::from_iter(texts.iter().map(String::as_str))).await?);
            on_progress(work.progress());
        }
    }
    Ok(DetectGpt::new(&work, &scores[0], &scores[1..]))
}
