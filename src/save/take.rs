//! Copying a world, or some of its entities, into a save.

use std::{collections::BTreeSet, sync::Arc};

use hibitset::BitSetLike;
use rustc_hash::FxHashSet;
use shred::World;

use super::{
    Save, SaveError,
    allocator::Allocator,
    audit,
    contents::{Known, Section},
    progress::{Progress, Records},
};
use crate::{
    entity::{fetch_entities, handle::Entity},
    relation::{ChildOf, LinkTable, Side},
    schedule::Schedule,
    snapshot::settle,
    world::{
        declare::declare_built_ins,
        editor::Editor,
        registry::{Linked, Role, Subject, saved::Chosen},
    },
};

/// Every type that the world has been told of.
pub(super) fn subjects_of(world: &mut World) -> Arc<[Subject]> {
    declare_built_ins(world);
    crate::schedule::declare_time_and_conditions(world);
    let mut editor = Editor::new(world);
    editor.adopt_strangers();
    editor.entities().registry.subjects()
}

impl Save {
    /// Of a whole world, with the schedules that simulate it: `[]` if there are none.
    ///
    /// It first sets the schedules up and calls `maintain`, which after a frame has nothing to do.
    pub fn of<'s>(
        world: &mut World,
        schedules: impl IntoIterator<Item = &'s mut Schedule>,
    ) -> Result<Self, SaveError> {
        Self::of_world(world, &mut Vec::from_iter(schedules))
    }

    /// Of exactly these entities: their components, and the links that start at them. It takes time
    /// in proportion to them, and not to the world.
    pub fn of_entities(
        world: &mut World,
        entities: impl IntoIterator<Item = Entity>,
    ) -> Result<Self, SaveError> {
        Self::of_some(world, Vec::from_iter(entities))
    }

    /// [Of these entities](Self::of_entities) and their descendants.
    ///
    /// ```rust
    /// # use turnstile_ecs::{Children, Decoder, Load, Portable, Save, prelude::*};
    /// #[derive(Component, Clone, Portable)]
    /// #[turnstile(saved)]
    /// struct Guards(Entity);
    ///
    /// let mut world = World::new();
    /// let king = world.spawn(());
    /// let camp = world.spawn(Children([Guards(king)]));
    /// let bytes = Save::of_trees(&mut world, [camp])?.to_bytes()?;
    /// world.delete_entity(camp)?;
    ///
    /// let save = Decoder::of(&mut world).decode_bytes(&bytes)?;
    /// let report = Load::merge(&mut world).with_outside(Some).from_save(save)?;
    /// assert!(world.is_alive(report.handle_of(camp).unwrap()));
    /// assert!(world.read_storage::<Guards>().join().all(|guards| guards.0 == king));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn of_trees(
        world: &mut World,
        roots: impl IntoIterator<Item = Entity>,
    ) -> Result<Self, SaveError> {
        let (mut due, mut met) = (Vec::from_iter(roots), FxHashSet::default());
        check_alive(world, &due)?;
        let table = world.try_fetch::<LinkTable<ChildOf>>();
        let table = table.filter(|table| table.is_between(&fetch_entities(world)));
        while let Some(entity) = due.pop() {
            if met.insert(entity) {
                due.extend(table.iter().flat_map(|table| table.related(Side::Target, entity.id())));
            }
        }
        drop(table);
        Self::of_some(world, Vec::from_iter(met))
    }

    fn of_some(world: &mut World, mut entities: Vec<Entity>) -> Result<Self, SaveError> {
        let subjects = subjects_of(world);
        check_alive(world, &entities)?;
        entities.retain(|entity| !entity.is_view());
        entities.sort_unstable();
        entities.dedup();
        audit::check_entities(world, &subjects, &entities)?;
        let of_entities = |it: &&Subject| matches!(it.role, Role::Component(_) | Role::Relation(_));
        Ok(Self::of_chosen(
            world,
            subjects.iter().filter(of_entities),
            Chosen::new(entities, false),
        ))
    }

    fn of_world(world: &mut World, schedules: &mut [&mut Schedule]) -> Result<Self, SaveError> {
        if schedules.iter_mut().any(|schedule| schedule.is_unfinished(world)) {
            return Err(SaveError::UnfinishedFrame);
        }
        let observers = settle(world).map_err(|_| SaveError::InsideObserver)?;
        let mut uncovered = Vec::new();
        let records = Records::take(world, schedules, &observers, &mut uncovered);
        let subjects = subjects_of(world);
        audit::check_world(world, &subjects, (schedules, &observers), &uncovered)?;

        Editor::new(world).entities().registry.was_saved = true;
        let living = Chosen::new(fetch_entities(world).living().collect(), true);
        let mut save = Self::of_chosen(world, subjects.iter(), living);
        save.dead = fetch_entities(world).last_owners().collect();
        save.allocator = Some(Allocator::of(Editor::new(world).entities(), &records));
        save.progress = Some(Progress::of(world, &subjects, records, &mut save.sections));
        save.sort_sections();
        let unmet = Linked::subjects().iter().filter(|it| Linked::is_open_to(&subjects, it));
        save.known.resources = names_of(unmet, "resource");
        Ok(save)
    }

    pub(super) fn of_chosen<'a>(
        world: &World,
        subjects: impl Iterator<Item = &'a Subject> + Clone,
        chosen: Chosen,
    ) -> Self {
        let take = |subject: &Subject| {
            let (shape, values) = subject.saved()?.1.take(world, &subject.id, &chosen)?;
            Some(Section { subject: subject.clone(), shape, values })
        };
        let sections: Vec<_> = subjects.clone().filter_map(take).collect();
        let used = FxHashSet::from_iter(sections.iter().map(|section| &section.subject.id));
        // The world meets a required type only with its first value, and may have loaded its absence.
        let required = subjects.clone().flat_map(|it| &it.facts.requirements);
        let unmet = required.filter(|(id, _)| subjects.clone().all(|it| it.id != *id));
        let unmet = Vec::from_iter(unmet.filter_map(|(id, _)| Linked::subject_of(id)));
        let unused = subjects.map(|it| -> &Subject { it }).chain(&unmet);
        let unused = unused.filter(|it| !used.contains(&it.id));
        let known = Known { components: names_of(unused, "component"), resources: Vec::new() };
        let entities = fetch_entities(world);
        let dormant = chosen.among(|word| entities.dormant().layer0(word));
        Self { entities: chosen.entities, dormant, sections, known, ..Self::empty(u64::MAX) }
    }

    /// Hooks run in this order, which must not depend on that of a file's keys.
    pub(super) fn sort_sections(&mut self) {
        self.sections.sort_by_key(|section| (section.shape.noun(), section.name()));
    }
}

/// Those of the saved types in one role, in order.
fn names_of<'a>(subjects: impl Iterator<Item = &'a Subject>, noun: &str) -> Vec<String> {
    let saved = subjects.filter(|it| it.role.noun() == noun).filter_map(Subject::saved);
    BTreeSet::from_iter(saved.map(|(name, _)| name)).into_iter().map(String::from).collect()
}

fn check_alive(world: &World, chosen: &[Entity]) -> Result<(), SaveError> {
    let entities = fetch_entities(world);
    chosen.iter().find(|&&it| !entities.is_alive(it)).map_or(Ok(()), |&it| Err(SaveError::Dead(it)))
}
