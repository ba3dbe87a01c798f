//! Tells each mirror of a world where a component was inserted.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use turnstile_ecs::{entity::Index, join::BitSet};

#[derive(Default)]
pub(super) struct Insertions(Mutex<Vec<Weak<Mutex<BitSet>>>>);

/// One mirror's share of the news.
pub(super) struct Inbox(Arc<Mutex<BitSet>>);

impl Insertions {
    pub(super) fn subscribe(&self) -> Inbox {
        let inbox = Arc::default();
        lock(&self.0).push(Arc::downgrade(&inbox));
        Inbox(inbox)
    }

    pub(super) fn note(&self, index: Index) {
        lock(&self.0).retain(|inbox| inbox.upgrade().map(|it| lock(&it).add(index)).is_some());
    }
}

impl Inbox {
    pub(super) fn open(&self) -> MutexGuard<'_, BitSet> {
        lock(&self.0)
    }
}

/// A set that a panic has left behind is still a set.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
