//! The resource in which a world keeps its ticket queues.

use std::sync::atomic::{AtomicBool, Ordering};

use super::Queues;
use crate::sync::Mutex;

/// A world's ticket queues, and whether a frame is using them.
#[derive(Default)]
pub struct WorldQueues {
    queues: Mutex<Queues>,
    in_flight: AtomicBool,
}

/// A frame's hold on the world's queues.
pub(crate) struct Flight<'a>(&'a WorldQueues);

impl WorldQueues {
    /// Returns `None` while another frame is in flight: it may be the caller's own parent.
    pub(crate) fn begin_frame(&self) -> Option<Flight<'_>> {
        (!self.in_flight.swap(true, Ordering::Acquire)).then(|| Flight(self))
    }
}

impl Flight<'_> {
    pub(crate) fn queues(&self) -> &Mutex<Queues> {
        &self.0.queues
    }
}

impl Drop for Flight<'_> {
    fn drop(&mut self) {
        self.0.in_flight.store(false, Ordering::Release);
    }
}
