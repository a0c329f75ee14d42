//! Runs a pair with seeded weights on one device, to learn whether it is right and how fast it is.

use twinlens_core::evidence::Evidence;
use twinlens_core::{ErrorCode, Result};
use web_time::Instant;

use super::plan::Plan;
use super::schedule::{Pass, Schedule};
use super::shard::Shard;
use crate::backend::Backend;
use crate::weights::pair::{Config, SLICE};
use crate::weights::seeded;

/// How far, in nats, two devices may differ on a token. Rounding accounts for a tenth of it.
const TOLERANCE: f32 = 0.25;
/// The share of the time that the CPU's workers are busy.
const CPU_BUSY: f64 = 0.8;

pub struct Trial<B: Backend> {
    shard: Shard<B>,
    config: Config,
}

impl<B: Backend> Trial<B> {
    pub fn new(backend: B, config: Config) -> Self {
        let (mut shard, rng) = (Shard::new(backend, config, B::MAX_ROWS), &mut fastrand::Rng::with_seed(1));
        config.parts().into_iter().for_each(|id| shard.load(id, &seeded::part(rng, &config, id)));
        Self { shard, config }
    }

    pub fn into_backend(self) -> B {
        self.shard.backend
    }

    /// Reads one window of so many seeded tokens.
    pub async fn read(&mut self, n_tokens: usize) -> Result<Vec<Evidence>> {
        let mut rng = fastrand::Rng::with_seed(2);
        let ids: Vec<u32> = (0..n_tokens).map(|_| rng.u32(..self.config.vocab_size as u32)).collect();
        let (plan, windows) = (Plan::new(&self.config, 1), [&ids[..]]);
        let mut schedule = Schedule::new(&self.config, &plan, Pass::EVIDENCE, &windows, B::MAX_ROWS, 0);
        loop {
            schedule.fill();
            for (_, task) in std::mem::take(&mut schedule.outbox) {
                schedule.hear(task.ticket, self.shard.work(task.message).await?);
            }
            if let Some(window) = schedule.take_finished().pop() {
                return Ok(window.evidence);
            }
        }
    }

    /// The seconds of the quickest of some readings. The first ones wait for compilers.
    pub async fn time(&mut self, n_tokens: usize, n_rounds: usize) -> Result<f64> {
        let mut least = f64::MAX;
        for _ in 0..n_rounds {
            let start = Instant::now();
            self.read(n_tokens).await?;
            least = least.min(start.elapsed().as_secs_f64());
        }
        Ok(least)
    }
}

/// Gives a GPU back if it agrees with the CPU on one layer and one slice of the vocabulary, since some
/// drivers return wrong numbers without an error. With `n_rivals` it must also outrun so many CPU workers.
pub async fn try_gpu<Cpu: Backend, Gpu: Backend>(
    gpu: Gpu,
    config: &Config,
    n_rivals: Option<usize>,
) -> Result<Gpu> {
    let small = Config { num_hidden_layers: 1, vocab_size: SLICE, ..*config };
    let (mut gpu, mut cpu) = (Trial::new(gpu, small), Trial::new(Cpu::open(true).await?, small));
    let agrees = |(a, b): (&Evidence, Evidence)| {
        (a.observer_surprise - b.observer_surprise).abs() + (a.cross_entropy - b.cross_entropy).abs()
            <= TOLERANCE
    };
    if !gpu.read(16).await?.iter().zip(cpu.read(16).await?).all(agrees) {
        return Err(wrong_answer());
    }
    if let Some(n_rivals) = n_rivals {
        // A real batch waits for its readback once too, but does many times the work.
        let (latency, n_rows) = (gpu.time(1, 2).await?, Gpu::MAX_ROWS);
        let work = gpu.time(n_rows, 2).await? - latency;
        let on_gpu = (work + latency / config.num_hidden_layers as f64) / n_rows as f64;
        if on_gpu > cpu.time(48, 6).await? / 48.0 / (n_rivals as f64 * CPU_BUSY).max(1.0) {
            return Err(ErrorCode::GpuUnavailable.error("the GPU is slower than the CPU"));
        }
    }
    Ok(gpu.into_backend())
}

pub fn wrong_answer() -> twinlens_core::Error {
    ErrorCode::GpuUnavailable.error("the GPU got its self-check wrong; update its driver or use the CPU")
}
