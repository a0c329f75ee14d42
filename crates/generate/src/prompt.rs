//! Prompts as token ids. A special token's name in a user's text stays plain text.

use twinlens_core::Result;
use twinlens_core::options::check_length;

use crate::Generator;

/// It also stands before every prompt: the quantized models hold its keys and values in float32.
pub(crate) const END_OF_TEXT: u32 = 0;
pub const START_OF_TURN: u32 = 1;
pub const END_OF_TURN: u32 = 2;
/// The tokens below this are markers, not text.
pub(crate) const N_SPECIAL: u32 = 17;
/// What the instruct models' chat template puts first.
const SYSTEM: &str = "You are a helpful AI assistant named SmolLM, trained by Hugging Face";

impl Generator {
    /// A text to be continued.
    pub fn plain(&self, text: &str) -> Result<Vec<u32>> {
        check_length(text.len())?;
        Ok(self.tokenizer.encode(text)?.ids)
    }

    /// A message for the instruct model to answer.
    pub fn chat(&self, message: &str) -> Result<Vec<u32>> {
        let mut ids = Vec::new();
        for (speaker, text) in [("system", SYSTEM), ("user", message), ("assistant", "")] {
            if !ids.is_empty() {
                ids.push(END_OF_TURN);
                ids.extend(self.plain("\n")?);
            }
            ids.push(START_OF_TURN);
            ids.extend(self.plain(&format!("{speaker}\n{text}"))?);
        }
        Ok(ids)
    }
}
