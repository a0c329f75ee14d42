//! A thread for each worker.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, Sender, channel};

use twinlens_core::{ErrorCode, Result};
use twinlens_engine::backend::Backend;
use twinlens_engine::run::messages::{Reply, Task, Ticketed};
use twinlens_engine::run::{Worker, Workers};

use crate::NativeHost;

/// The threads end when this is dropped.
pub struct Threads {
    tasks: Vec<Sender<Ticketed<Task>>>,
    /// `None` says that a thread has panicked.
    replies: Receiver<Option<Ticketed<Reply>>>,
}

impl Threads {
    pub fn spawn<Cpu: Backend, Gpu: Backend>(host: &NativeHost, count: usize) -> Self {
        let (reply_to, replies) = channel();
        let spawn = |_| {
            let (sender, tasks) = channel();
            let (host, reply_to) = (host.clone(), reply_to.clone());
            std::thread::spawn(move || {
                let work = || {
                    let mut worker = Worker::<_, Cpu, Gpu>::new(host);
                    for task in tasks {
                        pollster::block_on(worker.handle(task, &|reply| _ = reply_to.send(Some(reply))));
                    }
                };
                if catch_unwind(AssertUnwindSafe(work)).is_err() {
                    _ = reply_to.send(None);
                }
            });
            sender
        };
        Self { tasks: (0..count).map(spawn).collect(), replies }
    }
}

impl Workers for Threads {
    fn count(&self) -> usize {
        self.tasks.len()
    }

    fn send(&mut self, worker: usize, task: Ticketed<Task>) {
        // A dead thread has said so among the replies.
        _ = self.tasks[worker].send(task);
    }

    async fn receive(&mut self) -> Result<Ticketed<Reply>> {
        let reply = self.replies.recv().ok().flatten();
        reply.ok_or_else(|| ErrorCode::Internal.error("a worker thread has crashed; please report this"))
    }
}
