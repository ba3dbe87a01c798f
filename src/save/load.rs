//! The one call that loads a save, and its options.

use std::fmt;

use serde::Deserializer;
use shred::World;

use super::{Decoder, LoadError, Save, merge::Outside};
use crate::{entity::handle::Entity, schedule::Schedule, world::registry::saved::Shape};

/// Brings a [`Save`] into a world: [`in_place`](Self::in_place) of what that has, or as a
/// [`merge`](Self::merge) beside it. Give it options, and then call one of the `from_` methods.
///
/// All is read and checked first, so a load that fails leaves the world as it was.
///
/// # Panics
/// If a hook or a `drop` does. The rest is loaded first.
#[must_use = "call one of its `from_` methods"]
pub struct Load<'a, const IS_MERGE: bool = false> {
    world: &'a mut World,
    schedules: Vec<&'a mut Schedule>,
    pub(super) decoder: Decoder,
    are_dormant: bool,
    outside: Box<Outside<'a>>,
}

impl<'a> Load<'a, false> {
    /// Replaces every entity, and puts the saved resources, events and systems' state back. With the
    /// schedules that it was saved with, the game goes on as if it had never stopped.
    ///
    /// It first sets the schedules up. Hooks, journals and the systems of other schedules see the old
    /// components go and the new ones come. Observers, requirements and these schedules see nothing.
    pub fn in_place(
        world: &'a mut World,
        schedules: impl IntoIterator<Item = &'a mut Schedule>,
    ) -> Self {
        let mut schedules = Vec::from_iter(schedules);
        schedules.iter_mut().for_each(|schedule| schedule.set_up_quietly(world));
        Self::new(world, schedules)
    }
}

impl<'a> Load<'a, true> {
    /// Spawns the saved entities under new handles, with their components and links, and rewrites the
    /// handles inside those. Hooks, observers and requirements act as for any spawn.
    ///
    /// A save's resources, events and systems' state play no part.
    pub fn merge(world: &'a mut World) -> Self {
        Self::new(world, Vec::new())
    }

    /// Makes every merged entity dormant, and not only those that were.
    pub fn dormant(self) -> Self {
        Self { are_dormant: true, ..self }
    }

    /// Says what becomes of a handle to an entity that is not in the save. `map` is asked once for
    /// each. With `None`, which is the default, the handle is dead for good.
    ///
    /// A link to such an entity is kept if `map` gives a living one.
    pub fn with_outside(self, map: impl FnMut(Entity) -> Option<Entity> + 'a) -> Self {
        Self { outside: Box::new(map), ..self }
    }
}

impl<'a, const IS_MERGE: bool> Load<'a, IS_MERGE> {
    fn new(world: &'a mut World, schedules: Vec<&'a mut Schedule>) -> Self {
        let decoder = Decoder::of(world);
        Self { world, schedules, decoder, are_dormant: false, outside: Box::new(|_| None) }
    }

    /// Leaves out the types that neither the world nor a derive declares, and [reports](LoadReport::skipped) them.
    pub fn skip_unknown(self) -> Self {
        Self { decoder: self.decoder.skip_unknown(), ..self }
    }

    /// How much memory a save may ask for beyond what its length accounts for. The default is 256 MiB.
    pub fn with_memory_limit(self, bytes: u64) -> Self {
        Self { decoder: self.decoder.with_memory_limit(bytes), ..self }
    }

    /// From any serde format. What follows the save is left to the caller.
    pub fn from_deserializer<'de>(
        self,
        from: impl Deserializer<'de>,
    ) -> Result<LoadReport, LoadError> {
        self.decoder.decode(from).and_then(|save| self.from_save(save))
    }

    /// From postcard, as [`Save::to_bytes`] gives it.
    pub fn from_bytes(self, bytes: &[u8]) -> Result<LoadReport, LoadError> {
        self.decoder.decode_bytes(bytes).and_then(|save| self.from_save(save))
    }

    /// From a save that a [`Decoder`] has read, whose memory limit then holds, or that was taken of any
    /// world of this process.
    pub fn from_save(mut self, mut save: Save) -> Result<LoadReport, LoadError> {
        let subjects = &self.decoder.subjects;
        if IS_MERGE {
            save.progress = None;
            save.sections.retain(|it| matches!(it.shape, Shape::Column { .. } | Shape::Links(_)));
        }
        save.bind(self.world, subjects, self.decoder.skips_unknown)?;
        let skipped = std::mem::take(&mut save.skipped);
        let handles = match IS_MERGE {
            true => save.merge(self.world, self.are_dormant, &mut *self.outside)?,
            false => {
                save.replace(self.world, &mut self.schedules, subjects).map(|()| Vec::new())?
            }
        };
        Ok(LoadReport { skipped, handles })
    }
}

impl<const IS_MERGE: bool> fmt::Debug for Load<'_, IS_MERGE> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Load").field("is_merge", &IS_MERGE).finish_non_exhaustive()
    }
}

/// What a [`Load`] has done.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoadReport {
    /// The unknown types that were left out. Each reads like ``component `hp` ``.
    pub skipped: Vec<String>,
    /// After a merge, each saved handle with its new one, in ascending order of the saved ones.
    pub handles: Vec<(Entity, Entity)>,
}

impl LoadReport {
    /// The entity that a merge has made of a saved one.
    pub fn handle_of(&self, saved: Entity) -> Option<Entity> {
        Some(self.handles[self.handles.binary_search_by_key(&saved, |pair| pair.0).ok()?].1)
    }
}
