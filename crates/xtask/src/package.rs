//! The npm package.

use std::path::Path;

use anyhow::Result;

use crate::process::Run;
use crate::toolchain::Toolchain;
use crate::{files, node, wasm};

pub const DIST: &str = "pkg/dist";

const PAIRS: &str = "crates/engine/pairs";

/// Writes `pkg/src/generated`: the Rust types as TypeScript, and both builds with their bindings.
pub fn generate() -> Result<()> {
    files::write("pkg/src/generated/types.ts", twinlens_core::typescript::declarations())?;
    let toolchain = Toolchain::for_wasm()?;
    wasm::BUILDS.iter().try_for_each(|build| build.run(&toolchain))
}

/// Writes `pkg/dist`, where `index.js` finds its workers, modules and recipes beside itself.
pub fn bundle() -> Result<()> {
    let dist = Path::new(DIST);
    files::remove_folder(dist)?;
    node::esbuild()?
        .arg("pkg/src/index.ts")
        .args(wasm::BUILDS.map(|build| format!("pkg/src/worker-{}.ts", build.name)))
        .arg(format!("--outdir={DIST}"))
        .run()?;
    node::tool("tsc")?.args(["--project", "pkg/tsconfig.declarations.json"]).run()?;
    for build in wasm::BUILDS {
        files::copy(build.module(), dist.join(format!("twinlens-{}.wasm", build.name)))?;
    }
    for pair in files::names_in(PAIRS)? {
        let folder = Path::new(PAIRS).join(&pair);
        if folder.is_dir() {
            files::copy(folder.join("recipe.bin"), dist.join(format!("{pair}.recipe")))?;
        }
    }
    Ok(())
}

/// Writes `dist/twinlens.tgz`.
pub fn pack() -> Result<()> {
    let stage = Path::new("target/npm-package");
    files::remove_folder(stage)?;
    files::copy(DIST, stage.join("dist"))?;
    files::copy("pkg/package.json", stage.join("package.json"))?;
    for name in ["LICENSE-APACHE", "LICENSE-MIT", "README.md"] {
        files::copy(name, stage.join(name))?;
    }
    let tarball = node::npm()?.args(["pack", "--loglevel=error"]).current_dir(stage).read()?;
    files::copy(stage.join(tarball), "dist/twinlens.tgz")
}
