//! The two WebAssembly builds and their JavaScript bindings.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use wasm_bindgen_cli_support::Bindgen;

use crate::files;
use crate::process::Run;
use crate::toolchain::{TARGET, Toolchain};

pub struct Build {
    pub name: &'static str,
    features: &'static str,
}

/// A module with an instruction that the browser lacks does not load at all, so there are two.
pub const BUILDS: [Build; 2] = [
    Build { name: "simd", features: "+simd128" },
    Build { name: "relaxed", features: "+simd128,+relaxed-simd" },
];

impl Build {
    /// A cargo subcommand for this build. Each has its own target folder, since a change of flags
    /// would rebuild everything.
    pub fn cargo(&self, toolchain: &Toolchain, subcommand: &str) -> Result<Command> {
        let cargo_home = std::env::var_os("CARGO_HOME")
            .map_or_else(|| dirs::home_dir().unwrap_or_default().join(".cargo"), PathBuf::from);
        // Panic messages hold source paths, which would otherwise name the builder's folders.
        let flags = [
            format!("-Ctarget-feature={}", self.features),
            format!("--remap-path-prefix={}=twinlens", files::root().display()),
            format!("--remap-path-prefix={}=cargo", cargo_home.display()),
            format!("--remap-path-prefix={}=rust", toolchain.sysroot()?.display()),
        ];
        let mut cargo = toolchain.cargo()?;
        cargo
            .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
            .args([subcommand, "--package", "twinlens", "--profile", "wasm", "--target", TARGET])
            .args(["--target-dir", &self.target_folder()]);
        Ok(cargo)
    }

    /// Writes the bindings and the module that they load into `pkg/src/generated/<name>`.
    pub fn run(&self, toolchain: &Toolchain) -> Result<()> {
        self.cargo(toolchain, "build")?.run()?;
        let compiled = format!("{}/{TARGET}/wasm/twinlens.wasm", self.target_folder());
        let folder = self.bindings_folder();
        files::unless_fresh(&folder.join(".xtask-stamp"), files::read(&compiled)?, || {
            Bindgen::new()
                .input_path(&compiled)
                .web(true)?
                .typescript(true)
                .omit_default_module_path(true)
                .remove_name_section(true)
                .generate(&folder)
        })
    }

    /// The module that `run` writes.
    pub fn module(&self) -> PathBuf {
        self.bindings_folder().join("twinlens_bg.wasm")
    }

    fn bindings_folder(&self) -> PathBuf {
        Path::new("pkg/src/generated").join(self.name)
    }

    fn target_folder(&self) -> String {
        format!("target/wasm-{}", self.name)
    }
}
