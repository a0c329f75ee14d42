//! Removes the marks of emphasis, code and lists wherever they stand, so that Markdown that has
//! lost its line breaks, or was cut off, reads like the rest.

use super::map::{Rewrite, range_in};
use super::paragraphs::{BARRIER, break_in, list_number};
use super::words::{bare, ends_clause, is_abbreviation};

/// Also leaves a single break between tokens.
pub fn strip(text: &str) -> Rewrite {
    let mut out = Rewrite::default();
    let mut place = Place { at_start: true, has_bullets: false, last_number: 0 };
    let (mut end, mut gap) = (0, " ");
    let mut tokens = text.split_ascii_whitespace().peekable();
    while let Some(token) = tokens.next() {
        let range = range_in(text, token);
        let found = break_in(&text[end..range.start]);
        if found != " " && gap != BARRIER {
            (gap, place.has_bullets) = (found, false);
        }
        end = range.end;
        if place.is_marker(token, tokens.peek().copied().unwrap_or("")) {
            continue;
        }
        if !out.text.is_empty() {
            out.put(gap, range.start - 1..range.start);
        }
        write_token(&mut out, token, range.start);
        (gap, place.at_start) = (" ", ends_clause(token) && !is_abbreviation(token));
    }
    out
}

struct Place {
    /// Whether a sentence may start here.
    at_start: bool,
    /// Whether this paragraph has had a bullet.
    has_bullets: bool,
    last_number: u8,
}

impl Place {
    fn is_marker(&mut self, token: &str, next: &str) -> bool {
        if token.starts_with(|c: char| c.is_ascii_alphabetic()) {
            return false;
        }
        let is_capital = || bare(next).starts_with(char::is_uppercase);
        let is_operand = next.starts_with(|c: char| c.is_ascii_digit() || c == '(');
        let consists_of = |marks: &[u8]| token.bytes().all(|b| marks.contains(&b));
        match token {
            "•" => true,
            "#" => self.at_start && !is_operand,
            "-" | "+" | "*" => {
                let is_bullet =
                    self.at_start || self.has_bullets && token != "+" && (is_capital() || is_operand);
                self.has_bullets |= is_bullet;
                is_bullet || token == "*" && !is_operand
            }
            "``" => false,
            _ if consists_of(b"*#`") => true,
            _ if token.len() >= 3 && consists_of(b"-=~") => self.at_start || is_capital(),
            _ if token.len() >= 3 && consists_of(b"_") => self.at_start && is_capital(),
            _ => list_number(token).is_some_and(|number| {
                let is_next = number > 1 && number == self.last_number + 1 && token.ends_with('.');
                let is_item = is_capital() && (self.at_start || is_next);
                if is_item {
                    self.last_number = number;
                }
                is_item
            }),
        }
    }
}

fn write_token(out: &mut Rewrite, token: &str, at: usize) {
    let bytes = token.as_bytes();
    let (mut done, mut i) = (0, 0);
    while i < bytes.len() {
        let byte = bytes[i];
        if !matches!(byte, b'*' | b'`' | b'\'' | b'~' | b'\\' | b'"' | b'_') {
            i += 1;
            continue;
        }
        let len = bytes[i..].iter().take_while(|&&b| b == byte).count();
        let before = i.checked_sub(1).map(|before| bytes[before]);
        let after = bytes.get(i + len).copied();
        let is_inside = [before, after].iter().all(|b| b.is_some_and(|b| b.is_ascii_alphanumeric()));
        let replacement = match (byte, len) {
            (b'*', 1) if is_inside || token.len() == 1 || matches!(before, Some(b'^' | b'{')) => None,
            (b'`', 1) if is_inside => Some("'"),
            // TeX's quotation marks.
            (b'`', 2) if !token[i + len..].contains("``") && !token[..i].contains("``") => Some("\""),
            (b'\'', 2) => Some("\""),
            // CSV doubles them.
            (b'"', 2..) if len < token.len() => Some("\""),
            // The mark of a link in reStructuredText.
            (b'_', 1)
                if matches!(before, Some(b']' | b'`'))
                    && !after.is_some_and(|b| b.is_ascii_alphanumeric() || b == b'{') =>
            {
                Some("")
            }
            (b'*' | b'`', _) | (b'~', 2) => Some(""),
            (b'\\', 1) if after.is_some_and(|b| b"*_#.-'\"`".contains(&b)) => Some(""),
            _ => None,
        };
        if let Some(replacement) = replacement {
            out.copy(&token[done..i], at + done);
            out.put(replacement, at + i..at + i + len);
            done = i + len;
        }
        i += len;
    }
    out.copy(&token[done..], at + done);
}
