//! The battle, on bevy_ecs.

#[path = "../../../../shared/game/mod.rs"]
#[allow(clippy::duplicate_mod, reason = "each port needs its own types")]
mod battle;
mod systems;

use bench_kit::Game;
use bevy_ecs::{
    component::{Mutable, StorageType},
    prelude::*,
};

use battle::*;
use systems::*;

macro_rules! storages {
    ($($storage:ident: $($component:ty),*;)*) => {
        $($(impl Component for $component {
            const STORAGE_TYPE: StorageType = StorageType::$storage;
            type Mutability = Mutable;
        })*)*
    };
}

// As bevy advises: sparse sets for what comes and goes, so that a soldier never changes table.
storages! {
    Table: Seed, Pos, Vel, Heading, Speed, Mass, Drag, Angle, Spin, Tint, Sprite, Lifetime,
        Health, Armour, Wounds, Weapon, Target, Soldier, Shot, Pickup, Treasury, Tower;
    SparseSet: Burning, Poisoned, Slowed, Stunned, Hasted;
}

#[derive(Resource)]
struct Time(Clock);

#[derive(Resource)]
struct Army(Roster);

pub struct Battle {
    world: World,
    schedule: Schedule,
}

impl Battle {
    pub fn new(entities: usize, parallel: bool) -> Self {
        let mut world = World::new();
        let roster = found(entities, |founder| match founder {
            Founder::Camp(parts) => world.spawn(parts).id(),
            Founder::Tower(parts) => world.spawn(parts).id(),
            Founder::Soldier(parts) => world.spawn(parts).id(),
        });
        world.insert_resource(Army(roster));
        world.insert_resource(Time(Clock::default()));
        let simulate = (
            (tick, retarget, steer, thrust, gravity, friction, movement, walls).chain(),
            wear_off.after(thrust),
            (age, impact, collect, flames, venom, damage, regeneration, taxes).chain().after(tick),
            fading.after(age),
            rotation,
            animation,
            reloading,
        );
        // Commands apply once, at the end. A status must reach a soldier before its deletion does.
        let restructure = (fire, sparks, expire, (statuses, death).chain_ignore_deferred());
        let mut schedule = super::systems::schedule(parallel);
        schedule.add_systems((simulate, restructure).chain());
        Self { world, schedule }
    }
}

impl Game for Battle {
    fn frame(&mut self) {
        self.schedule.run(&mut self.world);
        self.world.clear_trackers();
    }

    fn census(&mut self) -> (usize, u64) {
        let world = &mut self.world;
        let mut sum = world.resource::<Army>().0.fallen;
        macro_rules! add {
            ($($component:ty),*) => {$(
                for (seed, component) in world.query::<(&Seed, &$component)>().iter(world) {
                    sum = sum.wrapping_add(digest(seed, component));
                }
            )*};
        }
        bench_kit::checked_components!(add);
        (world.query::<&Seed>().iter(world).count(), sum)
    }
}
