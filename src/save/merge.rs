//! Spawning a save's entities beside those that a world has.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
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
        registry::{Coverage, Linked, LostLink, Role, Source, Subject, Upkeep, saved::Shape},
    },
};

/// Finds the entity of the world for a saved handle.
type Lookup<'a> = dyn FnMut(Entity) -> Option<Entity> + 'a;

/// What the caller has chosen.
#[derive(Default)]
pub(super) struct Options<'a> {
    pub(super) are_dormant: bool,
    pub(super) outside: Option<Box<Lookup<'a>>>,
    pub(super) returning: Option<Box<Lookup<'a>>>,
    pub(super) skips_lost_links: bool,
}

/// By saved handle, the caller's answer and whether that is alive.
type Foreign = FxHashMap<Entity, (Entity, bool)>;

impl Save {
    /// The save is bound to the world. Returns each saved handle with its new one.
    pub(super) fn merge(
        mut self,
        world: &mut World,
        source: &Source,
        (options, lost): (&mut Options<'_>, &mut Vec<LostLink>),
    ) -> Result<Vec<(Entity, Entity)>, LoadError> {
        let mut editor = Editor::new(world);
        let entities = editor.entities();
        let kept = self.kept_handles(entities, options)?;
        let count = kept.iter().filter(|it| it.is_none()).count();
        self.pay_for_indices(count)?;
        self.pay_for_rows(|position| position)?;
        if entities.end_after(count) > MAX_INDICES
            && entities.living().count() + count > MAX_INDICES
        {
            let cause = format!("the world has no room for its {count} entities");
            return Err(LoadError::invalid(None, None, cause));
        }
        let foreign = self.foreign_handles(entities, options);
        // Two targets that are given one handle make one link.
        let mut made = FxHashSet::default();
        *lost = self.take_lost_links(options, |section, [source, target]| {
            let found = foreign.get(&target).filter(|it| it.1);
            found.is_some_and(|it| made.insert((section, source, it.0)))
        })?;
        self.check_room_for_links(|id| {
            let relation = editor.entities().registry.relation(id);
            relation.map_or(MAX_INDICES, |relation| relation.room(&mut editor))
        })?;

        // Nothing is refused from here on.
        self.introduce_types(world);
        let spawn = |editor: &mut Editor<'_>| {
            editor
                .receive(source, |editor| self.spawn(editor, &kept, &foreign, options.are_dormant))
        };
        let mut editor = Editor::new(world);
        Ok(if options.returning.is_some() { editor.put_back(spawn) } else { spawn(&mut editor) })
    }

    fn spawn(
        self,
        editor: &mut Editor<'_>,
        kept: &[Option<Entity>],
        foreign: &Foreign,
        are_dormant: bool,
    ) -> Vec<(Entity, Entity)> {
        let (new, mut storages) = (self.create_handles(editor.entities(), kept), Vec::new());
        for (position, &entity) in new.iter().enumerate() {
            let is_dormant = are_dormant || self.dormant.contains(position);
            if kept[position].is_some() {
                editor.entities().set_dormant(entity, is_dormant);
                editor.follow_dormancy(entity, &mut storages);
            } else if is_dormant {
                editor.entities().set_dormant(entity, true);
            }
        }
        let inside = |saved: Entity| Some(new[self.entities.binary_search(&saved).ok()?]);
        let (mut panic, has_kept) = (HeldPanic::default(), kept.iter().any(Option::is_some));
        for mut section in self.sections {
            section.map_handles(&mut |saved| {
                inside(saved)
                    .or_else(|| Some(foreign.get(&saved)?.0))
                    .unwrap_or(dead_for_good(saved))
            });
            section.map_links(|[source, target]| {
                Some([inside(source)?, inside(target).or_else(|| Some(foreign.get(&target)?.0))?])
            });
            if has_kept {
                section.leave_out_what_is_there(editor, kept);
            }
            let (saved, Section { subject, shape, values }) = (section.operations(), section);
            panic.catch(|| saved.put(editor.world(), &subject.id, shape, values, &new));
        }
        editor.recall_untold(&new);
        panic.resume();
        self.entities.into_iter().zip(new).collect()
    }

    /// By position, the handle that a returning entity has kept.
    fn kept_handles(
        &self,
        entities: &EntitiesRes,
        options: &mut Options<'_>,
    ) -> Result<Vec<Option<Entity>>, LoadError> {
        let Some(returning) = &mut options.returning else {
            return Ok(vec![None; self.entities.len()]);
        };
        let mut taken = FxHashSet::default();
        let check = |&saved: &Entity| match returning(saved) {
            Some(kept) if !entities.is_alive(kept) || !taken.insert(kept) => {
                let cause = format!(
                    "it was to return as {kept:?}, which is dead or was given for another entity too. \
                     Have `returning` give each a living handle of its own, or `None`"
                );
                Err(LoadError::invalid(Some(saved), None, cause))
            }
            kept => Ok(kept),
        };
        self.entities.iter().map(check).collect()
    }

    /// The handle at each position. The new ones of each kind ascend, so that saving them again gives
    /// the same order.
    fn create_handles(&self, entities: &mut EntitiesRes, kept: &[Option<Entity>]) -> Vec<Entity> {
        let kinds = Vec::from_iter(self.kinds(entities));
        let create = |(&kind, kept): (&Kind, &Option<Entity>)| {
            kept.unwrap_or_else(|| entities.create_of_kind(kind))
        };
        let mut handles = Vec::from_iter(kinds.iter().zip(kept).map(create));
        if !handles.is_sorted() {
            let mut positions = Vec::from_iter((0..kept.len()).filter(|&at| kept[at].is_none()));
            positions.sort_by_key(|&at| kinds[at].0);
            let mut sorted = Vec::from_iter(positions.iter().map(|&at| (kinds[at].0, handles[at])));
            sorted.sort_unstable();
            positions.into_iter().zip(sorted).for_each(|(at, (_, handle))| handles[at] = handle);
        }
        handles
    }

    /// Takes out the links to entities outside the save, except those that `is_kept`, which also gets
    /// the number of their section. That is an error, unless the caller has chosen it.
    pub(super) fn take_lost_links(
        &mut self,
        options: &Options<'_>,
        mut is_kept: impl FnMut(usize, [Entity; 2]) -> bool,
    ) -> Result<Vec<LostLink>, LoadError> {
        let mut lost = Vec::new();
        for (number, section) in self.sections.iter_mut().enumerate() {
            let relation = section.subject.rust_name;
            section.map_links(|ends @ [source, target]| {
                let stays = self.entities.binary_search(&target).is_ok() || is_kept(number, ends);
                lost.extend((!stays).then_some(LostLink { relation, source, target }));
                stays.then_some(ends)
            });
        }
        if lost.is_empty() || options.skips_lost_links {
            Ok(lost)
        } else {
            Err(LoadError::LostLinks { file: None, links: lost })
        }
    }

    /// `room` says how many more links the table with an id can hold.
    pub(super) fn check_room_for_links(
        &self,
        mut room: impl FnMut(&shred::ResourceId) -> usize,
    ) -> Result<(), LoadError> {
        for section in &self.sections {
            if let Shape::Links(links) = &section.shape
                && links.len() > room(&section.subject.id)
            {
                let cause = format!("the world has no room for its {} links", links.len());
                return Err(LoadError::invalid(None, Some(section.describe()), cause));
            }
        }
        Ok(())
    }

    /// The component types, among these and those that the derives declare, on which the save's word stands.
    pub(super) fn as_source(&self, subjects: &[Subject]) -> Source {
        // A new world may not have met a required type that no entity of the save has.
        let all = subjects.iter().chain(Linked::subjects());
        let components = all.filter(|it| matches!(it.role, Role::Component(_)));
        let knows = self.knowledge();
        Source::knowing(components.filter(|it| knows(it)).filter_map(|it| Some(it.saved()?.0)))
    }

    /// What the caller makes of the handles that point out of the save, and whether that is alive.
    fn foreign_handles(&mut self, entities: &EntitiesRes, options: &mut Options<'_>) -> Foreign {
        let Some(outside) = &mut options.outside else { return Foreign::default() };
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

impl Section {
    /// What an entity has got while it was unloaded is newer than what was saved of it.
    fn leave_out_what_is_there(&mut self, editor: &mut Editor<'_>, kept: &[Option<Entity>]) {
        let (Role::Component(component), Shape::Column { holders, .. }) =
            (self.subject.role, &mut self.shape)
        else {
            return;
        };
        let is_lacking = |&(_, position): &(usize, usize)| {
            !kept[position].is_some_and(|it| component.upkeep(editor, Upkeep::Has(it.id())))
        };
        let (rows, positions): (Vec<_>, Vec<_>) =
            holders.numbers().enumerate().filter(is_lacking).unzip();
        *holders = positions.into_iter().collect();
        self.values.arrange(&rows);
    }
}
