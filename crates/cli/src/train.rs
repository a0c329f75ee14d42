use anyhow::Result;
use serde_json::{Value, json};
use twinlens_core::prepare::prepare;
use twinlens_engine::run::plan::Depth;
use twinlens_eval::{Kind, Row};
use twinlens_train::{features::Features, sample};

use crate::inputs::{Inputs, Record};
use crate::runtime::{Runtime, cache_folder};

impl Record for Row {
    const SHAPE: &str = "a string in `text`, and human, machine or mixed in `label`";

    fn text(&self) -> &str {
        &self.text
    }

    fn id(&mut self) -> &mut Option<Value> {
        &mut self.id
    }

    fn of_plain(_: String) -> Result<Self> {
        anyhow::bail!("it has no label; give a .jsonl file whose lines have `text` and `label`")
    }
}

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    #[arg(long)]
    todo: Option<String>,
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    runtime: Runtime,
}

pub async fn run(Arguments { inputs, runtime, todo, full }: Arguments) -> Result<()> {
    let mut engine = runtime.engine().await?;
    let features = Features::new(cache_folder("features")?, engine.pair);
    if let Some(todo) = todo {
        let windows: Vec<Vec<u32>> = serde_json::from_slice(&std::fs::read(todo)?)?;
        let n = std::cell::Cell::new(0);
        let show = |p: twinlens_core::options::ScoreProgress| if p.done / 200_000 != n.replace(p.done / 200_000) { eprintln!("{p:?}") };
        return features.ensure(&mut engine, windows.iter().map(Vec::as_slice).collect(), if full { Depth::Pair } else { Depth::First }, &show).await;
    }
    let rows: Vec<Row> = inputs.records().collect();
    let meta = |row: &Row| json!({"id": row.id, "kind": row.kind().name(), "maker": row.maker()});
    for s in sample::choose(&rows, &engine.tokenizer)? {
        println!("{}", json!({"set": "train", "meta": meta(s.row), "windows": [&s.ids], "paths": [features.path(&s.ids, Depth::First)]}));
    }
    for row in rows.iter().filter(|row| row.split.as_deref() == Some("calibration") && row.kind() != Kind::Mixed || row.split.as_deref() == Some("calibration")) {
        let p = prepare(&row.text);
        if p.abstain.is_some() || p.n_words < 40 { continue }
        let tokens = engine.tokenizer.encode(&p.text)?;
        let windows: Vec<&[u32]> = tokens.windows(&p.text).into_iter().map(|w| &tokens.ids[w]).collect();
        let ends: Vec<usize> = p.sentences.iter().map(|s| tokens.ends.partition_point(|&e| e as usize <= s.end)).collect();
        let places: Vec<_> = p.sentences.iter().map(|s| p.original_range(s.clone())).map(|r| [r.start, r.end]).collect();
        let paths: Vec<_> = windows.iter().map(|w| features.path(w, Depth::First)).collect();
        println!("{}", json!({"set": "cal", "meta": meta(row), "windows": windows, "paths": paths, "ends": ends, "places": places}));
    }
    Ok(())
}
