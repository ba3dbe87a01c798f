//! A ticket for system data, and its turn.

use std::{any::type_name, fmt, marker::PhantomData, time::Duration};

use parking_lot::RwLockReadGuard;
use shred::{SystemData, World};

use super::{Place, SharedWorld, TicketError};

/// A place in the queues for the data `D`. Dropping it gives the place up.
///
/// Later tickets for the same data wait behind it, so do not keep one for long.
#[must_use = "a ticket gives up its place when it is dropped"]
pub struct Ticket<'a, D> {
    shared: &'a SharedWorld,
    place: Place<'a>,
    data: PhantomData<fn() -> D>,
}

impl<'a, D> Ticket<'a, D> {
    pub(super) fn new(shared: &'a SharedWorld, place: Place<'a>) -> Self {
        Self { shared, place, data: PhantomData }
    }

    /// Sleeps until the ticket is due.
    ///
    /// # Errors
    ///
    /// A ticket that is not due yet is refused on a rayon worker, and on a thread that holds an
    /// earlier ticket.
    pub fn wait(self) -> Result<Turn<'a, D>, TicketError> {
        self.place.wait(None).map(|()| self.begin())
    }

    /// Like [`wait`](Self::wait), but gives up its place after `limit`.
    pub fn wait_timeout(self, limit: Duration) -> Result<Turn<'a, D>, TicketError> {
        self.place.wait(Some(limit)).map(|()| self.begin())
    }

    /// Begins the turn if the ticket is due. Otherwise hands the ticket back, still in its place.
    pub fn try_wait(self) -> Result<Turn<'a, D>, Self> {
        if self.place.is_due() { Ok(self.begin()) } else { Err(self) }
    }

    fn begin(self) -> Turn<'a, D> {
        Turn { world: self.shared.read(), _place: self.place, data: PhantomData }
    }
}

/// The right to use the data `D`. Dropping it ends the turn.
#[must_use = "a turn ends when it is dropped"]
pub struct Turn<'a, D> {
    // Fields drop in order, and the lock must be free before the next ticket is due.
    world: RwLockReadGuard<'a, World>,
    _place: Place<'a>,
    data: PhantomData<fn() -> D>,
}

impl<D> Turn<'_, D> {
    /// Fetches the data.
    ///
    /// # Panics
    ///
    /// If the world lacks some of it, or if data that this turn writes is still fetched.
    pub fn data<'data>(&'data self) -> D
    where
        D: SystemData<'data>,
    {
        D::fetch(&self.world)
    }
}

impl<D> fmt::Debug for Ticket<'_, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Ticket<{}>", type_name::<D>())
    }
}

impl<D> fmt::Debug for Turn<'_, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Turn<{}>", type_name::<D>())
    }
}
