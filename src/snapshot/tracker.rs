//! What a world's snapshots have in common: how far each journal has been read, and what was found.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use shred::{ResourceId, World};

use super::audit::Audit;
use crate::{
    entity::EntitiesImager,
    snapshot::image::Chunks,
    world::{
        editor::Editor,
        registry::{Reminders, Tracking},
    },
};

/// A group's storages, and the order of its entities.
pub(super) type GroupOrder = (Arc<[(ResourceId, &'static str)]>, Chunks);

#[derive(Default)]
pub(super) struct Tracker {
    pub(super) entities: EntitiesImager,
    pub(super) types: FxHashMap<ResourceId, Tracking>,
    pub(super) groups: Vec<GroupOrder>,
    pub(super) observer_names: Arc<[String]>,
    pub(super) audit: Audit,
}

/// Locked only by whoever holds its world exclusively.
pub(super) type SharedTracker = Arc<Mutex<Tracker>>;

/// A resource. Only snapshots keep the tracker, so the journals go off with the last of them.
#[derive(Default)]
struct Home {
    tracker: Weak<Mutex<Tracker>>,
    /// With new entities, it is a new world.
    entities: Weak<Reminders>,
}

/// The tracker of the world's snapshots, or a new one if it has none.
#[cfg_attr(not(feature = "parallel"), expect(clippy::arc_with_non_send_sync))]
pub(super) fn tracker_of(world: &mut World) -> SharedTracker {
    let mut editor = Editor::new(world);
    let entities = Arc::downgrade(&editor.entities().registry.reminders);
    let home = editor.resource(Home::default);
    home.tracker.upgrade().filter(|_| home.entities.ptr_eq(&entities)).unwrap_or_else(|| {
        let tracker = Arc::new(Mutex::default());
        *home = Home { tracker: Arc::downgrade(&tracker), entities };
        tracker
    })
}
