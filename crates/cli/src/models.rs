//! `twinlens models`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use twinlens_engine::store::{HUB, MANIFEST, Source, Store};
use twinlens_engine::weights::pair::{Pair, PartId, hash};
use twinlens_native::NativeHost;

use crate::runtime::{Models, cache_folder, host};
use crate::terminal::{self, write};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Download a pair into the cache, so that later commands work offline
    Fetch(Models),
    /// Write a pair as a bundle, which any static host can serve
    Pack {
        /// The bundle's folder
        #[arg(default_value = "models")]
        folder: PathBuf,
        #[command(flatten)]
        models: Models,
    },
    /// Show the pairs, and which are cached
    List,
    /// Remove all models from the cache
    Clear,
}

pub async fn run(command: Command) -> Result<()> {
    let host = host();
    match command {
        Command::Fetch(models) => {
            let (store, cache) = (models.store(&host).await?, cache_folder("models")?);
            // Written here too, since the engine itself goes on without a cache that it cannot write.
            copy_parts(&store, |id| cache.join(&store.pair.part(id).hash)).await?;
            terminal::print(&format!("{} is cached in {}", store.pair.name, cache.display()))?;
        }
        Command::Pack { folder, models } => {
            let store = models.store(&host).await?;
            copy_parts(&store, |id| folder.join(id.file_name())).await?;
            write(&folder.join(MANIFEST), store.pair.manifest().as_bytes())?;
            let megabytes = store.status().await.stored_bytes / 1_000_000;
            terminal::print(&format!(
                "{} is packed in {} ({megabytes} MB)",
                store.pair.name,
                folder.display()
            ))?;
        }
        Command::List => {
            for pair in Pair::all() {
                let status = Store::new(&host, Source::Hub(HUB.into()), pair).status().await;
                let [stored, download] =
                    [status.stored_bytes, status.download_bytes].map(|bytes| bytes.div_ceil(1_000_000));
                let state =
                    if status.cached { "cached".into() } else { format!("{download} MB to download") };
                terminal::print(&format!("{}  {stored} MB  {state}", pair.name))?;
            }
        }
        Command::Clear => {
            let cache = cache_folder("models")?;
            // Only files that are named by a hash, in case the folder is also someone's own.
            let is_ours = |name: &str| name.len() == 64 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
            for entry in std::fs::read_dir(&cache).into_iter().flatten() {
                let entry = entry?;
                if is_ours(&entry.file_name().to_string_lossy()) {
                    std::fs::remove_file(entry.path())
                        .with_context(|| format!("cannot remove {}", entry.path().display()))?;
                }
            }
            terminal::print(&format!("no models are left in {}", cache.display()))?;
        }
    }
    Ok(())
}

/// Writes each part that is not yet whole in its place.
async fn copy_parts(store: &Store<'_, NativeHost>, place: impl Fn(PartId) -> PathBuf) -> Result<()> {
    let is_whole = |id| std::fs::read(place(id)).is_ok_and(|bytes| hash(&bytes) == store.pair.part(id).hash);
    let missing: Vec<PartId> = store.pair.config.parts().into_iter().filter(|&id| !is_whole(id)).collect();
    let on_bytes = store.progress(&missing).await.counting(terminal::show_loading);
    on_bytes(0);
    for id in missing {
        write(&place(id), &store.part(id, &on_bytes).await?)?;
    }
    Ok(())
}
