//! Node.js and the npm packages.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::files;
use crate::process::{Run, command, required};

const REMEDY: &str = "install Node.js 20.19 or later from https://nodejs.org";

/// Installs the packages that `folder`'s lock file names.
pub fn install(folder: &str) -> Result<()> {
    let folder = Path::new(folder);
    let lock = files::read(folder.join("package-lock.json"))?;
    files::unless_fresh(&folder.join("node_modules/.xtask-stamp"), lock, || {
        let version = required("node", REMEDY)?.arg("--version").read()?;
        let numbers: Vec<u32> = version.split(['v', '.']).filter_map(|n| n.parse().ok()).collect();
        ensure!(numbers >= vec![20, 19], "Node.js is at {version}; {REMEDY}");
        npm()?
            .args(["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"])
            .current_dir(folder)
            .run()
    })
}

pub fn npm() -> Result<Command> {
    required("npm", REMEDY)
}

/// Node.js, able to import TypeScript.
pub fn node() -> Result<Command> {
    let mut node = required("node", REMEDY)?;
    node.args(["--import", "tsx"]);
    Ok(node)
}

/// A program from one of the installed packages.
pub fn tool(name: &str) -> Result<Command> {
    let path = which::which_in(name, Some(files::root().join("node_modules/.bin")), files::root());
    path.map(command).with_context(|| format!("{name} is not installed; remove node_modules and try again"))
}

/// esbuild, set to write self-contained ES modules.
pub fn esbuild() -> Result<Command> {
    let mut esbuild = tool("esbuild")?;
    esbuild.args(["--bundle", "--format=esm", "--target=es2022", "--log-level=warning"]);
    Ok(esbuild)
}
