//! One labelled text, as a line of a JSONL file holds it.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::generator;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Label {
    Human,
    Machine,
    Mixed,
}

/// How a text came about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Human,
    /// Untouched text of a chat model, or of a generator that is not named.
    Chat,
    /// Untouched text of a base generator, such as GPT-2.
    Base,
    /// Human text that a model revised.
    Revised,
    /// Machine text that was altered afterwards.
    Disguised,
    Mixed,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Human => "human",
            Self::Chat => "chat",
            Self::Base => "base",
            Self::Revised => "revised",
            Self::Disguised => "disguised",
            Self::Mixed => "mixed",
        }
    }
}

/// The attacks that start from human text. All others count as disguises of machine text.
const REVISIONS: [&str; 4] = ["rewrite", "polish", "expand", "simplify"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub id: Option<Value>,
    pub text: String,
    pub label: Label,
    pub generator: Option<String>,
    /// The genre.
    pub domain: Option<String>,
    /// The first part of the language's tag, in lower case: `en` where the file has `en-GB`.
    #[serde(default, deserialize_with = "language_tag")]
    pub lang: Option<String>,
    pub source: Option<String>,
    /// Whether the author is a native speaker.
    pub native: Option<bool>,
    /// Shared by texts with one prompt or original.
    #[serde(default, deserialize_with = "string_or_number")]
    pub group: Option<String>,
    pub split: Option<String>,
    pub may_train: Option<bool>,
    pub attack: Option<String>,
    /// Who wrote each range of a mixed text, in code points.
    pub spans: Option<Vec<(usize, usize, Label)>>,
    pub note: Option<String>,
}

impl Row {
    /// A row with only the required fields.
    pub fn new(text: impl Into<String>, label: Label) -> Self {
        Self {
            id: None,
            text: text.into(),
            label,
            generator: None,
            domain: None,
            lang: None,
            source: None,
            native: None,
            group: None,
            split: None,
            may_train: None,
            attack: None,
            spans: None,
            note: None,
        }
    }

    pub fn kind(&self) -> Kind {
        match (self.label, self.attack_name()) {
            (Label::Human, _) => Kind::Human,
            (Label::Mixed, _) => Kind::Mixed,
            (Label::Machine, Some(attack)) if REVISIONS.contains(&attack.as_str()) => Kind::Revised,
            (Label::Machine, Some(_)) => Kind::Disguised,
            (Label::Machine, None) if self.generator.as_deref().is_some_and(generator::is_base) => Kind::Base,
            (Label::Machine, None) => Kind::Chat,
        }
    }

    /// Who made the generator, judged by its name; `other` if that does not tell.
    pub fn maker(&self) -> &'static str {
        self.generator.as_deref().and_then(generator::maker).unwrap_or("other")
    }

    /// English if the row has no tag.
    pub fn language(&self) -> &str {
        self.lang.as_deref().unwrap_or("en")
    }

    /// By the tag's first part. A row without a tag is in any language.
    pub fn is_in(&self, language: &str) -> bool {
        self.lang.as_ref().is_none_or(|own| *own == primary_language(language))
    }

    pub fn n_words(&self) -> usize {
        count_words(self.text.chars())
    }

    /// The attack in lower case. Data sets also write its absence as `none` or an empty string.
    pub(crate) fn attack_name(&self) -> Option<String> {
        let name = self.attack.as_deref()?.trim().to_lowercase();
        (!name.is_empty() && name != "none").then_some(name)
    }
}

/// Exports from spreadsheets leave an absent value as an empty string.
pub(crate) fn given(field: &Option<String>) -> Option<&str> {
    field.as_deref().filter(|value| !value.trim().is_empty())
}

fn language_tag<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Ok(given(&Option::deserialize(deserializer)?).map(primary_language))
}

fn primary_language(tag: &str) -> String {
    tag.trim().split(['-', '_']).next().unwrap_or_default().to_lowercase()
}

/// Runs between white space. Chinese and Japanese have no spaces, so there each character counts.
pub(crate) fn count_words(text: impl Iterator<Item = char>) -> usize {
    let (mut n_words, mut in_word) = (0, false);
    for c in text {
        let unspaced = matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}');
        let spaced = !unspaced && !c.is_whitespace();
        n_words += usize::from(unspaced || (spaced && !in_word));
        in_word = spaced;
    }
    n_words
}

fn string_or_number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::Null => Ok(None),
        Value::String(name) => Ok(Some(name)),
        Value::Number(number) => Ok(Some(number.to_string())),
        _ => Err(serde::de::Error::custom("`group` must be a string or a number")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(json: &str) -> Row {
        serde_json::from_str(json).unwrap()
    }

    #[test]
    fn a_language_is_its_tags_first_part_and_english_without_one() {
        for (tag, language) in [(r#""en-GB""#, "en"), (r#"" ZH_cn""#, "zh"), (r#""""#, "en"), ("null", "en")]
        {
            assert_eq!(
                parse(&format!(r#"{{"text": "a", "label": "human", "lang": {tag}}}"#)).language(),
                language
            );
        }
    }

    #[test]
    fn only_text_and_label_are_required() {
        assert_eq!(parse(r#"{"text": "a", "label": "human", "extra": 1}"#), Row::new("a", Label::Human));
        let row = parse(r#"{"text": "ab", "label": "mixed", "group": 7, "spans": [[0, 1, "human"]]}"#);
        assert_eq!(row.group.as_deref(), Some("7"));
        assert_eq!(row.spans, Some(vec![(0, 1, Label::Human)]));
        assert_eq!(parse(&serde_json::to_string(&row).unwrap()), row);
        assert!(serde_json::from_str::<Row>(r#"{"text": "a"}"#).is_err());
    }

    #[test]
    fn the_label_decides_the_kind_then_the_attack_then_the_generator() {
        for (label, generator, attack, kind) in [
            (Label::Human, Some("gpt2"), Some("homoglyph"), Kind::Human),
            (Label::Mixed, Some("gpt2"), None, Kind::Mixed),
            (Label::Machine, None, None, Kind::Chat),
            (Label::Machine, Some("gpt-4o"), Some("none"), Kind::Chat),
            (Label::Machine, Some("gpt2"), Some(""), Kind::Base),
            (Label::Machine, Some("gpt2"), Some("Polish"), Kind::Revised),
            (Label::Machine, Some("gpt2"), Some("paraphrase"), Kind::Disguised),
            (Label::Machine, None, Some("homoglyph"), Kind::Disguised),
        ] {
            let (generator, attack) = (generator.map(String::from), attack.map(String::from));
            let row = Row { generator, attack, ..Row::new("", label) };
            assert_eq!(row.kind(), kind, "{row:?}");
        }
    }

    #[test]
    fn words_are_counted_with_and_without_spaces() {
        for (text, n_words) in [("", 0), (" \n", 0), (" it's  a\u{a0}well-made\ncat ", 4), ("我有 3只cat", 5)]
        {
            assert_eq!(Row::new(text, Label::Human).n_words(), n_words, "{text}");
        }
    }
}
