//! Fits and calibrates the head for other languages than English. `docs/languages.md` gives the method.

mod fit;
mod texts;
mod thresholds;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, ensure};
use twinlens_core::options::ScoreProgress;
use twinlens_core::verdict::{Origin, Piece, search};
use twinlens_encoder::Encode;
use twinlens_eval::{Label, Rate, Row, Separation, rate_of, separation_of};
use twinlens_languages::{Calibrated, Calibration};

use self::fit::fit;
use self::texts::Text;
use crate::MIN_SAMPLES;
use crate::sample::seed_of;

/// A language gets a verdict if cross-validation catches this share of its machine texts,
const MIN_CAUGHT: f64 = 0.7;
/// at this false-positive rate.
pub const FPR: f64 = 0.05;
const N_FOLDS: u64 = 5;
/// Of layers 4, 6, 8, 10 and 12, it did best in cross-validation.
const LAYER: usize = 8;

/// How a language fared under heads that had not seen its texts' groups.
pub struct Validation {
    pub code: String,
    pub separation: Separation,
    /// If it gets a verdict: the human and the machine texts that its thresholds flag at [`FPR`].
    pub flagged: [Option<Rate>; 2],
}

/// Fits on the rows that have `may_train`, and calibrates on all human rows outside the test split.
/// `folder` keeps what the encoder makes of them.
pub async fn train(
    encoder: &mut impl Encode,
    folder: &Path,
    rows: &[&Row],
    name: String,
    on_progress: &dyn Fn(ScoreProgress),
) -> Result<(Calibration, Vec<Validation>)> {
    let chosen = texts::choose(encoder, rows).await?;
    let count = |label| {
        let counts = |row: &Row| row.may_train == Some(true) && !row.is_in("en") && row.label == label;
        chosen.iter().filter(|(row, _)| counts(row)).count()
    };
    let [n_human, n_machine] = [Label::Human, Label::Machine].map(count);
    ensure!(
        n_human.min(n_machine) >= MIN_SAMPLES,
        "a fit needs {MIN_SAMPLES} human and {MIN_SAMPLES} machine texts with a `lang` other than en and \"may_train\": true; there are {n_human} and {n_machine}"
    );
    let texts = texts::read(encoder, &chosen, LAYER, folder, on_progress).await?;

    let fold = |text: &Text| {
        (text.row.may_train == Some(true))
            .then(|| seed_of(text.row.group.as_ref().unwrap_or(&text.row.text)) % N_FOLDS)
    };
    let without = |left_out| {
        fit(&texts.iter().filter(|text| fold(text).is_some_and(|own| own != left_out)).collect::<Vec<_>>())
    };
    // The last has left nothing out. It ships, and scores the rows that may not be fitted on.
    let heads: Vec<_> = (0..=N_FOLDS).map(without).collect();
    let head = &heads[N_FOLDS as usize];
    let mut by_language: BTreeMap<&str, Vec<(&Row, Vec<Piece>)>> = BTreeMap::new();
    for text in texts.iter().filter(|text| text.code != "en") {
        let sentences = heads[fold(text).unwrap_or(N_FOLDS) as usize].sentences(text);
        let sentences = sentences.filter(|sentences| Piece::total(sentences).n_tokens > 0);
        by_language.entry(text.code).or_default().extend(sentences.map(|sentences| (text.row, sentences)));
    }

    let (mut languages, mut validations) = (BTreeMap::new(), Vec::new());
    for (code, scored) in by_language.into_iter().filter(|(_, scored)| !scored.is_empty()) {
        let findings: Vec<_> = scored.iter().filter_map(|(row, text)| Some((*row, search(text)?))).collect();
        let separation = separation_of(findings.iter().map(|(row, finding)| (*row, finding.score)), 0);
        let catches_enough =
            separation.detection[0].detected.is_some_and(|caught| caught.value >= MIN_CAUGHT);
        let mut flagged = [None; 2];
        if catches_enough && separation.machine.texts >= MIN_SAMPLES {
            let calibrated = calibrated(code, scored, head.biases[code]);
            flagged = [Label::Human, Label::Machine].map(|label| {
                let own = findings.iter().filter(|(row, _)| row.label == label);
                rate_of(own.map(|(row, found)| {
                    (*row, calibrated.table.p_value(found.score, found.whole.n_tokens) <= FPR)
                }))
            });
            languages.insert(code.to_owned(), calibrated);
        }
        validations.push(Validation { code: code.into(), separation, flagged });
    }
    Ok((Calibration { name, layer: LAYER, weights: head.weights.to_vec(), languages }, validations))
}

fn calibrated(code: &str, scored: Vec<(&Row, Vec<Piece>)>, bias: f32) -> Calibrated {
    let humans = scored.into_iter().filter(|(row, _)| row.label == Label::Human).map(|(row, sentences)| {
        let [genre, source] = [&row.domain, &row.source].map(|name| name.as_deref().unwrap_or("unnamed"));
        (Origin { genre, source }, sentences)
    });
    let humans: Vec<_> = humans.collect();
    let genres: BTreeSet<String> = humans.iter().map(|(origin, _)| origin.genre.into()).collect();
    Calibrated {
        bias,
        texts: humans.len(),
        genres: Vec::from_iter(genres),
        table: thresholds::table(code, humans),
    }
}
