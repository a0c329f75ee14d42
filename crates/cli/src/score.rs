//! `twinlens score`.

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use twinlens_core::methods::Method;
use twinlens_engine::detector::Detector;

use crate::inputs::{Inputs, Text, in_groups};
use crate::runtime::Runtime;
use crate::terminal;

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
    /// Add the evidence for each token
    #[arg(long)]
    tokens: bool,
    #[command(flatten)]
    runtime: Runtime,
}

pub async fn run(Arguments { method, inputs, json, tokens, runtime }: Arguments) -> Result<()> {
    let mut groups = in_groups(inputs.records::<Text>()).peekable();
    if groups.peek().is_none() {
        return inputs.finish();
    }
    let mut detector = Detector::new(runtime.engine().await?, None)?;
    for group in groups {
        let texts: Vec<&str> = group.iter().map(|input| input.text.as_str()).collect();
        let scores = detector.score(&texts, method, tokens, &terminal::show_reading).await?;
        for (Text { id, text }, score) in group.into_iter().zip(scores) {
            let id = id.unwrap_or_default();
            if json {
                terminal::print_json(&id, &score)?;
                continue;
            }
            let value = score.value.map_or("has no value".into(), |value| format!("{value:.4}"));
            terminal::print(&format!(
                "{}: {} {value} ({} tokens)",
                terminal::name_of(&id),
                method.name(),
                score.token_count
            ))?;
            terminal::print_tokens(&text, score.tokens.as_deref())?;
        }
    }
    inputs.finish()
}
