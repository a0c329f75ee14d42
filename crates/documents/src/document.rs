//! A file that is read whole. Its first bytes count for more than its name.

use memchr::memmem;
use twinlens_core::options::check_length;
use twinlens_core::{ErrorCode, Result};

use crate::archive::Archive;
use crate::kinds::{Kind, OLD_WORD, RTF};
use crate::limits::{Allowance, MAX_ARCHIVE_BYTES, MAX_DOCUMENT_BYTES, check_size};
use crate::plain::MAX_PLAIN_BYTES;
use crate::{html, office, plain};

/// So many bytes tell what a file is.
pub const START_BYTES: usize = 1024;

pub enum Whole {
    Text(String),
    Pdf(Vec<u8>),
    Archive(Archive),
}

enum Format {
    Pdf,
    Zip,
    /// Microsoft's container, of the old .doc and of a DOCX with a password.
    Compound,
    Rtf,
    Other,
}

fn format_of(bytes: &[u8], kind: Kind) -> Format {
    let start = &bytes[..bytes.len().min(START_BYTES)];
    match start {
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Format::Zip,
        [0xd0, 0xcf, 0x11, 0xe0, ..] => Format::Compound,
        _ if start.starts_with(br"{\rtf") => Format::Rtf,
        _ if start.starts_with(b"%PDF-") => Format::Pdf,
        _ if kind == Kind::Document && memmem::find(start, b"%PDF-").is_some() => Format::Pdf,
        _ => Format::Other,
    }
}

/// Refuses a file of this size that starts so.
pub fn check_fits(start: &[u8], kind: Kind, n_bytes: u64) -> Result<()> {
    match (format_of(start, kind), kind) {
        (Format::Zip, Kind::Zip | Kind::Unknown) => check_size(n_bytes, MAX_ARCHIVE_BYTES),
        (Format::Other, Kind::Plain | Kind::Unknown) if n_bytes > MAX_PLAIN_BYTES as u64 => {
            check_length(MAX_PLAIN_BYTES)
        }
        _ => check_size(n_bytes, MAX_DOCUMENT_BYTES),
    }
}

pub fn read(bytes: Vec<u8>, kind: Kind, allowance: &mut Allowance) -> Result<Whole> {
    let text = match (format_of(&bytes, kind), kind) {
        (Format::Pdf, _) => return Ok(Whole::Pdf(bytes)),
        (Format::Zip, _) => {
            let mut archive = Archive::new(bytes)?;
            match office::read(&mut archive, allowance) {
                Some(text) => text,
                None => return Ok(Whole::Archive(archive)),
            }
        }
        (Format::Compound, _) => {
            let stream: Vec<u8> = "EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes).collect();
            Err(memmem::find(&bytes, &stream)
                .map_or(ErrorCode::UnsupportedFile.error(OLD_WORD), |_| locked()))
        }
        (Format::Rtf, _) => Err(ErrorCode::UnsupportedFile.error(RTF)),
        (Format::Other, Kind::Html) => html::read(&bytes),
        (Format::Other, Kind::Document | Kind::Zip) if bytes.is_empty() => {
            Err(ErrorCode::UnreadableFile.error("the file is empty; download or save it again"))
        }
        (Format::Other, Kind::Document | Kind::Zip) => Err(ErrorCode::UnreadableFile.error(
            "it is not what the ending of its name says; download it again, or give it its right ending",
        )),
        (Format::Other, _) => plain::read(&bytes),
    };
    text.map(Whole::Text)
}

pub fn locked() -> twinlens_core::Error {
    ErrorCode::LockedFile.error("it is locked with a password; open it and save a copy without one")
}
