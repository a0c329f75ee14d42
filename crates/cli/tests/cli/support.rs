//! Runs the real program on the real models.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;
use twinlens_core::options::Device;
use twinlens_cpu::Cpu;
use twinlens_engine::backend::Backend;
use twinlens_engine::run::{Engine, Setup};
use twinlens_engine::store::Source;
use twinlens_engine::tokenizer::Tokenizer;
use twinlens_native::{NativeHost, Threads};

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub fn from_xtask(variable: &str) -> String {
    std::env::var(variable)
        .unwrap_or_else(|_| panic!("{variable} is not set; run the tests with `cargo xtask test`"))
}

pub fn bundle() -> String {
    from_xtask("TWINLENS_TEST_BUNDLE")
}

pub fn tokenizer() -> Tokenizer {
    Tokenizer::new(&std::fs::read(format!("{}/tokenizer.json", bundle())).unwrap()).unwrap()
}

/// The pair in this process, with this backend as its GPU.
pub fn engine<Gpu: Backend>(
    device: Device,
    n_threads: usize,
    kernel: Option<String>,
) -> twinlens_core::Result<Engine<Threads>> {
    let host = NativeHost::new(None);
    let setup = Setup { device, source: Source::Folder(bundle()), pair: None, kernel };
    pollster::block_on(Engine::load(
        &host,
        Threads::spawn::<Cpu, Gpu>(&host, n_threads),
        setup,
        Box::new(|_| {}),
    ))
}

fn texts_in(path: &Path) -> Option<Vec<Value>> {
    let mut file: Value = serde_json::from_slice(&std::fs::read(path).ok()?).unwrap();
    Some(serde_json::from_value(file["texts"].take()).unwrap())
}

/// Model-written texts with their float32 values.
pub fn references() -> Vec<Value> {
    texts_in(&root().join("tests/data/pair.json")).unwrap()
}

/// A path among the data that the repository does not hold. Says so if it is absent.
pub fn outside(name: &str) -> Option<PathBuf> {
    let path = root().join("../shared").join(name);
    if !path.exists() {
        // Past the harness, which would hide it.
        _ = writeln!(std::io::stderr(), "note: there is no ../shared/{name}, so its texts are not tested");
    }
    path.exists().then_some(path)
}

pub fn human_references() -> Vec<Value> {
    let texts = outside("reference/pair.json").and_then(|path| texts_in(&path)).unwrap_or_default();
    texts.into_iter().filter(|text| text["label"] == "human").collect()
}

pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, 0, "{}", self.stderr);
        self
    }

    pub fn json(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// A working folder with a cache of its own, and no way to the real hub.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn write_lines(&self, name: &str, lines: impl IntoIterator<Item = Value>) {
        self.write(name, lines.into_iter().map(|line| format!("{line}\n")).collect::<String>());
    }

    /// `arguments` are split at spaces, and `BUNDLE` and `HUB` stand for the test's models.
    pub fn command(&self, arguments: &str) -> Command {
        let argument = |word: &str| match word {
            "BUNDLE" => bundle(),
            "HUB" => from_xtask("TWINLENS_TEST_HUB"),
            word => word.into(),
        };
        let mut command = Command::new(env!("CARGO_BIN_EXE_twinlens"));
        command
            .args(arguments.split(' ').map(argument))
            .current_dir(self.0.path())
            .env("TWINLENS_CACHE", self.path("cache"))
            .env("HF_ENDPOINT", self.path("no-hub"))
            .env_remove("TWINLENS_MODELS")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn run_with(&self, arguments: &str, stdin: &str) -> Output {
        let mut child = self.command(arguments).spawn().unwrap();
        // A refusal may end the program before it reads.
        let written = child.stdin.take().unwrap().write_all(stdin.as_bytes());
        assert!(written.err().is_none_or(|error| error.kind() == std::io::ErrorKind::BrokenPipe));
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Output { code: output.status.code().unwrap(), stdout, stderr }
    }

    pub fn run(&self, arguments: &str) -> Output {
        self.run_with(arguments, "")
    }

    /// The reports of `check` on the CPU.
    pub fn check(&self, options: &str, texts: &[&str]) -> Vec<Value> {
        self.write_lines("texts.jsonl", texts.iter().map(|text| serde_json::json!({ "text": text })));
        self.run(format!("check texts.jsonl --json --device cpu --models BUNDLE {options}").trim())
            .ok()
            .json()
    }
}
