//! The limit on a text's size, and the largest texts of odd shapes. `bench/limits.ts` times them.

use twinlens_core::options::MAX_TEXT_BYTES;
use twinlens_core::prepare::Shared;
use twinlens_core::report::Reason;

use crate::properties::{assert_sound, judged_by};
use crate::support::Sandbox;

#[test]
fn every_command_refuses_a_text_past_the_limit() {
    let sandbox = Sandbox::new();
    let text = "a".repeat(MAX_TEXT_BYTES + 1);
    sandbox.write("long.txt", &text);
    sandbox.write_lines("long.jsonl", [serde_json::json!({ "text": text })]);
    sandbox.write("short.txt", "Hello");
    sandbox.run("index add short.txt").ok();
    // Without a bundle no model can be had, so these refuse before they ask for one.
    let commands = [
        "check",
        "score --method binoculars",
        "style",
        "index add",
        "index match",
        "watermark detect --models BUNDLE",
    ];
    for command in
        commands.iter().flat_map(|command| ["txt", "jsonl"].map(|end| format!("{command} long.{end}")))
    {
        let output = sandbox.run(&command);
        assert!(output.code == 2 && output.stderr.contains("limit of 4 MB"), "{command}: {}", output.stderr);
    }
    sandbox.write("longest.txt", &text[1..]);
    sandbox.run("style longest.txt").ok();
}

/// A step that took quadratic time would not finish.
#[test]
fn a_megabyte_of_any_shape_gives_a_sound_report() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut judged = judged_by(|| 8.0);
    let mut letters = |n: usize| String::from_iter((0..n).map(|_| rng.lowercase()));
    let unspaced = letters(1_000_000);
    let long_words = String::from_iter((0..1000).map(|_| format!("the {} ", letters(995))));
    let unended = String::from_iter((0..100_000).map(|_| format!("the {} ", letters(5))));
    for text in [unspaced, "a".repeat(1_000_000)] {
        let report = judged(&text);
        assert_sound(&report, &text);
        assert_eq!((report.reason, report.token_count), (Some(Reason::NotProse), 0));
    }
    for text in [long_words, unended] {
        let report = judged(&text);
        assert_sound(&report, &text);
        assert_eq!(
            report.tokens.unwrap().last().unwrap().end as usize,
            text.trim_end().encode_utf16().count()
        );
        assert!(Shared::default().passages(&[&text, "", ""]).concat().is_empty());
    }
}
