//! A copy of a world's saved entity data, kept up from the journals.

use std::{
    fmt,
    sync::{Arc, Weak},
};

use rustc_hash::FxHashMap;
use shred::{ResourceId, World};
use turnstile_storages::internal::HeldPanic;

use super::{SnapshotError, fork::meet_types, whole::settle};
use crate::{
    entity::{EntitiesImage, EntitiesImager},
    world::{
        WorldExt,
        editor::Editor,
        registry::{Coverage, Kept, Reminders, Restore, Rewinding, Role, Subject, Tracking},
    },
};

/// A copy of a world's entities, with their `saved` components and links, for whoever may have to save
/// them once the world is out of reach.
///
/// Unlike a [`Snapshot`](super::Snapshot), it leaves out every other type without complaint, and all resources.
/// It has no effect on the world's snapshots. An update costs what a snapshot does: a clone of each word that
/// has changed since the last.
///
/// ```
/// use turnstile_ecs::{prelude::*, snapshot::Backup};
///
/// let (mut world, mut backup) = (World::new(), Backup::default());
/// let cart = world.spawn(());
/// let wheel = world.spawn(Link(ChildOf, cart));
/// backup.update(&mut world)?;
/// drop(world);
/// assert_eq!(backup.to_world().links::<ChildOf>().target(wheel), Some(cart));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Default)]
pub struct Backup {
    /// Tells which world the imagers follow.
    world: Weak<Reminders>,
    entities: EntitiesImager,
    types: FxHashMap<ResourceId, Tracking>,
    latest: Option<Moment>,
}

struct Moment {
    entities: EntitiesImage,
    subjects: Arc<[Subject]>,
    /// One for each subject.
    images: Vec<Option<Box<dyn Kept>>>,
}

/// For the types that a backup holds, which include those that are saved and outside the simulation.
fn rewinding_of(subject: &Subject) -> Option<&'static dyn Rewinding> {
    match (subject.role, subject.saved()?.1.coverage()) {
        (Role::Component(_) | Role::Relation(_), Coverage::Rewound(rewinding)) => Some(rewinding),
        _ => None,
    }
}

impl Backup {
    /// Calls `maintain`, and catches up with the world. It fails only inside an observer.
    pub fn update(&mut self, world: &mut World) -> Result<(), SnapshotError> {
        settle(world)?;
        let mut editor = Editor::new(world);
        let registry = &editor.entities().registry;
        let (subjects, identity) = (registry.subjects(), Arc::downgrade(&registry.reminders));
        if !self.world.ptr_eq(&identity) {
            *self = Self { world: identity, ..Self::default() };
        }
        let capture = |it: &Subject| {
            rewinding_of(it)?.capture(world, &it.id, self.types.entry(it.id.clone()).or_default())
        };
        let images = subjects.iter().map(capture).collect();
        let entities = Editor::new(world).entities().capture(&mut self.entities);
        self.latest = Some(Moment { entities, subjects, images });
        Ok(())
    }

    /// A new world with the entities of the latest update, under the same handles. It knows the same types,
    /// and has no hooks or observers.
    pub fn to_world(&self) -> World {
        let (mut world, mut panic) = (World::new(), HeldPanic::default());
        let Some(Moment { entities, subjects, images }) = &self.latest else { return world };
        Editor::new(&mut world).entities().registry.is_hookless = true;
        meet_types(&mut world, subjects, false);
        let mut editor = Editor::new(&mut world);
        let displaced = editor.entities().restore(&mut EntitiesImager::default(), entities);
        editor.follow(&displaced, &mut panic);
        panic.resume();
        for (subject, image) in subjects.iter().zip(images) {
            if let Some((rewinding, image)) = rewinding_of(subject).zip(image.as_deref()) {
                let tracking = &mut Tracking::default();
                let restore = Restore { subject, tracking, image: Some(image), only: None };
                rewinding.restore(&mut world, restore);
            }
        }
        Editor::new(&mut world).hush();
        world
    }
}

impl fmt::Debug for Backup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Backup").finish_non_exhaustive()
    }
}
