//! The backend on whatever adapter the machine has, a software one too.

use std::rc::Rc;

use pollster::block_on;
use twinlens_core::{ErrorCode, Result};
use twinlens_engine::backend::{Backend, HEAD, Heads, Input, Row, Store, conformance, rotations};
use twinlens_engine::weights::matrix::Matrix;
use twinlens_gpu::{Buffer, Gpu};

fn required(gpu: Result<Gpu>) -> Gpu {
    gpu.unwrap_or_else(|error| {
        panic!("these tests need a GPU or lavapipe (Debian's mesa-vulkan-drivers): {error}")
    })
}

fn open() -> Gpu {
    required(block_on(Gpu::open(true)))
}

fn download(gpu: &mut Gpu, buffer: &Buffer, len: usize) -> Result<Vec<f32>> {
    Ok(block_on(gpu.read(&[(buffer, len)]))?.remove(0))
}

/// Adds 1 to a row of 64 zeros so many times, each time through a new matrix that is dropped at once.
fn count_to(gpu: &mut Gpu, count: usize, n_in: usize) -> Result<Vec<f32>> {
    let ones = Rc::new(Matrix { bias: vec![1.0; 64], ..Matrix::zeros(n_in, 64) });
    let (x, balance, mut out) = (gpu.floats(n_in), gpu.floats(2 * n_in), gpu.floats(64));
    let mut a = gpu.quantized(n_in);
    gpu.quantize(Input::Plain, &x, 1, n_in, &balance, &mut a);
    for _ in 0..count {
        let w = gpu.matrix(&ones);
        gpu.matmul(&a, &w, Store::Add, &mut out);
    }
    download(gpu, &out, 64)
}

#[track_caller]
fn assert_unavailable(outcome: Result<Vec<f32>>, cause: &str) {
    let error = outcome.expect_err("the fault is reported");
    assert_eq!(error.code, ErrorCode::GpuUnavailable);
    assert!(error.message.contains(cause), "{error}");
}

#[test]
fn conforms_with_packed_dots() {
    let mut gpu = open();
    assert_eq!(gpu.kernel(), "webgpu-dot4");
    block_on(conformance::all(&mut gpu));
}

#[test]
fn conforms_without_packed_dots() {
    let mut gpu = required(block_on(Gpu::open_without_packed_dots(true)));
    assert_eq!(gpu.kernel(), "webgpu");
    block_on(conformance::all(&mut gpu));
}

#[test]
fn work_that_spans_submissions_is_done_once() {
    let mut gpu = open();
    // The first passes the limit on dispatches, the second that on staged bytes.
    assert_eq!(count_to(&mut gpu, 300, 64).unwrap(), [300.0; 64]);
    assert_eq!(count_to(&mut gpu, 100, 3072).unwrap(), [100.0; 64]);
}

#[test]
fn attention_gives_the_same_bits_wherever_a_batch_is_cut() {
    let mut gpu = open();
    let heads = Heads { n_query: 2, n_kv: 1 };
    let rows: Vec<Row> = (0..11).chain(0..90).map(|position| Row { position, input: 0, target: 0 }).collect();
    let qkv: Vec<f32> = (0..rows.len() * heads.qkv_width()).map(|i| ((i * i % 1009) as f32).sin()).collect();
    let rotations = gpu.upload(&rotations(1e5));
    let [whole, cut] = [rows.len(), 23].map(|n_rows| {
        let mut cache = gpu.cache(heads, &qkv[..HEAD], &qkv[HEAD..2 * HEAD]);
        let mut all = Vec::new();
        for (rows, qkv) in rows.chunks(n_rows).zip(qkv.chunks(n_rows * heads.qkv_width())) {
            let len = rows.len() * heads.n_query * HEAD;
            let (rows, mut qkv, mut out) = (gpu.rows(rows), gpu.upload(qkv), gpu.floats(len));
            gpu.attend(&rows, &mut qkv, &rotations, &mut cache, &mut out);
            all.extend(download(&mut gpu, &out, len).unwrap());
        }
        all
    });
    assert!(whole == cut && whole.iter().any(|&value| value != 0.0));
}

#[test]
fn a_destroyed_device_fails_every_read() {
    let mut gpu = open();
    let (source, mut target) = (gpu.upload(&[1.0]), gpu.floats(1));
    gpu.copy(&source, 1, &mut target, 0);
    gpu.destroy();
    assert_unavailable(download(&mut gpu, &target, 1), "lost");
    assert_unavailable(count_to(&mut gpu, 200, 64), "lost");
}

#[test]
fn a_refused_allocation_fails_every_read() {
    let mut gpu = open();
    let small = gpu.upload(&[1.0]);
    let _past_the_limit = gpu.floats(1 << 30);
    assert_unavailable(download(&mut gpu, &small, 1), "size");
    assert_unavailable(download(&mut gpu, &small, 1), "size");
}

#[test]
fn a_row_too_wide_for_the_kernels_is_reported() {
    assert_unavailable(count_to(&mut open(), 1, 3136), "3072 channels");
}

#[test]
fn only_a_software_adapter_is_refused() {
    let name = open().adapter_name().to_owned();
    let is_software = ["llvmpipe", "SwiftShader", "Basic Render"].iter().any(|known| name.contains(known));
    let refusal = block_on(Gpu::open(false)).err().map(|error| error.code);
    assert_eq!(refusal, is_software.then_some(ErrorCode::GpuUnavailable), "{name}");
}
