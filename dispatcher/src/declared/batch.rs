//! A dispatcher that runs as one system of another.

use std::{
    any::type_name,
    marker::PhantomData,
    mem,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
};

use shred::{RunningTime, SystemData, World};

use super::{Dispatcher, SendDispatcher};
use crate::{
    frame_world::FrameWorld,
    planner::Plan,
    steps::{Flow, Work},
    tickets::Access,
};

/// Decides how often a batch's systems run in a frame.
pub trait BatchController<'a, 'b, 'c> {
    /// What the controller itself fetches. It must drop that before it dispatches systems that need
    /// the same data.
    type BatchSystemData: SystemData<'c>;

    /// Dispatches the batch any number of times.
    fn run(&mut self, world: &'c World, dispatcher: &mut Dispatcher<'a, 'b>);

    /// How long the whole batch is expected to take.
    fn running_time(&self) -> RunningTime {
        RunningTime::VeryLong
    }
}

/// A controller that only has to say how many times its batch runs.
pub trait MultiDispatchController<'a>: Send {
    /// The data that the decision rests on.
    type SystemData: SystemData<'a>;

    /// How many times the batch runs in this frame.
    fn plan(&mut self, data: Self::SystemData) -> usize;
}

/// Makes a [`BatchController`] of a [`MultiDispatchController`].
pub struct MultiDispatcher<C> {
    controller: C,
}

impl<C> MultiDispatcher<C> {
    /// Wraps the controller.
    pub fn new(controller: C) -> Self {
        Self { controller }
    }
}

impl<'a, 'b, 'c, C: MultiDispatchController<'c>> BatchController<'a, 'b, 'c>
    for MultiDispatcher<C>
{
    type BatchSystemData = C::SystemData;

    fn run(&mut self, world: &'c World, dispatcher: &mut Dispatcher<'a, 'b>) {
        for _ in 0..self.controller.plan(world.system_data()) {
            dispatcher.dispatch(world);
        }
    }
}

pub(super) struct Batch<'a, 'b, C> {
    controller: C,
    inner: SendDispatcher<'a>,
    thread_local_lifetime: PhantomData<&'b ()>,
}

impl<'a, 'b, C: for<'c> BatchController<'a, 'b, 'c>> Batch<'a, 'b, C> {
    pub(super) fn new(controller: C, inner: SendDispatcher<'a>) -> Self {
        Self { controller, inner, thread_local_lifetime: PhantomData }
    }

    pub(super) fn access(&self) -> Access {
        let mut access =
            if self.inner.cannot_list_data { Access::everything() } else { Access::default() };
        let (reads, writes) = (C::BatchSystemData::reads(), C::BatchSystemData::writes());
        access.cover(&Access::of_data(type_name::<C::BatchSystemData>(), reads, writes));
        access.cover(self.inner.plan.access());
        access
    }
}

impl<'a, 'b, C: for<'c> BatchController<'a, 'b, 'c>> Work for Batch<'a, 'b, C> {
    fn run(&mut self, world: FrameWorld<'_>) -> Flow {
        // A `Dispatcher` is not `Send`, so there is one only while the controller runs.
        let inner = mem::replace(&mut self.inner, SendDispatcher::empty());
        let mut dispatcher = Dispatcher { inner, thread_local: Plan::default() };
        let outcome =
            catch_unwind(AssertUnwindSafe(|| self.controller.run(world.get(), &mut dispatcher)));
        self.inner = dispatcher.inner;
        outcome.map_or_else(|payload| resume_unwind(payload), |()| Flow::Continue)
    }

    fn setup(&mut self, world: &mut World) {
        C::BatchSystemData::setup(world);
        self.inner.setup(world);
    }

    fn dispose(self: Box<Self>, world: &mut World) {
        self.inner.dispose(world);
    }
}
