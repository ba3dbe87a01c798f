//! A function system's own queue of structural changes.

use std::{any::TypeId, marker::PhantomData};

use shred::{Fetch, World};
use turnstile_dispatcher::internal::{Access, Slot};

use super::{
    changes::{Closure, Insert, Remove, Spawn},
    queue::Queue,
};
use crate::{
    Bundle, EntitiesRes, Entity, MaybeSend, Param,
    system::Moment,
    world::{Editor, fetch_entities},
};

/// A system parameter that spawns, deletes and changes entities.
///
/// Commands apply at the end of the system's workload, or else of its stage: system by system in
/// schedule order, and in the order they were given. So the result, handles included, is the same on
/// any number of threads. Systems never wait for each other over their commands.
///
/// A command whose entity has died is skipped, and reported as a [`CommandError`](crate::CommandError).
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// # #[derive(Component)] struct Ship;
/// #[derive(Component)]
/// struct Escorts(Entity);
///
/// let mut world = World::new();
/// world.run(|mut commands: Commands| {
///     let flagship = commands.spawn(Ship).id();
///     commands.spawn((Ship, Escorts(flagship)));
/// });
/// assert_eq!(world.read_storage::<Ship>().count(), 2);
/// ```
pub struct Commands<'a> {
    pub(super) queue: &'a mut Queue,
    lane: usize,
    entities: Fetch<'a, EntitiesRes>,
}

/// The commands that need no handle in return.
macro_rules! plain_commands {
    () => {
        /// Deletes an entity and its components.
        #[inline]
        pub fn delete(&mut self, entity: Entity) {
            self.queue.push(entity);
        }

        /// Gives an entity a component, or a bundle's components.
        #[inline]
        pub fn insert(&mut self, entity: Entity, bundle: impl Bundle + MaybeSend + 'static) {
            self.queue.push(Insert(entity, bundle));
        }

        /// Takes a component, or a bundle's components, from an entity.
        #[inline]
        pub fn remove<B: Bundle + 'static>(&mut self, entity: Entity) {
            self.queue.push(Remove::<B>(entity, PhantomData));
        }

        /// Runs a closure on the whole world.
        pub fn run(&mut self, closure: impl FnOnce(&mut World) + MaybeSend + 'static) {
            self.queue.push(Closure(closure));
        }
    };
}
#[cfg(feature = "parallel")]
pub(super) use plain_commands;

impl Commands<'_> {
    /// Creates an entity with a bundle's components. Call [`id`](Spawned::id) for its handle.
    #[inline]
    pub fn spawn<B: Bundle + MaybeSend + 'static>(&mut self, bundle: B) -> Spawned<'_> {
        let reserved = &mut self.queue.push(Spawn { reserved: None, bundle }).reserved;
        Spawned {
            reserved,
            entities: &self.entities,
            lane: self.lane,
            kind: TypeId::of::<B::Parts>(),
        }
    }

    plain_commands!();
}

/// A queued spawn.
pub struct Spawned<'a> {
    reserved: &'a mut Option<Entity>,
    entities: &'a EntitiesRes,
    lane: usize,
    kind: TypeId,
}

impl Spawned<'_> {
    /// The entity's handle, which can be stored and used in commands at once.
    ///
    /// Joins over the entities see it once the commands have applied. A sudden burst of these calls
    /// leaves gaps between its words, which later spawns fill.
    #[must_use]
    pub fn id(self) -> Entity {
        *self.reserved.insert(self.entities.reserve(self.lane, self.kind))
    }
}

#[derive(Default)]
pub struct CommandsState {
    queue: Queue,
    lane: usize,
}

impl Param for Commands<'_> {
    type State = CommandsState;
    type Item<'w> = Commands<'w>;

    fn declare(access: &mut Access) {
        access.read(Slot::of::<EntitiesRes>());
    }

    #[inline]
    fn fetch<'w>(state: &'w mut CommandsState, world: &'w World) -> Commands<'w> {
        Commands { queue: &mut state.queue, lane: state.lane, entities: fetch_entities(world) }
    }

    #[inline]
    fn notify(state: &mut CommandsState, moment: &mut Moment<'_>) {
        match moment {
            Moment::Survey(survey) => {
                state.lane = survey.lanes;
                survey.lanes += 1;
            }
            Moment::Pending(pending) => **pending |= !state.queue.is_empty(),
            Moment::Apply(world) if !state.queue.is_empty() => {
                state.queue.apply(&mut Editor::new(world), None)
            }
            _ => {}
        }
    }
}
