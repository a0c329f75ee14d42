//! `twinlens eval`: the verdict, or one of the other methods.

mod attack;
mod claims;
mod compare;
mod detect_gpt;
mod languages;
mod length;
mod retrieval;
mod scores;
mod share;
mod style;
mod verdict;
mod watermark;

use anyhow::{Result, ensure};
use serde::Serialize;
use twinlens_core::methods::Method;
use twinlens_eval::Row;
use twinlens_perturb::DEFAULT_PERTURBATIONS;

use crate::check::Strictness;
use crate::inputs::Inputs;
use crate::labelled::{Selection, Without};
use crate::runtime::Runtime;
use crate::terminal;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// Measure this in place of the verdict
    #[arg(long, value_name = "NAME")]
    method: Option<Subject>,
    /// With --method or --attack, take at most so many texts of each kind, drawn at random
    #[arg(long, value_name = "N")]
    sample: Option<usize>,
    /// The seed of all that is drawn
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many perturbations the methods detect-gpt and detect-gpt-samples make of each text
    #[arg(long, value_name = "N", default_value_t = DEFAULT_PERTURBATIONS, requires = "method")]
    perturbations: u32,
    /// Print all figures as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    verdict: verdict::Options,
    #[command(flatten)]
    without: Without,
    #[command(flatten)]
    strictness: Strictness,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    attack: attack::Options,
    #[command(flatten)]
    runtime: Runtime,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Subject {
    /// Binoculars and the other methods that read the pair alone
    Pair,
    /// The verdict's own score, by the same yardstick
    Head,
    /// The supervised classifier
    Roberta,
    /// The intrinsic dimension
    Phd,
    /// DetectGPT
    DetectGpt,
    /// DetectGPT on text that is sampled from the scoring model
    DetectGptSamples,
    /// PHD and the head in each language
    Languages,
    /// Watermarked generations, and false alarms on the human texts
    Watermark,
    /// The usual ranges of the style measures
    Style,
    /// The corpus share estimate, on mixtures of the texts
    Share,
    /// Copies and paraphrases among stored texts
    Retrieval,
    /// Whether the evidence grows with a text's length
    Length,
    /// Published claims about the methods
    Claims,
}

/// What a measurement is given.
pub struct Job<'a> {
    /// The rows of the chosen split.
    pub rows: Vec<Row>,
    /// The rows of the other splits.
    pub others: Vec<Row>,
    pub sample: Option<usize>,
    pub seed: u64,
    pub perturb: twinlens_perturb::Options,
    pub strictness: &'a Strictness,
    pub selection: &'a Selection,
    pub runtime: &'a Runtime,
}

impl Job<'_> {
    /// At most `--sample` of these, or `default` without that option. The order stays.
    pub fn draw<T>(&self, items: impl IntoIterator<Item = T>, default: usize) -> Vec<T> {
        let numbered = items.into_iter().enumerate().collect::<Vec<_>>();
        let n_wanted = self.sample.unwrap_or(default).min(numbered.len());
        let mut drawn = fastrand::Rng::with_seed(self.seed).choose_multiple(numbered, n_wanted);
        drawn.sort_by_key(|&(index, _)| index);
        drawn.into_iter().map(|(_, item)| item).collect()
    }
}

pub struct Measurement {
    json: String,
    markdown: String,
}

impl Measurement {
    pub fn new(figures: &impl Serialize, markdown: String) -> Result<Self> {
        Ok(Self { json: serde_json::to_string(figures)?, markdown })
    }
}

pub async fn run(arguments: Arguments) -> Result<()> {
    let Arguments { inputs, sample, seed, without, strictness, selection, runtime, .. } = &arguments;
    let perturb = twinlens_perturb::Options { perturbations: arguments.perturbations, seed: *seed as u32 };
    perturb.check()?;
    let mut rows: Vec<Row> = inputs.records().collect();
    without.check(&rows)?;
    rows.retain(|row| !without.leaves_out(row));
    let (rows, others): (Vec<Row>, _) =
        rows.into_iter().partition(|row| selection.takes(row.split.as_deref()));
    ensure!(!rows.is_empty(), "there are no labelled texts to evaluate");

    let job = Job { rows, others, sample: *sample, seed: *seed, perturb, strictness, selection, runtime };
    let Measurement { json, markdown } = match arguments.method {
        None if arguments.attack.is_asked_for() => attack::run(job, &arguments.attack).await,
        None => verdict::run(job, &arguments.verdict).await,
        Some(Subject::Pair) => {
            scores::run(job, &Vec::from_iter(Method::ALL.into_iter().filter(|m| !m.is_extra()))).await
        }
        Some(Subject::Head) => scores::run_head(job).await,
        Some(Subject::Roberta) => scores::run(job, &[Method::Roberta]).await,
        Some(Subject::Phd) => scores::run(job, &[Method::Phd]).await,
        Some(Subject::DetectGpt) => scores::run(job, &[Method::DetectGpt]).await,
        Some(Subject::DetectGptSamples) => detect_gpt::run(job).await,
        Some(Subject::Languages) => languages::run(job).await,
        Some(Subject::Watermark) => watermark::run(job).await,
        Some(Subject::Style) => style::run(job),
        Some(Subject::Share) => share::run(job),
        Some(Subject::Retrieval) => retrieval::run(job),
        Some(Subject::Length) => length::run(job).await,
        Some(Subject::Claims) => claims::run(job).await,
    }?;
    terminal::print(if arguments.json { &json } else { &markdown })?;
    inputs.finish()
}
