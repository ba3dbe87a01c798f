//! What harvest sees of the world.

use std::fmt;

use turnstile_ecs::{World, system::ReadOnlyFn, world::WorldOps};

/// The world during harvest. It hides the `World`, since even `&World` can write a storage.
pub struct WorldView<'w>(pub(super) &'w mut World);

impl WorldView<'_> {
    /// Calls a function of [read-only parameters](turnstile_ecs::system::ReadOnlyParam) once. It may borrow from
    /// the caller, and return what it has found.
    ///
    /// # Panics
    /// If it creates or deletes an entity, or queues a lazy update.
    #[track_caller]
    pub fn run<Marker, F: ReadOnlyFn<Marker>>(&mut self, system: F) -> F::Output {
        self.0.run_read_only(system)
    }
}

impl fmt::Debug for WorldView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WorldView").finish_non_exhaustive()
    }
}
