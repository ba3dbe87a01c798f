//! What the parameters of one call are fetched from.

use shred::World;

use crate::entity::{EntitiesRef, EntitiesRes, fetch_entities};

/// The world from which a system's parameters are fetched.
#[derive(Clone, Copy)]
pub struct Scope<'w> {
    pub(crate) world: &'w World,
    /// Every storage guard needs them, so a schedule borrows them once and lends them to all its systems.
    entities: Option<&'w EntitiesRes>,
}

impl<'w> Scope<'w> {
    #[inline(always)]
    pub(crate) fn new(world: &'w World, entities: Option<&'w EntitiesRes>) -> Self {
        Self { world, entities }
    }

    /// The world. Fetch from it only what the parameter has declared in its [`Uses`](super::Uses).
    #[inline]
    pub fn world(self) -> &'w World {
        self.world
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn entities(self) -> EntitiesRef<'w> {
        match self.entities {
            Some(entities) => EntitiesRef::Lent(entities),
            None => EntitiesRef::Fetched(fetch_entities(self.world)),
        }
    }
}
