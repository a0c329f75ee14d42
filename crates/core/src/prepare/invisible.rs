//! Removes the characters that take no room. As the first pass, it also turns UTF-16 units into bytes.

use super::map::Rewrite;

/// The visible text, whose map leads to UTF-16 units of `original`, and how many of the removed
/// characters had no everyday job.
pub fn remove(original: &str) -> (Rewrite, u32) {
    let (mut out, mut count) = (Rewrite::default(), 0);
    let (mut rest, mut at_utf16, mut before) = (original, 0, ' ');
    while let Some(c) = rest.chars().next() {
        let n_ascii = rest.bytes().take_while(u8::is_ascii).count();
        let (n_bytes, n_units) = if n_ascii > 0 { (n_ascii, n_ascii) } else { (c.len_utf8(), c.len_utf16()) };
        if n_ascii > 0 {
            out.copy(&rest[..n_ascii], at_utf16);
            before = ' ';
        } else if is_invisible(c) {
            count += u32::from(!is_ordinary(c, before, at_utf16));
        } else {
            out.put_char(c, at_utf16..at_utf16 + n_units);
            before = c;
        }
        (rest, at_utf16) = (&rest[n_bytes..], at_utf16 + n_units);
    }
    (out, count)
}

/// Unicode's default-ignorable code points, and the annotation marks.
pub fn is_invisible(c: char) -> bool {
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
