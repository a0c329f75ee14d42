//! What the other methods share: their models in a bundle, and their error rates.

use serde_json::json;
use twinlens_core::methods::Method;
use twinlens_engine::weights::pair::DEFAULT_PAIR;

use crate::support::{Sandbox, references};

#[test]
fn every_method_has_an_error_rate_with_the_default_pair_and_only_the_encoders_with_another() {
    for method in Method::ALL {
        let rate = method.error_rate(Some(DEFAULT_PAIR)).unwrap();
        assert!(
            rate.summary.contains(if method.higher_is_machine() { "above" } else { "below" }),
            "{method:?}"
        );
        let is_encoders = matches!(method, Method::Phd | Method::Roberta);
        assert_eq!(method.error_rate(Some("smollm2-360m")).is_some(), is_encoders, "{method:?}");
    }
}

#[test]
fn a_score_is_shown_with_its_error_rate() {
    let (sandbox, text) = (Sandbox::new(), "It is crucial to delve into this.");
    let summary = &Method::Binoculars.error_rate(Some(DEFAULT_PAIR)).unwrap().summary;
    let command = "score --method binoculars --models BUNDLE --device cpu";
    assert!(sandbox.run_with(command, text).ok().stdout.contains(summary));
    assert_eq!(
        sandbox.run_with(&format!("{command} --json"), text).ok().json()[0]["errorRate"]["summary"],
        *summary
    );
}

#[test]
fn a_bundle_holds_another_model_only_if_it_was_asked_for() {
    let (sandbox, text) = (Sandbox::new(), references()[0]["text"].as_str().unwrap().to_owned());
    let score = || sandbox.run_with("score --method phd --models packed --device cpu --json", &text);
    sandbox.run("models pack packed --models BUNDLE").ok();
    let refused = score();
    assert!(refused.code == 2 && refused.stderr.contains("--with roberta-base"), "{}", refused.stderr);
    sandbox.run("models pack packed --models BUNDLE --with roberta-base").ok();
    assert!(score().ok().json()[0]["value"].is_f64());
    assert!(!sandbox.path("packed/t5-base").exists());
}

#[test]
fn a_threshold_comes_from_the_calibration_split_alone() {
    let sandbox = Sandbox::new();
    let text = |word: &str| format!("{word} ").repeat(150);
    let row = |split: &str, label: &str| json!({ "text": text("a"), "label": label, "split": split });
    sandbox.write_lines("rows.jsonl", (0..30).flat_map(|_| [row("test", "human"), row("test", "machine")]));
    let refused = sandbox.run("eval rows.jsonl --split test --method roberta --models BUNDLE");
    assert!(refused.code == 2 && refused.stderr.contains("calibration"), "{}", refused.stderr);
}

#[test]
fn style_needs_no_models_and_says_that_it_decides_nothing() {
    let (sandbox, text) = (Sandbox::new(), references()[0]["text"].as_str().unwrap().to_owned());
    let printed = sandbox.run_with("style", &text).ok().stdout;
    assert!(printed.contains("crucial") && printed.contains("does not tell who wrote it"), "{printed}");
    assert_eq!(sandbox.run_with("style --json", "").ok().json()[0]["measures"][0]["value"], json!(null));
}

#[test]
fn an_output_never_replaces_texts_and_an_option_that_would_do_nothing_is_refused() {
    let (sandbox, row) = (Sandbox::new(), json!({ "text": "Hello", "label": "human", "lang": "en-GB" }));
    for name in ["a.json", "a.jsonl", "b.jsonl"] {
        sandbox.write_lines(name, [row.clone()]);
    }
    sandbox.write("cache/models", "not a folder");
    sandbox.write("empty", "");
    for (command, cause) in [
        ("eval --out a.jsonl b.jsonl", "would be overwritten"),
        ("eval --out a.json b.jsonl", "would be overwritten"),
        ("train --out a.jsonl b.jsonl", "would be overwritten"),
        ("calibrate --out a.jsonl b.jsonl", "would be overwritten"),
        ("calibrate --out cache b.jsonl", "is a folder"),
        ("eval b.jsonl --sample 1", "leave out --sample"),
        ("eval b.jsonl --method share --sample 1", "leave out --sample"),
        ("eval b.jsonl --method languages --fpr 0.02", "leave out --fpr"),
        ("eval --out empty b.jsonl --sample 1", "leave out --sample"),
        ("eval b.jsonl --method style --derive joined", "cannot be used with"),
        ("eval b.jsonl --attack spacing --min-words 5", "cannot be used with"),
        (
            "eval b.jsonl --method languages --device cpu --models BUNDLE",
            "no text has a `lang` other than en",
        ),
        ("models clear", "cannot read"),
    ] {
        let output = sandbox.run(command);
        assert!(output.code == 2 && output.stderr.contains(cause), "{command}: {}", output.stderr);
    }
    assert_eq!(std::fs::read_to_string(sandbox.path("a.jsonl")).unwrap(), format!("{row}\n"));
}
