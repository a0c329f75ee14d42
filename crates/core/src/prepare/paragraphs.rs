//! Joins the lines of prose into paragraphs, one a line, without the marks of headings and lists.

use super::blocks::Line;
use super::map::{Rewrite, range_in};
use super::words::{bare, ends_clause};

/// A line shorter than this was not ended by wrapping.
const MIN_WRAPPED: usize = 25;

/// Stands where lines were skipped. No sentence reaches across it.
pub const BARRIER: &str = "\n\n";

/// The strongest break in a stretch of white space: a barrier, a new paragraph or a space.
pub fn break_in(space: &str) -> &'static str {
    match space {
        " " => " ",
        _ if space.contains(BARRIER) => BARRIER,
        _ if space.contains('\n') => "\n",
        _ => " ",
    }
}

pub fn join(text: &str, lines: &[Line]) -> Rewrite {
    let mut out = Rewrite::default();
    let (mut before, mut list) = ("", List::default());
    let mut after_skip = false;
    for line in lines {
        after_skip |= line.skip.is_some();
        if line.skip.is_some() || is_rule(line.text) || is_link_definition(line.text) {
            (before, list.is_open) = ("", false);
            continue;
        }
        let title = heading(line.text);
        let unmarked = title.unwrap_or(line.text);
        let item = list.item(unmarked, if title.is_some() { "" } else { before });
        let content = item.unwrap_or(unmarked);
        let at = range_in(text, content).start;
        if !out.text.is_empty() {
            let is_new = before.is_empty() || title.is_some() || item.is_some();
            out.put(
                if after_skip {
                    BARRIER
                } else if is_new {
                    "\n"
                } else {
                    " "
                },
                at..at,
            );
        }
        after_skip = false;
        out.copy(content, at);
        before = if title.is_some() { "" } else { line.text };
    }
    out
}

/// Blank lines count too.
fn is_rule(line: &str) -> bool {
    line.chars().all(|c| matches!(c, '-' | '=' | '*' | '_' | '~' | '#' | '—' | '─' | ' '))
        && !matches!(line, "-" | "--" | "—" | "=")
}

fn is_link_definition(line: &str) -> bool {
    line.starts_with('[') && line.split_once("]: ").is_some_and(|(_, target)| target.starts_with("http"))
}

fn heading(line: &str) -> Option<&str> {
    let title = line.strip_prefix('#')?.trim_start_matches('#');
    title.starts_with(' ').then(|| title.trim_ascii())
}

#[derive(Default)]
struct List {
    /// Whether the paragraph so far has had a bullet.
    is_open: bool,
    last_number: u8,
}

impl List {
    /// The line without its marker, if it is an item. Wrapping may also put a dash or a number at
    /// the start of a line, so in mid-sentence it takes more to count as a marker.
    fn item<'a>(&mut self, line: &'a str, before: &str) -> Option<&'a str> {
        let may_be_wrapped = before.len() >= MIN_WRAPPED;
        let mid_sentence = may_be_wrapped && !ends_clause(before);
        let (marker, rest) = line.split_once([' ', '\t'])?;
        let rest = rest.trim_ascii_start();
        if matches!(marker, "-" | "+" | "*" | "•" | "·") {
            let is_item = !mid_sentence || self.is_open || marker == "•" || rest.starts_with("**");
            self.is_open = is_item;
            let unboxed = ["[ ] ", "[x] "].iter().find_map(|checkbox| rest.strip_prefix(checkbox));
            return is_item.then_some(unboxed.unwrap_or(rest));
        }
        let number = list_number(marker)?;
        let is_next = number == self.last_number + 1 && bare(rest).starts_with(char::is_uppercase);
        if mid_sentence && !(is_next && number > 1) || may_be_wrapped && number > self.last_number + 1 {
            return None;
        }
        self.last_number = number;
        Some(rest)
    }
}

/// The number in `3.`, `3)` or `**3.`.
pub fn list_number(token: &str) -> Option<u8> {
    let digits = token.trim_matches('*').strip_suffix(['.', ')'])?;
    (digits.len() <= 2 && digits.bytes().all(|b| b.is_ascii_digit())).then(|| digits.parse().ok())?
}
