//! The texts in files: plain text, HTML, DOCX, ODT, PDF, JSONL, CSV, and zips of them.
//!
//! It does no I/O: the caller feeds a [`Reading`] the bytes of one file. No message quotes a file.

mod archive;
mod blocks;
mod document;
mod file;
mod html;
mod kinds;
mod limits;
mod office;
mod pdf;
mod plain;
mod reading;
mod rows;

use twinlens_core::Result;

pub use crate::kinds::{is_clutter, is_document};
pub use crate::limits::Allowance;
pub use crate::pdf::read as read_pdf;
pub use crate::plain::{MAX_PLAIN_BYTES, decode};
pub use crate::reading::{Options, PdfReader, Reading, Step};
pub use crate::rows::{Text, parse_row};

/// A text, or why there is none.
#[derive(Debug, PartialEq)]
pub struct Entry {
    /// `essay.docx`, `class.zip/late/essay.pdf` or `answers.csv:12`.
    pub name: String,
    /// Whether it is a row of JSONL or CSV, and not a whole file.
    pub is_row: bool,
    /// A file's text, or a row as a JSON object for [`parse_row`].
    pub content: Result<String>,
}

impl Entry {
    fn of_file(name: String, content: Result<String>) -> Self {
        Self { name, is_row: false, content }
    }

    /// With its name.
    pub fn into_text(self) -> (String, Result<Text>) {
        let text = self.content.and_then(|content| match self.is_row {
            true => Text::of_row(&content),
            false => Ok(Text { id: None, text: content }),
        });
        (self.name, text)
    }
}

/// For lists that are written as one string, with spaces.
fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|known| known == word)
}
