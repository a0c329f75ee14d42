//! Gives each character one spelling. Lines and indentation stay, for the layout to be read.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::compose;

use super::invisible::is_invisible;
use super::map::Rewrite;

/// UTF-8 that was read as Windows-1252, and stand-ins for line breaks.
const LEFTOVERS: [(&str, &str); 15] = [
    ("\r\n", "\n"),
    ("â€™", "'"),
    ("â€˜", "'"),
    ("â€œ", "\""),
    ("â€\u{9d}", "\""),
    ("â€”", "—"),
    ("â€“", "-"),
    ("â€¦", "..."),
    ("Â\u{a0}", " "),
    ("Â£", "£"),
    ("Â°", "°"),
    ("@@@", "\n"),
    ("<br>", "\n"),
    ("<br/>", "\n"),
    ("<br />", "\n"),
];

/// LaTeX commands that begin like an escaped line break.
const LATEX_N: [&str; 16] = [
    "nabla",
    "natural",
    "ne",
    "neg",
    "neq",
    "newcommand",
    "newline",
    "newpage",
    "ni",
    "nmid",
    "noindent",
    "nonumber",
    "norm",
    "not",
    "notin",
    "nu",
];

/// Also counts the spaces of unusual width.
pub fn normalize(text: &str) -> (Rewrite, u32) {
    let (mut out, mut n_odd_spaces, mut at) = (Rewrite::default(), 0, 0);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        if let n_plain @ 2.. = rest.bytes().take_while(|&b| is_plain(b)).count() {
            // The last one waits, because an accent may follow it.
            out.copy(&rest[..n_plain - 1], at);
            at += n_plain - 1;
        } else if let Some((len, meant)) = leftover(rest) {
            out.put(meant, at..at + len);
            at += len;
        } else {
            let (c, len) = composed(first, rest);
            n_odd_spaces += u32::from(is_odd_space(c));
            fold(c, |spelling| {
                if *spelling == rest[..len] {
                    out.copy(spelling, at)
                } else {
                    out.put(spelling, at..at + len)
                }
            });
            at += len;
        }
    }
    (out, n_odd_spaces)
}

fn is_plain(byte: u8) -> bool {
    matches!(byte, b' '..=b'~' | b'\n') && !matches!(byte, b'\\' | b'<' | b'@')
}

fn leftover(rest: &str) -> Option<(usize, &'static str)> {
    if rest.starts_with("\\r\\n") {
        return Some((4, "\n"));
    }
    if let Some(after) = rest.strip_prefix("\\n") {
        let name = &rest[1..2 + after.bytes().take_while(u8::is_ascii_alphabetic).count()];
        let ends_string = ["\")", "\",", "\";", "')", "',", "';"].iter().any(|end| after.starts_with(end));
        return (!ends_string && !LATEX_N.contains(&name)).then_some((2, "\n"));
    }
    if !rest.starts_with(['\r', 'â', 'Â', '<', '@']) {
        return None;
    }
    LEFTOVERS.iter().find(|(seen, _)| rest.starts_with(seen)).map(|&(seen, meant)| (seen.len(), meant))
}

/// The first character with the accents that combine with it, and how many bytes they take.
fn composed(first: char, rest: &str) -> (char, usize) {
    let (mut c, mut len) = (first, first.len_utf8());
    for mark in rest[len..].chars().take_while(|mark| !mark.is_ascii()) {
        let Some(both) = compose(c, mark) else { break };
        (c, len) = (both, len + mark.len_utf8());
    }
    (c, len)
}

/// Hands the canonical spelling of a character to `write`.
pub fn fold(c: char, write: impl FnOnce(&str)) {
    let mut buffer = [0; 4];
    // U+0080 to U+009F are Windows-1252 punctuation that was read as Latin-1.
    let spelling = match c {
        '\n' | '\r' | '\u{b}' | '\u{c}' | '\u{85}' | '\u{2028}' => "\n",
        '\u{2029}' => "\n\n",
        '\t' => "\t",
        '‘' | '’' | '‚' | '‛' | '′' | '´' | 'ʼ' | '‹' | '›' | '\u{91}' | '\u{92}' => "'",
        '“' | '”' | '„' | '‟' | '″' | '«' | '»' | '\u{93}' | '\u{94}' => "\"",
        '‐' | '‑' | '‒' | '–' | '−' | '\u{96}' => "-",
        '―' | '⸺' | '\u{97}' => "—",
        '…' => "...",
        '。' => ". ",
        '◦' | '▪' | '‣' | '●' | '■' | '⁃' | '\u{95}' | '\u{f0b7}' => "•",
        '\u{2800}' => " ",
        _ if c.is_whitespace() => " ",
        _ if c.is_control() || is_invisible(c) => "",
        // Compatibility forms of letters only: x² and ½ would change their meaning.
        'Ĳ' | 'ĳ' | 'ſ' | '\u{212a}' | 'ﬀ'..='ﬆ' | '！'..='～' | 'ℊ'..='ℓ' | 'Ⓐ'..='ⓩ' | '𝐀'..='𝟿' =>
        {
            return write(&c.nfkc().collect::<String>());
        }
        _ => c.encode_utf8(&mut buffer),
    };
    write(spelling);
}

fn is_odd_space(c: char) -> bool {
    matches!(c, '\u{1680}' | '\u{2000}'..='\u{2006}' | '\u{2008}'..='\u{200a}' | '\u{205f}' | '\u{2800}')
}
