//! Word statistics that hold across English genres, for a corpus that comes without examples.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use twinlens_eval::{Kind, Row};
use twinlens_style::MARKERS;

use crate::reference::{Examples, Reference, Side};
use crate::scores::{self, Banding, Bands, Scores};

const FORMAT: u32 = 1;
/// A genre counts if it has this many human sentences, and as many machine ones.
const MIN_SENTENCES: usize = 500;
/// A word's mean log odds ratio is pulled towards 0 by this many standard errors between genres. That
/// leaves the words of style, and drops those of topics.
const SHRINKAGE: f64 = 2.0;
const MIN_WEIGHT: f64 = 0.05;
/// Every genre's bands are scaled to this many sentences.
const GENRE_SENTENCES: f64 = 1000.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct General {
    format: u32,
    /// Where each genre's machine sentences fall among its human ones, by the other genres' weights.
    genres: BTreeMap<String, Bands>,
    /// The marker words, the most telling first.
    pub(crate) markers: Vec<String>,
    weights: BTreeMap<String, f32>,
}

struct Genre<'a> {
    name: &'a str,
    examples: Examples,
    /// Each word's log odds ratio of being in a machine sentence.
    log_odds: BTreeMap<String, f64>,
}

impl General {
    pub fn shipped() -> Self {
        serde_json::from_str(include_str!("../general.json")).expect("the shipped statistics are valid")
    }

    /// From the English rows that have `may_train`, by `domain`. `None` with fewer than three genres.
    pub fn fit<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Option<Self> {
        let mut by_genre = BTreeMap::<&str, Examples>::new();
        for row in rows.into_iter().filter(|row| row.may_train == Some(true) && row.is_in("en")) {
            if let (Some(genre), kind @ (Kind::Human | Kind::Chat | Kind::Revised)) =
                (&row.domain, row.kind())
            {
                by_genre.entry(genre).or_default().add(&row.text, kind != Kind::Human, None).ok()?;
            }
        }
        by_genre.retain(|_, examples| {
            examples.sides.iter().all(|side| side.sentences().count() >= MIN_SENTENCES)
        });
        let genres: Vec<Genre> = by_genre.into_iter().map(Genre::new).collect();
        if genres.len() < 3 {
            return None;
        }
        let all: Vec<&Genre> = genres.iter().collect();
        let held_out = |genre: &Genre| {
            let others: Vec<&Genre> = genres.iter().filter(|other| other.name != genre.name).collect();
            (genre.name.into(), genre.bands(&weights(&others)))
        };
        let mut markers: Vec<String> = MARKERS.lines().map(String::from).collect();
        markers.sort_by(|a, b| mean_and_error(&all, b).0.total_cmp(&mean_and_error(&all, a).0));
        Some(Self {
            format: FORMAT,
            genres: genres.iter().map(held_out).collect(),
            markers,
            weights: weights(&all),
        })
    }
}

impl From<General> for Reference {
    fn from(General { genres, weights, .. }: General) -> Self {
        let machine = genres.into_values().collect();
        let weights = weights.into_iter().map(|(word, weight)| (word, [weight, 0.0])).collect();
        Self { weights, offsets: [0.0; 2], machine, examples: None }
    }
}

impl<'a> Genre<'a> {
    fn new((name, examples): (&'a str, Examples)) -> Self {
        let counts = examples.sides.each_ref().map(|side| side.counts(examples.ids.len(), |_| true));
        // Both sides are scaled to the smaller, so that adding one sentence favours neither.
        let n = f64::from(counts[0].1.min(counts[1].1));
        let log_odds = |id: u32| {
            let [human, machine] = counts.each_ref().map(|(counts, n_sentences)| {
                let with = n * f64::from(counts[id as usize]) / f64::from(*n_sentences);
                ((with + 1.0) / (n - with + 1.0)).ln()
            });
            machine - human
        };
        let log_odds = examples.ids.iter().map(|(word, &id)| (word.spelling(), log_odds(id))).collect();
        Self { name, examples, log_odds }
    }

    fn bands(&self, weights: &BTreeMap<String, f32>) -> Bands {
        let mut by_id = vec![0.0; self.examples.ids.len()];
        for (word, &id) in self.examples.ids.iter() {
            by_id[id as usize] = weights.get(&word.spelling()).map_or(0.0, |&weight| f64::from(weight));
        }
        let score = |side: &Side| {
            let mut scores = Scores::default();
            for (_, words) in side.sentences() {
                scores.add(0, words.iter().map(|&word| by_id[word as usize]).sum());
            }
            scores
        };
        let [human, machine] = self.examples.sides.each_ref().map(score);
        let bands = scores::sum(Banding::of([&human]).lots(&machine));
        scores::probabilities(bands).map(|probability| (probability * GENRE_SENTENCES).round())
    }
}

fn mean_and_error(genres: &[&Genre], word: &str) -> (f64, f64) {
    let values: Vec<f64> =
        genres.iter().map(|genre| genre.log_odds.get(word).copied().unwrap_or(0.0)).collect();
    let n = values.len() as f64;
    let mean = values.iter().sum::<f64>() / n;
    (mean, (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (n - 1.0) / n).sqrt())
}

fn weights(genres: &[&Genre]) -> BTreeMap<String, f32> {
    let words: BTreeSet<&String> = genres.iter().flat_map(|genre| genre.log_odds.keys()).collect();
    let weight = |word: &String| {
        let (mean, error) = mean_and_error(genres, word);
        let size = mean.abs() - SHRINKAGE * error;
        (size >= MIN_WEIGHT).then(|| (word.clone(), ((size.copysign(mean) * 100.0).round() / 100.0) as f32))
    };
    words.into_iter().filter_map(weight).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shipped_statistics_order_all_markers_and_separate_every_genre() {
        let General { format, genres, mut markers, weights } = General::shipped();
        markers.sort();
        assert_eq!((format, markers), (FORMAT, MARKERS.lines().map(String::from).collect()));
        assert!(genres.len() >= 3 && genres.into_values().all(|bands| scores::separation(bands) > 0.6));
        assert!(weights["crucial"] > 0.0 && weights["got"] < 0.0);
    }
}
