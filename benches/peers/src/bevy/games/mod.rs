//! The games, on bevy_ecs.

#![expect(clippy::type_complexity, reason = "queries are spelled out, as bevy's users do")]

// As bevy advises: sparse sets for what comes and goes, so that an entity never changes table.
macro_rules! derive_components {
    (lasting { $($lasting:item)* } statuses { $($status:item)* } resources { $($resource:item)* }) => {
        $(#[derive(bevy_ecs::component::Component)] $lasting)*
        $(#[derive(bevy_ecs::component::Component)] #[component(storage = "SparseSet")] $status)*
        $(#[derive(bevy_ecs::resource::Resource)] $resource)*
    };
}

macro_rules! census {
    ($($component:ty),*) => {
        |world| {
            let mut sum = 0u64;
            $(for (seed, component) in world.query::<(&Seed, &$component)>().iter(world) {
                sum = sum.wrapping_add(bench_kit::game::digest(seed.0, component));
            })*
            (world.query::<&Seed>().iter(world).count(), sum)
        }
    };
}

mod battle;
mod meadow;

use bench_kit::{Game, work::Title};
use bevy_ecs::prelude::*;

pub struct Port {
    world: World,
    schedule: Schedule,
    census: fn(&mut World) -> (usize, u64),
}

pub fn new(title: Title, entities: usize, parallel: bool) -> Port {
    match title {
        Title::Battle => battle::new(entities, parallel),
        Title::Meadow => meadow::new(entities, parallel),
    }
}

impl Game for Port {
    fn frame(&mut self) {
        self.schedule.run(&mut self.world);
        self.world.clear_trackers();
    }

    fn census(&mut self) -> (usize, u64) {
        (self.census)(&mut self.world)
    }
}
