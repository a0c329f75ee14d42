//! `twinlens eval --method retrieval`: copies, paraphrases and human texts against a large store.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use anyhow::{Result, ensure};
use fastrand::Rng;
use serde::Serialize;
use twinlens_eval::render::{Table, count, interval, markdown, name, percent};
use twinlens_eval::{Kind, Rate, Row, rate_of};
use twinlens_retrieval::{DEFAULT_THRESHOLD, Finding, MIN_WORDS, Match, Matcher, Writer};

use super::{Job, Measurement};
use crate::terminal;

const N_STORED: usize = 100_000;
/// A recombined text has at least this many words.
const FILLER_WORDS: usize = 200;
/// A genre has its own line with this many human texts.
const MIN_GENRE_TEXTS: usize = 200;
/// The attacks that reword a given generation. `humanized` rows are often fresh answers to its prompt.
const REWORDINGS: [&str; 2] = ["paraphrase", "back-translation"];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Figures {
    stored: u64,
    recombined: usize,
    threshold: f64,
    /// The thresholds that 1% of these human texts reach: of the score, and of the published word F1.
    at_one_percent: [f64; 2],
    /// The least score that at most 1% of them pass in every genre.
    in_every_genre: Option<f64>,
    lines: Vec<Line>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Line {
    texts: String,
    matched: Rate,
    /// By the two thresholds for 1%.
    at_one_percent: [f64; 2],
    /// How often the nearest stored text is the original, whatever its score.
    original_is_nearest: Option<f64>,
}

struct Query<'a> {
    row: &'a Row,
    found: Match,
    /// Whether the nearest text is its original; `None` for a human text, where any match counts.
    is_original: Option<bool>,
}

struct Store<'a> {
    matcher: Matcher,
    generations: Vec<&'a Row>,
}

impl<'a> Store<'a> {
    /// `is_original` is given the row, the nearest generation and the match.
    fn ask(
        &mut self,
        rows: Vec<&'a Row>,
        is_original: fn(&Row, Option<&Row>, &Match) -> Option<bool>,
    ) -> Result<Vec<Query<'a>>> {
        let query = |(n_done, row): (u64, &'a Row)| {
            let found = self.matcher.find(&row.text)?;
            terminal::show_count(n_done);
            let nearest = found.nearest.as_ref().and_then(|id| Some(self.generations[id.as_u64()? as usize]));
            Ok(Query { row, is_original: is_original(row, nearest, &found), found })
        };
        (0..).zip(rows).map(query).collect()
    }
}

/// What a generation has in common with its rewordings.
fn origin(row: &Row) -> Option<(&str, Option<&str>, Option<&str>)> {
    Some((row.group.as_deref()?, row.source.as_deref(), row.generator.as_deref()))
}

/// Stores the generations under their places in the list, and fills up with texts made of the sentences of
/// one genre. Gives how many were made, and how many there are in all.
fn fill(folder: &Path, generations: &[&Row], material: &[&Row], seed: u64) -> Result<(usize, u64)> {
    let mut writer = Writer::open(folder)?;
    for (place, row) in generations.iter().enumerate() {
        writer.add(&place.into(), &row.text)?;
    }
    let n_made = N_STORED.saturating_sub(writer.finish()?.total as usize);
    let mut sentences = HashMap::<Option<&str>, Vec<&str>>::new();
    for row in material {
        sentences.entry(row.domain.as_deref()).or_default().extend(row.text.split_inclusive(". "));
    }
    let (mut rng, mut writer) = (Rng::with_seed(seed), Writer::open(folder)?);
    for n_done in 0..n_made {
        let pool = &sentences[&material[rng.usize(..material.len())].domain.as_deref()];
        // The number keeps any two apart.
        let (mut text, mut n_words) = (format!("{n_done} "), 0);
        while n_words < FILLER_WORDS {
            let sentence = pool[rng.usize(..pool.len())];
            n_words += sentence.split_whitespace().count();
            text.extend([sentence, " "]);
        }
        writer.add(&"recombined".into(), &text)?;
        terminal::show_count(n_done as u64);
    }
    Ok((n_made, writer.finish()?.total))
}

fn scores(found: &Match) -> [f64; 2] {
    [found.score, found.word_f1].map(|score| score.unwrap_or(0.0))
}

/// The score that 1% of the queries pass.
fn at_one_percent<'a>(queries: impl IntoIterator<Item = &'a Query<'a>>, which: usize) -> f64 {
    let mut scores: Vec<f64> = queries.into_iter().map(|query| scores(&query.found)[which]).collect();
    scores.sort_by(|a, b| b.total_cmp(a));
    scores[scores.len() / 100]
}

/// The parts of the queries that have enough of them.
fn parts<'a, 'b>(
    queries: &'a [Query<'b>],
    part: fn(&Row) -> &Option<String>,
    least: usize,
) -> BTreeMap<String, Vec<&'a Query<'b>>> {
    let mut parts = BTreeMap::<String, Vec<&Query>>::new();
    for query in queries {
        if let Some(part) = part(query.row) {
            parts.entry(name(part)).or_default().push(query);
        }
    }
    parts.retain(|_, part| part.len() >= least);
    parts
}

fn line(texts: String, queries: &[&Query], thresholds: [f64; 2]) -> Option<Line> {
    let matched = rate_of(queries.iter().map(|query| {
        let is_match = matches!(query.found.finding, Finding::Copy | Finding::Paraphrase);
        (query.row, is_match && query.is_original != Some(false))
    }))?;
    let share = |counts: &dyn Fn(&Query) -> bool| {
        queries.iter().filter(|query| counts(query)).count() as f64 / queries.len() as f64
    };
    let at = |which: usize| {
        share(&|query| scores(&query.found)[which] > thresholds[which] && query.is_original != Some(false))
    };
    let original_is_nearest = queries[0].is_original.map(|_| share(&|query| query.is_original == Some(true)));
    Some(Line { texts, matched, at_one_percent: [at(0), at(1)], original_is_nearest })
}

/// A line for all the queries, and one for each part that is not all of them.
fn lines(
    title: &str,
    queries: &[Query],
    parts: BTreeMap<String, Vec<&Query>>,
    thresholds: [f64; 2],
) -> Vec<Line> {
    let parts = parts.iter().filter(|(_, part)| part.len() < queries.len());
    let parts = parts.filter_map(|(name, part)| line(format!("{title}: {name}"), part, thresholds));
    line(title.into(), &queries.iter().collect::<Vec<_>>(), thresholds).into_iter().chain(parts).collect()
}

pub fn run(job: Job<'_>) -> Result<Measurement> {
    let is_usable = |row: &&Row| row.is_in("en") && row.n_words() >= MIN_WORDS;
    let is_generation = |row: &&Row| matches!(row.kind(), Kind::Chat | Kind::Base);
    let [own, material] = [&job.rows, &job.others]
        .map(|rows| rows.iter().filter(is_usable).filter(is_generation).collect::<Vec<_>>());
    let humans =
        job.draw(job.rows.iter().filter(is_usable).filter(|row| row.kind() == Kind::Human), usize::MAX);
    ensure!(
        !own.is_empty() && !material.is_empty() && !humans.is_empty(),
        "this needs human and machine rows in the split that --split names, and machine rows outside it"
    );
    let (generations, folder) = ([&own[..], &material[..]].concat(), tempfile::tempdir()?);
    let (recombined, stored) = fill(folder.path(), &generations, &material, job.seed)?;

    let mut store = Store { matcher: Matcher::open(folder.path(), DEFAULT_THRESHOLD)?, generations };
    let humans = store.ask(humans, |_, _, _| None)?;
    let thresholds = [0, 1].map(|which| at_one_percent(&humans, which));
    let genres = parts(&humans, |row| &row.domain, MIN_GENRE_TEXTS);
    let in_every_genre =
        genres.values().map(|genre| at_one_percent(genre.iter().copied(), 0)).reduce(f64::max);

    let copies = store
        .ask(job.draw(own.iter().copied(), usize::MAX), |_, _, found| Some(found.finding == Finding::Copy))?;
    let mut all = lines("Exact copies", &copies, BTreeMap::new(), thresholds);
    let origins: BTreeSet<_> = own.iter().filter_map(|row| origin(row)).collect();
    for attack in REWORDINGS {
        let has_original = |row: &&Row| origin(row).is_some_and(|origin| origins.contains(&origin));
        let rows = job
            .rows
            .iter()
            .filter(|row| row.attack.as_deref() == Some(attack))
            .filter(is_usable)
            .filter(has_original);
        let queries = store.ask(job.draw(rows, usize::MAX), |row, nearest, _| {
            Some(nearest.and_then(origin) == origin(row))
        })?;
        all.extend(lines(
            &format!("By {attack}"),
            &queries,
            parts(&queries, |row| &row.source, 1),
            thresholds,
        ));
    }
    all.extend(lines("Human texts", &humans, genres, thresholds));
    terminal::clear();

    let figures = Figures {
        stored,
        recombined,
        threshold: DEFAULT_THRESHOLD,
        at_one_percent: thresholds,
        in_every_genre,
        lines: all,
    };
    Measurement::new(&figures, report(&figures))
}

fn report(
    Figures { stored, recombined, threshold, at_one_percent: [ours, published], in_every_genre, lines }: &Figures,
) -> String {
    let row = |line: &Line| {
        let cells =
            [line.texts.clone(), count(line.matched.total), interval(Some(line.matched.estimate), percent)];
        let nearest = line.original_is_nearest.map_or(String::new(), percent);
        cells.into_iter().chain(line.at_one_percent.map(percent)).chain([nearest]).collect()
    };
    let header = ["Texts", "Count", "Matched", "At 1% here", "By word F1", "Original is nearest"];
    format!(
        "Stored texts: {}, of which {} are recombined from the sentences of other splits. A rewording counts as \
         matched only with its own original. The threshold is {threshold}; 1% of the human texts here pass {ours:.4}, \
         and {published:.4} by the published word F1. In the least favourable genre, 1% pass {}.\n\n{}",
        count(*stored as usize),
        count(*recombined),
        in_every_genre.map_or("n/a".into(), |score| format!("{score:.4}")),
        markdown::table(&Table::new("Retrieval", &header, lines.iter().map(row))),
    )
}
