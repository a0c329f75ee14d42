//! The figures as words and tables of plain strings, which each format then escapes.

use crate::methods::MACHINE_KINDS;
use crate::roc::{MIN_FALSE_POSITIVES, ONE_IN};
use crate::{Estimate, Evaluation, Kind, MethodFigures, Rate, Sample, Separation};

const MAX_NAME_CHARS: usize = 80;
const UNSUPPORTED: &str = "n/a";

/// The first column holds names, and the others figures.
pub struct Table {
    pub title: String,
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(
        title: impl Into<String>,
        header: &[&str],
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Self {
        let header = header.iter().map(|&column| column.into()).collect();
        Self { title: title.into(), header, rows: rows.into_iter().collect() }
    }
}

/// Which texts were counted, and how to read the figures.
pub fn preamble(evaluation: &Evaluation) -> Vec<String> {
    let Evaluation { options, read, headline, .. } = evaluation;
    let language = options.lang.as_ref().map_or(String::new(), |lang| format!(" in language {}", name(lang)));
    let mut notes = vec![format!(
        "Texts read: {}. Unless a figure says otherwise, it counts those{language} with {} words or more: {}.",
        count(read.texts),
        options.min_words,
        count(headline.texts),
    )];
    if read.texts > 0 {
        notes.push(
            "Flagged means called machine or mixed; an inconclusive text is not flagged. Brackets hold 95% \
             intervals, which count texts on one prompt or original as one group."
                .into(),
        );
    }
    notes
}

/// How to read the methods' tables.
pub fn method_notes(evaluation: &Evaluation) -> Vec<String> {
    let [at_5, at_1, at_01] = ONE_IN.map(|one_in| count(one_in * MIN_FALSE_POSITIVES));
    let mut notes = vec![format!(
        "Each score is set against the human texts here, not against the calibration. “At 1%” is the share \
         of machine texts detected with 1% false positives. The three rates need {at_5}, {at_1} and {at_01} \
         human texts, in a third as many groups; otherwise they are {UNSUPPORTED}."
    )];
    for method in evaluation.methods.iter().filter(|method| method.not_run > 0) {
        notes.push(format!(
            "The method {} did not run on {} of the texts, so its figures are for the rest only.",
            name(&method.name),
            count(method.not_run),
        ));
    }
    notes
}

pub fn verdict_summary(evaluation: &Evaluation) -> Option<Table> {
    let rates = evaluation.verdicts.iter().map(|figure| (figure.title, &figure.rate));
    Some(rate_table("Overall".into(), "figure", rates)).filter(|table| !table.rows.is_empty())
}

pub fn verdict_breakdowns(evaluation: &Evaluation) -> Vec<Table> {
    let mut tables = Vec::new();
    for figure in &evaluation.verdicts {
        for breakdown in &figure.breakdowns {
            let rates = breakdown.rates.iter().map(|named| (named.name.as_str(), &named.rate));
            tables.push(rate_table(format!("{}, by {}", figure.title, breakdown.by), breakdown.by, rates));
        }
    }
    tables
}

/// For each kind of machine text, all methods side by side.
pub fn method_summaries(evaluation: &Evaluation) -> Vec<Table> {
    let table = |kind| {
        let methods = evaluation.methods.iter();
        let rows = methods.filter_map(|method| Some((method.name.as_str(), method.against(kind)?)));
        separation_table(comparison(kind), "method", rows)
    };
    MACHINE_KINDS.into_iter().map(table).filter(|table| !table.rows.is_empty()).collect()
}

pub fn method_breakdowns(method: &MethodFigures) -> Vec<Table> {
    let table = |breakdown: &crate::Breakdown| {
        let sides = match breakdown.by {
            "maker" => "chat models against all human text",
            "generator" => "untouched machine text against all human text",
            "attack" => "against all human text",
            "length" => "chat models against human text, within each band of words",
            _ => "chat models against human text, within each",
        };
        let rows = breakdown.slices.iter().map(|slice| (slice.name.as_str(), &slice.separation));
        separation_table(format!("By {}: {sides}", breakdown.by), breakdown.by, rows)
    };
    method.breakdowns.iter().map(table).collect()
}

pub fn comparison(kind: Kind) -> String {
    let machine = match kind {
        Kind::Base => "Base generators",
        Kind::Revised => "Revised human text",
        Kind::Disguised => "Disguised machine text",
        _ => "Chat models",
    };
    format!("{machine} against human text")
}

fn rate_table<'a>(title: String, by: &str, rates: impl Iterator<Item = (&'a str, &'a Rate)>) -> Table {
    let row = |(label, rate): (&str, &Rate)| {
        let counted = format!("{} of {}", count(rate.count), count(rate.total));
        vec![name(label), interval(Some(rate.estimate), percent), counted, sample(rate.sample)]
    };
    Table { title, header: header(by, &["Share", "Count", "Texts / groups"]), rows: rates.map(row).collect() }
}

fn separation_table<'a>(
    title: String,
    by: &str,
    slices: impl Iterator<Item = (&'a str, &'a Separation)>,
) -> Table {
    let row = |(label, separation): (&str, &Separation)| {
        let mut cells = vec![name(label), interval(separation.auroc, |auroc| fixed(auroc, 1.0, 4))];
        cells.extend(separation.detection.map(|detection| interval(detection.detected, percent)));
        cells.extend([separation.machine, separation.human].map(sample));
        cells
    };
    let columns = ["AUROC", "At 5%", "At 1%", "At 0.1%", "Machine / groups", "Human / groups"];
    Table { title, header: header(by, &columns), rows: slices.map(row).collect() }
}

/// `by` is one of our own ASCII words.
fn header(by: &str, columns: &[&str]) -> Vec<String> {
    let first = by[..1].to_uppercase() + &by[1..];
    [first].into_iter().chain(columns.iter().map(|&column| column.into())).collect()
}

/// A user's string on one line, without the characters that steer a terminal or the text's direction.
pub fn name(name: &str) -> String {
    let harmless = |c: char| match c {
        _ if c.is_whitespace() => ' ',
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '\u{fffd}',
        _ if c.is_control() => '\u{fffd}',
        _ => c,
    };
    let cut = name.chars().nth(MAX_NAME_CHARS).map(|_| '…');
    name.chars().take(MAX_NAME_CHARS).map(harmless).chain(cut).collect()
}

pub fn count(n: usize) -> String {
    twinlens_core::wording::count(n as u64)
}

fn sample(sample: Sample) -> String {
    format!("{} / {}", count(sample.texts), count(sample.groups))
}

pub fn interval(estimate: Option<Estimate>, number: impl Fn(f64) -> String) -> String {
    let Some(Estimate { value, low, high }) = estimate else {
        return UNSUPPORTED.into();
    };
    format!(
        "{} ({}–{})",
        number(value),
        number(low).trim_end_matches('%'),
        number(high).trim_end_matches('%')
    )
}

/// False-positive rates lie near 1%, where a second decimal tells on which side.
pub fn percent(share: f64) -> String {
    fixed(share, 100.0, if share < 0.02 { 2 } else { 1 }) + "%"
}

/// Takes more decimals where rounding would turn "hardly ever" into "never", or "nearly all" into "all".
fn fixed(share: f64, scale: f64, decimals: usize) -> String {
    let gap = share.min(1.0 - share) * scale;
    let needed = if gap > 1e-9 { (-gap.log10()).ceil() as usize } else { 0 };
    format!("{:.*}", decimals.max(needed), share * scale)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_reaches_none_or_all() {
        let shares = [0.0, 0.00002, 0.0104, 0.5, 0.9996, 1.0];
        assert_eq!(shares.map(percent), ["0.00%", "0.002%", "1.04%", "50.0%", "99.96%", "100.0%"]);
    }
}
