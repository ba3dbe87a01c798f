//! Commands from inside a parallel iterator.

use std::marker::PhantomData;

use rayon::iter::ParallelIterator;
use shred::World;
use turnstile_dispatcher::MaybeSend;

use super::{
    Commands,
    apply::{Closure, Edit, Insert, Instantiate, Modify, Remove, SendEvent, Spawn},
    param::plain_commands,
    queue::Queue,
};
use crate::{
    entity::handle::Entity,
    event::{
        Event,
        observe::{self, States},
    },
    relation::{Link, Relation},
    storage::Component,
    world::{edit::Bundle, editor::Editor},
};

/// The commands that one item of [`Commands::par_for_each`] can give.
pub struct ParCommands {
    queue: Queue,
}

impl ParCommands {
    /// Creates an entity with a bundle's components. Its handle is chosen when the command applies.
    #[inline]
    pub fn spawn(&mut self, bundle: impl Bundle + MaybeSend + 'static) {
        self.queue.push(Spawn { reserved: None, bundle });
    }

    /// [`spawn`](Self::spawn), and then a closure that gets the handle.
    ///
    /// A handle cannot be had sooner. To be the same in every run, it has to depend on how many the
    /// earlier items take, and those may not have run yet.
    ///
    /// It costs what `run` does, so prefer `Link` or `Children` in the bundle where a link is all that
    /// you need.
    ///
    /// ```rust
    /// use turnstile_ecs::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Hen(u32);
    ///
    /// #[derive(Component)]
    /// struct Egg;
    ///
    /// #[derive(Component)]
    /// struct Golden;
    ///
    /// #[derive(Component)]
    /// struct SitsOn(Entity);
    ///
    /// fn lay(entities: Entities, hens: ReadStorage<Hen>, mut commands: Commands) {
    ///     commands.par_for_each((&entities, &hens).par_join(), |commands, (hen, luck)| {
    ///         commands.spawn_then((Egg, (luck.0 == 7).then_some(Golden)), move |world, egg| {
    ///             world.insert_bundle(hen, SitsOn(egg)).unwrap();
    ///         });
    ///     });
    /// }
    ///
    /// let mut world = World::new();
    /// world.spawn_batch((0..10).map(Hen));
    /// world.run(lay);
    /// assert_eq!(world.read_storage::<SitsOn>().count(), 10);
    /// assert_eq!(world.read_storage::<Golden>().count(), 1);
    /// ```
    pub fn spawn_then(
        &mut self,
        bundle: impl Bundle + MaybeSend + 'static,
        then: impl FnOnce(&mut World, Entity) + MaybeSend + 'static,
    ) {
        self.run(|world| {
            let entity = Editor::new(world).spawn(bundle.into_parts());
            then(world, entity);
        });
    }

    /// As [`Commands::instantiate`].
    pub fn instantiate(&mut self, template: Entity, overrides: impl Bundle + MaybeSend + 'static) {
        self.queue.push(Instantiate { template, reserved: None, overrides });
    }

    plain_commands!();
}

impl Commands<'_> {
    /// Runs `visit` for each item in parallel, and queues its commands in the order of the items.
    ///
    /// ```
    /// # use turnstile_ecs::prelude::*;
    /// # #[derive(Component)] struct Hp(u32);
    /// # let mut world = World::new();
    /// world.spawn_batch((0..1000).map(|n| Hp(n % 2)));
    /// world.run(|entities: Entities, hp: ReadStorage<Hp>, mut commands: Commands| {
    ///     commands.par_for_each((&entities, &hp).par_join(), |commands, (entity, hp)| {
    ///         if hp.0 == 0 {
    ///             commands.delete(entity);
    ///         }
    ///     });
    /// });
    /// assert_eq!(world.read_storage::<Hp>().count(), 500);
    /// ```
    ///
    /// ```rust
    /// use turnstile_ecs::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Health(u32);
    ///
    /// fn bury(entities: Entities, healths: ReadStorage<Health>, mut commands: Commands) {
    ///     commands.par_for_each((&entities, &healths).par_join(), |commands, (entity, health)| {
    ///         if health.0 == 0 {
    ///             commands.delete(entity);
    ///         }
    ///     });
    /// }
    ///
    /// let mut world = World::new();
    /// world.spawn_batch((0..100).map(|n| Health(n % 2)));
    /// world.run(bury);
    /// assert_eq!(world.read_storage::<Health>().count(), 50);
    /// ```
    pub fn par_for_each<I: ParallelIterator>(
        &mut self,
        items: I,
        visit: impl Fn(&mut ParCommands, I::Item) + Sync,
    ) {
        let leaves = items.fold(
            // Boxed, since the fold moves it for every item.
            || Box::new(ParCommands { queue: Queue::default() }),
            |mut commands, item| {
                visit(&mut commands, item);
                commands
            },
        );
        let leaves: Vec<_> = leaves.filter(|commands| !commands.queue.is_empty()).collect();
        leaves.into_iter().for_each(|commands| self.queue.append(commands.queue));
    }
}
