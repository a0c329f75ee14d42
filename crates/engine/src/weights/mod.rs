//! What a model pair consists of, and how it is made from the published weights.

pub mod matrix;
pub mod pair;
pub mod parts;
pub(crate) mod pod;
pub mod recipe;
pub mod seeded;
