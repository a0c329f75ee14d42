//! Tells a line of source code from a line of prose, in no language in particular.

use super::words::{ends_clause, is_plain};

/// Openings that prose does not have.
const SURE_OPENINGS: [&str; 26] = [
    "//",
    "/*",
    "*/",
    "#!",
    "#[",
    "#include",
    "#define",
    "#if",
    "#endif",
    "#pragma",
    ">>> ",
    "<?",
    "<!",
    "\"\"\"",
    "elif ",
    "else:",
    "try:",
    "finally:",
    "SELECT ",
    "FROM ",
    "WHERE ",
    "GROUP BY ",
    "ORDER BY ",
    "INSERT INTO ",
    "CREATE TABLE ",
    "self.",
];

/// Words that open statements, but wrapped lines of prose too.
const KEYWORDS: [&str; 32] = [
    "assert", "async", "await", "class", "const", "def", "echo", "except", "export", "fn", "for", "func",
    "function", "if", "impl", "int", "let", "local", "package", "print", "private", "pub", "public", "raise",
    "return", "static", "use", "val", "var", "void", "while", "with",
];

/// Whether five plain words follow one another, and most of the line is plain words.
pub fn reads_as_prose(line: &str) -> bool {
    let (mut n_tokens, mut n_plain, mut run, mut longest) = (0, 0, 0, 0);
    for token in line.split_ascii_whitespace().take(60) {
        let plain = is_plain(token);
        run = if plain { run + 1 } else { 0 };
        (n_tokens, n_plain, longest) = (n_tokens + 1, n_plain + usize::from(plain), longest.max(run));
    }
    longest >= 5 && n_plain * 10 >= n_tokens * 6
}

/// `line` is trimmed, and `is_prose` is what [`reads_as_prose`] says of it.
pub fn is_code(line: &str, is_prose: bool) -> bool {
    if line.starts_with("//") || line.starts_with("/*") {
        return true;
    }
    let is_latex =
        line.matches('$').count() >= 2 && line.contains(['\\', '^', '_']) || line.starts_with('\\');
    if is_latex || line.is_empty() {
        return false;
    }
    if is_prose {
        return line.ends_with(" {") || line.ends_with("\");") || is_assignment(line) && !ends_clause(line);
    }
    let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
    let has_syntax = has_call(line) || line.contains(['=', '{', '[', '_']) || line.contains("::");
    let is_short = rest.split(' ').count() <= 3;
    SURE_OPENINGS.iter().any(|opening| line.starts_with(opening))
        || line.ends_with('{')
        || line.starts_with('}')
        || line.bytes().all(|b| b")];,".contains(&b))
        || line.ends_with(';') && (has_syntax || is_short && KEYWORDS.contains(&first))
        || !line.ends_with('.')
            && (KEYWORDS.contains(&first) && (has_syntax || is_short && line.ends_with(':'))
                || first == "import" && is_short
                || first == "from" && rest.split(' ').nth(1) == Some("import")
                || is_assignment(line)
                || has_call(first) && line.ends_with([')', '(', ','])
                || line.starts_with('<') && line.ends_with('>')
                || first.starts_with('"') && first.ends_with("\":"))
}

fn is_assignment(line: &str) -> bool {
    let Some((target, _)) = line.split_once('=') else { return false };
    let target = target.trim_end_matches(['+', '-', '*', '/', ':', '|']).trim_end();
    target.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_' || c == '$')
        && target.bytes().all(|b| b.is_ascii_alphanumeric() || b"_.[]$'\"".contains(&b))
}

fn has_call(text: &str) -> bool {
    text.as_bytes()
        .windows(2)
        .any(|pair| pair[1] == b'(' && (pair[0].is_ascii_alphanumeric() || pair[0] == b'!'))
}
