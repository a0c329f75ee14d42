//! One worker's share of the pair, and the forward pass, written once for every backend.

use std::collections::BTreeMap;
use std::rc::Rc;

use twinlens_core::Result;

use super::messages::{Gathered, Leg, Outcome, Reply, Run, States};
use super::plan::Depth;
use crate::backend::{Backend, Input, Logits, Partial, Row, Store, rotations};
use crate::weights::matrix::Matrix;
use crate::weights::pair::{Config, PartId, Role, SLICE};
use crate::weights::parts::{self, decode};

struct Linear<B: Backend> {
    width: usize,
    balance: B::Floats,
    matrix: B::Matrix,
}

struct Layer<B: Backend> {
    qkv: Linear<B>,
    output: Linear<B>,
    gate_up: Linear<B>,
    down: Linear<B>,
    cache: B::Cache,
}

struct Head<B: Backend> {
    part: parts::Head,
    balance: B::Floats,
    first_hidden: B::Floats,
}

struct Slice<B: Backend> {
    /// For looking up tokens. On the CPU this is the device's copy.
    on_host: Rc<Matrix>,
    on_device: B::Matrix,
}

struct Model<B: Backend> {
    layers: BTreeMap<usize, Layer<B>>,
    head: Option<Head<B>>,
    slices: BTreeMap<usize, Slice<B>>,
    /// [row][hidden].
    hidden: B::Floats,
    activations: B::Quantized,
}

pub struct Shard<B: Backend> {
    pub backend: B,
    config: Config,
    models: [Model<B>; 2],
    rotations: B::Floats,
    /// [row][qkv], [row][gate, up] or the observer's [row][slice], in turn.
    wide: B::Floats,
    /// [row][hidden] from attention, or the performer's [row][slice].
    narrow: B::Floats,
    /// [row][row].
    target_logits: B::Floats,
    /// [slice][row][partial].
    partials: B::Floats,
    /// [row][hidden] for each tap.
    tapped: Vec<B::Floats>,
}

fn upload<B: Backend>(backend: &mut B, values: &[f32]) -> B::Floats {
    let mut buffer = backend.floats(values.len());
    backend.write(values, &mut buffer);
    buffer
}

impl<B: Backend> Shard<B> {
    pub fn new(mut backend: B, config: Config) -> Self {
        let models = Role::BOTH.map(|_| Model {
            layers: BTreeMap::new(),
            head: None,
            slices: BTreeMap::new(),
            hidden: backend.floats(B::MAX_ROWS * config.hidden_size),
            activations: backend.quantized(config.intermediate_size.max(config.hidden_size)),
        });
        Self {
            models,
            rotations: upload(&mut backend, &rotations(config.rope_theta)),
            wide: backend.floats(1),
            narrow: backend.floats(1),
            target_logits: backend.floats(B::MAX_ROWS * B::MAX_ROWS),
            partials: backend.floats(config.n_slices() * B::MAX_ROWS * Partial::FLOATS),
            tapped: Vec::new(),
            backend,
            config,
        }
    }

    /// Makes the large buffers. They come after the parts, to take the room that loading has used:
    /// WebAssembly's memory never shrinks.
    pub fn finish_loading(&mut self) {
        let widest = (2 * self.config.intermediate_size).max(self.config.heads().qkv_width()).max(SLICE);
        self.wide = self.backend.floats(B::MAX_ROWS * widest);
        self.narrow = self.backend.floats(B::MAX_ROWS * SLICE.max(self.config.hidden_size));
    }

    /// Takes a part whose hash has been checked.
    pub fn load(&mut self, id: PartId, bytes: &[u8]) {
        let backend = &mut self.backend;
        match id {
            PartId::Tokenizer => {}
            PartId::Head(role) => {
                let part: parts::Head = decode(bytes);
                let (balance, first_hidden) =
                    (upload(backend, &part.balance), upload(backend, &part.first_hidden));
                self.models[role as usize].head = Some(Head { part, balance, first_hidden });
            }
            PartId::Vocabulary(role, index) => {
                let on_host = Rc::new(decode(bytes));
                self.models[role as usize]
                    .slices
                    .insert(index, Slice { on_device: backend.matrix(&on_host), on_host });
            }
            PartId::Layer(role, index) => {
                let part: parts::Layer = decode(bytes);
                let cache = backend.cache(self.config.heads(), &part.first_key, &part.first_value);
                let [qkv, output, gate_up, down] =
                    [part.qkv, part.output, part.gate_up, part.down].map(|linear| Linear {
                        width: linear.matrix.n_in,
                        balance: upload(backend, &linear.balance),
                        matrix: backend.matrix(&Rc::new(linear.matrix)),
                    });
                self.models[role as usize].layers.insert(index, Layer { qkv, output, gate_up, down, cache });
            }
        }
    }

    pub fn gather(&self, depth: Depth, rows: &[Row]) -> Gathered {
        let column = |role: Role, id: u32| {
            let slice = self.models[role as usize].slices.get(&(id as usize / SLICE))?;
            Some(slice.on_host.column(id as usize % SLICE))
        };
        let mut gathered = Gathered::default();
        for (r, row) in rows.iter().enumerate() {
            if depth == Depth::Pair {
                gathered.targets.extend(column(Role::Observer, row.target).map(|column| (r, column)));
            }
            for &role in depth.roles() {
                let Some(column) = column(role, row.input) else { continue };
                let head = self.models[role as usize].head.as_ref().expect("every worker has the heads");
                gathered.embeddings[role as usize].0.extend(head.part.embedding(&column));
                gathered.input_rows.extend((role == Role::Performer).then_some(r));
            }
        }
        gathered
    }

    pub async fn run(&mut self, run: Run) -> Result<Reply> {
        let n_rows = run.rows.len();
        let n_values = n_rows * self.config.hidden_size;
        let rows = self.backend.rows(&run.rows);
        let mut taps = Vec::new();
        for Leg { role, layers, hidden } in &run.legs {
            self.backend.write(&hidden.0, &mut self.models[*role as usize].hidden);
            for index in layers.clone() {
                self.layer(*role, index, &rows, n_rows);
                if let Some(&tap) = run.taps.iter().find(|tap| tap.role == *role && tap.n_layers == index + 1)
                {
                    if self.tapped.len() == taps.len() {
                        self.tapped.push(self.backend.floats(B::MAX_ROWS * self.config.hidden_size));
                    }
                    self.backend.copy(
                        &self.models[*role as usize].hidden,
                        n_values,
                        &mut self.tapped[taps.len()],
                        0,
                    );
                    taps.push(tap);
                }
            }
        }

        let first_slice = run.targets.map(|targets| self.vocabulary(&run.rows, &rows, targets));
        let mut wanted: Vec<_> = self.tapped[..taps.len()].iter().map(|buffer| (buffer, n_values)).collect();
        match first_slice {
            Some(_) => wanted.push((&self.partials, self.models[0].slices.len() * n_rows * Partial::FLOATS)),
            None => {
                wanted.extend(run.legs.iter().map(|leg| (&self.models[leg.role as usize].hidden, n_values)))
            }
        }
        let mut values = self.backend.read(&wanted).await?.into_iter().map(States);
        let tapped = taps.into_iter().zip(&mut values).collect();
        let outcome = match first_slice {
            Some(first_slice) => {
                let partials = values.flat_map(|floats| bytemuck::pod_collect_to_vec(&floats.0)).collect();
                Outcome::Partials { first_slice, partials }
            }
            None => Outcome::Hidden(run.legs.iter().map(|leg| leg.role).zip(values).collect()),
        };
        Ok(Reply::Ran { tapped, outcome })
    }

    /// One Llama layer: hidden += attention(norm(hidden)), then hidden += SwiGLU(norm(hidden)).
    fn layer(&mut self, role: Role, index: usize, rows: &B::Rows, n_rows: usize) {
        let Self { backend, wide, narrow, rotations, .. } = self;
        let Model { layers, hidden, activations, .. } = &mut self.models[role as usize];
        let Layer { qkv, output, gate_up, down, cache } =
            layers.get_mut(&index).expect("the plan names the owner");
        let normalize = Input::Normalize { epsilon: self.config.rms_norm_eps };
        let mut apply =
            |backend: &mut B, linear: &Linear<B>, input, x: &B::Floats, store, out: &mut B::Floats| {
                backend.quantize(input, x, n_rows, linear.width, &linear.balance, activations);
                backend.matmul(activations, &linear.matrix, store, out);
            };

        apply(backend, qkv, normalize, hidden, Store::Replace, wide);
        backend.attend(rows, wide, rotations, cache, narrow);
        apply(backend, output, Input::Plain, narrow, Store::Add, hidden);
        apply(backend, gate_up, normalize, hidden, Store::Replace, wide);
        apply(backend, down, Input::SwiGlu, wide, Store::Add, hidden);
    }

    /// Folds both models' logits into partial sums, one slice at a time. Returns the first slice.
    fn vocabulary(&mut self, host_rows: &[Row], rows: &B::Rows, targets: Matrix) -> usize {
        let Self { backend, wide, narrow, target_logits, .. } = self;
        let width = self.config.hidden_size;
        let normalize = Input::Normalize { epsilon: self.config.rms_norm_eps };
        for Model { head, hidden, activations, .. } in &mut self.models {
            let head = head.as_ref().expect("every worker has the heads");
            for (r, _) in host_rows.iter().enumerate().filter(|(_, row)| row.position == 0) {
                backend.copy(&head.first_hidden, width, hidden, r * width);
            }
            backend.quantize(normalize, hidden, host_rows.len(), width, &head.balance, activations);
        }

        // A rank needs the target's logit before any slice is seen.
        let [observer, performer] = &self.models;
        let targets_width = targets.n_out();
        let targets = backend.matrix(&Rc::new(targets));
        backend.matmul(&observer.activations, &targets, Store::Replace, target_logits);

        for (slot, (index, slice)) in observer.slices.iter().enumerate() {
            backend.matmul(&observer.activations, &slice.on_device, Store::Replace, wide);
            backend.matmul(
                &performer.activations,
                &performer.slices[index].on_device,
                Store::Replace,
                narrow,
            );
            let first_id = (index * SLICE) as u32;
            let (observer, performer, targets) = (&*wide, &*narrow, &*target_logits);
            let logits = Logits { observer, performer, first_id, width: SLICE, targets, targets_width };
            backend.fold(rows, logits, slot, &mut self.partials);
        }
        *observer.slices.keys().next().expect("every worker has a slice")
    }
}
