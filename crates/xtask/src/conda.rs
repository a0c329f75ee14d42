//! Programs from conda-forge, for machines where the usual installers cannot get them.

use std::path::Path;

use anyhow::Result;

use crate::files;
use crate::process::{Run, required};

/// Makes `prefix` an environment that holds `packages`.
pub fn create(prefix: &Path, packages: &[&str]) -> Result<()> {
    let mut micromamba = required("micromamba", "it would fetch this from conda-forge")?;
    files::remove_folder(prefix)?;
    micromamba
        .args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"])
        .arg(prefix)
        .args(packages)
        .run()
}
