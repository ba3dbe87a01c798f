//! Conditions for `run_if`: the common ones, and ways to combine any.

mod changed;
mod every;
mod logic;

use shred::{Read, Resource};

#[cfg(feature = "save")]
pub(crate) use self::{changed::SavedValue, every::LatestLook};
pub use self::{
    changed::resource_changed,
    every::every,
    logic::{And, Condition, Not, Or, not},
};
use crate::{
    event::{Event, EventReader},
    storage::{Component, ReadStorage},
};

/// A condition that holds if an [`EventReader`] in its place would read an event. The system that
/// it guards can read the same events, through either kind of reader.
pub fn on_event<E: Event>(events: EventReader<'_, E>) -> bool {
    events.iter().len() > 0
}

/// A condition that holds while the world has this resource.
pub fn resource_exists<R: Resource>(resource: Option<Read<'_, R>>) -> bool {
    resource.is_some()
}

/// A condition that holds while the world has a resource that equals `value`.
pub fn resource_equals<R: Resource + PartialEq>(value: R) -> impl Fn(Option<Read<'_, R>>) -> bool {
    move |resource| resource.is_some_and(|resource| *resource == value)
}

/// A condition that holds while some entity has this component.
pub fn any_with<T: Component>(storage: ReadStorage<'_, T>) -> bool {
    !storage.is_empty()
}
