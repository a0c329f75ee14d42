//! What the commands on labelled texts share.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use serde_json::Value;
use twinlens_engine::run::{Engine, Reader};
use twinlens_eval::{Label, Row};
use twinlens_native::Threads;
use twinlens_train::features::{Folder, Kept};

use crate::inputs::Record;
use crate::inputs::folders::ends_in;
use crate::runtime::{Runtime, cache_folder};
use crate::terminal;

impl Record for Row {
    const SHAPE: &str = "a string in `text`, and human, machine or mixed in `label`";
    const PLAIN_FILES: bool = false;

    fn text(&self) -> &str {
        &self.text
    }

    fn id(&mut self) -> &mut Option<Value> {
        &mut self.id
    }

    fn of_plain(_: String) -> Result<Self> {
        bail!("it has no label; give a .jsonl file whose lines have `text` and `label`")
    }
}

#[derive(clap::Args)]
pub struct Selection {
    /// Take only the lines whose `split` is this
    #[arg(long, value_name = "NAME")]
    split: Option<String>,
    /// Keep what the models make of the texts in the cache folder (2.3 KB a token), for later runs
    #[arg(long)]
    keep_features: bool,
}

impl Selection {
    pub fn takes(&self, split: Option<&str>) -> bool {
        self.split.is_none() || self.split.as_deref() == split
    }

    pub async fn reader(&self, runtime: &Runtime) -> Result<Kept<Engine<Threads>>> {
        let reader = runtime.engine().await?;
        let folder = self.keep_features.then(|| feature_folder(&reader)).transpose()?;
        Ok(Kept { reader, folder, on_progress: terminal::show_tokens })
    }
}

#[derive(clap::Args)]
pub struct Without {
    /// Leave out the rows of these sources or makers, to measure how a head does on what it has not seen
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    without: Vec<String>,
}

impl Without {
    fn names(row: &Row, name: &String) -> bool {
        row.source.as_ref() == Some(name) || row.maker() == name && row.label != Label::Human
    }

    /// A misspelt name would leave nothing out, and make the figures look better than they are.
    pub fn check(&self, rows: &[Row]) -> Result<()> {
        self.without.iter().try_for_each(|name| {
            ensure!(rows.iter().any(|row| Self::names(row, name)), "no row has the source or maker {name}");
            Ok(())
        })
    }

    pub fn leaves_out(&self, row: &Row) -> bool {
        self.without.iter().any(|name| Self::names(row, name))
    }
}

pub fn feature_folder(reader: &impl Reader) -> Result<Folder> {
    Ok(Folder::new(&cache_folder("features")?, reader.pair()))
}

/// Refuses before a long run, not after it. `--out *.jsonl` would overwrite the first of the inputs.
pub fn check_out(out: &Path, endings: &[&str]) -> Result<()> {
    let (name, ending) = (out.display(), endings[0]);
    ensure!(!out.is_dir(), "{name} is a folder; give --out a name that ends in {ending}");
    ensure!(
        !out.metadata().is_ok_and(|file| file.is_file() && file.len() > 0) || ends_in(out, endings),
        "{name} is a file of another kind, and would be overwritten; give --out a name that ends in {ending}"
    );
    Ok(())
}
