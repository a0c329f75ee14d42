//! What many reports come to: the posts of a page, or the essays of a class.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::options::{DEFAULT_FPR, check_fpr};
use crate::report::{Reason, Report, Verdict};
use crate::wording::{count, percent};

/// A report, with what it does not say of itself.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Checked {
    pub report: Report,
    /// The text's length in UTF-16 units.
    pub length: u32,
    /// The rate that it was checked at; 0.01 by default.
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub fpr: Option<f64>,
}

/// How many texts were not judged for one reason.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Unjudged {
    pub reason: Reason,
    pub count: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub texts: u32,
    /// The texts that could have been flagged: `flagged + human + borderline`.
    pub judged: u32,
    /// Those that are `machine` or `mixed`.
    pub flagged: u32,
    pub human: u32,
    pub borderline: u32,
    /// Why the others were not judged, the commonest reason first.
    pub unjudged: Vec<Unjudged>,
    /// The most flags to expect if people wrote every judged text: the sum of their rates.
    pub chance_flags: f64,
    /// The chance of at least one flag in that case, if the texts are independent.
    pub chance_of_any: f64,
    /// The same as a sentence for the reader; empty if nothing was judged.
    pub chance_sentence: String,
    /// The share of the judged tokens that lie in machine spans; null if nothing was judged.
    pub machine_share: Option<f64>,
    /// The share of all the text that was judged, by length.
    pub judged_share: f64,
    /// Whether that is under a half. A low `machineShare` then says little about the whole.
    pub mostly_unjudged: bool,
    /// The share of all the text that lies in texts whose verdict is `human`, by length.
    pub human_share: f64,
}

impl Summary {
    pub fn of(texts: &[Checked]) -> Result<Self> {
        let mut tally = Tally::default();
        for Checked { report, length, fpr } in texts {
            let fpr = fpr.unwrap_or(DEFAULT_FPR);
            check_fpr(fpr)?;
            tally.add(report, *length, fpr);
        }
        Ok(tally.summary())
    }

    fn count_unjudged(&mut self, reason: Reason) {
        match self.unjudged.iter_mut().find(|entry| entry.reason == reason) {
            Some(entry) => entry.count += 1,
            None => self.unjudged.push(Unjudged { reason, count: 1 }),
        }
    }

    fn chance_in_words(&self) -> String {
        let all = match self.judged {
            0 => return String::new(),
            1 => "If a person wrote the one judged text, the chance of a false flag".into(),
            2 => "If people wrote both judged texts, the chance of at least one false flag".into(),
            n => format!(
                "If people wrote all {} judged texts, the chance of at least one false flag",
                count(n.into())
            ),
        };
        match self.chance_of_any {
            ..0.095 => {
                let (decimals, steps) = if self.chance_of_any < 0.0009 { (2, 100.0) } else { (1, 10.0) };
                // A bound is rounded up, but not for the last bits of a float.
                let bound = (self.chance_of_any * 100.0 * steps - 1e-6).ceil().max(1.0) / steps;
                format!("{all} is up to {bound:.decimals$}%.")
            }
            ..0.995 => format!("{all} is up to {}.", percent(self.chance_of_any)),
            _ => format!(
                "{all} is nearly 100%; expect up to {} of them.",
                count(self.chance_flags.round() as u64)
            ),
        }
    }
}

/// Sums up reports as they come, in constant memory.
#[derive(Default)]
pub struct Tally {
    counts: Summary,
    n_units: f64,
    n_judged_units: f64,
    n_human_units: f64,
    n_tokens: f64,
    n_machine_tokens: f64,
}

impl Tally {
    /// `length` is the text's, in UTF-16 units, and `fpr` the rate that it was checked at.
    pub fn add(&mut self, report: &Report, length: u32, fpr: f64) {
        let counts = &mut self.counts;
        counts.texts += 1;
        self.n_units += f64::from(length);
        match (report.verdict, report.reason) {
            (Verdict::Machine | Verdict::Mixed, _) => counts.flagged += 1,
            (Verdict::Human, _) => counts.human += 1,
            (Verdict::Inconclusive, Some(Reason::Borderline) | None) => counts.borderline += 1,
            (Verdict::Inconclusive, Some(reason)) => return counts.count_unjudged(reason),
        }
        counts.judged += 1;
        counts.chance_flags += fpr;
        counts.chance_of_any += fpr * (1.0 - counts.chance_of_any);
        let spanned: f64 =
            report.spans.iter().map(|span| f64::from(span.end.saturating_sub(span.start))).sum();
        let spanned = spanned.min(f64::from(length));
        self.n_judged_units += spanned;
        self.n_human_units += if report.verdict == Verdict::Human { spanned } else { 0.0 };
        self.n_tokens += f64::from(report.token_count);
        self.n_machine_tokens += f64::from(report.token_count) * report.machine_share;
    }

    pub fn summary(&self) -> Summary {
        let mut summary = self.counts.clone();
        summary.unjudged.sort_by_key(|entry| (std::cmp::Reverse(entry.count), entry.reason));
        summary.chance_sentence = summary.chance_in_words();
        summary.machine_share = (self.n_tokens > 0.0).then(|| self.n_machine_tokens / self.n_tokens);
        summary.judged_share = self.n_judged_units / self.n_units.max(1.0);
        summary.mostly_unjudged = summary.judged_share < 0.5;
        summary.human_share = self.n_human_units / self.n_units.max(1.0);
        summary
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// A text of `length` units and a quarter as many tokens, of which the first `judged` units have a span.
    fn text(verdict: &str, reason: Option<&str>, length: u32, judged: u32, fpr: f64) -> Checked {
        let spans = (judged > 0).then(|| json!({"start": 0, "end": judged, "verdict": verdict, "score": 0}));
        let report = json!({
            "verdict": verdict, "reason": reason, "machineShare": u8::from(verdict == "machine"),
            "spans": Vec::from_iter(spans), "skipped": [], "notes": [], "scores": {}, "tokenCount": length / 4,
            "engine": {"device": "cpu", "kernel": "", "models": ""}, "provisional": false,
        });
        serde_json::from_value(json!({"report": report, "length": length, "fpr": fpr})).unwrap()
    }

    #[test]
    fn two_hundred_human_texts_at_one_percent_give_two_flags() {
        let summary = Summary::of(&vec![text("human", None, 400, 400, 0.01); 200]).unwrap();
        assert!((summary.chance_flags - 2.0).abs() < 1e-9);
        assert!((summary.chance_of_any - (1.0 - 0.99f64.powi(200))).abs() < 1e-9);
        assert_eq!((summary.machine_share, summary.mostly_unjudged), (Some(0.0), false));
    }

    #[test]
    fn the_chance_of_a_false_flag_is_put_in_words() {
        let sentence =
            |n, fpr| Summary::of(&vec![text("human", None, 4, 4, fpr); n]).unwrap().chance_sentence;
        assert!(
            sentence(30, 0.01)
                .ends_with("all 30 judged texts, the chance of at least one false flag is up to 26%.")
        );
        assert!(sentence(30, 0.0005).ends_with("up to 1.5%."));
        assert!(sentence(3, 0.0005).ends_with("up to 0.2%.") && sentence(1, 0.01).ends_with("up to 1.0%."));
        assert!(
            sentence(1, 0.0005).ends_with("up to 0.05%.") && sentence(2, 0.0005).ends_with("up to 0.1%.")
        );
        assert!(sentence(2000, 0.01).ends_with("nearly 100%; expect up to 20 of them."));
        assert_eq!(sentence(0, 0.01), "");
    }

    #[test]
    fn texts_that_were_not_judged_count_towards_neither_chance_nor_share() {
        let mut texts = vec![text("inconclusive", Some("language"), 1000, 0, 0.5)];
        texts.extend(vec![text("inconclusive", Some("too-short"), 100, 0, 0.5); 10]);
        texts.push(text("machine", None, 400, 400, 0.001));
        texts.push(text("inconclusive", Some("borderline"), 1200, 500, 0.01));
        let summary = Summary::of(&texts).unwrap();
        assert_eq!([summary.texts, summary.judged, summary.flagged, summary.borderline], [13, 2, 1, 1]);
        let reasons: Vec<_> = summary.unjudged.iter().map(|entry| (entry.reason, entry.count)).collect();
        assert_eq!(reasons, [(Reason::TooShort, 10), (Reason::Language, 1)]);
        assert!((summary.chance_flags - 0.011).abs() < 1e-12);
        assert_eq!((summary.machine_share, summary.judged_share), (Some(0.25), 0.25));
        assert!(summary.mostly_unjudged);
    }

    #[test]
    fn short_human_comments_do_not_outweigh_a_long_unclear_article() {
        let comment = text("human", None, 500, 500, 0.01);
        let article = text("inconclusive", Some("borderline"), 9000, 9000, 0.01);
        assert_eq!(Summary::of(&[article, comment.clone(), comment]).unwrap().human_share, 0.1);
    }

    #[test]
    fn nothing_judged_has_no_share_and_a_wrong_rate_is_refused() {
        let summary = Summary::of(&[]).unwrap();
        assert_eq!((summary.machine_share, summary.judged_share, summary.mostly_unjudged), (None, 0.0, true));
        assert!(Summary::of(&[text("human", None, 4, 4, 5.0)]).is_err());
    }
}
