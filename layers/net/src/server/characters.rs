//! Which entity each player plays.

use std::collections::BTreeMap;

use turnstile_ecs::{prelude::*, storage::Declaration};

use crate::components::{ClientId, NOBODY, Owner};

pub(super) type Spawn = Box<dyn FnMut(&mut World, ClientId) -> Entity + Send + Sync>;

/// The server's resource that says which entity each player plays, also while the player is away.
/// [`Server::on_new_player`](crate::Server::on_new_player) fills it. It is saved with the world.
#[derive(Resource, Clone, Debug, Default, PartialEq, Eq, Portable)]
#[turnstile(saved, name = "turnstile_net::Characters", with(Declaration::goes_with_entities))]
pub struct Characters(
    /// `NOBODY` tells a player who was removed from one who joined after this was saved.
    BTreeMap<ClientId, Entity>,
);

impl Characters {
    /// A player's character. It may have been deleted since.
    pub fn get(&self, client: ClientId) -> Option<Entity> {
        self.0.get(&client).copied().filter(|&it| it != NOBODY)
    }

    /// Makes an entity a player's character, as after a respawn, and returns the one before.
    pub fn insert(&mut self, client: ClientId, character: Entity) -> Option<Entity> {
        self.0.insert(client, character).filter(|&it| it != NOBODY)
    }

    /// Forgets a player, who will get a new character on coming back. The old one is not deleted.
    pub fn remove(&mut self, client: ClientId) -> Option<Entity> {
        self.insert(client, NOBODY)
    }

    /// Every player's, in the order of their ids.
    pub fn iter(&self) -> impl Iterator<Item = (ClientId, Entity)> {
        self.0.iter().map(|(&client, &character)| (client, character)).filter(|it| it.1 != NOBODY)
    }
}

/// Spawns a character for each player of whom the world has never heard, as after a load or a restore.
pub(super) fn welcome_strangers(
    world: &mut World,
    players: impl Iterator<Item = ClientId>,
    spawn: &mut Spawn,
) {
    for player in players {
        if world.get_mut::<Characters>().is_none_or(|it| !it.0.contains_key(&player)) {
            welcome(world, player, spawn);
        }
    }
}

/// Makes the characters of the players who are not `present` dormant, and wakes the others. That list ascends.
pub(super) fn hide_absent(world: &mut World, present: &[ClientId]) {
    let Some(characters) = world.try_fetch::<Characters>() else { return };
    let wanted =
        characters.iter().map(|(player, it)| (it, present.binary_search(&player).is_err()));
    let changes =
        Vec::from_iter(wanted.filter(|&(it, hides)| world.entities().is_dormant(it) != hides));
    drop(characters);
    changes.into_iter().for_each(|(character, hides)| _ = world.set_dormant(character, hides));
}

/// Drops what is left of the players who were removed, once they are away.
pub(super) fn tidy(world: &mut World, is_here: impl Fn(ClientId) -> bool) {
    if let Some(characters) = world.get_mut::<Characters>() {
        characters.0.retain(|&player, &mut character| character != NOBODY || is_here(player));
    }
}

/// Spawns a character for a player who has none that is alive.
pub(super) fn welcome(world: &mut World, client: ClientId, spawn: &mut Spawn) {
    let known = world.entry().or_insert_with(Characters::default).get(client);
    if !known.is_some_and(|it| world.is_alive(it)) {
        let character = spawn(world, client);
        _ = world.insert_bundle(character, Owner(client));
        world.entry().or_insert_with(Characters::default).insert(client, character);
    }
}
