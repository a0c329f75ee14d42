//! Reads windows no deeper than their verdict needs, and remembers the recent ones.

use std::collections::HashMap;
use std::rc::Rc;

use twinlens_core::evidence::Evidence;
use twinlens_core::options::Device;
use twinlens_core::verdict::Logits;
use twinlens_core::{ErrorCode, Result};

use super::head::{FirstStage, Head, TAPS, inputs};
use crate::run::plan::Depth;
use crate::run::{Pass, Reader, Window};
use crate::weights::pair::Pair;

/// Windows are remembered until at least this many tokens have come after them, at some 50 bytes each.
const MEMORY_TOKENS: usize = 150_000;

/// Both stages read so many tokens before either goes on, which bounds the states that wait in between.
const GROUP_TOKENS: usize = 16_000;
/// The pair goes on from the first stage's states for so many of them, at 2.3 KB each, and starts over on the rest.
const RESUMED_TOKENS: usize = 4_000;

/// What is known of one window.
pub struct Reading {
    pub first: Vec<Logits>,
    pub evidence: Option<Vec<Evidence>>,
    /// The final logits, unless it is undecided and lacks its evidence.
    pub logits: Vec<Logits>,
    pub is_undecided: bool,
}

/// Which windows the whole pair reads.
#[derive(Clone, Copy)]
pub enum Need<'a> {
    Undecided,
    All,
    /// Those for whose index and first logits this holds.
    Where(&'a dyn Fn(usize, &[Logits]) -> bool),
}

/// Is told of each new reading: all readings so far, its index, and whether it is the window's last.
pub type OnReading<'a> = dyn FnMut(&[Option<Rc<Reading>>], usize, bool) + 'a;

pub struct Cascade {
    head: Head,
    first_stage: Option<FirstStage>,
    /// The newer generation, then the older.
    memory: [HashMap<Vec<u32>, Rc<Reading>>; 2],
    n_newer_tokens: usize,
    /// What read the remembered windows.
    device: Device,
}

impl Cascade {
    pub fn new(head: Head, pair: &Pair) -> Result<Self> {
        if !head.fits(pair) {
            let message = format!(
                "the head or calibration does not fit the pair {}; it names {}",
                pair.name, head.pair
            );
            return Err(ErrorCode::InvalidArgument.error(message));
        }
        Ok(Self {
            first_stage: head.network.as_ref().map(FirstStage::new),
            head,
            memory: Default::default(),
            n_newer_tokens: 0,
            device: Device::Auto,
        })
    }

    fn remember(&mut self, ids: &[u32], first: Vec<Logits>, evidence: Option<Vec<Evidence>>) -> Rc<Reading> {
        let (logits, is_undecided) =
            (self.head.conclude(&first, evidence.as_deref()), self.head.is_undecided(&first));
        let reading = Rc::new(Reading { first, evidence, logits, is_undecided });
        self.n_newer_tokens += ids.len();
        if self.n_newer_tokens > MEMORY_TOKENS {
            (self.memory[1], self.n_newer_tokens) = (std::mem::take(&mut self.memory[0]), ids.len());
        }
        self.memory[0].insert(ids.into(), reading.clone());
        reading
    }

    pub async fn read(
        &mut self,
        reader: &mut impl Reader,
        windows: &[&[u32]],
        need: Need<'_>,
        on_reading: &mut OnReading<'_>,
    ) -> Result<Vec<Rc<Reading>>> {
        // The device changes only when a GPU has failed, and its readings may have been wrong.
        if std::mem::replace(&mut self.device, reader.running_on().0) != self.device {
            self.memory = Default::default();
        }
        let is_final = |index: usize, reading: &Reading| {
            reading.evidence.is_some()
                || match need {
                    Need::Undecided => !reading.is_undecided,
                    Need::All => false,
                    Need::Where(wanted) => !wanted(index, &reading.first),
                }
        };
        let mut readings = vec![None; windows.len()];
        for (index, ids) in windows.iter().enumerate() {
            if let Some(reading) = self.memory.iter().find_map(|generation| generation.get(*ids)) {
                readings[index] = Some(reading.clone());
                on_reading(&readings, index, is_final(index, reading));
            }
        }

        let taps: &[_] = if self.first_stage.is_some() { &TAPS } else { &[] };
        let depth = if taps.is_empty() || matches!(need, Need::All) { Depth::Pair } else { Depth::First };
        let width = reader.pair().config.hidden_size;
        let mut start = 0;
        while start < windows.len() {
            let mut n_tokens = 0;
            let has_room = |ids: &&&[u32]| {
                n_tokens += ids.len();
                n_tokens <= GROUP_TOKENS
            };
            let group = start..start + windows[start..].iter().take_while(has_room).count();
            start = group.end;

            let unread: Vec<usize> = group.clone().filter(|&index| readings[index].is_none()).collect();
            let (mut next, mut resumed, mut resume) = (unread.iter(), Vec::new(), Vec::new());
            let mut n_resumed = 0;
            let mut take = |Window { evidence, mut states }| {
                let index = *next.next().expect("a window was asked for");
                let first = match &self.first_stage {
                    Some(first_stage) => first_stage.logits(&inputs(&states, width)),
                    None => vec![[0.0; 2]; windows[index].len()],
                };
                let reading =
                    self.remember(windows[index], first, (depth == Depth::Pair).then_some(evidence));
                let is_final = is_final(index, &reading);
                if !is_final && n_resumed + windows[index].len() <= RESUMED_TOKENS {
                    n_resumed += windows[index].len();
                    resumed.push(index);
                    resume.extend(states.pop());
                }
                readings[index] = Some(reading);
                on_reading(&readings, index, is_final);
                Ok(())
            };
            let ids = |indices: &[usize]| indices.iter().map(|&index| windows[index]).collect::<Vec<_>>();
            reader.read(&ids(&unread), Pass::new(depth, taps), &mut take).await?;

            let is_open =
                |index: &usize| readings[*index].as_ref().is_some_and(|known| !is_final(*index, known));
            let others: Vec<usize> =
                group.filter(|index| is_open(index) && !resumed.contains(index)).collect();
            for (due, resume) in [(&resumed, &resume[..]), (&others, &[])] {
                let mut next = due.iter();
                let mut take = |window: Window| {
                    let index = *next.next().expect("a window was asked for");
                    let first = readings[index].take().expect("it has been read").first.clone();
                    readings[index] = Some(self.remember(windows[index], first, Some(window.evidence)));
                    on_reading(&readings, index, true);
                    Ok(())
                };
                reader.read(&ids(due), Pass { resume, ..Pass::EVIDENCE }, &mut take).await?;
            }
        }
        Ok(readings.into_iter().flatten().collect())
    }
}
