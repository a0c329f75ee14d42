//! `twinlens models`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use clap::builder::PossibleValuesParser;
use twinlens_core::options::ModelStatus;
use twinlens_encoder::Model;
use twinlens_engine::store::extra::{Extra, ExtraStore};
use twinlens_engine::store::{HUB, MANIFEST, Source, Store};
use twinlens_engine::weights::pair::{Pair, Part, hash};
use twinlens_native::{NativeHost, UNFINISHED};

use crate::runtime::{Models, cache_folder, host};
use crate::terminal;

const ALL: &str = "all";

/// The models beside the pair, each with what needs it.
fn extras() -> [(&'static Extra, &'static str); 4] {
    [
        (Model::Detector.extra(), "the roberta method"),
        (Model::English.extra(), "phd on English"),
        (Model::Multilingual.extra(), "phd and verdicts in other languages"),
        (&twinlens_perturb::T5_BASE, "detect-gpt"),
    ]
}

#[derive(clap::Args)]
pub struct Wanted {
    /// Also these models of the other methods; `twinlens models list` says which needs which
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = PossibleValuesParser::new(
        extras().map(|(extra, _)| extra.manifest.name.as_str()).into_iter().chain([ALL])))]
    with: Vec<String>,
    #[command(flatten)]
    models: Models,
}

impl Wanted {
    fn extras<'a>(&self, host: &'a NativeHost) -> Vec<ExtraStore<'a, NativeHost>> {
        let is_wanted =
            |model: &&Extra| self.with.iter().any(|name| name == ALL || *name == model.manifest.name);
        let wanted = extras().into_iter().map(|(model, _)| model).filter(is_wanted);
        wanted.map(|model| ExtraStore { host, source: self.models.source(), model }).collect()
    }
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Download a pair into the cache, so that later commands work offline
    Fetch(Wanted),
    /// Write a pair as a bundle, which any static host can serve
    Pack {
        /// The bundle's folder
        #[arg(default_value = "models")]
        folder: PathBuf,
        #[command(flatten)]
        wanted: Wanted,
    },
    /// Show the models, and which are cached
    List,
    /// Remove all models from the cache
    Clear,
}

pub async fn run(command: Command) -> Result<()> {
    let host = host();
    match command {
        Command::Fetch(wanted) => fetch(&host, &wanted).await,
        Command::Pack { folder, wanted } => pack(&host, &wanted, folder).await,
        Command::List => list(&host).await,
        Command::Clear => clear(),
    }
}

/// The parts are written here too, since the engine itself goes on without a cache that it cannot write.
async fn fetch(host: &NativeHost, wanted: &Wanted) -> Result<()> {
    let (store, cache) = (wanted.models.store(host).await?, cache_folder("models")?);
    let place = |part: &Part| cache.join(&part.hash);
    let tell = |name: &str| terminal::print(&format!("{name} is cached in {}", cache.display()));
    copy_pair(&store, &place).await?;
    tell(&store.pair.name)?;
    for store in wanted.extras(host) {
        copy_extra(&store, &place).await?;
        tell(&store.model.manifest.name)?;
    }
    Ok(())
}

async fn pack(host: &NativeHost, wanted: &Wanted, folder: PathBuf) -> Result<()> {
    let store = wanted.models.store(host).await?;
    let tell = |ModelStatus { pair: name, stored_bytes, .. }| {
        terminal::print(&format!(
            "{name} is packed in {} ({} MB)",
            folder.display(),
            stored_bytes / 1_000_000
        ))
    };
    copy_pair(&store, &|part| folder.join(&part.name)).await?;
    write(&folder.join(MANIFEST), store.pair.manifest().as_bytes())?;
    tell(store.status().await)?;
    for store in wanted.extras(host) {
        let own_folder = folder.join(&store.model.manifest.name);
        copy_extra(&store, &|part| own_folder.join(&part.name)).await?;
        write(&own_folder.join(MANIFEST), &serde_json::to_vec_pretty(&store.model.manifest)?)?;
        tell(store.status().await)?;
    }
    Ok(())
}

async fn list(host: &NativeHost) -> Result<()> {
    let line = |ModelStatus { pair: name, stored_bytes, download_bytes, cached, .. }| {
        let [stored, download] = [stored_bytes, download_bytes].map(|bytes| bytes.div_ceil(1_000_000));
        format!(
            "{name}  {stored} MB  {}",
            if cached { "cached".into() } else { format!("{download} MB to download") }
        )
    };
    let source = Source::Hub(HUB.into());
    for pair in Pair::all() {
        terminal::print(&line(Store::new(host, source.clone(), pair).status().await))?;
    }
    for (model, purpose) in extras() {
        let status = ExtraStore { host, source: source.clone(), model }.status().await;
        terminal::print(&format!("{}  (for {purpose})", line(status)))?;
    }
    Ok(())
}

fn clear() -> Result<()> {
    let cache = cache_folder("models")?;
    // In case the folder is also someone's own.
    let is_hash = |name: &str| name.len() == 64 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_ours = |name: &str| is_hash(name) || name.starts_with(UNFINISHED);
    let entries = cache.exists().then(|| std::fs::read_dir(&cache)).transpose();
    for entry in entries.with_context(|| format!("cannot read {}", cache.display()))?.into_iter().flatten() {
        let entry = entry?;
        if is_ours(&entry.file_name().to_string_lossy()) {
            std::fs::remove_file(entry.path())
                .with_context(|| format!("cannot remove {}", entry.path().display()))?;
        }
    }
    Ok(terminal::print(&format!("no models are left in {}", cache.display()))?)
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    terminal::write(path, bytes).map_err(|error| {
        anyhow!("{error:#}; free some space, or choose another folder (for the cache, with TWINLENS_CACHE)")
    })
}

type Place<'a> = &'a dyn Fn(&Part) -> PathBuf;

fn is_missing(part: &Part, place: Place) -> bool {
    !std::fs::read(place(part)).is_ok_and(|bytes| hash(&bytes) == part.hash)
}

/// Writes each part that is not yet whole in its place.
async fn copy_pair(store: &Store<'_, NativeHost>, place: Place<'_>) -> Result<()> {
    let mut missing = store.pair.config.parts();
    missing.retain(|&id| is_missing(store.pair.part(id), place));
    let on_bytes = store.progress(&missing).await.counting(terminal::show_loading);
    on_bytes(0);
    for id in missing {
        write(&place(store.pair.part(id)), &store.part(id, &on_bytes).await?)?;
    }
    Ok(())
}

async fn copy_extra(store: &ExtraStore<'_, NativeHost>, place: Place<'_>) -> Result<()> {
    let missing: Vec<_> =
        store.model.manifest.parts.iter().filter(|piece| is_missing(&piece.part, place)).collect();
    let on_bytes = store.progress(missing.iter().copied()).await.counting(terminal::show_loading);
    on_bytes(0);
    for piece in missing {
        write(&place(&piece.part), &store.part(piece, &on_bytes).await?)?;
    }
    Ok(())
}
