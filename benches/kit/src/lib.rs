//! What the benchmarks measure, and the harness that measures it.
//!
//! A case names a [`Work`]. Each library answers a `Work` with its [`Entry`]s, or with none if
//! it has no equivalent. The harness times the entries and compares them.

mod case;
mod cases;
mod entry;
pub mod frames;
pub mod gameplay;
mod harness;
pub mod kernels;
pub mod net;
pub mod population;
pub mod random;
pub mod rollback;
mod routine;
pub mod scene;
pub mod work;

pub use entry::{Enter, Entry, Library};
pub use harness::{Entrants, main};
pub use routine::Routine;
pub use work::Work;

/// One port of the whole-game workload.
pub trait Game: Sized + 'static {
    /// Runs one frame, and applies its structural changes.
    fn frame(&mut self);

    /// The live entities and a digest of their state, independent of ids and iteration order.
    fn census(&mut self) -> (usize, u64);

    /// Plays until shots and sparks die as fast as they are born.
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

/// Expands to `$add!(component, ...)` for all that a [`Game::census`] digests: everything that
/// changes and holds no handle.
#[macro_export]
macro_rules! checked_components {
    ($add:ident) => {
        $add!(
            Pos, Vel, Heading, Angle, Tint, Sprite, Lifetime, Health, Wounds, Weapon, Treasury,
            Burning, Poisoned, Slowed, Stunned, Hasted
        )
    };
}
