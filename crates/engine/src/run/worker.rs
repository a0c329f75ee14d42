//! A worker's side of the conversation.

use std::cell::Cell;

use futures_util::{StreamExt, stream};
use twinlens_core::options::{Device, LoadProgress};
use twinlens_core::{ErrorCode, Result};

use super::messages::{Reply, Task, Ticketed};
use super::plan::Plan;
use super::shard::Shard;
use super::trial::try_gpu;
use crate::backend::Backend;
use crate::store::{Host, Store};
use crate::weights::pair::{Pair, PartId};

/// A worker with more parts than this fetches two at once, so that the network is busy while one is
/// quantized. With fewer, there are enough other workers for that.
const MANY_PARTS: usize = 16;

enum Opened<Cpu: Backend, Gpu: Backend> {
    Nothing,
    Cpu(Box<Shard<Cpu>>),
    Gpu(Box<Shard<Gpu>>),
}

pub struct Worker<H, Cpu: Backend, Gpu: Backend> {
    host: H,
    opened: Opened<Cpu, Gpu>,
}

impl<H: Host, Cpu: Backend, Gpu: Backend> Worker<H, Cpu, Gpu> {
    pub fn new(host: H) -> Self {
        Self { host, opened: Opened::Nothing }
    }

    /// Does one task. Its last reply is the result; any before it report progress.
    pub async fn handle(
        &mut self,
        Ticketed { ticket, message }: Ticketed<Task>,
        send: &dyn Fn(Ticketed<Reply>),
    ) {
        let reply = |message| send(Ticketed { ticket, message });
        let result = match (message, &mut self.opened) {
            (Task::Open { device, kernel, pair, n_workers }, _) => {
                self.open(device, kernel, &pair, n_workers).await
            }
            (task, Opened::Cpu(shard)) => perform(&self.host, shard, task, &reply).await,
            (task, Opened::Gpu(shard)) => perform(&self.host, shard, task, &reply).await,
            (_, Opened::Nothing) => {
                Err(ErrorCode::Internal.error("the models are not loaded; create the detector again"))
            }
        };
        reply(result.unwrap_or_else(Reply::Failed));
    }

    async fn open(
        &mut self,
        device: Device,
        wanted: Option<String>,
        pair: &str,
        n_workers: usize,
    ) -> Result<Reply> {
        self.opened = Opened::Nothing;
        let config = Pair::named(pair)?.config;
        if device == Device::Cpu {
            let cpu: Cpu = with_kernel(true, wanted).await?;
            let (kernel, max_rows) = (cpu.kernel(), Plan::new(&config, n_workers).max_rows(Cpu::MAX_ROWS));
            self.opened = Opened::Cpu(Box::new(Shard::new(cpu, config, max_rows)));
            return Ok(Reply::Opened { kernel, max_rows });
        }
        let gpu: Gpu = with_kernel(device == Device::Gpu, wanted).await?;
        let gpu = try_gpu::<Cpu, Gpu>(gpu, &config, (device == Device::Auto).then_some(n_workers)).await?;
        let kernel = gpu.kernel();
        self.opened = Opened::Gpu(Box::new(Shard::new(gpu, config, Gpu::MAX_ROWS)));
        Ok(Reply::Opened { kernel, max_rows: Gpu::MAX_ROWS })
    }
}

/// Opens a backend with the matrix kernel of this name, or else its fastest.
pub async fn with_kernel<B: Backend>(accept_software: bool, name: Option<String>) -> Result<B> {
    let mut backend = B::open(accept_software).await?;
    if let Some(name) = name.filter(|name| !backend.choose_kernel(name)) {
        return Err(ErrorCode::InvalidArgument
            .error(format!("this device has no kernel {name}; leave the choice open")));
    }
    Ok(backend)
}

async fn perform<B: Backend>(
    host: &impl Host,
    shard: &mut Shard<B>,
    task: Task,
    reply: &dyn Fn(Reply),
) -> Result<Reply> {
    let Task::Load { source, pair, mut parts } = task else { return shard.work(task).await };
    parts.retain(|&id| !shard.holds(id));
    let store = Store::new(host, source, Pair::named(&pair)?);
    shard.begin_loading();
    load(shard, &store, &parts, reply).await.map(|()| Reply::Loaded)
}

async fn load<B: Backend>(
    shard: &mut Shard<B>,
    store: &Store<'_, impl Host>,
    parts: &[PartId],
    reply: &dyn Fn(Reply),
) -> Result<()> {
    let progress = store.progress(parts).await;
    reply(Reply::ToLoad(progress));
    let progress = Cell::new(progress);
    let on_bytes = |n_bytes| {
        let before: LoadProgress = progress.replace(progress.get().advanced(n_bytes));
        reply(Reply::Loading(progress.get().loaded - before.loaded));
    };
    let on_bytes = &on_bytes;
    let fetch = |&id| async move { store.part(id, on_bytes).await.map(|bytes| (id, bytes)) };
    let mut arrivals =
        stream::iter(parts).map(fetch).buffer_unordered(1 + usize::from(parts.len() > MANY_PARTS));
    while let Some((id, bytes)) = arrivals.next().await.transpose()? {
        shard.load(id, &bytes);
    }
    on_bytes(u32::MAX);
    Ok(())
}
