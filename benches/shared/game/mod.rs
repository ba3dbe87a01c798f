//! A battle, without an ECS: its components, its kinds of entity and its rules.
//!
//! Soldiers chase and shoot each other, and towers shoot too. A shot wounds its victim, may leave
//! a status effect, and ends as a spark. A dead soldier drops a pickup, and its camp sends a
//! replacement. About 3% of the entities are spawned in each frame, and as many deleted.
//!
//! Every port mounts this module as its own child. That gives it types for which it may implement
//! its `Component` trait, and which hold its `Entity`.
//!
//! Three things make the result independent of entity ids and of iteration order:
//! - Chance comes from an entity's [`Seed`] and the frame number.
//! - What one entity does to another commutes: integer sums and unions of bits.
//! - Nothing spawned, deleted, inserted or removed has an effect before the next frame.

mod components;
mod kinds;
mod rules;

pub use components::*;
pub use kinds::*;
pub use rules::*;

use super::Entity;
