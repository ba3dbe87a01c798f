//! Reads and compares the images of a relation's table.

use std::collections::BTreeMap;

use turnstile_storages::Index;

use super::{LinkTable, NONE, Relation, Row, Side, rewind::TableImage};
use crate::{
    entity::handle::Entity,
    snapshot::image::Image,
    world::registry::{Held, Unshared},
};

impl<R: Relation> TableImage<R> {
    /// The links that have `entity` at this side, in their order.
    pub(crate) fn links(&self, side: Side, entity: Entity) -> impl Iterator<Item = &Row<R>> {
        let links = self.links_at(side, entity.id());
        links.take_while(move |row| row.ends[side as usize] == entity)
    }

    /// The same for whoever had an index.
    pub(super) fn links_at(&self, side: Side, index: Index) -> impl Iterator<Item = &Row<R>> {
        let listed = self.lists[side as usize].get(index).map_or(NONE, |list| list.first);
        let first = self.rows.get(if LinkTable::<R>::has_lists(side) { listed } else { index });
        std::iter::successors(first, move |row| self.next(side, row))
    }

    fn next(&self, side: Side, row: &Row<R>) -> Option<&Row<R>> {
        self.rows.get(row.neighbours[side as usize][1])
    }

    pub(super) fn compare(images: [&Self; 2], found: &mut dyn FnMut(Unshared<'_>)) {
        // A link may have another number in each, and then both of those words differ.
        let mut links = BTreeMap::<_, [Option<&Row<R>>; 2]>::new();
        for words in Image::unshared_words(images.map(|it| &it.rows)) {
            for (which, word) in words.iter().enumerate() {
                word.values
                    .iter()
                    .for_each(|row| links.entry(row.ends).or_default()[which] = Some(row));
            }
        }
        let is_in_both = |row: &&Row<R>| {
            links.get(&row.ends).is_none_or(|rows| rows.iter().all(Option::is_some))
        };
        for (&ends, rows) in &links {
            let follower = |side, which: usize| {
                let next = |row: &&Row<R>| images[which].next(side, row);
                std::iter::successors(rows[which], next).skip(1).find(is_in_both).map(|it| it.ends)
            };
            let is_reordered = rows.iter().all(Option::is_some)
                && [Side::Source, Side::Target]
                    .iter()
                    .any(|&it| follower(it, 0) != follower(it, 1));
            let values = rows.map(|row| Some(Held { value: &row?.data, is_switched_off: false }));
            found(Unshared::Link { ends, values, is_reordered });
        }
    }
}
