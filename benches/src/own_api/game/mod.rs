//! The battle, on Turnstile's own API.

#[path = "../../../shared/game/mod.rs"]
#[allow(clippy::duplicate_mod, reason = "each port needs its own types")]
mod battle;
pub(super) mod features;
mod systems;

use bench_kit::Game;
use turnstile_ecs::prelude::*;

use battle::*;
use systems::*;

macro_rules! storages {
    ($($storage:ident: $($component:ty),*;)*) => {
        $($(impl Component for $component {
            type Storage = $storage<Self>;
        })*)*
    };
}

// Pages for what only some kinds have: placement keeps each kind together, so the rest of the
// index range costs nothing.
storages! {
    VecStorage: Seed, Pos, Vel, Sprite;
    PagedStorage: Heading, Speed, Mass, Drag, Angle, Spin, Tint, Lifetime, Health, Armour, Wounds,
        Weapon, Target, Soldier, Shot, Pickup, Treasury;
    DenseVecStorage: Burning, Poisoned, Slowed, Stunned, Hasted;
    NullStorage: Tower;
}

pub struct Battle {
    pub world: World,
    pub schedule: Schedule,
}

impl Battle {
    /// It runs on rayon's current pool.
    pub fn new(entities: usize) -> Self {
        let mut world = World::new();
        let roster = found(entities, |founder| match founder {
            Founder::Camp(parts) => world.spawn(parts),
            Founder::Tower(parts) => world.spawn(parts),
            Founder::Soldier(parts) => world.spawn(parts),
        });
        world.insert(roster);
        let simulate = (
            (tick, retarget, steer, thrust, gravity, friction, movement, walls).chain(),
            wear_off.after(thrust),
            (age, impact, collect, flames, venom, damage, regeneration, taxes).chain().after(tick),
            fading.after(age),
            rotation,
            animation,
            reloading,
        );
        let restructure = (fire, sparks, expire, statuses.after(fire), death);
        let schedule = Schedule::builder()
            .add(Stage::Update, workload("simulate", simulate))
            .add(Stage::Update, workload("restructure", restructure).after("simulate"))
            .build()
            .unwrap();
        Self { world, schedule }
    }
}

impl Game for Battle {
    fn frame(&mut self) {
        self.schedule.run(&mut self.world).unwrap();
    }

    fn census(&mut self) -> (usize, u64) {
        let seeds = self.world.read_storage::<Seed>();
        let mut sum = self.world.read_resource::<Roster>().fallen;
        macro_rules! add {
            ($($component:ty),*) => {$(
                for (seed, component) in (&seeds, &self.world.read_storage::<$component>()).join() {
                    sum = sum.wrapping_add(digest(seed, component));
                }
            )*};
        }
        bench_kit::checked_components!(add);
        (seeds.join().count(), sum)
    }
}
