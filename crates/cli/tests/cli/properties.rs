//! What holds of every report, on seeded texts.

use fastrand::Rng;
use pollster::block_on;
use twinlens_core::evidence::Evidence;
use twinlens_core::options::{CheckOptions, Device};
use twinlens_core::report::{EngineInfo, Report, Verdict};
use twinlens_core::verdict::{Logits, judge};
use twinlens_cpu::Cpu;
use twinlens_engine::backend::Backend;
use twinlens_engine::detector::Detector;
use twinlens_engine::detector::calibration::Calibration;
use twinlens_engine::weights::pair::{DEFAULT_PAIR, Pair};

use crate::support::{engine, references, root, tokenizer};

/// Whatever may stand between two words.
const ODDITIES: &str = "\n¦\r\n\r\n¦\n> ¦\n- ¦\n```\nlet x = 1;\n```\n¦ 🙂 ¦👩‍👩‍👧¦ 𝐀𝐁 ¦ ﬃ¦\u{301} ¦\u{200b} ¦\u{a0}¦…¦。¦ 中文 ¦ Жук ¦\
    о ¦\0 ¦\u{4} ¦ **¦ <b>¦ &amp; ¦ [a](b) ¦ <|endoftext|> ¦. 🎉. ¦\u{feff}¦\u{10ffff} ";

/// A model's words, and then people's.
fn sources() -> [String; 2] {
    ["tests/data/article.txt", "LICENSE-APACHE"]
        .map(|file| std::fs::read_to_string(root().join(file)).unwrap())
}

/// So many words in a row, of which one in `rarity` is followed by an oddity.
fn excerpt(source: &str, n_words: usize, rarity: u32, rng: &mut Rng) -> String {
    let (words, oddities) = (Vec::from_iter(source.split_whitespace()), Vec::from_iter(ODDITIES.split('¦')));
    let start = rng.usize(..words.len() - n_words);
    let mut gap = || if rng.u32(..rarity) == 0 { *rng.choice(&oddities).unwrap() } else { " " };
    words[start..start + n_words].iter().flat_map(|&word| [word, gap()]).collect()
}

/// Ranges are in order and apart, lie on whole characters of the text, and every number is finite.
#[track_caller]
pub fn assert_sound(report: &Report, text: &str) {
    let units: Vec<u16> = text.encode_utf16().collect();
    let is_edge = |at: u32| {
        units.get(at as usize).map_or(at as usize == units.len(), |unit| !(0xdc00..0xe000).contains(unit))
    };
    let shown = || String::from_iter(text.chars().take(2000));
    let assert_apart = |ranges: &[[u32; 2]]| {
        let edges = ranges.as_flattened();
        assert!(edges.is_sorted() && edges.iter().copied().all(is_edge), "{ranges:?} in {:?}", shown());
    };
    let spans = Vec::from_iter(report.spans.iter().map(|span| [span.start, span.end]));
    let skipped = Vec::from_iter(report.skipped.iter().map(|range| [range.start, range.end]));
    let mut both = [&spans[..], &skipped].concat();
    both.sort_unstable();
    let tokens = Vec::from_iter(report.tokens.iter().flatten().map(|token| [token.start, token.end]));
    [&spans, &skipped, &both, &tokens].into_iter().for_each(|ranges| assert_apart(ranges));
    assert!(both.iter().all(|[start, end]| start < end), "{both:?} in {:?}", shown());

    // JSON has only finite numbers, so any other would not come back.
    let through_json: Report = serde_json::from_value(serde_json::to_value(report).unwrap()).unwrap();
    assert!(through_json == *report, "{:?}", shown());
    assert!(report.p_value.iter().chain([&report.machine_share]).all(|share| (0.0..=1.0).contains(share)));
    assert_eq!(report.reason.is_some(), report.verdict == Verdict::Inconclusive);
    assert_eq!(report.is_flagged(), report.spans.iter().any(|span| span.verdict == Verdict::Machine));
}

/// The report on a text if the models gave these logits, by the shipped calibration.
pub fn judged_by(mut logit: impl FnMut() -> f32) -> impl FnMut(&str) -> Report {
    let table = Calibration::shipped(Pair::named(DEFAULT_PAIR).unwrap()).unwrap().table;
    let (tokenizer, name) = (tokenizer(), String::new());
    let engine = EngineInfo { device: Device::Cpu, kernel: name.clone(), models: name, calibration: None };
    move |text| {
        let document = tokenizer.document(text).unwrap();
        let logits: Vec<Logits> = document.tokens.ids.iter().map(|_| [logit(), -10.0]).collect();
        let tokens = Some(document.placed_tokens(&vec![Evidence::default(); logits.len()]));
        Report { tokens, ..judge(&document, &logits, Some(&table), 0.01, engine.clone()) }
    }
}

/// Seeded logits stand in for the models', so that there can be thousands.
#[test]
fn any_text_and_any_logits_give_a_sound_report() {
    let (sources, mut rng, mut noise) = (sources(), Rng::with_seed(1), Rng::with_seed(2));
    let mut level = 0.0;
    let mut judged = judged_by(move || {
        level = if noise.u8(..100) == 0 { noise.f32() * 30.0 - 18.0 } else { level };
        level + noise.f32()
    });
    let mut verdicts = std::collections::BTreeSet::new();
    for i in 0..2000 {
        let text = excerpt(&sources[i % 2], rng.usize(..300), [1, 3, 10, 50][rng.usize(..4)], &mut rng);
        let report = judged(&text);
        assert_sound(&report, &text);
        verdicts.insert(report.verdict);
    }
    assert_eq!(verdicts.len(), 4);
}

fn check(n_threads: usize, kernel: Option<String>, batches: &[&[&str]]) -> Vec<Report> {
    let mut detector = Detector::new(engine::<Cpu>(Device::Cpu, n_threads, kernel).unwrap(), None).unwrap();
    let check = |texts: &&[&str]| block_on(detector.check(texts, CheckOptions::default(), &|_| {})).unwrap();
    batches.iter().flat_map(check).collect()
}

#[test]
fn neither_batches_nor_threads_change_a_report() {
    let (sources, rng) = (sources(), &mut Rng::with_seed(3));
    let mut texts = Vec::from_iter((0..6).map(|i| excerpt(&sources[i % 2], i * 16, [2, 20, 20][i % 3], rng)));
    // Two authors leave the first stage undecided.
    let essay = references()[0]["text"].as_str().unwrap().to_owned();
    texts.insert(2, [&essay, &sources[1]].map(|source| excerpt(source, 55, u32::MAX, rng)).concat());
    let texts = Vec::from_iter(texts.iter().map(String::as_str));
    let together = check(2, None, &[&texts]);
    together.iter().zip(&texts).for_each(|(report, text)| assert_sound(report, text));
    assert!(together.iter().any(|report| report.scores.contains_key("binoculars")), "the pair has read none");
    assert_eq!(check(1, None, &Vec::from_iter(texts.chunks(1))), together);
    assert_eq!(check(5, None, &Vec::from_iter(texts.chunks(3))), together);
}

/// `tests/long/devices.test.js` measures this on many texts, and in browsers and on a GPU too.
#[test]
fn every_kernel_gives_the_same_verdict_and_score() {
    let ([_, licence], references, rng) = (sources(), references(), &mut Rng::with_seed(4));
    let texts =
        [references[0]["text"].as_str().unwrap(), &licence].map(|text| excerpt(text, 70, u32::MAX, rng));
    let texts = texts.each_ref().map(String::as_str);
    let kernels = std::collections::BTreeSet::from_iter(Cpu::all().iter().map(Cpu::kernel));
    let reports = Vec::from_iter(kernels.into_iter().map(|kernel| check(2, Some(kernel), &[&texts])));
    for (first, other) in reports[1..].iter().flat_map(|other| reports[0].iter().zip(other)) {
        assert_eq!((first.verdict, &first.spans), (other.verdict, &other.spans));
        assert!((first.score.unwrap() - other.score.unwrap()).abs() < 1e-4, "{first:?} and {other:?}");
    }
}
