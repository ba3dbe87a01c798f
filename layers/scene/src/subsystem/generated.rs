//! What the code from `#[methods]` builds on. It may change in any release.

use std::{any::Any, error::Error};

pub use turnstile_ecs as ecs;
use turnstile_ecs::{Portable, Value, World, save::ValueError};

/// A method, with its types erased.
pub struct Method {
    pub name: &'static str,
    pub parameters: &'static [&'static str],
    /// It gets its own subsystem, and one argument for each parameter.
    pub call: fn(&mut dyn Any, &mut World, &[Value]) -> Result<Value, Fault>,
}

/// Where a call went wrong.
pub enum Fault {
    Argument(usize, ValueError),
    Method(Box<dyn Error + Send + Sync>),
    Result(ValueError),
}

pub fn receiver<S: Any>(subsystem: &mut dyn Any) -> &mut S {
    subsystem.downcast_mut().expect("methods are kept with their subsystem")
}

pub fn argument<T: Portable>(arguments: &[Value], position: usize) -> Result<T, Fault> {
    arguments[position].to().map_err(|error| Fault::Argument(position, error))
}

pub fn failure(error: impl Into<Box<dyn Error + Send + Sync>>) -> Fault {
    Fault::Method(error.into())
}

pub fn result<T: Portable>(result: &T) -> Result<Value, Fault> {
    Value::of(result).map_err(Fault::Result)
}
