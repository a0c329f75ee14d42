//! Rows of CSV under a header.

use csv_core::{ReadRecordResult, ReaderBuilder};
use twinlens_core::{ErrorCode, Result};

use crate::quotes::Quotes;
use crate::{
    Column, MAX_ROW_BYTES, MAX_TITLES, Place, Row, Sink, UNDECODABLE, no_header, not_text, too_long,
};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// A single column shows no delimiter, and its cells may hold any of them without quotes.
const NO_DELIMITER: u8 = 0x1f;
/// A single column's longer cell is a text, even if a column's name stands between its commas.
const MAX_NAMES_BYTES: usize = 100;

/// One row's cells, which the parser fills as the file arrives.
struct Buffer {
    parser: csv_core::Reader,
    bytes: Vec<u8>,
    n_bytes: usize,
    ends: Vec<usize>,
    n_cells: usize,
    quotes: Quotes,
}

impl Buffer {
    fn new(delimiter: u8) -> Self {
        let parser = ReaderBuilder::new().delimiter(delimiter).build();
        Self {
            parser,
            bytes: vec![0; 1 << 12],
            n_bytes: 0,
            ends: vec![0; 16],
            n_cells: 0,
            quotes: Quotes::new(delimiter),
        }
    }

    /// Takes from the input until it is used up, or the row is whole; and tells which.
    fn fill(&mut self, input: &mut &[u8]) -> bool {
        // To the parser an empty input is the end of the file.
        while !input.is_empty() {
            let (result, n_in, n_out, n_cells) = self.parser.read_record(
                input,
                &mut self.bytes[self.n_bytes..],
                &mut self.ends[self.n_cells..],
            );
            self.quotes.follow(&input[..n_in]);
            (*input, self.n_bytes, self.n_cells) =
                (&input[n_in..], self.n_bytes + n_out, self.n_cells + n_cells);
            match result {
                ReadRecordResult::OutputFull => self.bytes.resize(2 * self.bytes.len(), 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len(), 0),
                ReadRecordResult::Record => return true,
                ReadRecordResult::InputEmpty | ReadRecordResult::End => {}
            }
        }
        false
    }

    fn cell(&self, column: usize) -> &str {
        let start = column.checked_sub(1).map_or(0, |before| self.ends[before]);
        str::from_utf8(&self.bytes[start..self.ends[column]]).expect("decoded text is cut only at ASCII")
    }

    fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.n_cells).map(|column| self.cell(column))
    }
}

/// The start of a file up to the first line break outside quotes, or up to and with the first fault.
pub fn first_row(start: &str) -> Option<&str> {
    let mut is_quoted = false;
    let end = start.find(|c| {
        is_quoted ^= c == '"';
        c == UNDECODABLE || !is_quoted && matches!(c, '\r' | '\n')
    })?;
    Some(&start[..=end])
}

fn cells_of(row: &str, delimiter: u8) -> Vec<String> {
    let mut buffer = Buffer::new(delimiter);
    buffer.fill(&mut row.as_bytes());
    buffer.cells().map(String::from).collect()
}

/// A row of several cells is a header, even one without the text; or a cell beneath might pass for a name.
pub fn is_title(row: &str) -> bool {
    let n_filled = |delimiter| cells_of(row, delimiter).iter().filter(|cell| !cell.trim().is_empty()).count();
    DELIMITERS.into_iter().all(|delimiter| n_filled(delimiter) <= 1)
}

pub struct Cells<'a>(&'a Rows);

impl<'a> Cells<'a> {
    /// The cell of the reader's column with this index; empty if the file lacks that column.
    pub fn wanted(&self, index: usize) -> &'a str {
        self.0.columns[index].map_or("", |column| self.0.row.cell(column))
    }

    /// Each cell of a column that was not asked for, with the column's name.
    pub fn others(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let Rows { row, header, columns, .. } = self.0;
        let cells = header.iter().map(String::as_str).zip(row.cells()).enumerate();
        cells.filter(|&(column, _)| !columns.contains(&Some(column))).map(|(_, cell)| cell)
    }
}

pub struct Rows {
    row: Buffer,
    header: Vec<String>,
    /// Where the wanted columns are.
    columns: Vec<Option<usize>>,
    /// The line breaks within the cells so far.
    n_inner_breaks: usize,
    /// The number that a spreadsheet gives the last row.
    number: usize,
    /// The text's column and a count of rows, until enough have shown that a header of one name is not a title.
    doubted: Option<(Column, usize)>,
}

impl Rows {
    /// `None` if no delimiter gives the header a column for the text.
    pub fn under(header: &str, wanted: &[Column], place: Place) -> Result<Option<Box<Self>>> {
        let (n_inner_breaks, doubted) = (place.line - place.row, is_title(header).then_some(&wanted[0]));
        let with = |delimiter: u8| {
            let header = cells_of(header, delimiter);
            let delimiter = if header.len() == 1 { NO_DELIMITER } else { delimiter };
            let find = |column: &Column| {
                let ranks = header.iter().zip(0..).filter_map(|(name, at)| Some((column.rank_of(name)?, at)));
                ranks.min().map(|(_, at)| at)
            };
            let columns = wanted.iter().map(find).collect();
            let (row, doubted) = (Buffer::new(delimiter), doubted.map(|column| (column.clone(), 0)));
            Box::new(Self { row, header, columns, n_inner_breaks, number: 0, doubted })
        };
        let Some(mut rows) = DELIMITERS.into_iter().map(with).find(|rows| rows.columns[0].is_some()) else {
            return Ok(None);
        };
        let ranks: Vec<usize> = rows.header.iter().filter_map(|name| wanted[0].rank_of(name)).collect();
        if ranks.len() > 1 && ranks.iter().filter(|&&rank| rank == 0).count() != 1 {
            let names: Vec<&str> = ranks.iter().take(5).map(|&rank| wanted[0].names[rank].as_str()).collect();
            return Err(ErrorCode::InvalidArgument.error(format!(
                "several columns may hold the text (`{}`); name the right one, and rename any other of its name",
                names.join("`, `")
            )));
        }
        let mut places = wanted.iter().zip(&rows.columns);
        if let Some((column, _)) = places.find(|(column, at)| column.is_needed && at.is_none()) {
            return Err(no_header(column));
        }
        rows.row.parser.set_line(place.line as u64);
        Ok(Some(rows))
    }

    pub fn read(&mut self, text: &str, sink: &mut Sink) -> Result<()> {
        let mut input = text.as_bytes();
        while self.row.fill(&mut input) {
            // The header is a row too, and comes again where files were joined.
            let is_header = self.row.cells().map(|cell| cell.trim_start_matches('\u{feff}')).eq(&self.header);
            let has_ended_line = text.as_bytes()[..text.len() - input.len()].ends_with(b"\n");
            let n_breaks = self.n_breaks();
            let line = self.row.parser.line() as usize - n_breaks - usize::from(has_ended_line);
            self.number = (line - self.n_inner_breaks).max(self.number + 1);
            self.n_inner_breaks += n_breaks;
            if !is_header && self.row.cells().any(|cell| !cell.trim().is_empty()) {
                self.check_not_header()?;
                sink(Place { line, row: self.number }, self.finished())?;
            }
            (self.row.n_bytes, self.row.n_cells, self.row.quotes.is_stray) = (0, 0, false);
        }
        if self.row.n_bytes + self.row.n_cells > MAX_ROW_BYTES {
            Err(too_long(self.first_line()))
        } else {
            Ok(())
        }
    }

    /// Under a title such as "Essay", the writers' names would be read as their texts.
    fn check_not_header(&mut self) -> Result<()> {
        let Some((column, n_seen)) = self.doubted.take() else { return Ok(()) };
        let short = self.row.cells().filter(|cell| cell.len() <= MAX_NAMES_BYTES);
        let names: Vec<&str> = short.flat_map(|cell| cell.split(DELIMITERS.map(char::from))).collect();
        // Further down, a word after a comma and a space is part of a sentence.
        let may_name = |name: &str| n_seen == 0 || names.len() > 1 && !name.starts_with(' ');
        let names_text = names.iter().any(|name| may_name(name) && column.rank_of(name).is_some());
        // A table under a title is wider. A column of numbers before the texts may well have no name.
        let after = |at: usize| self.row.cells().take(self.header.len()).skip(at + 1);
        let is_wider = self.columns[0].is_some_and(|at| after(at).any(|cell| !cell.trim().is_empty()));
        if names_text || is_wider {
            let message = "two rows look like the header; if the first is a title, delete it, or else name every column";
            return Err(ErrorCode::UnreadableFile.error(message));
        }
        self.doubted = (n_seen < MAX_TITLES).then_some((column, n_seen + 1));
        Ok(())
    }

    /// After the last line break, a row can only be unfinished inside quotes.
    pub fn check_closed(&self) -> Result<()> {
        if self.row.n_bytes == 0 {
            return Ok(());
        }
        let line = self.first_line();
        Err(ErrorCode::UnreadableFile.error(format!(
            "a quote in the row at line {line} is never closed, so the rest is not read; inside quotes, write \" as \"\""
        )))
    }

    /// The parser's line, less the line breaks within the row.
    fn first_line(&self) -> usize {
        self.row.parser.line() as usize - self.n_breaks()
    }

    fn n_breaks(&self) -> usize {
        memchr::memchr_iter(b'\n', &self.row.bytes[..self.row.n_bytes]).count()
    }

    fn finished(&self) -> Result<Row<'_>> {
        let Self { row, header, columns, .. } = self;
        let lacks_cell = columns.iter().flatten().any(|&column| column >= row.n_cells);
        if row.quotes.is_stray && self.n_breaks() > 0 {
            return Err(ErrorCode::UnreadableFile.error(format!(
                "a quote that opens a cell runs over the next {} lines; close it, and inside quotes write \" as \"\"",
                self.n_breaks()
            )));
        }
        // Even an empty cell too many may mean that a delimiter has cut the text.
        if lacks_cell || row.n_cells > header.len() {
            return Err(ErrorCode::UnreadableFile.error(format!(
                "the row has {} cells and the header {}; put quotes around a text with the delimiter or a line \
                 break in it",
                row.n_cells,
                header.len()
            )));
        }
        if columns.iter().flatten().any(|&column| row.cell(column).contains(UNDECODABLE)) {
            return Err(not_text());
        }
        Ok(Row::Csv(Cells(self)))
    }
}
