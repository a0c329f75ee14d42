//! A local copy of the default pair's original files, in the hub's own URL layout.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::files;
use crate::process::{Run, required};

pub const MANIFEST: &str = "crates/engine/pairs/smollm2-135m/manifest.json";

const FILES: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];

pub fn folder() -> Result<PathBuf> {
    Ok(files::dev_cache()?.join("hub"))
}

/// The observer's and the performer's `<repository>/resolve/<revision>`.
pub fn model_paths() -> Result<[String; 2]> {
    let manifest: serde_json::Value = serde_json::from_slice(&files::read(MANIFEST)?)?;
    let path = |role: &str| {
        let field = |name: &str| {
            manifest[role][name].as_str().with_context(|| format!("{MANIFEST} lacks {role}.{name}"))
        };
        anyhow::Ok(format!("{}/resolve/{}", field("repository")?, field("revision")?))
    };
    Ok([path("observer")?, path("performer")?])
}

/// The files that the copy lacks, relative to its folder.
pub fn missing() -> Result<Vec<String>> {
    let folder = folder()?;
    let paths = model_paths()?.into_iter().flat_map(|model| FILES.map(|file| format!("{model}/{file}")));
    Ok(paths.filter(|path| !folder.join(path).is_file()).collect())
}

/// Completes the copy, from the URL or folder in `HF_ENDPOINT` or else from huggingface.co.
pub fn fetch() -> Result<PathBuf> {
    let folder = folder()?;
    let endpoint = std::env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
    for path in missing()? {
        let source = format!("{}/{path}", endpoint.trim_end_matches('/'));
        let partial = folder.join(format!("{path}.partial"));
        if source.contains("://") {
            // curl trusts the system's certificates, follows its proxy settings and resumes.
            required("curl", "install it to download the models")?
                .args(["--fail", "--location", "--progress-bar", "--create-dirs"])
                .args(["--retry", "5", "--retry-all-errors", "--continue-at", "-", &source, "--output"])
                .arg(&partial)
                .run()?;
        } else {
            files::copy(source, &partial)?;
        }
        std::fs::rename(&partial, folder.join(&path)).with_context(|| format!("cannot store {path}"))?;
    }
    Ok(folder)
}
