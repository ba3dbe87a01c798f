//! Lets a step wait, in the middle of its work, for the marked steps before it.
//!
//! The waiter only sleeps. [`progress`](super::progress) sees to it that the earliest unfinished step
//! has a thread, and that step has nobody to wait for.

use std::{
    cell::{Cell, RefCell},
    fmt,
    sync::{
        Arc,
        atomic::{
            AtomicBool, AtomicU64, AtomicUsize,
            Ordering::{Acquire, Relaxed, Release},
        },
    },
};

use crate::{
    steps::Step,
    sync::{Condvar, Mutex, thread_local},
    tickets::PATIENCE,
};

thread_local! {
    /// Spares the usual path the look at `CURRENT`, which has a destructor.
    static HAS_CURRENT: Cell<bool> = const { Cell::new(false) };
    static CURRENT: RefCell<Precedence> = const { RefCell::new(Precedence(None)) };
}

/// A marked step's place among the marked steps of its run. The default has nobody before it.
#[derive(Clone, Default)]
pub struct Precedence(Option<(Arc<Frontier>, Rank)>);

/// `run * steps + position`, so that it only ever grows, and a place from a past run never waits.
type Rank = u64;

/// How far a plan's marked steps have come.
pub(super) struct Frontier {
    /// Every marked step below this rank is over.
    rank: AtomicU64,
    /// The earliest step of any kind that is not over. While it changes, waiters stay patient.
    earliest: AtomicUsize,
    /// Each step's name, and whether it has given up waiting.
    steps: Vec<(Arc<str>, AtomicBool)>,
    lock: Mutex<()>,
    moved: Condvar,
}

impl fmt::Debug for Precedence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let step = self.0.as_ref().map(|(frontier, rank)| &frontier.step_at(*rank).0);
        f.debug_tuple("Precedence").field(&step).finish()
    }
}

impl Precedence {
    /// That of the marked step that this thread is running by tickets, or else the default.
    #[inline]
    pub fn current() -> Self {
        if HAS_CURRENT.with(Cell::get) {
            CURRENT.with(|current| current.borrow().clone())
        } else {
            Self::default()
        }
    }

    /// Sleeps until every earlier marked step of the run has ended, been skipped or been called off.
    ///
    /// Returns `false` if they have not, because the step has given up. It does so, for good and with
    /// a warning, when the steps before it stand still for five seconds.
    #[inline]
    pub fn wait(&self) -> bool {
        self.0.as_ref().is_none_or(|(frontier, rank)| {
            frontier.has_reached(*rank) || frontier.sleep_until(*rank)
        })
    }

    /// Makes this the thread's current one while `work` runs.
    #[inline]
    pub(super) fn during<R>(self, work: impl FnOnce() -> R) -> R {
        let is_a_change = self.0.is_some() || HAS_CURRENT.with(Cell::get);
        let _outer = is_a_change.then(|| Restore(self.make_current()));
        work()
    }

    /// Returns the one that it replaces.
    fn make_current(self) -> Self {
        let has_place = self.0.is_some();
        // `CURRENT` is gone while a thread's destructors run.
        let outer = CURRENT.try_with(|current| current.replace(self));
        HAS_CURRENT.with(|flag| flag.set(has_place && outer.is_ok()));
        outer.unwrap_or_default()
    }
}

struct Restore(Precedence);

impl Drop for Restore {
    fn drop(&mut self) {
        std::mem::take(&mut self.0).make_current();
    }
}

impl Frontier {
    pub(super) fn new(steps: &[Step]) -> Self {
        Self {
            rank: AtomicU64::new(0),
            earliest: AtomicUsize::new(0),
            steps: steps.iter().map(|step| (step.name.clone(), AtomicBool::new(false))).collect(),
            lock: Mutex::default(),
            moved: Condvar::default(),
        }
    }

    pub(super) fn precedence(self: &Arc<Self>, run: u64, position: usize) -> Precedence {
        Precedence(Some((self.clone(), self.rank_of(run, position))))
    }

    /// Says which step, and which marked step, is the earliest that is not over.
    pub(super) fn advance(&self, run: u64, earliest: usize, earliest_marked: usize) {
        self.earliest.store(earliest, Relaxed);
        let rank = self.rank_of(run, earliest_marked);
        if !self.has_reached(rank) {
            let _lock = self.lock.lock();
            self.rank.store(rank, Release);
            self.moved.notify_all();
        }
    }

    fn rank_of(&self, run: u64, position: usize) -> Rank {
        run * self.steps.len() as u64 + position as u64
    }

    fn step_at(&self, rank: Rank) -> &(Arc<str>, AtomicBool) {
        &self.steps[(rank % self.steps.len() as u64) as usize]
    }

    #[inline]
    fn has_reached(&self, rank: Rank) -> bool {
        self.rank.load(Acquire) >= rank
    }

    #[cold]
    fn sleep_until(&self, rank: Rank) -> bool {
        let (name, has_given_up) = self.step_at(rank);
        if has_given_up.load(Relaxed) {
            return false;
        }
        // A worker that waits in an earlier step's `par_join` may pick up a part of this step's.
        let is_above_an_earlier_step = Precedence::current()
            .0
            .is_some_and(|(frontier, beneath)| std::ptr::eq(&*frontier, self) && beneath < rank);
        let (mut lock, mut is_stuck) = (self.lock.lock(), is_above_an_earlier_step);
        while !self.has_reached(rank) && !is_stuck && !has_given_up.load(Relaxed) {
            let earliest = self.earliest.load(Relaxed);
            let in_time;
            (lock, in_time) = self.moved.wait(lock, PATIENCE);
            is_stuck = !in_time && self.earliest.load(Relaxed) == earliest;
        }
        let reached = self.rank.load(Acquire);
        if reached < rank && !has_given_up.swap(true, Relaxed) {
            self.moved.notify_all();
            drop(lock);
            let earlier = &self.step_at(reached).0;
            let cause = match is_above_an_earlier_step {
                true => "a part of its parallel work is on a thread that an earlier system needs",
                false => "that system is very slow, or waits for something that this one holds",
            };
            log::warn!(
                "system `{name}` has stopped waiting for `{earlier}` to end before it takes new \
                 entity indices: {cause}. Entity handles may now differ between runs. Order the two \
                 systems, with `before`, `after` or `chain`"
            );
        }
        reached >= rank
    }
}
