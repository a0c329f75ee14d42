//! Formatting, lints and types, with every warning an error.

use anyhow::Result;

use crate::process::{Run, cargo};
use crate::toolchain::Toolchain;
use crate::{node, package, wasm};

const DENY_WARNINGS: [&str; 3] = ["--", "-D", "warnings"];

pub fn run() -> Result<()> {
    cargo().args(["fmt", "--all", "--check"]).run()?;
    // The root package is WebAssembly alone.
    cargo()
        .args(["clippy", "--workspace", "--exclude", "twinlens", "--all-targets"])
        .args(DENY_WARNINGS)
        .run()?;
    let toolchain = Toolchain::for_wasm()?;
    for build in wasm::BUILDS {
        build.cargo(&toolchain, "clippy")?.args(["--package", "twinlens-cpu"]).args(DENY_WARNINGS).run()?;
    }

    node::install(".")?;
    node::install("bench")?;
    package::generate()?;
    for project in ["pkg", "www", "tests", "bench"] {
        node::tool("tsc")?.args(["--project", project]).run()?;
    }
    node::tool("oxlint")?.args(["--type-aware", "--deny-warnings"]).run()
}
