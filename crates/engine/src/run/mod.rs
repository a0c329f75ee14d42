//! Runs the pair on workers that share no memory. Each owns some layers of both models and some
//! slices of the vocabulary; a coordinator passes batches of activations from one to the next.

mod engine;
pub mod messages;
mod partials;
pub mod plan;
mod schedule;
mod shard;
mod worker;

use twinlens_core::Result;

pub use self::engine::{Engine, Setup};
pub use self::messages::Tap;
use self::messages::{Reply, Task, Ticketed};
pub use self::schedule::{Pass, Window};
pub use self::worker::Worker;

/// The platform's message passing. Each worker gives its tasks to a [`Worker`], in order.
pub trait Workers {
    fn count(&self) -> usize;

    fn send(&mut self, worker: usize, task: Ticketed<Task>);

    /// The next reply of any worker; an error if one has died. Dropping the future loses nothing.
    async fn receive(&mut self) -> Result<Ticketed<Reply>>;
}
