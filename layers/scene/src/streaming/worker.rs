//! A thread that does jobs off the frame.

use std::{
    io,
    sync::mpsc::{Receiver, Sender, channel},
    thread::{self, JoinHandle},
};

type Job<T> = Box<dyn FnOnce() -> T + Send>;

/// Does jobs in the order in which they were given. Each catches its own panics.
pub(super) struct Worker<T> {
    /// `None` only while it is dropped.
    running: Option<(Sender<Job<T>>, JoinHandle<()>)>,
    answers: Receiver<T>,
    unanswered: usize,
}

impl<T: Send + 'static> Worker<T> {
    pub(super) fn start(name: &str) -> io::Result<Self> {
        let ((jobs, inbox), (outbox, answers)) = (channel::<Job<T>>(), channel());
        let serve = move || inbox.into_iter().for_each(|job| _ = outbox.send(job()));
        let thread = thread::Builder::new().name(name.into()).spawn(serve)?;
        Ok(Self { running: Some((jobs, thread)), answers, unanswered: 0 })
    }

    pub(super) fn give(&mut self, job: impl FnOnce() -> T + Send + 'static) {
        let (jobs, _) = self.running.as_ref().expect("it is not being dropped");
        jobs.send(Box::new(job)).expect("jobs catch their panics");
        self.unanswered += 1;
    }

    pub(super) fn is_busy(&self) -> bool {
        self.unanswered > 0
    }

    pub(super) fn next_answer(&mut self, waits: bool) -> Option<T> {
        let answer = match waits && self.is_busy() {
            true => self.answers.recv().expect("jobs catch their panics"),
            false => self.answers.try_recv().ok()?,
        };
        self.unanswered -= 1;
        Some(answer)
    }
}

impl<T> Drop for Worker<T> {
    /// Waits, so that whoever opens the store next is alone with it.
    fn drop(&mut self) {
        if let Some((jobs, thread)) = self.running.take() {
            drop(jobs);
            _ = thread.join();
        }
    }
}
