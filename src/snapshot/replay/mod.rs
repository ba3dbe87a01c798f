//! Runs a frame twice from one snapshot, and finds where the two runs part.

mod check;
mod trace;

pub use self::check::{Divergence, ReplayError, check_replay};
