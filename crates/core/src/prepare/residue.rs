//! Recognises code, numbers and links that have no lines of their own to give them away.

use super::words::{is_address, is_number, is_plain};
use crate::report::SkipReason;

/// Why a sentence is not prose, if it is not. Formulas in LaTeX count as prose.
pub fn not_prose(sentence: &str) -> Option<SkipReason> {
    let tokens = || sentence.split(' ');
    let count = |is_kind: fn(&str) -> bool| tokens().filter(|token| is_kind(token)).count();
    let n_syntax = sentence.bytes().filter(|b| b"{};=|".contains(b)).count();
    let (n_tokens, n_plain) = (tokens().count(), count(is_plain));
    let is_latex = || sentence.contains('\\') || sentence.matches('$').count() >= 2 && n_syntax > 0;
    if n_plain * 3 >= n_tokens * 2 && n_syntax < 8 || is_latex() {
        return None;
    }
    let n_of = |c| sentence.matches(c).count();
    if count(is_address) >= n_plain.max(3) {
        Some(SkipReason::Links)
    } else if count(is_number) >= (n_plain * 3).max(12) || n_of('|') >= 8 && sentence.contains("--") {
        Some(SkipReason::Table)
    } else if n_of('{') + n_of('}') >= 2 && n_of(';') + n_of('=') + n_of(':') >= 3 && n_plain * 2 < n_tokens {
        Some(SkipReason::Code)
    } else {
        None
    }
}
