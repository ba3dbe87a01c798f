//! The battle, on the specs API.

// `storages!` makes them components.
macro_rules! derive_components {
    ($($_group:ident { $($item:item)* })*) => { $($($item)*)* };
}

#[path = "../../battle/mod.rs"]
mod battle;
mod systems;

use bench_kit::{Game, game::digest};
use specs::prelude::*;

use battle::*;
use systems::*;

macro_rules! storages {
    ($($storage:ident: $($component:ty),*;)*) => {
        $($(impl Component for $component {
            type Storage = $storage<Self>;
        })*)*

        fn register(world: &mut World) {
            $($(world.register::<$component>();)*)*
        }
    };
}

// As specs advises: a plain vector for what a good part of the entities have.
storages! {
    VecStorage: Seed, Pos, Vel, Heading, Speed, Mass, Drag, Angle, Spin, Tint, Sprite, Lifetime,
        Health, Armour, Wounds, Weapon, Target, Soldier;
    DenseVecStorage: Shot, Pickup, Treasury, Burning, Poisoned, Slowed, Stunned, Hasted;
    NullStorage: Tower;
}

/// Feeds a tuple of components to a builder.
trait Parts {
    fn build(self, builder: impl Builder) -> Entity;
}

macro_rules! parts {
    ($($part:ident $index:tt),*) => {
        impl<$($part: Component + Send + Sync),*> Parts for ($($part,)*) {
            fn build(self, builder: impl Builder) -> Entity {
                builder$(.with(self.$index))*.build()
            }
        }
    };
}

parts!(A 0, B 1, C 2, D 3);
parts!(A 0, B 1, C 2, D 3, E 4, F 5);
parts!(A 0, B 1, C 2, D 3, E 4, F 5, G 6);
parts!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8);
parts!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10, L 11);

pub struct Battle {
    pub world: World,
    pub dispatcher: Dispatcher<'static, 'static>,
    parallel: bool,
}

impl Battle {
    pub fn new(entities: usize, parallel: bool) -> Self {
        let mut world = World::new();
        register(&mut world);
        let roster = found(entities, |founder| match founder {
            Founder::Camp(parts) => parts.build(world.create_entity()),
            Founder::Tower(parts) => parts.build(world.create_entity()),
            Founder::Soldier(parts) => parts.build(world.create_entity()),
        });
        world.insert(roster);
        let mut dispatcher = DispatcherBuilder::new()
            .with(Tick, "tick", &[])
            .with(Retarget, "retarget", &["tick"])
            .with(Steer, "steer", &["retarget"])
            .with(Thrust, "thrust", &["steer"])
            .with(Gravity, "gravity", &["thrust"])
            .with(Friction, "friction", &["gravity"])
            .with(Movement, "movement", &["friction"])
            .with(Walls, "walls", &["movement"])
            .with(WearOff, "wear off", &["thrust"])
            .with(Age, "age", &["tick"])
            .with(Impact, "impact", &["age"])
            .with(Collect, "collect", &["impact"])
            .with(Flames, "flames", &["collect"])
            .with(Venom, "venom", &["flames"])
            .with(Damage, "damage", &["venom"])
            .with(Regeneration, "regeneration", &["damage"])
            .with(Taxes, "taxes", &["regeneration"])
            .with(Fading, "fading", &["age"])
            .with(Rotation, "rotation", &[])
            .with(Animation, "animation", &[])
            .with(Reloading, "reloading", &[])
            .with_barrier()
            .with(Fire, "fire", &[])
            .with(Sparks, "sparks", &[])
            .with(Expire, "expire", &[])
            .with(Statuses, "statuses", &["fire"])
            .with(Death, "death", &[])
            .build();
        dispatcher.setup(&mut world);
        Self { world, dispatcher, parallel }
    }
}

impl Game for Battle {
    fn frame(&mut self) {
        if self.parallel {
            self.dispatcher.dispatch(&self.world);
        } else {
            self.dispatcher.dispatch_seq(&self.world);
        }
        self.world.maintain();
    }

    fn census(&mut self) -> (usize, u64) {
        let seeds = self.world.read_storage::<Seed>();
        let mut sum = 0u64;
        macro_rules! add {
            ($($component:ty),*) => {$(
                for (seed, component) in (&seeds, &self.world.read_storage::<$component>()).join() {
                    sum = sum.wrapping_add(digest(seed.0, component));
                }
            )*};
        }
        checked_components!(add);
        (seeds.join().count(), sum)
    }
}
