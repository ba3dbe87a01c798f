//! The games, written as the README teaches: plain derives, `for` loops, commands and `in_order`.

macro_rules! derive_components {
    (lasting { $($lasting:item)* } statuses { $($status:item)* } resources { $($resource:item)* }) => {
        $(#[derive(turnstile_ecs::Component)] $lasting)*
        $(#[derive(turnstile_ecs::Component)] $status)*
        $($resource)*
    };
}

macro_rules! census {
    ($($component:ty),*) => {
        |world| {
            let (seeds, mut sum) = (world.read_storage::<Seed>(), 0u64);
            $(for (seed, component) in (&seeds, &world.read_storage::<$component>()).join() {
                sum = sum.wrapping_add(bench_kit::game::digest(seed.0, component));
            })*
            (seeds.join().count(), sum)
        }
    };
}

mod battle;
pub(super) mod features;
mod meadow;

use bench_kit::{Game, work::Title};
use turnstile_ecs::prelude::*;

pub struct Port {
    world: World,
    schedule: Schedule,
    census: fn(&World) -> (usize, u64),
}

/// It runs on rayon's current pool.
pub fn new(title: Title, entities: usize) -> Port {
    match title {
        Title::Battle => battle::new(entities),
        Title::Meadow => meadow::new(entities),
    }
}

impl Game for Port {
    fn frame(&mut self) {
        self.schedule.run(&mut self.world).unwrap();
    }

    fn census(&mut self) -> (usize, u64) {
        (self.census)(&self.world)
    }
}
