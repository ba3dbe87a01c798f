//! The kinds of system in a dispatcher, behind one trait.

use std::any::type_name;

use shred::{Accessor, ResourceId, RunNow, System, World};

use crate::{
    planner::{Flow, TwoStage, Work},
    tickets::{Access, learn_names, short_name},
};

pub(super) trait Member: Work {
    fn setup(&mut self, world: &mut World);
    fn dispose(self: Box<Self>, world: &mut World);
}

/// A declared or thread-local system.
pub(super) struct Plain<S>(pub(super) S);

impl<S: for<'w> RunNow<'w>> Work for Plain<S> {
    fn run(&mut self, world: &World) -> Flow {
        self.0.run_now(world);
        Flow::Continue
    }
}

impl<S: for<'w> RunNow<'w>> Member for Plain<S> {
    fn setup(&mut self, world: &mut World) {
        self.0.setup(world);
    }

    fn dispose(self: Box<Self>, world: &mut World) {
        Box::new(self.0).dispose(world);
    }
}

pub(super) struct Staged<S>(pub(super) S);

impl<S: TwoStage> Work for Staged<S> {
    fn ask(&mut self, access: &mut Access) {
        self.0.ask(access);
    }

    fn run(&mut self, world: &World) -> Flow {
        self.0.run(world)
    }
}

impl<S: TwoStage> Member for Staged<S> {
    fn setup(&mut self, world: &mut World) {
        self.0.setup(world);
    }

    fn dispose(self: Box<Self>, _: &mut World) {}
}

/// The data that a specs-style system declares.
pub fn declared_access<'w, S: System<'w>>(system: &S) -> Access {
    let accessor = system.accessor();
    data_access(type_name::<S::SystemData>(), accessor.reads(), accessor.writes())
}

pub(crate) fn data_access(
    type_name: &'static str,
    reads: Vec<ResourceId>,
    writes: Vec<ResourceId>,
) -> Access {
    learn_names(type_name, &reads, &writes);
    let mut access = Access::default();
    access.borrow_ids(reads, writes);
    access
}

/// The name that a system was given, or else that of its type.
pub fn system_name<S>(given: &str) -> String {
    if given.is_empty() { short_name(type_name::<S>()) } else { given.to_owned() }
}
