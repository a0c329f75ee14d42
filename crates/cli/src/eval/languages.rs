//! `twinlens eval --method languages`: the verdict and PHD in each language but English, and how PHD and
//! the classifier treat learners of English.

mod learners;

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::Serialize;
use twinlens_core::options::{CheckOptions, DEFAULT_FPR, ScoreProgress};
use twinlens_core::report::Report;
use twinlens_dimension::dimension;
use twinlens_eval::render::{Table, interval, markdown, percent};
use twinlens_eval::{Label, Rate, Row, Separation, rate_of, separation_of};
use twinlens_train::languages::FPR;

use super::compare::{auroc, median};
use super::{Job, Measurement};
use crate::encoder::{self, CliEncoder};
use crate::languages::Checker;
use crate::terminal;

/// The fewest human texts that can place a threshold at 5%.
const N_DIMENSIONS: usize = 60;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Figures<'a> {
    verdicts: BTreeMap<&'a str, Verdicts>,
    phd: BTreeMap<&'a str, Dimensions>,
    learners: Vec<learners::Comparison>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Verdicts {
    judged: Option<Rate>,
    /// Among the judged texts.
    separation: Separation,
    /// Of all human texts and of all machine texts, at an fpr of 0.05.
    flagged: [Option<Rate>; 2],
    smallest_fpr: Option<f64>,
    flagged_at_smallest: [Option<Rate>; 2],
}

#[derive(Serialize)]
struct Dimensions {
    /// Of the human texts and of the machine texts.
    medians: [Option<f64>; 2],
    separation: Separation,
}

const LABELS: [Label; 2] = [Label::Human, Label::Machine];

fn by_language<'a>(rows: impl Iterator<Item = &'a Row>) -> BTreeMap<&'a str, Vec<&'a Row>> {
    let mut languages: BTreeMap<&str, Vec<&Row>> = BTreeMap::new();
    for row in rows.filter(|row| LABELS.contains(&row.label) && !row.is_in("en")) {
        languages.entry(row.language()).or_default().push(row);
    }
    languages
}

fn draw<'a>(job: &Job, rows: &[&'a Row], default: usize) -> Vec<&'a Row> {
    LABELS.map(|label| job.draw(rows.iter().copied().filter(|row| row.label == label), default)).concat()
}

pub async fn run(job: Job<'_>) -> Result<Measurement> {
    ensure!(
        [DEFAULT_FPR, FPR].contains(&job.strictness.fpr),
        "other languages are measured at {FPR} and at their strictest rates; leave out --fpr"
    );
    let mut checker = Checker::new(job.strictness.detector(job.runtime.engine()).await?, job.runtime);
    let mut figures = Figures { verdicts: BTreeMap::new(), phd: BTreeMap::new(), learners: Vec::new() };
    for (code, rows) in by_language(job.rows.iter()) {
        let rows = draw(&job, &rows, usize::MAX);
        let texts: Vec<&str> = rows.iter().map(|row| row.text.as_str()).collect();
        let options = CheckOptions { fpr: FPR, ..Default::default() };
        let reports = checker.check(&texts, options, &terminal::show_tokens).await?;
        figures.verdicts.insert(code, verdicts(&rows, &reports));
    }
    drop(checker);

    let mut encoder = encoder::open(job.runtime);
    // PHD has nothing fitted, and no one split has enough human texts of a language.
    for (code, rows) in by_language(job.rows.iter().chain(&job.others)) {
        figures.phd.insert(code, dimensions(&mut encoder, &draw(&job, &rows, N_DIMENSIONS), job.seed).await?);
    }
    figures.learners = learners::compare(&mut encoder, &job).await?;

    let mut tables = figures.tables();
    tables.retain(|table| !table.rows.is_empty());
    ensure!(!tables.is_empty(), "no text has a `lang` other than en, and none has `native`");
    Measurement::new(&figures, tables.iter().map(markdown::table).collect::<Vec<_>>().join("\n\n"))
}

fn verdicts(rows: &[&Row], reports: &[Report]) -> Verdicts {
    let cases = || rows.iter().copied().zip(reports);
    let flagged = |fpr: f64| {
        let is_flagged = |report: &Report| report.p_value.is_some_and(|p_value| p_value <= fpr);
        let those = |label| cases().filter(move |(row, _)| row.label == label);
        LABELS.map(|label| rate_of(those(label).map(|(row, report)| (row, is_flagged(report)))))
    };
    let mut own =
        cases().filter(|(row, report)| report.language.as_deref().is_some_and(|code| row.is_in(code)));
    let smallest_fpr = own.find_map(|(_, report)| report.smallest_fpr);
    Verdicts {
        judged: rate_of(cases().map(|(row, report)| (row, report.p_value.is_some()))),
        separation: separation_of(
            cases().filter_map(|(row, report)| Some((row, report.p_value.and(report.score)?))),
            0,
        ),
        flagged: flagged(FPR),
        smallest_fpr,
        flagged_at_smallest: smallest_fpr.map_or([None; 2], flagged),
    }
}

/// Higher is more machine-like. A text without a value is flagged last.
fn phd_score(value: Option<f64>) -> f64 {
    value.map_or(f64::NEG_INFINITY, |value| -value)
}

async fn dimensions(encoder: &mut CliEncoder, rows: &[&Row], seed: u64) -> Result<Dimensions> {
    let mut values = Vec::new();
    for &row in rows {
        values.push((row, dimension(encoder, &row.text, seed, &|_| {}).await?.value));
        terminal::show_texts(ScoreProgress { done: values.len() as u32, total: rows.len() as u32 });
    }
    let median = |label| median(values.iter().filter(|(row, _)| row.label == label).map(|&(_, value)| value));
    let separation = separation_of(values.iter().map(|&(row, value)| (row, phd_score(value))), 0);
    Ok(Dimensions { medians: LABELS.map(median), separation })
}

fn count(rate: &Option<Rate>) -> String {
    rate.map_or("–".into(), |rate| format!("{} of {}", rate.count, rate.total))
}

impl Figures<'_> {
    fn tables(&self) -> Vec<Table> {
        let name = twinlens_eval::render::name;
        let verdicts = self.verdicts.iter().map(|(code, figures)| {
            let mut cells = vec![name(code), count(&figures.judged), auroc(&figures.separation)];
            cells.extend(figures.flagged.iter().map(count));
            cells.push(figures.smallest_fpr.map_or("–".into(), |fpr| fpr.to_string()));
            cells.extend(figures.flagged_at_smallest.iter().map(count));
            cells
        });
        let phd = self.phd.iter().map(|(code, Dimensions { medians, separation })| {
            let mut cells =
                vec![name(code), format!("{} / {}", separation.human.texts, separation.machine.texts)];
            cells.extend(medians.map(|median| median.map_or("–".into(), |median| format!("{median:.1}"))));
            cells.extend([auroc(separation), interval(separation.detection[0].detected, percent)]);
            cells
        });
        let flagged = ["Humans flagged", "Machines flagged"];
        let header = [&["Language", "Judged", "AUROC"][..], &flagged, &["Strictest fpr"], &flagged].concat();
        vec![
            Table::new("The verdict, at an fpr of 0.05 and at the strictest", &header, verdicts),
            Table::new(
                "PHD, on texts of all splits",
                &["Language", "Human / machine", "Human median", "Machine median", "AUROC", "Caught at 5%"],
                phd,
            ),
            learners::table(&self.learners),
        ]
    }
}
