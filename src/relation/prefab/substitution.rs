//! Has one entity take the place of another, as when a replay has spawned it a second time.

use turnstile_storages::internal::HeldPanic;

use crate::{
    entity::{error::WrongGeneration, handle::Entity},
    world::{
        editor::Editor,
        registry::{Coverage, Facts, Upkeep},
    },
};

impl Editor<'_> {
    pub(crate) fn move_components(
        &mut self,
        [from, onto]: [Entity; 2],
    ) -> Result<(), WrongGeneration> {
        self.entities().check(from, "move components from")?;
        self.entities().check(onto, "move components to")?;
        if from == onto {
            return Ok(());
        }
        let mut panic = HeldPanic::default();
        let is_simulated = |it: &Facts| !matches!(it.coverage, Coverage::Outside);
        self.keep_up_storages_of(onto, is_simulated, Upkeep::Drop(onto.id()), &mut panic);
        self.keep_up_storages_of(from, is_simulated, Upkeep::Move(from.id(), onto), &mut panic);
        for relation in self.entities().registry.relations.clone() {
            panic.catch(|| relation.move_links_from(self, [from, onto], true));
        }
        panic.resume();
        Ok(())
    }

    pub(crate) fn redirect(&mut self, [from, to]: [Entity; 2], holders: &[Entity]) {
        let mut panic = HeldPanic::default();
        for &holder in holders {
            if self.entities().is_alive(holder) {
                let upkeep = Upkeep::Redirect(holder.id(), [from, to]);
                self.keep_up_storages_of(holder, |it| it.map_handles.is_some(), upkeep, &mut panic);
            }
        }
        if from != to && self.entities().is_alive(from) && self.entities().is_alive(to) {
            for relation in self.entities().registry.relations.clone() {
                panic.catch(|| relation.move_links_to(self, [from, to]));
            }
        }
        panic.resume();
    }

    fn keep_up_storages_of(
        &mut self,
        entity: Entity,
        is_wanted: fn(&Facts) -> bool,
        upkeep: Upkeep,
        panic: &mut HeldPanic,
    ) {
        self.adopt_strangers();
        let mut all = Vec::new();
        self.list_storages_of(entity, &mut all);
        let registry = &mut self.entities().registry;
        all.retain(|&number| is_wanted(&registry.facts(number)));
        // Hooks run in this order, which must not depend on which type was met first.
        all.sort_by_cached_key(|&number| {
            registry.component(number).map_or("", |it| it.rust_name())
        });
        all.into_iter().for_each(|number| _ = panic.catch(|| self.keep_up(number, upkeep)));
    }
}
