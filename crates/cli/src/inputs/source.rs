//! Feeds one file, or stdin, to the reader of documents.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result};
use flate2::read::MultiGzDecoder;
use twinlens_core::ErrorCode;
use twinlens_documents::{Entry, Options, Reading, Step};

use super::folders::{Found, ends_in};
use super::pdf;
use crate::terminal;

const CHUNK_BYTES: usize = 1 << 16;

fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    Ok(if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}

/// Takes off any compression.
pub fn open_bytes(path: &Path) -> Result<Box<dyn Read>> {
    let bytes = open(path).with_context(|| path.display().to_string())?;
    Ok(if ends_in(path, &[".gz"]) { Box::new(MultiGzDecoder::new(bytes)) } else { bytes })
}

/// `None` for stdin, a pipe, and what is not there.
pub fn size_of(path: &Path) -> Option<u64> {
    path.metadata().ok().filter(|about| about.is_file() && path != Path::new("-")).map(|about| about.len())
}

/// Gives each entry with how many of the file's bytes are done.
pub struct Source {
    name: String,
    /// `None` once it has ended.
    bytes: Option<twinlens_core::Result<Box<dyn Read>>>,
    reading: Reading,
    n_read: u64,
    /// Neither the file nor a column was asked for by name.
    is_by_chance: bool,
}

fn unreadable(cause: io::Error) -> twinlens_core::Error {
    ErrorCode::UnreadableFile.error(cause.to_string())
}

impl Source {
    pub fn new(Found { path, is_in_folder, fault }: Found, column: Option<String>) -> Self {
        let name = path.display().to_string();
        let bytes = fault.map_or_else(|| open(&path).map_err(unreadable), Err);
        let is_by_chance = is_in_folder && column.is_none();
        let options = Options {
            name: name.clone(),
            size: size_of(&path),
            column,
            is_found: is_in_folder,
            skip_members: 0,
        };
        let reading = Reading::new(options, pdf::read_apart);
        Self { name, bytes: Some(bytes), reading, n_read: 0, is_by_chance }
    }

    fn read_on(&mut self, bytes: &mut dyn Read) -> twinlens_core::Result<Option<Entry>> {
        loop {
            match self.reading.step() {
                Step::Entry(entry) => return Ok(Some(entry)),
                Step::Member(_) => {}
                Step::Hungry => {
                    let mut chunk = vec![0; CHUNK_BYTES];
                    let n_bytes = bytes.read(&mut chunk).map_err(unreadable)?;
                    chunk.truncate(n_bytes);
                    self.n_read += n_bytes as u64;
                    self.reading.feed(chunk);
                }
                Step::Done => return Ok(None),
            }
        }
    }
}

impl Iterator for Source {
    type Item = (Entry, u64);

    fn next(&mut self) -> Option<Self::Item> {
        let outcome = self
            .bytes
            .take()?
            .and_then(|mut bytes| Ok(self.read_on(&mut bytes)?.map(|entry| (entry, bytes))));
        let entry = match outcome {
            Ok(Some((entry, bytes))) => {
                self.bytes = Some(Ok(bytes));
                entry
            }
            Ok(None) => return None,
            Err(error) => Entry { name: self.name.clone(), is_row: false, content: Err(error) },
        };
        // A table in a folder need not be one of texts: it may be the grades.
        if let Err(error) = &entry.content
            && error.code == ErrorCode::InvalidArgument
            && self.is_by_chance
            && entry.name == self.name
        {
            terminal::note(&format!("passing over {}: {error}", self.name));
            return None;
        }
        Some((entry, (self.n_read as f64 * self.reading.share_unpacked()) as u64))
    }
}
