//! Streaming in a copy of the game, whose frames are replays of the real one's.
//!
//! The copy's `Cells` name records of the real game's store, so it uses that store while it updates. It writes only
//! the records that the frame wrote when it first ran, and never a catalog.

use std::{
    mem::replace,
    sync::{Arc, Weak},
};

use turnstile_ecs::{prelude::*, snapshot::FrameInput};

use super::Streaming;
use crate::streaming::{Cells, depot::Depot};

/// A resource of the copy. It does not keep the store open.
struct LentStore(Weak<Depot>);

pub(super) fn lend_store(world: &mut World, depot: &Arc<Depot>) {
    let depot = Arc::downgrade(depot);
    let lend = FrameInput::new(move |_| {
        let depot = depot.clone();
        move |copy: &mut World| copy.insert(LentStore(depot.clone()))
    });
    world.declare_resource::<Cells>(|it| it.attach(lend));
}

pub(super) fn is_replayed(world: &World) -> bool {
    world.has_value::<LentStore>()
}

impl Streaming {
    pub(super) fn with_lent_store<R>(
        &mut self,
        world: &mut World,
        work: impl FnOnce(&mut Self, &mut World) -> R,
    ) -> R {
        // A recording has brought its cells into the copy's own store.
        let is_own = world.get_mut::<Cells>().is_some_and(|it| it.versions.is_of(&self.ledger));
        let lent = world.get_mut::<LentStore>().filter(|_| !is_own);
        let Some(depot) = lent.and_then(|it| it.0.upgrade()) else {
            return work(self, world);
        };
        let ledger = depot.archive().ledger().clone();
        // It waits, so that no job is left over for the next replay.
        let own = (
            replace(&mut self.depot, depot),
            replace(&mut self.ledger, ledger),
            replace(&mut self.waits, true),
        );
        let outcome = work(self, world);
        (self.depot, self.ledger, self.waits) = own;
        outcome
    }
}
