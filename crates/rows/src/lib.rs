//! Rows from a JSONL or CSV file that arrives in chunks, in constant memory. No message quotes the file.

mod csv;
mod jsonl;
mod quotes;

use encoding_rs::{Decoder, DecoderResult, UTF_8};
use twinlens_core::options::MAX_TEXT_BYTES;
use twinlens_core::{Error, ErrorCode, Result};

pub use crate::csv::Cells;

/// JSON may spell one byte as six.
const MAX_ROW_BYTES: usize = 7 * MAX_TEXT_BYTES;
/// A large chunk is decoded in pieces of this size.
const PIECE_BYTES: usize = 1 << 16;
/// So many lines, such as a title or Excel's `sep=;`, may stand above a header.
const MAX_TITLES: usize = 10;
const MAX_HEADER_BYTES: usize = 1 << 20;
/// Stands for bytes that cannot be decoded, so that they spoil their own row and no other.
const UNDECODABLE: char = '\0';

pub enum Row<'a> {
    /// A line that is not blank. It has not been parsed.
    Json(&'a str),
    Csv(Cells<'a>),
}

/// Where a row starts, counted from 1.
#[derive(Clone, Copy)]
pub struct Place {
    pub line: usize,
    /// As a spreadsheet counts, for which a line break within a cell is none.
    pub row: usize,
}

/// Takes each row, or why it cannot be read.
pub type Sink<'a> = dyn FnMut(Place, Result<Row>) -> Result<()> + 'a;

/// A column that is wanted.
#[derive(Clone)]
pub struct Column {
    /// What it holds, for messages.
    pub what: &'static str,
    /// The preferred one first.
    pub names: Vec<String>,
    pub is_needed: bool,
}

impl Column {
    /// A name that is given takes the place of the usual ones, and must be there.
    pub fn new(what: &'static str, given: Option<&str>, usual: &[&str]) -> Self {
        let names = match given {
            Some(name) => vec![name.trim().into()],
            None => usual.iter().map(|&name| name.into()).collect(),
        };
        Self { what, names, is_needed: given.is_some() }
    }

    pub fn needed(self) -> Self {
        Self { is_needed: true, ..self }
    }

    pub fn rank_of(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|wanted| wanted.eq_ignore_ascii_case(name.trim()))
    }

    /// `noun` is "column" or "field".
    pub fn missing(&self, noun: &str) -> String {
        let (names, what) = (self.names.join("` or `"), self.what);
        format!("there is no {noun} `{names}`; name the one that holds the {what}")
    }
}

fn not_text() -> Error {
    ErrorCode::UnreadableFile.error(
        "it is not UTF-8, nor UTF-16 with a byte order mark; save it in UTF-8 (in Excel, as \"CSV UTF-8\")",
    )
}

fn too_long(line: usize) -> Error {
    ErrorCode::TextTooLong.error(format!(
        "the record at line {line} is over {} MB; give each document a line of its own, and close every quote",
        MAX_ROW_BYTES / 1_000_000
    ))
}

fn no_header(column: &Column) -> Error {
    let missing = column.missing("column");
    ErrorCode::InvalidArgument.error(format!("{missing}. A CSV file must start with its header"))
}

enum Format {
    /// What has come so far, until a line tells.
    Unknown(String),
    Jsonl(jsonl::Lines),
    Csv(Box<csv::Rows>),
}

pub struct Reader {
    columns: Vec<Column>,
    decoder: Decoder,
    format: Format,
    /// Where an unknown format has arrived.
    place: Place,
    n_titles: usize,
}

impl Reader {
    /// For JSONL if the file starts with `{`, and else for CSV. The first column is that of the text.
    pub fn new(columns: Vec<Column>) -> Self {
        let format = Format::Unknown(String::new());
        Self { columns, decoder: UTF_8.new_decoder(), format, place: Place { line: 1, row: 1 }, n_titles: 0 }
    }

    pub fn of_jsonl() -> Self {
        Self { format: Format::Jsonl(jsonl::Lines::new(1)), ..Self::new(Vec::new()) }
    }

    /// An error ends the file. It is `InvalidArgument` if the file is not laid out as a table of texts.
    pub fn read(&mut self, mut bytes: &[u8], is_last: bool, sink: &mut Sink) -> Result<()> {
        let mut text = String::with_capacity(PIECE_BYTES.min(2 * bytes.len() + 16));
        loop {
            text.clear();
            let (result, n_read) =
                self.decoder.decode_to_string_without_replacement(bytes, &mut text, is_last);
            bytes = &bytes[n_read..];
            if let DecoderResult::Malformed(..) = result {
                text.push(UNDECODABLE);
            }
            self.parse(&text, sink)?;
            if result == DecoderResult::InputEmpty {
                break;
            }
        }
        if !is_last {
            return Ok(());
        }
        self.parse("\n", sink)?;
        match &self.format {
            Format::Csv(rows) => rows.check_closed(),
            Format::Unknown(start) if self.n_titles > 0 || !start.is_empty() => {
                Err(no_header(&self.columns[0]))
            }
            _ => Ok(()),
        }
    }

    fn parse(&mut self, mut text: &str, sink: &mut Sink) -> Result<()> {
        let start = match &mut self.format {
            Format::Jsonl(lines) => return lines.read(text, sink),
            Format::Csv(rows) => return rows.read(text, sink),
            Format::Unknown(start) => start,
        };
        if start.is_empty() {
            let rest = text.trim_start_matches(['\u{feff}', ' ', '\r', '\n']);
            let n_blank = text[..text.len() - rest.len()].matches('\n').count();
            self.place = Place { line: self.place.line + n_blank, row: self.place.row + n_blank };
            text = rest;
        }
        start.push_str(text);
        let n_titles = self.n_titles;
        let mut rest = 0;
        let format = match start.as_bytes() {
            [b'{', next, ..] if *next != 0 && n_titles == 0 => {
                Format::Jsonl(jsonl::Lines::new(self.place.line))
            }
            [b'[', b'{' | b' ' | b'\r' | b'\n', ..] if n_titles == 0 => {
                let message =
                    "it looks like one JSON array; give one object on each line, as `jq -c '.[]'` does";
                return Err(ErrorCode::InvalidArgument.error(message));
            }
            _ if start.len() > MAX_ROW_BYTES => return Err(too_long(self.place.line)),
            _ if !text.contains(['\r', '\n', UNDECODABLE]) => return Ok(()),
            _ => match csv::first_row(start) {
                Some(row) if row.contains(UNDECODABLE) => return Err(not_text()),
                Some(row) => match csv::Rows::under(row, &self.columns, self.place)? {
                    Some(rows) => Format::Csv(rows),
                    None if n_titles == MAX_TITLES || !csv::is_title(row) => {
                        return Err(no_header(&self.columns[0]));
                    }
                    None => {
                        (rest, self.n_titles) = (row.len(), n_titles + 1);
                        self.place.line += row.matches('\n').count();
                        self.place.row += usize::from(row.ends_with('\n'));
                        Format::Unknown(String::new())
                    }
                },
                None if start.len() > MAX_HEADER_BYTES => return Err(no_header(&self.columns[0])),
                None => return Ok(()),
            },
        };
        let start = std::mem::take(start);
        self.format = format;
        self.parse(&start[rest..], sink)
    }
}
