//! The coordinator's side of the conversation: deals out the weights, and adds up the shares of a pass.

use std::sync::Arc;

use twinlens_core::options::Device;
use twinlens_core::{ErrorCode, Result};
use twinlens_engine::run::Workers;
use twinlens_engine::run::messages::{States, Ticketed};

use crate::messages::{Pass, Reply, Task};
use crate::parts::{Half, N_PIECES, Seat};
use crate::{Model, N_LAYERS, WIDTH};

/// Each worker needs a piece. In a browser the coordinator copies every share, and with more workers than
/// this they would wait for it.
pub const MAX_WORKERS: usize = if cfg!(target_arch = "wasm32") { 6 } else { N_PIECES };
/// Several workers take a window in batches, so that they have the next at hand while one is added up.
pub const BATCH_ROWS: usize = 128;

pub struct Team<W> {
    workers: W,
    next_ticket: u64,
    /// How many of the workers take part.
    count: usize,
    n_pieces: usize,
}

impl<W: Workers<Task, Reply>> Team<W> {
    pub fn new(workers: W) -> Self {
        Self { workers, next_ticket: 0, count: 0, n_pieces: 0 }
    }

    /// Replies to any earlier ticket are to cancelled work from now on.
    fn new_ticket(&mut self) -> u64 {
        self.next_ticket += 1;
        self.next_ticket - 1
    }

    async fn receive(&mut self, ticket: u64) -> Result<Reply> {
        loop {
            match self.workers.receive().await? {
                reply if reply.ticket < ticket => {}
                Ticketed { message: Reply::Failed(error), .. } => return Err(error),
                reply => return Ok(reply.message),
            }
        }
    }

    /// Waits until each worker has done its task, and returns the last reply.
    async fn ask_each(&mut self, task: impl Fn(Seat) -> Task) -> Result<Reply> {
        let (ticket, count, n_pieces) = (self.new_ticket(), self.count, self.n_pieces);
        for index in 0..count {
            self.workers.send(index, Ticketed { ticket, message: task(Seat { index, count, n_pieces }) });
        }
        for _ in 1..count {
            self.receive(ticket).await?;
        }
        self.receive(ticket).await
    }

    /// Returns the name of the matrix kernel.
    pub async fn open(&mut self, device: Device, kernel: &Option<String>) -> Result<String> {
        let n_rivals = self.workers.count().min(MAX_WORKERS);
        (self.count, self.n_pieces) = if device == Device::Cpu { (n_rivals, N_PIECES) } else { (1, 1) };
        match self.ask_each(|seat| Task::Open { device, kernel: kernel.clone(), seat, n_rivals }).await? {
            Reply::Opened { kernel } => Ok(kernel),
            _ => Err(ErrorCode::Internal.error("a worker did not open its device; please report this")),
        }
    }

    pub async fn begin(&mut self, model: Model, norm: &[f32]) -> Result<()> {
        self.ask_each(|_| Task::Begin { model, norm: States(norm.to_vec()) }).await.map(drop)
    }

    pub async fn load(&mut self, model: Model, index: usize, layer: &[Half; 2]) -> Result<()> {
        let share = |seat: Seat| {
            layer.each_ref().map(|half| seat.pieces().map(|piece| half.piece(piece, seat.n_pieces)).collect())
        };
        self.ask_each(|seat| Task::Load { model, index, halves: share(seat) }).await.map(drop)
    }

    /// The states after each number of layers, which are empty where the pass has no tap.
    pub async fn run(&mut self, pass: &Pass, embeddings: Vec<f32>) -> Result<[Vec<f32>; N_LAYERS + 1]> {
        let ticket = self.new_ticket();
        if self.count == 1 {
            let message = Task::Whole { pass: pass.clone(), embeddings: States(embeddings) };
            self.workers.send(0, Ticketed { ticket, message });
        } else {
            for (index, sum) in embeddings.chunks(BATCH_ROWS * WIDTH).enumerate() {
                self.send_step(ticket, pass, 0, index * BATCH_ROWS, sum.to_vec());
            }
        }

        let mut tapped: [Vec<f32>; N_LAYERS + 1] = Default::default();
        // [batch][worker]. A batch is in one step at a time.
        let mut shares = vec![vec![Vec::new(); self.count]; pass.n_rows.div_ceil(BATCH_ROWS)];
        while tapped[pass.n_layers()].len() < pass.rows_into(pass.last_step()) * WIDTH {
            match self.receive(ticket).await? {
                Reply::Tapped { n_layers, states } => tapped[n_layers].extend(states.0),
                Reply::Share { worker, step, first_row, values } => {
                    let shares = &mut shares[first_row / BATCH_ROWS];
                    shares[worker] = values.0;
                    if shares.iter().all(|share| !share.is_empty()) {
                        self.send_step(ticket, pass, step, first_row, take_sum(shares));
                    }
                }
                _ => {}
            }
        }
        Ok(tapped)
    }

    fn send_step(&mut self, ticket: u64, pass: &Pass, step: usize, first_row: usize, sum: Vec<f32>) {
        let (rows, sum) = (first_row..first_row + sum.len() / WIDTH, Arc::new(States(sum)));
        for worker in 0..if step == pass.last_step() { 1 } else { self.count } {
            let message = Task::Step { pass: pass.clone(), step, rows: rows.clone(), sum: sum.clone() };
            self.workers.send(worker, Ticketed { ticket, message });
        }
    }
}

/// In the workers' order, in which the pieces' rounders cancel.
fn take_sum(shares: &mut [Vec<f32>]) -> Vec<f32> {
    let add = |mut sum: Vec<f32>, share: Vec<f32>| {
        sum.iter_mut().zip(share).for_each(|(sum, share)| *sum += share);
        sum
    };
    shares.iter_mut().map(std::mem::take).reduce(add).unwrap_or_default()
}
