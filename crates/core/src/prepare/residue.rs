//! Recognises code, numbers and links that have no lines of their own to give them away.

use super::words::{is_address, is_number, is_plain};
use crate::report::SkipReason;

/// So many ASCII characters without a space are data, such as an image in Base64.
const BLOB_BYTES: usize = 1000;

/// Why a sentence is not prose, if it is not. Formulas in LaTeX count as prose.
pub fn not_prose(sentence: &str) -> Option<SkipReason> {
    let count = |is_kind: fn(&str) -> bool| sentence.split(' ').filter(|token| is_kind(token)).count();
    if sentence.len() >= BLOB_BYTES && count(|token| token.len() >= BLOB_BYTES && token.is_ascii()) > 0 {
        return Some(SkipReason::Code);
    }
    let n_of = |marks: &[u8]| sentence.bytes().filter(|b| marks.contains(b)).count();
    // Most sentences have too few digits and symbols to be anything else.
    if sentence.bytes().filter(|b| matches!(b, b'/'..=b'=' | b'{'..=b'}')).count() < 4 {
        return None;
    }
    let (n_tokens, n_plain) = (count(|_| true), count(is_plain));
    let (n_braces, n_semicolons) = (n_of(b"{}"), n_of(b";"));
    let n_keys = sentence.matches("\":").count();
    if n_keys >= 4 && n_braces + n_of(b"[") > 0 || n_keys >= 6 || n_braces >= 6 && n_semicolons >= 6 {
        Some(SkipReason::Code)
    } else if n_plain * 3 >= n_tokens * 2 || sentence.contains('\\') || n_of(b"$") >= 2 && n_braces > 0 {
        None
    } else if count(is_address) >= n_plain.max(3) {
        Some(SkipReason::Links)
    } else if count(is_number) >= (n_plain * 3).max(12) || n_of(b"|") >= 8 && sentence.contains("--") {
        Some(SkipReason::Table)
    } else {
        (n_braces >= 2 && n_semicolons >= 2 && n_plain * 2 < n_tokens).then_some(SkipReason::Code)
    }
}
