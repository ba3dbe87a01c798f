//! Names for entities that outlive their handles.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use turnstile_ecs::{JournalReader, entity::Index, prelude::*};

use super::dormancy::get_even_if_dormant;

/// A component that names an entity for good, with a number of your choice. An entity gets a new handle
/// each time its cell is loaded, and [`find`](crate::Streaming::find) gives the present one.
///
/// A cell that is written remembers its handles and links to other entities by these. A clone gets none.
///
/// | A handle or a link | After unloading and loading |
/// |---|---|
/// | Within one cell | It leads to the same entity |
/// | From memory into a cell that is unloaded | The handle is dead for good, and the link is removed |
/// | From a cell that is unloaded to an entity outside it | It is mended if that entity has a `PersistentId`, and is in memory both when the cell is written and when it is loaded. Otherwise as above |
#[derive(
    Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[turnstile(saved, name = "turnstile_scene::PersistentId", left_out_of_clones)]
pub struct PersistentId(pub u64);

/// Who has which id. The core's indexes would leave out the dormant.
#[derive(Default)]
pub(super) struct Directory {
    by_index: BTreeMap<Index, PersistentId>,
    by_id: BTreeSet<(PersistentId, Index)>,
    journal: JournalReader,
}

impl Directory {
    /// Of several, the one with the lowest index.
    pub(super) fn find(&mut self, world: &World, id: PersistentId) -> Option<Entity> {
        self.refresh(world);
        let &(_, index) = self.by_id.range((id, 0)..=(id, Index::MAX)).next()?;
        Some(world.entities().entity(index))
    }

    fn refresh(&mut self, world: &World) {
        let (entities, ids) = (world.entities(), world.read_storage::<PersistentId>());
        let touched = self.journal.read(&ids);
        if touched.is_restart() {
            self.by_index.clear();
            self.by_id.clear();
        }
        for word in touched.details(&ids) {
            while let Some((&index, &old)) = self.by_index.range(word.indices()).next() {
                self.by_index.remove(&index);
                self.by_id.remove(&(old, index));
            }
            let holders = [word.enabled(), word.dormant()].map(|mask| mask.entities(&entities));
            for entity in holders.into_iter().flatten() {
                if let Some(&id) = get_even_if_dormant(&ids, entity) {
                    self.by_index.insert(entity.id(), id);
                    self.by_id.insert((id, entity.id()));
                }
            }
        }
    }
}
