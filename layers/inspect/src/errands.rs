//! Work that one thread asks another to do, and waits for.

use std::{sync::Arc, time::Duration};

use crossbeam_channel::{Receiver, Sender, TrySendError, bounded};
use parking_lot::Mutex;

use crate::fault::{Code, Fault, Outcome};

/// How many may wait for one thread.
const MOST_QUEUED: usize = 64;

/// Whoever takes it out first decides whether it runs, so a call that gave up never takes effect.
pub(crate) struct Errand<W>(Arc<Mutex<Option<W>>>);

impl<W> Errand<W> {
    pub(crate) fn claim(&self) -> Option<W> {
        self.0.lock().take()
    }
}

pub(crate) struct Errands<W> {
    queue: Sender<Errand<W>>,
    /// How long one may wait to begin.
    patience: Duration,
    /// What a caller is told after that.
    excuse: &'static str,
}

impl<W> Errands<W> {
    pub(crate) fn new(patience: Duration, excuse: &'static str) -> (Self, Receiver<Errand<W>>) {
        let (queue, inbox) = bounded(MOST_QUEUED);
        (Self { queue, patience, excuse }, inbox)
    }

    /// `work` gets the way to answer.
    pub(crate) fn ask<R>(&self, work: impl FnOnce(Sender<Outcome<R>>) -> W) -> Outcome<R> {
        let (reply, answer) = bounded(1);
        let errand = Errand(Arc::new(Mutex::new(Some(work(reply)))));
        self.queue.try_send(Errand(errand.0.clone())).map_err(|error| match error {
            TrySendError::Full(_) => Code::Busy.because("too many calls are waiting. Try again"),
            TrySendError::Disconnected(_) => has_ended(),
        })?;
        answer.recv_timeout(self.patience).unwrap_or_else(|_| match errand.claim() {
            Some(_) => Err(Code::Busy.because(self.excuse)),
            None => answer.recv().unwrap_or_else(|_| Err(has_ended())),
        })
    }
}

fn has_ended() -> Fault {
    Code::Busy.because("the game has dropped its inspector")
}
