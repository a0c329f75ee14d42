//! Whole evaluations of made-up rows.

use serde_json::{Value, json};
use twinlens_eval::{Evaluation, Judged, Kind, Options, evaluate};

/// A row of `n_words` and a report, each with the given fields over plain defaults.
fn judged(n_words: usize, row: Value, report: Value) -> Judged {
    let over = |mut defaults: Value, fields: Value| {
        defaults.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        defaults
    };
    let plain_row = json!({"text": "private ".repeat(n_words), "label": "human"});
    let plain_report = json!({
        "verdict": "human", "score": 0.0, "machineShare": 0.0, "spans": [], "skipped": [], "notes": [],
        "scores": {}, "tokenCount": 0, "provisional": false,
        "engine": {"device": "cpu", "kernel": "plain", "models": "fake"},
    });
    Judged {
        row: serde_json::from_value(over(plain_row, row)).unwrap(),
        report: serde_json::from_value(over(plain_report, report)).unwrap(),
    }
}

/// Evaluates, and checks what must hold for any input.
fn checked(rows: &[Judged]) -> Evaluation {
    fn check_intervals(json: &Value) {
        if let Some(value) = json.get("value") {
            let bounds = [&json["low"], value, &json["high"]].map(|number| number.as_f64().unwrap());
            assert!(bounds.is_sorted() && bounds[0] >= 0.0 && bounds[2] <= 1.0, "{json}");
        }
        json.as_array().into_iter().flatten().for_each(check_intervals);
        json.as_object().into_iter().flat_map(|fields| fields.values()).for_each(check_intervals);
    }
    let evaluation = evaluate(rows, &Options { n_resamples: 80, ..Options::default() });
    let json = serde_json::to_value(&evaluation).unwrap();
    check_intervals(&json);
    for output in [format!("{evaluation:?}"), json.to_string(), evaluation.markdown(), evaluation.html()] {
        assert!(
            !output.contains("NaN") && !output.contains("inf") && !output.contains("private"),
            "{output}"
        );
    }
    evaluation
}

fn counts(evaluation: &Evaluation, key: &str) -> (usize, usize) {
    let rate = evaluation.figure(key).expect(key).rate;
    (rate.count, rate.total)
}

fn breakdown<'a>(evaluation: &'a Evaluation, key: &str) -> Vec<(&'a str, usize, usize)> {
    let rates = &evaluation.figure(key).expect(key).breakdowns[0].rates;
    rates.iter().map(|named| (named.name.as_str(), named.rate.count, named.rate.total)).collect()
}

fn auroc(evaluation: &Evaluation, method: &str) -> Option<f64> {
    Some(evaluation.method(method)?.against(Kind::Chat)?.auroc?.value)
}

#[test]
fn no_rows_or_one_class_give_only_the_figures_they_can() {
    let empty = checked(&[]);
    assert!(empty.verdicts.is_empty() && empty.methods.is_empty());

    let humans = checked(&vec![judged(200, json!({}), json!({})); 200]);
    assert_eq!((counts(&humans, "human-flagged"), auroc(&humans, "verdict")), ((0, 200), None));
    assert!(humans.markdown().contains("0.00% (0.00–1.88)"));

    let machines = checked(&[judged(200, json!({"label": "machine"}), json!({}))]);
    assert_eq!((counts(&machines, "chat-flagged"), auroc(&machines, "verdict")), ((0, 1), None));
    assert!(machines.figure("human-flagged").is_none());
}

#[test]
fn each_rate_counts_its_own_rows() {
    let machine = |generator: &str, attack: Option<&str>, note: Option<&str>| json!({"label": "machine", "generator": generator, "attack": attack, "note": note});
    let called = |verdict: &str| json!({"verdict": verdict});
    let unsure = || json!({"verdict": "inconclusive", "reason": "borderline"});
    let toefl = json!({"source": "rexshijaku/chatgpt-generated-text-detection-corpus"});
    let evaluation = checked(&[
        judged(150, json!({"lang": "en-GB", "domain": "famous"}), called("mixed")),
        judged(149, toefl, called("human")),
        judged(2500, json!({"domain": "news"}), unsure()),
        judged(100, json!({"native": false}), called("machine")),
        judged(49, json!({"native": true}), called("human")),
        judged(200, json!({"lang": "de", "native": false}), called("machine")),
        judged(200, machine("gpt-4o", None, None), called("machine")),
        judged(200, machine("claude-3-opus", None, None), unsure()),
        judged(50, machine("gpt-4o", None, None), called("mixed")),
        judged(200, machine("gpt2-xl", None, None), called("human")),
        judged(200, machine("gpt-4o", Some("polish"), Some("degree=extreme_minor")), called("human")),
        judged(200, machine("gpt-4o", Some("polish"), Some("prefix_removed")), called("machine")),
        judged(200, machine("gpt-4o", Some("paraphrase"), None), called("machine")),
        judged(200, machine("gpt-4o", Some("humanized"), None), called("human")),
        judged(200, machine("gpt-4o", Some("self-edit"), None), called("machine")),
    ]);
    for (key, expected) in [
        ("human-flagged", (1, 2)),
        ("learner-flagged", (1, 2)),
        ("short-human-flagged", (1, 1)),
        ("long-human-flagged", (0, 1)),
        ("any-length-human-flagged", (2, 5)),
        ("human-inconclusive", (1, 2)),
        ("chat-flagged", (1, 2)),
        ("short-chat-flagged", (1, 1)),
        ("any-length-chat-flagged", (2, 3)),
        ("base-flagged", (0, 1)),
        ("revised-flagged", (1, 2)),
        ("grammar-only-flagged", (0, 1)),
        ("any-length-grammar-only-flagged", (0, 1)),
        ("disguised-flagged", (2, 3)),
        ("paraphrased-flagged", (1, 2)),
    ] {
        assert_eq!(counts(&evaluation, key), expected, "{key}");
    }
    let by = |key| breakdown(&evaluation, key);
    assert_eq!(by("human-flagged"), [("famous", 1, 1), ("news", 0, 1), ("(small genres, pooled)", 1, 2)]);
    assert_eq!(by("human-inconclusive"), [("borderline", 1, 2)]);
    assert_eq!(by("chat-flagged"), [("Anthropic", 0, 1), ("OpenAI", 1, 1)]);
    assert_eq!(by("revised-flagged"), [("polish", 1, 1), ("polish, degree=extreme_minor", 0, 1)]);
}

#[test]
fn code_points_of_the_row_meet_utf16_units_of_the_report() {
    // 160 code points in 240 units by a human, then 160 in 160 by a machine.
    let text = "😀 ".repeat(80) + &"a ".repeat(80);
    let row = |switch: usize| {
        let spans = json!([[0, switch, "human"], [switch, 9999, "machine"], [9, 2, "machine"]]);
        json!({"label": "mixed", "text": text, "spans": spans})
    };
    let span = |start, end, verdict| json!({"start": start, "end": end, "verdict": verdict, "score": 0});
    let report = |start| json!({"verdict": "mixed", "spans": [span(0, 9, "inconclusive"), span(start, 9999, "machine")]});
    let evaluation = checked(&[
        judged(0, row(160), report(240)),
        judged(0, row(160), report(237)),
        judged(0, row(160), json!({"verdict": "machine"})),
        judged(0, row(158), report(240)),
        judged(200, json!({"label": "mixed"}), report(0)),
    ]);
    assert_eq!(counts(&evaluation, "mixed-called-mixed"), (2, 3));
    assert_eq!(counts(&evaluation, "mixed-characters-right"), (320 + 318 + 160, 960));
}

#[test]
fn scores_point_their_own_way_and_a_null_ranks_last() {
    let report = |high: f64| {
        let scores = json!({"binoculars": -high, "perplexity": -high, "log-rank": -high, "gltr": high,
                            "fast-detect-gpt": high, "new": high});
        json!({"score": high, "scores": scores})
    };
    let machine = || json!({"label": "machine"});
    let evaluation = checked(&[
        judged(200, json!({}), report(-5.0)),
        judged(200, machine(), report(1.0)),
        judged(200, machine(), report(2.0)),
        judged(200, machine(), report(3.0)),
        judged(200, machine(), json!({"score": null})),
        judged(200, machine(), json!({"score": 4.0})),
    ]);
    assert_eq!((evaluation.methods.len(), auroc(&evaluation, "verdict")), (7, Some(0.8)));
    for method in &evaluation.methods[1..] {
        assert_eq!((method.not_run, auroc(&evaluation, &method.name)), (1, Some(0.75)), "{}", method.name);
    }
}

#[test]
fn a_genre_is_set_against_its_own_humans_or_pooled() {
    let mut rows = Vec::new();
    for (domain, n_humans, score) in [("news", 100, 2.0), ("poem", 99, 0.0), ("chat", 0, 0.0)] {
        rows.extend(vec![judged(200, json!({"domain": domain}), json!({"score": score})); n_humans]);
        rows.push(judged(200, json!({"domain": domain, "label": "machine"}), json!({"score": 1.0})));
    }
    let evaluation = checked(&rows);
    let genres = evaluation.methods[0].breakdowns.iter().find(|breakdown| breakdown.by == "genre").unwrap();
    let found: Vec<_> = genres
        .slices
        .iter()
        .map(|slice| {
            (slice.name.as_str(), slice.separation.human.texts, slice.separation.auroc.unwrap().value)
        })
        .collect();
    assert_eq!(found, [("(small genres, pooled)", 99, 1.0), ("news", 100, 0.0)]);
}

#[test]
fn users_strings_stay_text() {
    let hostile = "</td><script>\"x\"</script>\\|\n# [a](b) *c* _d_ `e` &lt; www.f\u{1b}[2J\u{202e}";
    let rows = [("human", None), ("machine", None), ("machine", Some(hostile))].map(|(label, attack)| {
        let row = json!({"label": label, "attack": attack, "generator": hostile, "domain": hostile,
                         "source": hostile});
        judged(200, row, json!({"scores": {hostile: 1.0}}))
    });
    let evaluation = checked(&rows);
    let (html, markdown) = (evaluation.html(), evaluation.markdown());
    assert!(html.contains("&lt;script&gt;&quot;x") && !html.contains("<script"));
    assert!(
        markdown
            .contains(r#"\</td\>\<script\>"x"\</script\>\\\| \# \[a\](b) \*c\* \_d\_ \`e\` \&lt; www\.f"#)
    );
    assert!(!(html + &markdown).contains(['\u{1b}', '\u{202e}']));
    for table in markdown.split("\n\n").filter(|block| block.starts_with('|')) {
        let n_borders = |line: &str| line.replace(r"\\", "").replace(r"\|", "").matches('|').count();
        let first = table.lines().next().map(n_borders);
        assert!(table.lines().all(|line| Some(n_borders(line)) == first), "{table}");
    }
}

#[test]
fn odd_rows_give_sound_and_repeatable_figures() {
    let mut rng = fastrand::Rng::with_seed(4);
    let extremes = [0.0, -0.0, 1.0, f64::MAX, f64::MIN, 5e-324, f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
    for round in 0..45 {
        let scores = &extremes[..=round % extremes.len()];
        let rows: Vec<Judged> = (0..rng.usize(..300))
            .map(|_| {
                let mut offset = || rng.usize(..2000);
                let row = json!({
                    "spans": [[offset(), offset(), "human"], [offset(), usize::MAX, "machine"]],
                    "label": rng.choice(["human", "human", "machine", "mixed"]),
                    "generator": rng.choice([None, Some("gpt2"), Some("é1"), Some("")]).flatten(),
                    "attack": rng.choice([None, None, Some("polish"), Some("?")]).flatten(),
                    "lang": rng.choice([None, Some("en"), Some(""), Some("-")]).flatten(),
                    "group": rng.usize(..=round * round),
                });
                let verdict = rng.choice(["machine", "mixed", "human", "inconclusive"]);
                let mut judged = judged(rng.usize(..600), row, json!({"verdict": verdict}));
                judged.report.score = rng.choice(scores).copied();
                judged
                    .report
                    .scores
                    .extend(rng.bool().then(|| ("perplexity".into(), *rng.choice(scores).unwrap())));
                judged
            })
            .collect();
        assert_eq!(checked(&rows), checked(&rows));
    }
}
