//! Chores that need the models in float32.

mod fidelity;
mod model;
mod recipe;
mod roberta;

use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Parser;
use twinlens_encoder::Model;
use twinlens_engine::weights::pair::{DEFAULT_PAIR, Pair};
use twinlens_eval::{Label, Row};

#[derive(Parser)]
struct Arguments {
    /// A folder with the published files, in the hub's URL layout
    #[arg(long)]
    hub: PathBuf,
    /// A folder of labelled texts, as `*.jsonl.gz`
    #[arg(long)]
    corpus: PathBuf,
    #[command(subcommand)]
    chore: Chore,
}

#[derive(clap::Subcommand)]
enum Chore {
    /// Write the recipe and complete the manifest in a folder of crates/engine/pairs
    Recipe {
        folder: PathBuf,
        /// Chooses the texts whose activations are measured
        #[arg(long, default_value_t = 3)]
        seed: u64,
    },
    /// Hold each CPU kernel to float32, on 100 human and 100 machine texts of the calibration split
    Fidelity {
        #[arg(long, default_value = DEFAULT_PAIR)]
        pair: String,
        /// Run only this kernel
        #[arg(long)]
        kernel: Option<String>,
        /// Write the texts and their float32 scores, for `cargo xtask bench --fidelity`
        #[arg(long, value_name = "FILE")]
        export: Option<PathBuf>,
    },
    /// Write the recipe and complete the manifest in a folder of crates/encoder/models
    RobertaRecipe { folder: PathBuf },
    /// Hold the classifier to float32, on texts of the calibration split, half of them human
    RobertaFidelity {
        #[arg(long, default_value_t = 200)]
        texts: usize,
    },
}

fn main() -> Result<()> {
    let Arguments { hub, corpus, chore } = Arguments::parse();
    match chore {
        Chore::Recipe { folder, seed } => {
            let rows = sample(&corpus, recipe::N_TEXTS, seed, |row| row.may_train == Some(true))?;
            recipe::write(&hub, &folder, &rows.into_iter().map(|row| row.text).collect::<Vec<_>>())
        }
        Chore::Fidelity { pair, kernel, export } => {
            let rows = sample(&corpus, 200, 1, |row| row.split.as_deref() == Some("calibration"))?;
            pollster::block_on(fidelity::run(&hub, Pair::named(&pair)?, &rows, kernel, export.as_deref()))
        }
        Chore::RobertaRecipe { folder } => {
            let model = Model::ALL.into_iter().find(|model| folder.ends_with(model.name()));
            let model = model.context("name one of the folders in crates/encoder/models")?;
            let suits = |row: &Row| row.is_in("en") != (model == Model::Multilingual);
            let rows = sample(&corpus, recipe::N_TEXTS, 1, |row| row.may_train == Some(true) && suits(row))?;
            let texts: Vec<_> = rows.into_iter().map(|row| row.text).collect();
            roberta::recipe::write(&hub, &folder, model, &texts)
        }
        Chore::RobertaFidelity { texts } => {
            let rows = sample(&corpus, texts, 1, |row| row.split.as_deref() == Some("calibration"))?;
            pollster::block_on(roberta::fidelity::run(&hub, &rows))
        }
    }
}

/// A seeded sample of the rows that pass, half human and half machine.
fn sample(corpus: &Path, n_rows: usize, seed: u64, passes: impl Fn(&Row) -> bool) -> Result<Vec<Row>> {
    let mut paths: Vec<PathBuf> =
        std::fs::read_dir(corpus)?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "gz"));
    paths.sort();
    let mut rows: Vec<Row> = Vec::new();
    for path in paths {
        let lines = BufReader::new(flate2::read::GzDecoder::new(std::fs::File::open(path)?));
        rows.extend(
            serde_json::Deserializer::from_reader(lines).into_iter().collect::<Result<Vec<Row>, _>>()?,
        );
    }
    fastrand::Rng::with_seed(seed).shuffle(&mut rows);
    let passes = &passes;
    let of =
        |label| rows.iter().filter(move |row| row.label == label && passes(row)).take(n_rows / 2).cloned();
    Ok(of(Label::Human).chain(of(Label::Machine)).collect())
}
