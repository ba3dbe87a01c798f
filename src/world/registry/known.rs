//! Every component type that the process has made a storage for.
//!
//! shred's `World` cannot be listed, so this is how a storage that was inserted by hand is found. It
//! is on no hot path.

use parking_lot::Mutex;

use super::ComponentType;

/// Sorted by id.
static KNOWN: Mutex<Vec<&'static dyn ComponentType>> = Mutex::new(Vec::new());

pub(crate) fn make_known(component: &'static dyn ComponentType) {
    let mut known = KNOWN.lock();
    if let Err(place) = known.binary_search_by_key(&component.id(), |known| known.id()) {
        known.insert(place, component);
    }
}

/// A copy, since the user's code may run while it is gone through.
pub(crate) fn known_components() -> Vec<&'static dyn ComponentType> {
    KNOWN.lock().clone()
}
