//! Sets the spaces around punctuation by rule, whatever the author or a tokenizer left there.

use super::map::{Rewrite, range_in};
use super::words::{bare, is_address};

/// A paragraph break that is kept stays a line break.
pub fn respace(text: &str) -> Rewrite {
    let mut out = Rewrite::default();
    let mut quotes = Quotes::default();
    let (mut end, mut before, mut sticks) = (0, "", true);
    for token in text.split_ascii_whitespace() {
        let start = range_in(text, token).start;
        let gap = if text[end..start].contains('\n') { "\n" } else { " " };
        let opens = quotes.opens(token);
        if !sticks && !joins(before, token, opens) {
            out.put(gap, start - 1..start);
        }
        write_token(&mut out, token, start);
        sticks = opens || token.ends_with(['(', '[', '—']) && !matches!(token, ":(" | ":-(");
        (end, before) = (start + token.len(), token);
    }
    out
}

/// Follows double quotation marks, to tell which way one faces when it has spaces on both sides.
#[derive(Default)]
struct Quotes {
    is_open: bool,
}

impl Quotes {
    /// Whether the token is a lone opening mark.
    fn opens(&mut self, token: &str) -> bool {
        if token == "\"" {
            self.is_open = !self.is_open;
            return self.is_open;
        }
        if let Some(at) = token.rfind('"') {
            self.is_open = token[at..].contains(char::is_alphanumeric);
        }
        false
    }
}

/// Whether no space belongs between two tokens.
fn joins(before: &str, token: &str, opens: bool) -> bool {
    let is_closing = |c| matches!(c, ',' | '.' | ';' | ':' | '!' | '?' | ')' | ']' | '%' | '"' | '\'');
    let after_letter = before.ends_with(char::is_alphabetic);
    match token.as_bytes()[0] {
        b'"' => !opens && token.chars().all(is_closing) && (token == "\"" || !token.contains("..")),
        b',' | b')' | b']' => true,
        b'.' if token.starts_with("...") => true,
        b'.' | b';' | b':' | b'!' | b'?' | b'%' if token.chars().all(is_closing) => {
            !matches!(token, ":)" | ";)")
        }
        b'\'' => {
            let ending = token[1..].trim_end_matches(is_closing);
            after_letter && matches!(ending, "s" | "m" | "d" | "re" | "ve" | "ll" | "t")
        }
        b'n' if token.starts_with("n't") => after_letter,
        // Wrapping breaks lines after hyphens.
        _ if before.strip_suffix('-').is_some_and(|stem| stem.ends_with(char::is_alphanumeric)) => {
            token.starts_with(char::is_alphanumeric) && !matches!(bare(token), "and" | "or" | "to")
        }
        _ => token.starts_with('—'),
    }
}

/// Copies a token, with the spaces that it lacks inside.
fn write_token(out: &mut Rewrite, token: &str, at: usize) {
    let bytes = token.as_bytes();
    let mut done = 0;
    let mut is_prose = None;
    for i in 1..bytes.len() {
        if bytes[i - 1].is_ascii_alphanumeric() && bytes[i] != b'-' {
            continue;
        }
        let lacks_space = match (&bytes[..i], &bytes[i..]) {
            ([.., b'.', b'.', b'.'], [next, ..]) => next.is_ascii_alphanumeric(),
            ([.., b'a'..=b'z', b'a'..=b'z' | b')', b'.' | b'!' | b'?'], [b'A'..=b'Z', b'a'..=b'z', ..]) => {
                true
            }
            ([.., b'a'..=b'z', b'a'..=b'z', b'.' | b'!' | b'?'], [b'A' | b'I'] | [b'I', b'\'', ..]) => true,
            ([.., b'a'..=b'z', b'a'..=b'z', b',' | b';'], [next, ..]) => next.is_ascii_alphabetic(),
            ([b','], [next, ..]) => next.is_ascii_alphabetic(),
            // A double hyphen is a dash, except in an option such as --help and between numbers.
            ([.., last], [b'-', b'-', rest @ ..]) => {
                !matches!(last, b'-' | b'0'..=b'9' | b'(' | b'"') && rest.first() != Some(&b'-')
            }
            ([.., last, b'-', b'-'], [next, ..]) => {
                !matches!(last, b'-' | b'0'..=b'9' | b'(' | b'"') && next.is_ascii_alphanumeric()
            }
            _ => false,
        };
        if lacks_space
            && *is_prose.get_or_insert_with(|| !is_address(token) && !token.contains(['@', '\\', '_']))
        {
            out.copy(&token[done..i], at + done);
            out.put(" ", at + i..at + i);
            done = i;
        }
    }
    out.copy(&token[done..], at + done);
}
