//! A dispatcher whose frames run while its owner does something else.

use std::{
    any::Any,
    borrow::{Borrow, BorrowMut},
    mem,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    time::Duration,
};

use crossbeam_channel::{Receiver, bounded};
use rayon::Yield;
use shred::World;

use super::{Dispatcher, DispatcherBuilder, SendDispatcher};

/// Owns a world, and runs frames on it in the background.
///
/// A system's panic reaches the next call that waits for the frame.
pub struct AsyncDispatcher<'a, R> {
    /// Keeps the thread-local systems while the others are away.
    dispatcher: Dispatcher<'static, 'a>,
    /// `None` while a frame is in flight.
    world: Option<R>,
    in_flight: Option<Receiver<Landing<R>>>,
}

/// What a frame hands back.
struct Landing<R> {
    systems: SendDispatcher<'static>,
    world: R,
    panic: Option<Box<dyn Any + Send>>,
}

impl<'b> DispatcherBuilder<'static, 'b> {
    /// Builds a dispatcher that owns `world`, and whose `dispatch` returns at once.
    pub fn build_async<R>(self, world: R) -> AsyncDispatcher<'b, R> {
        AsyncDispatcher { dispatcher: self.build(), world: Some(world), in_flight: None }
    }
}

impl<R: Borrow<World> + Send + Sync + 'static> AsyncDispatcher<'_, R> {
    /// Waits for any frame in flight, then lets each system create what it needs in the world.
    pub fn setup(&mut self)
    where
        R: BorrowMut<World>,
    {
        self.wait_without_tl();
        self.dispatcher.setup(self.world.as_mut().expect(LANDED).borrow_mut());
    }

    /// Waits for any frame in flight, then starts another.
    pub fn dispatch(&mut self) {
        self.wait_without_tl();
        let world = self.world.take().expect(LANDED);
        let mut systems = mem::replace(&mut self.dispatcher.inner, SendDispatcher::empty());
        let pool = systems.plan.pool().cloned();
        let (sender, receiver) = bounded(1);
        self.in_flight = Some(receiver);
        let frame = move || {
            let panic = catch_unwind(AssertUnwindSafe(|| systems.dispatch(world.borrow()))).err();
            // With the dispatcher dropped, nobody wants the world back.
            let _ = sender.send(Landing { systems, world, panic });
        };
        match pool {
            _ if cfg!(target_family = "wasm") => frame(),
            Some(pool) => pool.spawn(frame),
            None => rayon::spawn(frame),
        }
    }

    /// Waits for the frame, then runs the thread-local systems.
    pub fn wait(&mut self) {
        self.wait_without_tl();
        self.dispatcher.dispatch_thread_local(self.world.as_ref().expect(LANDED).borrow());
    }

    /// Waits for the frame.
    pub fn wait_without_tl(&mut self) {
        let Some(receiver) = self.in_flight.take() else { return };
        let landing = loop {
            if let Ok(landing) = receiver.try_recv() {
                break landing;
            }
            // A worker keeps running pool jobs, since the frame may be one of them.
            let landing = match rayon::yield_now() {
                Some(Yield::Executed) => None,
                Some(Yield::Idle) => receiver.recv_timeout(Duration::from_micros(100)).ok(),
                None => receiver.recv().ok(),
            };
            if let Some(landing) = landing {
                break landing;
            }
        };
        self.land(landing);
    }

    /// Whether a frame is in flight.
    pub fn running(&mut self) -> bool {
        if self.in_flight.as_ref().is_some_and(|receiver| !receiver.is_empty()) {
            self.wait_without_tl();
        }
        self.in_flight.is_some()
    }

    /// Waits for the frame, and lends the world.
    pub fn world(&mut self) -> &R {
        self.world_mut()
    }

    /// Waits for the frame, and lends the world mutably.
    pub fn world_mut(&mut self) -> &mut R {
        self.wait_without_tl();
        self.world.as_mut().expect(LANDED)
    }

    /// The same as [`world`](Self::world).
    #[deprecated(note = "use `world`")]
    pub fn res(&mut self) -> &R {
        self.world()
    }

    /// The same as [`world_mut`](Self::world_mut).
    #[deprecated(note = "use `world_mut`")]
    pub fn mut_res(&mut self) -> &mut R {
        self.world_mut()
    }

    fn land(&mut self, Landing { systems, world, panic }: Landing<R>) {
        (self.dispatcher.inner, self.world) = (systems, Some(world));
        if let Some(payload) = panic {
            resume_unwind(payload);
        }
    }
}

const LANDED: &str = "the world is here whenever no frame is in flight";
