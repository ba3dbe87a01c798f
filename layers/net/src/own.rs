//! The entities of whoever plays in this world.

use std::fmt;

use turnstile_ecs::prelude::*;

use crate::components::{LocalPlayer, Owner};

/// A read-only system parameter that finds the entities whose [`Owner`] is the [`LocalPlayer`], on a host and on a
/// client alike. A camera or a HUD finds its character with it. There are none until a client has joined.
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// # use turnstile_net::*;
/// # #[derive(Component)] struct Stamina(u32);
/// fn own_stamina(own: OwnEntities, staminas: ReadStorage<Stamina>) -> Option<u32> {
///     own.iter().find_map(|it| Some(staminas.get(it)?.0))
/// }
///
/// let mut world = World::new();
/// let other = world.spawn((Owner(ClientId(1)), Stamina(3)));
/// world.spawn((Owner(ClientId::HOST), Stamina(9)));
/// assert_eq!(world.run(own_stamina), None);
///
/// world.insert(LocalPlayer(Some(ClientId::HOST))); // As `Server::play` does.
/// assert_eq!(world.run(own_stamina), Some(9));
/// assert!(!OwnEntities::of(&world).contains(other));
/// ```
#[derive(Param)]
pub struct OwnEntities<'a> {
    player: Read<'a, LocalPlayer>,
    owners: ReadStorage<'a, Owner>,
}

impl<'a> OwnEntities<'a> {
    /// The same outside a system, as in the function that makes a tick's input.
    ///
    /// # Panics
    /// If the world has neither a [`Server`](crate::Server) nor a [`Client`](crate::Client).
    pub fn of(world: &'a World) -> Self {
        Self { player: world.system_data(), owners: world.read_storage() }
    }

    /// Those that are awake, in the order of their indices.
    pub fn iter(&self) -> impl Iterator<Item = Entity> {
        let all = (self.owners.fetched_entities(), &self.owners).join();
        all.filter(|(_, owner)| Some(owner.0) == self.player.0).map(|(entity, _)| entity)
    }

    /// Whether this is one of them.
    pub fn contains(&self, entity: Entity) -> bool {
        self.owners.get(entity).is_some_and(|owner| Some(owner.0) == self.player.0)
    }
}

impl fmt::Debug for OwnEntities<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
