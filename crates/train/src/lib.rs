//! Fits the heads on labelled rows, and calibrates the verdict on human texts.

pub mod features;
pub mod sample;
