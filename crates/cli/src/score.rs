//! `twinlens score`.

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use twinlens_core::error_rates::{ErrorRate, Named, Rated};
use twinlens_core::methods::Method;
use twinlens_engine::run::Reader;
use twinlens_perturb::{DEFAULT_PERTURBATIONS, Options};

use crate::inputs::{Inputs, Text, in_groups};
use crate::runtime::Runtime;
use crate::scorers::{Scored, Scorers};
use crate::{detect_gpt, dimension, terminal};

#[derive(clap::Args)]
pub struct Arguments {
    /// The method
    #[arg(long, value_parser = PossibleValuesParser::new(Method::ALL.map(Method::name)).try_map(|name| name.parse::<Method>()))]
    method: Method,
    #[command(flatten)]
    inputs: Inputs,
    /// Print a line of JSON for each text
    #[arg(long)]
    json: bool,
    /// Add the evidence for each token, with the methods that read the pair alone
    #[arg(long)]
    tokens: bool,
    /// How many perturbations detect-gpt makes of each text
    #[arg(long, value_name = "N", default_value_t = DEFAULT_PERTURBATIONS)]
    perturbations: u32,
    /// The seed of what detect-gpt and phd draw
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u32,
    #[command(flatten)]
    runtime: Runtime,
}

pub async fn run(
    Arguments { method, inputs, json, tokens, perturbations, seed, runtime }: Arguments,
) -> Result<()> {
    ensure!(
        !(tokens && method.is_extra()),
        "{} has no evidence for each token; leave out --tokens",
        method.name()
    );
    let options = Options { perturbations, seed };
    options.check()?;
    let mut scorers = Scorers::new(&runtime, options);
    let mut last_rate = None;
    for group in in_groups(inputs.records::<Text>()) {
        // The other methods take each text by itself, so its result need not wait for the rest.
        for batch in group.chunks(if method.is_extra() { 1 } else { group.len() }) {
            let texts: Vec<&str> = batch.iter().map(|input| input.text.as_str()).collect();
            let results = match scorers.score(method, &texts, tokens, &terminal::show_tokens).await {
                // The next text may be in a language whose encoder is there.
                Err(error) if method == Method::Phd => {
                    terminal::complain(
                        &error.context(terminal::name_of(&batch[0].id.clone().unwrap_or_default())),
                    );
                    continue;
                }
                results => results?,
            };
            let pair = scorers.detector.as_ref().map(|detector| detector.reader.pair().name.as_str());
            let error_rate = *last_rate.insert(method.error_rate(pair));
            for (Text { id, text }, result) in batch.iter().zip(results) {
                let id = id.clone().unwrap_or_default();
                if json {
                    terminal::print_json(&id, &Rated { result, error_rate })?;
                } else {
                    print(&terminal::name_of(&id), text, method, &result)?;
                }
            }
        }
    }
    if let Some(rate) = last_rate.filter(|_| !json) {
        terminal::print(summary_of(rate))?;
    }
    inputs.finish()
}

pub fn summary_of(rate: Option<&ErrorRate>) -> &str {
    rate.map_or("Its error rate has not been measured with this pair.", |rate| &rate.summary)
}

fn print(name: &str, text: &str, method: Method, result: &Scored) -> Result<()> {
    let (value, n_tokens) = result.value_and_token_count();
    let value = value.map_or("has no value".into(), |value| format!("{value:.4}"));
    terminal::print(&format!("{name}: {} {value} ({n_tokens} tokens)", method.name()))?;
    let details = match result {
        Scored::Pair(score) => return Ok(terminal::print_tokens(text, score.tokens.as_deref())?),
        Scored::DetectGpt(Named { details, .. }) => detect_gpt::describe(details),
        Scored::Phd(Named { details, .. }) => dimension::describe(details),
        Scored::Roberta(Named { details, .. }) if details.windows.len() > 1 => {
            let values: Vec<String> =
                details.windows.iter().map(|window| format!("{:.2}", window.value)).collect();
            vec![format!("in {} windows: {}", values.len(), values.join(" "))]
        }
        Scored::Roberta(_) => Vec::new(),
    };
    Ok(details.iter().try_for_each(|line| terminal::print(&format!("  {line}")))?)
}
