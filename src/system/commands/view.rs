//! Commands that cannot change the simulation.

use std::{collections::VecDeque, fmt};

use turnstile_dispatcher::{MaybeSend, internal::Slot};
use turnstile_storages::internal::HeldPanic;

use crate::{
    entity::{EntitiesRef, EntitiesRes, ViewOnly, handle::Entity},
    system::{
        OnlyReads, Param, Scope,
        custom::{Deferred, Detached, Part, PerWorld, Stash, Uses},
    },
    world::{
        edit::{Bundle, Parts},
        editor::Editor,
    },
};

trait Change: FnOnce(&mut Editor<'_>) + MaybeSend {}

impl<F: FnOnce(&mut Editor<'_>) + MaybeSend> Change for F {}

/// [`Commands`](super::Commands) for the view: for an observer that takes [`OnAppear`](crate::event::OnAppear)
/// or [`OnVanish`](crate::event::OnVanish), and for any other system, even a read-only one.
///
/// They can do anything to the [view's entities](ViewOnly). A simulated entity can only get and lose
/// components that are [outside the simulation](crate::storage::Declaration::outside_simulation). Any
/// other change to it is a panic, and is not made. A command for a dead entity does nothing.
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// # #[derive(Component)] struct Hp(u32);
/// #[derive(Component)]
/// struct HealthBar;
///
/// let mut world = World::new();
/// world.observe(|unit: OnAppear<Hp>, mut view: ViewCommands| {
///     view.spawn((HealthBar, Link(ChildOf, unit.entity())));
/// });
/// world.spawn(Hp(10));
/// world.update_view()?;
/// assert_eq!(world.read_storage::<HealthBar>().count(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct ViewCommands<'a> {
    queue: &'a mut ViewQueue,
    entities: EntitiesRef<'a>,
}

impl ViewCommands<'_> {
    /// Creates an entity of the view. Joins see it once the commands have applied.
    pub fn spawn(&mut self, bundle: impl Bundle + MaybeSend + 'static) -> Entity {
        let entity = self.entities.reserve_for_view();
        self.push(entity, move |editor| {
            _ = editor.spawn_reserved(entity, (ViewOnly, bundle).into_parts())
        });
        entity
    }

    /// Gives an entity a component, or a bundle's components.
    pub fn insert<B: Bundle + MaybeSend + 'static>(&mut self, entity: Entity, bundle: B) {
        self.push(entity, move |editor| {
            if !entity.is_view() {
                B::Parts::insist_on_view_types(entity, editor);
            }
            _ = editor.insert(entity, bundle.into_parts());
        });
    }

    /// Takes a component, or a bundle's components, from an entity.
    pub fn remove<B: Bundle + 'static>(&mut self, entity: Entity) {
        self.push(entity, move |editor| {
            if !entity.is_view() {
                B::Parts::insist_on_view_types(entity, editor);
            }
            _ = editor.discard::<B::Parts>(entity);
        });
    }

    /// Deletes an entity of the view.
    #[track_caller]
    pub fn delete(&mut self, entity: Entity) {
        assert!(
            entity.is_view(),
            "the view cannot delete {entity:?}, which is the simulation's. Do that in a system that simulates"
        );
        self.push(entity, move |editor| editor.delete_or_report(vec![entity]));
    }

    fn push(&mut self, entity: Entity, change: impl Change + 'static) {
        self.queue.0.push_back((entity, Box::new(change)));
    }
}

impl fmt::Debug for ViewCommands<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ViewCommands").field("queued", &self.queue.0.len()).finish()
    }
}

/// Each change with the entity that it is for.
#[derive(Default)]
pub struct ViewQueue(VecDeque<(Entity, Box<dyn Change>)>);

impl PerWorld for ViewQueue {
    fn swap_world(&mut self, stash: &mut Stash) {
        stash.swap(self);
    }
}

impl Deferred for ViewQueue {
    fn pending(&self) -> usize {
        self.0.len()
    }

    fn apply(&mut self, editor: &mut Editor<'_>) {
        let was_at_work = std::mem::replace(&mut editor.entities().registry.is_view_at_work, true);
        let mut panic = HeldPanic::default();
        while let Some((entity, change)) = self.0.pop_front() {
            panic.catch(|| editor.entities().is_alive(entity).then(|| change(editor)));
        }
        editor.entities().registry.is_view_at_work = was_at_work;
        panic.resume();
    }

    fn discard(&mut self) {
        self.0.clear();
    }

    fn is_for_view(&self) -> bool {
        true
    }

    fn detach(&mut self) -> Option<Box<dyn Detached>> {
        Some(Box::new(std::mem::take(self)))
    }
}

impl OnlyReads for ViewCommands<'_> {}

impl Param for ViewCommands<'_> {
    type State = ViewQueue;
    type Item<'w> = ViewCommands<'w>;

    fn declare(uses: &mut Uses) {
        uses.access.read(Slot::of::<EntitiesRes>());
    }

    fn fetch<'w>(queue: &'w mut ViewQueue, scope: Scope<'w>) -> ViewCommands<'w> {
        ViewCommands { queue, entities: scope.entities() }
    }

    fn parts(queue: &mut ViewQueue, visit: &mut impl FnMut(Part<'_>)) {
        visit(Part::Deferred(queue));
    }
}
