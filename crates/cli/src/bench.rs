//! `twinlens bench`.

use std::time::Instant;

use anyhow::Result;
use twinlens_core::options::Device;
use twinlens_cpu::Cpu;
use twinlens_engine::backend::{Backend, MAX_WINDOW};
use twinlens_engine::run::plan::Depth;
use twinlens_engine::run::profile::{Profile, busy_share, time};
use twinlens_engine::run::trial::Trial;
use twinlens_engine::run::{Pass, Reader, with_kernel};
use twinlens_engine::weights::pair::{Config, DEFAULT_PAIR, Pair};
use twinlens_gpu::Gpu;

use crate::runtime::Runtime;
use crate::terminal::print;

/// Each job's name, and its number of windows and of tokens in each.
const JOBS: [(&str, usize, usize); 3] =
    [("a sentence", 1, 32), ("a paragraph", 1, 256), ("an article", 8, 400)];
/// The fewest rows that a batch has, which is the least favourable case for the simulation's times.
const SMALL_BATCH: usize = 24;

#[derive(clap::Args)]
pub struct Arguments {
    /// How many times each job is timed; the median is shown
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Also time each CPU kernel, and simulate how busy 2 to 16 cores would be
    #[arg(long)]
    profile: bool,
    #[command(flatten)]
    runtime: Runtime,
}

pub async fn run(Arguments { rounds, profile, runtime }: Arguments) -> Result<()> {
    if runtime.device == Device::Gpu {
        return on_seeded_weights(&runtime, rounds).await;
    }
    let start = Instant::now();
    let mut engine = runtime.engine().await?;
    let (ready, config) = (start.elapsed(), engine.pair().config);
    engine.load_all().await?;
    let (pair, (_, kernel)) = (&engine.pair().name, engine.running_on());
    print(&format!("{pair} on {kernel}: ready in {ready:.2?}, and whole in {:.2?}", start.elapsed()))?;
    print("tokens a second            whole pair  first stage")?;
    let mut rng = fastrand::Rng::with_seed(1);
    for (name, n_windows, n_tokens) in JOBS {
        let ids: Vec<u32> = (0..n_windows * n_tokens).map(|_| rng.u32(..config.vocab_size as u32)).collect();
        let windows: Vec<&[u32]> = ids.chunks(n_tokens).collect();
        let mut line = format!("{name:12}{:5} tokens", ids.len());
        for depth in [Depth::Pair, Depth::First] {
            let read = async || Ok(engine.read(&windows, Pass::new(depth, &[]), &mut |_| Ok(())).await?);
            line += &format!("{:13.0}", ids.len() as f64 / median_seconds(rounds, read).await?);
        }
        print(&line)?;
    }
    if profile {
        let cpu: &mut Cpu = &mut with_kernel(true, runtime.kernel.clone()).await?;
        print_profile("one core", &Profile::of(cpu, &config, Cpu::MAX_ROWS).await?, &config)?;
        print_simulation(&Profile::of(cpu, &config, SMALL_BATCH).await?, &config)?;
    }
    Ok(())
}

async fn median_seconds(rounds: u32, mut job: impl AsyncFnMut() -> Result<()>) -> Result<f64> {
    let mut seconds = Vec::new();
    for _ in 0..rounds {
        let start = Instant::now();
        job().await?;
        seconds.push(start.elapsed().as_secs_f64());
    }
    seconds.sort_by(f64::total_cmp);
    Ok(seconds[seconds.len() / 2])
}

/// Needs no models, and so no network.
async fn on_seeded_weights(runtime: &Runtime, rounds: u32) -> Result<()> {
    let Pair { name, config, .. } = Pair::named(runtime.models.pair.as_deref().unwrap_or(DEFAULT_PAIR))?;
    let mut gpu: Gpu = with_kernel(true, runtime.kernel.clone()).await?;
    print(&format!("seeded weights of {name}'s shape, on {} with {}", gpu.adapter_name(), gpu.kernel()))?;
    let profile = Profile::of(&mut gpu, config, Gpu::MAX_ROWS).await?;
    print_profile("the GPU", &profile, config)?;
    let mut out = gpu.floats(Gpu::PEAK_THREADS);
    let peak = Gpu::PEAK_OPERATIONS / time(&mut gpu, |gpu| gpu.multiply_add(&mut out)).await?;
    let share = 100.0 * profile.matrix_operations(config) / peak;
    print(&format!("that is {share:.0}% of the {:.0} G of a loop of float multiply-adds", peak / 1e9))?;
    let mut trial = Trial::new(gpu, *config);
    let seconds = median_seconds(rounds, async || Ok(trial.read(MAX_WINDOW).await.map(drop)?)).await?;
    Ok(print(&format!("\nthe whole pair reads {:.0} tokens a second", MAX_WINDOW as f64 / seconds))?)
}

fn print_profile(place: &str, profile: &Profile, config: &Config) -> Result<()> {
    print(&format!("\n{:32}µs a token  share", format!("the pair on {place}")))?;
    let kernels = profile.by_kernel(config);
    let total: f64 = kernels.iter().map(|(_, seconds)| seconds).sum();
    for (name, seconds) in kernels {
        print(&format!("{name:32}{:10.1}{:6.0}%", seconds * 1e6, 100.0 * seconds / total))?;
    }
    let operations = profile.matrix_operations(config) / 1e9;
    Ok(print(&format!("the matrix kernel does {operations:.0} G operations a second"))?)
}

fn print_simulation(profile: &Profile, config: &Config) -> Result<()> {
    print("\nsimulated share of the time that cores compute: whole pair, first stage")?;
    print("cores     256 tokens   3,200 tokens  32,000 tokens")?;
    for n_workers in [2, 4, 8, 16] {
        let mut line = format!("{n_workers:5}");
        for (n_windows, n_tokens) in [(1, 256), (8, 400), (80, 400)] {
            let ids = vec![1; n_windows * n_tokens];
            let windows: Vec<&[u32]> = ids.chunks(n_tokens).collect();
            let [pair, first] = [Depth::Pair, Depth::First]
                .map(|depth| 100.0 * busy_share(config, profile, n_workers, depth, &windows, Cpu::MAX_ROWS));
            line += &format!("{pair:9.0}%,{first:3.0}%");
        }
        print(&line)?;
    }
    Ok(())
}
