//! Walks one file, and the members and rows within it.

use std::collections::VecDeque;

use serde::Deserialize;
use twinlens_core::{ErrorCode, Result};

use crate::Entry;
use crate::archive::Archive;
use crate::document::Whole;
use crate::file::{File, Progress};
use crate::kinds::{Kind, check_known, is_clutter, kind_of};
use crate::limits::{Allowance, MAX_ARCHIVE_DEPTH, MAX_MEMBERS};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Options {
    pub name: String,
    pub size: Option<u64>,
    /// The CSV column that holds the texts.
    pub column: Option<String>,
    /// The file was found in a folder. Clutter then gives no entry, and an unknown ending a message.
    pub is_found: bool,
    /// An earlier reading began so many members and died in the last. They are left out.
    pub skip_members: usize,
}

#[derive(Debug, PartialEq)]
pub enum Step {
    Entry(Entry),
    /// The next step starts on this member of a zip.
    Member(String),
    /// [`Reading::feed`] must be called.
    Hungry,
    Done,
}

enum Frame {
    File(File),
    Archive {
        name: String,
        archive: Archive,
        next: usize,
        has_begun: bool,
    },
    /// One of the archive beneath it, still packed.
    Member {
        name: String,
        index: usize,
    },
}

/// Runs [`crate::read_pdf`] within the limits that it asks for, which only the platform can set.
pub type PdfReader = fn(Vec<u8>, &mut Allowance) -> Result<String>;

pub struct Reading {
    options: Options,
    read_pdf: PdfReader,
    /// The innermost last.
    frames: Vec<Frame>,
    ready: VecDeque<Entry>,
    allowance: Allowance,
    n_listed: usize,
    n_begun: usize,
}

impl Reading {
    pub fn new(options: Options, read_pdf: PdfReader) -> Self {
        let Options { name, size, column, is_found, .. } = &options;
        let mut parts = name.rsplit(['/', '\\']);
        let is_clutter = parts.next().is_some_and(is_clutter) || parts.any(|folder| folder == "__MACOSX");
        let (mut frames, mut ready) = (Vec::new(), VecDeque::new());
        match check_known(name) {
            _ if *is_found && is_clutter => {}
            Err(error) if *is_found => ready.push_back(Entry::of_file(name.clone(), Err(error))),
            _ => frames.push(Frame::File(File::new(name.clone(), *size, column.as_deref()))),
        }
        Self { options, read_pdf, frames, ready, allowance: Allowance::new(), n_listed: 0, n_begun: 0 }
    }

    /// The file's next bytes, once they are asked for. None at all are its end.
    pub fn feed(&mut self, chunk: Vec<u8>) {
        if let [Frame::File(file)] = &mut self.frames[..] {
            self.allowance.earn(chunk.len());
            let is_last = chunk.is_empty();
            file.feed(chunk, is_last);
        }
    }

    /// A zip is fed whole before its first member is read. For any other file this is 1.
    pub fn share_unpacked(&self) -> f64 {
        match self.frames.first() {
            Some(Frame::Archive { archive, next, .. }) => *next as f64 / archive.len().max(1) as f64,
            _ => 1.0,
        }
    }

    pub fn step(&mut self) -> Step {
        loop {
            if (1..=self.options.skip_members).contains(&self.n_begun) {
                self.ready.clear();
            }
            if let Some(entry) = self.ready.pop_front() {
                return Step::Entry(entry);
            }
            let step = match self.frames.pop() {
                None => Some(Step::Done),
                Some(Frame::File(file)) => self.advance(file),
                Some(Frame::Archive { name, archive, next, has_begun }) => {
                    self.list(name, archive, next, has_begun)
                }
                Some(Frame::Member { name, index }) => {
                    match self.unpack(&name, index) {
                        Ok(file) => self.frames.push(Frame::File(file)),
                        Err(error) => self.ready.push_back(Entry::of_file(name, Err(error))),
                    }
                    None
                }
            };
            if let Some(step) = step {
                return step;
            }
        }
    }

    fn advance(&mut self, mut file: File) -> Option<Step> {
        let content = match file.advance(&mut self.allowance, &mut self.ready) {
            Ok(progress @ (Progress::Going | Progress::Hungry)) => {
                self.frames.push(Frame::File(file));
                return matches!(progress, Progress::Hungry).then_some(Step::Hungry);
            }
            Ok(Progress::Done(None)) => return None,
            Ok(Progress::Done(Some(Whole::Text(text)))) => Ok(text),
            Ok(Progress::Done(Some(Whole::Pdf(bytes)))) => (self.read_pdf)(bytes, &mut self.allowance),
            Ok(Progress::Done(Some(Whole::Archive(archive)))) => match self.admit(&archive, file.kind) {
                Ok(()) => {
                    self.frames.push(Frame::Archive { name: file.name, archive, next: 0, has_begun: false });
                    return None;
                }
                Err(error) => Err(error),
            },
            Err(error) => Err(error),
        };
        self.ready.push_back(Entry::of_file(file.name, content));
        None
    }

    fn admit(&mut self, archive: &Archive, kind: Kind) -> Result<()> {
        let too_large =
            |cause: String| Err(ErrorCode::FileTooLarge.error(format!("{cause}; unpack it first")));
        // After a restart only names tell which members to look into.
        if kind != Kind::Zip && !self.frames.is_empty() {
            return Err(ErrorCode::UnreadableFile.error("it is a zip; give it a name that ends in .zip"));
        }
        if archive.hides_members() {
            let message = "two of the zip's files or folders have the same name; unpack it, and keep both";
            return Err(ErrorCode::UnreadableFile.error(message));
        }
        if self.frames.len() >= MAX_ARCHIVE_DEPTH {
            return too_large(format!("zips are nested over {MAX_ARCHIVE_DEPTH} deep"));
        }
        if self.n_listed + archive.len() > MAX_MEMBERS {
            return too_large(format!("the zip holds over {MAX_MEMBERS} files"));
        }
        self.n_listed += archive.len();
        Ok(())
    }

    fn list(&mut self, name: String, archive: Archive, next: usize, has_begun: bool) -> Option<Step> {
        let is_file = |inner: &str| !inner.ends_with('/') && !inner.split('/').any(is_clutter);
        let mut members = (next..archive.len()).map(|index| (index, archive.name(index)));
        let Some((index, inner)) = members.find(|(_, inner)| is_file(inner)) else {
            if !has_begun {
                let error = ErrorCode::UnreadableFile.error("the zip holds no files; download it again");
                self.ready.push_back(Entry::of_file(name, Err(error)));
            }
            return None;
        };
        let member = format!("{name}/{inner}");
        self.frames.push(Frame::Archive { name, archive, next: index + 1, has_begun: true });
        self.n_begun += 1;
        let is_new = self.n_begun > self.options.skip_members;
        // A zip that was begun may still hold members that were not.
        if is_new || self.n_begun < self.options.skip_members && kind_of(&member).0 == Kind::Zip {
            self.frames.push(Frame::Member { name: member.clone(), index });
        }
        is_new.then_some(Step::Member(member))
    }

    fn unpack(&mut self, name: &str, index: usize) -> Result<File> {
        let Some(Frame::Archive { archive, .. }) = self.frames.last_mut() else {
            unreachable!("a member lies on its archive")
        };
        check_known(name)?;
        let bytes = archive.unpack(index, &mut self.allowance)?;
        let mut file = File::new(name.into(), Some(bytes.len() as u64), self.options.column.as_deref());
        file.feed(bytes, true);
        Ok(file)
    }
}
