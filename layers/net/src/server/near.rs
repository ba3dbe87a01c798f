//! Interest by distance.

use turnstile_ecs::prelude::*;
use turnstile_scene::{Bounds, Hits, SpatialIndex};

use super::{Characters, shadow::Shadow};
use crate::{
    components::ClientId,
    rows::{Mask, row_of, row_of_index},
};

#[derive(Clone, Copy)]
pub(super) struct Near {
    /// `None` stands for the client's character.
    pub centre: Option<Entity>,
    pub enter: f32,
    pub leave: f32,
}

/// The index, brought up to date once for all clients.
pub(super) struct Surroundings<'a> {
    bounds: &'a ReadStorage<'a, Bounds>,
    index: SpatialIndex<'a>,
    links: Option<&'a ReadLinks<'a, ChildOf>>,
    characters: Option<&'a Characters>,
}

impl<'a> Surroundings<'a> {
    pub fn new(
        bounds: &'a ReadStorage<'a, Bounds>,
        links: Option<&'a ReadLinks<'a, ChildOf>>,
        characters: Option<&'a Characters>,
    ) -> Self {
        Self { bounds, index: SpatialIndex::of(bounds), links, characters }
    }

    /// The rows that are near now, given those that were.
    pub fn rows(
        &self,
        client: ClientId,
        Near { centre, enter, leave }: Near,
        before: &Mask,
        shadow: &Shadow,
    ) -> Mask {
        let (mut rows, mut hits) = (Mask::default(), Hits::default());
        let centre = centre.or_else(|| self.characters?.get(client));
        let Some(centre) = centre.and_then(|it| self.bounds.get(it)).map(Bounds::centre) else {
            return rows;
        };
        self.index.in_sphere(centre, leave.max(enter), &mut hits);
        for index in hits.indices() {
            let (row, entities) = (row_of_index(index), self.bounds.fetched_entities());
            let is_close = |it: &Bounds| it.distance_to(centre) <= enter;
            if before.contains(row) && !shadow.born.contains(row)
                || self.bounds.get(entities.entity(index)).is_some_and(is_close)
            {
                rows.add(row);
            }
        }
        if let Some(links) = self.links {
            let is_near = |entity: &Entity| rows.contains(row_of(*entity));
            let near = hits.entities(self.bounds.fetched_entities()).filter(is_near).collect();
            self.add_relatives(links, near, &mut rows);
        }
        rows
    }

    /// A child cannot be placed without its ancestors, and one without a box is near nothing by itself.
    fn add_relatives(
        &self,
        links: &ReadLinks<'_, ChildOf>,
        mut seen: Vec<Entity>,
        rows: &mut Mask,
    ) {
        for &near in &seen {
            let mut child = near;
            while let Some(parent) = links.target(child).filter(|&it| !rows.contains(row_of(it))) {
                rows.add(row_of(parent));
                child = parent;
            }
        }
        while let Some(parent) = seen.pop() {
            for child in links.sources(parent).filter(|&it| !self.bounds.contains(it)) {
                rows.add(row_of(child));
                seen.push(child);
            }
        }
    }
}
