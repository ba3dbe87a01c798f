//! What the parameters of one call are fetched from.

use shred::World;

use crate::entity::{EntitiesRef, EntitiesRes, fetch_entities};

/// A world, and its entities if they are borrowed already. Every storage guard needs those, so a
/// schedule borrows them once and lends them to all its systems.
#[derive(Clone, Copy)]
pub struct Scope<'w> {
    pub(crate) world: &'w World,
    entities: Option<&'w EntitiesRes>,
}

impl<'w> Scope<'w> {
    #[inline(always)]
    pub(crate) fn new(world: &'w World, entities: Option<&'w EntitiesRes>) -> Self {
        Self { world, entities }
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
