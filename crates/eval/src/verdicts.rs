//! How often the verdict is right or wrong, for each kind of text that matters to a user.

use serde::Serialize;
use twinlens_core::report::{Reason, Verdict};

use crate::Kind;
use crate::case::{Case, LENGTH_BANDS, POOLED_GENRES, split_by};
use crate::mixed::Authorship;
use crate::rate::{Rate, Tally};

const MIN_WORDS_OF_EACH: usize = 80;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Figure {
    /// A stable name, such as `human-flagged`.
    pub key: &'static str,
    pub title: &'static str,
    #[serde(flatten)]
    pub rate: Rate,
    pub breakdowns: Vec<RateBreakdown>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RateBreakdown {
    /// `maker`, `generator`, `attack`, `genre`, `source`, `length` or `reason`.
    pub by: &'static str,
    pub rates: Vec<NamedRate>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct NamedRate {
    pub name: String,
    #[serde(flatten)]
    pub rate: Rate,
}

#[derive(Clone, Copy)]
enum By {
    Maker,
    Generator,
    Attack,
    Genre,
    Source,
    Length,
}

/// A share of texts that are flagged.
struct Flagged {
    key: &'static str,
    title: &'static str,
    kind: Kind,
    /// Which texts of that kind, in the chosen language, count.
    counts: fn(&Case) -> bool,
    by: &'static [By],
}

const HUMAN_FLAGGED: [Flagged; 5] = [
    Flagged {
        key: "human-flagged",
        title: "Human text flagged",
        kind: Kind::Human,
        counts: |case| case.long_enough,
        by: &[By::Genre, By::Source],
    },
    Flagged {
        key: "learner-flagged",
        title: "Learners' text of any length flagged",
        kind: Kind::Human,
        counts: is_by_learner,
        by: &[By::Source],
    },
    Flagged {
        key: "short-human-flagged",
        title: "Human text of 50 to 100 words flagged",
        kind: Kind::Human,
        counts: is_short,
        by: &[],
    },
    Flagged {
        key: "long-human-flagged",
        title: "Human text of 2,500 words or more flagged",
        kind: Kind::Human,
        counts: |case| case.n_words >= 2500,
        by: &[By::Source],
    },
    Flagged {
        key: "any-length-human-flagged",
        title: "Human text of any length flagged",
        kind: Kind::Human,
        counts: |_| true,
        by: &[By::Length],
    },
];

const MACHINE_FLAGGED: [Flagged; 9] = [
    Flagged {
        key: "chat-flagged",
        title: "Chat models' text flagged",
        kind: Kind::Chat,
        counts: |case| case.long_enough,
        by: &[By::Maker, By::Generator, By::Genre, By::Source],
    },
    Flagged {
        key: "short-chat-flagged",
        title: "Chat models' text of 50 to 100 words flagged",
        kind: Kind::Chat,
        counts: is_short,
        by: &[],
    },
    Flagged {
        key: "any-length-chat-flagged",
        title: "Chat models' text of any length flagged",
        kind: Kind::Chat,
        counts: |_| true,
        by: &[By::Length],
    },
    Flagged {
        key: "base-flagged",
        title: "Base generators' text flagged",
        kind: Kind::Base,
        counts: |case| case.long_enough,
        by: &[By::Generator],
    },
    Flagged {
        key: "revised-flagged",
        title: "Human text revised by a model flagged",
        kind: Kind::Revised,
        counts: |case| case.long_enough,
        by: &[By::Attack],
    },
    Flagged {
        key: "grammar-only-flagged",
        title: "Human text with only its grammar touched flagged",
        kind: Kind::Revised,
        counts: |case| case.long_enough && is_grammar_only(case),
        by: &[],
    },
    Flagged {
        key: "any-length-grammar-only-flagged",
        title: "Text of any length with only its grammar touched flagged",
        kind: Kind::Revised,
        counts: is_grammar_only,
        by: &[],
    },
    Flagged {
        key: "disguised-flagged",
        title: "Disguised machine text flagged",
        kind: Kind::Disguised,
        counts: |case| case.long_enough,
        by: &[By::Attack],
    },
    Flagged {
        key: "paraphrased-flagged",
        title: "Paraphrased or humanized machine text flagged",
        kind: Kind::Disguised,
        counts: |case| {
            case.long_enough && matches!(case.row.attack_name().as_deref(), Some("paraphrase" | "humanized"))
        },
        by: &[],
    },
];

fn is_short(case: &Case) -> bool {
    (50..=100).contains(&case.n_words)
}

fn is_grammar_only(case: &Case) -> bool {
    case.degree() == Some("extreme_minor")
}

/// TOEFL essays are by learners, but not every collection of them fills in `native`. The one that is
/// published as `chatgpt-generated-text-detection-corpus` does not say so in its name either.
fn is_by_learner(case: &Case) -> bool {
    let source = case.source().to_lowercase();
    let is_toefl = source.contains("toefl") || source.ends_with("/chatgpt-generated-text-detection-corpus");
    case.row.native.map_or(is_toefl, |native| !native)
}

/// The figures to which at least one row contributes, false accusations first.
pub fn figures(cases: &[Case]) -> Vec<Figure> {
    let cases: Vec<&Case> = cases.iter().filter(|case| case.in_language).collect();
    let human = HUMAN_FLAGGED.iter().map(|spec| spec.figure(&cases));
    let machine = MACHINE_FLAGGED.iter().map(|spec| spec.figure(&cases));
    human.chain([inconclusive(&cases)]).chain(machine).chain(mixed(&cases)).flatten().collect()
}

fn share(cases: &[&Case], counts: impl Fn(&Case) -> bool) -> Option<Rate> {
    Rate::of(cases.iter().map(|case| Tally::text(case.group, counts(case))))
}

impl Flagged {
    fn figure(&self, cases: &[&Case]) -> Option<Figure> {
        let cases: Vec<&Case> =
            cases.iter().copied().filter(|case| case.kind == self.kind && (self.counts)(case)).collect();
        Some(Figure {
            key: self.key,
            title: self.title,
            rate: share(&cases, |case| case.is_flagged())?,
            breakdowns: self.by.iter().map(|&by| flagged_by(by, &cases)).collect(),
        })
    }
}

fn flagged_by(by: By, cases: &[&Case]) -> RateBreakdown {
    let named = |key: fn(&Case) -> String| -> Vec<(String, Vec<&Case>)> {
        split_by(cases.iter().copied(), |case| key(case)).into_iter().collect()
    };
    let (by, parts) = match by {
        By::Maker => ("maker", named(|case| case.maker.into())),
        By::Generator => ("generator", named(|case| case.generator().into())),
        By::Attack => ("attack", named(|case| case.attack())),
        By::Source => ("source", named(|case| case.source().into())),
        By::Length => {
            let bands = split_by(cases.iter().copied(), |case| case.length_band());
            ("length", bands.into_iter().map(|(band, cases)| (LENGTH_BANDS[band].1.into(), cases)).collect())
        }
        By::Genre => {
            // Small genres are listed singly as well, since the pool would hide one that fails.
            let mut genres = named(|case| case.genre().into());
            let pool: Vec<&Case> = cases.iter().copied().filter(|case| case.in_small_genre).collect();
            if pool.iter().any(|case| case.genre() != pool[0].genre()) {
                genres.push((POOLED_GENRES.into(), pool));
            }
            ("genre", genres)
        }
    };
    let rate = |(name, cases): (String, Vec<&Case>)| {
        Some(NamedRate { name, rate: share(&cases, |case| case.is_flagged())? })
    };
    RateBreakdown { by, rates: parts.into_iter().filter_map(rate).collect() }
}

fn inconclusive(cases: &[&Case]) -> Option<Figure> {
    let humans: Vec<&Case> =
        cases.iter().copied().filter(|case| case.kind == Kind::Human && case.long_enough).collect();
    let abstains = |case: &Case| case.report.verdict == Verdict::Inconclusive;
    let name = |reason: Option<Reason>| match serde_json::to_value(reason) {
        Ok(serde_json::Value::String(name)) => name,
        _ => "(not given)".into(),
    };
    let reasons = split_by(humans.iter().filter(|case| abstains(case)), |case| name(case.report.reason));
    let rates: Vec<NamedRate> = reasons
        .into_iter()
        .filter_map(|(name, cases)| {
            let rate = share(&humans, |case| abstains(case) && case.report.reason == cases[0].report.reason)?;
            Some(NamedRate { name, rate })
        })
        .collect();
    Some(Figure {
        key: "human-inconclusive",
        title: "Human text left inconclusive",
        rate: share(&humans, abstains)?,
        breakdowns: (!rates.is_empty())
            .then_some(RateBreakdown { by: "reason", rates })
            .into_iter()
            .collect(),
    })
}

fn mixed(cases: &[&Case]) -> [Option<Figure>; 2] {
    let mut tallies = Vec::new();
    for case in cases.iter().filter(|case| case.kind == Kind::Mixed) {
        if let Some(authorship) = Authorship::of(case.row)
            && authorship.n_words_of_each() >= MIN_WORDS_OF_EACH
        {
            let (count, total) = authorship.agreement(case.report);
            let called = Tally::text(case.group, case.report.verdict == Verdict::Mixed);
            tallies.push((case.source(), [called, Tally { group: case.group, count, total }]));
        }
    }
    [
        (0, "mixed-called-mixed", "Text with 80 or more words of each kind called mixed"),
        (1, "mixed-characters-right", "Characters of those texts labelled right"),
    ]
    .map(|(i, key, title)| {
        let of_source = |(name, own): (&str, Vec<&(_, [Tally; 2])>)| {
            Some(NamedRate { name: name.into(), rate: Rate::of(own.iter().map(|(_, both)| both[i]))? })
        };
        let rates = split_by(&tallies, |(source, _)| *source).into_iter().filter_map(of_source).collect();
        let rate = Rate::of(tallies.iter().map(|(_, both)| both[i]))?;
        Some(Figure { key, title, rate, breakdowns: vec![RateBreakdown { by: "source", rates }] })
    })
}
