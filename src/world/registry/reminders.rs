//! How a storage asks for a visit the next time that its world is held exclusively.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

use super::TypeNumber;

/// What a storage is to be visited for.
#[derive(Clone, Copy)]
pub(crate) enum Chore {
    /// The world's storage of this type may be one that the registry has not met.
    Adopt,
    /// Its rows are out of order.
    Tidy,
    /// It has news for observers, or components that lack what they require.
    React,
}

/// Each world has one, so its address also tells worlds apart.
#[derive(Default)]
pub(crate) struct Reminders([List; 3]);

// No user code runs while a list is locked.
impl std::panic::RefUnwindSafe for Reminders {}

/// Lists are only taken with the world held exclusively, which orders the relaxed accesses.
#[derive(Default)]
struct List {
    has_any: AtomicBool,
    types: Mutex<Vec<TypeNumber>>,
}

impl Reminders {
    #[cold]
    pub(crate) fn ask(&self, chore: Chore, number: TypeNumber) {
        let list = &self.0[chore as usize];
        let mut types = list.types.lock();
        if !types.contains(&number) {
            types.push(number);
        }
        list.has_any.store(true, Relaxed);
    }

    #[inline(always)]
    pub(crate) fn has_any(&self, chore: Chore) -> bool {
        self.0[chore as usize].has_any.load(Relaxed)
    }

    /// Asks for the chore on behalf of no storage.
    pub(crate) fn ask_for_the_world(&self, chore: Chore) {
        self.0[chore as usize].has_any.store(true, Relaxed);
    }

    /// Takes every reminder. Their order depends on timing.
    pub(crate) fn take_all(&self, chore: Chore) -> Vec<TypeNumber> {
        let list = &self.0[chore as usize];
        list.has_any.store(false, Relaxed);
        std::mem::take(&mut list.types.lock())
    }

    pub(crate) fn count(&self, chore: Chore) -> usize {
        self.0[chore as usize].types.lock().len()
    }

    /// Takes the oldest reminder.
    pub(crate) fn take(&self, chore: Chore) -> Option<TypeNumber> {
        let list = &self.0[chore as usize];
        let mut types = list.types.lock();
        list.has_any.store(types.len() > 1, Relaxed);
        (!types.is_empty()).then(|| types.remove(0))
    }
}
