//! Each thread's store of values, and the receipts that worlds hold for them.
//!
//! ```text
//! world, on any thread             the thread that inserted the value
//! Receipt<T> -- number ----------> Store::values
//!            -- dropped elsewhere -> Abandoned, which that thread empties
//! ```
//!
//! A receipt is an ordinary resource, so its ticket and its borrow cell stand for the value's.

use std::{
    any::{Any, type_name},
    cell::{Cell, RefCell},
    marker::PhantomData,
    rc::Rc,
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread::{self, Thread},
};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use shred::World;
use turnstile_dispatcher::internal::short_name;

use crate::world::{
    editor::Editor,
    registry::{Coverage, Facts, Subject},
};

thread_local! {
    /// Spares every other thread the look at `STORE`, which has a destructor.
    static HAS_STORE: Cell<bool> = const { Cell::new(false) };
    static STORE: Store = Store::default();
}

/// No value is dropped while `values` is borrowed, since its `Drop` may come back here.
#[derive(Default)]
struct Store {
    values: RefCell<FxHashMap<u64, Rc<dyn Any>>>,
    next_number: Cell<u64>,
    abandoned: Arc<Abandoned>,
}

/// The numbers of the values whose receipts were dropped on another thread.
#[derive(Default)]
struct Abandoned {
    /// Written under the lock.
    has_any: AtomicBool,
    numbers: Mutex<Vec<u64>>,
}

impl Abandoned {
    fn push(&self, number: u64) {
        let mut numbers = self.numbers.lock();
        numbers.push(number);
        self.has_any.store(true, Relaxed);
    }

    fn pop(&self) -> Option<u64> {
        let mut numbers = self.has_any.load(Relaxed).then(|| self.numbers.lock())?;
        self.has_any.store(numbers.len() > 1, Relaxed);
        numbers.pop()
    }
}

impl Store {
    fn take(&self, number: u64) -> Option<Rc<dyn Any>> {
        self.values.borrow_mut().remove(&number)
    }
}

/// Drops this thread's values whose worlds let go of them on another thread.
#[inline]
pub(crate) fn drop_abandoned() {
    #[cold]
    fn sweep(store: &Store) {
        // One at a time, so that a `Drop` that panics leaves the others listed.
        while let Some(number) = store.abandoned.pop() {
            drop(store.take(number));
        }
    }
    if HAS_STORE.get() {
        let _ = STORE.try_with(sweep);
    }
}

/// What a world holds in place of a value.
pub(super) struct Receipt<T> {
    number: u64,
    /// Also tells the value's store from any other.
    abandoned: Weak<Abandoned>,
    thread: Thread,
    value: PhantomData<fn() -> T>,
}

impl<T> Receipt<T> {
    /// `None` on any thread but the value's, and once that is ending.
    fn in_store<R>(&self, work: impl FnOnce(&Store) -> R) -> Option<R> {
        let is_own = |store: &Store| Arc::as_ptr(&store.abandoned) == self.abandoned.as_ptr();
        STORE.try_with(|store| is_own(store).then(|| work(store))).ok().flatten()
    }
}

impl<T: 'static> Receipt<T> {
    #[track_caller]
    pub(super) fn share(&self) -> Rc<T> {
        self.reach(|store| store.values.borrow().get(&self.number).cloned())
    }

    /// Takes the value out of the store, so that the result is its only `Rc`.
    #[track_caller]
    pub(super) fn take(&self) -> Rc<T> {
        self.reach(|store| store.take(self.number).filter(|value| Rc::strong_count(value) == 1))
    }

    pub(super) fn put_back(&self, value: Rc<T>) {
        self.in_store(|store| store.values.borrow_mut().insert(self.number, value));
    }

    #[track_caller]
    fn reach(&self, find: impl FnOnce(&Store) -> Option<Rc<dyn Any>>) -> Rc<T> {
        drop_abandoned();
        match self.in_store(find) {
            Some(Some(value)) => value.downcast().expect("a number stands for one value"),
            Some(None) => refuse::<T>("is lost, because a guard of it was leaked. Insert it again"),
            None if self.abandoned.strong_count() == 0 => refuse::<T>(&format!(
                "was dropped when its thread {} ended. Insert it on the thread that uses it",
                name_of(&self.thread)
            )),
            None => refuse::<T>(&format!(
                "belongs to thread {}, and this is thread {}. Insert it on the thread that runs the \
                 schedule, and mark a system that takes `&mut World` with `.on_calling_thread()`",
                name_of(&self.thread),
                name_of(&thread::current())
            )),
        }
    }
}

impl<T> Drop for Receipt<T> {
    fn drop(&mut self) {
        if self.in_store(|store| store.take(self.number)).is_none()
            && let Some(abandoned) = self.abandoned.upgrade()
        {
            abandoned.push(self.number);
        }
    }
}

fn name_of(thread: &Thread) -> String {
    thread.name().map_or_else(|| format!("{:?}", thread.id()), |name| format!("`{name}`"))
}

#[cold]
#[track_caller]
pub(super) fn refuse<T>(reason: &str) -> ! {
    panic!("the non-`Send` resource `{}` {reason}", short_name(type_name::<T>()))
}

pub(crate) fn insert<T: 'static>(world: &mut World, value: T) {
    drop_abandoned();
    HAS_STORE.set(true);
    let (number, abandoned) = STORE.with(|store| {
        let number = store.next_number.replace(store.next_number.get() + 1);
        store.values.borrow_mut().insert(number, Rc::new(value));
        (number, Arc::downgrade(&store.abandoned))
    });
    // No snapshot could hold it.
    let facts = Facts { coverage: Coverage::Outside, ..Facts::default() }.into();
    let subject =
        Subject { facts, rust_name: type_name::<T>(), ..Subject::of_resource::<Receipt<T>>() };
    Editor::new(world).entities().registry.enrol_subject(subject);
    world.insert(Receipt::<T> { number, abandoned, thread: thread::current(), value: PhantomData });
}

#[track_caller]
pub(crate) fn remove<T: 'static>(world: &mut World) -> Option<T> {
    // The value goes first, so that the wrong thread leaves the world as it was.
    let value = world.get_mut::<Receipt<T>>()?.take();
    world.remove::<Receipt<T>>();
    Rc::into_inner(value)
}
