//! A mixed text's labels, character by character, beside the report's spans.

use twinlens_core::report::{Report, Verdict};

use crate::row::count_words;
use crate::{Label, Row};

pub struct Authorship<'a> {
    text: &'a str,
    /// For each code point, whether a machine wrote it; `None` where the row does not say.
    by_machine: Vec<Option<bool>>,
}

impl<'a> Authorship<'a> {
    pub fn of(row: &'a Row) -> Option<Self> {
        let spans = row.spans.as_ref()?;
        let mut by_machine = vec![None; row.text.chars().count()];
        for &(start, end, label) in spans {
            fill(&mut by_machine, start, end, (label != Label::Mixed).then_some(label == Label::Machine));
        }
        Some(Self { text: &row.text, by_machine })
    }

    /// The words of whichever author wrote fewer.
    pub fn n_words_of_each(&self) -> usize {
        let n_words = |author| {
            let own = |(c, &by_machine)| if by_machine == Some(author) { c } else { ' ' };
            count_words(self.text.chars().zip(&self.by_machine).map(own))
        };
        n_words(true).min(n_words(false))
    }

    /// How many code points the report labels right, and how many have a known author. Whatever lies
    /// outside its machine spans counts as labelled human.
    pub fn agreement(&self, report: &Report) -> (usize, usize) {
        let mut marked = vec![false; self.text.encode_utf16().count()];
        for span in report.spans.iter().filter(|span| span.verdict == Verdict::Machine) {
            fill(&mut marked, span.start as usize, span.end as usize, true);
        }
        let (mut at_utf16, mut n_right, mut n_known) = (0, 0, 0);
        for (c, &by_machine) in self.text.chars().zip(&self.by_machine) {
            n_known += usize::from(by_machine.is_some());
            n_right += usize::from(by_machine == Some(marked[at_utf16]));
            at_utf16 += c.len_utf16();
        }
        (n_right, n_known)
    }
}

/// Ranges come from users' files, so they may be reversed or run past the end.
fn fill<T: Copy>(items: &mut [T], start: usize, end: usize, value: T) {
    let end = end.min(items.len());
    items[start.min(end)..end].fill(value);
}
