//! `twinlens check`: its options, and the loop from inputs to outputs.

mod groups;
mod journal;
mod passages;
mod reports;
mod screen;
mod table;

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::json;
use twinlens_core::options::{CheckOptions, DEFAULT_FPR, check_fpr};
use twinlens_core::wording::count;
use twinlens_engine::detector::Detector;
use twinlens_engine::detector::calibration::{Calibration, to_json};
use twinlens_engine::run::Reader;
use twinlens_export::{Entry, Outcome, Settings};

use self::groups::{Text, groups};
use self::journal::Journal;
use self::reports::ReportFile;
use self::screen::{Screen, View};
use crate::inputs::{Inputs, read_text};
use crate::languages::Checker;
use crate::runtime::{Runtime, host};
use crate::terminal;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    strictness: Strictness,
    /// Judge text that many of the files share, such as an assignment's question, like the rest
    #[arg(long)]
    keep_shared: bool,
    /// Give other languages no verdict, and so never fetch their model
    #[arg(long)]
    english_only: bool,
    /// Print every text whole, with its passages labelled
    #[arg(long, conflicts_with = "json", help_heading = "Output")]
    passages: bool,
    /// Print a line of JSON for each text
    #[arg(long, help_heading = "Output")]
    json: bool,
    /// Add the evidence for each token
    #[arg(long, help_heading = "Output")]
    tokens: bool,
    /// Also write a report: FILE.html to read and print, FILE.csv or FILE.json. It can be repeated
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    report: Vec<PathBuf>,
    /// Add a line of JSON for each text to this file, and go on from it after an interruption
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    resume: Option<PathBuf>,
    #[command(flatten)]
    runtime: Runtime,
}

#[derive(clap::Args)]
pub struct Strictness {
    /// How often a wholly human text may be flagged; the strictest is 0.0005
    #[arg(long, value_name = "RATE", default_value_t = DEFAULT_FPR)]
    pub fpr: f64,
    /// A file from `twinlens calibrate`, in place of the pair's own calibration
    #[arg(long, value_name = "FILE")]
    calibration: Option<PathBuf>,
}

impl Strictness {
    fn own_calibration(&self) -> Result<Option<Calibration>> {
        check_fpr(self.fpr)?;
        let parse = |path: &PathBuf| {
            Calibration::parse(&read_text(path)?).with_context(|| path.display().to_string())
        };
        self.calibration.as_ref().map(parse).transpose()
    }

    /// Starts the reader only once the calibration has been read.
    pub async fn detector<R: Reader>(&self, reader: impl Future<Output = Result<R>>) -> Result<Detector<R>> {
        let calibration = self.own_calibration()?;
        Ok(Detector::new(reader.await?, calibration)?)
    }
}

pub async fn run(arguments: Arguments) -> Result<()> {
    let Arguments { inputs, strictness, runtime, .. } = &arguments;
    let options = CheckOptions { fpr: strictness.fpr, tokens: arguments.tokens, ..Default::default() };
    let mut calibration = strictness.own_calibration()?;
    arguments.check_outputs()?;
    let create = |path: &PathBuf| ReportFile::create(path, arguments.settings());
    let mut files: Vec<ReportFile> = arguments.report.iter().map(create).collect::<Result<_>>()?;
    let mut journal = arguments.journal(calibration.as_ref()).await?;
    let mut screen = Screen::new(arguments.view(), options.fpr, !files.is_empty() || journal.is_some());
    if inputs.paths.contains(&"-".into()) && io::stdin().is_terminal() {
        terminal::note("paste a text, then press Enter and Ctrl-D (on Windows, Ctrl-Z and Enter)");
    }

    let (mut checker, mut n_sharing) = (None, 0);
    for group in groups(inputs, !arguments.keep_shared) {
        let texts = group.texts();
        n_sharing += texts.iter().filter(|text| !text.shared.is_empty()).count() as u64;
        let mut reports = journal.as_mut().map_or(Ok(Vec::new()), |journal| journal.recall(&texts))?;
        let due = &texts[reports.len()..];
        if due.is_empty() {
            terminal::show_count(group.n_before);
        } else {
            let checker = match &mut checker {
                Some(checker) => checker,
                none => {
                    // A graphics driver may print while it starts.
                    terminal::clear();
                    let detector = Detector::new(runtime.engine().await?, calibration.take())?;
                    none.insert(Checker::new(detector, runtime))
                }
            };
            checker.english_only = arguments.english_only;
            let (bodies, shared): (Vec<_>, Vec<_>) =
                due.iter().map(|Text { text, shared, .. }| (*text, shared.to_vec())).unzip();
            let fresh = checker.check_without(&bodies, &shared, options, &group.progress_bar()).await?;
            journal.as_mut().map_or(Ok(()), |journal| journal.append(due, &fresh))?;
            reports.extend(fresh);
        }

        let mut reports = reports.into_iter().map(Box::new);
        for (item, _) in group.items {
            let name = inputs.name_of(&item);
            let outcome = match item.text {
                Ok(text) => Outcome::Checked { text, report: reports.next().expect("each text has one") },
                Err(error) => Outcome::Failed { error },
            };
            let entry = Entry { name, outcome };
            files.iter_mut().try_for_each(|file| file.add(&entry))?;
            screen.add(&item.id, &entry, group.is_alone)?;
        }
    }

    terminal::clear();
    journal.map_or(Ok(()), Journal::finish)?;
    screen.finish(checker.as_ref().and_then(Checker::smallest_fpr))?;
    if n_sharing > 0 {
        let n_sharing = count(n_sharing);
        terminal::note(&format!("skipped what {n_sharing} of the texts share; --keep-shared judges it too"));
    }
    files.into_iter().try_for_each(ReportFile::finish)?;
    if checker.is_some() {
        runtime.models.fetch_the_rest().await;
    }
    inputs.finish()
}

impl Arguments {
    fn view(&self) -> View {
        match self {
            Self { json: true, .. } => View::Json,
            Self { passages: true, .. } => View::Whole,
            Self { resume: Some(_), .. } => View::Totals,
            _ => View::Brief,
        }
    }

    /// What a report file says of the run.
    fn settings(&self) -> Settings {
        let mut arguments = self.inputs.arguments();
        if let Some(path) = &self.strictness.calibration {
            arguments.extend(["--calibration".into(), path.display().to_string()]);
        }
        arguments.extend(self.english_only.then(|| "--english-only".into()));
        let now = time::OffsetDateTime::now_utc();
        let date = Some(format!("{} {:02}:{:02} UTC", now.date(), now.hour(), now.minute()));
        Settings { fpr: self.strictness.fpr, skip_shared: !self.keep_shared, date, arguments }
    }

    /// The device is no part of a job's settings, so that the job can go on elsewhere.
    async fn journal(&self, own: Option<&Calibration>) -> Result<Option<Journal>> {
        let Some(path) = &self.resume else { return Ok(None) };
        let pair = self.runtime.models.store(&host()).await?.pair;
        let calibration = own.map(to_json).or_else(|| Some(Calibration::shipped(pair)?.name));
        let settings = json!([pair.name, calibration, self.strictness.fpr, self.tokens, self.english_only]);
        Journal::open(path, &settings.to_string()).map(Some)
    }

    /// An output among the inputs would be taken for a text, by this run or the next.
    fn check_outputs(&self) -> Result<()> {
        let inputs = Vec::from_iter(self.inputs.paths.iter().filter_map(|path| path.canonicalize().ok()));
        let mut outputs = Vec::new();
        for path in self.report.iter().chain(&self.resume) {
            let (name, place) = (path.display(), place_of(path)?);
            ensure!(
                !inputs.iter().any(|input| place.starts_with(input)),
                "{name} would be among the inputs; give it another name, outside the folders that are checked"
            );
            ensure!(!outputs.contains(&place), "{name} is given for two outputs; give each its own name");
            outputs.push(place);
        }
        Ok(())
    }
}

/// The canonical path of a file that need not exist yet.
fn place_of(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let resolve = |start: &Path| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?));
    Ok(path.ancestors().find_map(resolve).unwrap_or_else(|| path.clone()))
}
