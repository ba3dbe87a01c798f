//! Runs a builder's systems, frame after frame.

use shred::{RunNow, World};

use super::SendDispatcher;
#[cfg(feature = "parallel")]
use crate::shared::{SharedWorld, TicketError};
use crate::{
    frame_world::FrameWorld,
    insight::{Graph, Profile},
    planner::Plan,
    steps::Work,
};

/// Runs systems by their tickets, so that a parallel frame computes what a sequential one would.
///
/// Made by a [`DispatcherBuilder`](crate::DispatcherBuilder).
pub struct Dispatcher<'a, 'b> {
    pub(super) inner: SendDispatcher<'a>,
    pub(super) thread_local: Plan<dyn Work + 'b>,
}

impl<'a> Dispatcher<'a, '_> {
    /// Lets each system create what it needs in the world. Call it before the first frame.
    pub fn setup(&mut self, world: &mut World) {
        self.inner.setup(world);
        self.thread_local
            .all()
            .for_each(|position| self.thread_local.work_mut(position).setup(world));
    }

    /// Lets each system take away what it made, and drops it.
    pub fn dispose(self, world: &mut World) {
        self.inner.dispose(world);
        self.thread_local.into_works().for_each(|work| work.dispose(world));
    }

    /// Runs every system once, in parallel where that pays, and the thread-local ones last.
    ///
    /// # Panics
    ///
    /// If a system panics, or needs data that is borrowed outside the frame. Running systems finish
    /// and no other starts. The dispatcher and the world can be used afterwards.
    pub fn dispatch(&mut self, world: &World) {
        self.inner.dispatch(world);
        self.dispatch_thread_local(world);
    }

    /// [`dispatch`](Self::dispatch), in turn with the other users of a shared world.
    ///
    /// # Errors
    ///
    /// It is refused on a rayon worker, and on a thread that holds a ticket of that world.
    #[cfg(feature = "parallel")]
    pub fn dispatch_shared(&mut self, shared: &SharedWorld) -> Result<(), TicketError> {
        let frame = shared.frame()?;
        self.inner.dispatch_on(frame.world());
        self.run_thread_local(frame.world());
        Ok(())
    }

    /// [`dispatch`](Self::dispatch) without the thread-local systems.
    #[cfg(feature = "parallel")]
    pub fn dispatch_par(&mut self, world: &World) {
        self.inner.dispatch(world);
    }

    /// Runs every system but the thread-local ones, on this thread.
    pub fn dispatch_seq(&mut self, world: &World) {
        self.inner.dispatch_seq(world);
    }

    /// Runs only the thread-local systems.
    pub fn dispatch_thread_local(&mut self, world: &World) {
        self.run_thread_local(world.into());
    }

    /// Makes it `Send`, or hands it back if it has thread-local systems.
    #[expect(clippy::result_large_err, reason = "the signature is specs'")]
    pub fn try_into_sendable(self) -> Result<SendDispatcher<'a>, Self> {
        if self.thread_local.all().is_empty() { Ok(self.inner) } else { Err(self) }
    }

    /// The most systems that shred would run at once. Tickets may let more overlap.
    #[cfg(feature = "parallel")]
    pub fn max_threads(&self) -> usize {
        self.inner.max_threads()
    }

    /// Switches the timing of every system on or off. On wasm it stays off.
    pub fn set_profiling(&mut self, on: bool) {
        self.inner.plan.set_profiling(on);
        self.thread_local.set_profiling(on);
    }

    /// The latest frame's times, if profiling is on.
    pub fn profile(&self) -> Option<Profile> {
        let plans = [self.inner.plan.steps(), self.thread_local.steps()];
        self.inner.plan.is_profiling().then(|| Profile::of(&plans))
    }

    /// Which systems wait for which, and why.
    pub fn graph(&self) -> Graph {
        Graph::of(&[self.inner.plan.steps(), self.thread_local.steps()])
    }

    fn run_thread_local(&mut self, world: FrameWorld<'_>) {
        self.thread_local.begin_frame();
        self.thread_local.run_here(self.thread_local.all(), world);
    }
}

impl RunNow<'_> for Dispatcher<'_, '_> {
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
