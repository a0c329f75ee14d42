//! Which worker owns what.

use std::ops::Range;

use crate::weights::pair::{Config, PartId, Role};

/// More workers than this would each have too little to do between messages.
pub const MAX_WORKERS: usize = 16;
/// Fewer rows than this make a batch wait on memory rather than arithmetic.
const MIN_ROWS: usize = 32;

/// Layers of one model that one worker runs in one go.
#[derive(Clone, Debug, PartialEq)]
pub struct Stage {
    pub worker: usize,
    pub layers: Range<usize>,
}

#[derive(Clone, Debug)]
pub struct Plan {
    /// Each model's stages, in order.
    pub stages: [Vec<Stage>; 2],
    /// Each worker's slices of both vocabularies.
    pub slices: Vec<Range<usize>>,
}

impl Plan {
    /// The observer runs through the workers forwards and the performer backwards, so that one
    /// batch keeps two workers busy.
    pub fn new(config: &Config, n_workers: usize) -> Self {
        let share = |n: usize, i: usize| n * i / n_workers..n * (i + 1) / n_workers;
        let stage = |i, worker| Stage { worker, layers: share(config.num_hidden_layers, i) };
        let forwards = (0..n_workers).map(|i| stage(i, i)).collect();
        let backwards = (0..n_workers).map(|i| stage(i, n_workers - 1 - i)).collect();
        Self { stages: [forwards, backwards], slices: (0..n_workers).map(|i| share(config.n_slices(), i)).collect() }
    }

    pub fn n_workers(&self) -> usize {
        self.slices.len()
    }

    pub fn parts(&self, worker: usize) -> Vec<PartId> {
        let mut parts = Vec::new();
        for role in Role::BOTH {
            parts.push(PartId::Head(role));
            parts.extend(self.slices[worker].clone().map(|i| PartId::Vocabulary(role, i)));
            let stages = self.stages[role as usize].iter().filter(|stage| stage.worker == worker);
            parts.extend(stages.flat_map(|stage| stage.layers.clone()).map(|i| PartId::Layer(role, i)));
        }
        parts
    }

    /// Rows in a batch: as many as fit, but few enough that a short job fills the pipeline.
    pub fn batch_rows(&self, n_rows: usize, max_rows: usize) -> usize {
        let to_fill = (2 * self.n_workers()).saturating_sub(4).max(1);
        let n_batches = n_rows.div_ceil(max_rows).max(to_fill);
        n_rows.div_ceil(n_batches).max(MIN_ROWS)
    }

    /// Batches under way at once: enough that no worker waits, and no more, since they cannot be
    /// called back.
    pub fn max_batches(&self) -> usize {
        self.n_workers() + 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::weights::pair::Pair;

    #[test]
    fn every_weight_has_one_owner_and_every_worker_has_work() {
        for config in Pair::all().iter().map(|pair| pair.config) {
            for n_workers in 1..=MAX_WORKERS {
                let plan = Plan::new(&config, n_workers);
                let owned: Vec<PartId> = (0..n_workers).flat_map(|worker| plan.parts(worker)).collect();
                for part in config.parts() {
                    let expected = match part {
                        PartId::Tokenizer => 0,
                        PartId::Head(_) => n_workers,
                        _ => 1,
                    };
                    assert_eq!(owned.iter().filter(|&&owned| owned == part).count(), expected, "{part:?}");
                }
                assert!(plan.slices.iter().all(|slices| !slices.is_empty()));
                assert!((1..2000).all(|n_rows| plan.batch_rows(n_rows, 256) <= 256));
            }
        }
    }
}
