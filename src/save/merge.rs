//! Spawning a save's entities beside those that a world has.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use shred::World;
use turnstile_storages::internal::{HeldPanic, MAX_INDICES};

use super::{
    LoadError, Save,
    contents::{Section, dead_for_good},
};
use crate::{
    entity::{EntitiesRes, Kind, handle::Entity},
    world::{
        editor::Editor,
        registry::{Coverage, Maintenance, Role, Upkeep, saved::Shape},
    },
};

pub(super) type Outside<'a> = dyn FnMut(Entity) -> Option<Entity> + 'a;

impl Save {
    /// The save is bound to the world. Returns each saved handle with its new one.
    pub(super) fn merge(
        mut self,
        world: &mut World,
        are_dormant: bool,
        outside: &mut Outside<'_>,
    ) -> Result<Vec<(Entity, Entity)>, LoadError> {
        let (mut editor, count) = (Editor::new(world), self.entities.len());
        let entities = editor.entities();
        self.pay_for_indices(count)?;
        self.pay_for_rows(|position| position)?;
        if entities.end_after(count) > MAX_INDICES
            && entities.living().count() + count > MAX_INDICES
        {
            let cause = format!("the world has no room for its {count} entities");
            return Err(LoadError::invalid(None, None, cause));
        }
        let foreign = self.foreign_handles(entities, outside);

        // Nothing is refused from here on.
        self.introduce_types(world);
        let mut editor = Editor::new(world);
        let entities = editor.entities();
        let new: Vec<_> = self.kinds(entities).map(|kind| entities.create_of_kind(kind)).collect();
        match are_dormant {
            true => new.iter().for_each(|&entity| entities.set_dormant(entity, true)),
            false => self.dormant.numbers().for_each(|at| entities.set_dormant(new[at], true)),
        }
        let inside = |saved: Entity| Some(new[self.entities.binary_search(&saved).ok()?]);
        let (mut panic, mut filled) = (HeldPanic::default(), Vec::new());
        for mut section in self.sections {
            section.map_handles(&mut |saved| {
                inside(saved)
                    .or_else(|| Some(foreign.get(&saved)?.0))
                    .unwrap_or(dead_for_good(saved))
            });
            section.map_links(|[source, target]| {
                let living = || foreign.get(&target).filter(|it| it.1).map(|it| it.0);
                Some([inside(source)?, inside(target).or_else(living)?])
            });
            let (saved, Section { subject, shape, values }) = (section.operations(), section);
            panic.catch(|| saved.put(world, &subject.id, shape, values, &new));
            if let Role::Component(component) = subject.role {
                filled.push(component);
            }
        }
        // Requirements wait until all is in, as with a bundle.
        let mut editor = Editor::new(world);
        filled
            .into_iter()
            .for_each(|it| _ = it.upkeep(&mut editor, Upkeep::Asked(Maintenance::React)));
        panic.catch(|| editor.finish_pending());
        panic.resume();
        Ok(self.entities.into_iter().zip(new).collect())
    }

    /// What the caller makes of the handles that point out of the save, and whether that is alive.
    fn foreign_handles(
        &mut self,
        entities: &EntitiesRes,
        outside: &mut Outside<'_>,
    ) -> FxHashMap<Entity, (Entity, bool)> {
        let known = self.outside_handles().into_iter().filter_map(|it| Some((it, outside(it)?)));
        known.map(|(saved, answer)| (saved, (answer, entities.is_alive(answer)))).collect()
    }

    /// The handles in its values and links that name no entity of the save, in ascending order. A merge
    /// asks [`with_outside`](crate::Load::with_outside) about these. The save does not change.
    pub fn outside_handles(&mut self) -> Vec<Entity> {
        let mut found = BTreeSet::new();
        let mut note = |saved: Entity| {
            if saved.generation().is_alive() && self.entities.binary_search(&saved).is_err() {
                found.insert(saved);
            }
            saved
        };
        for section in &mut self.sections {
            section.map_handles(&mut note);
            if let Shape::Links(links) = &section.shape {
                links.iter().for_each(|link| _ = note(link.target.0));
            }
        }
        Vec::from_iter(found)
    }

    /// The kind of the entity at each position.
    fn kinds(&self, entities: &mut EntitiesRes) -> impl Iterator<Item = Kind> + use<> {
        // Each set of components is an earlier one and one more. The first is empty.
        let mut sets: Vec<Option<(usize, &Section)>> = vec![None];
        let mut set_at = vec![0; self.entities.len()];
        // As with clones, what a restore does not bring back decides no handle.
        for section in self
            .sections
            .iter()
            .filter(|it| !matches!(it.subject.facts.coverage, Coverage::Outside))
        {
            let Shape::Column { holders, .. } = &section.shape else { continue };
            let mut grown = vec![None; sets.len()];
            for position in holders.numbers() {
                let set = set_at[position];
                set_at[position] = *grown[set].get_or_insert_with(|| {
                    sets.push(Some((set, section)));
                    sets.len() - 1
                });
            }
        }
        let mut kinds = vec![None; sets.len()];
        let kind_of = |set: usize| {
            *kinds[set].get_or_insert_with(|| {
                let members = std::iter::successors(sets[set], |&(earlier, _)| sets[earlier]);
                entities.kind_of_set(
                    members.map(|(_, it)| (it.subject.id.clone(), it.subject.rust_name)).collect(),
                )
            })
        };
        Vec::from_iter(set_at.into_iter().map(kind_of)).into_iter()
    }
}
