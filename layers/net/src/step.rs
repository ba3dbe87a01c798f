//! The game's share of a tick.

use std::error::Error;

use turnstile_ecs::prelude::*;

/// What simulates one tick: a `&mut Schedule`, or a function of `&mut World` that returns `()` or a `Result`.
/// Such a function can run a specs `Dispatcher`.
///
/// Pass the schedule itself where you can. A correction then restores its `Local`s too, and of the
/// resources only those that it writes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot simulate a tick",
    note = "pass `&mut schedule`, or a closure whose parameter is written out: `|world: &mut World| ..`"
)]
pub trait Step {
    /// Simulates one tick.
    fn run(&mut self, world: &mut World) -> Result<(), Box<dyn Error + Send + Sync>>;

    /// The schedule that `run` runs, whose state a correction has to restore.
    fn schedule(&mut self) -> Option<&mut Schedule> {
        None
    }
}

impl Step for &mut Schedule {
    fn run(&mut self, world: &mut World) -> Result<(), Box<dyn Error + Send + Sync>> {
        Ok(Schedule::run(self, world)?)
    }

    fn schedule(&mut self) -> Option<&mut Schedule> {
        Some(self)
    }
}

impl<F: FnMut(&mut World) -> R, R: Returned> Step for F {
    fn run(&mut self, world: &mut World) -> Result<(), Box<dyn Error + Send + Sync>> {
        self(world).into_result()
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
