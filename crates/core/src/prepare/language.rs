//! Finds the sentences that are not English, and names the text's language.
//!
//! Trigram detection is slow, and unsure of short or faulty English. So common English words vouch
//! for a sentence first, and the detector sees only runs of sentences that have too few.

use whatlang::Lang;

use super::words::{is_common_english, is_latin, words};

/// How much of a passage the detector reads, in bytes.
const SAMPLE: usize = 1000;
/// The fewest words of Latin script that can be called foreign inside an English text.
const MIN_FOREIGN_WORDS: usize = 8;

/// ISO 639-3 and 639-1 codes of the languages that the detector knows.
const CODES: &str = "afr:af aka:ak amh:am ara:ar aze:az bel:be ben:bn bul:bg cat:ca ces:cs cmn:zh cym:cy \
    dan:da deu:de ell:el eng:en epo:eo est:et fin:fi fra:fr guj:gu heb:he hin:hi hrv:hr hun:hu hye:hy ind:id \
    ita:it jav:jv jpn:ja kan:kn kat:ka khm:km kor:ko lat:la lav:lv lit:lt mal:ml mar:mr mkd:mk mya:my nep:ne \
    nld:nl nob:nb ori:or pan:pa pes:fa pol:pl por:pt ron:ro rus:ru sin:si slk:sk slv:sl sna:sn spa:es srp:sr \
    swe:sv tam:ta tel:te tgl:tl tha:th tuk:tk tur:tr ukr:uk urd:ur uzb:uz vie:vi yid:yi zul:zu";

#[derive(Clone, Copy, PartialEq)]
enum Look {
    English,
    Unsure,
    OtherScript,
}

pub struct Languages {
    /// For each sentence.
    pub is_foreign: Vec<bool>,
    /// ISO 639-1.
    pub main: Option<String>,
}

pub fn identify(sentences: &[&str]) -> Languages {
    let looks: Vec<Look> = sentences.iter().map(|sentence| look(sentence)).collect();
    let mut is_foreign: Vec<bool> = looks.iter().map(|&look| look == Look::OtherScript).collect();
    let mut start = 0;
    while start < sentences.len() {
        let (mut end, mut len) = (start, 0);
        while looks.get(end) == Some(&Look::Unsure) && len < SAMPLE {
            (end, len) = (end + 1, len + sentences[end].len());
        }
        if reads_as_foreign(&sentences[start..end]) {
            is_foreign[start..end].fill(true);
        }
        start = end.max(start + 1);
    }

    let those = |foreign: bool| sentences.iter().zip(&is_foreign).filter(move |(_, f)| **f == foreign);
    let size = |foreign| those(foreign).map(|(sentence, _)| sentence.len()).sum::<usize>();
    let lang = if size(true) > size(false) {
        let lang = whatlang::detect_lang(&sample(those(true).map(|(sentence, _)| *sentence)));
        // In a foreign text the benefit of the doubt goes the other way.
        is_foreign.iter_mut().zip(&looks).for_each(|(foreign, &look)| *foreign = look != Look::English);
        lang
    } else if looks.contains(&Look::English) {
        Some(Lang::Eng)
    } else {
        let info = whatlang::detect(&sample(sentences.iter().copied()));
        info.filter(|info| info.is_reliable() && info.lang() == Lang::Eng).map(|info| info.lang())
    };
    let code =
        |lang: Lang| CODES.split(' ').find_map(|pair| pair.strip_prefix(lang.code())?.strip_prefix(':'));
    Languages { is_foreign, main: lang.and_then(code).map(str::to_owned) }
}

fn look(sentence: &str) -> Look {
    let (mut n_words, mut n_common) = (0, 0);
    for word in words(sentence) {
        (n_words, n_common) = (n_words + 1, n_common + usize::from(is_common_english(word)));
    }
    if !sentence.is_ascii() {
        // In bytes, so that a Chinese character weighs as much as the letters that it does the work of.
        let size = |latin| -> usize {
            sentence.chars().filter(|&c| c.is_alphabetic() && is_latin(c) == latin).map(char::len_utf8).sum()
        };
        if size(false) > size(true).max(2) * (1 + n_common.min(2)) {
            return Look::OtherScript;
        }
    }
    if n_common > 0 && n_common * 10 >= n_words { Look::English } else { Look::Unsure }
}

fn reads_as_foreign(passage: &[&str]) -> bool {
    // Names and headings look foreign to the detector, and are capitalised.
    let small = passage.iter().flat_map(|s| words(s)).filter(|word| word.starts_with(char::is_lowercase));
    if small.take(MIN_FOREIGN_WORDS).count() < MIN_FOREIGN_WORDS {
        return false;
    }
    let sample = sample(passage.iter().copied());
    let Some(lang) = whatlang::detect_lang(&sample).filter(|&lang| lang != Lang::Eng) else { return false };
    // Spanish against Portuguese may be a close call; only the lead over English matters.
    let duel = whatlang::Detector::with_allowlist(vec![lang, Lang::Eng]).detect(&sample);
    duel.is_some_and(|info| info.lang() == lang && info.is_reliable())
}

fn sample<'a>(sentences: impl Iterator<Item = &'a str>) -> String {
    let mut sample = String::new();
    for c in sentences.flat_map(|sentence| sentence.chars().chain([' '])) {
        if sample.len() >= SAMPLE {
            break;
        }
        sample.push(c);
    }
    sample
}
