//! The project's chores. Each does the set-up that it needs and is quick when nothing has changed.

mod bench;
mod browsers;
mod conda;
mod extension;
mod files;
mod hub;
mod lint;
mod node;
mod package;
mod plain_simd;
mod process;
mod serve;
mod site;
mod test;
mod toolchain;
mod wasm;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use crate::hub::Models;
use crate::site::Bundled;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "Builds, serves, checks and times twinlens")]
enum Chore {
    /// Get the WebAssembly toolchain, the npm packages, the models' original files and the browsers
    Setup,
    /// Write pkg/dist, dist/site, dist/twinlens.tgz, and the extensions in dist/chrome and dist/firefox
    Build {
        /// The models that the site holds; its visitors get the others from huggingface.co
        #[arg(long, env = "TWINLENS_SITE_MODELS", default_value = "all")]
        models: Bundled,
    },
    /// Write pkg/dist alone, which needs no models; npm runs this for an install from git
    Package,
    /// Build, then serve the site on this machine
    Serve {
        /// The port on 127.0.0.1; 0 takes a free one
        #[arg(long, default_value_t = 8080)]
        port: u16,
    },
    /// Check formatting, lints and types
    Lint,
    /// Build, then run the Rust tests and the browser tests
    Test(test::Options),
    /// Time twinlens beside onnxruntime-web and llama.cpp, and through each of its interfaces
    Bench(bench::Options),
}

fn main() -> ExitCode {
    let result = run(Chore::parse()).inspect_err(|error| eprintln!("error: {error:#}"));
    if result.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn run(chore: Chore) -> Result<()> {
    // Every path in this crate that is not in the dev cache is relative to the repository's root.
    std::env::set_current_dir(files::root())?;
    match chore {
        Chore::Setup => setup(),
        Chore::Build { models: Bundled::All } => build(),
        Chore::Build { models } => build_with(models),
        Chore::Package => package::build_alone(),
        Chore::Serve { port } => serve(port),
        Chore::Lint => lint::run(),
        Chore::Test(options) => test::run(&options),
        Chore::Bench(options) => bench::run(&options),
    }
}

fn setup() -> Result<()> {
    toolchain::Toolchain::for_wasm()?;
    node::install(".")?;
    hub::fetch()?;
    browsers::CHROMIUM.get()?;
    browsers::FIREFOX.get()?;
    browsers::offer_software_gpu();
    Ok(())
}

fn build() -> Result<()> {
    build_with(Bundled::All)?;
    site::pack_models(Models::All)
}

/// The other methods' models are five times the pair's download, so the site does not wait for them.
fn serve(port: u16) -> Result<()> {
    build_with(Bundled::All)?;
    std::thread::spawn(|| {
        if let Err(error) = site::pack_models(Models::All) {
            eprintln!("the other methods' models are not all there: {error:#}");
        }
    });
    serve::run(port)
}

/// Everything but the other methods' models.
fn build_with(models: Bundled) -> Result<()> {
    node::install(".")?;
    package::generate()?;
    package::bundle()?;
    site::build(models)?;
    extension::build()?;
    package::pack()
}
