//! Finds the passages that many texts of a batch share, such as an assignment's question.
//!
//! Texts are compared by shingles of their prose, so wrapping, case, punctuation and markup make no
//! difference. Copies must not blank each other, so a text vouches for its shingles only as far as it has
//! sentences of its own, or fills in a form differently.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::map::trace;
use super::repeats::hash;
use super::words::is_unspaced;
use super::{English, Prose, sentences};

/// How many words in a row are compared.
const SHINGLE: usize = 5;
/// Fewer shared words in a row are a turn of phrase.
const MIN_RUN: usize = 8;
/// With fewer words of its own, a text is a copy, unless it adds them to text that it leaves as it was.
const MIN_OWN_WORDS: usize = 40;
/// The votes of a text that is at least a third its own. Any other but a copy has one: a few such texts
/// are drafts of each other, and many are short answers in a long template.
const FULL_VOTE: u8 = 4;
const N_WRITERS: u8 = 3;
/// A file that joins the essays makes each of them a copy, so the votes are counted again without the full voters.
/// This many counts see through such a file in three formats.
const N_COUNTS: usize = 4;

/// A text's shared passages, in order and in UTF-16 units of the original.
pub type Passages = Vec<Range<u32>>;

/// The shingles that have been found to be shared.
#[derive(Default)]
pub struct Shared(HashSet<u64>);

impl Shared {
    /// Each text's shared passages, in time linear in the texts' length and whatever their order. What
    /// earlier calls have found counts too, so a large batch can come in parts.
    pub fn passages(&mut self, texts: &[&str]) -> Vec<Passages> {
        if texts.len() < 3 && self.0.is_empty() {
            return vec![Passages::new(); texts.len()];
        }
        let prints: Vec<Fingerprint> = texts.iter().map(|text| Fingerprint::of(text)).collect();
        // Longest first, so that an excerpt or an early draft finds its words taken.
        let mut voters: Vec<&Fingerprint> = prints.iter().collect();
        voters.sort_by_key(|print| (Reverse(print.n_words), print.whole));
        for _ in 0..N_COUNTS {
            let (mut tally, mut voter) = (HashMap::<u64, Count>::new(), 0);
            let mut by_length = HashMap::<usize, HashSet<u64>>::new();
            voters.retain(|print| {
                let alike = by_length.entry(print.sentences.len()).or_default();
                let is_variant = alike.insert(print.whole) && alike.len() > 1;
                let n_votes = print.n_votes(is_variant, |shingle| tally.contains_key(shingle));
                voter += 1;
                for &shingle in &print.shingles {
                    tally.entry(shingle).or_default().add(voter, n_votes);
                }
                n_votes < FULL_VOTE
            });
            let shared = tally.into_iter().filter(|(_, count)| count.n_votes >= N_WRITERS * FULL_VOTE);
            self.0.extend(shared.map(|(shingle, _)| shingle));
        }
        prints.iter().map(|print| print.passages(&self.0)).collect()
    }
}

/// Where one shingle occurs.
#[derive(Default)]
struct Count {
    n_votes: u8,
    last_voter: u32,
}

impl Count {
    fn add(&mut self, voter: u32, n_votes: u8) {
        if std::mem::replace(&mut self.last_voter, voter) != voter {
            self.n_votes = self.n_votes.saturating_add(n_votes);
        }
    }
}

struct Fingerprint {
    n_words: usize,
    /// The hash of all its words.
    whole: u64,
    /// The ith starts at the ith word. They run across sentences, which formats may cut differently.
    shingles: Vec<u64>,
    /// Each sentence's words, and its place in the original.
    sentences: Vec<(Range<usize>, Range<u32>)>,
}

impl Fingerprint {
    fn of(original: &str) -> Self {
        let Prose { text, maps, .. } = Prose::of(original, &English);
        let mut words = Vec::new();
        let sentence = |bytes: Range<usize>| {
            let first = words.len();
            words.extend(word_hashes(&text[bytes.clone()]));
            (first..words.len(), trace(&maps, bytes))
        };
        let sentences = sentences::split(&text).into_iter().map(sentence).collect();
        let shingles = words.windows(SHINGLE).map(|shingle| hash(shingle.iter().copied())).collect();
        Self { n_words: words.len(), whole: hash(words.iter().copied()), shingles, sentences }
    }

    /// The shingles within a sentence, or around one that is shorter than a shingle.
    fn shingles_of(&self, words: &Range<usize>) -> &[u64] {
        let ends = [words.start, words.end.saturating_sub(SHINGLE)];
        let (first, last) = (ends[0].min(ends[1]), ends[0].max(ends[1]));
        self.shingles.get(first..self.shingles.len().min(last + 1)).unwrap_or_default()
    }

    /// A sentence is the text's own if none of its shingles is taken, so scattered edits do not make it so.
    /// A variant has as many sentences as an earlier text, and other words. The sheets of a quiz are variants,
    /// though no answer is the sheet's own.
    fn n_votes(&self, is_variant: bool, is_taken: impl Fn(&u64) -> bool) -> u8 {
        let n_words_where = |are_taken: bool| -> usize {
            let fits =
                |words: &&Range<usize>| self.shingles_of(words).iter().all(|x| is_taken(x) == are_taken);
            self.sentences.iter().map(|(words, _)| words).filter(fits).map(Range::len).sum()
        };
        match n_words_where(false) {
            ..MIN_RUN if !is_variant => 0,
            n_own @ ..MIN_OWN_WORDS => u8::from(n_words_where(true) * 2 >= self.n_words - n_own),
            n_own if n_own * 3 < self.n_words => 1,
            _ => FULL_VOTE,
        }
    }

    /// The sentences of which three quarters lie in shared shingles, if enough of them follow one another.
    fn passages(&self, shared: &HashSet<u64>) -> Passages {
        let mut covered = vec![false; self.n_words];
        for (start, _) in self.shingles.iter().enumerate().filter(|(_, shingle)| shared.contains(shingle)) {
            covered[start..start + SHINGLE].fill(true);
        }
        let n_covered = |words: &Range<usize>| covered[words.clone()].iter().filter(|&&is| is).count();
        let is_shared = |(words, _): &(Range<usize>, _)| n_covered(words) * 4 >= words.len() * 3;
        let runs = self.sentences.split(|sentence| !is_shared(sentence));
        let long = runs.filter(|run| run.iter().map(|(words, _)| n_covered(words)).sum::<usize>() >= MIN_RUN);
        long.map(|run| run[0].1.start..run[run.len() - 1].1.end).collect()
    }
}

/// A character of Chinese or Japanese counts as a word.
fn word_hashes(sentence: &str) -> impl Iterator<Item = u64> {
    let words =
        sentence.split(|c: char| !c.is_alphanumeric()).flat_map(|run| run.split_inclusive(is_unspaced));
    words.map(|word| hash(word.chars().flat_map(char::to_lowercase).map(u64::from)))
}

/// Whether the middle of a sentence lies in one of the passages.
pub fn holds(passages: &[Range<u32>], sentence: Range<u32>) -> bool {
    let middle = sentence.start.midpoint(sentence.end);
    passages
        .get(passages.partition_point(|passage| passage.end <= middle))
        .is_some_and(|next| next.start <= middle)
}
