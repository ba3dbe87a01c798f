//! Which trees are in which cell, kept up from the journals.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
};

use serde::{Deserialize, Serialize};
use turnstile_ecs::{ChildOf, Index, JournalReader, NullStorage, prelude::*};

use super::{
    Cell, Cells, Grid, Zone,
    dormancy::{get_even_if_dormant, park_or_wake},
};
use crate::spatial::Bounds;

/// A tag that makes an entity and its descendants belong to the cell at the centre of its [`Bounds`].
///
/// It has no effect while the entity has a parent, or has no box or an empty one.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[storage(NullStorage)]
#[turnstile(saved, name = "turnstile_scene::Streamed")]
pub struct Streamed;

#[derive(Clone, Copy, PartialEq)]
enum Home {
    In(Cell),
    WithParent,
}

#[derive(Default)]
pub(super) struct Members {
    /// By index. `roots` and `children` list the same entities, by home.
    homes: Vec<Option<(Entity, Home)>>,
    /// No set is empty.
    roots: BTreeMap<Cell, BTreeSet<Entity>>,
    /// Links have no journal, so each refresh asks whether these still have a parent.
    children: BTreeSet<Entity>,
    /// The next refresh looks at these, and parks or wakes them, even if they have not moved.
    to_review: Vec<Index>,
    bounds_journal: JournalReader,
    tag_journal: JournalReader,
}

impl Members {
    pub(super) fn roots_in(&self, cell: Cell) -> impl Iterator<Item = Entity> {
        self.roots.get(&cell).into_iter().flatten().copied()
    }

    pub(super) fn occupied_cells(&self) -> impl Iterator<Item = Cell> {
        self.roots.keys().copied()
    }

    pub(super) fn review(&mut self, cell: Cell) {
        self.to_review.extend(self.roots.get(&cell).into_iter().flatten().map(|it| it.id()));
    }

    /// Catches up with the world, and gives what has changed the dormancy of its cell.
    pub(super) fn refresh(&mut self, world: &mut World, grid: Grid) {
        let mut due = self.rehome(world, grid);
        due.sort_unstable();
        due.dedup();
        let cells = Cells::clone(&world.fetch());
        let should_park = |root: Entity| match self.homes.get(root.id() as usize) {
            Some(&Some((_, Home::In(cell)))) => cells.zone(cell) != Zone::Inner,
            _ => false,
        };
        park_or_wake(world, due.into_iter().map(|root| (root, should_park(root))));
    }

    /// Returns the roots whose dormancy may be wrong.
    fn rehome(&mut self, world: &World, grid: Grid) -> Vec<Entity> {
        let (entities, links) = (world.entities(), world.links::<ChildOf>());
        let (bounds, tags) = (world.read_storage::<Bounds>(), world.read_storage::<Streamed>());
        let (moved, tagged) = (self.bounds_journal.read(&bounds), self.tag_journal.read(&tags));
        // A tag's word is reshaped by whatever spawns, deletes, wakes or hides a streamed entity.
        let mut to_review = mem::take(&mut self.to_review);
        to_review.extend(tagged.words().flatten());
        if moved.is_restart() || tagged.is_restart() {
            to_review.extend(self.homes.iter().flatten().map(|(entity, _)| entity.id()));
        }
        let moved = Vec::from_iter(moved.words());
        let orphans = self.children.iter().filter(|&&it| links.target(it).is_none());
        to_review.extend(orphans.map(|it| it.id()));

        let home_of = |entity: Entity| {
            get_even_if_dormant(&tags, entity)?;
            if links.target(entity).is_some() {
                return Some((entity, Home::WithParent));
            }
            let area = get_even_if_dormant(&bounds, entity).filter(|it| !it.is_empty())?;
            Some((entity, Home::In(grid.cell_at(area.centre()))))
        };
        let (reviewed, moved) = (to_review.into_iter(), moved.into_iter().flatten());
        let mut due = Vec::new();
        for (index, is_reviewed) in reviewed.map(|it| (it, true)).chain(moved.map(|it| (it, false)))
        {
            let entity = entities.entity(index);
            let (old, new) = (self.homes.get(index as usize).copied().flatten(), home_of(entity));
            if old != new {
                self.relocate(index, old, new);
            }
            match new {
                Some((_, Home::In(_))) if is_reviewed || old != new => due.push(entity),
                Some((_, Home::WithParent)) if old != new => {
                    due.extend(links.ancestors(entity).last());
                }
                None if old.is_some_and(|it| it.0 == entity) && entities.is_alive(entity) => {
                    due.push(links.ancestors(entity).last().unwrap_or(entity));
                }
                _ => {}
            }
        }
        due
    }

    fn relocate(&mut self, index: Index, old: Option<(Entity, Home)>, new: Option<(Entity, Home)>) {
        match old {
            Some((entity, Home::In(cell))) => {
                let roots = self.roots.get_mut(&cell).expect("its home lists it");
                roots.remove(&entity);
                if roots.is_empty() {
                    self.roots.remove(&cell);
                }
            }
            Some((entity, Home::WithParent)) => _ = self.children.remove(&entity),
            None => {}
        }
        match new {
            Some((entity, Home::In(cell))) => {
                _ = self.roots.entry(cell).or_default().insert(entity)
            }
            Some((entity, Home::WithParent)) => _ = self.children.insert(entity),
            None => {}
        }
        if self.homes.len() <= index as usize {
            self.homes.resize(index as usize + 1, None);
        }
        self.homes[index as usize] = new;
    }
}
