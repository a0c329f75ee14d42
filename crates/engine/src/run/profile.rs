//! Where the time goes: each kernel on seeded values of the real shape, and a plan played through with
//! those times.

use std::collections::VecDeque;
use std::rc::Rc;

use twinlens_core::Result;
use web_time::Instant;

use super::messages::{Gathered, Outcome, Reply, Task};
use super::plan::{Depth, Plan};
use super::schedule::{Pass, Schedule};
use crate::backend::{Backend, HEAD, Input, Logits, MAX_WINDOW, Partial, Row, Store, rotations};
use crate::weights::pair::{Config, SLICE};
use crate::weights::seeded;

/// A kernel is repeated until a reading takes this long, which makes the readback's share small.
const MIN_SECONDS: f64 = 0.05;

/// The seconds that one batch takes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Profile {
    pub n_rows: usize,
    /// In one layer of one model.
    pub quantize: f64,
    pub matmul: f64,
    pub attend: f64,
    /// In one slice of both vocabularies.
    pub logits: f64,
    pub fold: f64,
}

/// The seconds that the work takes which `call` enqueues.
pub async fn time<B: Backend>(backend: &mut B, mut call: impl FnMut(&mut B)) -> Result<f64> {
    let (probe, mut n_calls, mut is_warm) = (backend.floats(1), 1, false);
    loop {
        let start = Instant::now();
        (0..n_calls).for_each(|_| call(backend));
        backend.read(&[(&probe, 1)]).await?;
        let seconds = start.elapsed().as_secs_f64();
        if std::mem::replace(&mut is_warm, true) && seconds >= MIN_SECONDS {
            return Ok(seconds / f64::from(n_calls));
        }
        n_calls *= if seconds < MIN_SECONDS { 2 } else { 1 };
    }
}

impl Profile {
    /// The rows lie in the middle of a window.
    pub async fn of<B: Backend>(backend: &mut B, config: &Config, n_rows: usize) -> Result<Self> {
        let (rng, mut profile) = (&mut fastrand::Rng::with_seed(1), Self { n_rows, ..Self::default() });
        let len = B::MAX_ROWS * (2 * config.intermediate_size).max(SLICE);
        let (x, mut out) = (backend.upload(&seeded::floats(rng, len)), backend.floats(len));
        let mut a = backend.quantized(config.intermediate_size.max(config.hidden_size));
        let normalize = Input::Normalize { epsilon: config.rms_norm_eps };
        let inputs = [normalize, Input::Plain, normalize, Input::SwiGlu, normalize];
        let shapes = seeded::layer_shapes(config).into_iter().chain([(config.hidden_size, SLICE)]);
        for (i, (input, (n_in, n_out))) in inputs.into_iter().zip(shapes).enumerate() {
            let balance = backend.upload(&seeded::balance(n_in));
            let w = backend.matrix(&Rc::new(seeded::matrix(rng, n_in, n_out)));
            let quantize = time(backend, |b| b.quantize(input, &x, n_rows, n_in, &balance, &mut a)).await?;
            let matmul = time(backend, |b| b.matmul(&a, &w, Store::Replace, &mut out)).await?;
            if i + 1 < inputs.len() {
                (profile.quantize, profile.matmul) = (profile.quantize + quantize, profile.matmul + matmul);
            } else {
                profile.logits = 2.0 * matmul;
            }
        }

        let first = (MAX_WINDOW * 3 / 4).saturating_sub(n_rows) / 2;
        let row = |position| Row { position: position as u32, input: 1, target: 2 };
        let rows = backend.rows(&(first..first + n_rows).map(row).collect::<Vec<_>>());
        let entry = seeded::floats(rng, config.num_key_value_heads * HEAD);
        let mut cache = backend.cache(config.heads(), &entry, &entry);
        let (mut qkv, turns) =
            (backend.upload(&seeded::floats(rng, len)), backend.upload(&rotations(config.rope_theta)));
        profile.attend = time(backend, |b| b.attend(&rows, &mut qkv, &turns, &mut cache, &mut out)).await?;
        let logits = || Logits {
            observer: &x,
            performer: &x,
            first_id: 0,
            width: SLICE,
            targets: &x,
            targets_width: 64,
        };
        profile.fold = time(backend, |b| b.fold(&rows, logits(), 0, &mut out)).await?;
        Ok(profile)
    }

    fn layer(&self) -> f64 {
        self.quantize + self.matmul + self.attend
    }

    /// Each kind of work, with its seconds for one token through the whole pair.
    pub fn by_kernel(&self, config: &Config) -> [(&'static str, f64); 5] {
        let [layers, slices] =
            [2 * config.num_hidden_layers, config.n_slices()].map(|n| n as f64 / self.n_rows as f64);
        [
            ("layers' matrices", self.matmul * layers),
            ("vocabulary's matrices", self.logits * slices),
            ("attention", self.attend * layers),
            ("norms, activations and rounding", self.quantize * layers),
            ("folding the logits", self.fold * slices),
        ]
    }

    /// The multiplications and additions that the matrix kernel does in a second.
    pub fn matrix_operations(&self, config: &Config) -> f64 {
        let n_weights = seeded::layer_shapes(config).iter().map(|(n_in, n_out)| n_in * n_out).sum::<usize>();
        (2 * self.n_rows * n_weights) as f64 / self.matmul
    }
}

/// The share of the time that so many workers, each on a core of its own, would compute while they read
/// these windows. The real schedule decides, and messages take no time.
pub fn busy_share(
    config: &Config,
    profile: &Profile,
    n_workers: usize,
    depth: Depth,
    windows: &[&[u32]],
    max_rows: usize,
) -> f64 {
    let plan = Plan::new(config, n_workers);
    let mut schedule = Schedule::new(config, &plan, Pass::new(depth, &[]), windows, max_rows, 0);
    let mut queues: Vec<VecDeque<(f64, u64, Reply)>> = (0..n_workers).map(|_| VecDeque::new()).collect();
    let (mut now, mut busy) = (0.0_f64, 0.0);
    loop {
        schedule.fill();
        for (worker, task) in schedule.outbox.drain(..) {
            let (seconds, reply) = match task.message {
                Task::Run(run) => {
                    let n_layers: usize = run.legs.iter().map(|leg| leg.layers.len()).sum();
                    let n_slices = run.targets.as_ref().map_or(0, |_| plan.slices(worker).len());
                    let seconds =
                        n_layers as f64 * profile.layer() + n_slices as f64 * (profile.logits + profile.fold);
                    let outcome = match run.targets {
                        Some(_) => Outcome::Partials { first_slice: 0, partials: vec![Partial::default()] },
                        None => {
                            Outcome::Hidden(run.legs.into_iter().map(|leg| (leg.role, leg.hidden)).collect())
                        }
                    };
                    (
                        seconds * run.rows.len() as f64 / profile.n_rows as f64,
                        Reply::Ran { tapped: Vec::new(), outcome },
                    )
                }
                _ => (0.0, Reply::Gathered(Gathered::default())),
            };
            busy += seconds;
            let start = queues[worker].back().map_or(now, |(end, ..)| now.max(*end));
            queues[worker].push_back((start + seconds, task.ticket, reply));
        }
        let next =
            queues.iter_mut().filter(|queue| !queue.is_empty()).min_by(|a, b| a[0].0.total_cmp(&b[0].0));
        let Some((end, ticket, reply)) = next.and_then(VecDeque::pop_front) else {
            return busy / (now * n_workers as f64);
        };
        now = now.max(end);
        schedule.hear(ticket, reply);
        schedule.take_finished();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::weights::pair::Pair;

    #[test]
    fn the_plan_keeps_workers_busy_as_far_as_whole_layers_allow() {
        let config = Pair::all()[0].config;
        let profile = Profile { n_rows: 1, matmul: 3.0, logits: 2.0, ..Profile::default() };
        let windows = [&[1; 400][..]; 30];
        for (n_workers, pair, first) in [(1, 0.99, 0.99), (4, 0.9, 0.9), (8, 0.85, 0.75), (16, 0.8, 0.55)] {
            for (depth, least) in [(Depth::Pair, pair), (Depth::First, first)] {
                let share = busy_share(&config, &profile, n_workers, depth, &windows, 128);
                assert!((least..1.001).contains(&share), "{share} of {n_workers} at {depth:?}");
            }
        }
    }
}
