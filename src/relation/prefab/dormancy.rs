//! Entities that are whole, and seen by no join.

use crate::{
    entity::{error::WrongGeneration, handle::Entity},
    relation::{ChildOf, LinkTable, Side},
    world::editor::Editor,
};

impl Editor<'_> {
    /// A living entity, and then its descendants.
    pub(crate) fn tree(&mut self, root: Entity) -> Vec<Entity> {
        let table = self.beside_pinned::<LinkTable<ChildOf>, _>();
        let table = table.filter(|(table, entities)| table.is_between(entities));
        let below = table.into_iter().flat_map(|(table, _)| table.reach(Side::Target, root.id()));
        [root].into_iter().chain(below).collect()
    }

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
            self.follow_dormancy(entity, &mut storages);
        }
        Ok(())
    }
}
