//! What a generator's name tells about it.

/// The families of each maker. The first match wins, so a family comes before those whose names
/// it contains or borrows, as `gpt-j` and `deepseek-r1-distill-llama` do.
const MAKERS: [(&str, &[&str]); 14] = [
    ("EleutherAI", &["gpt j", "gptj", "gpt neo", "gpt neox", "gptneo", "gptneox", "pythia"]),
    ("DeepSeek", &["deepseek"]),
    ("Anthropic", &["claude", "anthropic"]),
    ("Google", &["gemini", "gemma", "palm", "bard", "flan", "t 5", "google"]),
    ("Meta", &["llama", "codellama", "opt", "meta"]),
    ("Mistral", &["mistral", "mixtral", "ministral", "magistral"]),
    ("Alibaba", &["qwen", "qwq"]),
    ("Moonshot", &["kimi"]),
    ("xAI", &["grok"]),
    ("Microsoft", &["phi"]),
    ("Cohere", &["cohere", "command r", "command a"]),
    ("Zhipu", &["glm", "chatglm"]),
    ("BigScience", &["bloom", "bloomz"]),
    ("OpenAI", &["gpt", "chatgpt", "openai", "davinci", "curie", "babbage", "ada", "o 1", "o 3", "o 4"]),
];

/// Families that were never tuned for dialogue. Flan-T5 and BLOOMZ were tuned on short tasks, and
/// their long texts read like a base model's.
const BASE_FAMILIES: [&str; 16] = [
    "gpt 2", "gpt j", "gptj", "gpt neo", "gpt neox", "gptneo", "gptneox", "pythia", "opt", "bloom", "bloomz",
    "flan", "t 5", "llama 1", "mpt", "grover",
];

/// GPT-3's sizes. With `text-` in front they are the instruction-tuned models.
const GPT_3: [&str; 4] = ["davinci", "curie", "babbage", "ada"];

/// LLaMA-1 has a size where its successors have a version.
const LLAMA_1: [&str; 5] = ["llama 7 b", "llama 13 b", "llama 30 b", "llama 33 b", "llama 65 b"];

/// A name as lower-case runs of letters or digits, each between spaces, so that `GPT2-XL` and
/// `gpt_2_xl` are alike and `opt` is not found in `optimus`.
struct Name(String);

impl Name {
    fn new(name: &str) -> Self {
        let mut parts = String::from(" ");
        let mut previous_is_digit = None;
        for c in name.chars().chain([' ']) {
            let is_digit = c.is_alphanumeric().then(|| c.is_numeric());
            if previous_is_digit.is_some() && is_digit != previous_is_digit {
                parts.push(' ');
            }
            if is_digit.is_some() {
                parts.extend(c.to_lowercase());
            }
            previous_is_digit = is_digit;
        }
        Self(parts)
    }

    fn has_any(&self, patterns: &[&str]) -> bool {
        patterns.iter().any(|pattern| {
            self.0
                .match_indices(pattern)
                .any(|(at, _)| self.0[..at].ends_with(' ') && self.0[at + pattern.len()..].starts_with(' '))
        })
    }
}

pub fn maker(generator: &str) -> Option<&'static str> {
    let name = Name::new(generator);
    MAKERS.iter().find(|(_, families)| name.has_any(families)).map(|&(maker, _)| maker)
}

pub fn is_base(generator: &str) -> bool {
    let name = Name::new(generator);
    if name.has_any(&["chat", "instruct", "it"]) {
        return false;
    }
    name.has_any(&["base"])
        || name.has_any(&BASE_FAMILIES)
        || name.has_any(&LLAMA_1)
        || (name.has_any(&GPT_3) && !name.has_any(&["text"]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_give_maker_and_kind() {
        for (name, made_by, base) in [
            ("gpt2-xl", Some("OpenAI"), true),
            ("GPT_2", Some("OpenAI"), true),
            ("davinci", Some("OpenAI"), true),
            ("text-davinci-003", Some("OpenAI"), false),
            ("gpt4", Some("OpenAI"), false),
            ("gpt-4o-2024-05-13", Some("OpenAI"), false),
            ("chatgpt-dec-2022", Some("OpenAI"), false),
            ("o3-mini", Some("OpenAI"), false),
            ("gpt-j-6b", Some("EleutherAI"), true),
            ("EleutherAI/gpt-neox-20b", Some("EleutherAI"), true),
            ("opt-2.7b", Some("Meta"), true),
            ("llama-7b", Some("Meta"), true),
            ("llama-2-70b", Some("Meta"), false),
            ("llama3.1-70b", Some("Meta"), false),
            ("flan-t5-xxl", Some("Google"), true),
            ("google-palm", Some("Google"), false),
            ("gemma-3-27b-it", Some("Google"), false),
            ("bloomz-7b", Some("BigScience"), true),
            ("claude-instant", Some("Anthropic"), false),
            ("deepseek-r1-distill-llama-70b", Some("DeepSeek"), false),
            ("Qwen3-4B-Base", Some("Alibaba"), true),
            ("mpt-30b-chat", None, false),
            ("optimus-alpha", None, false),
            ("unknown-llm", None, false),
            ("", None, false),
        ] {
            assert_eq!((maker(name), is_base(name)), (made_by, base), "{name}");
        }
    }
}
