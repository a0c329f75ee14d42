//! The calls that only an encoder makes.

use fastrand::Rng;

use super::{assert_rows_close, attention_tolerance, download, matrix_of, noise};
use crate::backend::bidirectional::Bidirectional;
use crate::backend::plain::Plain;
use crate::backend::{Backend, HEAD, Input, MAX_WINDOW, Store};
use crate::weights::matrix::Column;

pub async fn all<B: Bidirectional>(backend: &mut B) {
    let kernel = backend.kernel();
    for (n_rows, width) in [(1, 64), (5, 768), (67, 320)] {
        let (got, expected) = (normed(backend, n_rows, width).await, normed(&mut Plain, n_rows, width).await);
        assert_rows_close(
            &got,
            &expected,
            width,
            1e-4,
            &format!("{kernel}: layer norm of {n_rows} x {width}"),
        );
    }
    for (got, expected) in activated(backend).await.into_iter().zip(activated(&mut Plain).await) {
        assert!((got - expected).abs() <= 5e-5, "{kernel}: GELU gives {got}, not {expected}");
    }
    let cases: [(usize, f32, &[usize], usize); 3] =
        [(3, 2.0, &[70, 1, 33], 32), (12, 12.0, &[19], 7), (1, 1.0, &[MAX_WINDOW, 5], B::MAX_ROWS)];
    for (n_heads, size, windows, batch_rows) in cases {
        let got = attended(backend, n_heads, size, windows, batch_rows).await;
        let expected = attended(&mut Plain, n_heads, size, windows, batch_rows).await;
        let case = format!("{kernel}: {n_heads} heads, {windows:?}");
        assert_rows_close(&got, &expected, HEAD, attention_tolerance(size), &case);
    }
    for (n_rows, n_in) in [(1, 64), (13, 768)] {
        remainder(backend, n_rows, n_in).await;
        remainder(&mut Plain, n_rows, n_in).await;
    }
}

/// With rows of zeros, rows with a huge channel, and one more row that must stay as it was.
async fn normed(backend: &mut impl Bidirectional, n_rows: usize, width: usize) -> Vec<f32> {
    let mut rng = Rng::with_seed(4);
    let mut values: Vec<f32> =
        (0..=n_rows).flat_map(|r| noise(&mut rng, width, [2.0, 0.0, 1e-3, 3e4][r % 4])).collect();
    values.iter_mut().step_by(5 * width).for_each(|value| *value = 900.0);
    let (mut x, affine) = (backend.upload(&values), backend.upload(&noise(&mut rng, 2 * width, 2.0)));
    backend.layer_norm(&mut x, n_rows, width, &affine, 1e-5);
    download(backend, &x, values.len()).await
}

async fn activated(backend: &mut impl Bidirectional) -> Vec<f32> {
    let mut values = noise(&mut Rng::with_seed(5), 71 * 64, 9.0);
    values[..5].copy_from_slice(&[0.0, 40.0, -40.0, 64.0, -3e4]);
    let mut x = backend.upload(&values);
    backend.gelu(&mut x, values.len() - 64);
    download(backend, &x, values.len()).await
}

/// The windows share one context, so a short one must see nothing of a longer one before it.
async fn attended(
    backend: &mut impl Bidirectional,
    n_heads: usize,
    size: f32,
    windows: &[usize],
    batch_rows: usize,
) -> Vec<f32> {
    let (mut rng, mut context, mut all) = (Rng::with_seed(6), backend.context(n_heads), Vec::new());
    for &len in windows {
        let mut batches = Vec::new();
        for start in (0..len).step_by(batch_rows) {
            let n_rows = batch_rows.min(len - start);
            let qkv = backend.upload(&noise(&mut rng, n_rows * 3 * n_heads * HEAD, size));
            backend.keep(&qkv, start..start + n_rows, &mut context);
            batches.push((qkv, n_rows));
        }
        for (qkv, n_rows) in batches {
            let len = (n_rows + 1) * n_heads * HEAD;
            let mut out = backend.floats(len);
            backend.attend_all(&qkv, n_rows, &context, &mut out);
            all.extend(download(backend, &out, len).await);
        }
    }
    all
}

/// Rounded activations and their remainder together give the product of the unrounded ones.
async fn remainder(backend: &mut impl Backend, n_rows: usize, n_in: usize) {
    const N_OUT: usize = 64;
    let mut rng = Rng::with_seed(7);
    let columns: Vec<Column> =
        (0..N_OUT).map(|_| Column::quantize(noise(&mut rng, n_in, 1.0), 0.0)).collect();
    let values = noise(&mut rng, n_rows * n_in, 3.0);
    let product =
        |row: &[f32], column: &Column| row.iter().zip(column.dequantize()).map(|(x, w)| x * w).sum();
    let expected: Vec<f32> =
        values.chunks(n_in).flat_map(|row| columns.iter().map(move |column| product(row, column))).collect();

    let (x, balance) = (backend.upload(&values), backend.upload(&crate::weights::seeded::balance(n_in)));
    let (w, mut a) = (backend.matrix(&matrix_of(columns)), backend.quantized(n_in));
    let mut out = backend.floats(expected.len());
    for input in [Input::Plain, Input::Remainder] {
        backend.quantize(input, &x, n_rows, n_in, &balance, &mut a);
        backend.matmul(&a, &w, Store::Add, &mut out);
    }
    let case = format!("{}: the remainder of {n_rows} x {n_in}", backend.kernel());
    assert_rows_close(&download(backend, &out, expected.len()).await, &expected, N_OUT, 5e-4, &case);
}
