//! Texts from files, folders and stdin. A bad input is reported, and does not stop the rest.

pub mod folders;
pub mod pdf;
mod source;

use std::cell::Cell;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde_json::Value;
use twinlens_core::options::check_length;
pub use twinlens_documents::Text;
use twinlens_documents::{Entry, MAX_PLAIN_BYTES, decode, is_document, parse_row};

use self::folders::{Kinds, ends_in, files_in, list};
pub use self::source::open_bytes;
use self::source::{Source, size_of};
use crate::terminal;

/// Texts go to the models in groups of about this size, so that short ones fill whole batches.
pub const GROUP_BYTES: usize = 60_000;
const LINES: Kinds =
    Kinds { takes: |name| ends_in(name, &[".jsonl", ".jsonl.gz", ".ndjson"]), names: ".jsonl" };
const DOCUMENTS: Kinds = Kinds {
    takes: |name| is_document(&name.to_string_lossy()),
    names: ".txt, .md, .html, .docx, .odt, .pdf, .jsonl, .csv or .zip",
};

/// What a row of JSONL or CSV holds.
pub trait Record: DeserializeOwned + 'static {
    /// The fields, for the message about a row that lacks them.
    const SHAPE: &str;
    /// Whether more than a folder's JSONL files are read.
    const PLAIN_FILES: bool = true;

    fn text(&self) -> &str;

    fn id(&mut self) -> &mut Option<Value>;

    /// The record of a file that is one text.
    fn of_plain(text: String) -> Result<Self>;
}

impl Record for Text {
    const SHAPE: &str = Text::SHAPE;

    fn text(&self) -> &str {
        &self.text
    }

    fn id(&mut self) -> &mut Option<Value> {
        &mut self.id
    }

    fn of_plain(text: String) -> Result<Self> {
        Ok(Self { id: None, text })
    }
}

/// A text, or why there is none.
pub struct Item {
    pub name: String,
    /// The row's own, or else the name.
    pub id: Value,
    /// Whether it is a row of JSONL or CSV, and not a whole file.
    pub is_row: bool,
    pub text: twinlens_core::Result<String>,
    /// How far the inputs have been read, out of [`Inputs::total_bytes`].
    pub bytes_done: u64,
}

impl Item {
    /// The CSV file of which it is a row.
    pub fn table(&self) -> Option<&Path> {
        let file = Path::new(self.name.rsplit_once(':')?.0);
        (self.is_row && ends_in(file, &[".csv", ".csv.gz", ".tsv", ".tsv.gz"])).then_some(file)
    }
}

#[derive(clap::Args)]
pub struct Inputs {
    /// Text, Markdown, HTML, DOCX, ODT, PDF, JSONL or CSV files, zips or folders of those, or - for stdin
    #[arg(value_name = "PATH", default_value = "-")]
    pub paths: Vec<PathBuf>,
    /// The CSV column that holds the texts [default: text, essay, response, answer or abstract]
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    #[arg(skip)]
    n_failed: Cell<usize>,
}

impl Inputs {
    /// Every record that can be read, each with an id. The others are complained about.
    pub fn records<R: Record>(&self) -> impl Iterator<Item = R> {
        self.entries(if R::PLAIN_FILES { &DOCUMENTS } else { &LINES }).filter_map(|(entry, _)| {
            let name = entry.name.clone();
            let record = record_of(entry).context(name).inspect_err(terminal::complain);
            self.count(record).ok()
        })
    }

    /// Failures are counted, and left for the caller to show.
    pub fn items(&self) -> impl Iterator<Item = Item> {
        self.entries(&DOCUMENTS).map(|(entry, bytes_done)| {
            let is_row = entry.is_row;
            let (name, text) = entry.into_text();
            let id =
                text.as_ref().ok().and_then(|text| text.id.clone()).unwrap_or_else(|| name.clone().into());
            Item { name, id, is_row, text: self.count(text).map(|text| text.text), bytes_done }
        })
    }

    /// On disk. `None` with stdin or a pipe.
    pub fn total_bytes(&self) -> Option<u64> {
        let files = self.paths.iter().flat_map(|path| list(path, &DOCUMENTS).0);
        let size =
            |path: PathBuf| if path.exists() || path == Path::new("-") { size_of(&path) } else { Some(0) };
        files.map(|file| size(file.path)).sum()
    }

    /// For people. Each form numbers its responses from 1, so a table's id stands alone only if the table does.
    pub fn name_of(&self, item: &Item) -> String {
        let id = terminal::raw_name_of(&item.id);
        let needs_place = id != item.name && item.table().is_some_and(|table| self.paths != [table]);
        if needs_place { format!("{} ({id})", item.name) } else { id }
    }

    /// The words that would name these inputs again.
    pub fn arguments(&self) -> Vec<String> {
        let paths = self.paths.iter().map(|path| path.display().to_string());
        paths.chain(self.column.iter().flat_map(|column| ["--column".into(), column.clone()])).collect()
    }

    /// Fails if any input so far has.
    pub fn finish(&self) -> Result<()> {
        all_read(self.n_failed.get())
    }

    fn entries(&self, kinds: &'static Kinds) -> impl Iterator<Item = (Entry, u64)> {
        let mut n_before = 0;
        self.paths.iter().flat_map(|path| files_in(path, kinds)).flat_map(move |found| {
            let start = n_before;
            n_before += size_of(&found.path).unwrap_or(0);
            Source::new(found, self.column.clone()).map(move |(entry, n_done)| (entry, start + n_done))
        })
    }

    fn count<T, E>(&self, outcome: Result<T, E>) -> Result<T, E> {
        outcome.inspect_err(|_| self.n_failed.set(self.n_failed.get() + 1))
    }
}

fn record_of<R: Record>(Entry { name, is_row, content }: Entry) -> Result<R> {
    let mut record: R = if is_row { parse_row(&content?, R::SHAPE)? } else { R::of_plain(content?)? };
    check_length(record.text().len())?;
    record.id().get_or_insert(name.into());
    Ok(record)
}

pub fn all_read(n_failed: usize) -> Result<()> {
    match n_failed {
        0 => Ok(()),
        1 => bail!("1 input could not be read"),
        n => bail!("{n} inputs could not be read"),
    }
}

pub fn in_groups<R: Record>(records: impl Iterator<Item = R>) -> impl Iterator<Item = Vec<R>> {
    let mut records = records.fuse();
    std::iter::from_fn(move || {
        let (mut group, mut n_bytes) = (Vec::new(), 0);
        while n_bytes < GROUP_BYTES
            && let Some(record) = records.next()
        {
            n_bytes += record.text().len() + 1;
            group.push(record);
        }
        (!group.is_empty()).then_some(group)
    })
}

/// A plain file that an option names, such as a calibration.
pub fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let read = open_bytes(path)?.take(MAX_PLAIN_BYTES as u64 + 1).read_to_end(&mut bytes);
    read.map_err(anyhow::Error::from)
        .and_then(|_| Ok(decode(&bytes)?))
        .with_context(|| path.display().to_string())
}
