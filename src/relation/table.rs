//! Both directions of one relation, in one resource, so that they cannot disagree.
//!
//! Each link is a row, and lies in two doubly linked lists: that of its source, and that of its target.
//!
//! ```text
//!  lists[Source][a]:  link 0 (a -> x)  <->  link 2 (a -> y)
//!  lists[Target][x]:  link 0 (a -> x)  <->  link 1 (b -> x)
//! ```
//!
//! Where a source has one target at most, a link's number is its source's index, and there are no
//! lists of sources. No list is empty, so the masks say who has links. Every end is alive.

use std::{any::type_name, sync::Weak};

use hibitset::BitSet;
use rustc_hash::FxHashMap;
use turnstile_storages::{Index, Masked, VecStorage, internal::MAX_INDICES};

use super::Relation;
use crate::{
    entity::{error::RelationError, handle::Entity},
    world::registry::{Listing, Reminders},
};

#[cfg(feature = "save")]
mod loading;
mod past;
mod relink;
mod rewind;
mod view;

pub(crate) use self::rewind::TableImage;

/// One end of a link.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Source,
    Target,
}

impl Side {
    pub(super) fn other(self) -> Self {
        if self == Self::Source { Self::Target } else { Self::Source }
    }
}

/// In place of a link's number.
pub(super) const NONE: Index = Index::MAX;

#[derive(Clone)]
pub(crate) struct Row<R> {
    /// By [`Side`].
    pub(crate) ends: [Entity; 2],
    /// By [`Side`], the links before and after it in that end's list.
    pub(super) neighbours: [[Index; 2]; 2],
    pub(crate) data: R,
}

#[derive(Clone, Copy)]
pub(crate) struct List {
    pub(super) first: Index,
    pub(super) last: Index,
    pub(super) len: u32,
}

impl List {
    pub(super) const EMPTY: Self = Self { first: NONE, last: NONE, len: 0 };
}

type Column<T> = Masked<T, VecStorage<T>>;

/// The resource that holds the links of one relation.
pub struct LinkTable<R> {
    pub(crate) rows: Column<Row<R>>,
    pub(super) lists: [Column<List>; 2],
    /// Only with many targets: each link's number by its ends, and the unused numbers below `end`.
    numbers: FxHashMap<[Index; 2], Index>,
    unused: Vec<Index>,
    end: Index,
    view: view::ViewLinks,
    /// Stands for the entities that the links are between.
    pub(super) world: Weak<Reminders>,
    /// How deletions find it, in a world of many relations.
    pub(super) listing: Option<Listing>,
}

impl<R> Default for LinkTable<R> {
    fn default() -> Self {
        let (rows, lists, numbers, unused, end, view, world, listing) = Default::default();
        Self { rows, lists, numbers, unused, end, view, world, listing }
    }
}

impl<R: Relation> LinkTable<R> {
    #[inline(always)]
    const fn has_lists(side: Side) -> bool {
        R::MANY_TARGETS || matches!(side, Side::Target)
    }

    /// The indices that are at this side of some link.
    #[inline]
    pub(super) fn mask(&self, side: Side) -> &BitSet {
        if Self::has_lists(side) { self.lists[side as usize].mask() } else { self.rows.mask() }
    }

    /// The links that have `index` at this side.
    #[inline]
    pub(super) fn list(&self, side: Side, index: Index) -> List {
        match Self::has_lists(side) {
            true => self.lists[side as usize].get(index).copied().unwrap_or(List::EMPTY),
            false if self.rows.mask().contains(index) => List { first: index, last: index, len: 1 },
            false => List::EMPTY,
        }
    }

    #[inline]
    pub(crate) fn row(&self, link: Index) -> &Row<R> {
        self.rows.get(link).expect("a list holds only links that exist")
    }

    /// By [`Side`], the other end of the link that comes before this one in that end's list.
    #[cfg(feature = "save")]
    pub(crate) fn predecessors(&self, link: Index) -> [Option<Entity>; 2] {
        let before = |side: Side| self.rows.get(self.row(link).neighbours[side as usize][0]);
        [Side::Source, Side::Target].map(|side| Some(before(side)?.ends[side.other() as usize]))
    }

    #[inline]
    pub(super) fn row_mut(&mut self, link: Index) -> &mut Row<R> {
        self.rows.get_mut(link).expect("a list holds only links that exist")
    }

    #[inline]
    pub(super) fn find(&self, ends: [Entity; 2]) -> Option<Index> {
        let link = match R::MANY_TARGETS {
            true => *self.numbers.get(&ends.map(Entity::id))?,
            false => ends[0].id(),
        };
        (self.rows.get(link)?.ends == ends).then_some(link)
    }

    /// Links two living entities, and returns the data of the link that this takes the place of.
    pub(crate) fn link(&mut self, ends: [Entity; 2], data: R) -> Result<Option<R>, RelationError> {
        self.link_checking(R::ACYCLIC, ends, data)
    }

    /// [`link`](Self::link), where the caller may know that no cycle can arise.
    #[inline(always)]
    fn link_checking(
        &mut self,
        cycles: bool,
        ends: [Entity; 2],
        data: R,
    ) -> Result<Option<R>, RelationError> {
        if let Some(link) = self.find(ends) {
            return Ok(Some(std::mem::replace(&mut self.row_mut(link).data, data)));
        }
        if ends[1].is_view() && !ends[0].is_view() {
            let (relation, [source, target]) = (type_name::<R>(), ends);
            return Err(RelationError::IntoView { relation, source, target });
        }
        if cycles && self.would_close_a_cycle(ends) {
            let (relation, cycle) = (type_name::<R>(), self.cycle_through(ends));
            return Err(RelationError::Cycle { relation, cycle, names: Default::default() });
        }
        let (link, old) = match R::MANY_TARGETS {
            true => (self.number(ends)?, None),
            false => (ends[0].id(), self.unlink(ends[0].id())),
        };
        self.list_ends(ends);
        self.rows.insert(link, Row { ends, neighbours: [[NONE; 2]; 2], data });
        self.attach(Side::Source, link, NONE);
        self.attach(Side::Target, link, NONE);
        Ok(old)
    }

    #[inline(always)]
    fn list_ends(&mut self, ends: [Entity; 2]) {
        if let Some(listing) = &mut self.listing {
            ends.iter().for_each(|end| listing.add(end.id()));
        }
    }

    /// How many more links it can hold for the simulation.
    pub(super) fn room(&self) -> usize {
        let without_gaps = |end: Index| end - end / Entity::VIEW_EVERY * 64;
        (without_gaps(MAX_INDICES as Index) - without_gaps(self.end)) as usize + self.unused.len()
    }

    fn number(&mut self, ends: [Entity; 2]) -> Result<Index, RelationError> {
        let link = match ends[0].is_view() {
            true => self.view.number(),
            false => self.unused.pop().or_else(|| self.new_number()),
        };
        let link = link.ok_or(RelationError::Full { relation: type_name::<R>() })?;
        self.numbers.insert(ends.map(Entity::id), link);
        Ok(link)
    }

    /// It passes over the view's numbers.
    fn new_number(&mut self) -> Option<Index> {
        let link = (self.end..MAX_INDICES as Index).find(|&link| !Entity::is_in_gap(link))?;
        self.end = link + 1;
        Some(link)
    }

    /// Takes a link out, if there is one of that number.
    pub(super) fn unlink(&mut self, link: Index) -> Option<R> {
        let ends = self.rows.get(link)?.ends;
        self.detach(Side::Source, link);
        self.detach(Side::Target, link);
        if R::MANY_TARGETS {
            self.numbers.remove(&ends.map(Entity::id));
            if ends[0].is_view() { self.view.free(link) } else { self.unused.push(link) }
        }
        self.rows.remove(link).map(|row| row.data)
    }

    /// Moves a link to just before another of the same list, or with `NONE` to the end.
    pub(super) fn move_before(&mut self, side: Side, link: Index, next: Index) {
        if link != next {
            self.detach(side, link);
            self.attach(side, link, next);
        }
    }

    #[inline(always)]
    fn attach(&mut self, side: Side, link: Index, next: Index) {
        if !Self::has_lists(side) {
            return;
        }
        let ends = self.row(link).ends;
        let has_view = side == Side::Target && (!self.view.is_empty() || ends[0].is_view());
        let next = if has_view { self.keep_view_last(link, next) } else { next };
        let owner = ends[side as usize].id();
        let mut list = self.list(side, owner);
        let previous =
            if next == NONE { list.last } else { self.row(next).neighbours[side as usize][0] };
        self.splice(side, &mut list, [previous, link]);
        self.splice(side, &mut list, [link, next]);
        list.len += 1;
        self.lists[side as usize].insert(owner, list);
    }

    #[inline(always)]
    fn detach(&mut self, side: Side, link: Index) {
        if !Self::has_lists(side) {
            return;
        }
        let Row { ends, neighbours, .. } = *self.row(link);
        if side == Side::Target && ends[0].is_view() {
            self.leave_tail(link);
        }
        let owner = ends[side as usize].id();
        let mut list = self.list(side, owner);
        self.splice(side, &mut list, neighbours[side as usize]);
        list.len -= 1;
        match list.len {
            0 => self.lists[side as usize].remove(owner),
            _ => self.lists[side as usize].insert(owner, list),
        };
    }

    /// Makes two links neighbours. `NONE` stands for the list's own end.
    #[inline(always)]
    fn splice(&mut self, side: Side, list: &mut List, [earlier, later]: [Index; 2]) {
        match earlier {
            NONE => list.first = later,
            _ => self.row_mut(earlier).neighbours[side as usize][1] = later,
        }
        match later {
            NONE => list.last = earlier,
            _ => self.row_mut(later).neighbours[side as usize][0] = earlier,
        }
    }
}
