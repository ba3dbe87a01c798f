//! The components that steer replication.

use std::fmt;

use serde::{Deserialize, Serialize};
use turnstile_ecs::prelude::*;

use crate::{
    rows::Row,
    wire::{self, HIDDEN, StandIns},
};

/// Names a client to its server. The transport chooses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ClientId(pub u64);

impl ClientId {
    /// The player who [plays](crate::Server::play) in the server's own world.
    pub const HOST: Self = Self(u64::MAX);
}

impl fmt::Display for ClientId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::HOST => f.write_str("the host"),
            Self(number) => write!(f, "client {number}"),
        }
    }
}

/// The resource that says who plays in this world: a client that has joined, or the host.
///
/// A host's world has every player's [`Owner`], so a camera or a HUD finds its character with this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LocalPlayer(pub Option<ClientId>);

/// What a handle becomes if the receiver may not see its entity. It is never alive.
///
/// On a client, the value that holds it is sent again when the entity comes into view. A component whose own
/// `Deserialize` refuses such a handle is absent until then.
pub const NOBODY: Entity = Entity::from_bits((i32::MAX as u64) << 32).unwrap();

/// The client whose entity this is. That client always sees it, gets its
/// [`owner_only`](crate::owner_only) components, and may [predict](crate::Client::predict) it.
///
/// On a client, only its own entities have one. It gives no right to write: see
/// [`grant`](crate::Server::grant).
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[turnstile(saved, name = "turnstile_net::Owner")]
pub struct Owner(pub ClientId);

/// Has every client that sees an entity [predict](crate::Client::play) it, whoever owns it, as with a ball.
///
/// Clients get the component too, so one system moves the entity on both sides.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[turnstile(saved, name = "turnstile_net::Predicted")]
pub struct Predicted;

/// Shows an entity and its descendants to this client, and hides them from the others, whatever their
/// [`Interest`](crate::Interest). The client gets their [`owner_only`](crate::owner_only) components, and
/// does not predict them. An [`Owner`] still sees what it owns.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[turnstile(saved, name = "turnstile_net::Private")]
pub struct Private(pub ClientId);

/// Puts an entity in a room, for [`Interest::Rooms`](crate::Interest::Rooms).
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[turnstile(saved, name = "turnstile_net::Room")]
pub struct Room(pub u32);

/// Has every client see an entity, whatever its [`Interest`](crate::Interest).
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[turnstile(saved, name = "turnstile_net::SeenByAll")]
pub struct SeenByAll;

/// An entity's share of a budget that is too small. With 8 it is sent eight times as often as with 1.
///
/// Without one it has 1, and 0 counts as 1. A client's own entities and the resources have 255.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[turnstile(saved, name = "turnstile_net::Priority")]
pub struct Priority(pub u8);

/// Matches an entity that a client spawns while [predicting](crate::Client::predict) with the
/// server's, so that the client keeps its handle.
///
/// Both sides spawn it with an [`Owner`] and the same key, such as the [tick](crate::Inputs::tick).
/// No two living entities of one owner may share a key. One that has no owner is [`Predicted`] instead.
/// The children that it is spawned with are matched too, by their order, and need no key.
///
/// The client's is deleted if the server has not confirmed it 16 ticks after its birth. If a packet was lost
/// meanwhile, it waits for the server to send that again.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[turnstile(saved, name = "turnstile_net::SpawnKey")]
pub struct SpawnKey(pub u32);

/// Marks those of a client's entities that stand for the server's.
#[derive(Component, Debug)]
#[turnstile(outside_simulation, left_out_of_clones)]
pub struct Replica {
    pub(crate) row: Row,
    pub(crate) incarnation: u32,
}

/// Sorts a child among its siblings.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[turnstile(outside_simulation, left_out_of_clones)]
pub(crate) struct Rank(pub i64);

impl Replica {
    /// How a client's handle travels.
    pub(crate) fn wire_handle(replicas: &ReadStorage<'_, Self>, local: Entity) -> Entity {
        replicas.get(local).map_or(HIDDEN, |it| wire::handle(it.row, it.incarnation))
    }

    /// How the handles of one event or input do.
    pub(crate) fn message_handles(
        replicas: &ReadStorage<'_, Self>,
    ) -> impl FnMut(Entity) -> Entity {
        let mut stand_ins = StandIns::default();
        move |local| match Self::wire_handle(replicas, local) {
            HIDDEN => stand_ins.of(local),
            handle => handle,
        }
    }
}

pub(crate) fn register(world: &mut World) {
    world.register::<Owner>();
    world.register::<Predicted>();
    world.register::<Private>();
    world.register::<Room>();
    world.register::<SeenByAll>();
    world.register::<Priority>();
    world.register::<SpawnKey>();
    world.register::<Replica>();
    world.insert(LocalPlayer(None));
    world.declare_resource::<LocalPlayer>(|it| it.outside_simulation());
}
