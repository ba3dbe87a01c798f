//! The thread that owns the store, and encodes and decodes off the frame.

use std::{
    collections::BTreeMap,
    io,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::mpsc::{Receiver, Sender, channel},
    thread::{self, JoinHandle},
};

use turnstile_ecs::Decoder;

use super::{Cell, CellStore, Grid, StreamError, file::CellFile};

pub(super) enum Job {
    Read(Grid, Decoder),
    /// `is_blank`: having no file would mean the same as this one.
    Write {
        file: Box<CellFile>,
        is_blank: bool,
    },
}

pub(super) enum Done {
    /// `None` if the store has no such cell.
    Read(Option<Box<CellFile>>),
    Written(Vec<u8>),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    In,
    Out,
}

enum Request {
    About(Cell, Job),
    Commit(Sender<io::Result<()>>),
}

type Answer = (Cell, Result<Done, StreamError>);

/// Does jobs in the order in which they were given.
pub(super) struct Worker {
    /// A cell has one job at a time, so no read is older than a write.
    under_way: BTreeMap<Cell, Direction>,
    /// `None` only while it is dropped.
    running: Option<(Sender<Request>, JoinHandle<()>)>,
    answers: Receiver<Answer>,
}

impl Worker {
    pub(super) fn start(mut store: Box<dyn CellStore>) -> io::Result<Self> {
        let ((jobs, inbox), (outbox, answers)) = (channel::<Request>(), channel());
        let serve = move || {
            for request in inbox {
                match request {
                    Request::About(cell, job) => {
                        _ = outbox.send((cell, job.run_catching(cell, &mut *store)));
                    }
                    Request::Commit(reply) => {
                        let outcome = catch_unwind(AssertUnwindSafe(|| store.commit()));
                        _ = reply.send(outcome.unwrap_or_else(|_| Err(panicked())));
                    }
                }
            }
        };
        let thread = thread::Builder::new().name("turnstile streaming".into()).spawn(serve)?;
        Ok(Self { under_way: BTreeMap::new(), running: Some((jobs, thread)), answers })
    }

    pub(super) fn is_busy_with(&self, cell: Cell) -> bool {
        self.under_way.contains_key(&cell)
    }

    pub(super) fn count(&self, direction: Direction) -> usize {
        self.under_way.values().filter(|&&it| it == direction).count()
    }

    pub(super) fn give(&mut self, cell: Cell, job: Job) {
        self.under_way.insert(cell, job.direction());
        self.ask(Request::About(cell, job));
    }

    /// Waits for the store.
    pub(super) fn commit(&self) -> io::Result<()> {
        let (reply, outcome) = channel();
        self.ask(Request::Commit(reply));
        outcome.recv().expect("the thread catches its panics")
    }

    fn ask(&self, request: Request) {
        let (jobs, _) = self.running.as_ref().expect("it is not being dropped");
        jobs.send(request).expect("the thread catches its panics");
    }

    pub(super) fn next_answer(&mut self, waits: bool) -> Option<Answer> {
        self.under_way.first_key_value()?;
        let answer = if waits { self.answers.recv().ok() } else { self.answers.try_recv().ok() };
        answer.inspect(|(cell, _)| _ = self.under_way.remove(cell))
    }
}

impl Drop for Worker {
    /// Waits, so that whoever opens the store next is alone with it.
    fn drop(&mut self) {
        if let Some((jobs, thread)) = self.running.take() {
            drop(jobs);
            _ = thread.join();
        }
    }
}

impl Job {
    fn direction(&self) -> Direction {
        match self {
            Self::Read(..) => Direction::In,
            Self::Write { .. } => Direction::Out,
        }
    }

    fn run_catching(self, cell: Cell, store: &mut dyn CellStore) -> Result<Done, StreamError> {
        let direction = self.direction();
        catch_unwind(AssertUnwindSafe(|| self.run(cell, store))).unwrap_or_else(|_| {
            Err(match direction {
                Direction::In => StreamError::Read(cell, panicked()),
                Direction::Out => StreamError::Write(cell, panicked()),
            })
        })
    }

    fn run(self, cell: Cell, store: &mut dyn CellStore) -> Result<Done, StreamError> {
        match self {
            Self::Read(grid, decoder) => {
                let bytes = store.read(cell).map_err(|cause| StreamError::Read(cell, cause))?;
                let file = bytes.map(|it| CellFile::decode(&it, (cell, grid), &decoder));
                let file = file.transpose().map_err(|it| StreamError::Unloadable(cell, it))?;
                Ok(Done::Read(file.map(Box::new)))
            }
            Self::Write { file, is_blank } => {
                let bytes = file.encode().map_err(|it| StreamError::Unsavable(cell, it.into()))?;
                // A flight through empty space leaves no files.
                if !(is_blank && matches!(store.read(cell), Ok(None))) {
                    store.write(cell, &bytes).map_err(|cause| StreamError::Write(cell, cause))?;
                }
                Ok(Done::Written(bytes))
            }
        }
    }
}

fn panicked() -> io::Error {
    io::Error::other("the store or a component's own code has panicked")
}
