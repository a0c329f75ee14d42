//! What every interface calls: texts in, scores and reports out.

use twinlens_core::Result;
use twinlens_core::evidence::Evidence;
use twinlens_core::methods::{Method, gltr_counts};
use twinlens_core::options::{CheckOptions, ScoreProgress, check_length};
use twinlens_core::report::{EngineInfo, Report, Score, Token};
use twinlens_core::windows::Tokens;

use crate::run::{Engine, Pass, Workers};

/// What a caller hears while it waits.
pub enum Event {
    Progress(ScoreProgress),
    /// A provisional report on the text with this index.
    Update(usize, Box<Report>),
}

pub struct Detector<W> {
    pub engine: Engine<W>,
}

impl<W: Workers> Detector<W> {
    pub fn new(engine: Engine<W>) -> Self {
        Self { engine }
    }

    pub fn info(&self) -> EngineInfo {
        let (device, kernel) = self.engine.running_on();
        EngineInfo { device, kernel: kernel.into(), models: self.engine.pair.name.clone(), calibration: None }
    }

    /// One method's value for each text, exactly as given.
    pub async fn score(&mut self, texts: &[&str], method: Method, with_tokens: bool, on_event: &dyn Fn(Event)) -> Result<Vec<Score>> {
        texts.iter().try_for_each(|text| check_length(text.len()))?;
        let all_tokens: Vec<Tokens> = texts.iter().map(|text| self.engine.tokenizer.encode(text)).collect::<Result<_>>()?;
        let windows: Vec<&[u32]> = (texts.iter().zip(&all_tokens))
            .flat_map(|(text, tokens)| tokens.windows(text).into_iter().map(|window| &tokens.ids[window]))
            .collect();
        let total = all_tokens.iter().map(|tokens| tokens.ids.len() as u32).sum();
        let mut all_evidence: Vec<Evidence> = Vec::new();
        on_event(Event::Progress(ScoreProgress { done: 0, total }));
        let mut keep = |window: crate::run::Window| {
            all_evidence.extend(window.evidence);
            on_event(Event::Progress(ScoreProgress { done: all_evidence.len() as u32, total }));
            Ok(())
        };
        self.engine.read(&windows, Pass::EVIDENCE, &mut keep).await?;

        let mut rest = &all_evidence[..];
        let score = |(text, tokens): (&&str, &Tokens)| {
            let evidence = rest.split_off(..tokens.ids.len()).expect("every token has been read");
            let mut n_units = 0;
            let in_utf16 = |bytes: std::ops::Range<usize>| {
                let start = n_units;
                n_units += text[bytes].encode_utf16().count() as u32;
                start..n_units
            };
            Score {
                method,
                value: method.value(evidence),
                token_count: evidence.len() as u32,
                counts: (method == Method::Gltr).then(|| gltr_counts(evidence)),
                tokens: with_tokens.then(|| Token::list(text, tokens, evidence, in_utf16)),
            }
        };
        Ok(texts.iter().zip(&all_tokens).map(score).collect())
    }

    pub async fn check(&mut self, texts: &[&str], options: CheckOptions, on_event: &dyn Fn(Event)) -> Result<Vec<Report>> {
        let scores = self.score(texts, Method::Binoculars, options.tokens, on_event).await?;
        let report = |score: Score| Report {
            verdict: twinlens_core::report::Verdict::Inconclusive,
            reason: Some(twinlens_core::report::Reason::Uncalibrated),
            score: None,
            p_value: None,
            machine_share: 0.0,
            spans: Vec::new(),
            skipped: Vec::new(),
            language: None,
            notes: Vec::new(),
            scores: score.value.map(|value| (score.method.name().into(), value)).into_iter().collect(),
            token_count: score.token_count,
            tokens: score.tokens,
            engine: self.info(),
            provisional: false,
        };
        Ok(scores.into_iter().map(report).collect())
    }
}
