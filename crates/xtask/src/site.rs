//! The static site: the page, a copy of the package, and the model bundle.

use std::path::Path;

use anyhow::Result;

use crate::process::{Run, cargo};
use crate::{files, hub, node, package};

pub const SITE: &str = "dist/site";
pub const BUNDLE: &str = "dist/site/models";

pub fn build() -> Result<()> {
    let site = Path::new(SITE);
    files::remove_folder(site.join("twinlens"))?;
    files::copy(package::DIST, site.join("twinlens"))?;
    files::copy("www/public", site)?;
    // The package stays a module of its own, so that it finds its files by its own URL.
    node::esbuild()?
        .args(["www/src/main.ts", "www/src/speed.ts", "www/src/style.css"])
        .args(["--alias:twinlens=./twinlens/index.js", "--external:*/twinlens/index.js"])
        .arg(format!("--outdir={SITE}"))
        .run()?;
    pack_models()
}

fn pack_models() -> Result<()> {
    let mut pack = cargo();
    pack.args(["run", "--release", "--package", "twinlens-cli", "--", "models", "pack", BUNDLE]);
    if hub::missing()?.is_empty() {
        pack.env("HF_ENDPOINT", hub::folder()?);
    }
    pack.run()
}
