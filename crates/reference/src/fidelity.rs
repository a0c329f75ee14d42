//! How far each CPU kernel's Binoculars scores lie from float32.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use twinlens_core::evidence::Evidence;
use twinlens_core::methods::Method;
use twinlens_core::options::Device;
use twinlens_cpu::Cpu;
use twinlens_engine::backend::Backend;
use twinlens_engine::run::{Engine, Pass, Reader, Setup};
use twinlens_engine::store::Source;
use twinlens_engine::tokenizer::Tokenizer;
use twinlens_engine::weights::pair::{Pair, hash};
use twinlens_eval::{Label, Row};
use twinlens_native::{NativeHost, Threads, write_whole};

use crate::model::{Model, evidence, hub_file, read};

const N_TOKENS: usize = 256;
/// The bound on the mean error, and on the change in AUROC.
const TOLERANCE: f64 = 0.005;

fn binoculars(evidence: &[Evidence]) -> f64 {
    Method::Binoculars.value(evidence).unwrap_or(f64::NAN)
}

pub async fn run(
    hub: &Path,
    pair: &Pair,
    rows: &[Row],
    kernel: Option<String>,
    export: Option<&Path>,
) -> Result<()> {
    let tokenizer = Tokenizer::new(&read(&hub_file(hub, &pair.observer, "tokenizer.json"))?)?;
    let ids = |row: &Row| Ok(tokenizer.encode(&row.text)?.ids.into_iter().take(N_TOKENS).collect());
    let windows: Vec<Vec<u32>> = rows.iter().map(ids).collect::<Result<_>>()?;
    let exact = float32_scores(hub, pair, &windows)?;
    if let Some(path) = export {
        let entry = |((row, ids), float32): ((&Row, &Vec<u32>), _)| {
            let end = tokenizer.encode(&row.text)?.bytes(0..ids.len()).end;
            let text = String::from_utf8_lossy(&row.text.as_bytes()[..end]);
            Ok(serde_json::json!({ "text": text, "label": row.label, "float32": float32 }))
        };
        let entries: Vec<_> = rows.iter().zip(&windows).zip(&exact).map(entry).collect::<Result<_>>()?;
        write_whole(path, &serde_json::to_vec(&entries)?)?;
    }
    let auroc = |scores: &[f64]| {
        let of = |label| {
            rows.iter().zip(scores).filter(move |(row, _)| row.label == label).map(|(_, score)| score)
        };
        let pairs = of(Label::Machine).flat_map(|machine| of(Label::Human).map(move |human| machine < human));
        pairs.clone().filter(|&right| right).count() as f64 / pairs.count() as f64
    };
    println!("{} texts; AUROC in float32 {:.4}", rows.len(), auroc(&exact));

    let windows: Vec<&[u32]> = windows.iter().map(Vec::as_slice).collect();
    let host = NativeHost::new(None);
    let mut all_pass = true;
    for kernel in kernel.map_or_else(|| Cpu::all().iter().map(Cpu::kernel).collect(), |kernel| vec![kernel]) {
        let source = Source::Hub(hub.display().to_string());
        let setup = Setup {
            device: Device::Cpu,
            source,
            pair: Some(pair.name.clone()),
            kernel: Some(kernel.clone()),
        };
        let threads = Threads::spawn::<Cpu, Cpu>(&host, std::thread::available_parallelism()?.get());
        let mut engine = Engine::load(&host, threads, setup, Box::new(|_| {})).await?;
        let mut scores = Vec::new();
        let mut keep = |window: twinlens_engine::run::Window| {
            scores.push(binoculars(&window.evidence));
            Ok(())
        };
        engine.read(&windows, Pass::EVIDENCE, &mut keep).await?;
        let errors = || scores.iter().zip(&exact).map(|(score, exact)| (score - exact).abs());
        let (mean, worst) = (errors().sum::<f64>() / rows.len() as f64, errors().fold(0.0, f64::max));
        let bias = (scores.iter().sum::<f64>() - exact.iter().sum::<f64>()) / rows.len() as f64;
        println!(
            "{kernel:12} mean error {mean:.4}, bias {bias:.4}, worst {worst:.4}, AUROC {:.4}",
            auroc(&scores)
        );
        all_pass &= mean <= TOLERANCE && (auroc(&scores) - auroc(&exact)).abs() <= TOLERANCE;
    }
    ensure!(all_pass, "a kernel is more than {TOLERANCE} from float32");
    Ok(())
}

/// They take minutes, so they are kept in the cache folder.
fn float32_scores(hub: &Path, pair: &Pair, windows: &[Vec<u32>]) -> Result<Vec<f64>> {
    let key = hash(&serde_json::to_vec(&(&pair.observer, &pair.performer, windows))?);
    let cache = NativeHost::cache_root().context("set TWINLENS_CACHE")?.join("float32").join(key);
    if let Ok(json) = std::fs::read(&cache) {
        return Ok(serde_json::from_slice(&json)?);
    }
    let model = |origin| Model::new(pair.config, &read(&hub_file(hub, origin, "model.safetensors"))?);
    let models = [model(&pair.observer)?, model(&pair.performer)?];
    let scores: Vec<f64> =
        windows.iter().map(|ids| Ok(binoculars(&evidence(&models, ids)?))).collect::<Result<_>>()?;
    write_whole(&cache, &serde_json::to_vec(&scores)?)?;
    Ok(scores)
}
