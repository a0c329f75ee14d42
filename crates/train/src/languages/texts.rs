//! Chooses the rows, and has the encoder read them.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result};
use half::f16;
use ndarray::{Array2, aview1};
use twinlens_core::document::Document;
use twinlens_core::options::ScoreProgress;
use twinlens_core::verdict::MIN_WORDS;
use twinlens_encoder::{Encode, WIDTH};
use twinlens_engine::weights::pair::hash;
use twinlens_engine::weights::parts::encode;
use twinlens_eval::{Kind, Row};
use twinlens_languages::{MODEL, document, prepare_in};
use twinlens_native::write_whole;

use crate::features::has_halves;
use crate::sample::seed_of;

/// English rows bring the genres and generators that the other languages lack. The fit takes so many
/// human ones of each source and genre, and so many chat models' of each source, genre and generator,
const ENGLISH_ROWS: (usize, usize) = (50, 8);
/// and of each row the sentences in its first two windows.
const ENGLISH_WINDOWS: usize = 2;

pub struct Text<'a> {
    pub row: &'a Row,
    pub code: &'a str,
    /// Of each sentence.
    pub n_tokens: Vec<usize>,
    /// The sum of each sentence's states, [sentence][WIDTH].
    pub sums: Array2<f32>,
}

/// The rows outside the test split that a check would judge, each once, in an order that their texts decide.
pub async fn choose<'a>(encoder: &mut impl Encode, rows: &[&'a Row]) -> Result<Vec<(&'a Row, Document)>> {
    let usable = |row: &&Row| match row.language() {
        "en" => row.may_train == Some(true) && matches!(row.kind(), Kind::Human | Kind::Chat),
        _ => row.split.as_deref() != Some("test") && row.kind() != Kind::Mixed,
    };
    let mut rows: Vec<&Row> = rows.iter().copied().filter(usable).collect();
    rows.sort_by_cached_key(|row| seed_of(&row.text));
    let (mut counts, mut seen, mut chosen) = (HashMap::new(), HashSet::new(), Vec::new());
    for row in rows {
        let code = row.language();
        let count = counts.entry((code, &row.source, &row.domain, &row.generator, row.kind())).or_insert(0);
        if code == "en" && *count == if row.kind() == Kind::Human { ENGLISH_ROWS.0 } else { ENGLISH_ROWS.1 } {
            continue;
        }
        let prepared = prepare_in(&row.text, code);
        if prepared.abstain.is_some() || prepared.n_words < MIN_WORDS || !seen.insert(prepared.text.clone()) {
            continue;
        }
        *count += 1;
        let mut document = document(encoder, prepared, code).await?;
        if code == "en" {
            document.windows.truncate(ENGLISH_WINDOWS);
        }
        let n_read = document.windows.last().map_or(0, |window| window.end);
        document.sentence_ends.retain(|&end| end <= n_read);
        chosen.push((row, document));
    }
    Ok(chosen)
}

/// What names a document's sums in the cache.
fn file_name(document: &Document, layer: usize) -> String {
    let Document { tokens, windows, sentence_ends, .. } = document;
    let key = hash(&encode(&(&MODEL.extra().manifest.origin, &tokens.ids, windows, sentence_ends)));
    format!("{}.{layer}", &key[..32])
}

/// The sums are kept in `folder` in half precision, so that a refit runs no model.
pub async fn read<'a>(
    encoder: &mut impl Encode,
    chosen: &[(&'a Row, Document)],
    layer: usize,
    folder: &Path,
    on_progress: &dyn Fn(ScoreProgress),
) -> Result<Vec<Text<'a>>> {
    let mut texts = Vec::new();
    for (row, document) in chosen {
        on_progress(ScoreProgress { done: texts.len() as u32, total: chosen.len() as u32 });
        let path = folder.join(file_name(document, layer));
        let unusable = || format!("cannot use {}; make room, or set TWINLENS_CACHE", path.display());
        if !has_halves(&path, document.sentence_ends.len() * WIDTH) {
            let sums = sums(encoder, document, layer).await?.mapv(f16::from_f32);
            write_whole(&path, bytemuck::cast_slice(&sums.into_raw_vec_and_offset().0))
                .with_context(unusable)?;
        }
        let halves: Vec<f16> = bytemuck::pod_collect_to_vec(&std::fs::read(&path).with_context(unusable)?);
        let ends = &document.sentence_ends;
        texts.push(Text {
            row,
            code: row.language(),
            n_tokens: [0].iter().chain(ends).zip(ends).map(|(start, end)| end - start).collect(),
            sums: Array2::from_shape_vec((ends.len(), WIDTH), halves)
                .ok()
                .with_context(unusable)?
                .mapv(f16::to_f32),
        });
    }
    on_progress(ScoreProgress { done: texts.len() as u32, total: texts.len() as u32 });
    Ok(texts)
}

async fn sums(encoder: &mut impl Encode, document: &Document, layer: usize) -> Result<Array2<f32>> {
    let mut sums = Array2::zeros((document.sentence_ends.len(), WIDTH));
    for (window, ids) in document.windows.iter().zip(document.window_ids()) {
        let states = encoder.states(MODEL, ids, &[layer]).await?;
        for (token, state) in window.clone().zip(states[0].chunks(WIDTH)) {
            let sentence = document.sentence_ends.partition_point(|&end| end <= token);
            if sentence < sums.nrows() {
                sums.row_mut(sentence).scaled_add(1.0, &aview1(state));
            }
        }
    }
    Ok(sums)
}
