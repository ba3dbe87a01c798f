//! The condition that a resource has changed. A resource has no journal, so it keeps a clone.

use shred::{Resource, World};
use turnstile_dispatcher::{MaybeSend, MaybeSync, internal::Slot};

use crate::{
    entity::EntitiesRes,
    system::{
        Keeper, Memo, OnlyReads, Param, Recording, Replay, Scope,
        custom::{Part, PerWorld, Rewound, Stash, Uses},
        local_id,
    },
};

/// A condition that holds if the resource is new, or differs from what it was when the condition
/// was last asked. Writing an equal value is no change, and neither is removing the resource.
///
/// It compares the resource each time, and clones it at each change.
pub fn resource_changed<R: Compared>(watch: Watch<'_, R>) -> bool {
    let Watch { seen, world } = watch;
    let Some(resource) = world.try_fetch::<R>() else {
        *seen = Seen::default();
        return false;
    };
    if seen.value.as_ref() == Some(&*resource) {
        return false;
    }
    let before = std::mem::replace(seen, Seen::of(&*resource, world));
    before.value.is_some() || before.hash.is_none() || before.hash != seen.hash
}

#[diagnostic::on_unimplemented(
    message = "`resource_changed` cannot compare `{Self}`",
    note = "derive `Clone` and `PartialEq` for it"
)]
pub trait Compared: Resource + Clone + PartialEq + MaybeSend + MaybeSync {}

impl<R: Resource + Clone + PartialEq + MaybeSend + MaybeSync> Compared for R {}

pub struct Watch<'a, R> {
    seen: &'a mut Seen<R>,
    world: &'a World,
}

#[derive(Clone)]
pub struct Seen<R> {
    value: Option<R>,
    /// Stands for the value after a load, if the resource is saved.
    hash: Option<u64>,
}

impl<R> Default for Seen<R> {
    fn default() -> Self {
        Self { value: None, hash: None }
    }
}

impl<R: Compared> Seen<R> {
    fn of(resource: &R, _world: &World) -> Self {
        #[cfg(not(feature = "save"))]
        let hash = None;
        #[cfg(feature = "save")]
        let hash = saved_hash(_world, &shred::ResourceId::new::<R>());
        Self { value: Some(resource.clone()), hash }
    }
}

#[cfg(feature = "save")]
fn saved_hash(world: &World, id: &shred::ResourceId) -> Option<u64> {
    let subjects = crate::entity::fetch_entities(world).registry.subjects();
    let mut unused = Default::default();
    subjects.iter().find(|subject| subject.id == *id)?.hash(world, || &mut unused)
}

/// What a save says of the value that was seen, which need not have serde.
#[cfg(feature = "save")]
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(crate) enum SavedValue {
    Current,
    Other(Option<u64>),
}

impl<R> OnlyReads for Watch<'_, R> {}

impl<R: Compared> Param for Watch<'_, R> {
    type State = Seen<R>;
    type Item<'w> = Watch<'w, R>;

    fn declare(uses: &mut Uses) {
        uses.read::<R>();
        uses.access.read(Slot::of::<EntitiesRes>());
    }

    fn fetch<'w>(seen: &'w mut Seen<R>, scope: Scope<'w>) -> Watch<'w, R> {
        Watch { seen, world: scope.world }
    }

    fn parts(seen: &mut Seen<R>, visit: &mut impl FnMut(Part<'_>)) {
        visit(Part::PerWorld(seen));
        visit(Part::Rewound(seen));
    }
}

impl<R: Compared> PerWorld for Seen<R> {
    fn swap_world(&mut self, stash: &mut Stash) {
        stash.swap(self);
    }
}

impl<R: Compared> Rewound for Seen<R> {
    fn record(&self, recording: &mut Recording<'_>) {
        recording.memos.push(match recording.keeper {
            Keeper::Snapshot => Memo::Local(local_id::<Self>(), Box::new(self.clone())),
            #[cfg(feature = "save")]
            Keeper::Save => {
                let saved = match recording.world.try_fetch::<R>() {
                    Some(now) if self.value.as_ref() == Some(&*now) => SavedValue::Current,
                    _ => SavedValue::Other(self.hash),
                };
                Memo::Local(local_id::<SavedValue>(), Box::new(saved))
            }
        });
    }

    fn replay(&mut self, replay: &mut Replay<'_>) {
        let seen = match replay.keeper {
            Keeper::Snapshot => replay.take(Memo::local::<Self>).cloned(),
            #[cfg(feature = "save")]
            Keeper::Save => replay.take(Memo::local).and_then(|saved| match *saved {
                SavedValue::Current => Some(Self::of(&*replay.world.try_fetch()?, replay.world)),
                SavedValue::Other(hash) => Some(Self { value: None, hash }),
            }),
        };
        *self = seen.unwrap_or_default();
    }
}
