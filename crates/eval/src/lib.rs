//! Accuracy figures from labelled texts and the detector's reports. Runs no models and reads no files.

mod case;
pub mod derive;
mod generator;
mod groups;
mod histogram;
mod methods;
mod mixed;
mod rate;
pub mod render;
mod roc;
mod row;
pub mod sentences;
mod verdicts;

use serde::Serialize;
use twinlens_core::report::Report;

pub use groups::{Groups, rate_of, separation_of};
pub use histogram::Histogram;
pub use methods::{Breakdown, Curve, MethodFigures, Slice, VERDICT_SCORE};
pub use rate::{Estimate, Rate, Sample, Tally};
pub use roc::{Detection, Humans, Resamples, Scored, Separation};
pub use row::{Kind, Label, Row};
pub use verdicts::{Figure, NamedRate, RateBreakdown};

/// A labelled text and what the detector said about it.
#[derive(Clone, Debug)]
pub struct Judged {
    pub row: Row,
    pub report: Report,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Options {
    /// Shorter texts count only in the figures that name their own lengths.
    pub min_words: usize,
    /// Texts in other languages count only in the breakdown by language. `None` admits them all.
    pub lang: Option<String>,
    /// How many bootstrap resamples make an interval.
    pub n_resamples: usize,
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self { min_words: 150, lang: Some("en".into()), n_resamples: 500, seed: 0 }
    }
}

/// Every figure that the rows can give. It holds no texts, and no number in it is NaN or infinite.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Evaluation {
    pub options: Options,
    /// All the rows given.
    pub read: Sample,
    /// Those within the options' length and language.
    pub headline: Sample,
    /// The verdict's own rates.
    pub verdicts: Vec<Figure>,
    /// The verdict's score first, then the other methods by name.
    pub methods: Vec<MethodFigures>,
}

pub fn evaluate(judged: &[Judged], options: &Options) -> Evaluation {
    let cases = case::cases(judged, options);
    Evaluation {
        options: options.clone(),
        read: Sample::of(cases.iter().map(|case| case.group)),
        headline: Sample::of(cases.iter().filter(|case| case.is_headline()).map(|case| case.group)),
        verdicts: verdicts::figures(&cases),
        methods: methods::figures(&cases, options),
    }
}

impl Evaluation {
    /// The verdict's rate with this key, such as `human-flagged`; `None` if no row counts towards it.
    pub fn figure(&self, key: &str) -> Option<&Figure> {
        self.verdicts.iter().find(|figure| figure.key == key)
    }

    pub fn method(&self, name: &str) -> Option<&MethodFigures> {
        self.methods.iter().find(|method| method.name == name)
    }

    /// All the tables, padded so that they read well in a terminal too.
    pub fn markdown(&self) -> String {
        render::markdown::full(self)
    }

    /// The overall figures without their breakdowns.
    pub fn summary_markdown(&self) -> String {
        render::markdown::summary(self)
    }

    /// One page with the plots and all the tables. It has no scripts and loads nothing.
    pub fn html(&self) -> String {
        render::html::page(self)
    }
}
