//! A judged row with what the figures sort it by, worked out once.

use std::collections::{BTreeMap, HashMap};

use twinlens_core::report::Report;

use crate::row::given;
use crate::{Groups, Judged, Kind, Options, Row};

/// A genre with fewer human texts is pooled with the other small ones.
const MIN_GENRE_HUMANS: usize = 100;
pub const POOLED_GENRES: &str = "(small genres, pooled)";
const NOT_GIVEN: &str = "(not given)";

/// Each band's first word count, and its name.
pub const LENGTH_BANDS: [(usize, &str); 7] = [
    (0, "under 50"),
    (50, "50–99"),
    (100, "100–149"),
    (150, "150–299"),
    (300, "300–599"),
    (600, "600–2,499"),
    (2500, "2,500 or more"),
];

pub struct Case<'a> {
    pub row: &'a Row,
    pub report: &'a Report,
    pub group: usize,
    pub kind: Kind,
    pub maker: &'static str,
    pub n_words: usize,
    pub long_enough: bool,
    pub in_language: bool,
    pub in_small_genre: bool,
}

pub fn cases<'a>(judged: &'a [Judged], options: &Options) -> Vec<Case<'a>> {
    let mut groups = Groups::default();
    let mut cases = Vec::with_capacity(judged.len());
    for Judged { row, report } in judged {
        let n_words = row.n_words();
        cases.push(Case {
            row,
            report,
            group: groups.number(row),
            kind: row.kind(),
            maker: row.maker(),
            n_words,
            long_enough: n_words >= options.min_words,
            // The report's language is not consulted: a wrong guess must count against the detector.
            in_language: options.lang.as_deref().is_none_or(|wanted| row.is_in(wanted)),
            in_small_genre: false,
        });
    }

    let mut n_humans = HashMap::<_, usize>::new();
    for case in cases.iter().filter(|case| case.kind == Kind::Human && case.is_headline()) {
        *n_humans.entry(case.genre()).or_default() += 1;
    }
    for case in &mut cases {
        case.in_small_genre = n_humans.get(case.genre()).is_none_or(|&n| n < MIN_GENRE_HUMANS);
    }
    cases
}

impl<'a> Case<'a> {
    pub fn is_headline(&self) -> bool {
        self.long_enough && self.in_language
    }

    pub fn is_flagged(&self) -> bool {
        self.report.is_flagged()
    }

    pub fn generator(&self) -> &'a str {
        given(&self.row.generator).unwrap_or(NOT_GIVEN)
    }

    pub fn source(&self) -> &'a str {
        given(&self.row.source).unwrap_or(NOT_GIVEN)
    }

    pub fn genre(&self) -> &'a str {
        given(&self.row.domain).unwrap_or(NOT_GIVEN)
    }

    pub fn pooled_genre(&self) -> &'a str {
        if self.in_small_genre { POOLED_GENRES } else { self.genre() }
    }

    pub fn language(&self) -> String {
        self.row.lang.as_deref().unwrap_or(NOT_GIVEN).into()
    }

    /// An index into [`LENGTH_BANDS`].
    pub fn length_band(&self) -> usize {
        LENGTH_BANDS.partition_point(|&(first, _)| first <= self.n_words) - 1
    }

    /// How much revising was asked for.
    pub fn degree(&self) -> Option<&'a str> {
        self.row.note.as_deref()?.strip_prefix("degree=")
    }

    /// The attack, with each degree as an attack of its own.
    pub fn attack(&self) -> String {
        let name = self.row.attack_name().unwrap_or_default();
        match self.degree() {
            Some(degree) => format!("{name}, degree={degree}"),
            None => name,
        }
    }
}

pub fn split_by<T, K: Ord>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> BTreeMap<K, Vec<T>> {
    let mut parts = BTreeMap::<K, Vec<T>>::new();
    for item in items {
        parts.entry(key(&item)).or_default().push(item);
    }
    parts
}
