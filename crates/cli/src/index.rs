//! `twinlens index`.

use std::path::PathBuf;

use anyhow::Result;
use twinlens_core::wording::count;
use twinlens_retrieval::{Added, DEFAULT_THRESHOLD, Finding, MIN_WORDS, Match, Matcher, Writer};

use crate::inputs::{Inputs, Text};
use crate::terminal;

const ACCURACY: &str = "Measured among 100,000 texts at the default threshold, 0.7% of human texts matched \
    (2.9% of abstracts), and 84% of paraphrases. Only stored texts are found, so no match clears nothing.";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Store texts, each once. The index holds them in full
    Add(Arguments),
    /// Look for copies and paraphrases of the stored texts
    Match {
        #[command(flatten)]
        arguments: Arguments,
        /// The least score of a paraphrase, from 0 to 1
        #[arg(long, value_name = "SCORE", default_value_t = DEFAULT_THRESHOLD)]
        threshold: f64,
    },
}

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// The index's folder
    #[arg(long, value_name = "DIR", env = "TWINLENS_INDEX", default_value = "twinlens-index")]
    index: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Add(arguments) => add(arguments),
        Command::Match { arguments, threshold } => find(arguments, threshold),
    }
}

fn add(Arguments { inputs, index, json }: Arguments) -> Result<()> {
    let mut writer = Writer::open(&index)?;
    for (n_read, Text { id, text }) in (1..).zip(inputs.records()) {
        writer.add(&id.unwrap_or_default(), &text)?;
        terminal::show_count(n_read);
    }
    let counts @ Added { added, known, empty, total } = writer.finish()?;
    terminal::clear();
    let [added, known, empty, total] = [added, known, empty, total].map(count);
    let index = terminal::printable(&index.display().to_string());
    terminal::print(&match json {
        true => serde_json::to_string(&counts)?,
        false => format!("Added {added}, already stored {known}, blank {empty}. Texts in {index}: {total}."),
    })?;
    inputs.finish()
}

fn find(Arguments { inputs, index, json }: Arguments, threshold: f64) -> Result<()> {
    let mut matcher = Matcher::open(&index, threshold)?;
    if matcher.n_texts() == 0 {
        terminal::note("the index is empty, so nothing can match");
    }
    for Text { id, text } in inputs.records() {
        let (id, found) = (id.unwrap_or_default(), matcher.find(&text)?);
        match json {
            true => terminal::print_json(&id, &found),
            false => terminal::print(&format!("{}: {}", terminal::name_of(&id), describe(&found))),
        }?;
    }
    if !json {
        terminal::print(&format!("\n{ACCURACY}"))?;
    }
    inputs.finish()
}

fn describe(Match { finding, score, nearest, .. }: &Match) -> String {
    let (nearest, score) =
        (nearest.as_ref().map(terminal::name_of).unwrap_or_default(), score.unwrap_or(0.0));
    match finding {
        Finding::Copy => format!("copy of {nearest}"),
        Finding::Paraphrase => format!("close to {nearest}, as a paraphrase is (score {score:.3})"),
        Finding::None => format!("no match (score {score:.3})"),
        Finding::TooShort => format!("no copy; a search for paraphrases needs {MIN_WORDS} words"),
    }
}
