//! The coordinator: loads the workers, chooses the device, and feeds them windows.

use twinlens_core::evidence::Evidence;
use twinlens_core::options::{Device, LoadProgress};
use twinlens_core::{ErrorCode, Result};

use super::messages::{Reply, Task, Ticketed};
use super::plan::{Depth, MAX_WORKERS, Plan};
use super::schedule::{Pass, Schedule, Window};
use super::{Reader, Workers};
use crate::store::{Host, Source, Store};
use crate::tokenizer::Tokenizer;
use crate::weights::pair::{KnownAnswer, Pair, PartId};

/// How far, in nats, a GPU may be from the known answer on any token. Quantization moves a value by
/// about a tenth of this, and a faulty driver by much more.
const SELF_CHECK_TOLERANCE: f32 = 0.7;

/// What to load, and onto what.
#[derive(Clone, Debug)]
pub struct Setup {
    pub device: Device,
    pub source: Source,
    /// The pair's name; by default the bundle's own, or the default pair.
    pub pair: Option<String>,
    /// A matrix kernel to use in place of the fastest.
    pub kernel: Option<String>,
}

/// What the workers hold now.
struct Loaded {
    device: Device,
    kernel: String,
    max_rows: usize,
    plan: Plan,
}

pub struct Engine<W> {
    workers: W,
    source: Source,
    kernel: Option<String>,
    pair: &'static Pair,
    tokenizer: Tokenizer,
    /// `None` from the loss of the GPU until the CPU has taken over.
    loaded: Option<Loaded>,
    next_ticket: u64,
}

impl<W: Workers> Engine<W> {
    pub async fn load(
        host: &impl Host,
        workers: W,
        setup: Setup,
        on_progress: &dyn Fn(LoadProgress),
    ) -> Result<Self> {
        let store = Store::open(host, setup.source, setup.pair.as_deref()).await?;
        let progress = std::cell::Cell::new(store.progress(&store.pair.config.parts()).await);
        let on_bytes = |n_bytes: u32| {
            progress.update(|progress| progress.advanced(n_bytes));
            on_progress(progress.get());
        };
        on_bytes(0);
        let tokenizer = Tokenizer::new(&store.part(PartId::Tokenizer, &on_bytes).await?)?;
        let mut engine = Self {
            workers,
            source: store.source,
            kernel: setup.kernel,
            pair: store.pair,
            tokenizer,
            loaded: None,
            next_ticket: 0,
        };

        if setup.device != Device::Cpu {
            match engine.start_gpu(setup.device, &on_bytes).await {
                Err(error) if error.code == ErrorCode::GpuUnavailable && setup.device == Device::Auto => {}
                result => return result.map(|()| engine),
            }
        }
        engine.start(Device::Cpu, &on_bytes).await?;
        Ok(engine)
    }

    async fn start(&mut self, device: Device, on_bytes: &dyn Fn(u32)) -> Result<()> {
        self.loaded = None;
        let n_workers = if device == Device::Cpu { self.workers.count().min(MAX_WORKERS) } else { 1 };
        let plan = Plan::new(&self.pair.config, n_workers);
        let ticket = self.next_ticket;
        self.next_ticket += 1;
        for worker in 0..n_workers {
            let (source, pair, parts) =
                (self.source.clone(), self.pair.name.clone(), plan.parts(Depth::Pair, worker));
            self.workers.send(
                worker,
                Ticketed {
                    ticket,
                    message: Task::Load { device, kernel: self.kernel.clone(), source, pair, parts },
                },
            );
        }
        let mut n_loading = n_workers;
        loop {
            let reply = self.workers.receive().await?;
            match reply.message {
                _ if reply.ticket != ticket => {}
                Reply::Loading(n_bytes) => on_bytes(n_bytes),
                Reply::Failed(error) => return Err(error),
                Reply::Loaded { kernel, max_rows } if n_loading == 1 => {
                    let device = if device == Device::Cpu { Device::Cpu } else { Device::Gpu };
                    self.loaded = Some(Loaded { device, kernel, max_rows, plan });
                    return Ok(());
                }
                _ => n_loading -= 1,
            }
        }
    }

    /// Some drivers return wrong numbers without an error, so a GPU first scores a known sentence.
    async fn start_gpu(&mut self, device: Device, on_bytes: &dyn Fn(u32)) -> Result<()> {
        self.start(device, on_bytes).await?;
        let KnownAnswer { ids, observer_surprise, cross_entropy } = &self.pair.known_answer;
        self.read_on_device(&[ids], Pass::EVIDENCE, &mut |window| {
            let agrees = |expected: &[f32], value: fn(&Evidence) -> f32| {
                window
                    .evidence
                    .iter()
                    .zip(expected)
                    .all(|(got, expected)| (value(got) - expected).abs() <= SELF_CHECK_TOLERANCE)
            };
            if agrees(observer_surprise, |e| e.observer_surprise)
                && agrees(cross_entropy, |e| e.cross_entropy)
            {
                return Ok(());
            }
            Err(ErrorCode::GpuUnavailable
                .error("the GPU got a known sentence wrong; update its driver or use the CPU"))
        })
        .await
    }

    async fn read_on_device(
        &mut self,
        windows: &[&[u32]],
        pass: Pass<'_>,
        sink: &mut dyn FnMut(Window) -> Result<()>,
    ) -> Result<()> {
        let Loaded { device, plan, max_rows, .. } = self.loaded.as_ref().expect("a device has been started");
        let mut schedule = Schedule::new(&self.pair.config, plan, pass, windows, *max_rows, self.next_ticket);
        let mut n_left = windows.len();
        while n_left > 0 {
            schedule.fill();
            for (worker, task) in schedule.outbox.drain(..) {
                self.next_ticket = self.next_ticket.max(task.ticket + 1);
                self.workers.send(worker, task);
            }
            let Ticketed { ticket, message } = self.workers.receive().await?;
            match message {
                _ if !schedule.owns(ticket) => {}
                Reply::Gathered(gathered) => schedule.gathered(ticket, gathered),
                Reply::Ran { tapped, outcome } => schedule.ran(ticket, tapped, outcome),
                Reply::Failed(error) => return Err(error),
                Reply::Loading(_) | Reply::Loaded { .. } => {}
            }
            for window in schedule.take_finished() {
                let sums = window
                    .evidence
                    .iter()
                    .map(|e| e.observer_surprise + e.performer_surprise + e.cross_entropy);
                if !sums
                    .chain(window.states.iter().flatten().copied())
                    .fold(true, |all, x| all & x.is_finite())
                {
                    let code =
                        if *device == Device::Gpu { ErrorCode::GpuUnavailable } else { ErrorCode::Internal };
                    return Err(code.error("the device computed an impossible value; try another device"));
                }
                sink(window)?;
                n_left -= 1;
            }
        }
        Ok(())
    }
}

impl<W: Workers> Reader for Engine<W> {
    fn pair(&self) -> &'static Pair {
        self.pair
    }

    fn tokenizer(&self) -> &Tokenizer {
        &self.tokenizer
    }

    fn running_on(&self) -> (Device, &str) {
        self.loaded.as_ref().map_or((Device::Cpu, ""), |loaded| (loaded.device, &loaded.kernel))
    }

    /// If the GPU fails, the CPU goes on from the same window.
    async fn read(
        &mut self,
        windows: &[&[u32]],
        pass: Pass<'_>,
        sink: &mut dyn FnMut(Window) -> Result<()>,
    ) -> Result<()> {
        let mut n_done = 0;
        loop {
            if self.loaded.is_none() {
                self.start(Device::Cpu, &|_| {}).await?;
            }
            let rest = &windows[n_done..];
            let mut counting_sink = |window| sink(window).inspect(|()| n_done += 1);
            match self.read_on_device(rest, pass, &mut counting_sink).await {
                Err(error) if error.code == ErrorCode::GpuUnavailable => self.loaded = None,
                result => return result,
            }
        }
    }
}
