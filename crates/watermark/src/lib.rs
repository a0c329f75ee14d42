//! Green-list and SynthID-Text watermarks: a sampler that writes one, and detection from text alone.

mod detection;
mod evidence;
mod green;
mod options;
mod places;
#[cfg(test)]
mod reference;
mod shuffle;
mod synthid;
mod tokenizer;
mod writing;

use twinlens_core::Result;
use twinlens_core::options::check_length;
use twinlens_core::prepare::prepare;
use twinlens_core::report::Note;
use twinlens_generate::{Candidate, Sampler, Sampling, Step, draw};

pub use self::detection::{CLEARS_NOTHING, Colour, Detection, Stretch, Token};
pub use self::evidence::Z_THRESHOLD;
use self::evidence::{Chance, Draws, FALSE_ALARM, Mark, normal_tail, z_score};
use self::green::GreenList;
pub use self::options::{Options, Scheme, parse_key};
use self::synthid::SynthId;
pub use self::tokenizer::{ModelConfig, Tokenizer};
pub use self::writing::{Writing, Written};

enum Rule {
    GreenList(Box<GreenList>),
    SynthId(SynthId),
}

/// One scheme with its keys and tokenizer. It remembers green lists, so keep it from text to text.
pub struct Watermark {
    scheme: Scheme,
    rule: Rule,
    tokenizer: Tokenizer,
}

impl Watermark {
    pub fn new(options: &Options, tokenizer: &Tokenizer) -> Result<Self> {
        options.check()?;
        let scheme = options.scheme.unwrap_or_default();
        let rule = match scheme {
            Scheme::Synthid => Rule::SynthId(SynthId::new(options)?),
            _ => Rule::GreenList(Box::new(GreenList::new(options, tokenizer.vocab_size)?)),
        };
        Ok(Self { scheme, rule, tokenizer: tokenizer.clone() })
    }

    /// Tilts the candidates for the next token towards the watermark. It may change their order.
    pub fn bias(&mut self, step: &Step<'_>, candidates: &mut [Candidate]) {
        match &mut self.rule {
            Rule::GreenList(list) => list.bias(step.ids, candidates),
            Rule::SynthId(synthid) => synthid.bias(&step.ids[step.n_prompt..], candidates),
        }
    }

    /// Samples as given, with the watermark applied last.
    pub fn sampler(&mut self, sampling: Sampling) -> impl Sampler {
        move |step: Step<'_>| {
            let mut candidates = sampling.candidates(step.logits);
            self.bias(&step, &mut candidates);
            draw(&candidates, step.rng)
        }
    }

    /// Tests the whole text, and searches it for watermarked stretches.
    pub fn detect(&mut self, text: &str, with_tokens: bool) -> Result<Detection> {
        check_length(text.len())?;
        let ids = self.tokenizer.encode(&places::as_written(text))?;
        let marks = self.marks(&ids);
        let (gamma, chance) = self.odds();

        let counted = marks.iter().filter(|mark| mark.is_counted);
        let (green, scored) =
            counted.fold((0, 0), |sums, mark| (sums.0 + mark.n_green, sums.1 + chance.depth));
        let z = z_score(green, scored, gamma);

        let draws = Draws::new(&marks, ids.len(), gamma, chance);
        let is_whole = z.is_some_and(|z| z > Z_THRESHOLD) && draws.tail() <= FALSE_ALARM;
        let mut stretches = draws.stretches();
        let needs_places = with_tokens || !stretches.is_empty();
        let edges = if needs_places { places::edges(&self.tokenizer, text, &ids)? } else { Vec::new() };
        stretches
            .iter_mut()
            .for_each(|it| (it.start, it.end) = (edges[it.start as usize], edges[it.end as usize]));
        let mut notes = Vec::new();
        if !is_whole && stretches.is_empty() {
            (stretches, notes) = self.search_undisguised(text)?;
        }

        let n_unmarked = ids.len() - marks.len();
        let token = |(index, &id): (usize, &u32)| {
            let mark = index.checked_sub(n_unmarked).map(|index| marks[index]);
            let colour =
                mark.map(|mark| if 2 * mark.n_green > chance.depth { Colour::Green } else { Colour::Red });
            let counted = mark.is_some_and(|mark| mark.is_counted);
            Token { id, start: edges[index], end: edges[index + 1], colour, counted }
        };
        Ok(Detection {
            z,
            p_value: z.map(normal_tail),
            green,
            scored,
            watermarked: is_whole || !stretches.is_empty(),
            stretches,
            notes,
            token_count: ids.len() as u32,
            scheme: self.scheme,
            vocab_size: self.tokenizer.vocab_size,
            error_rate: self.scheme.error_rate(),
            tokens: with_tokens.then(|| ids.iter().enumerate().map(token).collect()),
        })
    }

    /// Look-alike letters and invisible characters change every token that they touch, so a text that
    /// has some is searched again as `check` reads it. The notes say what was undone, if that helped.
    fn search_undisguised(&mut self, text: &str) -> Result<(Vec<Stretch>, Vec<Note>)> {
        let is_plain = text.chars().all(|c| c.is_ascii() || "‘’“”–—…".contains(c));
        let Some(prepared) = (!is_plain).then(|| prepare(text)).filter(|it| !it.notes.is_empty()) else {
            return Ok(Default::default());
        };
        let ids = self.tokenizer.encode(&prepared.text)?;
        let (gamma, chance) = self.odds();
        let mut stretches = Draws::new(&self.marks(&ids), ids.len(), gamma, chance).stretches();
        if stretches.is_empty() {
            return Ok(Default::default());
        }
        let edges = [vec![0], places::ends(&self.tokenizer, &prepared.text, &ids)?].concat();
        let byte = |token: u32| {
            (edges[token as usize]..).find(|&at| prepared.text.is_char_boundary(at)).unwrap_or(0)
        };
        for stretch in &mut stretches {
            let place = prepared.original_range(byte(stretch.start)..byte(stretch.end));
            (stretch.start, stretch.end) = (place.start, place.end);
        }
        Ok((stretches, prepared.notes))
    }

    /// A mark for each of the last tokens.
    fn marks(&mut self, ids: &[u32]) -> Vec<Mark> {
        let ModelConfig { start_token, end_tokens, .. } = &self.tokenizer.config;
        match &mut self.rule {
            Rule::GreenList(list) => list.marks(ids.strip_prefix(start_token.as_slice()).unwrap_or(ids)),
            Rule::SynthId(synthid) => synthid.marks(ids, end_tokens),
        }
    }

    /// The green share that z assumes, and the exact one.
    fn odds(&self) -> (f64, Chance) {
        match &self.rule {
            Rule::GreenList(list) => (list.gamma, Chance { rate: list.rate(), depth: 1 }),
            Rule::SynthId(synthid) => (0.5, Chance { rate: synthid.rate, depth: synthid.keys.len() as u32 }),
        }
    }
}
