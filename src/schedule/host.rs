//! The two ways in which a schedule comes by its world, and the check that it is still the same one.

use std::sync::{Arc, Weak};

use shred::World;
use turnstile_dispatcher::internal::FrameWorld;

use super::{RunError, time::OwnClock, worlds::WorldSchedules};
use crate::{
    entity::EntitiesRes,
    event::observe::ReactionError,
    world::{editor::Editor, registry::Reminders},
};

pub(super) enum Way<'a> {
    Owned(&'a mut World),
    /// Nothing upgrades here: the frame leaves the gate before it draws an exclusive ticket.
    #[cfg(feature = "parallel")]
    Shared(&'a turnstile_dispatcher::SharedWorld),
}

impl Way<'_> {
    #[inline]
    pub(super) fn exclusively<R>(
        &mut self,
        work: impl FnOnce(&mut World) -> R,
    ) -> Result<R, RunError> {
        match self {
            Self::Owned(world) => Ok(work(world)),
            #[cfg(feature = "parallel")]
            Self::Shared(shared) => {
                Ok(work(&mut *shared.exclusive().wait().map_err(RunError::Ticket)?))
            }
        }
    }
}

/// Why a frame ends early.
pub(super) enum Interruption {
    /// Another world has taken this one's place. The next frame starts on that.
    WorldReplaced,
    Refused(RunError),
}

/// Tells the world on which a frame began from any other.
pub(super) struct Identity {
    pub(super) world_id: u64,
    pub(super) entities: Weak<Reminders>,
}

impl Identity {
    #[inline]
    pub(super) fn check(&self, editor: &mut Editor<'_>) -> Result<(), Interruption> {
        let found = editor.existing::<EntitiesRes>().map(|it| Arc::as_ptr(&it.registry.reminders));
        if found == Some(self.entities.as_ptr()) {
            Ok(())
        } else {
            Err(Interruption::WorldReplaced)
        }
    }
}

/// A frame's world. Whoever runs the user's code in an exclusive step checks it afterwards, and this
/// checks it wherever another thread may have had a turn.
pub(super) struct Host<'a> {
    pub(super) way: Way<'a>,
    pub(super) identity: Identity,
    /// What the frame's systems are to see, if the world has `Time`.
    pub(super) clock: Option<OwnClock>,
    /// Of the frame's observers.
    pub(super) faults: Vec<ReactionError>,
    #[cfg(feature = "save")]
    pub(super) probe: Option<Arc<dyn super::Probe>>,
}

impl Host<'_> {
    #[inline]
    pub(super) fn exclusively(
        &mut self,
        work: impl FnOnce(&mut World, &Identity, &mut Vec<ReactionError>) -> Result<(), Interruption>,
    ) -> Result<(), Interruption> {
        let (identity, is_owned) = (&self.identity, matches!(self.way, Way::Owned(_)));
        let checked = |world: &mut World| {
            if !is_owned {
                identity.check(&mut Editor::new(world))?;
                self.clock.iter_mut().for_each(|clock| WorldSchedules::show(world, clock));
            }
            work(world, identity, &mut self.faults)?;
            // The work may have run another schedule.
            self.clock.iter_mut().for_each(|clock| WorldSchedules::show(world, clock));
            #[cfg(feature = "save")]
            self.probe.iter().for_each(|probe| probe.after_exclusive_use(world, None));
            Ok(())
        };
        self.way.exclusively(checked).map_err(Interruption::Refused)?
    }

    pub(super) fn show(&mut self, clock: OwnClock) -> Result<(), Interruption> {
        self.clock = Some(clock);
        self.exclusively(|_, _, _| Ok(()))
    }

    #[inline]
    pub(super) fn by_tickets<R>(
        &mut self,
        work: impl FnOnce(FrameWorld<'_>) -> R,
    ) -> Result<R, Interruption> {
        match &mut self.way {
            Way::Owned(world) => Ok(work(FrameWorld::from(&**world))),
            #[cfg(feature = "parallel")]
            &mut Way::Shared(shared) => loop {
                let frame =
                    shared.frame().map_err(RunError::Ticket).map_err(Interruption::Refused)?;
                // Not the entities, which another thread may hold for writing.
                let schedules = frame.world().get().try_fetch::<WorldSchedules>();
                let own = schedules.filter(|it| it.world_id == self.identity.world_id);
                let shown = own.map(|it| it.shown_clock).ok_or(Interruption::WorldReplaced)?;
                // Another thread's schedule may have had an exclusive step since ours.
                let Some(clock) = self.clock.filter(|clock| clock.now != shown) else {
                    return Ok(work(frame.world()));
                };
                drop(frame);
                self.show(clock)?;
            },
        }
    }
}
