//! The models that `attack` and `eval --attack` run.

use anyhow::Result;
use twinlens_attack::{Detectors, Finding, Lab, Target, Writing, examine};
use twinlens_core::methods::Method;
use twinlens_core::options::{CheckOptions, ScoreProgress};
use twinlens_core::report::Report;
use twinlens_engine::weights::pair::Pair;
use twinlens_generate::{Generator, Role};
use twinlens_watermark::Watermark;

use crate::check::Strictness;
use crate::runtime::{Runtime, host};
use crate::scorers::Scorers;
use crate::{generator, terminal, watermark};

/// Texts that the detectors take at once, between two updates of the progress bar.
const GROUP: usize = 8;

/// Each model loads when it is first needed.
pub struct Models<'a> {
    runtime: &'a Runtime,
    strictness: &'a Strictness,
    pub pair: &'static Pair,
    scorers: Scorers<'a>,
    generator: Option<Generator>,
    watermark: Watermark,
}

impl<'a> Models<'a> {
    pub async fn new(runtime: &'a Runtime, strictness: &'a Strictness, seed: u32) -> Result<Self> {
        let pair = runtime.models.store(&host()).await?.pair;
        let scorers = Scorers::new(runtime, twinlens_perturb::Options { seed, ..Default::default() });
        let watermark = watermark::open_default(runtime).await?;
        Ok(Self { runtime, strictness, pair, scorers, generator: None, watermark })
    }

    pub async fn generator(&mut self) -> Result<(&mut Generator, &mut Watermark)> {
        let generator = match self.generator.take() {
            Some(generator) => generator,
            None => generator::open(self.runtime, Role::Performer).await?,
        };
        Ok((self.generator.insert(generator), &mut self.watermark))
    }
}

impl Detectors for Models<'_> {
    type Error = anyhow::Error;

    async fn reports(&mut self, texts: &[&str]) -> Result<Vec<Report>> {
        if self.scorers.detector.is_none() {
            self.scorers.detector = Some(self.strictness.detector(self.runtime.engine()).await?);
        }
        let options = CheckOptions { fpr: self.strictness.fpr, ..CheckOptions::default() };
        Ok(self.scorers.detector().await?.check(texts, options, &|_| {}).await?)
    }

    async fn values(&mut self, methods: &[Method], texts: &[&str]) -> Result<Vec<Vec<Option<f64>>>> {
        self.scorers.values(methods, texts).await
    }

    fn watermark(&mut self) -> &mut Watermark {
        &mut self.watermark
    }
}

impl Lab for Models<'_> {
    type Error = anyhow::Error;

    async fn paraphrase(&mut self, texts: &[&str], seed: u64) -> Result<Vec<String>> {
        Ok(twinlens_attack::paraphrase(self.generator().await?.0, texts, seed, &terminal::show_texts).await?)
    }

    async fn write(&mut self, prompts: &[&str], writing: Writing, is_marked: bool) -> Result<Vec<String>> {
        let (generator, watermark) = self.generator().await?;
        let watermark = is_marked.then_some(watermark);
        Ok(twinlens_attack::write(generator, prompts, writing, watermark, &terminal::show_texts).await?)
    }

    async fn examine(&mut self, texts: &[&str], detectors: &[Target]) -> Result<Vec<Vec<Finding>>> {
        let (pair, mut all) = (self.pair, Vec::new());
        for group in texts.chunks(GROUP) {
            all.extend(examine(self, &pair.name, group, detectors).await?);
            terminal::show_texts(ScoreProgress { done: all.len() as u32, total: texts.len() as u32 });
        }
        Ok(all)
    }
}
