//! `twinlens eval --method watermark`: each scheme on fresh generations, and on every human text.

use anyhow::Result;
use serde::Serialize;
use twinlens_core::options::ScoreProgress;
use twinlens_eval::render::{Table, count, interval, markdown, percent};
use twinlens_eval::{Kind, Label, Rate, Row, rate_of};
use twinlens_generate::{Generation, Request, Role, Sampling};
use twinlens_watermark::{Detection, Options, Scheme, Stretch, Watermark, Z_THRESHOLD};

use super::compare::{on_one_line, rate};
use super::{Job, Measurement};
use crate::watermark::pair_tokenizer;
use crate::{generator, terminal};

const N_TOKENS: usize = 200;
const N_GENERATIONS: usize = 200;
/// Human words on each side of a hidden generation.
const N_AROUND: usize = 2000;
/// A prompt is one of these, and then so many words from the start of a human text.
const TASKS: [&str; 4] = [
    "Write an essay on the subject of this line:",
    "Write a story that this line suggests to you:",
    "Explain in detail what this line is about:",
    "Write a news report that could contain this line:",
];
const N_PROMPT_WORDS: usize = 15;
const SCHEMES: [(&str, Scheme, usize); 4] = [
    ("lefthash", Scheme::Lefthash, 1),
    ("selfhash", Scheme::Selfhash, 1),
    ("selfhash, width 4", Scheme::Selfhash, 4),
    ("synthid", Scheme::Synthid, 5),
];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Figures {
    scheme: &'static str,
    /// Generations with z > 4.
    caught: Option<Rate>,
    median_z: f64,
    /// Generations that are called watermarked when cut to 50, 100 and 200 tokens.
    found: [Option<Rate>; 3],
    /// Generations within human text that a stretch lies on, and those whose whole text has z > 4.
    hidden_found: Option<Rate>,
    hidden_caught: Option<Rate>,
    /// The median of intersection over union, between a hidden generation and the stretches.
    median_overlap: f64,
    humans_flagged: Option<Rate>,
    humans_with_stretch: usize,
    /// Human texts with z > 4, whether flagged or not: whole, and cut to 200 tokens.
    humans_above_threshold: [usize; 2],
}

pub async fn run(job: Job<'_>) -> Result<Measurement> {
    let humans: Vec<&Row> = job.rows.iter().filter(|row| row.label == Label::Human).collect();
    let is_english = |row: &&Row| row.is_in("en");
    let words: Vec<&str> =
        humans.iter().copied().filter(is_english).flat_map(|row| row.text.split_whitespace()).collect();
    let lines = job.openings(Kind::Human, N_PROMPT_WORDS, job.sample.unwrap_or(N_GENERATIONS))?;

    let mut generator = generator::open(job.runtime, Role::Performer).await?;
    let request = |(index, line): (usize, &String)| {
        // Few words can still be many tokens.
        let line: String = on_one_line(line).chars().take(10 * N_PROMPT_WORDS).collect();
        let prompt = generator.chat(&format!("{} {line}", TASKS[index % TASKS.len()]))?;
        let seed = job.seed.wrapping_add(index as u64);
        Ok(Request { prompt, seed, min_tokens: N_TOKENS, max_tokens: N_TOKENS })
    };
    let requests: Vec<Request> = lines.iter().enumerate().map(request).collect::<Result<_>>()?;

    let (tokenizer, mut all) = (pair_tokenizer(job.runtime).await?, Vec::new());
    for (name, scheme, width) in SCHEMES {
        let options = Options { scheme: Some(scheme), width: Some(width), ..Options::default() };
        let mut watermark = Watermark::new(&options, &tokenizer)?;
        let generations = generator
            .generate(&requests, &mut watermark.sampler(Sampling::default()), &terminal::show_texts)
            .await?;
        all.push(measure(name, &mut watermark, &generations, &humans, &words, job.seed)?);
    }
    Measurement::new(&all, report(&all))
}

fn measure(
    scheme: &'static str,
    watermark: &mut Watermark,
    generations: &[Generation],
    humans: &[&Row],
    words: &[&str],
    seed: u64,
) -> Result<Figures> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let (mut whole, mut cut, mut hidden, mut overlaps) = (vec![], [vec![], vec![], vec![]], vec![], vec![]);
    for Generation { text, .. } in generations {
        let detection = watermark.detect(text, true)?;
        for (found, n_tokens) in cut.iter_mut().zip([N_TOKENS / 4, N_TOKENS / 2, N_TOKENS]) {
            found.push(watermark.detect(&first_tokens(text, &detection, n_tokens), false)?.watermarked);
        }
        whole.push(detection);

        let around = &words[rng.usize(..=words.len().saturating_sub(2 * N_AROUND))..];
        let (before, after) =
            around[..around.len().min(2 * N_AROUND)].split_at(around.len().min(2 * N_AROUND) / 2);
        let (before, after) = (before.join(" "), after.join(" "));
        let detection = watermark.detect(&format!("{before}\n\n{text}\n\n{after}"), false)?;
        let start = before.encode_utf16().count() as u32 + 2;
        overlaps.push(overlap(&detection.stretches, start, start + text.encode_utf16().count() as u32));
        hidden.push(detection);
    }

    let mut flagged = Vec::new();
    let (mut n_with_stretch, mut n_above, mut n_above_when_cut) = (0, 0, 0);
    for (index, row) in humans.iter().enumerate() {
        let detection = watermark.detect(&row.text, true)?;
        let cut = watermark.detect(&first_tokens(&row.text, &detection, N_TOKENS), false)?;
        n_above_when_cut += usize::from(is_above(&cut));
        flagged.push((*row, detection.watermarked));
        n_with_stretch += usize::from(!detection.stretches.is_empty());
        n_above += usize::from(is_above(&detection));
        terminal::show_texts(ScoreProgress { done: index as u32 + 1, total: humans.len() as u32 });
    }
    Ok(Figures {
        scheme,
        caught: rate(whole.iter().map(is_above)),
        median_z: median(whole.iter().map(|detection| detection.z.unwrap_or(0.0)).collect()),
        found: cut.map(rate),
        hidden_found: rate(overlaps.iter().map(|&overlap| overlap > 0.0)),
        hidden_caught: rate(hidden.iter().map(is_above)),
        median_overlap: median(overlaps),
        humans_flagged: rate_of(flagged.into_iter()),
        humans_with_stretch: n_with_stretch,
        humans_above_threshold: [n_above, n_above_when_cut],
    })
}

fn is_above(detection: &Detection) -> bool {
    detection.z.is_some_and(|z| z > Z_THRESHOLD)
}

fn overlap(stretches: &[Stretch], start: u32, end: u32) -> f64 {
    let shared: u32 = stretches.iter().map(|it| it.end.min(end).saturating_sub(it.start.max(start))).sum();
    let covered: u32 = stretches.iter().map(|it| it.end - it.start).sum();
    f64::from(shared) / f64::from((covered + end - start - shared).max(1))
}

/// The text of the first so many tokens.
fn first_tokens(text: &str, detection: &Detection, n_tokens: usize) -> String {
    let next = detection.tokens.iter().flatten().nth(n_tokens);
    let units: Vec<u16> =
        text.encode_utf16().take(next.map_or(usize::MAX, |next| next.start as usize)).collect();
    String::from_utf16_lossy(&units)
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

fn report(all: &[Figures]) -> String {
    let share = |rate: Option<Rate>| interval(rate.map(|rate| rate.estimate), percent);
    let total = |rate: Option<Rate>| count(rate.map_or(0, |rate| rate.total));
    let table = |title: String, header: &[&str], cells: &dyn Fn(&Figures) -> Vec<String>| {
        let rows = all.iter().map(|figures| [vec![figures.scheme.into()], cells(figures)].concat());
        markdown::table(&Table::new(title, header, rows))
    };
    [
        table(
            format!("{} generations of {N_TOKENS} tokens, read back from text", total(all[0].caught)),
            &["Scheme", "z above 4", "Median z", "Found in 50 tokens", "In 100", "In 200"],
            &|it| {
                [share(it.caught), format!("{:.1}", it.median_z)]
                    .into_iter()
                    .chain(it.found.map(share))
                    .collect()
            },
        ),
        table(
            format!("The same within up to {} human words", count(2 * N_AROUND)),
            &["Scheme", "Whole z above 4", "Stretch found", "Median overlap"],
            &|it| vec![share(it.hidden_caught), share(it.hidden_found), percent(it.median_overlap)],
        ),
        table(
            format!("{} human texts", total(all[0].humans_flagged)),
            &["Scheme", "Flagged", "Share", "With a stretch", "z above 4", "The same in 200 tokens"],
            &|it| {
                let n_flagged = count(it.humans_flagged.map_or(0, |rate| rate.count));
                vec![
                    n_flagged,
                    share(it.humans_flagged),
                    count(it.humans_with_stretch),
                    count(it.humans_above_threshold[0]),
                    count(it.humans_above_threshold[1]),
                ]
            },
        ),
    ]
    .join("\n\n")
}
