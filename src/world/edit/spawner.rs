//! Many single changes for the price of one lookup.

use std::fmt;

use super::Bundle;
use crate::{
    entity::{error::WrongGeneration, handle::Entity},
    world::editor::Editor,
};

/// Spawns and deletes as the world does, but looks each storage up only once.
///
/// It suits a loop that needs each handle at once, or mixes several bundle types. Made by
/// [`WorldOps::spawner`](crate::world::WorldOps::spawner).
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// #[derive(Component)]
/// struct Follows(Entity);
///
/// let mut world = World::new();
/// let mut spawner = world.spawner();
/// let head = spawner.spawn(());
/// let tail = (0..99).fold(head, |ahead, _| spawner.spawn(Follows(ahead)));
/// spawner.delete(tail)?;
/// assert_eq!(world.read_storage::<Follows>().count(), 98);
/// # Ok::<(), turnstile_ecs::WrongGeneration>(())
/// ```
pub struct Spawner<'w>(pub(crate) Editor<'w>);

impl Spawner<'_> {
    /// As [`WorldOps::spawn`](crate::world::WorldOps::spawn).
    #[inline]
    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.0.spawn(bundle.into_parts())
    }

    /// As [`WorldExt::delete_entity`](crate::world::WorldExt::delete_entity).
    #[inline]
    pub fn delete(&mut self, entity: Entity) -> Result<(), WrongGeneration> {
        self.0.delete_unless_held(&[entity]).map_err(|(error, _)| error)
    }
}

impl fmt::Debug for Spawner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Spawner").finish_non_exhaustive()
    }
}
