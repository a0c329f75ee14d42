//! Sets the spaces around punctuation by rule, whatever the author or a tokenizer left there.

use super::map::{Rewrite, range_in};
use super::paragraphs::{BARRIER, break_in};
use super::words::{bare, is_address};

/// A paragraph break that is kept stays a line break.
pub fn respace(text: &str) -> Rewrite {
    let mut out = Rewrite::default();
    // Tells which way a double quotation mark faces when its spaces do not.
    let mut in_quotes = false;
    let (mut end, mut before, mut sticks) = (0, "", false);
    for token in text.split_ascii_whitespace() {
        let start = range_in(text, token).start;
        let gap = break_in(&text[end..start]);
        let opens = token == "\"" && !in_quotes;
        if !before.is_empty() && (gap == BARRIER || !sticks && !joins(before, token, opens)) {
            out.put(&gap[..1], start - 1..start);
        }
        write_token(&mut out, token, start, &mut in_quotes);
        if token.ends_with('"') {
            in_quotes = opens;
        }
        sticks = opens || token.ends_with(['(', '[', '—']) && !matches!(token, ":(" | ":-(");
        (end, before) = (start + token.len(), token);
    }
    out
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
        b'n' if token.starts_with("n't") || token == "n'" && is_auxiliary(before) => after_letter,
        b't' if before.ends_with("n'") => bare(token) == "t",
        b'/' if token.starts_with("//") => before.ends_with(':'),
        b'0'..=b'9' if matches!(before, "$" | "£" | "€") => true,
        // Wrapping breaks lines after hyphens.
        _ if before.strip_suffix('-').is_some_and(|stem| stem.ends_with(char::is_alphanumeric)) => {
            token.starts_with(char::is_alphanumeric) && !matches!(bare(token), "and" | "or" | "to")
        }
        _ => token.starts_with('—'),
    }
}

/// Tells `do n' t` from `rock n' roll`.
fn is_auxiliary(token: &str) -> bool {
    const STEMS: &str = "ai are ca could did do does had has have is should was were wo would";
    STEMS.split(' ').any(|stem| stem.eq_ignore_ascii_case(bare(token)))
}

/// Copies a token, with the spaces that it lacks inside.
fn write_token(out: &mut Rewrite, token: &str, at: usize, in_quotes: &mut bool) {
    let mut done = 0;
    let mut is_prose = None;
    for i in 1..token.len() {
        let (before, after) = token.as_bytes().split_at(i);
        if before[i - 1].is_ascii_alphanumeric() && after[0].is_ascii_alphanumeric() {
            continue;
        }
        if lacks_space(before, after, *in_quotes)
            && *is_prose.get_or_insert_with(|| !is_address(token) && !token.contains(['@', '\\', '_', '/']))
        {
            out.copy(&token[done..i], at + done);
            out.put(" ", at + i..at + i);
            done = i;
        }
        if before[i - 1] == b'"' {
            *in_quotes = done != i && (i == 1 || after[0].is_ascii_alphanumeric());
        }
    }
    out.copy(&token[done..], at + done);
}

/// Paragraphs get fused when their line breaks are deleted, and some typists leave no space.
fn lacks_space(before: &[u8], after: &[u8], in_quotes: bool) -> bool {
    let is_dash_end = |byte: &u8| !matches!(byte, b'-' | b'0'..=b'9' | b'(' | b'"');
    let are_letters = |bytes: &[u8]| bytes.iter().all(u8::is_ascii_alphabetic);
    match (before, after) {
        ([.., b'.', b'.', b'.'], [next, ..]) => next.is_ascii_alphanumeric(),
        // In `said."We`, the mark closes if a quotation is open, and else it opens one.
        ([end @ .., b'"'], _) if ends_sentence(end) => {
            in_quotes && !end.ends_with(b"\".") && starts_sentence(after)
        }
        (_, [b'"', start @ ..]) if ends_sentence(before) => {
            (!in_quotes || before.ends_with(b"\".")) && starts_sentence(start)
        }
        _ if ends_sentence(before) => starts_sentence(after),
        ([.., b'a'..=b'z', b'a'..=b'z', b',' | b';'] | [b','], [next, ..]) => next.is_ascii_alphabetic(),
        ([.., a, b, c], [b'(', d, e, f, ..]) => are_letters(&[*a, *b, *c, *d, *e, *f]),
        // A double hyphen is a dash, except in an option such as --help and between numbers.
        ([.., last], [b'-', b'-', rest @ ..]) => is_dash_end(last) && rest.first() != Some(&b'-'),
        ([.., last, b'-', b'-'], [next, ..]) => is_dash_end(last) && next.is_ascii_alphanumeric(),
        _ => false,
    }
}

/// Unlike an initial, as in Ph.D. or U.S.Army.
fn ends_sentence(bytes: &[u8]) -> bool {
    match bytes {
        [.., b'A'..=b'Z', b'a'..=b'z', b'.'] => false,
        [.., a, b, b'.' | b'!' | b'?'] => {
            matches!(b, b'"' | b')' | b'%') || a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric()
        }
        _ => false,
    }
}

fn starts_sentence(bytes: &[u8]) -> bool {
    matches!(bytes, [b'A'..=b'Z', b'a'..=b'z', ..] | [b'A' | b'I'] | [b'I', b'\'', ..])
}
