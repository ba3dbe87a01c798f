//! What the benchmarks measure, and the harness that measures it.
//!
//! A case names a [`Work`]. Each library answers a `Work` with its [`Entry`]s, or with none if
//! it has no equivalent. The harness times the entries and compares them.

mod case;
mod cases;
mod entry;
pub mod frames;
pub mod game;
pub mod gameplay;
mod harness;
pub mod kernels;
pub mod net;
mod pooled;
pub mod population;
pub mod random;
pub mod rollback;
mod routine;
pub mod scene;
pub mod work;

pub use entry::{Enter, Entry, Library};
pub use game::Game;
pub use harness::{Entrants, Solo, main};
pub use routine::Routine;
pub use work::Work;
