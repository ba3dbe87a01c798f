//! The event channel of a flagged storage.

use std::ops::{Deref, DerefMut};

use shrev::{EventChannel, ReaderId};
use turnstile_storages::{ComponentEvent, Tracked};

use super::{Component, MaskedStorage, Storage};

impl<T: Component<Storage: Tracked>, D: Deref<Target = MaskedStorage<T>>> Storage<'_, T, D> {
    /// The stream of insertions, modifications and removals.
    pub fn channel(&self) -> &EventChannel<ComponentEvent> {
        self.unprotected_storage().channel()
    }

    /// Whether changes are written to the channel.
    #[cfg(feature = "storage-event-control")]
    pub fn event_emission(&self) -> bool {
        self.unprotected_storage().event_emission()
    }
}

impl<T: Component<Storage: Tracked>, D: DerefMut<Target = MaskedStorage<T>>> Storage<'_, T, D> {
    /// The stream of events, mutably.
    pub fn channel_mut(&mut self) -> &mut EventChannel<ComponentEvent> {
        // SAFETY: reaching the channel writes no component.
        unsafe { self.data.rows.open_mut().1 }.channel_mut()
    }

    /// A reader that sees every event from now on.
    pub fn register_reader(&mut self) -> ReaderId<ComponentEvent> {
        self.channel_mut().register_reader()
    }

    /// Writes an event of your own.
    pub fn flag(&mut self, event: ComponentEvent) {
        self.channel_mut().single_write(event);
    }

    /// Switches the writing of changes to the channel on or off.
    #[cfg(feature = "storage-event-control")]
    pub fn set_event_emission(&mut self, emit: bool) {
        // SAFETY: the switch writes no component.
        unsafe { self.data.rows.open_mut().1 }.set_event_emission(emit);
    }
}
