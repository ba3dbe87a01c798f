//! Which trees are in which cell, kept up from the journals.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
};

use serde::{Deserialize, Serialize};
use turnstile_ecs::{JournalReader, entity::Index, prelude::*};

use super::{
    Cell, Cells, Grid, Zone,
    dormancy::{Parked, get_even_if_dormant, park_or_wake},
};
use crate::spatial::Bounds;

/// A tag that makes an entity and its descendants belong to the cell at the centre of its [`Bounds`].
///
/// It has no effect while the entity has a parent, or has no box or an empty one.
///
/// | Case | Behaviour |
/// |---|---|
/// | It enters a Margin cell, or one that is still being read | It falls dormant at that update |
/// | It enters an Outer cell, or is spawned there | It falls dormant. That cell is read, and written again with it |
/// | A tree spans cells | It goes whole with its root. If the root is not streamed, as with a player's inventory, it stays |
/// | You made it dormant while it was awake, as a template | It is streamed, and never woken |
/// | It gets another parent, or none | It takes the zone of its new root at the next update |
/// | It is unloaded or loaded | Hooks are told, and observers are not. No relation's `ON_DELETE` acts |
/// | It has a component that is not `saved` | As in any save, that is an error. One that is `unsaved` or `outside_simulation` is dropped |
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[turnstile(saved, name = "turnstile_scene::Streamed")]
pub struct Streamed;

#[derive(Default)]
pub(super) struct Members {
    /// The streamed roots, by index. `roots` has the same by cell.
    homes: Vec<Option<(Entity, Cell)>>,
    /// No set is empty.
    roots: BTreeMap<Cell, BTreeSet<Entity>>,
    /// The next refresh parks or wakes these trees, even if they have not moved.
    to_review: Vec<Index>,
    bounds_journal: JournalReader,
    tag_journal: JournalReader,
    link_journal: JournalReader,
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
        let relinked = self.link_journal.read(&world.links::<ChildOf>());
        let (is_restart, relinked) = (relinked.is_restart(), relinked.words().flatten());
        let relinked = Vec::from_iter(relinked);
        let changed = self.rehome(world, grid, &relinked, is_restart);
        let subtrees = self.subtrees_to_settle(world, changed, &relinked);
        park_or_wake(world, subtrees.into_iter());
    }

    /// Returns the living entities that have changed their cell, or were to be reviewed.
    fn rehome(
        &mut self,
        world: &World,
        grid: Grid,
        relinked: &[Index],
        is_restart: bool,
    ) -> Vec<Entity> {
        let (entities, links) = (world.entities(), world.links::<ChildOf>());
        let (bounds, tags) = (world.read_storage::<Bounds>(), world.read_storage::<Streamed>());
        let (moved, tagged) = (self.bounds_journal.read(&bounds), self.tag_journal.read(&tags));
        // A tag's word is reshaped by whatever spawns, deletes, wakes or hides a streamed entity.
        let mut to_review = mem::take(&mut self.to_review);
        to_review.extend(tagged.words().flatten());
        if is_restart || moved.is_restart() || tagged.is_restart() {
            to_review.extend(self.homes.iter().flatten().map(|(entity, _)| entity.id()));
        }
        let moved = Vec::from_iter(moved.words()).into_iter().flatten();

        let home_of = |entity: Entity| {
            get_even_if_dormant(&tags, entity).filter(|_| links.target(entity).is_none())?;
            let area = get_even_if_dormant(&bounds, entity).filter(|it| !it.is_empty())?;
            Some((entity, grid.cell_at(area.centre())))
        };
        let others = moved.chain(relinked.iter().copied()).map(|index| (index, false));
        let mut changed = Vec::new();
        for (index, is_reviewed) in to_review.into_iter().map(|it| (it, true)).chain(others) {
            let entity = entities.entity(index);
            let (old, new) = (self.home_at(index), home_of(entity));
            if old != new {
                self.relocate(index, old, new);
            }
            if (old != new && entities.is_alive(entity)) || (is_reviewed && new.is_some()) {
                changed.push(entity);
            }
        }
        changed
    }

    /// The tops of the subtrees whose dormancy may be wrong, each with whether it should be parked. None
    /// is inside another.
    fn subtrees_to_settle(
        &self,
        world: &World,
        mut tops: Vec<Entity>,
        relinked: &[Index],
    ) -> Vec<(Entity, bool)> {
        let (entities, links) = (world.entities(), world.links::<ChildOf>());
        let (cells, parked) = (world.fetch::<Cells>(), world.read_storage::<Parked>());
        let should_park = |entity: Entity| {
            let root = links.ancestors(entity).last().unwrap_or(entity);
            self.home_at(root.id()).is_some_and(|(_, cell)| cells.zone(cell) != Zone::Inner)
        };
        let is_wrong = |&entity: &Entity| match should_park(entity) {
            true => !entities.is_dormant(entity),
            false => get_even_if_dormant(&parked, entity).is_some(),
        };
        let relinked = relinked.iter().map(|&index| entities.entity(index));
        tops.extend(relinked.filter(|&it| entities.is_alive(it)).filter(is_wrong));
        tops.sort_unstable();
        tops.dedup();
        let is_top =
            |&&it: &&Entity| links.ancestors(it).all(|up| tops.binary_search(&up).is_err());
        tops.iter().filter(is_top).map(|&top| (top, should_park(top))).collect()
    }

    fn home_at(&self, index: Index) -> Option<(Entity, Cell)> {
        self.homes.get(index as usize).copied().flatten()
    }

    fn relocate(&mut self, index: Index, old: Option<(Entity, Cell)>, new: Option<(Entity, Cell)>) {
        if let Some((entity, cell)) = old {
            let roots = self.roots.get_mut(&cell).expect("its cell lists it");
            roots.remove(&entity);
            if roots.is_empty() {
                self.roots.remove(&cell);
            }
        }
        if let Some((entity, cell)) = new {
            self.roots.entry(cell).or_default().insert(entity);
        }
        if self.homes.len() <= index as usize {
            self.homes.resize(index as usize + 1, None);
        }
        self.homes[index as usize] = new;
    }
}
