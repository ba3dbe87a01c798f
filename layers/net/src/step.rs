//! The game's share of a tick.

use std::{borrow::BorrowMut, error::Error};

use turnstile_ecs::prelude::*;

/// What simulates one tick: a `&mut Schedule`, or a function of `&mut World` that returns `()` or a `Result`.
/// Such a function can run a specs `Dispatcher`.
///
/// Pass the schedule itself where you can. A correction then restores its `Local`s too, and of the
/// resources only those that it writes.
///
/// A [server](crate::Server::serve) can be given something that holds its world, such as a `Scene`. The function then
/// takes that, as `Scene::step` does.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot simulate a tick",
    note = "pass `&mut schedule`, or a closure whose parameter is written out: `|world: &mut World| ..`"
)]
pub trait Step<G: ?Sized = World> {
    /// Simulates one tick.
    fn run(&mut self, game: &mut G) -> Result<(), Box<dyn Error + Send + Sync>>;

    /// The schedule that `run` runs, whose state a correction has to restore.
    fn schedule(&mut self) -> Option<&mut Schedule> {
        None
    }
}

impl<G: BorrowMut<World> + ?Sized> Step<G> for &mut Schedule {
    fn run(&mut self, game: &mut G) -> Result<(), Box<dyn Error + Send + Sync>> {
        Ok(Schedule::run(self, game.borrow_mut())?)
    }

    fn schedule(&mut self) -> Option<&mut Schedule> {
        Some(self)
    }
}

impl<G: ?Sized, F: FnMut(&mut G) -> R, R: Returned> Step<G> for F {
    fn run(&mut self, game: &mut G) -> Result<(), Box<dyn Error + Send + Sync>> {
        self(game).into_result()
    }
}

/// What a function that is a [`Step`] may return.
pub trait Returned {
    fn into_result(self) -> Result<(), Box<dyn Error + Send + Sync>>;
}

impl Returned for () {
    fn into_result(self) -> Result<(), Box<dyn Error + Send + Sync>> {
        Ok(())
    }
}

impl<E: Into<Box<dyn Error + Send + Sync>>> Returned for Result<(), E> {
    fn into_result(self) -> Result<(), Box<dyn Error + Send + Sync>> {
        self.map_err(Into::into)
    }
}
