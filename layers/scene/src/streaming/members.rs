//! Which trees are in which cell, kept up from the journals.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    mem,
};

use serde::{Deserialize, Serialize};
use turnstile_ecs::{JournalReader, entity::Index, prelude::*};

use super::{
    Cell, Cells, Grid, Stored, Zone,
    dormancy::{Parked, Seen, Wanted, get_anyway, park_or_wake, walk_trees},
};
use crate::spatial::Bounds;

/// A tag that makes an entity and its descendants belong to the cell at the centre of its [`Bounds`].
///
/// It has no effect while the entity has a parent, or has no box or an empty one. A disabled box counts.
///
/// | Case | Behaviour |
/// |---|---|
/// | It enters a Margin cell, or one that is still being read | It falls dormant at that update |
/// | It enters an Outer cell, or is spawned there | It falls dormant. That cell is read, and written again with it |
/// | A tree spans cells | It goes whole with its root. If the root is not streamed, as with a player's inventory, it stays |
/// | You made it dormant while it was awake, as a template | It is streamed, and never woken |
/// | It loses its box, or its tag is disabled | It stays in memory and awake. A flush or an exit still keeps it |
/// | It gets another parent, or none | It takes the zone of its new root at the next update |
/// | It is parked, unloaded, loaded or woken | Hooks and the view's observers are told. The simulation's observers, `Added` and `Removed` are not, except that `Added` sees an entity wake for the first time. No relation's `ON_DELETE` acts |
/// | It has children that belong to the view | They are deleted when it is unloaded |
/// | It has a component that is not `saved` | As in any save, that is an error. One that is `unsaved` or `outside_simulation` is dropped |
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[turnstile(saved, name = "turnstile_scene::Streamed")]
pub struct Streamed;

#[derive(Default)]
pub(super) struct Members {
    /// The streamed roots and the children of stored entities, by index. `roots` has the same by cell.
    homes: Vec<Option<(Entity, Cell)>>,
    /// No set is empty.
    roots: BTreeMap<Cell, BTreeSet<Entity>>,
    /// The tagged roots that are in no cell.
    unplaced: BTreeSet<Index>,
    /// The stored entities that have been given a box or a parent in memory, with the cells that have their data.
    summoned: BTreeMap<Index, Cell>,
    /// The same, by cell.
    summoned_from: BTreeSet<(Cell, Index)>,
    /// The next refresh parks or wakes these trees, even if they have not moved.
    to_review: Vec<Entity>,
    /// The entities whose dormancy may be wrong, each with whether it has changed its cell.
    suspects: Vec<(Entity, bool)>,
    bounds_journal: JournalReader,
    tag_journal: JournalReader,
    link_journal: JournalReader,
    stored_journal: JournalReader,
}

impl Members {
    pub(super) fn roots_in(&self, cell: Cell) -> impl Iterator<Item = Entity> {
        self.roots.get(&cell).into_iter().flatten().copied()
    }

    /// With their descendants, in ascending order.
    pub(super) fn entities_in(&self, world: &World, cell: Cell) -> Vec<Entity> {
        trees(world, self.roots_in(cell))
    }

    /// Likewise, those that have been in a cell, and are in none for lack of a box or an enabled tag.
    pub(super) fn entities_in_no_cell(&self, world: &World) -> Vec<Entity> {
        let (entities, seen) = (world.entities(), world.read_storage::<Seen>());
        let roots = self.unplaced.iter().map(|&index| entities.entity(index));
        trees(world, roots.filter(|&it| seen.get_even_if_dormant(it).is_some()))
    }

    pub(super) fn occupied_cells(&self) -> impl ExactSizeIterator<Item = Cell> {
        self.roots.keys().copied()
    }

    /// Those that must be in memory for the sake of some entity, each once.
    pub(super) fn cells_to_read(&self) -> impl Iterator<Item = Cell> {
        let summoning = BTreeSet::from_iter(self.summoned_from.iter().map(|it| it.0));
        self.occupied_cells().chain(summoning.into_iter().filter(|it| !self.roots.contains_key(it)))
    }

    /// Whether it is one of those.
    pub(super) fn needs(&self, cell: Cell) -> bool {
        self.roots.contains_key(&cell)
            || self.summoned_from.range((cell, 0)..=(cell, Index::MAX)).next().is_some()
    }

    pub(super) fn review(&mut self, cell: Cell) {
        self.to_review.extend(self.roots.get(&cell).into_iter().flatten());
    }

    /// Catches up with the world, and gives what has changed the dormancy of its cell.
    pub(super) fn refresh(&mut self, world: &mut World, grid: Grid) {
        self.follow(world, grid);
        let (mut tops, mut suspects) =
            (mem::take(&mut self.to_review), mem::take(&mut self.suspects));
        tops.retain(|&it| world.is_alive(it));
        suspects.retain(|it| world.is_alive(it.0));
        if !(tops.is_empty() && suspects.is_empty()) {
            let subtrees = self.subtrees_to_settle(world, tops, &suspects);
            park_or_wake(world, &subtrees);
        }
    }

    /// Catches up with the world, and leaves it as it is.
    pub(super) fn follow(&mut self, world: &World, grid: Grid) {
        let (entities, links) = (world.entities(), world.links::<ChildOf>());
        let (bounds, tags) = (world.read_storage::<Bounds>(), world.read_storage::<Streamed>());
        let stored = world.read_storage::<Stored>();
        let (moved, tagged) = (self.bounds_journal.read(&bounds), self.tag_journal.read(&tags));
        let (relinked, swapped) =
            (self.link_journal.read(&links), self.stored_journal.read(&stored));
        // A tag's word is reshaped by whatever spawns, deletes, wakes or hides a streamed entity.
        let mut due = Vec::from_iter(tagged.words().chain(relinked.words()).flatten());
        for index in swapped.words().flatten() {
            due.push(index);
            due.extend(links.sources(entities.entity(index)).map(Entity::id));
        }
        if [&moved, &tagged, &relinked, &swapped].iter().any(|it| it.is_restart()) {
            due.extend(self.homes.iter().flatten().map(|(entity, _)| entity.id()));
            due.extend(self.unplaced.iter().chain(self.summoned.keys()));
        }
        let moved = Vec::from_iter(moved.words()).into_iter().flatten();

        let home_of = |entity: Entity| {
            let cell = match links.target(entity) {
                Some(parent) => stored.get_even_if_dormant(parent)?.cell()?,
                None => {
                    tags.get_even_if_dormant(entity)?;
                    grid.cell_at(get_anyway(&bounds, entity).filter(|it| !it.is_empty())?.centre())
                }
            };
            let is_present = stored.get_even_if_dormant(entity).is_none();
            (is_present && !entity.is_view()).then_some((entity, cell))
        };
        let summoned_from = |entity: Entity| {
            let cell = stored.get_dormant(entity)?.cell()?;
            let is_present = |it: Entity| stored.get_even_if_dormant(it).is_none();
            let has_place = links.target(entity).is_some_and(is_present);
            (has_place || get_anyway(&bounds, entity).is_some()).then_some(cell)
        };
        for (index, is_due) in
            due.into_iter().map(|it| (it, true)).chain(moved.map(|it| (it, false)))
        {
            let entity = entities.entity(index);
            let (old, new) = (self.home_at(index), home_of(entity));
            if old != new {
                self.relocate(index, old, new);
            }
            if new.is_none() || is_due {
                self.summon(index, summoned_from(entity));
            }
            if is_due || old != new {
                let is_simulated = entities.is_alive(entity) && !entity.is_view();
                self.suspects.extend(is_simulated.then_some((entity, old != new)));
                let is_tagged =
                    is_simulated && new.is_none() && get_anyway(&tags, entity).is_some();
                match is_tagged && links.target(entity).is_none() {
                    true => self.unplaced.insert(index),
                    false => self.unplaced.remove(&index),
                };
            }
        }
    }

    /// The tops of the subtrees to park or wake. None is inside another.
    fn subtrees_to_settle(
        &self,
        world: &World,
        mut tops: Vec<Entity>,
        suspects: &[(Entity, bool)],
    ) -> Vec<(Entity, Wanted)> {
        let (entities, links, cells) = (world.entities(), world.links(), world.fetch::<Cells>());
        let (parked, seen) = (world.read_storage::<Parked>(), world.read_storage::<Seen>());
        let (stored, mut known) = (world.read_storage::<Stored>(), HashMap::new());
        let mut wanted = |entity: Entity| {
            let at_home = |it: Entity| match cells.zone(self.home_at(it.id())?.1) {
                Zone::Inner => Some(Wanted::Awake),
                _ => Some(Wanted::Parked),
            };
            nearest(&links, entity, &mut known, at_home).unwrap_or(Wanted::Resident)
        };
        for &(entity, has_moved) in suspects {
            let is_parked = parked.get_even_if_dormant(entity).is_some();
            let is_wrong = match (entities.is_dormant(entity), wanted(entity)) {
                _ if stored.get_even_if_dormant(entity).is_some() => false,
                // The user has made it dormant, so it does not show how its descendants are.
                (true, _) if !is_parked => has_moved,
                (is_dormant, Wanted::Parked) => !is_dormant,
                (_, Wanted::Awake) => is_parked || !seen.contains(entity),
                (_, Wanted::Resident) => is_parked,
            };
            tops.extend(is_wrong.then_some(entity));
        }
        tops.sort_unstable();
        tops.dedup();
        let mut covered = HashMap::new();
        let mut is_below_a_top = |entity: Entity| {
            let ends_here = |it: Entity| match stored.get_even_if_dormant(it) {
                Some(_) => Some(false),
                None => tops.binary_search(&it).is_ok().then_some(true),
            };
            links.target(entity).and_then(|it| nearest(&links, it, &mut covered, ends_here))
        };
        let highest = tops.iter().filter(|&&top| is_below_a_top(top) != Some(true));
        highest.map(|&top| (top, wanted(top))).collect()
    }

    fn home_at(&self, index: Index) -> Option<(Entity, Cell)> {
        self.homes.get(index as usize).copied().flatten()
    }

    fn summon(&mut self, index: Index, from: Option<Cell>) {
        if let Some(cell) = self.summoned.remove(&index) {
            self.summoned_from.remove(&(cell, index));
        }
        if let Some(cell) = from {
            self.summoned.insert(index, cell);
            self.summoned_from.insert((cell, index));
        }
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

fn trees(world: &World, roots: impl Iterator<Item = Entity>) -> Vec<Entity> {
    let mut entities = Vec::new();
    walk_trees(world, roots, |entity, is_stored| entities.extend((!is_stored).then_some(entity)));
    entities.sort_unstable();
    entities
}

/// The first answer on the way from an entity up to its root. With `known`, no way is walked twice.
fn nearest<T: Copy>(
    links: &ReadLinks<'_, ChildOf>,
    entity: Entity,
    known: &mut HashMap<Entity, Option<T>>,
    ask: impl Fn(Entity) -> Option<T>,
) -> Option<T> {
    let (mut way, mut answer) = (Vec::new(), ask(entity));
    if answer.is_some() {
        return answer;
    }
    for ancestor in links.ancestors(entity) {
        if let Some(found) = ask(ancestor).map(Some).or_else(|| known.get(&ancestor).copied()) {
            answer = found;
            break;
        }
        way.push(ancestor);
    }
    known.extend(way.into_iter().map(|it| (it, answer)));
    answer
}
