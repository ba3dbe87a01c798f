//! The one call that loads a save, and its options.

use std::fmt;

use serde::Deserializer;
use shred::World;

use super::{Decoder, LoadError, Save, merge::Options};
use crate::{
    entity::handle::Entity,
    schedule::Schedule,
    world::registry::{LostLink, saved::Shape},
};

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
    options: Options<'a>,
}

impl<'a> Load<'a, false> {
    /// Replaces every entity, and puts the saved resources, events and systems' state back. With the
    /// schedules that it was saved with, the game goes on as if it had never stopped.
    ///
    /// It first sets the schedules up. Hooks, journals and the systems of other schedules see the old
    /// components go and the new ones come. The simulation's observers and these schedules see nothing.
    /// A required component is added only if the save's writer did not save that type.
    ///
    /// The saved entities keep their handles, and a handle to an entity outside the save stays dead.
    /// Unsaved components and links go with the old entities. The events of saved types are as saved,
    /// and those of other rewound types are dropped. Snapshots from before the load can still be
    /// restored.
    ///
    /// Resources that the save lacks stay, with one exception. A derived `saved` resource that was
    /// inserted after the world's first frame began, or after its first save or load, is part of the
    /// game that is being left. It is removed if the program that wrote the save had that type and no
    /// value of it. One that an `on_setup` inserts stays, as does one that is `outside_simulation`. If a
    /// resource's handles must not outlast the game, declare it with `goes_with_entities`.
    ///
    /// `Local`s, cursors, Startup and clocks are as saved, and what the save lacks starts afresh. A
    /// system's state goes by the schedule's name and the system's first label, or else its short name.
    /// An observer's goes by its function's name. Names that repeat are numbered in order, so label
    /// closures. If no system would take a saved `Local` back, the load fails and names it. Give a
    /// renamed system its old name as a label, or use [`skip_unknown`](Self::skip_unknown).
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
    /// handles inside those. Hooks and observers act as for any spawn. A required component is added
    /// only if the save's writer did not save that type.
    ///
    /// A save's resources, events and systems' state play no part.
    pub fn merge(world: &'a mut World) -> Self {
        Self::new(world, Vec::new())
    }

    /// Makes every merged entity dormant, and not only those that were.
    pub fn dormant(mut self) -> Self {
        self.options.are_dormant = true;
        self
    }

    /// Says that the entities have been in this world before, so that their return is
    /// [no news](crate::world::WorldOps::put_back).
    ///
    /// `kept` is asked once for each saved entity. It gives the handle that the entity has kept while it
    /// was [unloaded](crate::world::WorldOps::unload), or `None` for a new one. A component or a link
    /// that it has got meanwhile is newer than the saved one, and stays.
    pub fn returning(mut self, kept: impl FnMut(Entity) -> Option<Entity> + 'a) -> Self {
        self.options.returning = Some(Box::new(kept));
        self
    }

    /// Says what becomes of a handle to an entity that is not in the save. `map` is asked once for
    /// each. With `None`, which is the default, the handle is dead for good.
    ///
    /// A link to such an entity needs a living one, or else [`skip_lost_links`](Self::skip_lost_links).
    pub fn with_outside(mut self, map: impl FnMut(Entity) -> Option<Entity> + 'a) -> Self {
        self.options.outside = Some(Box::new(map));
        self
    }
}

impl<'a, const IS_MERGE: bool> Load<'a, IS_MERGE> {
    fn new(world: &'a mut World, schedules: Vec<&'a mut Schedule>) -> Self {
        let decoder = Decoder::of(world);
        Self { world, schedules, decoder, options: Options::default() }
    }

    /// Leaves out the links to entities that are neither in the save nor found
    /// [outside](Self::with_outside), and [reports](LoadReport::lost_links) them. Otherwise they are an error.
    pub fn skip_lost_links(mut self) -> Self {
        self.options.skips_lost_links = true;
        self
    }

    /// Leaves out what nothing would take, and [reports](LoadReport::skipped) it: the types that neither
    /// the world nor a derive declares, the fields that a type lacks, and the `Local`s of systems that are gone.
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

    /// From the binary format, as [`Save::to_bytes`] gives it.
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
        save.check_locals(self.world, &mut self.schedules, self.decoder.skips_unknown)?;
        if !IS_MERGE {
            save.pass_checks(self.world)?;
        }
        let skipped = std::mem::take(&mut save.skipped);
        let (source, mut lost_links) = (save.as_source(subjects), Vec::new());
        let handles = if IS_MERGE {
            save.merge(self.world, &source, (&mut self.options, &mut lost_links))?
        } else {
            let (types, links) = ((&subjects[..], &source), (&self.options, &mut lost_links));
            save.replace(self.world, &mut self.schedules, types, links).map(|()| Vec::new())?
        };
        Ok(LoadReport { skipped, lost_links, handles })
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
    /// The types, fields and `Local`s that were left out. Each reads like ``component `hp` ``.
    pub skipped: Vec<String>,
    /// The links that [`skip_lost_links`](Load::skip_lost_links) has left out.
    pub lost_links: Vec<LostLink>,
    /// After a merge, each saved handle with its new one, in ascending order of the saved ones.
    pub handles: Vec<(Entity, Entity)>,
}

impl LoadReport {
    /// The entity that a merge has made of a saved one.
    pub fn handle_of(&self, saved: Entity) -> Option<Entity> {
        Some(self.handles[self.handles.binary_search_by_key(&saved, |pair| pair.0).ok()?].1)
    }
}
