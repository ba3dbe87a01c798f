//! What an observer's parameters ask for, and what they are handed for one call.

use std::any::{Any, TypeId};

use shred::World;
use turnstile_storages::internal::JournalCursor;

use crate::{
    entity::handle::Entity,
    storage::Occurrence,
    world::{
        editor::Editor,
        registry::{Interest, Lifecycle, OldValue, TypeNumber},
    },
};

#[cfg(feature = "parallel")]
pub(crate) type Payload = Box<dyn Any + Send + Sync>;
#[cfg(not(feature = "parallel"))]
pub(crate) type Payload = Box<dyn Any>;

/// What an observer is called for.
#[derive(Clone, Copy)]
pub(crate) enum Topic {
    Component {
        component: TypeId,
        step: Lifecycle,
        /// Has the storage keep notes.
        declare: fn(&mut Editor<'_>, Lifecycle, Interest) -> TypeNumber,
        take_notes: fn(&mut World) -> Vec<Occurrence>,
    },
    Event(TypeId),
    /// What joins see of a component has changed.
    Sight {
        component: TypeId,
        has_appeared: bool,
        look: Look,
    },
    /// The deletion of an entity that has the component which this enrols.
    Deletion(fn(&mut Editor<'_>) -> TypeNumber),
}

/// Reports each word of a storage that may have other members since the cursor, with the members that
/// joins see. It returns `false`, and reports every word in use, if the reader has to start again.
pub(crate) type Look = fn(&mut Editor<'_>, &mut JournalCursor, &mut Vec<(usize, usize)>) -> bool;

/// A wish for the old values of a component.
#[derive(Clone, Copy)]
pub(crate) struct OldValues {
    pub(crate) component: TypeId,
    pub(crate) keep: fn(&dyn Any) -> OldValue,
}

/// One thing that has happened.
pub struct Notice {
    pub(crate) entity: Entity,
    /// Where a bubbling event began.
    pub(crate) origin: Entity,
    /// The event, or the old component.
    pub(crate) payload: Option<Payload>,
    pub(crate) is_stopped: bool,
}
