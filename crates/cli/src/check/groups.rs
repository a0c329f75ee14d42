//! The inputs in groups for the models, each text with the passages that it shares with others.

use std::cell::Cell;
use std::ops::Range;

use serde_json::Value;
use twinlens_core::options::ScoreProgress;
use twinlens_core::prepare::{Passages, Shared};

use crate::inputs::{GROUP_BYTES, Inputs, Item};
use crate::terminal;

/// So much text is held at once, to find what is shared.
const BATCH_BYTES: usize = 8_000_000;

pub struct Group {
    /// In order, with those that could not be read.
    pub items: Vec<(Item, Passages)>,
    /// How many inputs came before it.
    pub n_before: u64,
    /// Whether there is just one input in all.
    pub is_alone: bool,
    /// Its part of the whole job, within 0 to 1, if the job's size is known.
    part: Option<Range<f64>>,
}

pub struct Text<'a> {
    pub id: &'a Value,
    pub text: &'a str,
    pub shared: &'a [Range<u32>],
}

impl Group {
    /// Those that could be read.
    pub fn texts(&self) -> Vec<Text<'_>> {
        let texts = self.items.iter().filter_map(|(item, shared)| {
            Some(Text { id: &item.id, text: item.text.as_deref().ok()?, shared })
        });
        texts.collect()
    }

    /// Shows the group's progress as that of the whole job.
    pub fn progress_bar(&self) -> impl Fn(ScoreProgress) {
        // Each text in another language counts from nothing again.
        let furthest = Cell::new(0.0);
        move |ScoreProgress { done, total }| {
            furthest.update(|share: f64| share.max(f64::from(done) / f64::from(total.max(1))));
            match &self.part {
                Some(part) => terminal::show_share(within(part, furthest.get())),
                None => terminal::show_count(self.n_before),
            }
        }
    }
}

fn within(part: &Range<f64>, share: f64) -> f64 {
    part.start + (part.end - part.start) * share
}

/// Counts more than the text, so that neither empty rows nor long ids pile up.
fn weight(item: &Item) -> usize {
    item.text.as_ref().map_or(0, String::len) + item.id.to_string().len() + 20
}

/// A form exports a class's answers as CSV. JSONL holds posts and data sets, whose rows repeat each other
/// without a common assignment, and must stream.
fn may_share(item: &Item) -> bool {
    !item.is_row || item.table().is_some()
}

pub fn groups(inputs: &Inputs, skip_shared: bool) -> impl Iterator<Item = Group> {
    let (total_bytes, mut items) = (inputs.total_bytes(), inputs.items().fuse());
    let (mut shared, mut n_before, mut share_done) = (Shared::default(), 0, 0.0);
    let batches = std::iter::from_fn(move || {
        let (batch, is_last) = next_batch(&mut items, n_before == 0);
        let bytes_done = batch.last()?.bytes_done;
        let end = if is_last {
            Some(1.0)
        } else {
            total_bytes.map(|total| bytes_done as f64 / total.max(1) as f64)
        };
        let part = end.map(|end| std::mem::replace(&mut share_done, end)..end);
        let (is_alone, n_bytes) =
            (is_last && n_before == 0 && batch.len() == 1, batch.iter().map(weight).sum());

        let is_compared = |item: &Item| skip_shared && may_share(item) && item.text.is_ok();
        let compared = batch.iter().filter(|item| is_compared(item)).flat_map(|item| item.text.as_deref());
        let mut found = shared.passages(&Vec::from_iter(compared)).into_iter();

        // A file's size says little of how much text it has, so a batch's part is divided by the text.
        let share = |n_done: usize| n_done as f64 / usize::max(n_bytes, 1) as f64;
        let (mut groups, mut batch, mut n_done) = (Vec::new(), batch.into_iter().peekable(), 0);
        while batch.peek().is_some() {
            let (mut items, start) = (Vec::new(), n_done);
            while let Some(item) = batch.next_if(|_| n_done - start < GROUP_BYTES) {
                n_done += weight(&item);
                let passages = is_compared(&item).then(|| found.next()).flatten().unwrap_or_default();
                items.push((item, passages));
            }
            let part = part.as_ref().map(|part| within(part, share(start))..within(part, share(n_done)));
            let n_items = items.len() as u64;
            groups.push(Group { items, n_before, is_alone, part });
            n_before += n_items;
        }
        Some(groups)
    });
    batches.flatten()
}

/// With whether the inputs have ended. Rows of JSONL need not wait for more than a group.
fn next_batch(items: &mut impl Iterator<Item = Item>, is_first: bool) -> (Vec<Item>, bool) {
    let (mut batch, mut n_bytes, mut limit) = (Vec::new(), 0, GROUP_BYTES);
    // A second input is always sought, since one text alone is shown in another way.
    while n_bytes < limit || is_first && batch.len() < 2 {
        let Some(item) = items.next() else { return (batch, true) };
        if may_share(&item) {
            limit = BATCH_BYTES;
        }
        n_bytes += weight(&item);
        batch.push(item);
        if is_first {
            terminal::show_count(batch.len() as u64);
        }
    }
    (batch, false)
}
