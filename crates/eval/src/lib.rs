//! Accuracy figures from labelled texts and the detector's reports. Runs no models and reads no files.

mod generator;
mod row;

pub use row::{Kind, Label, Row};
