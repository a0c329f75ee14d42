//! A text made ready for the models, with the way back from tokens to sentences and to the original.

use std::ops::Range;

use crate::evidence::Evidence;
use crate::prepare::Prepared;
use crate::report::Token;
use crate::verdict::{Logits, Piece};
use crate::windows::Tokens;

pub struct Document {
    pub prepared: Prepared,
    /// Of the prepared text.
    pub tokens: Tokens,
    pub windows: Vec<Range<usize>>,
    /// For each sentence, how many tokens there are up to its end.
    pub sentence_ends: Vec<usize>,
}

impl Document {
    pub fn new(prepared: Prepared, tokens: Tokens) -> Self {
        let n_tokens_to =
            |sentence: &Range<usize>| tokens.ends.partition_point(|&end| end as usize <= sentence.end);
        let sentence_ends = prepared.sentences.iter().map(n_tokens_to).collect();
        Self { windows: tokens.windows(&prepared.text), sentence_ends, prepared, tokens }
    }

    pub fn window_ids(&self) -> impl Iterator<Item = &[u32]> {
        self.windows.iter().map(|window| &self.tokens.ids[window.clone()])
    }

    /// A piece for each sentence that lies wholly within the first tokens, whose logits these are.
    pub fn sentences(&self, logits: &[Logits]) -> Vec<Piece> {
        let mut start = 0;
        let ends = self.sentence_ends.iter().take_while(|&&end| end <= logits.len());
        ends.map(|&end| Piece::of(&logits[std::mem::replace(&mut start, end)..end])).collect()
    }

    /// Where a sentence lies in the original, in UTF-16 units.
    pub fn place(&self, sentence: usize) -> Range<u32> {
        self.prepared.original_range(self.prepared.sentences[sentence].clone())
    }

    /// The tokens with their places in the original. None covers a skipped range.
    pub fn placed_tokens(&self, evidence: &[Evidence]) -> Vec<Token> {
        let Prepared { text, skipped, .. } = &self.prepared;
        let mut before = 0;
        Token::list(text, &self.tokens, evidence, |bytes| {
            let Range { start, end } = self.prepared.original_range(bytes);
            let last_skipped = skipped[..skipped.partition_point(|skipped| skipped.end <= end)].last();
            let start = start.max(before).max(last_skipped.map_or(0, |skipped| skipped.end));
            before = end.max(start);
            start..before
        })
    }
}
