//! Entities that are whole, and seen by no join.

use turnstile_storages::internal::WORD_BITS;

use crate::{
    editor::Editor,
    error::WrongGeneration,
    handle::Entity,
    registry::{TypeNumber, Upkeep},
    relation::{ChildOf, Side, Table},
};

impl Editor<'_> {
    /// A living entity, and then its descendants.
    pub(crate) fn tree(&mut self, root: Entity) -> Vec<Entity> {
        let table = self.both::<Table<ChildOf>, _>(Default::default);
        let table = table.filter(|(table, entities)| table.is_between(entities));
        let below = table.into_iter().flat_map(|(table, _)| table.reach(Side::Target, root.id()));
        [root].into_iter().chain(below).collect()
    }

    /// Lists the storages that may have a component of the entity.
    pub(super) fn list_storages_of(&mut self, entity: Entity, storages: &mut Vec<TypeNumber>) {
        storages.clear();
        storages
            .extend(self.entities().registry.presence().in_word(entity.id() as usize / WORD_BITS));
    }

    /// The editor has no backlog.
    pub(crate) fn set_dormant(
        &mut self,
        root: Entity,
        is_dormant: bool,
    ) -> Result<(), WrongGeneration> {
        self.entities().check(root, "set_dormant")?;
        self.adopt_strangers();
        let mut storages = Vec::new();
        for entity in self.tree(root) {
            self.entities().set_dormant(entity, is_dormant);
            self.list_storages_of(entity, &mut storages);
            for &storage in &storages {
                self.keep_up(storage, Upkeep::SetDormant(entity.id(), is_dormant));
            }
        }
        Ok(())
    }
}
