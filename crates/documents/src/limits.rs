//! The stated limits. That of a text is `twinlens_core::options::MAX_TEXT_BYTES`.

use serde::{Deserialize, Serialize};
use twinlens_core::{Error, ErrorCode, Result};

/// For a document, and for anything that is unpacked whole: a zip's member or a PDF's stream.
pub const MAX_DOCUMENT_BYTES: u64 = 256_000_000;
pub const MAX_ARCHIVE_BYTES: u64 = 1_000_000_000;
/// In a zip and the zips within it.
pub const MAX_MEMBERS: usize = 50_000;
pub const MAX_ARCHIVE_DEPTH: usize = 3;
/// Of elements in HTML and XML, and of saved states in PDF.
pub const MAX_NESTING: usize = 512;
/// Text shrinks some 4 times and a word processor's XML some 20; a bomb shrinks 1,000 times at each level.
const MAX_EXPANSION: u64 = 100;

pub fn check_size(n_bytes: u64, limit: u64) -> Result<()> {
    if n_bytes <= limit {
        return Ok(());
    }
    let limit = limit / 1_000_000;
    Err(ErrorCode::FileTooLarge
        .error(format!("it is over the limit of {limit} MB; split it, or save it without its pictures")))
}

pub fn check_nesting(depth: usize) -> Result<()> {
    if depth <= MAX_NESTING {
        return Ok(());
    }
    Err(ErrorCode::FileTooLarge
        .error(format!("its parts are nested over {MAX_NESTING} deep; save it as plain text")))
}

/// How much more one file may unpack to, at all levels together. It keeps the time in step with the size.
#[derive(Serialize, Deserialize)]
pub struct Allowance(u64);

impl Allowance {
    pub(crate) fn new() -> Self {
        Self(MAX_DOCUMENT_BYTES)
    }

    pub(crate) fn earn(&mut self, n_bytes_read: usize) {
        self.0 = self.0.saturating_add(MAX_EXPANSION * n_bytes_read as u64);
    }

    /// The most that one thing may unpack to.
    pub(crate) fn most(&self) -> u64 {
        self.0.min(MAX_DOCUMENT_BYTES)
    }

    /// The bytes that reading a PDF may take beside the file: its largest stream, and a copy.
    pub fn pdf_memory(&self) -> usize {
        2 * self.most() as usize
    }

    /// For a PDF that was stopped at a limit, so that a zip of many such ends as quickly as one of bombs.
    pub fn forfeit(&mut self) {
        self.0 -= self.most();
    }

    pub(crate) fn check(&self, n_bytes: u64) -> Result<()> {
        if n_bytes <= self.most() { Ok(()) } else { Err(expands()) }
    }

    /// Work that was done counts, even if it ends in a refusal.
    pub(crate) fn spend(&mut self, n_bytes: u64) -> Result<()> {
        let outcome = self.check(n_bytes);
        self.0 = self.0.saturating_sub(n_bytes);
        outcome
    }
}

fn expands() -> Error {
    let limit = MAX_DOCUMENT_BYTES / 1_000_000;
    ErrorCode::FileTooLarge.error(format!(
        "it unpacks to over {limit} MB at once, or to over {MAX_EXPANSION} times the file's size; if you trust \
         it, unpack it or save it as plain text"
    ))
}
