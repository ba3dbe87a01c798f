//! What a system's parameters know between frames, as plain values.

use std::{any::Any, marker::PhantomData, ops::Range};

use shred::{ResourceId, World};
use turnstile_storages::internal::{Change, Unseen};

use crate::{
    entity::{LaneUse, fetch_entities},
    world::registry::{Coverage, Kept},
};

/// The state of one parameter. A parameter that is as new has none.
pub(crate) enum Memo {
    /// A Startup system has had its turn.
    HadItsTurn,
    Lane(LaneUse),
    /// With the id that stands for its type.
    Local(ResourceId, Box<dyn Kept>),
    /// With the id of the log. `read` is what a same-frame reader has had ahead of `next`.
    Events {
        log: ResourceId,
        next: u64,
        read: Range<u64>,
    },
    /// With the id of the storage. `change` is `None` for removals.
    Changes {
        storage: ResourceId,
        change: Option<Change>,
        unseen: Unseen,
    },
}

impl Memo {
    /// The value, if this is of a `Local` of that type.
    pub(crate) fn local<T: Any>(&self) -> Option<&T> {
        let Self::Local(_, kept) = self else { return None };
        (&**kept as &dyn Any).downcast_ref()
    }
}

/// Who keeps the memos.
#[derive(Clone, Copy)]
pub(crate) enum Keeper {
    Snapshot,
    #[cfg(feature = "save")]
    Save,
}

impl Keeper {
    fn coverage_of(self, world: &World, id: &ResourceId) -> Coverage {
        let facts = fetch_entities(world).registry.facts_of(id);
        facts.map_or(Coverage::Undeclared, |facts| match self {
            Self::Snapshot => facts.coverage,
            #[cfg(feature = "save")]
            Self::Save => facts.saved.map_or(facts.coverage, |it| it.coverage()),
        })
    }

    pub(crate) fn rewinds(self, world: &World, id: &ResourceId) -> bool {
        matches!(self.coverage_of(world, id), Coverage::Rewound(_))
    }
}

/// What one system's parameters are asked for their state with.
pub struct Recording<'a> {
    pub(crate) world: &'a World,
    pub(crate) keeper: Keeper,
    /// In the order of the parameters.
    pub(crate) memos: &'a mut Vec<Memo>,
    /// The type names of the `Local`s that nothing has been declared of.
    pub(crate) uncovered: &'a mut Vec<&'static str>,
}

/// What they are given it back with. Those of types that are not rewound stay as they are.
pub struct Replay<'a> {
    pub(crate) world: &'a mut World,
    pub(crate) keeper: Keeper,
    /// In a partial restore, the logs that have gone back. Other cursors and change terms go on.
    pub(crate) only: Option<&'a [ResourceId]>,
    /// Those that no parameter has taken yet.
    pub(crate) memos: Vec<&'a Memo>,
}

impl<'a> Replay<'a> {
    /// Whether a place in this log or storage is to be put back.
    pub(crate) fn rewinds(&self, id: &ResourceId) -> bool {
        self.only.is_none_or(|only| only.contains(id)) && self.keeper.rewinds(self.world, id)
    }

    /// Takes the first memo that `open` accepts.
    pub(crate) fn take<R>(&mut self, open: impl Fn(&'a Memo) -> Option<R>) -> Option<R> {
        let position = self.memos.iter().position(|memo| open(memo).is_some())?;
        open(self.memos.remove(position))
    }
}

/// Stands for the `Local`s of `T` in the registry.
pub(crate) fn local_id<T: 'static>() -> ResourceId {
    ResourceId::new::<PhantomData<fn(Memo) -> T>>()
}

/// Has the world take in what a derive says of the type, if anything.
pub(super) fn meet_local(world: &mut World, id: &ResourceId) {
    if let Some(subject) = crate::world::registry::Linked::subject_of(id) {
        crate::world::editor::Editor::new(world).entities().registry.enrol_subject(subject);
    }
}

pub(super) fn record_local<T: 'static>(value: &T, recording: &mut Recording<'_>) {
    match recording.keeper.coverage_of(recording.world, &local_id::<T>()) {
        Coverage::Local(clone) => recording.memos.push(Memo::Local(local_id::<T>(), clone(value))),
        Coverage::Outside => {}
        _ => recording.uncovered.push(std::any::type_name::<T>()),
    }
}

pub(super) fn replay_local<T: Default + 'static>(value: &mut T, replay: &mut Replay<'_>) {
    let Coverage::Local(clone) = replay.keeper.coverage_of(replay.world, &local_id::<T>()) else {
        return;
    };
    let kept = replay.take(|memo| match memo {
        Memo::Local(id, kept) if *id == local_id::<T>() => Some(&**kept as &dyn Any),
        _ => None,
    });
    let typed = |kept| *(clone(kept) as Box<dyn Any>).downcast().expect("the id is of this type");
    *value = kept.map(typed).unwrap_or_default();
}
