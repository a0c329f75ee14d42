//! What the coordinator and its workers say to each other.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use twinlens_core::Error;
use twinlens_core::options::Device;
use twinlens_engine::run::messages::States;

use crate::Model;
use crate::parts::{Half, Seat};

/// One window's way through a model, in steps. Each step starts with the norm of the sum before it. Step
/// 2l is layer l's attention, step 2l + 1 its feed-forward network, and the last is a norm alone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pass {
    pub model: Model,
    pub n_rows: usize,
    /// The numbers of layers after which the states are wanted; at least one.
    pub taps: Vec<usize>,
    /// Whether the last layer works on `<s>` alone.
    pub first_only: bool,
    /// Whether the products make up for rounding, at three times their cost.
    pub precise: bool,
}

impl Pass {
    pub fn n_layers(&self) -> usize {
        self.taps.iter().copied().max().unwrap_or(0)
    }

    pub fn last_step(&self) -> usize {
        2 * self.n_layers()
    }

    /// Whether the states are wanted that this step starts from.
    pub fn taps(&self, step: usize) -> bool {
        step.is_multiple_of(2) && self.taps.contains(&(step / 2))
    }

    pub fn rows_into(&self, step: usize) -> usize {
        if self.first_only && step + 1 >= self.last_step() { 1 } else { self.n_rows }
    }

    /// The rows that go into a step, in batches.
    pub fn batches(&self, step: usize, max_rows: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let n_rows = self.rows_into(step);
        (0..n_rows).step_by(max_rows).map(move |start| start..n_rows.min(start + max_rows))
    }
}

#[derive(Serialize, Deserialize)]
pub enum Task {
    /// Drops whatever is loaded, and opens a device. `Auto` is a hardware GPU that outruns `n_rivals`
    /// workers on the CPU.
    Open { device: Device, kernel: Option<String>, seat: Seat, n_rivals: usize },
    /// Starts a model afresh, with its embeddings' norm.
    Begin { model: Model, norm: States },
    /// The worker's pieces of the model's next layer: those of attention, and of the feed-forward network.
    Load { model: Model, index: usize, halves: [Vec<Half>; 2] },
    /// A whole pass, for a worker that holds everything.
    Whole { pass: Pass, embeddings: States },
    /// One batch of one step. Attention answers for all batches once it has the last.
    Step { pass: Pass, step: usize, rows: Range<usize>, sum: Arc<States> },
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Opened {
        kernel: String,
    },
    Loaded,
    /// A worker's share of the sum that a step starts from.
    Share {
        worker: usize,
        step: usize,
        first_row: usize,
        values: States,
    },
    /// The next rows of the states after so many layers.
    Tapped {
        n_layers: usize,
        states: States,
    },
    Failed(Error),
}
