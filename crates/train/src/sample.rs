//! Chooses the stretch of each training row that the heads are fitted on.

use std::collections::HashMap;

use anyhow::Result;
use twinlens_core::prepare::{Prepared, prepare};
use twinlens_engine::tokenizer::Tokenizer;
use twinlens_engine::weights::pair::hash;
use twinlens_eval::{Kind, Row};

use crate::splice::splices;

/// A long row gives no more, so that the sample holds many authors rather than many tokens.
const MAX_TOKENS: usize = 384;
const MIN_TOKENS: usize = 40;
/// The most machine rows of one source, genre and generator.
const MAX_ROWS_OF_A_KIND: usize = 150;
/// The weight of a machine's essay from a source with no human ones. The human essays are schoolwork, so
/// at full weight these would teach that college essays are by machines.
const UNMATCHED_ESSAY: f64 = 0.2;
/// The share of a kind's weight that its spliced samples have.
const SPLICED: f64 = 0.3;
/// How chat models introduce an answer. A head must not depend on what any user would delete.
const OPENERS: [&str; 6] = ["Here is", "Here's", "Here are", "Sure", "Certainly", "Of course"];

#[derive(Clone)]
pub struct Sample<'a> {
    pub row: &'a Row,
    pub kind: Kind,
    pub ids: Vec<u32>,
    /// The row whose text comes first, and how many of the tokens are its. They are read and not fitted on.
    pub lead_in: Option<(&'a Row, usize)>,
}

impl<'a> Sample<'a> {
    pub fn rows(&self) -> impl Iterator<Item = &'a Row> {
        std::iter::once(self.row).chain(self.lead_in.map(|(row, _)| row))
    }
}

/// Depends on the text alone, so that a row's stretch stays cached when other rows come and go.
pub fn seed_of(text: &str) -> u64 {
    u64::from_str_radix(&hash(text.as_bytes())[..16], 16).expect("a hash is hexadecimal")
}

/// Revised human text is left out: a head that learns it comes to flag careful human writers.
pub fn choose<'a>(rows: &'a [Row], tokenizer: &Tokenizer) -> Result<Vec<Sample<'a>>> {
    let usable =
        |row: &&Row| row.may_train == Some(true) && !matches!(row.kind(), Kind::Revised | Kind::Mixed);
    let mut rows: Vec<&Row> = rows.iter().filter(usable).collect();
    rows.sort_by_cached_key(|row| seed_of(&row.text));
    let mut counts = HashMap::new();
    let mut samples = Vec::new();
    for row in rows {
        let count = counts.entry((row.kind(), &row.source, &row.domain, &row.generator)).or_insert(0);
        if row.kind() != Kind::Human && *count == MAX_ROWS_OF_A_KIND {
            continue;
        }
        let prepared = prepare(&row.text);
        let mut ids = tokenizer.encode(stretch(&prepared, seed_of(&row.text)))?.ids;
        ids.truncate(MAX_TOKENS);
        if prepared.abstain.is_none() && ids.len() >= MIN_TOKENS {
            *count += 1;
            samples.push(Sample { row, kind: row.kind(), ids, lead_in: None });
        }
    }
    samples.extend(splices(&samples, tokenizer)?);
    Ok(samples)
}

/// Gives each kind its share, and the spliced samples theirs of that. Within such a part, a source's
/// genre counts by the root of its size.
pub fn weights(samples: &[Sample], shares: &[(Kind, f64)]) -> Vec<f64> {
    let part = |sample: &Sample| (sample.kind, sample.lead_in.is_some());
    let mut sizes = HashMap::new();
    for sample in samples {
        *sizes.entry((part(sample), &sample.row.source, &sample.row.domain)).or_insert(0.0) += 1.0;
    }
    let raw = |sample: &Sample| {
        let Row { source, domain, .. } = sample.row;
        let is_unmatched_essay = domain.as_deref() == Some("essay")
            && !sizes.contains_key(&((Kind::Human, false), source, domain));
        let weight = if is_unmatched_essay { UNMATCHED_ESSAY } else { 1.0 };
        weight / f64::sqrt(sizes[&(part(sample), source, domain)])
    };
    let mut totals = HashMap::new();
    samples.iter().for_each(|sample| *totals.entry(part(sample)).or_insert(0.0) += raw(sample));
    let weight = |sample: &Sample| {
        let share = shares.iter().find(|(kind, _)| *kind == sample.kind).map_or(0.0, |(_, share)| *share);
        let spliced = if totals.contains_key(&(sample.kind, true)) { SPLICED } else { 0.0 };
        share * if sample.lead_in.is_some() { spliced } else { 1.0 - spliced } * raw(sample)
            / totals[&part(sample)]
    };
    samples.iter().map(weight).collect()
}

/// Half of the rows of either label start at a later sentence, as the later windows of a text do, and
/// so do all whose first sentence gives the label away. An unfinished last sentence is dropped.
fn stretch(prepared: &Prepared, seed: u64) -> &str {
    let Prepared { text, sentences, .. } = prepared;
    let mut rng = fastrand::Rng::with_seed(seed);
    let tainted = !text.starts_with(|c: char| c.is_uppercase() || c == '"')
        || text.starts_with("Question:")
        || OPENERS.iter().any(|opener| text.starts_with(opener));
    let unfinished = !text.ends_with(['.', '!', '?', '"', ')', '\'']);
    let kept = &sentences[..sentences.len().saturating_sub(unfinished.into())];
    let Some(end) = kept.last().map(|last| last.end) else { return "" };
    let n_roomy = kept.partition_point(|sentence| sentence.start + 4 * MAX_TOKENS < end);
    let first = if tainted || rng.bool() { rng.usize(1..n_roomy.max(2)) } else { 0 };
    // A later window starts with the space before its first word, and a text without one.
    kept.get(first).map_or("", |sentence| &text[sentence.start - usize::from(first > 0 && rng.bool())..end])
}
