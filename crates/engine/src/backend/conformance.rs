//! One test suite for every backend: seeded inputs of odd shapes and extreme values, compared with
//! [`Plain`]. Each function panics on a difference.

mod encoder;

use std::rc::Rc;

use fastrand::Rng;

use super::bidirectional::Bidirectional;
use super::plain::Plain;
use super::{Backend, HEAD, Heads, Input, Logits, MAX_WINDOW, Partial, Row, Store, rotations};
use crate::weights::matrix::{BLOCK, Column, Matrix, hadamard};

pub async fn all(backend: &mut impl Bidirectional) {
    buffers(backend).await;
    linear(backend).await;
    saturated_runs(backend).await;
    attention(backend).await;
    fold(backend).await;
    encoder::all(backend).await;
}

fn noise(rng: &mut Rng, len: usize, size: f32) -> Vec<f32> {
    (0..len).map(|_| (rng.f32() * 2.0 - 1.0) * size).collect()
}

async fn download<B: Backend>(backend: &mut B, buffer: &B::Floats, len: usize) -> Vec<f32> {
    backend.read(&[(buffer, len)]).await.expect("the device works").remove(0)
}

/// Compares row by row, allowing `tolerance` times the expected row's largest magnitude.
#[track_caller]
fn assert_rows_close(got: &[f32], expected: &[f32], width: usize, tolerance: f32, case: &str) {
    assert_eq!(got.len(), expected.len(), "{case}");
    for (r, (got, expected)) in got.chunks(width).zip(expected.chunks(width)).enumerate() {
        let allowed = tolerance * expected.iter().fold(1e-6, |max, x| x.abs().max(max));
        for (c, (got, expected)) in got.iter().zip(expected).enumerate() {
            assert!((got - expected).abs() <= allowed, "{case}, row {r}, column {c}: {got}, not {expected}");
        }
    }
}

/// Writes, copies and reads take effect in the order of the calls.
async fn buffers(backend: &mut impl Backend) {
    let mut source = backend.upload(&[1.0, 2.0, 3.0]);
    let mut target = backend.floats(7);
    backend.copy(&source, 2, &mut target, 1);
    backend.write(&[8.0], &mut source);
    backend.copy(&source, 3, &mut target, 4);
    let got = backend.read(&[(&target, 7), (&source, 2)]).await.expect("the device works");
    assert_eq!(got, [vec![0.0, 1.0, 2.0, 0.0, 8.0, 2.0, 3.0], vec![8.0, 2.0]]);
}

struct Linear {
    input: Input,
    store: Store,
    x: Vec<f32>,
    n_rows: usize,
    balance: Vec<f32>,
    matrix: Rc<Matrix>,
}

impl Linear {
    /// The product, and one more row that must stay as it was.
    async fn run(&self, backend: &mut impl Backend) -> Vec<f32> {
        let (x, balance) = (backend.upload(&self.x), backend.upload(&self.balance));
        let len = (self.n_rows + 1) * self.matrix.n_out();
        let mut out = backend.upload(&vec![0.5; len]);
        let mut a = backend.quantized(self.matrix.n_in + BLOCK);
        let w = backend.matrix(&self.matrix);
        backend.quantize(self.input, &x, self.n_rows, self.matrix.n_in, &balance, &mut a);
        backend.matmul(&a, &w, self.store, &mut out);
        download(backend, &out, len).await
    }

    async fn check(&self, backend: &mut impl Backend, tolerance: f32) {
        let Self { input, store, n_rows, matrix, .. } = self;
        let (n_in, n_out) = (matrix.n_in, matrix.n_out());
        let case = format!("{}: {input:?}, {store:?}, {n_rows} x {n_in} x {n_out}", backend.kernel());
        assert_rows_close(&self.run(backend).await, &self.run(&mut Plain).await, n_out, tolerance, &case);
    }
}

fn matrix_of(columns: Vec<Column>) -> Rc<Matrix> {
    let mut matrix = Matrix::zeros(columns[0].weights.len(), columns.len());
    columns.iter().enumerate().for_each(|(i, column)| matrix.set_column(i, column));
    Rc::new(matrix)
}

async fn linear<B: Backend>(backend: &mut B) {
    let mut rng = Rng::with_seed(1);
    let shapes = [(1, 64, 1), (2, 576, 70), (5, 2560, 64), (7, 192, 192), (13, 960, 130), (65, 128, 320)];
    for (n_rows, n_in, n_out) in shapes.into_iter().chain([(B::MAX_ROWS, 64, 64)]) {
        for input in [Input::Plain, Input::Normalize { epsilon: 1e-5 }, Input::SwiGlu] {
            let width = if input == Input::SwiGlu { 2 * n_in } else { n_in };
            let mut x = Vec::new();
            for r in 0..n_rows {
                x.extend(noise(&mut rng, width, [2.0, 0.0, 1e-6, 3e4, 200.0][r % 5]));
                if r % 7 == 4 {
                    x[r * width + rng.usize(..width)] = -3e4;
                }
            }
            let mut balance = noise(&mut rng, 2 * n_in, 2.0);
            if rng.bool() {
                balance[n_in..].fill(0.0);
            }
            let columns =
                (0..n_out).map(|_| Column::quantize(noise(&mut rng, n_in, 1.0), rng.f32())).collect();
            let store = if rng.bool() { Store::Add } else { Store::Replace };
            // An activation near a tie may round the other way: one step in some hundreds.
            let tolerance = if n_out == 1 { 0.05 } else { 0.01 };
            Linear { input, store, x, n_rows, balance, matrix: matrix_of(columns) }
                .check(backend, tolerance)
                .await;
        }
    }
}

/// Rows and columns that are parallel within runs, where 16-bit sums come closest to overflowing.
async fn saturated_runs(backend: &mut impl Backend) {
    let n_in = 2 * BLOCK;
    let patterns: [fn(usize) -> f32; 6] = [
        |_| 1.0,
        |_| -1.0,
        |k| f32::from(k % 4 < 2),
        |k| -f32::from(k % 4 >= 2),
        |k| f32::from(k < 2),
        |k| if k % 2 == 0 { 1.0 } else { -1.0 },
    ];
    let rows = patterns.map(|pattern| {
        let mut row: Vec<f32> = (0..n_in).map(pattern).collect();
        hadamard(&mut row);
        row
    });
    let matrix = matrix_of(rows.iter().map(|row| Column::quantize(row.clone(), 0.0)).collect());
    let balance = [vec![1.0; n_in], vec![0.0; n_in]].concat();
    let (input, store) = (Input::Plain, Store::Replace);
    Linear { input, store, x: rows.concat(), n_rows: rows.len(), balance, matrix }.check(backend, 1e-5).await;
}

async fn attend(backend: &mut impl Backend, heads: Heads, size: f32, batches: &[&[Row]]) -> Vec<f32> {
    let mut rng = Rng::with_seed(2);
    let rotations = backend.upload(&rotations(1e5));
    let [key, value] = [(); 2].map(|()| noise(&mut rng, heads.n_kv * HEAD, size));
    let mut cache = backend.cache(heads, &key, &value);
    let mut all = Vec::new();
    for batch in batches {
        let mut qkv = backend.upload(&noise(&mut rng, batch.len() * heads.qkv_width(), size));
        let len = batch.len() * heads.n_query * HEAD;
        let mut out = backend.floats(len);
        let rows = backend.rows(batch);
        backend.attend(&rows, &mut qkv, &rotations, &mut cache, &mut out);
        all.extend(download(backend, &out, len).await);
    }
    all
}

/// A backend may keep only 12 bits of each query and key, and scores grow with the square of their size.
fn attention_tolerance(size: f32) -> f32 {
    5e-4 + 2e-4 * size * size
}

async fn attention<B: Backend>(backend: &mut B) {
    let cases: [(usize, usize, f32, &[usize], usize); 5] = [
        (9, 3, 2.0, &[1, 2, 19, 1, 35], 64),
        (15, 5, 1.0, &[23, 9, 40], 7),
        (2, 2, 12.0, &[70, 3], 33),
        (4, 1, 1.0, &[5, 18], 1),
        (3, 1, 2.0, &[30, MAX_WINDOW, 17], B::MAX_ROWS),
    ];
    for (n_query, n_kv, size, windows, batch_rows) in cases {
        let heads = Heads { n_query, n_kv };
        let positions = windows.iter().flat_map(|&len| 0..len as u32);
        let rows: Vec<Row> = positions.map(|position| Row { position, input: 0, target: 0 }).collect();
        let batches: Vec<&[Row]> = rows.chunks(batch_rows).collect();
        let got = attend(backend, heads, size, &batches).await;
        let expected = attend(&mut Plain, heads, size, &batches).await;
        assert_rows_close(
            &got,
            &expected,
            HEAD,
            attention_tolerance(size),
            &format!("{}: {heads:?}, {windows:?}", backend.kernel()),
        );
    }
}

async fn fold_slices(backend: &mut impl Backend, n_rows: usize, width: usize, size: f32) -> Vec<f32> {
    const N_SLICES: usize = 2;
    let mut rng = Rng::with_seed(3);
    let mut id = || rng.u32(..(N_SLICES * width) as u32);
    let rows: Vec<Row> = (0..n_rows).map(|_| Row { position: 0, input: id(), target: id() }).collect();
    let slices = [(); N_SLICES].map(|()| [(); 2].map(|()| noise(&mut rng, n_rows * width, size)));
    let targets_width = n_rows.next_multiple_of(64);
    let mut targets = vec![0.0; n_rows * targets_width];
    for (r, row) in rows.iter().enumerate() {
        let target = row.target as usize;
        targets[r * (targets_width + 1)] = slices[target / width][0][r * width + target % width];
    }
    let targets = &backend.upload(&targets);
    let len = N_SLICES * n_rows * Partial::FLOATS;
    let mut out = backend.floats(len);
    let rows = backend.rows(&rows);
    for (slot, [p, q]) in slices.iter().enumerate() {
        let (observer, performer) = (&backend.upload(p), &backend.upload(q));
        let logits =
            Logits { observer, performer, first_id: (slot * width) as u32, width, targets, targets_width };
        backend.fold(&rows, logits, slot, &mut out);
    }
    download(backend, &out, len).await
}

async fn fold(backend: &mut impl Backend) {
    for (n_rows, width, size) in [(1, 64, 1.0), (3, 2048, 20.0), (67, 192, 5.0), (2, 128, 0.0), (5, 320, 1e4)]
    {
        let got = fold_slices(backend, n_rows, width, size).await;
        let expected = fold_slices(&mut Plain, n_rows, width, size).await;
        for (i, (got, expected)) in got.iter().zip(&expected).enumerate() {
            let (kernel, field) = (backend.kernel(), i % Partial::FLOATS);
            let close = (got - expected).abs() <= 1e-4 * expected.abs().max(1.0);
            assert!(close, "{kernel}: fold of {n_rows} x {width}, field {field}: {got}, not {expected}");
        }
    }
}
