//! Entities that are whole, and seen by no join.

use turnstile_storages::internal::HeldPanic;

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

    /// Leaves these entities dormant, with nothing but their handles and links.
    pub(crate) fn unload(&mut self, entities: &[Entity]) -> Result<(), WrongGeneration> {
        entities.iter().try_for_each(|&it| self.entities().check(it, "unload"))?;
        self.adopt_strangers();
        self.put_back(|editor| {
            let (mut storages, mut panic) = (Vec::new(), HeldPanic::default());
            for &entity in entities {
                editor.list_storages_of(entity, &mut storages);
                for &number in &storages {
                    let registry = &mut editor.entities().registry;
                    if !registry.facts(number).stays_when_unloaded
                        && let Some(component) = registry.component(number)
                    {
                        panic.persist(|| component.erase(editor, &[entity]));
                    }
                }
                editor.entities().set_dormant(entity, true);
                editor.follow_dormancy(entity, &mut storages);
            }
            panic.resume();
        });
        Ok(())
    }
}
