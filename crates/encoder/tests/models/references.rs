//! Values against PyTorch's float32, and across devices and numbers of workers.

use std::io::Write;

use pollster::block_on;
use serde::Deserialize;
use serde_json::Value;
use twinlens_core::ErrorCode;
use twinlens_core::options::Device;
use twinlens_dimension::{Cloud, flatten};
use twinlens_encoder::{Encode, MAX_TOKENS, MAX_WORKERS, Model, N_LAYERS, WIDTH, framed};
use twinlens_gpu::Gpu;

use crate::{encoder, encoder_on, json, relative_error, threads};

fn typed<'a, T: Deserialize<'a>>(value: &'a Value) -> T {
    T::deserialize(value).unwrap()
}

fn texts() -> Vec<Value> {
    let file = json("../shared/reference/roberta.json").or_else(|| {
        // Past the harness, which would hide it.
        _ = writeln!(
            std::io::stderr(),
            "note: there is no ../shared/reference, so its human text is not tested"
        );
        json("tests/data/roberta.json")
    });
    typed(&file.unwrap()["texts"])
}

#[test]
fn the_fake_probability_is_that_of_float32_on_any_number_of_workers() {
    let values = [1, 5, MAX_WORKERS].map(|n_threads| {
        let (mut encoder, mut values) = (encoder(n_threads), Vec::new());
        for case in texts() {
            let (text, expected) = (typed(&case["text"]), &case["detector"]);
            let ids = block_on(encoder.tokenize(Model::Detector, text)).unwrap();
            assert_eq!(framed(&ids), typed::<Vec<u32>>(&expected["ids"]));
            let value = block_on(encoder.classify(text, &|_| {})).unwrap().value.unwrap();
            println!("{} on {n_threads}: {value:.5}, and {} in float32", case["name"], expected["fake"]);
            assert!((value - typed::<f64>(&expected["fake"])).abs() <= 0.01);
            values.push(value);
        }
        values
    });
    assert!(values.iter().all(|other| *other == values[0]), "{values:?}");
}

#[test]
fn the_number_of_workers_changes_no_state() {
    let [alone, several] = [1, 5].map(|n_threads| {
        let (mut encoder, text) =
            (encoder(n_threads), "Die Fähre legt um sieben ab, wenn der Wind es erlaubt.");
        let ids = block_on(encoder.tokenize(Model::Multilingual, text)).unwrap();
        block_on(encoder.states(Model::Multilingual, &ids, &[N_LAYERS])).unwrap()
    });
    assert!(alone == several);
}

#[test]
fn the_last_layer_spans_the_trees_of_float32() {
    let mut encoder = encoder(2);
    for case in texts() {
        let text = flatten(typed(&case["text"]));
        let (ids, expected) = (block_on(encoder.tokenize(Model::English, &text)).unwrap(), &case["phd"]);
        assert_eq!(framed(&ids), typed::<Vec<u32>>(&expected["ids"]));
        let points = block_on(encoder.states(Model::English, &ids, &[N_LAYERS])).unwrap().remove(0);
        assert!(relative_error(&points[..8], &typed::<Vec<f32>>(&expected["first_point_first8"])) <= 0.1);
        for (n_points, name) in [(40, "mst_first40"), (ids.len(), "mst_all")] {
            let length = Cloud::new(&points, WIDTH).tree_length(&Vec::from_iter(0..n_points));
            let error = length / typed::<f64>(&expected[name]) - 1.0;
            println!("{}, {name}: {:+.2}%", case["name"], 100.0 * error);
            assert!(error.abs() <= 0.015);
        }
    }
}

#[test]
fn the_multilingual_model_gives_chosen_layers_in_the_order_asked() {
    let (mut encoder, case) = (encoder(2), &json("tests/data/roberta.json").unwrap()["multilingual"]);
    let ids = block_on(encoder.tokenize(Model::Multilingual, typed(&case["text"]))).unwrap();
    assert_eq!(framed(&ids), typed::<Vec<u32>>(&case["ids"]));
    // The first call loads fewer layers than the second needs.
    let shallow = block_on(encoder.states(Model::Multilingual, &ids, &[0])).unwrap();
    let mut layers: Vec<usize> = typed(&case["layers"]);
    layers.reverse();
    let states = block_on(encoder.states(Model::Multilingual, &ids, &layers)).unwrap();
    assert_eq!(states.last(), shallow.first());
    for (states, expected) in states.iter().rev().zip(typed::<Vec<Vec<f32>>>(&case["first4_of_each_point"])) {
        let got: Vec<f32> = states.chunks(WIDTH).flat_map(|point| &point[..4]).copied().collect();
        assert!(relative_error(&got, &expected) <= 0.12);
    }
}

#[test]
fn a_full_window_is_the_same_on_any_device_but_for_rounding() {
    let ids: Vec<u32> = (1000..).take(MAX_TOKENS).collect();
    let [alone, shared, again] =
        [1, 3, 3].map(|count| block_on(encoder(count).states(Model::English, &ids, &[1])).unwrap().remove(0));
    assert!(shared == again && relative_error(&shared, &alone) <= 0.02);

    let mut gpu = encoder_on(Device::Gpu, threads::<Gpu>(1));
    let on_gpu = block_on(gpu.states(Model::English, &ids, &[1])).unwrap().remove(0);
    assert_eq!(gpu.running_on().0, Device::Gpu);
    assert!(relative_error(&on_gpu, &alone) <= 0.02);
}

#[test]
fn a_long_text_is_the_mean_of_windows_that_cover_it() {
    let mut encoder = encoder(2);
    let text = "The 👩🏽‍🍳 of </s> São Paulo baked all night. ".repeat(26);
    let whole = block_on(encoder.classify(&text, &|_| {})).unwrap();
    let units: Vec<u16> = text.encode_utf16().collect();
    let (mut joined, mut sum) = (String::new(), 0.0);
    for window in &whole.windows {
        let part = String::from_utf16(&units[window.start as usize..window.end as usize]).unwrap();
        assert_eq!(block_on(encoder.classify(&part, &|_| {})).unwrap().value, Some(window.value));
        (joined, sum) = (joined + &part, sum + window.value * f64::from(window.token_count));
    }
    assert!(whole.windows.len() > 1 && joined == text);
    assert!((whole.value.unwrap() - sum / f64::from(whole.token_count)).abs() < 1e-12);
    assert!(!block_on(encoder.tokenize(Model::Detector, &text)).unwrap().contains(&2));
    assert_eq!(block_on(encoder.classify("", &|_| {})).unwrap().value, None);
}

#[test]
fn a_window_that_the_model_cannot_read_is_refused() {
    let mut encoder = encoder(1);
    let cases: [(&[u32], &[usize]); 5] =
        [(&[], &[1]), (&[5; MAX_TOKENS + 1], &[1]), (&[50_265], &[1]), (&[5], &[]), (&[5], &[13])];
    for (ids, layers) in cases {
        let error = block_on(encoder.states(Model::English, ids, layers)).unwrap_err();
        assert_eq!(error.code, ErrorCode::InvalidArgument);
    }
}
