//! `twinlens calibrate`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;
use twinlens_engine::calibrate::{Human, calibrate};
use twinlens_engine::detector::calibration::{from_json, to_json};
use twinlens_engine::detector::head::Head;
use twinlens_eval::Label;

use crate::inputs::{Inputs, Record, read_text};
use crate::labelled::{Selection, check_out};
use crate::runtime::Runtime;
use crate::terminal;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// Where the calibration goes; `twinlens check --calibration` takes it from there
    #[arg(long, short, value_name = "FILE", default_value = "calibration.json")]
    out: PathBuf,
    /// The name that reports give it [default: the file's]
    #[arg(long)]
    name: Option<String>,
    /// A head from `twinlens train`, in place of the pair's own
    #[arg(long, value_name = "FILE")]
    head: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    runtime: Runtime,
}

/// A text counts as human unless its label says otherwise.
#[derive(Default, Deserialize)]
struct Line {
    id: Option<Value>,
    text: String,
    label: Option<Label>,
    domain: Option<String>,
    source: Option<String>,
    split: Option<String>,
}

impl Record for Line {
    const SHAPE: &str = "a string in `text`, and human, machine or mixed in any `label`";

    fn text(&self) -> &str {
        &self.text
    }

    fn id(&mut self) -> &mut Option<Value> {
        &mut self.id
    }

    fn of_plain(text: String) -> Result<Self> {
        Ok(Self { text, ..Self::default() })
    }
}

pub async fn run(Arguments { inputs, out, name, head, selection, runtime }: Arguments) -> Result<()> {
    check_out(&out, &[".json"])?;
    let parse = |path: PathBuf| {
        from_json::<Head>(&read_text(&path)?, "train").with_context(|| path.display().to_string())
    };
    let head = head.map(parse).transpose()?;
    let is_wanted = |line: &Line| {
        line.label.is_none_or(|label| label == Label::Human) && selection.takes(line.split.as_deref())
    };
    let human = |line: Line| Human {
        text: line.text,
        genre: line.domain.unwrap_or_default(),
        source: line.source.unwrap_or_default(),
    };
    let humans: Vec<Human> = inputs.records().filter(is_wanted).map(human).collect();

    let mut reader = selection.reader(&runtime).await?;
    let name = name.unwrap_or_else(|| out.file_stem().unwrap_or_default().to_string_lossy().into());
    let calibration = calibrate(&mut reader, head, name, &humans, &terminal::show_tokens).await?;
    terminal::write(&out, to_json(&calibration).as_bytes())?;
    terminal::print(&format!(
        "{} is calibrated on {} of {} human texts, and supports an fpr of {} or more",
        out.display(),
        calibration.texts,
        humans.len(),
        calibration.table.smallest_fpr()
    ))?;
    inputs.finish()
}
