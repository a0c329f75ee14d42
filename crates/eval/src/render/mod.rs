//! An evaluation for people to read. Both formats show the same tables and notes.

pub mod html;
pub mod markdown;
mod plots;
mod tables;
