//! `twinlens train`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use twinlens_engine::detector::calibration::to_json;
use twinlens_eval::Row;
use twinlens_eval::render::{Table, interval, markdown, name, percent};
use twinlens_languages::MODEL;
use twinlens_train::languages::Validation;

use crate::inputs::Inputs;
use crate::labelled::{Without, check_out, feature_folder};
use crate::runtime::{Runtime, cache_folder};
use crate::{encoder, terminal};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// Where the head goes; `twinlens calibrate --head` takes it from there
    #[arg(long, short, value_name = "FILE", default_value = "head.json")]
    out: PathBuf,
    /// Fit and calibrate the head for other languages than English, and print how each fared
    #[arg(long, conflicts_with = "steps")]
    languages: bool,
    #[command(flatten)]
    without: Without,
    /// Steps of gradient descent
    #[arg(long, default_value_t = 4000, value_parser = clap::value_parser!(u32).range(1..))]
    steps: u32,
    #[command(flatten)]
    runtime: Runtime,
}

pub async fn run(Arguments { inputs, out, languages, without, steps, runtime }: Arguments) -> Result<()> {
    check_out(&out, &[".json"])?;
    let rows: Vec<Row> = inputs.records().collect();
    without.check(&rows)?;
    if languages {
        let rows: Vec<&Row> = rows.iter().filter(|row| !without.leaves_out(row)).collect();
        for_languages(&rows, &out, &runtime).await?;
        return inputs.finish();
    }
    let mut engine = runtime.engine().await?;
    let folder = feature_folder(&engine)?;
    let head = twinlens_train::train(
        &mut engine,
        &folder,
        &rows,
        &|row| without.leaves_out(row),
        steps as usize,
        &terminal::note,
        &terminal::show_tokens,
    )
    .await?;
    terminal::write(&out, to_json(&head).as_bytes())?;
    terminal::print(&format!(
        "the head is in {}; calibrate it with `twinlens calibrate --head`",
        out.display()
    ))?;
    inputs.finish()
}

/// The calibration takes its name from its file.
async fn for_languages(rows: &[&Row], out: &Path, runtime: &Runtime) -> Result<()> {
    let (mut encoder, folder) = (encoder::open(runtime), cache_folder("features")?.join(MODEL.name()));
    let stem = out.file_stem().unwrap_or_default().to_string_lossy().into();
    let (calibration, validations) =
        twinlens_train::languages::train(&mut encoder, &folder, rows, stem, &terminal::show_texts).await?;
    terminal::write(out, to_json(&calibration).as_bytes())?;

    let row = |Validation { code, separation, flagged }: &Validation| {
        let smallest_fpr = calibration.languages.get(code).map(|language| language.table.smallest_fpr());
        let mut cells = vec![
            name(code),
            format!("{} / {}", separation.human.texts, separation.machine.texts),
            interval(separation.auroc, |area| format!("{area:.3}")),
            interval(separation.detection[0].detected, percent),
            smallest_fpr.map_or("no verdict".into(), |fpr| fpr.to_string()),
        ];
        cells.extend(flagged.map(|rate| rate.map_or("–".into(), |rate| percent(rate.estimate.value))));
        cells
    };
    let header = [
        "Language",
        "Human / machine",
        "AUROC",
        "Caught at 5%",
        "Strictest fpr",
        "Humans flagged",
        "Machines flagged",
    ];
    let table = Table::new(
        "Cross-validation, and the thresholds at an fpr of 0.05",
        &header,
        validations.iter().map(row),
    );
    terminal::print(&markdown::table(&table))?;
    terminal::note(&format!("the head and its calibration are in {}", out.display()));
    Ok(())
}
