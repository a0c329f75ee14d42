//! Zips: those that hold files, and those that are a DOCX or ODT. Nothing is written to disk.

use std::io::{Cursor, Read};

use twinlens_core::{Error, ErrorCode, Result};
use zip::ZipArchive;
use zip::result::ZipError;

use crate::limits::Allowance;

pub struct Archive(ZipArchive<Cursor<Vec<u8>>>);

pub fn damaged() -> Error {
    ErrorCode::UnreadableFile.error("it is damaged or cut short; download or save it again")
}

fn refusal(error: ZipError) -> Error {
    match error {
        ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => {
            ErrorCode::LockedFile.error("the zip needs a password; unpack it first")
        }
        ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_) => {
            ErrorCode::UnsupportedFile.error("the zip is packed in an unusual way; unpack it first")
        }
        _ => damaged(),
    }
}

impl Archive {
    pub fn new(bytes: Vec<u8>) -> Result<Self> {
        ZipArchive::new(Cursor::new(bytes)).map(Self).map_err(refusal)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Of several with one name, only the last is listed.
    pub fn hides_members(&self) -> bool {
        self.0.has_duplicate_names()
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.0.index_for_name(name)
    }

    /// macOS writes UTF-8 without saying so, and Windows has written backslashes.
    pub fn name(&self, index: usize) -> String {
        let Ok(entry) = self.0.by_index_data(index) else { return index.to_string() };
        let raw = entry.name_raw();
        let name = match str::from_utf8(raw) {
            Ok(name) => name.into(),
            Err(_) => entry.name().unwrap_or_else(|_| String::from_utf8_lossy(raw)),
        };
        name.replace('\\', "/")
    }

    pub fn unpack(&mut self, index: usize, allowance: &mut Allowance) -> Result<Vec<u8>> {
        let member = self.0.by_index(index).map_err(refusal)?;
        let size = member.size();
        if allowance.most() == 0 {
            let message =
                "earlier files have used up what its zip may unpack to; unpack the zip, and give the folder";
            return Err(ErrorCode::FileTooLarge.error(message));
        }
        allowance.check(size)?;
        // The size that a member states may be a lie.
        let mut bytes = Vec::new();
        let outcome = member.take(size + 1).read_to_end(&mut bytes);
        allowance.spend(bytes.len() as u64)?;
        if outcome.is_ok_and(|n_bytes| n_bytes as u64 == size) { Ok(bytes) } else { Err(damaged()) }
    }
}
