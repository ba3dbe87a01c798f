//! The games, on hecs. A frame is plain calls on one thread, with a loop for each of the other
//! ports' loops.

// Any type is a component.
macro_rules! derive_components {
    ($($_group:ident { $($item:item)* })*) => { $($($item)*)* };
}

macro_rules! census {
    ($($component:ty),*) => {
        |world| {
            let mut sum = 0u64;
            $(for (seed, component) in world.query_mut::<(&Seed, &$component)>() {
                sum = sum.wrapping_add(bench_kit::game::digest(seed.0, component));
            })*
            (world.len() as usize, sum)
        }
    };
}

mod battle;
mod meadow;

use bench_kit::{Game, work::Title};
use hecs::{CommandBuffer, World};

type Systems = Box<dyn FnMut(&mut World, &mut CommandBuffer)>;
type Census = fn(&mut World) -> (usize, u64);

pub struct Port {
    world: World,
    commands: CommandBuffer,
    systems: Systems,
    census: Census,
}

pub fn new(title: Title, entities: usize) -> Port {
    match title {
        Title::Battle => battle::new(entities),
        Title::Meadow => meadow::new(entities),
    }
}

impl Port {
    fn new(
        world: World,
        systems: impl FnMut(&mut World, &mut CommandBuffer) + 'static,
        census: Census,
    ) -> Self {
        Self { world, commands: CommandBuffer::new(), systems: Box::new(systems), census }
    }
}

impl Game for Port {
    fn frame(&mut self) {
        (self.systems)(&mut self.world, &mut self.commands);
        self.commands.run_on(&mut self.world);
    }

    fn census(&mut self) -> (usize, u64) {
        (self.census)(&mut self.world)
    }
}
