//! Which rows are related, and so count as one in an interval.

use std::collections::HashMap;

use crate::row::given;
use crate::{Humans, Label, Options, Rate, Resamples, Row, Scored, Separation, Tally};

/// Numbers the rows' groups from 0, without gaps. A row without one is a group of its own.
#[derive(Default)]
pub struct Groups<'a>(HashMap<Result<&'a str, *const Row>, usize>);

impl<'a> Groups<'a> {
    pub fn number(&mut self, row: &'a Row) -> usize {
        let next = self.0.len();
        *self.0.entry(given(&row.group).ok_or(std::ptr::from_ref(row))).or_insert(next)
    }

    /// Of the groups that have been numbered.
    pub fn resamples(&self, seed: u64) -> Resamples {
        Resamples::new(self.0.len(), Options::default().n_resamples, seed)
    }
}

pub fn rate_of<'a>(cases: impl Iterator<Item = (&'a Row, bool)>) -> Option<Rate> {
    let mut groups = Groups::default();
    Rate::of(cases.map(|(row, counts)| Tally::text(groups.number(row), counts)))
}

/// Of the machine rows from the human ones. Higher scores are more machine-like.
pub fn separation_of<'a>(cases: impl Iterator<Item = (&'a Row, f64)>, seed: u64) -> Separation {
    let (mut groups, mut humans, mut machines) = (Groups::default(), Vec::new(), Vec::new());
    for (row, score) in cases {
        let side = if row.label == Label::Human { &mut humans } else { &mut machines };
        side.push(Scored { score, group: groups.number(row) });
    }
    Humans::new(humans).compare(&[machines], &groups.resamples(seed)).remove(0)
}
