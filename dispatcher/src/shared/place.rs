//! A thread's place in the queues, and the one way to wait for it.

use std::{marker::PhantomData, time::Duration};

use super::TicketError;
use crate::{
    pool::must_not_wait,
    sync::{Instant, Mutex, pulse},
    tickets::{Access, Claim, PATIENCE, Queues, ThreadKey, TicketId},
};

/// A drawn ticket, which is given back on drop.
pub(crate) struct Place<'a> {
    queues: &'a Mutex<Queues>,
    id: TicketId,
    was_due_at_once: bool,
    /// Waits are judged by what their thread holds, so a ticket stays on the thread that drew it.
    stays_on_thread: PhantomData<*const ()>,
}

impl<'a> Place<'a> {
    #[inline]
    pub(super) fn draw(queues: &'a Mutex<Queues>, gate: Option<Claim>, claims: &[Claim]) -> Self {
        let mut locked = queues.lock();
        let id = locked.draw_for_thread(gate, claims);
        Self { queues, id, was_due_at_once: locked.is_due(id), stays_on_thread: PhantomData }
    }

    /// A turn for a frame that is past the gate, if it can have one at once.
    pub(crate) fn try_in_frame(queues: &'a Mutex<Queues>, access: &Access) -> Option<Self> {
        Some(Self::draw(queues, None, access.claims())).filter(|place| place.was_due_at_once)
    }

    /// A turn for a frame that is past the gate. What could make it hang was refused there.
    pub(crate) fn wait_in_frame(queues: &'a Mutex<Queues>, access: &Access) -> Self {
        let place = Self::draw(queues, None, access.claims());
        place.sleep(None);
        place
    }

    #[inline]
    pub(super) fn is_due(&self) -> bool {
        self.was_due_at_once || self.queues.lock().is_due(self.id)
    }

    #[inline]
    pub(super) fn wait(&self, limit: Option<Duration>) -> Result<(), TicketError> {
        if self.was_due_at_once { Ok(()) } else { self.wait_in_line(limit) }
    }

    #[cold]
    fn wait_in_line(&self, limit: Option<Duration>) -> Result<(), TicketError> {
        let queues = self.queues.lock();
        if queues.is_due(self.id) {
            return Ok(());
        }
        // Every wait is for earlier tickets. So no cycle can form unless a waiter holds one of them.
        if let Some(held) = queues.held_by(ThreadKey::current(), Some(self.id)) {
            let detail = format!("{held}, and {}", queues.obstacles(self.id));
            return Err(TicketError::HoldsTicket { detail });
        }
        if must_not_wait() {
            return Err(TicketError::OnWorker { detail: queues.obstacles(self.id) });
        }
        drop(queues);
        match self.sleep(limit.and_then(|limit| Instant::now().checked_add(limit))) {
            Some(detail) => Err(TicketError::TimedOut { detail }),
            None => Ok(()),
        }
    }

    /// Sleeps until the ticket is due. If the deadline comes first, returns what is in the way.
    fn sleep(&self, deadline: Option<Instant>) -> Option<String> {
        if self.was_due_at_once {
            return None;
        }
        let (pulse, listener) = pulse();
        self.queues.lock().listen(self.id, pulse);
        while !self.is_due() {
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            if listener.wait(left.unwrap_or(PATIENCE).min(PATIENCE)) {
                continue;
            }
            let queues = self.queues.lock();
            let obstacles = (!queues.is_due(self.id)).then(|| queues.obstacles(self.id))?;
            drop(queues);
            if left.is_some_and(|left| left <= PATIENCE) {
                return Some(obstacles);
            }
            log::warn!("a ticket is still waiting: {obstacles}");
        }
        None
    }
}

impl Drop for Place<'_> {
    #[inline]
    fn drop(&mut self) {
        let mut queues = self.queues.lock();
        queues.give_back(self.id);
        if let Some(planner) = queues.planner.as_ref().filter(|_| !queues.due_steps.is_empty()) {
            planner.send();
        }
    }
}
