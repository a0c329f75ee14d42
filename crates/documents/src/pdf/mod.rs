//! PDF: glyphs, then lines, less what stands in the margins, then paragraphs.
//!
//! Lines are taken in the order in which they are drawn, which for word processors, browsers and TeX is the
//! order of reading, in columns too.

mod content;
mod hyphens;
mod lines;
mod margins;
mod paragraphs;
mod streams;

use hayro_font::hayro_syntax::{LoadPdfError, Pdf};
use memchr::memmem;
use twinlens_core::options::check_length;
use twinlens_core::{ErrorCode, Result};

use self::content::Interpreter;
use self::lines::{Page, UNKNOWN};
use crate::archive::damaged;
use crate::blocks::Blocks;
use crate::document::locked;
use crate::limits::Allowance;

/// Call it in a process or worker that may die, with memory capped at [`Allowance::pdf_memory`] and a deadline.
/// The parser unpacks a file's tables of objects and lists its pages without any limit, and offers no hook for one.
pub fn read(bytes: Vec<u8>, allowance: &mut Allowance) -> Result<String> {
    let mut pages = pages_of(bytes, allowance)?;
    check_legible(&pages)?;
    margins::clear(&mut pages);
    let mut paragraphs = paragraphs::of(pages);
    hyphens::join_lines(&mut paragraphs);
    let mut blocks = Blocks::default();
    for (style, text) in paragraphs {
        blocks.push(&text)?;
        blocks.end(style);
    }
    blocks.finish()
}

fn pages_of(bytes: Vec<u8>, allowance: &mut Allowance) -> Result<Vec<Page>> {
    // The parser would make do with the first pages of a download that was cut short.
    let end = memmem::rfind(&bytes, b"%%EOF").ok_or_else(damaged)?;
    if memmem::find(&bytes[end..], b" obj").is_some() {
        return Err(damaged());
    }
    let pdf = Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(_) => locked(),
        LoadPdfError::Invalid => damaged(),
    })?;
    let (mut interpreter, mut n_bytes) = (Interpreter::new(allowance), 0);
    let read = |page| {
        let page = interpreter.read(page)?;
        n_bytes += page.n_bytes();
        check_length(n_bytes).map(|()| page)
    };
    pdf.pages().iter().map(read).collect()
}

/// Refuses what would be read as a fraction of itself, or as something else.
fn check_legible(pages: &[Page]) -> Result<()> {
    // A scanner's stamp or a page number is no text.
    let n_scanned = pages.iter().filter(|page| page.picture_share > 0.5 && page.n_bytes() < 100).count();
    if 2 * n_scanned > pages.len() {
        return Err(ErrorCode::ScannedFile.error(format!(
            "{n_scanned} of its {} pages are pictures, as in a scan; ask for the typed document, or run it through \
             text recognition (OCR)",
            pages.len()
        )));
    }
    let (mut n_all, mut n_unknown, mut n_in_words, mut n_right_to_left) = (0, 0, 0, 0);
    for line in pages.iter().flat_map(|page| &page.lines) {
        let chars: Vec<char> = line.text.chars().collect();
        let is_in_word = |c: &&[char]| c[1] == UNKNOWN && c[0].is_lowercase() && c[2].is_lowercase();
        n_all += chars.len();
        n_unknown += chars.iter().filter(|&&c| c == UNKNOWN).count();
        n_in_words += chars.windows(3).filter(is_in_word).count();
        n_right_to_left +=
            chars.iter().filter(|c| matches!(c, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fefc}')).count();
    }
    if 10 * n_unknown > n_all || n_in_words > 2 && 1000 * n_in_words > n_all {
        return Err(ErrorCode::UnreadableFile
            .error("its fonts do not say which letters they draw; ask for it as DOCX or plain text"));
    }
    if 3 * n_right_to_left > n_all {
        return Err(ErrorCode::UnsupportedFile.error(
            "a PDF does not keep the order of right-to-left writing; ask for it as DOCX or plain text",
        ));
    }
    Ok(())
}
