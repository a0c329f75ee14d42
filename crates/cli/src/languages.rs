//! The main check, with the verdicts in other languages than English.

use anyhow::Result;
use twinlens_core::options::{CheckOptions, ScoreProgress};
use twinlens_core::prepare::Passages;
use twinlens_core::report::Report;
use twinlens_engine::detector::{Detector, Event};
use twinlens_engine::run::Reader;
use twinlens_languages::Judge;

use crate::encoder::{self, CliEncoder};
use crate::runtime::Runtime;

pub struct Checker<'a, R> {
    detector: Detector<R>,
    runtime: &'a Runtime,
    /// Its threads start with the first text that needs it.
    encoder: Option<CliEncoder>,
    judge: Judge,
    /// Whether texts in other languages are left as the main check reports them.
    pub english_only: bool,
}

impl<'a, R: Reader> Checker<'a, R> {
    pub fn new(detector: Detector<R>, runtime: &'a Runtime) -> Self {
        Self { detector, runtime, encoder: None, judge: Judge::default(), english_only: false }
    }

    pub fn smallest_fpr(&self) -> Option<f64> {
        self.detector.smallest_fpr()
    }

    pub async fn check(
        &mut self,
        texts: &[&str],
        options: CheckOptions,
        on_progress: &dyn Fn(ScoreProgress),
    ) -> Result<Vec<Report>> {
        self.check_without(texts, &[], options, on_progress).await
    }

    /// Skips each text's `shared` passages.
    pub async fn check_without(
        &mut self,
        texts: &[&str],
        shared: &[Passages],
        options: CheckOptions,
        on_progress: &dyn Fn(ScoreProgress),
    ) -> Result<Vec<Report>> {
        let on_event = |event| {
            if let Event::Progress(progress) = event {
                on_progress(progress);
            }
        };
        let mut reports = self.detector.check_without(texts, shared, options, &on_event).await?;
        if !self.english_only && reports.iter().any(|report| report.awaits_language(options.fpr)) {
            let encoder = self.encoder.get_or_insert_with(|| encoder::open(self.runtime));
            self.judge.complete(encoder, texts, &mut reports, options.fpr, on_progress).await?;
        }
        Ok(reports)
    }
}
