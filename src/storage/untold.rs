//! What observers have yet to be told of a dormant entity.
//!
//! Each storage keeps that for its own rows. But later frames depend on it, so a copy lies in a
//! component, with which it is rewound, saved and streamed.

use turnstile_storages::{HashMapStorage, internal::indices};

use super::{Component, Declaration};
use crate::{
    entity::handle::Entity,
    world::{editor::Editor, registry::Upkeep},
};

/// The sorted names of the components that were inserted while the entity was dormant.
#[derive(Clone, Default)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
struct Untold(Vec<String>);

#[cfg(feature = "save")]
inventory::submit!(crate::world::registry::Linked::component::<Untold>());

impl Component for Untold {
    type Storage = HashMapStorage<Self>;

    fn declare_to_registry(declaration: Declaration<Self>) -> Declaration<Self> {
        #[cfg(feature = "save")]
        let declaration = declaration.saved("turnstile::Untold");
        declaration.built_in().left_out_of_clones()
    }
}

impl Editor<'_> {
    /// Records for each entity whether observers are owed the insertion of the type with this name.
    pub(super) fn record_untold(&mut self, name: &str, changes: Vec<(Entity, bool)>) {
        for (entity, is_untold) in changes {
            if !self.entities().is_alive(entity) {
                continue;
            }
            let Untold(mut names) = self.remove_component(entity).unwrap_or_default();
            names.retain(|known| known != name);
            names.extend(is_untold.then(|| name.to_owned()));
            names.sort_unstable();
            if !names.is_empty() {
                self.insert_component(entity, Untold(names));
            }
        }
    }

    /// Has the storages follow the records of these entities, which have just been put back.
    pub(crate) fn recall_untold(&mut self, entities: &[Entity]) {
        let mut storages = Vec::new();
        for &entity in entities {
            let Some((records, _)) = self.existing_storage::<Untold>() else { return };
            let Some(Untold(names)) = records.rows.get_filled(entity.id()).cloned() else {
                continue;
            };
            self.list_storages_of(entity, &mut storages);
            for &number in &storages {
                let registry = &mut self.entities().registry;
                let rust_name = registry.component(number).map(|it| it.rust_name());
                let name = registry.facts(number).stable_name.or(rust_name);
                if names.iter().any(|known| Some(known.as_str()) == name) {
                    self.keep_up(number, Upkeep::Untold(entity.id()));
                }
            }
        }
    }

    /// Has the storages know nothing but what the records say.
    pub(super) fn recall_all_untold(&mut self) {
        let Some((records, living)) = self.existing_storage::<Untold>() else { return };
        let holders = Vec::from_iter(indices(records.rows.filled()).map(|it| living.entity(it)));
        self.keep_all_up(Upkeep::Hush);
        self.recall_untold(&holders);
    }
}
