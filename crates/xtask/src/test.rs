//! The Rust tests and the browser tests, both with the real models.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::browsers::{self, CHROMIUM, FIREFOX};
use crate::process::{Run, cargo};
use crate::{files, hub, node, site, wasm};

#[derive(clap::Args)]
pub struct Options {
    /// Run one suite, in place of `rust` and `browser`
    #[arg(long)]
    only: Option<Suite>,
    /// Run only the Rust tests whose names, and the others whose file names, hold this
    #[arg(requires = "only")]
    filter: Option<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Suite {
    /// The crates' tests
    Rust,
    /// The site, the package and the extension: tests/
    Browser,
    /// What takes too long for every change: tests/long/
    Long,
    /// Each way to install, outside the checkout: tests/installs/
    Installs,
}

pub fn run(options: &Options) -> Result<()> {
    let hub = hub::fetch()?;
    crate::build()?;
    let bundle = files::root().join(site::BUNDLE);
    let models = [("TWINLENS_TEST_BUNDLE", bundle.as_path()), ("TWINLENS_TEST_HUB", hub.as_path())];
    let filter = options.filter.as_deref();
    let run = |suite| match suite {
        Suite::Rust => rust(&models, filter),
        Suite::Browser => {
            // The offline tests start from a host without models.
            site::build(site::Bundled::None)?;
            scripts("tests", &models, filter)
        }
        Suite::Long => scripts("tests/long", &models, filter),
        Suite::Installs => scripts("tests/installs", &models, filter),
    };
    options.only.map_or_else(|| [Suite::Rust, Suite::Browser].into_iter().try_for_each(run), run)
}

fn rust(models: &[(&str, &Path)], filter: Option<&str>) -> Result<()> {
    browsers::offer_software_gpu();
    // The browser tests cover the WebAssembly modules, and what xtask builds. The
    // float32 reference is run by hand, and building candle would double the time.
    cargo()
        .args(["test", "--release", "--workspace", "--no-fail-fast"])
        .args(
            ["xtask", "twinlens-browser", "twinlens-reference"].map(|package| format!("--exclude={package}")),
        )
        .args(wasm::MODULES.map(|module| format!("--exclude={}", module.package)))
        .args(filter)
        .envs(models.iter().copied())
        .run()
}

fn scripts(folder: &str, models: &[(&str, &Path)], filter: Option<&str>) -> Result<()> {
    let (mut names, filter) = (files::names_in(folder)?, filter.unwrap_or_default());
    names.retain(|name| name.ends_with(".test.js") && name.contains(filter));
    names.sort();
    ensure!(!names.is_empty(), "no file in {folder}/ has `{filter}` in its name");
    // Each file loads the models, but also waits for browsers and hosts, which a second one fills.
    node::node()?
        .args(["--test", "--test-concurrency=2", "--test-reporter=spec", "--test-timeout=3600000"])
        .args(names.iter().map(|name| format!("{folder}/{name}")))
        .envs(models.iter().copied())
        .env(CHROMIUM.variable, CHROMIUM.get()?)
        .env(FIREFOX.variable, FIREFOX.get()?)
        .run()
}
