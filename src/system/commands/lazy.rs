//! The deferred queue of the specs API.

use std::{
    marker::PhantomData,
    mem,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
};

use parking_lot::Mutex;
use shred::World;
use turnstile_dispatcher::{MaybeSend, MaybeSync, internal::Slot};

use super::{
    apply::{Closure, Insert, InsertAll, Remove},
    queue::{Applying, Command, Queue},
};
use crate::{
    entity::{EntitiesRes, handle::Entity},
    storage::Component,
    system::report_to_trace,
    world::{edit::Builder, editor::Editor},
};

/// A resource that queues changes for the next `maintain`. Systems only need to read it.
///
/// The changes apply first in, first out, including those that are queued meanwhile. One whose
/// entity has died is reported as a [`CommandError`](crate::CommandError).
///
/// ```
/// # use turnstile_ecs::prelude::*;
/// # #[derive(Component)] struct Spark;
/// let mut world = World::new();
/// let spark = world.fetch::<LazyUpdate>().create_entity(&world.entities()).with(Spark).build();
/// world.maintain();
/// assert!(world.read_storage::<Spark>().contains(spark));
/// ```
pub struct LazyUpdate {
    queue: Mutex<Queue>,
    /// Set while read-only systems run.
    pub(crate) is_read_only: bool,
}

// As in specs. A panic in lazy work leaves the queue usable.
impl std::panic::UnwindSafe for LazyUpdate {}
impl std::panic::RefUnwindSafe for LazyUpdate {}

impl Default for LazyUpdate {
    fn default() -> Self {
        Slot::of::<Self>().keep_order();
        Self { queue: Mutex::default(), is_read_only: false }
    }
}

impl LazyUpdate {
    /// Queues the insertion of a component.
    #[inline]
    pub fn insert<C: Component + MaybeSend + MaybeSync>(&self, e: Entity, c: C) {
        self.push(Insert(e, c));
    }

    /// Queues the insertion of many components. The iterator runs during `maintain`.
    pub fn insert_all<C, I>(&self, iter: I)
    where
        C: Component + MaybeSend + MaybeSync,
        I: IntoIterator<Item = (Entity, C)> + MaybeSend + MaybeSync + 'static,
    {
        self.push(InsertAll(iter));
    }

    /// Queues the removal of a component.
    #[inline]
    pub fn remove<C: Component>(&self, e: Entity) {
        self.push(Remove::<C>(e, PhantomData));
    }

    /// Queues a closure.
    pub fn exec<F: FnOnce(&mut World) + MaybeSend + MaybeSync + 'static>(&self, f: F) {
        self.push(Closure(f));
    }

    /// The same as [`exec`](Self::exec).
    pub fn exec_mut<F: FnOnce(&mut World) + MaybeSend + MaybeSync + 'static>(&self, f: F) {
        self.exec(f);
    }

    /// Creates an entity now, and returns a builder that queues its components.
    pub fn create_entity(&self, ent: &EntitiesRes) -> LazyBuilder<'_> {
        LazyBuilder { entity: ent.create(), lazy: self }
    }

    #[inline]
    fn push(&self, command: impl Command) {
        assert!(
            !self.is_read_only,
            "a read-only system cannot queue a lazy update. Do that in a system that simulates"
        );
        self.queue.lock().push(command);
    }

    #[inline]
    pub(crate) fn apply(editor: &mut Editor<'_>) {
        let home = editor.resource(Self::default).queue.get_mut();
        if !home.is_empty() {
            Self::apply_taken(mem::take(home), editor);
        }
    }

    pub(crate) fn has_work(world: &mut World) -> bool {
        world.get_mut::<Self>().is_some_and(|lazy| !lazy.queue.get_mut().is_empty())
    }

    /// Drops what is queued.
    #[inline]
    pub(crate) fn discard(editor: &mut Editor<'_>) {
        let home = editor.resource(Self::default).queue.get_mut();
        if !home.is_empty() {
            drop(mem::take(home));
        }
    }

    fn apply_taken(mut queue: Queue, editor: &mut Editor<'_>) {
        let outcome = catch_unwind(AssertUnwindSafe(|| queue.apply(editor, Some(Self::swap_home))));
        Self::swap_home(editor.world(), &mut queue);
        outcome.unwrap_or_else(|payload| resume_unwind(payload));
    }

    /// Tells a trace whose updates those are that were queued since the last call, once they apply.
    pub(crate) fn sign(world: &World, author: Option<&str>) {
        let Some(lazy) = world.try_fetch::<Self>() else { return };
        let mut queue = lazy.queue.lock();
        if !queue.is_empty() && !queue.ends_with::<Signature>() {
            queue.push(Signature(author.map(String::from)));
        }
    }

    fn swap_home(world: &mut World, queue: &mut Queue) {
        mem::swap(Editor::new(world).resource(Self::default).queue.get_mut(), queue);
    }
}

/// The builder of [`LazyUpdate::create_entity`].
#[must_use = "call `build` to finish the entity"]
pub struct LazyBuilder<'a> {
    /// The entity, which exists already.
    pub entity: Entity,
    /// The queue that its components go to.
    pub lazy: &'a LazyUpdate,
}

impl Builder for LazyBuilder<'_> {
    #[inline]
    fn with<C: Component + MaybeSend + MaybeSync>(self, component: C) -> Self {
        self.lazy.insert(self.entity, component);
        self
    }

    fn build(self) -> Entity {
        self.entity
    }
}

/// Follows the updates of one system in the queue. Only a trace puts it there.
struct Signature(Option<String>);

impl Command for Signature {
    fn apply(applying: &mut Applying<'_, '_>) {
        let (mut front, editor) = applying.front::<Self>();
        if let Some(Self(author)) = front.next() {
            match author {
                Some(author) => report_to_trace!(editor.world(), Commands & author),
                None => report_to_trace!(editor.world(), Upkeep),
            }
        }
    }
}
