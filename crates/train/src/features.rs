//! What the engine makes of each window, kept in a folder: a file for each, named by its tokens.
//! A run that was broken off goes on where it stopped, and a refit runs no model.

use std::fmt::Display;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use half::f16;
use half::slice::HalfFloatSliceExt;
use half::vec::HalfFloatVecExt;
use twinlens_core::evidence::Evidence;
use twinlens_core::options::{Device, ScoreProgress};
use twinlens_core::{Error, ErrorCode, Result};
use twinlens_engine::detector::head::{TAPS, inputs};
use twinlens_engine::run::plan::Depth;
use twinlens_engine::run::{Pass, Reader, Window};
use twinlens_engine::tokenizer::Tokenizer;
use twinlens_engine::weights::pair::{Pair, hash};
use twinlens_engine::weights::parts::encode;
use twinlens_native::write_whole;

/// The files of one pair.
#[derive(Clone)]
pub struct Folder(PathBuf);

fn storage_error(path: &Path, cause: &impl Display) -> Error {
    ErrorCode::Storage
        .error(format!("cannot use {} ({cause}); make room, or set TWINLENS_CACHE", path.display()))
}

/// Whether the file holds exactly so many values in half precision.
pub(crate) fn has_halves(path: &Path, n_values: usize) -> bool {
    path.metadata().is_ok_and(|file| file.len() == (n_values * size_of::<f16>()) as u64)
}

impl Folder {
    pub fn new(cache: &Path, pair: &Pair) -> Self {
        Self(cache.join(&hash(&encode(&(&pair.recipe, TAPS)))[..16]))
    }

    /// The states of [`Depth::First`] in half precision, or the evidence of [`Depth::Pair`].
    fn path(&self, ids: &[u32], depth: Depth) -> PathBuf {
        let extension = if depth == Depth::First { "states" } else { "evidence" };
        self.0.join(&hash(bytemuck::cast_slice(ids))[..32]).with_extension(extension)
    }

    fn read(&self, ids: &[u32], depth: Depth) -> Result<Vec<u8>> {
        let path = self.path(ids, depth);
        std::fs::read(&path).map_err(|cause| storage_error(&path, &cause))
    }

    /// The head's inputs, [token][channel].
    pub fn inputs(&self, ids: &[u32]) -> Result<Vec<f16>> {
        Ok(bytemuck::pod_collect_to_vec(&self.read(ids, Depth::First)?))
    }

    /// A range of [`Self::inputs`].
    pub fn stretch(&self, ids: &[u32], range: Range<usize>) -> Result<Vec<f16>> {
        let (path, mut values) = (self.path(ids, Depth::First), vec![f16::ZERO; range.len()]);
        let read = File::open(&path).and_then(|mut file| {
            file.seek(SeekFrom::Start((range.start * size_of::<f16>()) as u64))?;
            file.read_exact(bytemuck::cast_slice_mut(&mut values))
        });
        read.map(|()| values).map_err(|cause| storage_error(&path, &cause))
    }

    pub fn evidence(&self, ids: &[u32]) -> Result<Vec<Evidence>> {
        postcard::from_bytes(&self.read(ids, Depth::Pair)?)
            .map_err(|cause| storage_error(&self.path(ids, Depth::Pair), &cause))
    }

    /// A crash or a power cut can leave a file cut short.
    fn has(&self, ids: &[u32], depth: Depth, width: usize) -> bool {
        match depth {
            // The last token has no state.
            Depth::First => has_halves(&self.path(ids, depth), (ids.len() - 1) * TAPS.len() * width),
            Depth::Observer | Depth::Pair => self.evidence(ids).is_ok(),
        }
    }

    /// Reads and keeps the windows that are not yet kept.
    pub async fn fill(
        &self,
        reader: &mut impl Reader,
        windows: &[&[u32]],
        depth: Depth,
        on_progress: &dyn Fn(ScoreProgress),
    ) -> Result<()> {
        let width = reader.pair().config.hidden_size;
        let missing: Vec<&[u32]> =
            windows.iter().copied().filter(|ids| !self.has(ids, depth, width)).collect();
        let mut progress = ScoreProgress { done: 0, total: missing.iter().map(|ids| ids.len() as u32).sum() };
        let mut next = missing.iter();
        let mut keep = |window: Window| {
            let ids = next.next().expect("a window was asked for");
            let bytes = match depth {
                Depth::First => {
                    bytemuck::cast_slice(&Vec::<f16>::from_f32_slice(&inputs(&window.states, width))).into()
                }
                Depth::Observer | Depth::Pair => encode(&window.evidence),
            };
            let path = self.path(ids, depth);
            write_whole(&path, &bytes).map_err(|cause| storage_error(&path, &cause))?;
            progress.done += ids.len() as u32;
            on_progress(progress);
            Ok(())
        };
        let pass = if depth == Depth::First { Pass::new(depth, &TAPS) } else { Pass::EVIDENCE };
        reader.read(&missing, pass, &mut keep).await
    }
}

/// A reader that goes through the folder, if there is one. It serves no taps but the head's.
pub struct Kept<R> {
    pub reader: R,
    pub folder: Option<Folder>,
    pub on_progress: fn(ScoreProgress),
}

impl<R: Reader> Reader for Kept<R> {
    fn pair(&self) -> &'static Pair {
        self.reader.pair()
    }

    fn tokenizer(&self) -> &Tokenizer {
        self.reader.tokenizer()
    }

    fn running_on(&self) -> (Device, &str) {
        self.reader.running_on()
    }

    async fn read(
        &mut self,
        windows: &[&[u32]],
        pass: Pass<'_>,
        sink: &mut dyn FnMut(Window) -> Result<()>,
    ) -> Result<()> {
        let Some(folder) = &self.folder else { return self.reader.read(windows, pass, sink).await };
        let (with_states, with_evidence) = (!pass.taps.is_empty(), pass.depth != Depth::First);
        for (depth, is_wanted) in [(Depth::First, with_states), (Depth::Pair, with_evidence)] {
            if is_wanted {
                folder.fill(&mut self.reader, windows, depth, &self.on_progress).await?;
            }
        }
        let width = self.pair().config.hidden_size;
        windows.iter().try_for_each(|ids| {
            let mut states = vec![Vec::new(); pass.taps.len()];
            if with_states {
                for (i, state) in folder.inputs(ids)?.to_f32_vec().chunks(width).enumerate() {
                    states[i % TAPS.len()].extend_from_slice(state);
                }
            }
            sink(Window { evidence: if with_evidence { folder.evidence(ids)? } else { Vec::new() }, states })
        })
    }
}
