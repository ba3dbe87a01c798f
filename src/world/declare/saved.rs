//! The one declaration that gives a type a stable name, and serde.

use super::{hashing::Hashed, reflecting::Reflected, roles::Rewindable, storing::Stored};
use crate::{storage::Declaration, world::registry::Coverage};

impl<T, R> Declaration<T, R> {
    /// Has the type saved, counted in checksums and reached by reflection, all under `name`, and
    /// [`rewound`](Self::rewound) unless it is outside the simulation. It must be `Clone` and
    /// [`Portable`](crate::Portable).
    ///
    /// The derive says so as `#[turnstile(saved)]`, with the type's own name unless `name = ".."`
    /// gives another.
    ///
    /// # Panics
    /// When it is declared in a world where another type has that name in the same role.
    pub fn saved(mut self, name: &'static str) -> Self
    where
        R: Rewindable<T> + Hashed<T> + Stored<T> + Reflected<T>,
    {
        self.facts.stable_name = Some(name);
        if matches!(self.facts.coverage, Coverage::Undeclared) {
            R::rewind(&mut self);
        }
        R::hash(&mut self);
        R::store(&mut self);
        R::reflect(&mut self);
        self
    }
}
