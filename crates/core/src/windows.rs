//! Cuts a long text into windows that are scored on their own.

use std::ops::Range;

/// The most tokens in a window.
pub const MAX_WINDOW: usize = 512;
/// The fewest tokens in a window that is followed by another.
const MIN_WINDOW: usize = 256;
/// The fewest tokens in the last window of several.
const MIN_LAST: usize = 128;
/// How many tokens before a cut decide its priority.
const CONTEXT: usize = 8;

/// A text's tokens. Token i covers the bytes from `ends[i - 1]` to `ends[i]`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tokens {
    pub ids: Vec<u32>,
    pub ends: Vec<u32>,
}

impl Tokens {
    /// The bytes of the text that these tokens cover.
    pub fn bytes(&self, tokens: Range<usize>) -> Range<usize> {
        let start_of = |token: usize| token.checked_sub(1).map_or(0, |before| self.ends[before] as usize);
        start_of(tokens.start)..start_of(tokens.end)
    }

    /// Ranges of tokens that cover the text. Among the sentence ends within reach, a cut takes the
    /// one whose last words hash lowest. So after an edit the cuts soon fall where they did before.
    pub fn windows(&self, text: &str) -> Vec<Range<usize>> {
        let n_tokens = self.ids.len();
        let mut windows = Vec::new();
        let mut start = 0;
        while start < n_tokens {
            let priority = |&cut: &usize| {
                (boundary_at(text, self.ends[cut - 1] as usize), hash(&self.ids[cut - CONTEXT..cut]))
            };
            let end = if n_tokens - start <= MAX_WINDOW {
                n_tokens
            } else {
                let reach = start + MIN_WINDOW..=(start + MAX_WINDOW).min(n_tokens - MIN_LAST);
                reach.min_by_key(priority).expect("more than a window is left")
            };
            windows.push(start..end);
            start = end;
        }
        windows
    }
}

/// Places to cut, best first.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Boundary {
    Sentence,
    Word,
    Character,
    Byte,
}

fn boundary_at(text: &str, offset: usize) -> Boundary {
    let Some((before, after)) = text.split_at_checked(offset) else { return Boundary::Byte };
    let before = before.strip_suffix(['"', '\'', '”', '’', ')']).unwrap_or(before);
    let space_follows = after.starts_with(char::is_whitespace);
    if space_follows && before.ends_with(['.', '!', '?']) || before.ends_with(['。', '！', '？']) {
        Boundary::Sentence
    } else if space_follows {
        Boundary::Word
    } else {
        Boundary::Character
    }
}

/// Written out because the cuts, and so the scores, must be the same on every platform.
fn hash(ids: &[u32]) -> u64 {
    ids.iter()
        .fold(0, |hash: u64, &id| (hash.rotate_left(29) ^ u64::from(id)).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A text with one token a word, in which every id that divides by 20 ends a sentence.
    fn text_of(ids: &[u32]) -> (String, Tokens) {
        let mut text = String::new();
        let mut ends = Vec::new();
        for id in ids {
            text += if id.is_multiple_of(20) { " end." } else { " word" };
            ends.push(text.len() as u32);
        }
        (text, Tokens { ids: ids.to_vec(), ends })
    }

    #[test]
    fn windows_cover_any_text_within_the_limits() {
        let mut rng = fastrand::Rng::with_seed(1);
        for n_tokens in [0, 1, 511, 512, 513, 640, 641, 1025, 9000] {
            for n_ids in [2, 1000] {
                let ids: Vec<u32> = (0..n_tokens).map(|_| rng.u32(1..n_ids)).collect();
                let (text, tokens) = text_of(&ids);
                let windows = tokens.windows(&text);
                assert!(windows.iter().cloned().flatten().eq(0..n_tokens));
                assert_eq!(windows.len() <= 1, n_tokens <= MAX_WINDOW);
                assert!(windows.iter().all(|w| (MIN_LAST.min(n_tokens)..=MAX_WINDOW).contains(&w.len())));
                if n_ids > 20 {
                    assert!(windows.iter().skip(1).all(|w| ids[w.start - 1].is_multiple_of(20)));
                }
            }
        }
    }

    #[test]
    fn an_edit_changes_only_nearby_windows() {
        let mut rng = fastrand::Rng::with_seed(2);
        let contents = |ids: &[u32]| -> Vec<Vec<u32>> {
            let (text, tokens) = text_of(ids);
            tokens.windows(&text).into_iter().map(|window| ids[window].to_vec()).collect()
        };
        let mut n_changed = 0;
        for _ in 0..40 {
            let mut ids: Vec<u32> = (0..20_000).map(|_| rng.u32(..1000)).collect();
            let before = contents(&ids);
            let at = rng.usize(..2000);
            ids.splice(at..at, (0..rng.usize(1..60)).map(|i| i as u32));
            n_changed += contents(&ids).iter().filter(|window| !before.contains(window)).count();
        }
        assert!(n_changed <= 2 * 40, "{n_changed} windows changed in 40 edits");
    }
}
