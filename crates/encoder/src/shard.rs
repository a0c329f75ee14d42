//! One worker's share of the models, and the forward pass, written once for every backend.

use std::ops::Range;

use twinlens_core::Result;
use twinlens_engine::backend::bidirectional::Bidirectional;
use twinlens_engine::backend::{Backend, HEAD, MAX_WINDOW, Store};
use twinlens_engine::run::messages::States;

use crate::linear::{Linear, Operand};
use crate::messages::{Pass, Reply, Task};
use crate::parts::{Half, Seat};
use crate::team::BATCH_ROWS;
use crate::{EPSILON, INNER, WIDTH};

struct Weights<B: Backend> {
    /// The norm that each step starts with.
    norms: Vec<B::Floats>,
    /// [step][piece]: its two matrices. The first ones of a step all read the same operand.
    linears: Vec<Vec<[Linear<B>; 2]>>,
}

/// What a batch keeps while the others catch up.
struct Batch<B: Backend> {
    /// [row][WIDTH]: a sum, then its norm, then this worker's share of the next sum.
    hidden: B::Floats,
    /// [piece][row][queries, keys, values].
    qkv: Vec<B::Floats>,
}

pub struct Shard<B: Bidirectional> {
    backend: B,
    seat: Seat,
    max_rows: usize,
    models: [Weights<B>; 3],
    batches: Vec<Batch<B>>,
    /// One for each piece.
    contexts: Vec<B::Context>,
    /// [row][channel] between a piece's two matrices.
    inner: B::Floats,
    /// Of the first matrices, and of a second one.
    operands: [Operand<B>; 2],
    /// [row][WIDTH] for each tap of a whole pass.
    tapped: Vec<B::Floats>,
}

impl<B: Bidirectional> Shard<B> {
    pub fn new(mut backend: B, seat: Seat) -> Self {
        let max_rows = if seat.count == 1 { B::MAX_ROWS } else { BATCH_ROWS };
        assert!(max_rows <= B::MAX_ROWS);
        let (attended, inner) = (WIDTH / seat.n_pieces, INNER / seat.n_pieces);
        let batch = |_| Batch {
            hidden: backend.floats(max_rows * WIDTH),
            qkv: seat.pieces().map(|_| backend.floats(max_rows * 3 * attended)).collect(),
        };
        Self {
            batches: (0..MAX_WINDOW.div_ceil(max_rows)).map(batch).collect(),
            models: [(); 3].map(|()| Weights { norms: Vec::new(), linears: Vec::new() }),
            contexts: seat.pieces().map(|_| backend.context(attended / HEAD)).collect(),
            inner: backend.floats(max_rows * inner),
            operands: [WIDTH, inner].map(|width| Operand::new(&mut backend, width)),
            tapped: Vec::new(),
            backend,
            seat,
            max_rows,
        }
    }

    pub async fn work(&mut self, task: Task, reply: &dyn Fn(Reply)) -> Result<()> {
        let Self { backend, models, .. } = self;
        match task {
            Task::Begin { model, norm } => {
                models[model as usize] =
                    Weights { norms: vec![backend.upload(&norm.0)], linears: Vec::new() };
                reply(Reply::Loaded);
            }
            Task::Load { model, index, halves } => {
                let Weights { norms, linears } = &mut models[model as usize];
                // A cancelled call may have brought this layer already.
                norms.truncate(2 * index + 1);
                linears.truncate(2 * index);
                for pieces in halves {
                    norms.push(backend.upload(&pieces[0].norm.0));
                    let upload = |Half { first, second, .. }| {
                        [first, second].map(|linear| Linear::new(backend, linear))
                    };
                    linears.push(pieces.into_iter().map(upload).collect());
                }
                reply(Reply::Loaded);
            }
            Task::Whole { pass, embeddings } => self.whole(&pass, &embeddings.0, reply).await?,
            Task::Step { pass, step, rows, sum } => self.step(&pass, step, rows, &sum.0, reply).await?,
            Task::Open { .. } => unreachable!("a worker does this itself"),
        }
        Ok(())
    }

    /// Norms a batch's sum, and for attention finds its queries, keys and values.
    fn begin(&mut self, pass: &Pass, step: usize, rows: Range<usize>) {
        let Self { backend, models, batches, contexts, operands: [outer, _], .. } = self;
        let Weights { norms, linears } = &models[pass.model as usize];
        let Batch { hidden, qkv } = &mut batches[rows.start / self.max_rows];
        backend.layer_norm(hidden, rows.len(), WIDTH, &norms[step], EPSILON);
        if step.is_multiple_of(2) && step < pass.last_step() {
            outer.fill(backend, &linears[step][0][0], pass.precise, hidden, rows.len());
            for (([first, _], qkv), context) in linears[step].iter().zip(qkv).zip(contexts) {
                first.apply(backend, outer, Store::Replace, qkv);
                backend.keep(qkv, rows.clone(), context);
            }
        }
    }

    /// Leaves this worker's share of the next sum. Attention needs every batch to have begun.
    fn finish(&mut self, pass: &Pass, step: usize, rows: Range<usize>) {
        let Self { backend, models, batches, contexts, inner, operands: [outer, middle], .. } = self;
        let pieces = &models[pass.model as usize].linears[step];
        let Batch { hidden, qkv } = &mut batches[rows.start / self.max_rows];
        let is_attention = step.is_multiple_of(2);
        if !is_attention {
            outer.fill(backend, &pieces[0][0], pass.precise, hidden, rows.len());
        }
        for (piece, [first, second]) in pieces.iter().enumerate() {
            if is_attention {
                backend.attend_all(&qkv[piece], rows.len(), &contexts[piece], inner);
            } else {
                first.apply(backend, outer, Store::Replace, inner);
                backend.gelu(inner, rows.len() * second.width);
            }
            middle.fill(backend, second, pass.precise, inner, rows.len());
            let store = if self.seat.is_first() || piece > 0 { Store::Add } else { Store::Replace };
            second.apply(backend, middle, store, hidden);
        }
    }

    /// Alone, a worker's share is the sum, and the device is read back once.
    async fn whole(&mut self, pass: &Pass, embeddings: &[f32], reply: &dyn Fn(Reply)) -> Result<()> {
        self.backend.tune();
        for (batch, rows) in self.batches.iter_mut().zip(embeddings.chunks(self.max_rows * WIDTH)) {
            self.backend.write(rows, &mut batch.hidden);
        }
        let taps: Vec<usize> = (0..=pass.last_step()).filter(|&step| pass.taps(step)).collect();
        self.tapped
            .resize_with(taps.len().max(self.tapped.len()), || self.backend.floats(MAX_WINDOW * WIDTH));
        for step in 0..=pass.last_step() {
            for (index, rows) in pass.batches(step, self.max_rows).enumerate() {
                self.begin(pass, step, rows.clone());
                if let Ok(tap) = taps.binary_search(&step) {
                    let (from, to) = (&self.batches[index].hidden, &mut self.tapped[tap]);
                    self.backend.copy(from, rows.len() * WIDTH, to, rows.start * WIDTH);
                }
            }
            if step < pass.last_step() {
                pass.batches(step + 1, self.max_rows).for_each(|rows| self.finish(pass, step, rows));
            }
        }
        let lens = taps.iter().map(|&step| pass.rows_into(step) * WIDTH);
        let buffers: Vec<_> = self.tapped.iter().zip(lens).collect();
        for (step, states) in taps.iter().zip(self.backend.read(&buffers).await?) {
            reply(Reply::Tapped { n_layers: step / 2, states: States(states) });
        }
        Ok(())
    }

    async fn step(
        &mut self,
        pass: &Pass,
        step: usize,
        rows: Range<usize>,
        sum: &[f32],
        reply: &dyn Fn(Reply),
    ) -> Result<()> {
        self.backend.tune();
        self.backend.write(sum, &mut self.batches[rows.start / self.max_rows].hidden);
        self.begin(pass, step, rows.clone());
        if self.seat.is_first() && pass.taps(step) {
            reply(Reply::Tapped { n_layers: step / 2, states: self.hidden(rows.clone()).await? });
        }
        let is_ready = |batch: &Range<usize>| {
            if step.is_multiple_of(2) { rows.end == pass.n_rows } else { *batch == rows }
        };
        for batch in
            pass.batches(step + 1, self.max_rows).filter(|batch| step < pass.last_step() && is_ready(batch))
        {
            self.finish(pass, step, batch.clone());
            let (worker, first_row) = (self.seat.index, batch.start);
            reply(Reply::Share { worker, step: step + 1, first_row, values: self.hidden(batch).await? });
        }
        Ok(())
    }

    async fn hidden(&mut self, rows: Range<usize>) -> Result<States> {
        let hidden = &self.batches[rows.start / self.max_rows].hidden;
        Ok(States(self.backend.read(&[(hidden, rows.len() * WIDTH)]).await?.remove(0)))
    }
}
