//! Finds or gets the browsers that the tests drive, and a software GPU for the native tests.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::process::{Run, command, required};
use crate::{conda, files, node};

pub struct Browser {
    name: &'static str,
    /// The variable that holds its path, both for xtask and for the tests.
    pub variable: &'static str,
    /// Names on the PATH, and usual places.
    programs: &'static [&'static str],
    debian_package: &'static str,
    /// The package, which is also its program's name.
    conda_package: Option<&'static str>,
    /// Its name for `@puppeteer/browsers`, which downloads from the browser's maker.
    download: &'static str,
}

pub const CHROMIUM: Browser = Browser {
    name: "Chromium",
    variable: "TWINLENS_CHROMIUM",
    programs: &[
        "chromium",
        "chromium-browser",
        "google-chrome",
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
        r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    ],
    debian_package: "chromium",
    conda_package: None,
    download: "chrome@stable",
};

pub const FIREFOX: Browser = Browser {
    name: "Firefox",
    variable: "TWINLENS_FIREFOX",
    programs: &[
        "firefox-esr",
        "firefox",
        "/Applications/Firefox.app/Contents/MacOS/firefox",
        r"C:\Program Files\Mozilla Firefox\firefox.exe",
    ],
    debian_package: "firefox-esr",
    conda_package: Some("firefox"),
    download: "firefox@stable",
};

impl Browser {
    /// The browser's program: the one that the user names, an installed one, or a new one.
    pub fn get(&self) -> Result<PathBuf> {
        if let Some(path) = std::env::var_os(self.variable) {
            return which::which(path).with_context(|| format!("{} is not a program", self.variable));
        }
        if let Some(path) = self.installed() {
            return Ok(path);
        }
        let folder = files::dev_cache()?.join("browsers");
        let record = folder.join(format!("{}.path", self.name));
        if let Some(path) = std::fs::read_to_string(&record).ok().and_then(|path| which::which(path).ok()) {
            return Ok(path);
        }
        let path = [Self::by_apt, Self::by_download, Self::by_conda]
            .into_iter()
            .find_map(|get| get(self, &folder).inspect_err(|error| eprintln!("note: {error:#}")).ok())
            .with_context(|| {
                format!("cannot get {}; install it, or set {} to its program", self.name, self.variable)
            })?;
        files::write(record, path.to_string_lossy().as_bytes())?;
        Ok(path)
    }

    fn installed(&self) -> Option<PathBuf> {
        self.programs.iter().find_map(|program| which::which(program).ok())
    }

    fn by_apt(&self, _folder: &Path) -> Result<PathBuf> {
        apt_install(self.debian_package)?;
        self.installed().with_context(|| format!("the package {} has no browser", self.debian_package))
    }

    fn by_download(&self, folder: &Path) -> Result<PathBuf> {
        eprintln!("Downloading {}", self.download);
        node::install(".")?;
        let output = node::tool("browsers")?
            .args(["install", self.download, "--format", "{{path}}", "--path"])
            .arg(folder)
            .read()?;
        Ok(which::which(output.lines().last().unwrap_or_default())?)
    }

    fn by_conda(&self, folder: &Path) -> Result<PathBuf> {
        let package = self.conda_package.with_context(|| format!("conda-forge has no {}", self.name))?;
        let prefix = folder.join(format!("conda-{package}"));
        conda::create(&prefix, &[package])?;
        Ok(which::which(prefix.join("bin").join(package))?)
    }
}

/// On Linux the native GPU tests need a Vulkan driver; Mesa's includes one that needs no GPU.
pub fn offer_software_gpu() {
    let has_driver = ["/usr/share/vulkan/icd.d", "/etc/vulkan/icd.d"]
        .into_iter()
        .any(|folder| files::names_in(folder).is_ok_and(|names| !names.is_empty()));
    if cfg!(target_os = "linux")
        && !has_driver
        && let Err(error) = apt_install("mesa-vulkan-drivers")
    {
        eprintln!("note: no Vulkan driver for the native GPU tests; install Mesa's ({error:#})");
    }
}

fn apt_install(package: &str) -> Result<()> {
    let apt = || required("apt-get", &format!("it would install {package}"));
    let mut update = apt()?;
    ensure!(command("id").arg("-u").read()? == "0", "only root can install {package} with apt-get");
    update.args(["update", "-qq"]).run()?;
    apt()?
        .env("DEBIAN_FRONTEND", "noninteractive")
        .args(["install", "-qq", "--yes", "--no-install-recommends", package])
        .run()
}
