//! Running frames again without repeating what the player has seen and heard.

use shred::World;

use super::Snapshot;
use crate::{event::observe::without_onlookers, world::WorldExt};

impl Snapshot {
    /// Runs `work`, which takes the world back from this snapshot and simulates it again.
    ///
    /// Observers that can change the simulation run as ever. One that has no `Commands`, sends no event and
    /// writes nothing rewound waits for the end. It is then not told of an entity that is alive neither in this
    /// snapshot nor afterwards, so a bullet that is spawned and deleted again is counted once.
    ///
    /// ```
    /// # use turnstile_ecs::prelude::*;
    /// #[derive(Component, Clone)]
    /// #[turnstile(rewound)]
    /// struct Bullet;
    ///
    /// let mut world = World::new();
    /// world.declare_resource::<u32>(|it| it.outside_simulation());
    /// world.observe(|_: OnInsert<Bullet>, mut bangs: Write<u32>| *bangs += 1);
    /// Snapshot::take(&mut world, [])?.replay(&mut world, |world| {
    ///     let [again, _new] = [world.spawn(Bullet), world.spawn(Bullet)];
    ///     world.maintain();
    ///     world.delete_entity(again)
    /// })?;
    /// assert_eq!(*world.fetch::<u32>(), 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn replay<R>(&self, world: &mut World, work: impl FnOnce(&mut World) -> R) -> R {
        world.maintain();
        let outcome = without_onlookers(
            world,
            |entity| self.contains(entity),
            |world| {
                let outcome = work(world);
                world.maintain();
                outcome
            },
        );
        world.maintain();
        outcome
    }
}
