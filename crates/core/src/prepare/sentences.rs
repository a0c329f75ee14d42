//! Cuts the canonical text into sentences, at spaces only.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::map::range_in;
use super::words::is_abbreviation;

/// The most tokens in a sentence.
const MAX_TOKENS: usize = 60;
/// A sentence that is too long is cut at its last comma or the like, if that leaves this many.
const MIN_TOKENS: usize = 20;
/// How many characters on each side of a space decide whether a sentence ends there.
const CONTEXT: usize = 12;

pub fn split(text: &str) -> Vec<Range<usize>> {
    let mut sentences = Vec::new();
    for paragraph in text.split('\n').filter(|paragraph| !paragraph.is_empty()) {
        let whole = range_in(text, paragraph);
        let (mut start, mut n_tokens) = (whole.start, 0);
        // Where the last clause ended, and after how many tokens.
        let mut pause = None;
        for token in paragraph.split(' ') {
            let end = range_in(text, token).end;
            n_tokens += 1;
            if n_tokens >= MIN_TOKENS && token.ends_with([',', ';', ':', '.']) {
                pause = Some((end, n_tokens));
            }
            let (cut, n_before) = if end == whole.end || ends_sentence(text, token, end) {
                (end, n_tokens)
            } else if n_tokens == MAX_TOKENS {
                pause.unwrap_or((end, n_tokens))
            } else {
                continue;
            };
            sentences.push(start..cut);
            (start, n_tokens, pause) = (cut + 1, n_tokens - n_before, None);
        }
    }
    sentences
}

/// UAX #29 decides, with exceptions for abbreviations and for `"Why?" she asked`.
fn ends_sentence(text: &str, token: &str, end: usize) -> bool {
    if token.ends_with(|c: char| c.is_ascii_alphanumeric() || c == ',') || is_abbreviation(token) {
        return false;
    }
    if text[end + 1..].starts_with(char::is_lowercase) {
        // Some writers use no capitals.
        let stem = token.strip_suffix(['.', '!', '?']).unwrap_or("");
        return stem.len() > 3 && stem.bytes().all(|b| b.is_ascii_lowercase());
    }
    let from = token.char_indices().rev().take(CONTEXT).last().map_or(0, |(at, _)| at);
    let start = end - token.len() + from;
    let len = text[end..].chars().take(CONTEXT).map(char::len_utf8).sum::<usize>();
    text[start..end + len].split_sentence_bound_indices().any(|(at, _)| start + at == end + 1)
}
