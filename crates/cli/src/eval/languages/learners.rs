//! Tests the claim that PHD is fairer than a classifier to learners of English. Each method's threshold
//! flags 5% of native writers, so a fair one flags 5% of learners.

use anyhow::Result;
use serde::Serialize;
use twinlens_core::methods::Method;
use twinlens_core::options::ScoreProgress;
use twinlens_dimension::dimension;
use twinlens_eval::render::{Table, interval, percent};
use twinlens_eval::{Kind, Label, Rate, Row, Separation, rate_of, separation_of};
use twinlens_train::languages::FPR;

use super::phd_score;
use crate::encoder::CliEncoder;
use crate::eval::Job;
use crate::eval::compare::auroc;
use crate::terminal;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    method: Method,
    /// Whether the other essays were cut to the learners' lengths. If not, length alone can set learners apart.
    same_lengths: bool,
    /// Natives', learners' and chat models' essays.
    flagged: [Option<Rate>; 3],
    /// Of learners from natives. A method that cannot tell them apart has an AUROC of 0.5.
    separation: Separation,
}

/// Empty unless there are English texts by people with `native` true, and with `native` false.
pub async fn compare(encoder: &mut CliEncoder, job: &Job<'_>) -> Result<Vec<Comparison>> {
    let english = || job.rows.iter().filter(|row| row.is_in("en"));
    let [natives, learners] = [true, false].map(|native| {
        job.draw(english().filter(|row| row.label == Label::Human && row.native == Some(native)), usize::MAX)
    });
    if natives.is_empty() || learners.is_empty() {
        return Ok(Vec::new());
    }
    let is_chat_essay = |row: &&Row| row.kind() == Kind::Chat && row.domain.as_deref() == Some("essay");
    let machines = job.draw(english().filter(is_chat_essay), learners.len());
    let lengths: Vec<usize> = learners.iter().map(|row| row.n_words()).collect();

    let mut comparisons = Vec::new();
    for method in [Method::Phd, Method::Roberta] {
        let learners = scores(encoder, method, &learners, None, job.seed).await?;
        for same_lengths in [false, true] {
            let lengths = same_lengths.then_some(&lengths[..]);
            let natives = scores(encoder, method, &natives, lengths, job.seed).await?;
            let machines = scores(encoder, method, &machines, lengths, job.seed).await?;
            let mut ranked: Vec<f64> = natives.iter().map(|&(_, score)| score).collect();
            ranked.sort_by(|a, b| b.total_cmp(a));
            let threshold = ranked[(FPR * ranked.len() as f64) as usize];
            let flagged = [&natives, &learners, &machines]
                .map(|scores| rate_of(scores.iter().map(|&(row, score)| (row, score > threshold))));
            let as_machines: Vec<Row> =
                learners.iter().map(|&(row, _)| Row { label: Label::Machine, ..row.clone() }).collect();
            let as_machines = as_machines.iter().zip(learners.iter().map(|&(_, score)| score));
            let separation = separation_of(natives.iter().copied().chain(as_machines), 0);
            comparisons.push(Comparison { method, same_lengths, flagged, separation });
        }
    }
    Ok(comparisons)
}

/// Higher is more machine-like. The texts are cut to `lengths` in turn.
async fn scores<'a>(
    encoder: &mut CliEncoder,
    method: Method,
    rows: &[&'a Row],
    lengths: Option<&[usize]>,
    seed: u64,
) -> Result<Vec<(&'a Row, f64)>> {
    let mut scores = Vec::new();
    for (i, &row) in rows.iter().enumerate() {
        let text = lengths.map_or(&row.text[..], |lengths| opening(&row.text, lengths[i % lengths.len()]));
        let score = match method {
            Method::Phd => phd_score(dimension(encoder, text, seed, &|_| {}).await?.value),
            _ => encoder.classify(text, &|_| {}).await?.value.unwrap_or(f64::NEG_INFINITY),
        };
        scores.push((row, score));
        terminal::show_texts(ScoreProgress { done: scores.len() as u32, total: rows.len() as u32 });
    }
    Ok(scores)
}

/// Up to the full stop that comes nearest to so many words.
fn opening(text: &str, n_words: usize) -> &str {
    let (mut end, mut n_so_far) = (0, 0);
    let ends = text.split_inclusive('.').map(|sentence| {
        (end, n_so_far) = (end + sentence.len(), n_so_far + sentence.split_whitespace().count());
        (n_so_far.abs_diff(n_words), end)
    });
    &text[..ends.min().map_or(0, |(_, end)| end)]
}

pub fn table(comparisons: &[Comparison]) -> Table {
    let row = |Comparison { method, same_lengths, flagged, separation }: &Comparison| {
        let mut cells = vec![method.name().into(), if *same_lengths { "cut" } else { "whole" }.into()];
        cells.extend(flagged.map(|rate| interval(rate.map(|rate| rate.estimate), percent)));
        cells.push(auroc(separation));
        cells
    };
    let header = [
        "Method",
        "Other essays",
        "Natives flagged",
        "Learners flagged",
        "Chat models caught",
        "AUROC, learners from natives",
    ];
    Table::new("Learners of English", &header, comparisons.iter().map(row))
}
