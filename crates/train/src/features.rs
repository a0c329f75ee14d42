//! What the engine makes of each window, kept in a folder: a file for each, named by its tokens.
//! A run that was broken off goes on where it stopped, and a refit runs no model.

use std::path::PathBuf;

use anyhow::{Context, Result};
use half::f16;
use half::slice::HalfFloatSliceExt;
use half::vec::HalfFloatVecExt;
use twinlens_core::ErrorCode;
use twinlens_core::evidence::Evidence;
use twinlens_core::options::ScoreProgress;
use twinlens_engine::head::{TAPS, inputs};
use twinlens_engine::run::plan::Depth;
use twinlens_engine::run::{Engine, Pass, Window, Workers};
use twinlens_engine::weights::pair::{Pair, hash};
use twinlens_engine::weights::parts::{decode, encode};
use twinlens_native::write_whole;

pub struct Features {
    folder: PathBuf,
}

impl Features {
    pub fn new(cache: PathBuf, pair: &Pair) -> Self {
        Self { folder: cache.join(&hash(&encode(&(&pair.recipe, TAPS)))[..16]) }
    }

    pub fn path(&self, ids: &[u32], depth: Depth) -> PathBuf {
        let extension = if depth == Depth::First { "states" } else { "evidence" };
        self.folder.join(&hash(bytemuck::cast_slice(ids))[..32]).with_extension(extension)
    }

    /// Reads the windows that are not yet kept: their states at [`Depth::First`], else their evidence.
    pub async fn ensure(
        &self,
        engine: &mut Engine<impl Workers>,
        mut windows: Vec<&[u32]>,
        depth: Depth,
        on_progress: &dyn Fn(ScoreProgress),
    ) -> Result<()> {
        windows.retain(|ids| !self.path(ids, depth).exists());
        let mut progress = ScoreProgress { done: 0, total: windows.iter().map(|ids| ids.len() as u32).sum() };
        let width = engine.pair.config.hidden_size;
        let mut next = windows.iter();
        let mut keep = |window: Window| {
            let ids = next.next().expect("a window was asked for");
            let bytes = match depth {
                Depth::First => bytemuck::cast_slice(&Vec::<f16>::from_f32_slice(&inputs(&window.states, width))).into(),
                Depth::Pair => encode(&window.evidence),
            };
            let path = self.path(ids, depth);
            write_whole(&path, &bytes).map_err(|cause| {
                ErrorCode::Storage.error(format!("cannot write {} ({cause}); make room, or set TWINLENS_CACHE", path.display()))
            })?;
            progress.done += ids.len() as u32;
            on_progress(progress);
            Ok(())
        };
        let pass = if depth == Depth::First { Pass { depth, taps: &TAPS } } else { Pass::EVIDENCE };
        Ok(engine.read(&windows, pass, &mut keep).await?)
    }

    fn read(&self, ids: &[u32], depth: Depth) -> Result<Vec<u8>> {
        let path = self.path(ids, depth);
        std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))
    }

    /// The head's inputs, [token][channel].
    pub fn inputs(&self, ids: &[u32]) -> Result<Vec<f32>> {
        Ok(bytemuck::pod_collect_to_vec::<u8, f16>(&self.read(ids, Depth::First)?).to_f32_vec())
    }

    pub fn evidence(&self, ids: &[u32]) -> Result<Vec<Evidence>> {
        Ok(decode(&self.read(ids, Depth::Pair)?))
    }
}
