//! A battle, without an ECS: its components, its kinds of entity and its rules.
//!
//! Soldiers chase and shoot each other, and towers shoot too. A shot wounds its victim, may leave
//! a status effect, and ends as a spark. A dead soldier drops a pickup, and its camp sends a
//! replacement. About 3% of the entities are spawned in each frame, and as many deleted.
//!
//! It keeps to the rules of [`bench_kit::game`].

mod components;
mod kinds;
mod rules;

pub use components::*;
pub use kinds::*;
pub use rules::*;

use super::Entity;
