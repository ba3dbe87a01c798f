//! What the whole games have in common.
//!
//! A game's components and rules are in `shared/`. Every port mounts that module as its own child,
//! and gives it an `Entity` type and a `derive_components!` macro.
//!
//! Three things make a game's result independent of entity ids and of iteration order:
//! - Chance comes from an entity's seed and the frame number.
//! - What one entity does to another commutes, as integer sums and unions of bits do.
//! - Nothing spawned, deleted, inserted or removed has an effect before the next frame.

use std::fmt::Debug;

use crate::{Routine, random::hash};

/// One port of a game.
pub trait Game: Sized + 'static {
    /// Runs one frame, and applies its structural changes.
    fn frame(&mut self);

    /// The live entities and a digest of their state, independent of ids and iteration order.
    fn census(&mut self) -> (usize, u64);

    /// Plays until short-lived entities die as fast as they are born.
    fn settled(mut self) -> Self {
        (0..40).for_each(|_| self.frame());
        self
    }

    /// Times one frame of the settled game.
    fn routine(self) -> Routine {
        let mut game = self.settled();
        Routine::repeat(move || game.frame())
    }
}

/// One component's share of a census. Shares are added, so their order does not matter.
pub fn digest(seed: u64, component: &dyn Debug) -> u64 {
    format!("{component:?}").bytes().fold(seed, |sum, byte| hash(sum, byte.into()))
}
