//! `twinlens bench`.

use std::time::Instant;

use anyhow::Result;
use twinlens_engine::run::plan::Depth;
use twinlens_engine::run::{Pass, Reader};

use crate::runtime::Runtime;
use crate::terminal;

/// Each job's name, and its number of windows and of tokens in each.
const JOBS: [(&str, usize, usize); 3] =
    [("a sentence", 1, 32), ("a paragraph", 1, 256), ("an article", 8, 400)];

#[derive(clap::Args)]
pub struct Arguments {
    /// How many times each job is timed; the median is shown
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    #[command(flatten)]
    runtime: Runtime,
}

pub async fn run(Arguments { rounds, runtime }: Arguments) -> Result<()> {
    let start = Instant::now();
    let mut engine = runtime.engine().await?;
    terminal::print(&format!(
        "{} on {}, ready in {:.2?}",
        engine.pair().name,
        engine.running_on().1,
        start.elapsed()
    ))?;
    terminal::print("tokens a second            whole pair  first stage")?;
    let mut rng = fastrand::Rng::with_seed(1);
    for (name, n_windows, n_tokens) in JOBS {
        let ids: Vec<u32> =
            (0..n_windows * n_tokens).map(|_| rng.u32(..engine.pair().config.vocab_size as u32)).collect();
        let windows: Vec<&[u32]> = ids.chunks(n_tokens).collect();
        let mut line = format!("{name:12}{:5} tokens", ids.len());
        for depth in [Depth::Pair, Depth::First] {
            let mut seconds = Vec::new();
            for _ in 0..rounds {
                let start = Instant::now();
                engine.read(&windows, Pass { depth, taps: &[] }, &mut |_| Ok(())).await?;
                seconds.push(start.elapsed().as_secs_f64());
            }
            seconds.sort_by(f64::total_cmp);
            line += &format!("{:13.0}", ids.len() as f64 / seconds[seconds.len() / 2]);
        }
        terminal::print(&line)?;
    }
    Ok(())
}
