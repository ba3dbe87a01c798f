//! What the planner needs of a specs-style system: its work, its data and its name.

use std::any::type_name;

use shred::{Accessor, DynamicSystemData, RunNow, System, World};

use crate::{
    frame_world::FrameWorld,
    planner::fetching,
    steps::{Flow, Work},
    tickets::{Access, short_name},
};

/// Gives a system, and what runs it, the planner's trait. A blanket impl would give every system a
/// second `run`.
pub(super) struct AsWork<S, F>(pub(super) S, pub(super) F);

impl<S: for<'w> RunNow<'w>, F: Fn(&mut S, &World)> Work for AsWork<S, F> {
    fn setup(&mut self, world: &mut World) {
        self.0.setup(world);
    }

    fn run(&mut self, world: FrameWorld<'_>) -> Flow {
        (self.1)(&mut self.0, world.get());
        Flow::Continue
    }

    fn dispose(self: Box<Self>, world: &mut World) {
        Box::new(self.0).dispose(world);
    }
}

/// As `RunNow::run_now`, but a failed fetch is told from any other panic.
#[inline]
pub fn run_declared<S: for<'w> System<'w>>(system: &mut S, world: &World) {
    let data = fetching(|| DynamicSystemData::fetch(&*system.accessor(), world));
    system.run(data);
}

/// The data that a specs-style system declares.
pub fn declared_access<'w, S: System<'w>>(system: &S) -> Access {
    let accessor = system.accessor();
    Access::of_data(type_name::<S::SystemData>(), accessor.reads(), accessor.writes())
}

/// The name that a system was given, or else that of its type.
pub fn system_name<S>(given: &str) -> String {
    if given.is_empty() { short_name(type_name::<S>()) } else { given.to_owned() }
}
