//! The file of `--resume`: a line for each text, in order. It is read in step with the inputs, so that
//! neither is held in memory.

use std::fs::{File, TryLockError};
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;
use twinlens_core::report::Report;
use twinlens_core::wording::count;

use super::groups::Text;
use crate::terminal;

const FORMAT: u32 = 1;
const FORMAT_KEY: &str = r#"{"format":"#;

#[derive(Deserialize)]
struct Named {
    id: Value,
}

pub struct Journal {
    name: String,
    file: BufReader<File>,
    settings: blake3::Hash,
    /// How many lines of earlier runs have been read, and their bytes.
    n_recalled: u64,
    n_bytes: u64,
    /// Whether those lines have run out.
    is_at_end: bool,
}

impl Journal {
    /// `settings` is all but the text that a report depends on.
    pub fn open(path: &Path, settings: &str) -> Result<Self> {
        let name = path.display().to_string();
        let file = File::options().read(true).write(true).create(true).truncate(false).open(path);
        let file = file.with_context(|| format!("cannot write {name}"))?;
        ensure!(file.metadata()?.is_file(), "{name} is not a plain file; --resume needs one to read again");
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => {
                bail!("another run is writing {name}; give each job its own file")
            }
            locked => locked
                .with_context(|| format!("cannot lock {name}; put it on a file system that has locks"))?,
        }
        let (file, settings) = (BufReader::new(file), blake3::hash(settings.as_bytes()));
        Ok(Self { name, file, settings, n_recalled: 0, n_bytes: 0, is_at_end: false })
    }

    /// How a text's line starts. With the digest first, even a line that was cut off is known for ours.
    fn opening(&self, Text { text, shared, .. }: &Text) -> String {
        let mut hasher = blake3::Hasher::new_keyed(self.settings.as_bytes());
        hasher.update(&(text.len() as u64).to_le_bytes()).update(text.as_bytes());
        for passage in *shared {
            hasher.update(&passage.start.to_le_bytes()).update(&passage.end.to_le_bytes());
        }
        format!(r#"{FORMAT_KEY}{FORMAT},"digest":"{}","#, &hasher.finalize().to_hex()[..32])
    }

    /// The reports that earlier runs gave the first of these texts, or all of them.
    pub fn recall(&mut self, texts: &[Text]) -> Result<Vec<Report>> {
        let mut reports = Vec::new();
        while !self.is_at_end
            && let Some(text) = texts.get(reports.len())
        {
            let place = format!("{}:{}", self.name, self.n_recalled + 1);
            reports.extend(self.next_line(text).context(place)?);
        }
        Ok(reports)
    }

    fn next_line(&mut self, text: &Text) -> Result<Option<Report>> {
        let (opening, mut line) = (self.opening(text), Vec::new());
        self.file.by_ref().take(opening.len() as u64).read_to_end(&mut line)?;
        ensure!(opening.as_bytes().starts_with(&line), mismatch(&String::from_utf8_lossy(&line), text));
        self.file.read_until(b'\n', &mut line)?;
        if line.ends_with(b"\n") {
            (self.n_recalled, self.n_bytes) = (self.n_recalled + 1, self.n_bytes + line.len() as u64);
            let parts = serde_json::from_slice(&line).ok().zip(serde_json::from_slice(&line).ok());
            let (Named { id }, report) = parts.context("the line is damaged; delete it and all after it")?;
            // The file is the job's result, in which an old name may by now be another writer's.
            ensure!(
                id == *text.id,
                "this report is filed under {}, but its text is now {}; give the same names and rows as before, \
                 or a new file",
                terminal::name_of(&id),
                terminal::name_of(text.id)
            );
            return Ok(Some(report));
        }
        self.is_at_end = true;
        self.file.get_ref().set_len(self.n_bytes)?;
        self.file.seek(SeekFrom::End(0))?;
        if self.n_recalled > 0 {
            terminal::note(&format!("going on after text {} in {}", count(self.n_recalled), self.name));
        }
        Ok(None)
    }

    /// Returns once the lines are on the disk.
    pub fn append(&mut self, texts: &[Text], reports: &[Report]) -> Result<()> {
        let mut lines = String::new();
        for (text, report) in texts.iter().zip(reports) {
            lines.extend([&self.opening(text), &terminal::json_line(text.id, report)?[1..], "\n"]);
        }
        let file = self.file.get_mut();
        let written = file.write_all(lines.as_bytes()).and_then(|()| file.sync_data());
        written.with_context(|| format!("cannot write {}; once it can, the same command goes on", self.name))
    }

    pub fn finish(mut self) -> Result<()> {
        ensure!(
            self.file.fill_buf()?.is_empty(),
            "{} goes on after the last of these texts; give all of the job's inputs, or a new file",
            self.name
        );
        Ok(())
    }
}

fn mismatch(start: &str, text: &Text) -> String {
    let format = start.strip_prefix(FORMAT_KEY).and_then(|rest| rest.split(',').next()?.parse::<u32>().ok());
    match format {
        Some(format) if format > FORMAT => format!("it has the newer format {format}; update twinlens"),
        Some(_) if start.contains("digest") => format!(
            "this is not the report on {} with these settings; give the same inputs and options as before, \
             with any new texts last, or a new file",
            terminal::name_of(text.id)
        ),
        _ => "`check --resume` did not write this; give a new file".into(),
    }
}
