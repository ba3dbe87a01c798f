//! A random program on one world, and the trace that it leaves.

use std::fmt::Debug;

use fastrand::Rng;

use super::{
    components::*,
    ecs::{error::WrongGeneration, prelude::*},
    entities, joins, storages,
};

pub struct Program {
    pub world: World,
    pub rng: Rng,
    /// Every handle ever given out, dead ones included.
    pub handles: Vec<Entity>,
}

/// The trace is a resource, so that lazy work can add to it.
#[derive(Default)]
pub struct Trace(Vec<String>);

pub fn note(world: &World, what: &str, value: impl Debug) {
    world.write_resource::<Trace>().0.push(format!("{what}: {value:?}"));
}

/// Leaves out the index's generation, which specs reports stale between `create` and `maintain`.
pub fn refused(error: WrongGeneration) -> (&'static str, Entity) {
    (error.action, error.entity)
}

impl Program {
    /// A handle, more often a recent one, which is more often alive.
    pub fn pick(&mut self) -> Entity {
        let count = self.handles.len();
        let oldest = if self.rng.bool() { 0 } else { count.saturating_sub(8) };
        self.handles[self.rng.usize(oldest..count)]
    }
}

pub fn trace(seed: u64) -> Vec<String> {
    let mut world = World::new();
    register(&mut world);
    world.insert(Trace::default());
    let mut flagged = world.write_storage::<Flagged>().register_reader();
    let mut touched = world.write_storage::<Touched>().register_reader();
    let handles = vec![world.create_entity().build()];
    let mut program = Program { world, rng: Rng::with_seed(seed), handles };

    for _ in 0..400 {
        let step = match program.rng.u8(..16) {
            0..=4 => entities::step,
            5..=7 => joins::step,
            8 => storages::step::<Plain>,
            9 => storages::step::<Dense>,
            10 => storages::step::<Filled>,
            11 => storages::step::<Hashed>,
            12 => storages::step::<Sorted>,
            13 => storages::step::<Flagged>,
            14 => storages::step::<Touched>,
            _ => storages::particular_step,
        };
        step(&mut program);
        note_events::<Flagged>(&program.world, &mut flagged);
        note_events::<Touched>(&program.world, &mut touched);
    }
    program.world.maintain();
    joins::note_everything(&program.world);
    program.world.remove::<Trace>().expect("inserted above").0
}

fn note_events<C: Component<Storage: Tracked>>(
    world: &World,
    reader: &mut ReaderId<ComponentEvent>,
) {
    let events: Vec<_> = world.read_storage::<C>().channel().read(reader).copied().collect();
    if !events.is_empty() {
        note(world, "events", events);
    }
}
