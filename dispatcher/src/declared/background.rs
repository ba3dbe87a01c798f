//! A dispatcher whose frames run while its owner does something else.

use std::{
    any::Any,
    borrow::{Borrow, BorrowMut},
    mem,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::Arc,
};

use rayon::ThreadPool;
use shred::World;

use super::{Dispatcher, DispatcherBuilder, SendDispatcher};
use crate::{
    sync::{Listener, Mutex, on_worker, pool_size, pulse, spawn},
    tickets::PATIENCE,
};

/// Owns a world, and runs frames on it in the background.
///
/// A system's panic reaches the next call that waits for the frame.
pub struct AsyncDispatcher<'a, R> {
    /// Keeps the thread-local systems while the others are away.
    dispatcher: Dispatcher<'static, 'a>,
    /// `None` while a frame is in flight.
    world: Option<R>,
    in_flight: Option<Flight<R>>,
}

/// A frame that has been given to a pool.
struct Flight<R> {
    state: Arc<Mutex<State<R>>>,
    landed: Listener,
    pool: Option<Arc<ThreadPool>>,
}

enum State<R> {
    /// Whoever comes first runs it: the pool's job, or an owner that waits.
    Queued(Cargo<R>),
    Taken,
    Landed(Cargo<R>),
}

/// What a frame takes along and hands back.
struct Cargo<R> {
    systems: SendDispatcher<'static>,
    world: R,
    panic: Option<Box<dyn Any + Send>>,
}

/// Runs the frame, unless another thread has taken it.
fn fly<R: Borrow<World>>(state: &Mutex<State<R>>) {
    let mut locked = state.lock();
    let mut cargo = match mem::replace(&mut *locked, State::Taken) {
        State::Queued(cargo) => cargo,
        other => return *locked = other,
    };
    drop(locked);
    cargo.panic =
        catch_unwind(AssertUnwindSafe(|| cargo.systems.dispatch(cargo.world.borrow()))).err();
    *state.lock() = State::Landed(cargo);
}

impl<R> Flight<R> {
    fn has_landed(&self) -> bool {
        matches!(*self.state.lock(), State::Landed(_))
    }

    fn can_only_run_here(&self) -> bool {
        let pool = self.pool.as_deref();
        let is_in_pool = pool.map_or_else(on_worker, |pool| pool.current_thread_index().is_some());
        is_in_pool && pool_size(pool) == 1
    }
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
        let pool = systems.plan.pool().cloned().or_else(|| systems.venue.pool());
        let state = Arc::new(Mutex::new(State::Queued(Cargo { systems, world, panic: None })));
        let (landing, landed) = pulse();
        self.in_flight = Some(Flight { state: state.clone(), landed, pool: pool.clone() });
        let frame = move || {
            fly(&state);
            landing.send();
        };
        if cfg!(target_family = "wasm") { frame() } else { spawn(pool.as_deref(), frame) }
    }

    /// Waits for the frame, then runs the thread-local systems.
    pub fn wait(&mut self) {
        self.wait_without_tl();
        self.dispatcher.dispatch_thread_local(self.world.as_ref().expect(LANDED).borrow());
    }

    /// Waits for the frame. If it has not begun, it runs on this thread, where its pool allows that.
    pub fn wait_without_tl(&mut self) {
        let Some(flight) = self.in_flight.take() else { return };
        // A worker comes to the job itself, as it waits.
        if flight.pool.is_none() && !on_worker() {
            fly(&flight.state);
        }
        while !flight.has_landed() {
            flight.landed.wait(PATIENCE);
        }
        let State::Landed(cargo) = mem::replace(&mut *flight.state.lock(), State::Taken) else {
            unreachable!("only the owner takes a frame that has landed");
        };
        self.land(cargo);
    }

    /// Whether a frame is in flight. On the only thread of its pool, this runs the frame, since no
    /// other thread could.
    pub fn running(&mut self) -> bool {
        let is_due = |flight: &Flight<R>| flight.has_landed() || flight.can_only_run_here();
        if self.in_flight.as_ref().is_some_and(is_due) {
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

    fn land(&mut self, Cargo { systems, world, panic }: Cargo<R>) {
        (self.dispatcher.inner, self.world) = (systems, Some(world));
        if let Some(payload) = panic {
            resume_unwind(payload);
        }
    }
}

const LANDED: &str = "the world is here whenever no frame is in flight";
