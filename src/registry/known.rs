//! Every component type that the process has made a storage for.
//!
//! shred's `World` cannot be listed, so this is how a storage that was inserted by hand is found. It
//! is on no hot path.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use shred::ResourceId;

use super::ComponentType;

static KNOWN: Mutex<BTreeMap<ResourceId, &'static ComponentType>> = Mutex::new(BTreeMap::new());

pub(crate) fn make_known(component: &'static ComponentType) {
    KNOWN.lock().insert(component.id(), component);
}

/// A copy, since the user's code may run while it is gone through.
pub(crate) fn known_components() -> Vec<&'static ComponentType> {
    KNOWN.lock().values().copied().collect()
}
