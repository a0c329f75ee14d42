//! Finds the lines that are not the author's prose.
//!
//! This goes by lines and not by CommonMark's blocks, because most input is not Markdown: there an
//! indented paragraph would be code, and a row of tildes or one quoted line would swallow the rest.

use super::code::mark_code;
use super::references::mark_references;
use super::words::{bare, ends_clause, is_address, is_number, is_plain, reads_as_prose};
use crate::report::SkipReason;

pub struct Line<'a> {
    /// Trimmed.
    pub text: &'a str,
    pub skip: Option<SkipReason>,
    pub is_indented: bool,
    pub is_prose: bool,
}

pub fn lines(text: &str) -> Vec<Line<'_>> {
    let mut lines: Vec<Line> = Vec::new();
    for line in text.split('\n') {
        let text = line.trim_ascii();
        if !text.is_empty() || lines.last().is_some_and(|last| !last.text.is_empty()) {
            let is_indented = line.starts_with([' ', '\t']);
            lines.push(Line { text, skip: None, is_indented, is_prose: reads_as_prose(text) });
        }
    }
    mark_code(&mut lines);
    mark_quotations(&mut lines);
    mark_references(&mut lines);
    mark_runs(&mut lines, SkipReason::Table, 2, is_ruled_row);
    mark_runs(&mut lines, SkipReason::Table, 3, is_data_row);
    mark_runs(&mut lines, SkipReason::Links, 3, is_link);
    mark_runs(&mut lines, SkipReason::Links, 2, |line| {
        line.text.starts_with("http") && !line.text.contains(' ')
    });
    lines
}

pub fn mark(lines: &mut [Line], reason: SkipReason) {
    for line in lines {
        line.skip.get_or_insert(reason);
    }
}

fn mark_quotations(lines: &mut [Line]) {
    // With no words of the author's beside it, the quotation is what the reader asks about.
    if lines.iter().all(|line| line.text.is_empty() || line.text.starts_with('>')) {
        lines.iter_mut().for_each(|line| line.text = line.text.trim_start_matches(['>', ' ']));
        return;
    }
    let (mut before, mut in_quotation) = ("", false);
    for line in lines {
        let mid_sentence = before.len() >= 30 && !ends_clause(before);
        in_quotation = match line.text.strip_prefix('>') {
            // A wrapped line may begin with "> 5".
            Some(rest) => {
                let is_operand = bare(rest).starts_with(|c: char| !c.is_uppercase());
                in_quotation || !(mid_sentence && is_operand)
            }
            None => in_quotation && mid_sentence && !line.text.is_empty() && before.len() <= 120,
        };
        if in_quotation {
            line.skip.get_or_insert(SkipReason::Quotation);
        }
        before = line.text;
    }
}

/// Marks each run of at least `n_least` lines of a kind. Blank lines may lie between them.
fn mark_runs(lines: &mut [Line], reason: SkipReason, n_least: usize, is_kind: fn(&Line) -> bool) {
    let (mut run, mut n_lines) = (0..0, 0);
    for i in 0..=lines.len() {
        match lines.get(i) {
            Some(line) if line.text.is_empty() => {}
            Some(line) if line.skip.is_none() && is_kind(line) => {
                run = if n_lines == 0 { i } else { run.start }..i + 1;
                n_lines += 1;
            }
            _ => {
                if n_lines >= n_least {
                    let header = run.start.checked_sub(1).map(|before| &lines[before]);
                    let has_header = reason == SkipReason::Table
                        && header.is_some_and(|line| !line.is_prose && !ends_clause(line.text));
                    mark(&mut lines[run.start - usize::from(has_header)..run.end], reason);
                }
                n_lines = 0;
            }
        }
    }
}

fn is_ruled_row(line: &Line) -> bool {
    let text = line.text;
    text.starts_with(['|', '│', '┌', '├', '└']) && text.ends_with(['|', '│', '┐', '┤', '┘'])
        || text.starts_with("+-")
        || text.starts_with("+=")
        || !line.is_prose && (text.contains(" | ") || text.contains("-|-"))
}

fn is_data_row(line: &Line) -> bool {
    if line.is_prose || line.text.contains(['\\', '^', '{']) {
        return false;
    }
    let (mut n_cells, mut n_numbers) = (0, 0);
    for cell in line.text.split([' ', '\t', ',', ';']).filter(|cell| !bare(cell).is_empty()) {
        // A list's number is no cell.
        if n_cells > 0 || !cell.ends_with(['.', ')']) {
            (n_cells, n_numbers) = (n_cells + 1, n_numbers + usize::from(is_number(cell)));
        }
    }
    let is_delimited = line.text.matches('\t').count() >= 2
        || n_cells >= 3 && n_numbers > 0 && line.text.is_ascii() && !line.text.contains(' ');
    is_delimited || n_numbers > 0 && n_numbers * 2 >= n_cells && !line.text.ends_with('.')
}

/// Whether a line is a link with at most a label.
fn is_link(line: &Line) -> bool {
    let text = line.text;
    let n_plain = |text: &str| text.split(' ').filter(|token| is_plain(token)).count();
    match (text.find('['), text.rfind("](")) {
        (Some(open), Some(close)) if open < close => n_plain(&text[..open]) + n_plain(&text[close..]) <= 3,
        _ => is_address(text) && (!line.is_prose || n_plain(text) <= 7 && !text.ends_with('.')),
    }
}
