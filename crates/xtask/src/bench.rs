//! Prepares the peer and starts the browser benchmark.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::browsers::CHROMIUM;
use crate::process::{Run, command};
use crate::{files, hub, node};

#[derive(clap::Args)]
pub struct Options {
    /// Take one kind of measurement
    #[arg(long, value_parser = ["speed", "memory", "page"])]
    only: Option<String>,
    /// How many times each side is timed
    #[arg(long, default_value_t = 9, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
}

pub fn run(options: &Options) -> Result<()> {
    let hub = hub::fetch()?;
    crate::build()?;
    let mut bench = node::node()?;
    bench.args(["bench/run.ts", "--rounds", &options.rounds.to_string()]);
    if let Some(only) = &options.only {
        bench.args(["--only", only]);
    }
    if options.only.as_deref().is_none_or(|only| only == "speed") {
        node::install("bench")?;
        node::esbuild()?
            .args(["bench/peer/page.ts", "--external:onnxruntime-web/*", "--outdir=target/bench"])
            .run()?;
        bench.arg("--peer").arg(export_peer(&hub)?);
    }
    bench.env(CHROMIUM.variable, CHROMIUM.get()?).run()
}

/// Returns a folder that holds the pair as `observer.onnx` and `performer.onnx`.
fn export_peer(hub: &Path) -> Result<PathBuf> {
    const SCRIPT: &str = "bench/peer/export.py";
    const REQUIREMENTS: &str = "bench/peer/requirements.txt";
    let folder = files::dev_cache()?.join("peer");
    let models = hub::model_paths()?;
    let inputs = (files::read(SCRIPT)?, files::read(REQUIREMENTS)?, &models);
    files::unless_fresh(&folder.join(".xtask-stamp"), inputs, || {
        let venv = files::dev_cache()?.join("peer-venv");
        let system = which::which("python3")
            .or_else(|_| which::which("python"))
            .context("the peer's models are exported with Python; install Python 3.11 or later")?;
        command(system).args(["-m", "venv"]).arg(&venv).run()?;
        let python = || command(venv.join(if cfg!(windows) { "Scripts/python" } else { "bin/python" }));
        python().args(["-m", "pip", "install", "--quiet", "--requirement", REQUIREMENTS]).run()?;
        ["observer.onnx", "performer.onnx"].into_iter().zip(&models).try_for_each(|(name, model)| {
            python().arg(SCRIPT).arg(hub.join(model)).arg(folder.join(name)).run()
        })
    })?;
    Ok(folder)
}
