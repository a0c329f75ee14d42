//! Finds the lines that are not the author's prose.
//!
//! This goes by lines and not by CommonMark's blocks, because most input is not Markdown: there an
//! indented paragraph would be code, and a row of tildes or one quoted line would swallow the rest.

use super::code::{is_code, reads_as_prose};
use super::words::{bare, ends_clause, is_address, is_number, is_plain};
use crate::report::SkipReason;

pub struct Line<'a> {
    /// Trimmed.
    pub text: &'a str,
    pub skip: Option<SkipReason>,
    is_indented: bool,
    is_prose: bool,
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
    mark_fences(&mut lines);
    mark_code(&mut lines);
    mark_quotations(&mut lines);
    mark_references(&mut lines);
    mark_runs(&mut lines, SkipReason::Table, 2, is_ruled_row);
    mark_runs(&mut lines, SkipReason::Table, 3, is_data_row);
    mark_runs(&mut lines, SkipReason::Links, 2, is_link);
    lines
}

fn mark(lines: &mut [Line], reason: SkipReason) {
    for line in lines {
        line.skip.get_or_insert(reason);
    }
}

fn mark_fences(lines: &mut [Line]) {
    let mut open: Option<(usize, &str)> = None;
    for i in 0..lines.len() {
        let text = lines[i].text;
        let info = text.trim_start_matches(if text.starts_with('~') { '~' } else { '`' });
        let fence = &text[..text.len() - info.len()];
        match open {
            Some((start, opening)) if text.ends_with(opening) && (info.is_empty() || fence.is_empty()) => {
                // Stories part their scenes with tildes.
                let n_prose = lines[start..i].iter().filter(|line| line.is_prose).count();
                if opening.starts_with('`') || lines[start].text != opening || n_prose == 0 {
                    mark(&mut lines[start..=i], SkipReason::Code);
                }
                open = None;
            }
            None if fence.len() >= 3 && !info.contains(['`', '~']) && !lines[i].is_prose => {
                open = Some((i, fence));
            }
            _ => {}
        }
    }
    // A fence that is never closed holds only until prose resumes.
    if let Some((start, _)) = open.filter(|(_, fence)| fence.starts_with('`')) {
        let is_code = |line: &&Line| !line.is_prose || line.is_indented || line.text.starts_with(['#', '/']);
        let len = lines[start..].iter().take_while(is_code).count();
        mark(&mut lines[start..start + len], SkipReason::Code);
    }
}

/// Code reaches from one line of code to another, over comments and whatever is not a sentence.
fn mark_code(lines: &mut [Line]) {
    let is_comment =
        |line: &Line| line.text.starts_with("# ") || line.is_indented && line.text.starts_with('*');
    let mut start = 0;
    while start < lines.len() {
        let (mut end, mut n_code, mut n_between, mut in_docstring) = (start, 0, 0, false);
        for (i, line) in lines.iter().enumerate().skip(start).take_while(|(_, line)| line.skip.is_none()) {
            let n_quotes = line.text.matches("\"\"\"").count();
            if is_code(line.text, line.is_prose) || n_code > 0 && n_quotes > 0 {
                (end, n_code, n_between) = (i + 1, n_code + 1, 0);
                in_docstring ^= n_quotes % 2 == 1;
                continue;
            }
            let is_remark = in_docstring || is_comment(line);
            let is_sentence = line.is_prose || !line.is_indented && ends_clause(line.text);
            n_between += if is_remark || line.is_indented { 1 } else { 8 };
            if n_code == 0 || is_sentence && !is_remark || n_between > 40 {
                break;
            }
        }
        if n_code >= 2 {
            let is_tail = |line: &&Line| line.is_indented && !line.is_prose && !line.text.is_empty();
            end += lines[end..].iter().take_while(is_tail).count();
            mark(&mut lines[start..end], SkipReason::Code);
        }
        start = end.max(start + 1);
    }
}

fn mark_quotations(lines: &mut [Line]) {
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

fn mark_references(lines: &mut [Line]) {
    const HEADINGS: [&str; 8] = [
        "references",
        "reference list",
        "bibliography",
        "works cited",
        "sources",
        "citations",
        "literature cited",
        "further reading",
    ];
    let mut start = 0;
    while start < lines.len() {
        let title = lines[start].text.trim_matches(|c: char| !c.is_alphabetic());
        let has_heading = HEADINGS.iter().any(|heading| heading.eq_ignore_ascii_case(title));
        let (mut end, mut n_entries) = (start, 0);
        let mut i = start + usize::from(has_heading);
        while i < lines.len() && (has_heading || n_entries > 0 || i == start) {
            if lines[i].text.is_empty() {
                i += 1;
                continue;
            }
            // An entry may be wrapped over a few lines.
            let continues = |pair: &&[Line]| {
                let (before, line) = (pair[0].text, pair[1].text);
                let is_wrapped = !ends_clause(before) || !pair[1].is_prose || pair[1].is_indented;
                !line.is_empty() && before.len() <= 120 && is_wrapped && !opens_citation(line)
            };
            if !has_heading && !opens_citation(lines[i].text) {
                break;
            }
            let len = 1 + lines[i..].windows(2).take(4).take_while(|pair| continues(pair)).count();
            let entry = &lines[i..i + len];
            if !entry.iter().any(|line| has_source(line.text)) || !is_entry(entry) {
                break;
            }
            i += len;
            (end, n_entries) = (i, n_entries + 1);
        }
        if n_entries + usize::from(has_heading) >= 2 {
            mark(&mut lines[start..end], SkipReason::References);
        }
        start = end.max(start + 1);
    }
}

/// Whether a line opens as `[3] …`, `Okafor, N.` or `Okafor, Ngozi.` does.
fn opens_citation(line: &str) -> bool {
    if let Some((label, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        return label.parse::<u16>().is_ok();
    }
    let mut tokens = line.split(' ').skip_while(|token| !token.contains(char::is_alphabetic));
    let (Some(surname), Some(given)) = (tokens.next(), tokens.next()) else { return false };
    let is_name = |token: &str| token.starts_with(char::is_uppercase);
    is_name(surname) && surname.ends_with(',') && is_name(given) && given.trim_end_matches(',').ends_with('.')
}

/// Whether a line has a year, an address or page numbers.
fn has_source(line: &str) -> bool {
    let is_year = |digits: &str| digits.len() == 4 && ("1500".."2100").contains(&digits);
    line.split(|c: char| !c.is_ascii_digit()).any(is_year)
        || is_address(line)
        || ["doi:", "pp.", "n.d."].iter().any(|sign| line.contains(sign))
}

/// A citation is short and full of names and numbers, unlike a paragraph that mentions a year.
fn is_entry(entry: &[Line]) -> bool {
    let tokens = || entry.iter().flat_map(|line| line.text.split_ascii_whitespace());
    let n_tokens = tokens().count();
    n_tokens <= 70
        && tokens().filter(|token| token.starts_with(char::is_lowercase)).count() * 10 <= n_tokens * 7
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
    let is_delimited = line.text.matches('\t').count() >= 2 || n_cells >= 3 && !line.text.contains(' ');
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
