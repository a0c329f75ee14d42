//! `twinlens attack`.

mod models;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;
use twinlens_attack::{Attack, Finding, Options, Round, Target};
use twinlens_core::{Error, ErrorCode};
use twinlens_engine::weights::pair::Pair;
use twinlens_eval::render::{Table, markdown};
use twinlens_watermark::CLEARS_NOTHING;

pub use self::models::Models;
use crate::check::Strictness;
use crate::inputs::{Inputs, Text};
use crate::runtime::Runtime;
use crate::score::summary_of;
use crate::terminal;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// The attack. For the two surprises, the inputs are prompts
    #[arg(long, value_name = "NAME", default_value = "paraphrase", value_parser = attack_names())]
    attack: Attack,
    #[command(flatten)]
    settings: Settings,
    /// Take the inputs for prompts, and attack their watermarked answers
    #[arg(long)]
    watermark: bool,
    /// The seed of all that is drawn
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u32,
    /// Print a line of JSON for each text
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    strictness: Strictness,
    #[command(flatten)]
    runtime: Runtime,
}

#[derive(clap::Args)]
#[group(id = "attack-settings")]
pub struct Settings {
    /// How often a text is changed, 1 to 20 [default: 5 for paraphrase or with --until-fooled, else 1]
    #[arg(long, value_name = "N")]
    rounds: Option<u32>,
    /// End a text's rounds once this detector does not flag it [default: verdict]
    #[arg(long, value_name = "NAME", num_args = 0..=1, require_equals = true, default_missing_value = "verdict",
        value_parser = target_names(), hide_possible_values = true)]
    until_fooled: Option<Target>,
    /// The share of letters, spaces or tokens that a round changes [default: 0.2]
    #[arg(long, value_name = "SHARE")]
    rate: Option<f64>,
    /// The detectors under attack [default: all but detect-gpt]
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = target_names())]
    detectors: Option<Vec<Target>>,
}

pub fn attack_names() -> impl TypedValueParser<Value = Attack> {
    PossibleValuesParser::new(Attack::ALL.map(Attack::name))
        .try_map(|name| serde_json::from_value::<Attack>(name.into()))
}

fn target_names() -> impl TypedValueParser<Value = Target> {
    PossibleValuesParser::new(Target::all().map(Target::name)).try_map(|name| name.parse::<Target>())
}

impl Settings {
    pub fn options(&self, attack: Attack, seed: u32) -> Result<Options> {
        let (rounds, until_fooled, usual) = (self.rounds, self.until_fooled, Options::default());
        let (rate, detectors) =
            (self.rate.unwrap_or(usual.rate), self.detectors.clone().unwrap_or(usual.detectors));
        let options = Options { attack, rounds, rate, detectors, until_fooled, watermark: false, seed };
        options.check()?;
        Ok(options)
    }
}

pub async fn run(arguments: Arguments) -> Result<()> {
    #[derive(Serialize)]
    struct Trail<'a> {
        attack: Attack,
        rounds: &'a [Round],
    }
    let Arguments { inputs, attack, settings, watermark, seed, json, strictness, runtime } = arguments;
    let options = Options { watermark, ..settings.options(attack, seed)? };
    let mut records = inputs.records::<Text>().peekable();
    if records.peek().is_none() {
        return inputs.finish();
    }
    let (mut models, mut n_refused) = (Models::new(&runtime, &strictness, seed).await?, 0);
    for Text { id, text } in records {
        let id = id.unwrap_or_default();
        match twinlens_attack::run(&mut models, &[&text], &options).await {
            Ok(trails) if json => terminal::print_json(&id, &Trail { attack, rounds: &trails[0] })?,
            Ok(trails) => print(&terminal::name_of(&id), &trails[0])?,
            Err(error)
                if error.downcast_ref().is_some_and(|error: &Error| error.code == ErrorCode::TextTooLong) =>
            {
                terminal::complain(&error.context(terminal::name_of(&id)));
                n_refused += 1;
            }
            Err(error) => return Err(error),
        }
    }
    if !json {
        options
            .targets()
            .into_iter()
            .try_for_each(|target| terminal::print(&caution(target, &strictness, models.pair)))?;
    }
    ensure!(n_refused == 0, "inputs that were too long: {n_refused}");
    inputs.finish()
}

/// A column for each round, and then the last round's text.
fn print(name: &str, rounds: &[Round]) -> Result<()> {
    let row = |name: &str, cell: &dyn Fn(&Round) -> Option<String>| -> Vec<String> {
        [name.into()]
            .into_iter()
            .chain(rounds.iter().map(|round| cell(round).unwrap_or("none".into())))
            .collect()
    };
    let describe = |finding: &Finding| {
        let value = match finding.verdict {
            Some(verdict) => format!("{verdict:?}").to_lowercase(),
            None => format!("{:.2}", finding.value?),
        };
        Some(value + if finding.flagged == Some(true) { " !" } else { "  " })
    };
    let of_detector =
        |first: &Finding| row(first.detector.name(), &|round| describe(round.finding(first.detector)?));
    let mut rows: Vec<Vec<String>> = rounds[0].findings.iter().map(of_detector).collect();
    let percent = |share: Option<f64>| Some(format!("{:.0}%  ", 100.0 * share?));
    if rounds[0].overlap.words_kept.is_some() {
        rows.push(row("words kept", &|round| percent(round.overlap.words_kept)));
        rows.push(row("phrases copied", &|round| percent(round.overlap.phrases_copied)));
    }
    let table = Table { title: name.into(), header: header("! is a flag", rounds.len()), rows };
    terminal::print(&format!("{}\n", markdown::table(&table)))?;
    let lines = rounds[rounds.len() - 1].text.lines().map(terminal::printable);
    Ok(terminal::print(&format!("{}\n", lines.collect::<Vec<_>>().join("\n")))?)
}

pub fn header(corner: &str, n_columns: usize) -> Vec<String> {
    [corner.into(), "Before".into()]
        .into_iter()
        .chain((1..n_columns).map(|round| format!("Round {round}")))
        .collect()
}

/// How often the detector is wrong with no attack.
fn caution(target: Target, strictness: &Strictness, pair: &Pair) -> String {
    let words = match target {
        Target::Verdict => format!("It flags at most {}% of human texts.", (100.0 * strictness.fpr) as f32),
        Target::Watermark => format!("Its z with the default key. {CLEARS_NOTHING}"),
        Target::Method(method) => summary_of(method.error_rate(Some(&pair.name))).into(),
    };
    format!("{}: {words}", target.name())
}
