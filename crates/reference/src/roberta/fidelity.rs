//! How far the classifier's Fake probability lies from float32.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use twinlens_core::options::Device;
use twinlens_cpu::Cpu;
use twinlens_encoder::{Encoder, MAX_TOKENS, Model, Setup, Worker, framed};
use twinlens_engine::store::Source;
use twinlens_engine::tokenizer::Tokenizer;
use twinlens_eval::Row;
use twinlens_native::{NativeHost, Threads};

use super::{Roberta, published};

const TOLERANCE: f64 = 0.02;
const MIN_TOKENS: usize = 20;

pub async fn run(hub: &Path, rows: &[Row]) -> Result<()> {
    let tokenizer = Tokenizer::new(&published(hub, Model::Detector, "tokenizer.json")?)?;
    let roberta = Roberta::new(&published(hub, Model::Detector, "model.safetensors")?)?;
    let mut rng = fastrand::Rng::with_seed(1);
    let mut cases = Vec::new();
    for row in rows {
        // Short texts are the noisiest, so lengths vary. A character that is cut may become more tokens.
        let tokens = tokenizer.encode(&row.text)?;
        let end = tokens.bytes(0..tokens.ids.len().min(rng.usize(MIN_TOKENS..MAX_TOKENS - 4))).end;
        let text = String::from_utf8_lossy(&row.text.as_bytes()[..end]);
        let exact = roberta.fake_probability(&framed(&tokenizer.encode(&text)?.ids))?;
        cases.push((text, exact));
    }
    let n_unsure = cases.iter().filter(|(_, exact)| (0.03..0.97).contains(exact)).count();
    println!("{} texts; {n_unsure} lie between 0.03 and 0.97 in float32", cases.len());

    let threads = Threads::serving(2, |tasks, send| {
        let mut worker = Worker::<Cpu, Cpu>::default();
        tasks.iter().for_each(|task| pollster::block_on(worker.handle(task, send)));
    });
    let setup = Setup { device: Device::Cpu, source: Source::Hub(hub.display().to_string()), kernel: None };
    let mut encoder = Encoder::new(NativeHost::new(None), threads, setup, Box::new(|_| {}));
    let (mut sum, mut worst, mut worst_log_odds) = (0.0, 0.0_f64, 0.0_f64);
    for (text, exact) in &cases {
        let value = encoder.classify(text, &|_| {}).await?.value.context("a text is empty")?;
        (sum, worst) = (sum + (value - exact).abs(), worst.max((value - exact).abs()));
        worst_log_odds = worst_log_odds.max((value / (1.0 - value) * (1.0 - exact) / exact).ln().abs());
    }
    let mean = sum / cases.len() as f64;
    println!("mean error {mean:.4}, worst {worst:.4}, worst in log-odds {worst_log_odds:.2}");
    ensure!(worst <= TOLERANCE, "a probability is more than {TOLERANCE} from float32");
    Ok(())
}
