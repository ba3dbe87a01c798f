//! A dispatcher's systems, without the thread-local ones.

use shred::{RunNow, World};

use crate::{frame_world::FrameWorld, planner::Plan, steps::Work};

/// A [`Dispatcher`](crate::Dispatcher) that has no thread-local systems, and so can move to another
/// thread. Its methods do what the dispatcher's do.
pub struct SendDispatcher<'a> {
    pub(super) plan: Plan<dyn Work + Send + 'a>,
    pub(super) widest_stage: usize,
    pub(super) cannot_list_data: bool,
    #[cfg(feature = "parallel")]
    pub(super) venue: super::venue::Venue,
}

impl SendDispatcher<'_> {
    pub(super) fn empty() -> Self {
        Self {
            plan: Plan::default(),
            widest_stage: 0,
            cannot_list_data: false,
            #[cfg(feature = "parallel")]
            venue: Default::default(),
        }
    }

    /// Lets each system create what it needs in the world.
    pub fn setup(&mut self, world: &mut World) {
        self.plan.all().for_each(|position| self.plan.work_mut(position).setup(world));
    }

    /// Lets each system take away what it made, and drops it.
    pub fn dispose(self, world: &mut World) {
        self.plan.into_works().for_each(|work| work.dispose(world));
    }

    /// Runs every system once, in parallel where that pays.
    pub fn dispatch(&mut self, world: &World) {
        self.dispatch_on(world.into());
    }

    /// The same as [`dispatch`](Self::dispatch).
    #[cfg(feature = "parallel")]
    pub fn dispatch_par(&mut self, world: &World) {
        self.dispatch(world);
    }

    /// Runs every system once, on this thread.
    pub fn dispatch_seq(&mut self, world: &World) {
        self.plan.begin_frame();
        self.plan.ask(self.plan.all());
        self.plan.run_here(self.plan.all(), world.into());
    }

    /// The most systems that shred would run at once. Tickets may let more overlap.
    #[cfg(feature = "parallel")]
    pub fn max_threads(&self) -> usize {
        self.widest_stage
    }

    pub(super) fn dispatch_on(&mut self, world: FrameWorld<'_>) {
        self.plan.begin_frame();
        self.plan.ask(self.plan.all());
        #[cfg(feature = "parallel")]
        self.venue.run(&mut self.plan, world);
        #[cfg(not(feature = "parallel"))]
        self.plan.run(self.plan.all(), world);
    }
}

impl RunNow<'_> for SendDispatcher<'_> {
    fn run_now(&mut self, world: &World) {
        self.dispatch(world);
    }

    fn setup(&mut self, world: &mut World) {
        self.setup(world);
    }

    fn dispose(self: Box<Self>, world: &mut World) {
        (*self).dispose(world);
    }
}
