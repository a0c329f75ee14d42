//! Removes the marks of emphasis, code and lists wherever they stand, so that Markdown that has
//! lost its line breaks, or was cut off, reads like the rest.

use super::map::{Rewrite, range_in};
use super::paragraphs::list_number;
use super::words::{bare, ends_clause, is_abbreviation};

/// Also leaves a single space or line break between tokens.
pub fn strip(text: &str) -> Rewrite {
    let mut out = Rewrite::default();
    let mut last_number = 0;
    let mut before = "";
    let mut gap = " ";
    let mut tokens = text.split_ascii_whitespace().peekable();
    let mut end = 0;
    while let Some(token) = tokens.next() {
        let range = range_in(text, token);
        if text[end..range.start].contains('\n') {
            gap = "\n";
        }
        end = range.end;
        let next = tokens.peek().copied().unwrap_or("");
        let at_start = || before.is_empty() || ends_clause(before) && !is_abbreviation(before);
        let is_marker = match token {
            "•" | "#" => token == "•" || at_start(),
            "-" | "+" => at_start() && !bare(next).starts_with(|c: char| c.is_ascii_digit()),
            "*" => !next.starts_with(|c: char| c.is_ascii_digit() || c == '(') || at_start(),
            _ if token.len() >= 2 && token.bytes().all(|b| b"*#`".contains(&b)) => token != "``",
            _ if token.len() >= 3 && token.bytes().all(|b| b"-=_~".contains(&b)) => at_start(),
            _ => list_number(token).is_some_and(|number| {
                let is_item = bare(next).starts_with(char::is_uppercase)
                    && (number == last_number + 1 || number == 1)
                    && (at_start() || number > 2 && token.ends_with('.'));
                last_number = if is_item { number } else { last_number };
                is_item
            }),
        };
        if is_marker {
            continue;
        }
        if !out.text.is_empty() {
            out.put(gap, range.start - 1..range.start);
        }
        write_token(&mut out, token, range.start);
        (before, gap) = (token, " ");
    }
    out
}

fn write_token(out: &mut Rewrite, token: &str, at: usize) {
    let bytes = token.as_bytes();
    let (mut done, mut i) = (0, 0);
    while i < bytes.len() {
        let byte = bytes[i];
        if !matches!(byte, b'*' | b'`' | b'\'' | b'~' | b'\\') {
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
