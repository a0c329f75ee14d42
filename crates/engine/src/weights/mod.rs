pub mod matrix;
pub(crate) mod pod;
