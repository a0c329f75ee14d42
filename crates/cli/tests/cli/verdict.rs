//! The ways in which detectors go wrong, each on the real models. Machine texts are model-written;
//! human ones are a sonnet, the licences, and the corpus where it is present.

use std::io::BufRead;

use serde_json::{Value, json};
use twinlens_core::prepare::prepare;
use twinlens_engine::detector::calibration::Calibration;
use twinlens_engine::weights::pair::Pair;

use crate::support::{Sandbox, human_references, outside, references, root};

/// Shakespeare's eighteenth, which is in the public domain.
const SONNET: &str = "Shall I compare thee to a summer's day?
Thou art more lovely and more temperate:
Rough winds do shake the darling buds of May,
And summer's lease hath all too short a date;
Sometime too hot the eye of heaven shines,
And often is his gold complexion dimm'd;
And every fair from fair sometime declines,
By chance or nature's changing course untrimm'd;
But thy eternal summer shall not fade,
Nor lose possession of that fair thou ow'st;
Nor shall death brag thou wander'st in his shade,
When in eternal lines to time thou grow'st:
So long as men can breathe or eyes can see,
So long lives this, and this gives life to thee.";

fn check(texts: &[&str]) -> Vec<Value> {
    Sandbox::new().check("", texts)
}

fn machine_essay() -> String {
    references()[0]["text"].as_str().unwrap().into()
}

fn licence() -> String {
    std::fs::read_to_string(root().join("LICENSE-APACHE")).unwrap()
}

fn is_flagged(report: &Value) -> bool {
    report["verdict"] == "machine" || report["verdict"] == "mixed"
}

fn units(text: &str) -> u64 {
    text.encode_utf16().count() as u64
}

/// The test rows of a corpus file; `None` without the corpus.
fn test_rows(file: &str) -> Option<impl Iterator<Item = Value>> {
    let file = std::fs::File::open(outside(&format!("corpus/{file}.jsonl.gz"))?).unwrap();
    let lines = std::io::BufReader::new(flate2::read::GzDecoder::new(file)).lines();
    let rows = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    Some(rows.filter(|row| row["split"] == "test"))
}

/// The first human ones that pass.
fn humans(file: &str, count: usize, passes: fn(&Value) -> bool) -> Option<Vec<String>> {
    let rows = test_rows(file)?.filter(|row| row["label"] == "human" && passes(row));
    let texts: Vec<String> = rows.take(count).map(|row| row["text"].as_str().unwrap().into()).collect();
    assert_eq!(texts.len(), count);
    Some(texts)
}

fn borrowed(texts: &[String]) -> Vec<&str> {
    texts.iter().map(String::as_str).collect()
}

#[test]
fn what_cannot_be_judged_is_inconclusive_with_its_reason() {
    let repeated = "The committee will meet again on the first Monday of next month. ".repeat(50);
    let chinese =
        "城市花园在建设更健康、更有活力的社区方面发挥着重要作用，它们把空地变成了可以种菜的绿地。".repeat(2);
    let table: String = (0..40).map(|i| format!("{i}\t{}\t{}.5\t{}\n", i * 7, i * 3, 900 - i)).collect();
    let links: String = (0..30).map(|i| format!("- https://example.org/archive/{i}/index.html\n")).collect();
    // The long words of an essay, in any order, as random tokens would come.
    let essay = machine_essay().to_lowercase();
    let mut jumble: Vec<&str> =
        essay.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 7).collect();
    jumble = jumble.repeat(3);
    fastrand::Rng::with_seed(1).shuffle(&mut jumble);
    let jumble = jumble.join(" ");
    let cases = [
        (jumble.as_str(), "not-prose"),
        ("", "too-short"),
        (" \n ", "too-short"),
        ("Hello", "too-short"),
        ("🎉🎉🎉", "too-short"),
        (&repeated, "repetitive"),
        (&chinese, "language"),
        (include_str!("../../src/main.rs"), "not-prose"),
        (&table, "not-prose"),
        (&links, "not-prose"),
    ];
    for (report, (text, reason)) in check(&cases.map(|(text, _)| text)).iter().zip(cases) {
        assert_eq!((&report["verdict"], &report["pValue"]), (&json!("inconclusive"), &Value::Null), "{text}");
        assert!(
            report["reason"] == reason || text.starts_with('🎉') && report["reason"].is_string(),
            "{text}: {}",
            report["reason"]
        );
    }
}

#[test]
fn neither_formatting_nor_disguised_letters_move_a_verdict() {
    let clean = machine_essay();
    let wrapped: Vec<String> =
        clean.split(' ').collect::<Vec<_>>().chunks(9).map(|words| words.join(" ")).collect();
    let variants = [
        clean.clone(),
        wrapped.join("\r\n"),
        clean.replace(". ", ".\n\n").replace("crucial role", "**crucial role**").replace('\'', "’"),
        clean.replace(". ", ".\u{a0}"),
        clean.replace('o', "о").replace('e', "е"),
        clean.replace("en", "e\u{200b}n").replace(", ", ",\u{2009}"),
    ];
    let reports = check(&borrowed(&variants));
    for (i, (report, text)) in reports.iter().zip(&variants).enumerate() {
        assert_eq!(
            (&report["verdict"], &report["score"]),
            (&json!("machine"), &reports[0]["score"]),
            "variant {i}"
        );
        assert_eq!(
            (&report["spans"][0]["start"], &report["spans"][0]["end"]),
            (&json!(0), &json!(units(text)))
        );
        assert_eq!(report["notes"] != json!([]), i >= 4, "variant {i}");
    }
}

/// The models see only the prepared text, so where that is the same, so is the verdict.
#[test]
fn the_corpus_is_prepared_alike_however_it_is_formatted() {
    let files =
        ["alpaca-eval", "biscope", "chatgpt-detector-bias", "detectrl", "l2d", "outfox", "slop-score"];
    let rows = files.into_iter().filter_map(test_rows).flatten();
    let texts: Vec<String> = rows.map(|row| row["text"].as_str().unwrap().to_owned()).collect();
    let texts: Vec<&String> = texts.iter().filter(|text| text.split(' ').count() >= 150).step_by(3).collect();
    let wrap = |text: &str| {
        let lines = text.lines().map(|line| {
            let words: Vec<&str> = line.split_inclusive(' ').collect();
            words.chunks(12).map(|words| words.concat().trim_end().to_owned()).collect::<Vec<_>>().join("\n")
        });
        lines.collect::<Vec<_>>().join("\n")
    };
    type Change = fn(&str) -> String;
    let changes: [(&str, Change); 7] = [
        ("wrapped", wrap),
        ("CRLF", |text| text.replace('\n', "\r\n")),
        ("curly quotes", |text| text.replace('\'', "’").replace(" \"", " “").replace("\" ", "” ")),
        ("emphasis", |text| text.replace(" of the ", " **of the** ")),
        ("odd spaces", |text| text.replace(", ", ",\u{a0}").replace("e t", "e\u{2009}t")),
        ("look-alikes", |text| text.replace('o', "о").replace('e', "е").replace('a', "а")),
        ("zero width", |text| text.replace("en", "e\u{200b}n")),
    ];
    for (name, change) in changes {
        let n_same = texts.iter().filter(|text| prepare(&change(text)).text == prepare(text).text).count();
        println!("{name}: {n_same} of {}", texts.len());
        assert!(n_same * 100 >= texts.len() * 99, "{name}: {n_same} of {}", texts.len());
    }
}

#[test]
fn asking_for_tokens_changes_no_verdict() {
    let texts: Vec<String> = references().iter().map(|text| text["text"].as_str().unwrap().into()).collect();
    for (plain, full) in
        check(&borrowed(&texts)).iter().zip(Sandbox::new().check("--tokens", &borrowed(&texts)))
    {
        for field in ["verdict", "score", "pValue", "spans"] {
            assert_eq!(plain[field], full[field]);
        }
        assert!(full["scores"]["binoculars"].is_number());
        assert_eq!(full["tokens"].as_array().unwrap().len(), full["tokenCount"]);
    }
}

#[test]
fn a_quoted_chatbot_and_code_are_shown_apart_and_do_not_decide() {
    let own = licence().split("\n\n").skip(14).take(3).collect::<Vec<_>>().join("\n\n");
    let text = format!("{own}\n\n> {}\n\n```\nlet x = 1;\n```\n", machine_essay().replace('\n', "\n> "));
    let reports = check(&[&own, &text]);
    assert_eq!((&reports[1]["score"], is_flagged(&reports[1])), (&reports[0]["score"], false));
    let reasons: Vec<&Value> =
        reports[1]["skipped"].as_array().unwrap().iter().map(|skipped| &skipped["reason"]).collect();
    assert_eq!(reasons, ["quotation", "code"]);
}

#[test]
fn texts_that_the_models_know_by_heart_are_not_flagged() {
    let mut texts =
        vec![SONNET.into(), licence(), std::fs::read_to_string(root().join("LICENSE-MIT")).unwrap()];
    texts.extend(human_references().iter().map(|text| text["text"].as_str().unwrap().to_owned()));
    texts.extend(humans("usa-constitution", 35, |_| true).unwrap_or_default());
    for (report, text) in check(&borrowed(&texts)).iter().zip(&texts) {
        assert!(!is_flagged(report), "{}", &text[..60]);
    }
}

#[test]
fn stories_and_learners_essays_are_flagged_no_more_than_the_rate() {
    let stories = humans("fast-detect-gpt", 80, |row| row["domain"] == "fiction");
    let essays = humans("chatgpt-detector-bias", 80, |row| row["native"] == false);
    for texts in [stories, essays].into_iter().flatten() {
        // At 1%, more than two in eighty has a chance of one in twenty.
        assert!(check(&borrowed(&texts)).iter().filter(|report| is_flagged(report)).count() <= 2);
    }
}

#[test]
fn machine_paragraphs_in_the_middle_are_found_and_a_long_human_text_has_none() {
    let Some(essays) = humans("outfox", 10, |_| true) else { return };
    let inserted = machine_essay();
    let mixed = format!("{}\n\n{inserted}\n\n{}", essays[0], essays[1]);
    let reports = check(&[&mixed, &essays.join("\n\n")]);
    assert_eq!(reports[0]["verdict"], "mixed");
    let spans: Vec<&Value> =
        reports[0]["spans"].as_array().unwrap().iter().filter(|span| span["verdict"] == "machine").collect();
    let start = units(&essays[0]) + 2;
    assert_eq!(spans.len(), 1);
    assert!(spans[0]["start"].as_u64().unwrap().abs_diff(start) < 200, "{spans:?}");
    assert!(spans[0]["end"].as_u64().unwrap().abs_diff(start + units(&inserted)) < 200, "{spans:?}");
    assert_eq!((&reports[1]["verdict"], &reports[1]["machineShare"]), (&json!("human"), &json!(0.0)));
}

#[test]
fn no_pair_gets_anothers_thresholds_and_no_rate_goes_past_the_data() {
    assert!(Calibration::shipped(Pair::named("smollm2-360m").unwrap()).is_none());
    let shipped =
        std::fs::read_to_string(root().join("crates/engine/pairs/smollm2-135m/calibration.json")).unwrap();
    let sandbox = Sandbox::new();
    sandbox.write("other.json", shipped.replace("\"pair\":\"smollm2-135m\"", "\"pair\":\"smollm2-360m\""));
    sandbox.write("newer.json", shipped.replace("\"format\":1", "\"format\":2"));
    sandbox.write("cut.json", &shipped[..5000]);
    sandbox.write("text.txt", "Hello");
    for (option, cause) in [
        ("--calibration other.json", "does not fit the pair"),
        ("--calibration newer.json", "update twinlens"),
        ("--calibration cut.json", "damaged"),
        ("--fpr 0.00001", "the smallest that it supports is 0.0005"),
        ("--fpr 1", "between 0 and 1"),
    ] {
        let output = sandbox.run(&format!("check text.txt --device cpu --models BUNDLE {option}"));
        assert!(output.code == 2 && output.stderr.contains(cause), "{option}: {}", output.stderr);
    }
}

/// The words of two model-written texts, in seeded orders, stand in for the two kinds of author.
#[test]
fn a_head_can_be_trained_calibrated_loaded_and_evaluated() {
    let mut rng = fastrand::Rng::with_seed(1);
    let sources: Vec<String> =
        references().iter().map(|text| text["text"].as_str().unwrap().to_lowercase()).collect();
    let mut row = |label: &str, split: &str| {
        let words: Vec<&str> = sources[usize::from(label == "human")]
            .split(|c: char| !c.is_alphabetic())
            .filter(|word| word.len() > 1)
            .collect();
        let mut sentence = |_| {
            format!("The {}.", (0..11).map(|_| words[rng.usize(..words.len())]).collect::<Vec<_>>().join(" "))
        };
        let text = (0..5).map(&mut sentence).collect::<Vec<_>>().join(" ");
        json!({ "text": text, "label": label, "generator": label, "split": split, "may_train": split == "train" })
    };
    let counts = [
        ("human", "train", 22),
        ("machine", "train", 22),
        ("human", "calibration", 115),
        ("human", "test", 10),
        ("machine", "test", 10),
    ];
    let sandbox = Sandbox::new();
    sandbox.write_lines(
        "rows.jsonl",
        counts
            .into_iter()
            .flat_map(|(label, split, n)| vec![(label, split); n])
            .map(|(label, split)| row(label, split)),
    );
    let run = |arguments: &str| sandbox.run(&format!("{arguments} rows.jsonl --device cpu --models BUNDLE"));

    assert!(run("calibrate --split test").stderr.contains("needs 100 different texts"));
    assert!(run("train --without other").stderr.contains("there are 22 and 0"));
    run("train --steps 1").ok();
    let cut_short = ["states", "evidence"].map(|kind| {
        let files = walkdir::WalkDir::new(sandbox.path("cache/features")).into_iter().flatten();
        let mut paths = files.map(walkdir::DirEntry::into_path);
        let path = paths.find(|path| path.extension().is_some_and(|ending| ending == kind)).unwrap();
        let whole = std::fs::read(&path).unwrap();
        std::fs::write(&path, &whole[..whole.len() - 1]).unwrap();
        (path, whole)
    });
    run("train --steps 60").ok();
    assert!(cut_short.iter().all(|(path, whole)| std::fs::read(path).unwrap() == *whole));
    run("calibrate --split calibration --head head.json --out school.json").ok();
    assert_eq!(sandbox.check("--calibration school.json", &["Hello"])[0]["engine"]["calibration"], "school");
    let evaluation = &run("eval --split test --calibration school.json --min-words 40 --json").ok().json()[0];
    let rate = |key: &str| {
        let figure =
            evaluation["verdicts"].as_array().unwrap().iter().find(|figure| figure["key"] == key).unwrap();
        figure["value"].as_f64().unwrap()
    };
    assert!(rate("chat-flagged") >= 0.9 && rate("human-flagged") <= 0.1);
    assert!(std::fs::read_to_string(sandbox.path("eval.html")).unwrap().contains("<svg"));
}
