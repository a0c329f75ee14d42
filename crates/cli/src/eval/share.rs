//! `twinlens eval --method share`: the corpus estimate, on mixtures whose share is known.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use serde::Serialize;
use twinlens_eval::render::{Table, markdown};
use twinlens_eval::{Kind, Row};
use twinlens_trends::{
    Bounded, Corpus, DEFAULT_BASELINE, Examples, General, Period, Reference, count_sentences,
};

use super::{Job, Measurement};

const SHARES: [f64; 6] = [0.0, 0.05, 0.1, 0.15, 0.2, 0.25];
/// A mixture draws texts, with replacement, until it has this many sentences.
const N_SENTENCES: usize = 20_000;
/// A case needs this many human and machine examples, and a third as many of each to measure on.
const MIN_EXAMPLES: usize = 60;
const YEAR: u16 = DEFAULT_BASELINE + 2;

/// One genre, and one kind of machine text in it.
struct Case<'a> {
    genre: &'a str,
    kind: Kind,
    examples: Vec<&'a Row>,
    reference: Reference,
    /// Human texts that are neither examples nor measured on.
    early: Vec<&'a Row>,
    mixtures: Vec<Mixture<'a>>,
    /// The genre's human texts from the sources that gave no examples.
    strangers: Vec<&'a Row>,
}

struct Mixture<'a> {
    rows: Vec<&'a Row>,
    of_sentences: f64,
    of_documents: f64,
}

/// The estimates for the mixtures, and the largest of their errors.
#[derive(Clone, Serialize)]
struct Series {
    estimates: Vec<f64>,
    error: f64,
    /// How many of their intervals lie wholly above the truth, and how many wholly below.
    n_above: usize,
    n_below: usize,
}

fn series(periods: &[Period], truths: &[f64], figure: fn(&Period) -> Option<Bounded>) -> Option<Series> {
    let figures: Vec<Bounded> = periods.iter().map(figure).collect::<Option<_>>()?;
    let pairs = || figures.iter().zip(truths.iter().copied());
    Some(Series {
        estimates: figures.iter().map(|figure| figure.value).collect(),
        error: pairs().map(|(figure, truth)| (figure.value - truth).abs()).fold(0.0, f64::max),
        n_above: pairs().filter(|&(figure, truth)| figure.low > truth).count(),
        n_below: pairs().filter(|&(figure, truth)| figure.high < truth).count(),
    })
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Figures {
    case: String,
    /// Human and machine.
    examples: [usize; 2],
    /// The machine share of each mixture's sentences, and of its documents.
    shares: Vec<f64>,
    document_shares: Vec<f64>,
    with_examples: Series,
    uncorrected: Series,
    with_examples_and_early_years: Series,
    /// By general statistics that were fitted without the genre.
    early_years_only: Series,
    lower_bound: Series,
    /// The largest error with each other genre's examples: alone, and with the early years.
    other_genres: Vec<[f64; 2]>,
    /// The estimate for the genre's human texts from other sources, with no early years.
    other_sources: Option<f64>,
}

fn mixture<'a>(human: &[&'a Row], machine: &[&'a Row], share: f64, rng: &mut Rng) -> Mixture<'a> {
    let mut draw = |pool: &[&'a Row], part: f64| {
        let (mut rows, mut n_sentences) = (Vec::new(), 0);
        while (n_sentences as f64) < part * N_SENTENCES as f64 {
            let row = pool[rng.usize(..pool.len())];
            n_sentences += count_sentences(&row.text);
            rows.push(row);
        }
        (rows, n_sentences as f64)
    };
    let ((human, n_human), (machine, n_machine)) = (draw(human, 1.0 - share), draw(machine, share));
    let of_documents = machine.len() as f64 / (human.len() + machine.len()) as f64;
    Mixture { rows: [human, machine].concat(), of_sentences: n_machine / (n_human + n_machine), of_documents }
}

fn case<'a>(job: &'a Job, genre: &'a str, kind: Kind) -> Option<Case<'a>> {
    let of = |rows: &'a [Row], kind: Kind| -> Vec<&'a Row> {
        let in_genre = |row: &&Row| row.domain.as_deref() == Some(genre) && row.is_in("en");
        rows.iter()
            .filter(in_genre)
            .filter(|row| row.kind() == kind && count_sentences(&row.text) > 0)
            .collect()
    };
    // The examples; then the rows to measure on, the other splits' rows, and the rows of other sources.
    let sides = [Kind::Human, kind].map(|kind| {
        let (examples, mut rest): (Vec<&Row>, Vec<_>) =
            of(&job.others, kind).into_iter().partition(|row| row.may_train == Some(true));
        let sources: BTreeSet<_> = examples.iter().map(|row| &row.source).collect();
        let (pool, strangers): (Vec<&Row>, Vec<_>) =
            of(&job.rows, kind).into_iter().partition(|row| sources.contains(&row.source));
        rest.retain(|row| sources.contains(&row.source));
        (examples, pool, rest, strangers)
    });
    if sides.iter().any(|(examples, pool, ..)| examples.len() < MIN_EXAMPLES || pool.len() < MIN_EXAMPLES / 3)
    {
        return None;
    }
    let [(human_examples, human, early, strangers), (machine_examples, machine, ..)] = sides;
    let (examples, mut texts) = ([human_examples, machine_examples].concat(), Examples::default());
    for row in &examples {
        texts.add(&row.text, row.kind() != Kind::Human, row.group.as_deref()).ok()?;
    }
    let mut rng = Rng::with_seed(job.seed);
    let mixtures = SHARES.iter().map(|&share| mixture(&human, &machine, share, &mut rng)).collect();
    Some(Case { genre, kind, examples, reference: Reference::fit(&texts).ok()?, early, mixtures, strangers })
}

/// The early texts go in turn to the baseline and the year before it.
fn study(reference: &Reference, early: &[&Row], late: &[&Row]) -> Period {
    let mut corpus = Corpus::new(Some(reference.clone()));
    (0..).zip(early).for_each(|(index, row)| corpus.add(Some(DEFAULT_BASELINE - index % 2), &row.text));
    late.iter().for_each(|row| corpus.add(Some(YEAR), &row.text));
    corpus.trends(DEFAULT_BASELINE, 0).periods.pop().expect("the last year has documents")
}

fn measure(case: &Case, cases: &[Case], general: &Reference) -> Option<Figures> {
    let periods = |reference: &Reference, early: &[&Row]| -> Vec<Period> {
        case.mixtures.iter().map(|mixture| study(reference, early, &mixture.rows)).collect()
    };
    let shares: Vec<f64> = case.mixtures.iter().map(|mixture| mixture.of_sentences).collect();
    let document_shares: Vec<f64> = case.mixtures.iter().map(|mixture| mixture.of_documents).collect();
    let share = |period: &Period| Some(period.share.as_ref()?.share);
    let estimates =
        |reference: &Reference, early: &[&Row]| series(&periods(reference, early), &shares, share);
    let (matched, without) = (periods(&case.reference, &[]), periods(general, &case.early));
    let others = cases.iter().filter(|other| other.genre != case.genre && other.kind == case.kind);
    let mismatch = |other: &Case| {
        Some([estimates(&other.reference, &[])?.error, estimates(&other.reference, &case.early)?.error])
    };
    let n_human = case.examples.iter().filter(|row| row.kind() == Kind::Human).count();
    Some(Figures {
        case: format!("{}, {}", case.genre, case.kind.name()),
        examples: [n_human, case.examples.len() - n_human],
        with_examples: series(&matched, &shares, share)?,
        uncorrected: series(&matched, &shares, |period| {
            period.share.as_ref()?.uncorrected.map(|value| Bounded { value, low: value, high: value })
        })?,
        with_examples_and_early_years: estimates(&case.reference, &case.early)?,
        early_years_only: series(&without, &shares, share)?,
        lower_bound: series(&without, &document_shares, |period| Some(period.lower_bound.as_ref()?.share))?,
        other_genres: others.map(mismatch).collect::<Option<_>>()?,
        other_sources: (!case.strangers.is_empty())
            .then(|| share(&study(&case.reference, &[], &case.strangers)))
            .flatten()
            .map(|share| share.value),
        shares,
        document_shares,
    })
}

fn points(share: f64) -> String {
    format!("{:.1}", 100.0 * share)
}

fn tables(figures: &[Figures]) -> String {
    let table = |title: &str, header: &[&str], cells: &dyn Fn(&Figures) -> Vec<String>| {
        let rows = figures.iter().map(|figures| [vec![figures.case.clone()], cells(figures)].concat());
        markdown::table(&Table::new(title, &[&["Genre, machine text"], header].concat(), rows))
    };
    let errors = |f: &Figures| {
        let all = [&f.with_examples, &f.uncorrected, &f.with_examples_and_early_years, &f.early_years_only];
        [
            vec![format!("{} / {}", f.examples[0], f.examples[1])],
            all.map(|series| points(series.error)).into(),
        ]
        .concat()
    };
    let ends = |values: &[f64]| format!("{} / {}", points(values[0]), points(values[values.len() - 1]));
    let at_ends = |f: &Figures| {
        let all = [&f.with_examples, &f.uncorrected, &f.early_years_only, &f.lower_bound];
        all.iter().map(|series| ends(&series.estimates)).chain([ends(&f.document_shares)]).collect()
    };
    let mismatches = |f: &Figures| {
        let range = |column: usize| {
            let errors = || f.other_genres.iter().map(|errors| errors[column]);
            let range = errors().reduce(f64::min).zip(errors().reduce(f64::max));
            range.map_or("n/a".into(), |(least, most)| format!("{}–{}", points(least), points(most)))
        };
        vec![f.other_sources.map_or("n/a".into(), points), range(0), range(1)]
    };
    let misses = |name: &str, series: fn(&Figures) -> &Series| {
        let (above, below) = figures
            .iter()
            .map(series)
            .fold((0, 0), |(a, b), series| (a + series.n_above, b + series.n_below));
        vec![name.into(), above.to_string(), below.to_string()]
    };
    let misses = [
        misses("With examples", |f| &f.with_examples),
        misses("And early years", |f| &f.with_examples_and_early_years),
        misses("Early years only", |f| &f.early_years_only),
        misses("Lower bound", |f| &f.lower_bound),
    ];
    let title = format!("Intervals that miss the truth, of {}", figures.len() * SHARES.len());
    [
        table(
            "Largest error on mixtures of 0 to 25% of sentences, in points",
            &["Examples", "With examples", "Uncorrected", "And early years", "Early years only"],
            &errors,
        ),
        table(
            "Estimates at 0% / 25% of sentences",
            &["With examples", "Uncorrected", "Early years only", "Lower bound", "True share of documents"],
            &at_ends,
        ),
        table(
            "Error with examples that do not match, in points",
            &["Another source, at 0%", "Other genres", "Other genres and early years"],
            &mismatches,
        ),
        markdown::table(&Table::new(title, &["Estimate", "Too high", "Too low"], misses)),
    ]
    .join("\n\n")
}

pub fn run(job: Job<'_>) -> Result<Measurement> {
    ensure!(job.sample.is_none(), "the mixtures are drawn from all rows; leave out --sample");
    let genres: BTreeSet<&str> = job.rows.iter().filter_map(|row| row.domain.as_deref()).collect();
    let kinds = genres.iter().flat_map(|&genre| [Kind::Chat, Kind::Revised].map(|kind| (genre, kind)));
    let cases: Vec<Case> = kinds.filter_map(|(genre, kind)| case(&job, genre, kind)).collect();
    ensure!(
        !cases.is_empty(),
        "no `domain` has {MIN_EXAMPLES} human and machine rows with `may_train` outside the split that --split names"
    );
    let mut generals = BTreeMap::<&str, Reference>::new();
    let mut figures = Vec::new();
    for case in &cases {
        if !generals.contains_key(case.genre) {
            let rows = job.others.iter().filter(|row| row.domain.as_deref() != Some(case.genre));
            generals.insert(
                case.genre,
                General::fit(rows).context("four genres need rows with `may_train`")?.into(),
            );
        }
        let measured = measure(case, &cases, &generals[case.genre]);
        figures.push(
            measured
                .with_context(|| format!("the other splits have too few human texts of {}", case.genre))?,
        );
    }
    Measurement::new(&figures, tables(&figures))
}
