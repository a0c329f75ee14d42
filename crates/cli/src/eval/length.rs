//! `twinlens eval --method length`: the same texts, cut to several lengths.

use anyhow::{Result, ensure};
use serde::Serialize;
use twinlens_core::methods::Method;
use twinlens_core::options::ScoreProgress;
use twinlens_eval::render::{Table, interval, markdown};
use twinlens_eval::{Estimate, Kind, separation_of};

use super::compare::first_words;
use super::scores::draw;
use super::{Job, Measurement};
use crate::scorers::Scorers;
use crate::terminal;

const WORDS: [usize; 3] = [15, 50, 150];
const METHODS: [Method; 3] = [Method::Binoculars, Method::FastDetectGpt, Method::Roberta];

#[derive(Serialize)]
struct Figures {
    words: usize,
    auroc: Vec<(Method, Option<Estimate>)>,
}

pub async fn run(job: Job<'_>) -> Result<Measurement> {
    let sets = [Kind::Human, Kind::Chat].map(|kind| draw(&job, job.rows.iter(), kind));
    ensure!(sets.iter().all(|set| !set.is_empty()), "there must be both human texts and chat models'");

    let (mut scorers, mut all) = (Scorers::new(job.runtime, Default::default()), Vec::new());
    let (n_humans, total) = (sets[0].len(), (WORDS.len() * sets.concat().len()) as u32);
    for (done, words) in (0..).step_by(total as usize / WORDS.len()).zip(WORDS) {
        terminal::show_texts(ScoreProgress { done, total });
        let texts = Vec::from_iter(sets.iter().flatten().map(|row| first_words(&row.text, words)));
        let auroc = |(method, values): (Method, Vec<Option<f64>>)| {
            let score = |value: Option<f64>| value.map_or(f64::NEG_INFINITY, |value| method.suspicion(value));
            let cases = sets.iter().flatten().copied().zip(values.into_iter().map(score));
            (method, separation_of(cases, job.seed).auroc)
        };
        let values = scorers.values(&METHODS, &texts).await?;
        all.push(Figures { words, auroc: METHODS.into_iter().zip(values).map(auroc).collect() });
    }
    terminal::clear();

    let row = |Figures { words, auroc }: &Figures| {
        let cells = auroc.iter().map(|&(_, auroc)| interval(auroc, |auroc| format!("{auroc:.2}")));
        [words.to_string()].into_iter().chain(cells).collect()
    };
    let title =
        format!("AUROC on the openings of {n_humans} human texts and {} of chat models", sets[1].len());
    let table =
        Table::new(title, &[&["words"], &METHODS.map(Method::name)[..]].concat(), all.iter().map(row));
    Measurement::new(&all, markdown::table(&table))
}
