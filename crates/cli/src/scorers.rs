//! Any method's result for texts. Each model loads when a method first needs it.

use anyhow::Result;
use serde::Serialize;
use twinlens_core::error_rates::Named;
use twinlens_core::methods::Method;
use twinlens_core::options::ScoreProgress;
use twinlens_core::report::Score;
use twinlens_dimension::{Dimension, dimension};
use twinlens_encoder::Classification;
use twinlens_engine::detector::Detector;
use twinlens_engine::run::Engine;
use twinlens_native::Threads;
use twinlens_perturb::{DetectGpt, MaskFiller, Options};

use crate::encoder::CliEncoder;
use crate::runtime::Runtime;
use crate::{detect_gpt, encoder};

#[derive(Serialize)]
#[serde(untagged)]
pub enum Scored {
    Pair(Score),
    DetectGpt(Named<DetectGpt>),
    Phd(Named<Dimension>),
    Roberta(Named<Classification>),
}

impl Scored {
    pub fn value_and_token_count(&self) -> (Option<f64>, u32) {
        match self {
            Self::Pair(score) => (score.value, score.token_count),
            Self::DetectGpt(Named { details, .. }) => (details.value, details.token_count),
            Self::Phd(Named { details, .. }) => (details.value, details.token_count),
            Self::Roberta(Named { details, .. }) => (details.value, details.token_count),
        }
    }
}

pub struct Scorers<'a> {
    runtime: &'a Runtime,
    /// Its seed is PHD's too.
    options: Options,
    pub detector: Option<Detector<Engine<Threads>>>,
    encoder: Option<CliEncoder>,
    filler: Option<MaskFiller>,
}

impl<'a> Scorers<'a> {
    pub fn new(runtime: &'a Runtime, options: Options) -> Self {
        Self { runtime, options, detector: None, encoder: None, filler: None }
    }

    /// The pair's detector; the one with its own calibration, unless another has been put in its place.
    pub async fn detector(&mut self) -> Result<&mut Detector<Engine<Threads>>> {
        if self.detector.is_none() {
            self.detector = Some(Detector::new(self.runtime.engine().await?, None)?);
        }
        Ok(self.detector.as_mut().expect("it has just been made"))
    }

    /// Progress counts tokens: of all the texts for the pair's methods, and of each in turn for the others.
    pub async fn score(
        &mut self,
        method: Method,
        texts: &[&str],
        with_tokens: bool,
        on_progress: &dyn Fn(ScoreProgress),
    ) -> Result<Vec<Scored>> {
        if !method.is_extra() {
            let scores = self.detector().await?.score(texts, method, with_tokens, on_progress).await?;
            return Ok(scores.into_iter().map(Scored::Pair).collect());
        }
        let mut results = Vec::new();
        for text in texts {
            results.push(self.score_extra(method, text, on_progress).await?);
        }
        Ok(results)
    }

    async fn score_extra(
        &mut self,
        method: Method,
        text: &str,
        on_progress: &dyn Fn(ScoreProgress),
    ) -> Result<Scored> {
        if method == Method::DetectGpt {
            let (mut filler, runtime, options) = (self.filler.take(), self.runtime, self.options);
            let details =
                detect_gpt::score(&mut filler, runtime, self.detector().await?, text, options, on_progress)
                    .await?;
            self.filler = filler;
            return Ok(Scored::DetectGpt(Named { method, details }));
        }
        let encoder = self.encoder.get_or_insert_with(|| encoder::open(self.runtime));
        Ok(if method == Method::Phd {
            let details = dimension(encoder, text, self.options.seed.into(), on_progress).await?;
            Scored::Phd(Named { method, details })
        } else {
            Scored::Roberta(Named { method, details: encoder.classify(text, on_progress).await? })
        })
    }

    /// [method][text]. One reading serves all of the pair's methods.
    pub async fn values(&mut self, methods: &[Method], texts: &[&str]) -> Result<Vec<Vec<Option<f64>>>> {
        let mut evidence = Vec::new();
        if methods.iter().any(|method| !method.is_extra()) {
            for score in self.detector().await?.score(texts, Method::Perplexity, true, &|_| {}).await? {
                evidence.push(Vec::from_iter(score.tokens.into_iter().flatten().map(|token| token.evidence)));
            }
        }
        let mut values = Vec::new();
        for &method in methods {
            values.push(if method.is_extra() {
                let results = self.score(method, texts, false, &|_| {}).await?;
                results.iter().map(|result| result.value_and_token_count().0).collect()
            } else {
                evidence.iter().map(|tokens| method.value(tokens)).collect()
            });
        }
        Ok(values)
    }
}
