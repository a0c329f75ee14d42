//! Gives each character one spelling. Lines and indentation stay, for the layout to be read.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::compose;

use super::map::Rewrite;

/// How many characters were undone that the reader should hear of.
#[derive(Default)]
pub struct Counts {
    pub invisible: u32,
    pub odd_spaces: u32,
}

/// UTF-8 that was read as Windows-1252, and HTML's line break.
const LEFTOVERS: [(&str, &str); 14] = [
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

/// The map of the result leads to UTF-16 units of `original`.
pub fn normalize(original: &str) -> (Rewrite, Counts) {
    let (mut out, mut counts) = (Rewrite::default(), Counts::default());
    let (mut rest, mut at_utf16) = (original, 0);
    let mut before = ' ';
    while let Some(first) = rest.chars().next() {
        let (n_bytes, n_units);
        if let n_plain @ 2.. = rest.bytes().take_while(|&b| is_plain(b)).count() {
            // The last one waits, because an accent may follow it.
            (n_bytes, n_units) = (n_plain - 1, n_plain - 1);
            out.copy(&rest[..n_bytes], at_utf16);
        } else if let Some((len, meant)) = leftover(rest) {
            (n_bytes, n_units) = (len, rest[..len].encode_utf16().count());
            out.put(meant, at_utf16..at_utf16 + n_units);
        } else {
            let (c, len) = composed(first, rest);
            (n_bytes, n_units) = (len, rest[..len].encode_utf16().count());
            let source = at_utf16..at_utf16 + n_units;
            if is_invisible(c) {
                counts.invisible += u32::from(!is_ordinary(c, before, at_utf16));
            } else {
                counts.odd_spaces += u32::from(is_odd_space(c));
                before = c;
                fold(c, |text| out.put(text, source));
            }
        }
        rest = &rest[n_bytes..];
        at_utf16 += n_units;
    }
    (out, counts)
}

fn is_plain(byte: u8) -> bool {
    matches!(byte, b' '..=b'~' | b'\n') && !matches!(byte, b'\\' | b'<')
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
    if !rest.starts_with(['\r', 'â', 'Â', '<']) {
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

/// Hands the canonical spelling of a visible character to `write`.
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

/// Unicode's default-ignorable code points, and the annotation marks.
fn is_invisible(c: char) -> bool {
    matches!(c,
        '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}'
        | '\u{180b}'..='\u{180f}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}'
        | '\u{2060}'..='\u{206f}' | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{ffa0}'
        | '\u{fff0}'..='\u{fffb}' | '\u{1bca0}'..='\u{1bca3}' | '\u{1d173}'..='\u{1d17a}'
        | '\u{e0000}'..='\u{e0fff}')
}

/// Whether an invisible character does its everyday job: in an emoji, as a byte order mark, or in
/// a script that needs joiners and direction marks.
fn is_ordinary(c: char, before: char, at_utf16: usize) -> bool {
    let after_emoji = matches!(before, '\u{2190}'..='\u{2bff}' | '\u{1f000}'..='\u{1faff}');
    let after_joining_script = matches!(before, '\u{590}'..='\u{109f}' | '\u{1780}'..='\u{18af}');
    match c {
        '\u{feff}' => at_utf16 == 0,
        '\u{fe0e}' | '\u{fe0f}' => true,
        '\u{200d}' if after_emoji => true,
        '\u{e0020}'..='\u{e007f}' => before == '🏴',
        _ => after_joining_script,
    }
}
