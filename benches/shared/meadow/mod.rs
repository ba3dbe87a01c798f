//! A meadow, without an ECS: its components, its kinds of entity and its rules.
//!
//! Flowers stand still, fill with nectar and shed pollen, which drifts for a moment. Bees carry
//! nectar to their hive, and a flower that they drain wilts for a while. Wasps chase bees, and a
//! sting leaves one dazed. Flowers and bees die of age, and others take their places. About 2% of
//! the entities are spawned in each frame, and as many deleted.
//!
//! Unlike a soldier in the battle, an insect looks for goals only within its own patch.
//!
//! It keeps to the rules of [`bench_kit::game`].

mod components;
mod kinds;
mod rules;

pub use components::*;
pub use kinds::*;
pub use rules::*;

use super::Entity;
