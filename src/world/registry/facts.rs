//! What has been declared of a type in one world, with the type erased.

use std::{
    any::{Any, TypeId},
    borrow::Cow,
    collections::VecDeque,
    sync::Arc,
};

use parking_lot::Mutex;
use shred::ResourceId;

use super::{ComponentType, Coverage};
use crate::{
    entity::handle::{Entity, MapHandles},
    world::editor::{Editor, Requirement},
};
#[cfg(feature = "save")]
use crate::{
    save::{
        codec::hidden::Hidden,
        portable::{Template, Value, ValueError},
    },
    world::registry::saved::{Saved, Versions},
};

/// What can happen to an entity's component.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Lifecycle {
    Insert,
    Replace,
    Remove,
}

/// Gets the old value and the new one, as far as they exist.
pub(crate) type Hook = Arc<dyn Fn(Entity, Option<&dyn Any>, Option<&dyn Any>) + Send + Sync>;

/// A copy of a component that has been replaced or removed.
pub(crate) type OldValue = Box<dyn Any + Send + Sync>;

#[cfg(feature = "save")]
type ToValue = fn(&dyn Any) -> Result<Value, ValueError>;

type IsSame = Arc<dyn Fn(&dyn Any, &dyn Any) -> bool + Send + Sync>;

#[cfg(feature = "save")]
type ReceiveValue = fn(&mut shred::World, &Value) -> Result<(), ValueError>;

/// What observers want to know of one step of a type's lifecycle.
#[derive(Clone, Copy, Default)]
pub(crate) struct Interest {
    pub(crate) is_observed: bool,
    pub(crate) keep_old: Option<fn(&dyn Any) -> OldValue>,
}

/// What becomes of a component when its entity is cloned.
#[derive(Clone, Copy, Default)]
pub(crate) enum Cloning {
    #[default]
    Refused,
    LeftOut,
    /// Gives the component of one of the originals to each of its copies that lacks one.
    By(fn(&mut Editor<'_>, &Copies<'_>, usize, Option<MapHandles>, &dyn ComponentType)),
}

/// Some entities, and as many copies of each.
pub(crate) struct Copies<'a> {
    pub(crate) originals: &'a [Entity],
    /// Where an entity is in `originals`.
    pub(crate) position: &'a dyn Fn(Entity) -> Option<usize>,
    /// All the copies of the first original, then those of the second, and so on.
    pub(crate) copies: &'a [Entity],
}

impl Copies<'_> {
    pub(crate) fn of(&self, position: usize) -> &[Entity] {
        let count = self.copies.len() / self.originals.len();
        &self.copies[position * count..][..count]
    }

    /// What stands for `entity` in the `nth` set of copies.
    pub(crate) fn counterpart(&self, entity: Entity, nth: usize) -> Entity {
        (self.position)(entity).map_or(entity, |position| self.of(position)[nth])
    }
}

/// Takes in a `State<S>` for code that knows it only as some resource.
#[derive(Clone, Copy)]
pub(crate) struct Receiver {
    pub(crate) state: TypeId,
    pub(crate) receive: fn(&mut Editor<'_>, Box<dyn Any>),
}

/// The latest names to go, newest first, since a command is skipped only after its entity has been deleted.
pub(crate) type FormerNames = Arc<Mutex<VecDeque<(Entity, Cow<'static, str>)>>>;

/// When a world met a linked resource.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Arrival {
    /// Before its first frame, save or load.
    #[default]
    Early,
    /// In an `on_setup`, which would not run again to put it back.
    WithSetup,
    Late,
}

#[derive(Clone, Default)]
pub(crate) struct Facts {
    pub(crate) stable_name: Option<&'static str>,
    /// By [`Lifecycle`].
    pub(crate) hooks: [Vec<Hook>; 3],
    /// Each with the storage that it fills.
    pub(crate) requirements: Vec<(ResourceId, Requirement)>,
    /// By [`Lifecycle`].
    pub(crate) interests: [Interest; 3],
    pub(crate) cloning: Cloning,
    pub(crate) map_handles: Option<MapHandles>,
    /// One with handles that those do not reach.
    pub(crate) unmapped_field: Option<&'static str>,
    /// Whether an entity that is unloaded keeps it.
    pub(crate) stays_when_unloaded: bool,
    pub(crate) coverage: Coverage,
    /// Whether it is the core's, and so is rewound without the game having asked.
    pub(crate) is_built_in: bool,
    pub(crate) is_same: Option<IsSame>,
    /// What saves, checksums and reflection do with its values.
    #[cfg(feature = "save")]
    pub(crate) saved: Option<&'static dyn Saved>,
    #[cfg(feature = "save")]
    pub(crate) to_value: Option<ToValue>,
    /// Sends an event, or inserts a resource.
    #[cfg(feature = "save")]
    pub(crate) receive: Option<ReceiveValue>,
    #[cfg(feature = "save")]
    pub(crate) versions: Versions,
    #[cfg(feature = "save")]
    pub(crate) hidden: Option<Hidden>,
    /// Of a component that was defined at run time.
    #[cfg(feature = "save")]
    pub(crate) template: Option<Arc<Template>>,
    /// Whether saves leave it out on purpose.
    pub(crate) is_unsaved: bool,
    /// Whether a load in place removes this resource, if the save has none.
    #[cfg(feature = "save")]
    pub(crate) goes_with_entities: bool,
    /// Whether its definition declares it, so that a world meets it with its first value.
    pub(crate) is_linked: bool,
    pub(crate) arrival: Arrival,
    /// Of a `DeleteOnExit<S>`.
    pub(crate) state_receiver: Option<Receiver>,
    /// Of `Name`.
    pub(crate) former_names: Option<FormerNames>,
    /// What layers have attached: at most one value of each type.
    pub(crate) extras: Vec<Arc<dyn Any + Send + Sync>>,
}

impl Facts {
    pub(crate) fn extra<X: Any>(&self) -> Option<&X> {
        self.extras.iter().find_map(|extra| extra.downcast_ref())
    }

    pub(crate) fn compare_by<T: Any>(&mut self, is_same: fn(&T, &T) -> bool) {
        self.is_same = Some(Arc::new(move |one: &dyn Any, other: &dyn Any| {
            one.downcast_ref().zip(other.downcast_ref()).is_some_and(|(a, b)| is_same(a, b))
        }));
    }

    /// Whether its stable name is one of the library's or a layer's.
    pub(crate) fn has_reserved_name(&self) -> bool {
        self.stable_name.is_some_and(|name| name.starts_with("turnstile") && name.contains("::"))
    }

    pub(crate) fn is_saved(&self) -> bool {
        #[cfg(feature = "save")]
        return self.saved.is_some() && !self.is_unsaved;
        #[cfg(not(feature = "save"))]
        false
    }

    pub(crate) fn is_observed(&self) -> bool {
        self.interests.iter().any(|interest| interest.is_observed)
    }

    /// Whether a value can come or go without anything else happening.
    pub(crate) fn are_inert(&self) -> bool {
        self.hooks.iter().all(Vec::is_empty) && self.requirements.is_empty() && !self.is_observed()
    }
}
