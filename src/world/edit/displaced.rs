//! What storages do after entities were put in place by a restore or a load, or their
//! dormancy changed.

use hibitset::BitSetLike;
use turnstile_storages::internal::{HeldPanic, WORD_BITS};

use crate::{
    entity::{Displaced, handle::Entity},
    world::{
        editor::Editor,
        registry::{Maintenance, TypeNumber, Upkeep},
    },
};

impl Editor<'_> {
    /// Drops the components of those that are gone, and hides or shows those of the others. Links are
    /// left to the caller.
    pub(crate) fn follow(
        &mut self,
        Displaced { gone, toggled, moved }: &Displaced,
        panic: &mut HeldPanic,
    ) {
        if !moved.is_empty() {
            self.follow_moves(moved, panic);
        }
        if !gone.is_empty() {
            self.set_view_aside(gone, panic);
            if !self.entities().view_mask().is_empty() {
                self.part_view_from(gone, panic);
            }
            self.erase(gone, panic);
        }
        let mut storages = Vec::new();
        toggled.iter().for_each(|&entity| self.follow_dormancy(entity, &mut storages));
        if !self.entities().view_mask().is_empty() {
            toggled.iter().for_each(|&entity| self.pass_dormancy_to_view(entity));
        }
    }

    /// Makes exactly these living entities dormant, or wakes them.
    pub(crate) fn set_each_dormant(&mut self, entities: &[Entity], is_dormant: bool) {
        let mut storages = Vec::new();
        for &entity in entities {
            self.entities().set_dormant(entity, is_dormant);
            self.follow_dormancy(entity, &mut storages);
        }
    }

    /// Hides or shows an entity's components. `storages` is only passed for its memory.
    pub(crate) fn follow_dormancy(&mut self, entity: Entity, storages: &mut Vec<TypeNumber>) {
        let toggle = Upkeep::SetDormant(entity.id(), self.entities().is_dormant(entity));
        self.list_storages_of(entity, storages);
        for &storage in &*storages {
            if !self.keep_up(storage, toggle) {
                // It has been taken out of the world, and catches up when it is back.
                self.entities().registry.reminders.ask(Maintenance::Adopt, storage);
            }
        }
    }

    /// Lists the storages that may have a component of the entity.
    pub(crate) fn list_storages_of(&mut self, entity: Entity, storages: &mut Vec<TypeNumber>) {
        storages.clear();
        storages
            .extend(self.entities().registry.presence().in_word(entity.id() as usize / WORD_BITS));
    }
}
