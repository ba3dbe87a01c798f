//! What a system's parameters need of the schedule.

use std::any::TypeId;

use shred::Resource;
use turnstile_dispatcher::internal::{Access, Slot};

use crate::{
    entity::EntitiesRes,
    system::{OldValues, Topic},
    world::registry::Members,
};

/// The data that a system's parameters use, for which it draws its tickets.
///
/// For anything but a resource, pass it on to the parameter that you fetch through, as in
/// `<ReadStorage<T> as Param>::declare(uses)`. Keep that parameter's `State` in your own, and pass `init` and
/// `parts` on too: without its parts, a `Commands` or an `EventWriter` is never applied.
#[derive(Default)]
pub struct Uses {
    pub(crate) access: Access,
    pub(crate) has_commands: bool,
    /// Whether some of those are not the view's, and so may take the simulation's handles.
    pub(crate) may_spawn: bool,
    pub(crate) takes_entities: bool,
    pub(crate) has_events: bool,
    pub(crate) needs_calling_thread: bool,
    pub(crate) needs_no_order: bool,
    /// Types of event, with their names.
    pub(crate) sends: Vec<(TypeId, &'static str)>,
    pub(crate) reads_at_once: Vec<(TypeId, &'static str)>,
    pub(crate) groups: Vec<Members>,
    /// What it would observe, and of which components it wants old values.
    pub(crate) topics: Vec<Topic>,
    pub(crate) old_values: Vec<OldValues>,
}

impl Uses {
    /// The parameter reads this resource.
    pub fn read<R: Resource>(&mut self) {
        self.access.read(Slot::of::<R>());
        self.takes_entities |= TypeId::of::<R>() == TypeId::of::<EntitiesRes>();
    }

    /// The parameter writes this resource.
    pub fn write<R: Resource>(&mut self) {
        self.access.write(Slot::of::<R>());
    }

    /// The parameter takes turns with the other systems that say so of `R`, as if they all wrote it. Any number of one
    /// system's parameters may, and the world need not have an `R`. It gives an order to changes that are made through
    /// a lock.
    pub fn take_turns<R: Resource>(&mut self) {
        if !self.access.slots().any(|it| it == (Slot::of::<R>(), true)) {
            self.write::<R>();
        }
    }

    pub(crate) fn may_create(&self) -> bool {
        self.may_spawn || self.takes_entities
    }
}
