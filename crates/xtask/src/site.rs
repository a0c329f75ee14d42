//! The static site: the pages, the app's files, a copy of the package, and the model bundle.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use crate::hub::Models;
use crate::process::{Run, native};
use crate::{files, hub, node, package};

pub const SITE: &str = "dist/site";
pub const BUNDLE: &str = "dist/site/models";

const PUBLIC: &str = "www/public";
const ENTRY_POINTS: [&str; 6] =
    ["main.ts", "speed.ts", "methods.ts", "app/hash-worker.ts", "methods.css", "style.css"];

/// The hub redirects to hosts that change, all of them below these names.
const HUB_HOSTS: &str = "https://huggingface.co https://*.huggingface.co https://*.hf.co";

/// The models that a site holds. Its visitors get the others from huggingface.co.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Bundled {
    /// No models, in dist/site-none
    None,
    /// The pair that gives the verdict, in dist/site-pair
    Pair,
    /// The other methods' models too, in dist/site
    All,
}

impl Bundled {
    fn folder(self) -> &'static Path {
        Path::new(match self {
            Self::None => "dist/site-none",
            Self::Pair => "dist/site-pair",
            Self::All => SITE,
        })
    }
}

/// Of the models it packs only the pair; [`pack_models`] adds the rest.
pub fn build(bundled: Bundled) -> Result<()> {
    let site = bundled.folder();
    clear_but_for_models(site)?;
    let (stage, public) = (site.join("app/stage"), paths_in(Path::new(PUBLIC))?);
    stage_app(&stage)?;

    let hashed = |folder: &Path, paths: &[String]| -> Result<Vec<(String, usize, String)>> {
        let entry =
            |path: &String| files::read(folder.join(path)).map(|b| (path.clone(), b.len(), sha256(&b)));
        paths.iter().map(entry).collect()
    };
    let (staged, shell) = (hashed(&stage, &paths_in(&stage)?)?, hashed(Path::new(PUBLIC), &public)?);
    let models = model_parts()?;
    let app = format!("app/{}", &sha256(json!([site, staged, shell, models]).to_string().as_bytes())[..16]);
    std::fs::rename(&stage, site.join(&app)).with_context(|| format!("cannot move {}", stage.display()))?;

    files::copy(PUBLIC, site)?;
    for name in public.iter().filter(|name| name.ends_with(".html")) {
        let source = String::from_utf8(files::read(site.join(name))?)?;
        files::write(site.join(name), page(source, &app, bundled).with_context(|| format!("in {name}"))?)?;
    }
    // What `www/src/app/build.ts` reads. A recipe serves only to read the hub's files, which needs a network.
    let is_kept = |path: &str| !path.ends_with(".recipe") || bundled != Bundled::All && path.contains("135m");
    let kept = staged.iter().filter(|(path, ..)| is_kept(path));
    let inventory = json!({
        "shell": Vec::from_iter(shell.iter().map(|(path, bytes, _)| json!({ "path": path, "bytes": bytes }))),
        "files": Vec::from_iter(kept.map(|(path, bytes, hash)| {
            json!({ "path": format!("{app}/{path}"), "bytes": bytes, "sha256": hash })
        })),
        "models": models,
    });
    files::write(site.join(&app).join("build.json"), inventory.to_string())?;

    // A service worker reaches no higher than its own folder, and not every browser takes it as a module.
    node::esbuild()?
        .args(["www/src/app/service-worker.ts", "--format=iife"])
        .arg(format!("--outdir={}", site.display()))
        .run()?;
    // For other pages on the host, at a URL that outlasts the build.
    files::copy(package::DIST, site.join("twinlens"))?;
    if bundled == Bundled::None { Ok(()) } else { pack(&site.join("models"), Models::Pair) }
}

fn clear_but_for_models(site: &Path) -> Result<()> {
    let names = if site.exists() { files::names_in(site)? } else { Vec::new() };
    for path in names.iter().filter(|name| *name != "models").map(|name| site.join(name)) {
        if path.is_dir() {
            files::remove_folder(path)?;
        } else {
            std::fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
    }
    Ok(())
}

/// Writes the scripts, the styles and what a browser needs of the package.
fn stage_app(stage: &Path) -> Result<()> {
    let dist = Path::new(package::DIST);
    for path in paths_in(dist)?.iter().filter(|path| !path.ends_with(".d.ts") && !path.starts_with("node/")) {
        files::copy(dist.join(path), stage.join("twinlens").join(path))?;
    }
    // The package stays a module of its own, so that it finds its files by its own URL.
    node::esbuild()?
        .args(ENTRY_POINTS.map(|name| format!("www/src/{name}")))
        .args(["--alias:twinlens=./twinlens/index.js", "--external:*/twinlens/index.js"])
        .arg(format!("--outdir={}", stage.display()))
        .run()
}

/// Points a page at its build's folder, and at the places that its models come from.
fn page(mut html: String, app: &str, bundled: Bundled) -> Result<String> {
    const OWN_BUNDLE: &str = r#"data-models="./models/""#;
    const OWN_HOST: &str = "connect-src 'self'";
    for name in ENTRY_POINTS.map(|name| name.replace(".ts", ".js")) {
        html = html.replace(&format!("=\"{name}\""), &format!("=\"{app}/{name}\""));
    }
    for needed in [app, OWN_BUNDLE, OWN_HOST] {
        ensure!(html.contains(needed), "a page needs a script of the site, `{OWN_BUNDLE}` and `{OWN_HOST}`");
    }
    let sources = match bundled {
        Bundled::All => return Ok(html),
        Bundled::Pair => format!(r#"{OWN_BUNDLE} data-other-models="hub""#),
        Bundled::None => r#"data-models="""#.into(),
    };
    Ok(html.replace(OWN_BUNDLE, &sources).replace(OWN_HOST, &format!("{OWN_HOST} {HUB_HOSTS}")))
}

/// Each model's name, and the size of each of its parts by its hash.
fn model_parts() -> Result<Vec<Value>> {
    let pairs = Path::new("crates/engine/pairs");
    let mut manifests: Vec<PathBuf> = paths_in(pairs)?.iter().map(|path| pairs.join(path)).collect();
    manifests.retain(|path| path.ends_with("manifest.json"));
    manifests.extend(hub::OTHER_MANIFESTS.map(PathBuf::from));
    let model = |path: &PathBuf| {
        let manifest: Value = serde_json::from_slice(&files::read(path)?)?;
        let parts = manifest["parts"].as_array().into_iter().flatten();
        let sizes = parts.filter_map(|part| Some((part["hash"].as_str()?.to_owned(), part["size"].clone())));
        Ok(json!({ "name": manifest["name"], "parts": Map::from_iter(sizes) }))
    };
    manifests.iter().map(model).collect()
}

/// The files below a folder, sorted, as parts of URLs.
fn paths_in(folder: &Path) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for name in files::names_in(folder)? {
        if folder.join(&name).is_dir() {
            paths.extend(paths_in(&folder.join(&name))?.iter().map(|path| format!("{name}/{path}")));
        } else {
            paths.push(name);
        }
    }
    paths.sort();
    Ok(paths)
}

fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Into `dist/site`.
pub fn pack_models(models: Models) -> Result<()> {
    pack(Path::new(BUNDLE), models)
}

fn pack(folder: &Path, models: Models) -> Result<()> {
    let mut pack = native("twinlens")?;
    pack.args(["models", "pack"]).arg(folder).env_remove("TWINLENS_MODELS");
    pack.args((models == Models::All).then_some("--with=all"));
    if hub::missing(models)?.is_empty() {
        pack.env("HF_ENDPOINT", hub::folder()?);
    }
    pack.run()
}
