//! `twinlens bench`.

use std::time::Instant;

use anyhow::Result;
use twinlens_engine::run::Pass;
use twinlens_engine::run::plan::Depth;

use crate::runtime::Runtime;
use crate::terminal;

#[derive(clap::Args)]
pub struct Arguments {
    /// How many times each job is timed
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    #[command(flatten)]
    runtime: Runtime,
}

pub async fn run(Arguments { rounds, runtime }: Arguments) -> Result<()> {
    let start = Instant::now();
    let mut engine = runtime.engine().await?;
    terminal::print(&format!("{} on {}, ready in {:.2?}", engine.pair.name, engine.running_on().1, start.elapsed()))?;
    let mut rng = fastrand::Rng::with_seed(1);
    for (depth, n_windows, n_tokens) in [(Depth::Pair,1, 256), (Depth::Pair,8, 400),(Depth::First,1,256),(Depth::First,16,400)] {
        let ids: Vec<u32> = (0..n_windows * n_tokens).map(|_| rng.u32(..engine.pair.config.vocab_size as u32)).collect();
        let windows: Vec<&[u32]> = ids.chunks(n_tokens).collect();
        let mut seconds = Vec::new();
        for _ in 0..rounds {
            let start = Instant::now();
            engine.read(&windows, Pass { depth, taps: &[] }, &mut |_| Ok(())).await?;
            seconds.push(start.elapsed().as_secs_f64());
        }
        seconds.sort_by(f64::total_cmp);
        terminal::print(&format!("{depth:?} {n_windows} x {n_tokens} tokens: {:.0} tokens a second", ids.len() as f64 / seconds[seconds.len() / 2]))?;
    }
    Ok(())
}
