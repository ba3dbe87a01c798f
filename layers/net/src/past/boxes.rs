//! Spatial queries of the past. An index of the boxes that each entity has swept finds the candidates.

use std::any::Any;

use rustc_hash::FxHashMap;
use turnstile_ecs::prelude::*;
use turnstile_scene::{Bounds, Hits, Ray, SpatialIndex};

use super::{Seen, timeline::Timeline};

/// The entity that a swept box is of.
#[derive(Component)]
struct Sweeper(Entity);

pub(super) struct Swept {
    world: World,
    /// By the index in the game's world.
    boxes: FxHashMap<usize, Entity>,
}

/// Does nothing unless the timeline is of `Bounds`.
pub(super) fn sweep(timeline: &mut dyn Any, indices: &[usize]) {
    let Some(Timeline::<Bounds> { tracks, swept, .. }) = timeline.downcast_mut() else { return };
    let Swept { world, boxes } = swept.get_or_insert_with(|| {
        let mut world = World::new();
        world.register::<Bounds>();
        world.register::<Sweeper>();
        Swept { world, boxes: FxHashMap::default() }
    });
    for &index in indices {
        let swept = tracks[index].as_ref().and_then(|track| {
            let all = track.since(0).flatten().filter(|it| !it.is_empty()).copied();
            Some((all.reduce(around_both)?, Sweeper(track.entity)))
        });
        match (swept, boxes.get(&index)) {
            (Some(swept), Some(&known)) => _ = world.insert_bundle(known, swept),
            (Some(swept), None) => _ = boxes.insert(index, world.spawn(swept)),
            (None, _) => _ = boxes.remove(&index).map(|known| world.delete_entity(known)),
        }
    }
    world.maintain();
}

fn around_both(one: Bounds, other: Bounds) -> Bounds {
    let by_axis = |one: [f32; 3], other: [f32; 3], pick: fn(f32, f32) -> f32| {
        [0, 1, 2].map(|axis| pick(one[axis], other[axis]))
    };
    Bounds::new(
        by_axis(one.min().into(), other.min().into(), f32::min),
        by_axis(one.max().into(), other.max().into(), f32::max),
    )
}

impl Seen<'_, Bounds> {
    /// The entities that `search` finds by their swept boxes, each with its box on the screen.
    fn candidates(
        &self,
        search: impl FnOnce(&SpatialIndex<'_>, &Entities<'_>) -> Vec<Entity>,
    ) -> impl Iterator<Item = (Entity, Bounds)> {
        let world =
            &self.past.timeline.swept.as_ref().expect("it is made by the first record").world;
        let (bounds, sweepers) = (world.read_storage::<Bounds>(), world.read_storage::<Sweeper>());
        let found = search(&SpatialIndex::of(&bounds), &world.entities());
        let mut found =
            Vec::from_iter(found.into_iter().filter_map(|it| Some(sweepers.get(it)?.0)));
        found.sort_unstable();
        found.into_iter().filter_map(|entity| Some((entity, self.get(entity)?)))
    }

    /// The entities whose boxes a ray meets, each with the distance, nearest first. The shooter may be among them.
    pub fn all_hits(&self, ray: &Ray) -> Vec<(Entity, f32)> {
        let candidates = self.candidates(|index, _| {
            let mut hits = Vec::new();
            index.all_hits(ray, &mut hits);
            hits.iter().map(|it| it.entity).collect()
        });
        let mut hits =
            Vec::from_iter(candidates.filter_map(|(it, at)| Some((it, ray.distance_to(&at)?))));
        hits.sort_by(|one, other| one.1.total_cmp(&other.1));
        hits
    }

    /// The entities whose boxes overlap `area`, in the order of their indices.
    pub fn in_box(&self, area: &Bounds) -> Vec<Entity> {
        let candidates = self.candidates(|index, entities| {
            let mut hits = Hits::default();
            index.in_box(area, &mut hits);
            hits.entities(entities).collect()
        });
        candidates.filter(|it| it.1.overlaps(area)).map(|it| it.0).collect()
    }

    /// The entities whose boxes are within `radius` of a point, in the order of their indices.
    pub fn in_sphere(&self, centre: impl Into<[f32; 3]>, radius: f32) -> Vec<Entity> {
        let centre = centre.into();
        let candidates = self.candidates(|index, entities| {
            let mut hits = Hits::default();
            index.in_sphere(centre, radius, &mut hits);
            hits.entities(entities).collect()
        });
        candidates.filter(|it| it.1.distance_to(centre) <= radius).map(|it| it.0).collect()
    }
}
