//! Finds source code, fenced or not, in no language in particular.

use super::blocks::{Line, mark};
use super::words::{ends_clause, is_address};
use crate::report::SkipReason;

/// How far apart two statements of one block may be. A line counts 8, or 1 if it is indented or a
/// comment.
const MAX_DISTANCE: usize = 40;

/// Openings that prose does not have.
const SURE_OPENINGS: [&str; 18] = [
    "*/",
    "#[",
    "#include",
    "#define",
    "#if",
    "#el",
    "#endif",
    "#pragma",
    "# define",
    "# include",
    ">>> ",
    "elif ",
    "else:",
    "try:",
    "finally:",
    "INSERT INTO ",
    "CREATE TABLE ",
    "self.",
];

const SQL_CLAUSES: [&str; 5] = ["FROM", "WHERE", "JOIN", "GROUP", "ORDER"];

/// Words that open statements, but wrapped lines of prose too.
const KEYWORDS: [&str; 32] = [
    "assert", "async", "await", "class", "const", "def", "echo", "except", "export", "fn", "for", "func",
    "function", "if", "impl", "int", "let", "local", "package", "print", "private", "pub", "public", "raise",
    "return", "static", "use", "val", "var", "void", "while", "with",
];

/// How whole files begin.
const FILE_OPENINGS: [&str; 5] = ["#!/", "<?xml", "<?php", "<!DOCTYPE", "<!doctype"];

pub fn mark_code(lines: &mut [Line]) {
    if lines.first().is_some_and(|line| FILE_OPENINGS.iter().any(|opening| line.text.starts_with(opening))) {
        return mark(lines, SkipReason::Code);
    }
    mark_fences(lines);
    let unmarked_bytes = |lines: &[Line]| -> usize {
        lines.iter().filter(|line| line.skip.is_none()).map(|line| line.text.len()).sum()
    };
    let unfenced_bytes = unmarked_bytes(lines);
    // Only beside code do comment marks mean comments; prose may stand in triple quotes too.
    if mark_statements(lines) >= 3 {
        mark_comments(lines);
        if unmarked_bytes(lines) * 5 <= unfenced_bytes * 3 {
            mark_all_but_paragraphs(lines);
        }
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

/// Code reaches from one statement to another, over comments and whatever is not a sentence.
/// Returns how many statements the blocks hold.
fn mark_statements(lines: &mut [Line]) -> usize {
    let (mut start, mut n_marked) = (0, 0);
    while start < lines.len() {
        let (mut end, mut n_statements, mut distance) = (start, 0, 0);
        for (i, line) in lines.iter().enumerate().skip(start).take_while(|(_, line)| line.skip.is_none()) {
            if is_statement(line.text, line.is_prose) {
                (end, n_statements, distance) = (i + 1, n_statements + 1, 0);
                continue;
            }
            let is_remark =
                line.text.starts_with(['#', '"']) && (line.is_indented || line.text.starts_with("# "));
            let is_sentence = line.is_prose || !line.is_indented && ends_clause(line.text);
            distance += if is_remark || line.is_indented { 1 } else { 8 };
            if n_statements == 0 || is_sentence && !is_remark || distance > MAX_DISTANCE {
                break;
            }
        }
        if n_statements >= 2 {
            let is_tail = |line: &&Line| line.is_indented && !line.is_prose && !line.text.is_empty();
            end += lines[end..].iter().take_while(is_tail).count();
            mark(&mut lines[start..end], SkipReason::Code);
            n_marked += n_statements;
        }
        start = end.max(start + 1);
    }
    n_marked
}

fn mark_comments(lines: &mut [Line]) {
    for (opening, closing) in [("/*", "*/"), ("\"\"\"", "\"\"\""), ("'''", "'''")] {
        let mut open = None;
        for i in 0..lines.len() {
            let mut rest = lines[i].text;
            if open.is_none()
                && let Some((_, after)) = rest.split_once(opening)
            {
                (open, rest) = (Some(i), after);
            }
            if let Some(start) = open.take_if(|_| rest.contains(closing)) {
                mark(&mut lines[start..=i], SkipReason::Code);
            }
        }
    }
    // One such line alone may be a heading.
    for run in lines.chunk_by_mut(|a, b| a.text.starts_with('#') && b.text.starts_with('#')) {
        if run.len() >= 2 {
            mark(run, SkipReason::Code);
        }
    }
}

/// In a text that is largely code, prose has to look the part: it starts at the margin, as a sentence.
fn mark_all_but_paragraphs(lines: &mut [Line]) {
    let mut in_paragraph = false;
    for line in lines {
        let starts_sentence = line.text.starts_with(|c: char| c.is_uppercase() || !c.is_ascii());
        let opens = line.is_prose && !line.is_indented && starts_sentence;
        in_paragraph = (in_paragraph || opens) && line.skip.is_none() && !line.text.is_empty();
        if !in_paragraph {
            line.skip.get_or_insert(SkipReason::Code);
        }
    }
}

fn is_statement(line: &str, is_prose: bool) -> bool {
    let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
    if line.starts_with("//") || line.starts_with("/*") || first.starts_with('"') && first.ends_with("\":") {
        return true;
    }
    if is_prose {
        return line.ends_with(" {")
            || line.ends_with("\");")
            || !ends_clause(line) && is_assignment(first, rest);
    }
    let is_latex = line.starts_with('\\') || line.matches('$').count() >= 2 && line.contains(['\\', '^']);
    if is_latex || line.is_empty() {
        return false;
    }
    let has_syntax = has_call(line) || line.contains(['=', '{', '[', '_', '$']) || line.contains("::");
    let is_short = rest.split(' ').count() <= 3;
    SURE_OPENINGS.iter().any(|opening| line.starts_with(opening))
        || line.ends_with('{')
        || line.starts_with('}')
        || line.contains(" { ") && line.contains(" }")
        || line.starts_with([')', ']']) && line.bytes().all(|b| b")];,".contains(&b))
        || line.ends_with(';') && (has_syntax || is_short && KEYWORDS.contains(&first))
        || matches!(line, "fi" | "esac" | "done" | "end")
        || !line.ends_with('.')
            && (KEYWORDS.contains(&first) && (has_syntax || is_short && line.ends_with(':'))
                || first == "import" && is_short
                || first == "from" && rest.split(' ').nth(1) == Some("import")
                || first == "SELECT"
                || SQL_CLAUSES.contains(&first) && rest.contains(char::is_lowercase)
                || is_assignment(first, rest)
                || is_setting(line)
                || has_call(first) && line.ends_with([')', '(', ','])
                || line.starts_with('<') && line.ends_with('>') && !is_address(first))
}

/// A key or a section's name in a configuration file.
fn is_setting(line: &str) -> bool {
    let entry = line.strip_prefix("- ").unwrap_or(line);
    let key = match entry.strip_prefix('[') {
        Some(section) => section.strip_suffix(']'),
        None => entry.split(' ').next().and_then(|first| first.strip_suffix(':')),
    };
    key.is_some_and(|key| {
        key.starts_with(char::is_lowercase)
            && key.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-.".contains(&b))
    })
}

fn is_assignment(first: &str, rest: &str) -> bool {
    let is_operator = |token| matches!(token, "=" | "+=" | "-=" | "*=" | "/=" | ":=" | "|=" | "<-");
    let target = match first.split_once('=') {
        Some((target, _)) => target,
        None if rest.split(' ').next().is_some_and(is_operator) => first,
        None => return false,
    };
    target.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_' || c == '$')
        && target.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-.[]$'\"".contains(&b))
}

fn has_call(text: &str) -> bool {
    text.as_bytes()
        .windows(2)
        .any(|pair| pair[1] == b'(' && (pair[0].is_ascii_alphanumeric() || pair[0] == b'!'))
}
