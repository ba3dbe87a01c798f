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
        let mut tree = vec![root];
        if let Some((table, _)) = table {
            tree.extend(table.reach(Side::Target, root.id()));
        }
        tree
    }

    pub(crate) fn set_dormant(
        &mut self,
        root: Entity,
        is_dormant: bool,
    ) -> Result<(), WrongGeneration> {
        self.entities().check(root, "set_dormant")?;
        self.adopt_strangers();
        let tree = self.tree(root);
        self.set_each_dormant(&tree, is_dormant);
        Ok(())
    }

    /// Has the view's children of an entity sleep or wake as it does. No snapshot holds them.
    pub(crate) fn pass_dormancy_to_view(&mut self, parent: Entity) {
        let Some(table) = self.existing::<LinkTable<ChildOf>>() else { return };
        let children = table.related(Side::Target, parent.id()).filter(|child| child.is_view());
        for child in Vec::from_iter(children) {
            let (tree, is_dormant) = (self.tree(child), self.entities().is_dormant(parent));
            self.set_each_dormant(&tree, is_dormant);
        }
    }

    /// Leaves these entities dormant, with nothing but their handles and links.
    pub(crate) fn unload(&mut self, entities: &[Entity]) -> Result<(), WrongGeneration> {
        entities.iter().try_for_each(|&it| self.entities().check(it, "unload"))?;
        self.adopt_strangers();
        self.put_back(|editor| {
            let (mut storages, mut panic) = (Vec::new(), HeldPanic::default());
            editor.take_view_from(entities, &mut panic);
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
