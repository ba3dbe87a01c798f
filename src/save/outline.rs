//! Saves for entities that are unloaded. An entity's *outline* is what
//! [`unload`](crate::world::WorldOps::unload) leaves in the world.

use std::collections::BTreeSet;

use shred::World;

use super::{Save, SaveError, audit, contents::Section, take::subjects_of};
use crate::{
    entity::{fetch_entities, handle::Entity},
    world::registry::{
        Coverage, Role, Subject,
        saved::{Chosen, Shape},
    },
};

fn is_of_outline(subject: &Subject) -> bool {
    matches!(subject.role, Role::Relation(_)) || subject.facts.stays_when_unloaded
}

fn sorted(entities: impl IntoIterator<Item = Entity>) -> Vec<Entity> {
    let mut entities = Vec::from_iter(entities.into_iter().filter(|it| !it.is_view()));
    entities.sort_unstable();
    entities.dedup();
    entities
}

impl Save {
    /// [Of the entities](Self::of_entities) `whole`, and of the *outlines* of others. An outline is what
    /// [`unload`](crate::world::WorldOps::unload) leaves of an entity: its links, and any `DeleteOnExit`.
    ///
    /// What is not `saved` is left out of an outline, and is no error.
    pub fn of_outlines(
        world: &mut World,
        outlined: impl IntoIterator<Item = Entity>,
        whole: impl IntoIterator<Item = Entity>,
    ) -> Result<Self, SaveError> {
        let (subjects, whole) = (subjects_of(world), sorted(whole));
        let all = sorted(outlined.into_iter().chain(whole.iter().copied()));
        if let Some(&dead) = all.iter().find(|&&it| !fetch_entities(world).is_alive(it)) {
            return Err(SaveError::Dead(dead));
        }
        let is_component = |it: &&Subject| matches!(it.role, Role::Component(_));
        let components = Vec::from_iter(subjects.iter().filter(is_component).cloned());
        audit::check_entities(world, &components, &whole)?;

        let outlines = subjects.iter().filter(|it| is_of_outline(it));
        let mut save = Self::of_chosen(world, outlines, Chosen::new(all, false));
        let others = components.iter().filter(|it| !is_of_outline(it));
        let rest = Self::of_chosen(world, others, Chosen::new(whole, false));
        let places = Vec::from_iter(rest.entities.iter().map(|&it| save.position_of(it)));
        save.known.components.extend(rest.known.components);
        for mut section in rest.sections {
            section.move_rows(|position| places[position]);
            save.sections.push(section);
        }
        save.sort_sections();
        Ok(save)
    }

    /// The entities whose [outline](Self::of_outlines) has a component, in ascending order. The world can
    /// act on that only while they keep their handles.
    pub fn outlined(&self) -> Vec<Entity> {
        let holders = self.sections.iter().filter_map(|section| match &section.shape {
            Shape::Column { holders, .. } if is_of_outline(&section.subject) => Some(holders),
            _ => None,
        });
        sorted(holders.flat_map(|it| it.numbers()).map(|position| self.entities[position]))
    }

    /// Takes out the [outlines](Self::of_outlines) of these entities, for when the world is to keep them.
    pub fn remove_outlines(&mut self, entities: &[Entity]) {
        let entities = sorted(entities.iter().copied());
        let stays = |entity: Entity| entities.binary_search(&entity).is_err();
        for section in self.sections.iter_mut().filter(|it| is_of_outline(&it.subject)) {
            section.map_links(|ends| stays(ends[0]).then_some(ends));
            section.move_rows(|position| stays(self.entities[position]).then_some(position));
        }
        self.sections.retain(|it| !is_of_outline(&it.subject) || it.shape.count() > 0);
    }

    /// Makes it a save of only entities, all awake, whose handles say nothing of the world's. Those of
    /// `first` come first, and each kind then lies together. So merging it, saving those entities again and
    /// renumbering them gives the same save.
    ///
    /// It returns each old handle with its new one, in ascending order of the new. Those of the
    /// [outside handles](Self::outside_handles) come last.
    ///
    /// ```
    /// # use turnstile_ecs::prelude::*;
    /// let mut world = World::new();
    /// let [old, _, new] = [(); 3].map(|()| world.spawn(Children([(), ()])));
    /// let [first, second] = [old, new].map(|root| {
    ///     let mut save = Save::of_trees(&mut world, [root]).unwrap();
    ///     assert_eq!(save.renumber(&[root])[0].0, root);
    ///     save.to_bytes().unwrap()
    /// });
    /// assert_eq!(first, second);
    /// ```
    pub fn renumber(&mut self, first: &[Entity]) -> Vec<(Entity, Entity)> {
        self.sections.retain(|it| matches!(it.shape, Shape::Column { .. } | Shape::Links(_)));
        (self.dormant, self.dead, self.progress, self.allocator) = Default::default();
        let (first, kinds) = (BTreeSet::from_iter(first), self.kinds_in_order());
        let mut order = Vec::from_iter(0..self.entities.len());
        order.sort_by_cached_key(|&at| (!first.contains(&self.entities[at])).then_some(kinds[at]));
        let mut places = vec![0; order.len()];
        order.iter().enumerate().for_each(|(place, &position)| places[position] = place);

        let (outside, handle) = (self.outside_handles(), |place| Entity::new(place as u32, 1));
        let new_of = |old: Entity| match self.entities.binary_search(&old) {
            Ok(position) => handle(places[position]),
            Err(_) => outside.binary_search(&old).map_or(old, |nth| handle(places.len() + nth)),
        };
        for section in &mut self.sections {
            section.map_handles(&mut |old| new_of(old));
            section.map_links(|ends| Some(ends.map(new_of)));
            section.sort_links();
            section.move_rows(|position| Some(places[position]));
        }
        let old = order.iter().map(|&position| self.entities[position]).chain(outside);
        let handles = Vec::from_iter(old.zip((0..).map(handle)));
        self.entities = (0..order.len()).map(handle).collect();
        handles
    }

    /// By position, a rank that only entities with the same components share, and that depends on
    /// nothing but which sets of components there are.
    fn kinds_in_order(&self) -> Vec<usize> {
        let (mut ranks, mut count) = (vec![0; self.entities.len()], 1);
        for section in &self.sections {
            let Shape::Column { holders, .. } = &section.shape else { continue };
            if matches!(section.subject.facts.coverage, Coverage::Outside) {
                continue;
            }
            // Each set splits in two, and then those that are not empty are numbered anew.
            ranks.iter_mut().for_each(|rank| *rank *= 2);
            holders.numbers().for_each(|position| ranks[position] += 1);
            let mut numbers = vec![0; 2 * count];
            ranks.iter().for_each(|&rank| numbers[rank] = 1);
            count = numbers.iter_mut().fold(0, |sum, it| sum + std::mem::replace(it, sum));
            ranks.iter_mut().for_each(|rank| *rank = numbers[*rank]);
        }
        ranks
    }
}

impl Section {
    /// Gives each component the position that `map` says, and drops those for which it says none.
    fn move_rows(&mut self, map: impl Fn(usize) -> Option<usize>) {
        let Shape::Column { holders, disabled } = &mut self.shape else { return };
        let rows = holders.numbers().enumerate().filter_map(|(row, old)| Some((map(old)?, row)));
        let (mut rows, mut off) =
            (Vec::from_iter(rows), Vec::from_iter(disabled.numbers().filter_map(&map)));
        rows.sort_unstable();
        off.sort_unstable();
        (*holders, *disabled) = (rows.iter().map(|row| row.0).collect(), off.into_iter().collect());
        self.values.arrange(&Vec::from_iter(rows.iter().map(|row| row.1)));
    }

    /// By their targets. The links to one target keep their order.
    fn sort_links(&mut self) {
        let Shape::Links(links) = &mut self.shape else { return };
        let mut rows = Vec::from_iter(0..links.len());
        rows.sort_by_key(|&row| links[row].target.0);
        links.sort_by_key(|link| link.target.0);
        self.values.arrange(&rows);
    }
}
