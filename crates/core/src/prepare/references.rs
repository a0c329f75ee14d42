//! Finds lists of references, with or without a heading.

use super::blocks::{Line, mark};
use super::words::{ends_clause, is_address};
use crate::report::SkipReason;

pub fn mark_references(lines: &mut [Line]) {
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
