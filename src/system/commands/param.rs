//! A function system's own queue of structural changes.

use std::{
    any::{TypeId, type_name},
    marker::PhantomData,
};

use shred::{ResourceId, World};
use turnstile_dispatcher::{MaybeSend, internal::Slot};

use super::{
    apply::{Closure, Edit, Insert, Instantiate, Modify, Remove, SendEvent, Spawn},
    queue::Queue,
};
use crate::{
    entity::{
        BundleType, EntitiesRef, EntitiesRes, Lane, Share, ViewOnly, fetch_entities, handle::Entity,
    },
    event::{
        Event,
        observe::{self, States},
    },
    relation::{Link, Relation},
    storage::Component,
    system::{
        BuiltIn, Memo, Param, Recording, Replay, Scope,
        custom::{Deferred, Detached, Part, PerWorld, Rewound, Stash, Stocked, Uses},
    },
    world::{
        edit::{Bundle, Parts, bundle_type},
        editor::Editor,
    },
};

/// A system parameter that spawns, deletes and changes entities.
///
/// Commands apply at the end of the system's workload or stage, or before a later exclusive system,
/// whichever comes first: system by system in schedule order, and in the order they were given. So the result, handles included, is the same on
/// any number of threads.
///
/// A command whose entity has died is skipped, and reported as a [`CommandError`](crate::CommandError).
///
/// An order alone, as from `in_order`, `after` or `chain`, applies no commands.
///
/// Each system writes commands into a buffer of its own, which it keeps, so they conflict with nothing
/// and need no allocation each. Applying them takes the whole world, and no system runs meanwhile. A
/// workload with nothing to apply stalls nothing. The [`entity`](crate::entity#handles-in-a-schedule)
/// module says how handles are given out.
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
    lane: &'a mut Lane,
    share: Option<Share>,
    pub(crate) entities: EntitiesRef<'a>,
}

/// The commands that need no handle in return.
macro_rules! plain_commands {
    () => {
        /// Deletes an entity and its components, unless a relation [refuses](crate::OnDelete::Refuse).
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

        /// Changes an entity's component in place, as through `get_mut`: no hook runs, and nothing
        /// happens if `get_mut` would find none.
        ///
        /// The system needs no access to the storage, so several can write it side by side without
        /// an order. Changes to one entity all apply, in schedule order.
        #[inline]
        pub fn modify<T: Component>(
            &mut self,
            entity: Entity,
            change: impl FnOnce(&mut T) + MaybeSend + 'static,
        ) {
            self.queue.push(Modify(entity, change, PhantomData));
        }

        /// Sends an event when the commands apply, as `world.send_event` would.
        pub fn send_event(&mut self, event: impl Event) {
            self.queue.push(SendEvent(event));
        }

        /// Links `source` to `target`, as [`Links::link`](crate::relation::Links::link) would.
        #[inline]
        pub fn link(&mut self, source: Entity, data: impl Relation, target: Entity) {
            self.insert(source, Link(data, target));
        }

        /// Removes the link between these two, if there is one.
        pub fn unlink<R: Relation>(&mut self, source: Entity, target: Entity) {
            self.edit(move |editor| drop(editor.table::<R>().0.unlink_ends([source, target])));
        }

        /// As [`WorldOps::trigger`](crate::world::WorldOps::trigger).
        pub fn trigger(&mut self, entity: Entity, event: impl Event) {
            self.edit(move |editor| observe::trigger(editor, entity, Vec::new(), event));
        }

        /// As [`WorldOps::bubble`](crate::world::WorldOps::bubble).
        pub fn bubble<R: Relation>(&mut self, entity: Entity, event: impl Event) {
            self.edit(move |editor| observe::bubble::<R>(editor, entity, event));
        }

        /// As [`WorldOps::set_state`](crate::world::WorldOps::set_state).
        pub fn set_state(&mut self, state: impl States) {
            self.edit(move |editor| observe::set_state(editor, state));
        }

        /// As [`WorldOps::set_dormant`](crate::world::WorldOps::set_dormant).
        #[inline]
        pub fn set_dormant(&mut self, entity: Entity, is_dormant: bool) {
            self.edit(move |editor| {
                if editor.set_dormant(entity, is_dormant).is_err() {
                    editor.report_dead(entity, "set_dormant", "");
                }
            });
        }

        pub(crate) fn edit(&mut self, edit: impl FnOnce(&mut Editor<'_>) + MaybeSend + 'static) {
            self.queue.push(Edit(edit));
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
        let (bundle, variant) = with_variant(bundle);
        let reserved = &mut self.queue.push(Spawn { reserved: None, bundle }).reserved;
        let Self { entities, lane, share, .. } = self;
        Spawned {
            reserved,
            entities,
            lane,
            share: *share,
            bundle: bundle_type::<B::Parts>(variant),
        }
    }

    /// As [`WorldOps::instantiate`](crate::world::WorldOps::instantiate). Neighbouring calls for one template
    /// are made as a batch, unless they ask for the [`id`](Spawned::id).
    ///
    /// A dead template is reported as a [`CommandError`](crate::CommandError). One that cannot be
    /// cloned is a panic when the command applies.
    pub fn instantiate<B: Bundle + MaybeSend + 'static>(
        &mut self,
        template: Entity,
        overrides: B,
    ) -> Spawned<'_> {
        let command = self.queue.push(Instantiate { template, reserved: None, overrides });
        // The template's components are not known yet, so these handles share words of their own.
        let bundle = BundleType {
            id: (TypeId::of::<Instantiate<B>>(), 0),
            list: |members, _| {
                members.push((ResourceId::new::<Instance<B>>(), type_name::<Instance<B>>()));
            },
        };
        let bundle = if template.is_view() || B::Parts::IS_VIEW {
            bundle_type::<ViewOnly>(0)
        } else {
            bundle
        };
        let Self { entities, lane, share, .. } = self;
        Spawned { reserved: &mut command.reserved, entities, lane, share: *share, bundle }
    }

    plain_commands!();
}

/// Stands for the components of a template that `B` overrides.
type Instance<B> = fn(B);

#[inline(always)]
fn with_variant<B: Bundle>(bundle: B) -> (B, u64) {
    if B::Parts::OPTIONS == 0 {
        return (bundle, 0);
    }
    let parts = bundle.into_parts();
    let variant = parts.variant();
    (B::from_parts(parts), variant)
}

/// A queued spawn.
pub struct Spawned<'a> {
    reserved: &'a mut Option<Entity>,
    entities: &'a EntitiesRes,
    lane: &'a mut Lane,
    share: Option<Share>,
    bundle: BundleType,
}

impl Spawned<'_> {
    /// The entity's handle, which can be stored and used in commands at once.
    ///
    /// Joins over the entities see it once the commands have applied. It never waits for another
    /// system, and is the same on any number of threads, unless the frame returns
    /// [`UnrepeatableHandles`](crate::RunError::UnrepeatableHandles).
    ///
    /// # Panics
    /// If the world has no free index left.
    #[must_use]
    pub fn id(self) -> Entity {
        *self.reserved.insert(self.lane.reserve(self.bundle, self.entities, self.share))
    }
}

#[derive(Default)]
pub struct CommandsState {
    queue: Queue,
    lane: Lane,
    /// `None` if no other creator runs beside the system. It then needs no indices set aside.
    share: Option<Share>,
}

impl PerWorld for CommandsState {
    fn swap_world(&mut self, stash: &mut Stash) {
        stash.swap(&mut self.queue);
        stash.swap(&mut self.lane);
    }
}

impl Deferred for CommandsState {
    fn pending(&self) -> usize {
        self.queue.len()
    }

    #[inline]
    fn has_pending(&self) -> bool {
        !self.queue.is_empty()
    }

    fn apply(&mut self, editor: &mut Editor<'_>) {
        self.queue.apply(editor, None);
    }

    fn discard(&mut self) {
        if !self.queue.is_empty() {
            drop(std::mem::take(&mut self.queue));
        }
    }

    fn detach(&mut self) -> Option<Box<dyn Detached>> {
        Some(Box::new(Self { queue: std::mem::take(&mut self.queue), ..Self::default() }))
    }
}

impl Stocked for CommandsState {
    fn take_share(&mut self, share: Share) {
        self.share = Some(share);
    }

    fn stock_up(&mut self, entities: &mut EntitiesRes) {
        self.lane.stock_up(entities);
    }

    fn give_back(&mut self, entities: &mut EntitiesRes) {
        self.lane.give_back(entities);
    }
}

impl Rewound for CommandsState {
    fn record(&self, recording: &mut Recording<'_>) {
        recording.memos.push(Memo::Lane(self.lane.usage(&fetch_entities(recording.world))));
    }

    fn replay(&mut self, replay: &mut Replay<'_>) {
        let usage = replay.take(|memo| match memo {
            Memo::Lane(usage) => Some(usage),
            _ => None,
        });
        let lane = usage.map(|usage| Lane::with_usage(usage, &fetch_entities(replay.world)));
        self.lane = lane.unwrap_or_default();
    }
}

impl Param for Commands<'_> {
    type State = CommandsState;
    type Item<'w> = Commands<'w>;

    fn declare(uses: &mut Uses) {
        uses.access.read(Slot::of::<EntitiesRes>());
    }

    fn is_built_in(_: BuiltIn) -> bool {
        true
    }

    #[inline]
    fn fetch<'w>(state: &'w mut CommandsState, scope: Scope<'w>) -> Commands<'w> {
        let CommandsState { queue, lane, share } = state;
        Commands { queue, lane, share: *share, entities: scope.entities() }
    }

    #[inline]
    fn parts(state: &mut Self::State, visit: &mut impl FnMut(Part<'_>)) {
        visit(Part::Deferred(state));
        visit(Part::Stocked(state));
        visit(Part::Rewound(state));
    }
}
