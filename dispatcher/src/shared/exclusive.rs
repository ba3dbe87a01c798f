//! A ticket for the whole world, and its turn.

use std::{
    fmt,
    ops::{Deref, DerefMut},
    time::Duration,
};

use parking_lot::RwLockWriteGuard;
use shred::World;

use super::{Place, SharedWorld, TicketError};

/// A place in the queues for `&mut World`. Every later ticket waits until it is dropped.
#[must_use = "a ticket gives up its place when it is dropped"]
pub struct ExclusiveTicket<'a> {
    shared: &'a SharedWorld,
    place: Place<'a>,
}

impl<'a> ExclusiveTicket<'a> {
    pub(super) fn new(shared: &'a SharedWorld, place: Place<'a>) -> Self {
        Self { shared, place }
    }

    /// Sleeps until every earlier ticket is back.
    ///
    /// # Errors
    ///
    /// As for [`Ticket::wait`](crate::Ticket::wait).
    pub fn wait(self) -> Result<ExclusiveTurn<'a>, TicketError> {
        self.place.wait(None).map(|()| self.begin())
    }

    /// Like [`wait`](Self::wait), but gives up its place after `limit`.
    pub fn wait_timeout(self, limit: Duration) -> Result<ExclusiveTurn<'a>, TicketError> {
        self.place.wait(Some(limit)).map(|()| self.begin())
    }

    /// Begins the turn if the ticket is due. Otherwise hands the ticket back, still in its place.
    pub fn try_wait(self) -> Result<ExclusiveTurn<'a>, Self> {
        if self.place.is_due() { Ok(self.begin()) } else { Err(self) }
    }

    fn begin(self) -> ExclusiveTurn<'a> {
        ExclusiveTurn { world: self.shared.write(), _place: self.place }
    }
}

/// Sole use of the world, which it dereferences to. Dropping it ends the turn.
#[must_use = "a turn ends when it is dropped"]
pub struct ExclusiveTurn<'a> {
    // Fields drop in order, and the lock must be free before the next ticket is due.
    world: RwLockWriteGuard<'a, World>,
    _place: Place<'a>,
}

impl Deref for ExclusiveTurn<'_> {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl DerefMut for ExclusiveTurn<'_> {
    fn deref_mut(&mut self) -> &mut World {
        &mut self.world
    }
}

impl fmt::Debug for ExclusiveTicket<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ExclusiveTicket")
    }
}

impl fmt::Debug for ExclusiveTurn<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ExclusiveTurn")
    }
}
