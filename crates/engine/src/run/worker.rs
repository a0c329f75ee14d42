//! A worker's side of the conversation.

use futures_util::{StreamExt, stream};
use twinlens_core::options::Device;
use twinlens_core::{ErrorCode, Result};

use super::messages::{Reply, Task, Ticketed};
use super::shard::Shard;
use crate::backend::Backend;
use crate::store::{Host, Store};
use crate::weights::pair::{Pair, PartId};

/// A worker with more parts than this fetches two at once, so that the network is busy while one is
/// quantized. With fewer, there are enough other workers for that.
const MANY_PARTS: usize = 32;

enum Loaded<Cpu: Backend, Gpu: Backend> {
    Nothing,
    Cpu(Box<Shard<Cpu>>),
    Gpu(Box<Shard<Gpu>>),
}

pub struct Worker<H, Cpu: Backend, Gpu: Backend> {
    host: H,
    loaded: Loaded<Cpu, Gpu>,
}

impl<H: Host, Cpu: Backend, Gpu: Backend> Worker<H, Cpu, Gpu> {
    pub fn new(host: H) -> Self {
        Self { host, loaded: Loaded::Nothing }
    }

    /// Does one task. Its last reply is the result; any before it report progress.
    pub async fn handle(
        &mut self,
        Ticketed { ticket, message }: Ticketed<Task>,
        send: &dyn Fn(Ticketed<Reply>),
    ) {
        let reply = |message| send(Ticketed { ticket, message });
        let result = match (message, &mut self.loaded) {
            (Task::Load { device, kernel: wanted, source, pair, parts }, loaded) => {
                *loaded = Loaded::Nothing;
                let on_bytes = |n_bytes| reply(Reply::Loading(n_bytes));
                async {
                    let store = Store::new(&self.host, source, Pair::named(&pair)?);
                    let (kernel, max_rows);
                    if device == Device::Cpu {
                        let shard = load(Cpu::open(true).await?, wanted, &store, &parts, &on_bytes).await?;
                        (kernel, max_rows, *loaded) =
                            (shard.backend.kernel(), Cpu::MAX_ROWS, Loaded::Cpu(shard));
                    } else {
                        let shard =
                            load(Gpu::open(device == Device::Gpu).await?, wanted, &store, &parts, &on_bytes)
                                .await?;
                        (kernel, max_rows, *loaded) =
                            (shard.backend.kernel(), Gpu::MAX_ROWS, Loaded::Gpu(shard));
                    }
                    Ok(Reply::Loaded { kernel, max_rows })
                }
                .await
            }
            (Task::Gather(depth, rows), Loaded::Cpu(shard)) => {
                Ok(Reply::Gathered(shard.gather(depth, &rows)))
            }
            (Task::Gather(depth, rows), Loaded::Gpu(shard)) => {
                Ok(Reply::Gathered(shard.gather(depth, &rows)))
            }
            (Task::Run(run), Loaded::Cpu(shard)) => shard.run(*run).await,
            (Task::Run(run), Loaded::Gpu(shard)) => shard.run(*run).await,
            (_, Loaded::Nothing) => {
                Err(ErrorCode::Internal.error("the models are not loaded; create the detector again"))
            }
        };
        reply(result.unwrap_or_else(Reply::Failed));
    }
}

async fn load<B: Backend>(
    mut backend: B,
    kernel: Option<String>,
    store: &Store<'_, impl Host>,
    parts: &[PartId],
    on_bytes: &dyn Fn(u32),
) -> Result<Box<Shard<B>>> {
    if let Some(name) = kernel.filter(|name| !backend.choose_kernel(name)) {
        return Err(ErrorCode::InvalidArgument
            .error(format!("this device has no kernel {name}; leave the choice open")));
    }
    let mut shard = Box::new(Shard::new(backend, store.pair.config));
    let fetch = |&id| async move { store.part(id, on_bytes).await.map(|bytes| (id, bytes)) };
    let mut arrivals =
        stream::iter(parts).map(fetch).buffer_unordered(1 + usize::from(parts.len() > MANY_PARTS));
    while let Some((id, bytes)) = arrivals.next().await.transpose()? {
        shard.load(id, &bytes);
    }
    shard.finish_loading();
    Ok(shard)
}
