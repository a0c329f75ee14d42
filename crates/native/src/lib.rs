//! What the engine needs of a native program: downloads, a cache folder and threads.

mod files;
mod host;
mod threads;

pub use files::{UNFINISHED, copy_whole, write_whole};
pub use host::NativeHost;
pub use threads::Threads;
