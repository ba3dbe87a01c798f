//! The scene layer's index. Each call fetches the storage, and brings the index up to date.

use bench_kit::{
    Entry,
    Library::{Reference, Turnstile},
    Work,
    scene::{self, Aabb, Layout, Masks, NEAREST, Pairs, Searches, Space, Task, Volume},
};
use turnstile_ecs::prelude::*;
use turnstile_scene::{Bounds, DepthRange, Frustum, Hit, Hits, Overlaps, Ray, SpatialIndex};

pub fn enter(work: Work) -> Vec<Entry> {
    let Work::Scene(layout, task) = work else { return Vec::new() };
    let mut entries = vec![Turnstile.entry("turnstile", move || match task {
        Task::Mark(shape, percent) => scene::mark::<Indexed>(layout, shape, percent),
        Task::Search(kind) => scene::search::<Indexed>(layout, kind),
        Task::Pairs => scene::pair_up::<Indexed>(layout),
        Task::Idle => scene::idle::<Indexed>(layout),
    })];
    if let Task::Idle = task {
        let small = Layout { count: 10_000, ..layout };
        entries.push(Reference.entry("turnstile-10k", move || scene::idle::<Indexed>(small)));
    }
    entries
}

/// A box's number, from its entity's index. The last 64 of each 1,024 indices are the view's.
fn number(index: u32) -> u32 {
    index - index / 1024 * 64
}

struct Indexed {
    world: World,
    entities: Vec<Entity>,
    hits: Hits,
    ranked: Vec<Hit>,
    overlaps: Overlaps,
}

fn bounds(aabb: &Aabb) -> Bounds {
    Bounds::new(aabb.min, aabb.max)
}

fn frustum(frustum: &scene::Frustum) -> Frustum {
    Frustum::new(frustum.view_projection, DepthRange::ZeroToOne)
}

impl Space for Indexed {
    fn new(boxes: &[Aabb]) -> Self {
        let (mut world, (hits, ranked, overlaps)) = (World::new(), Default::default());
        let entities = world.spawn_batch(boxes.iter().map(bounds));
        assert!(entities.iter().map(|entity| number(entity.id()) as usize).eq(0..boxes.len()));
        SpatialIndex::of(&world.read_storage());
        Self { world, entities, hits, ranked, overlaps }
    }
}

impl Masks for Indexed {
    fn mark(&mut self, volume: &Volume) {
        let storage = self.world.read_storage();
        let index = SpatialIndex::of(&storage);
        match volume {
            Volume::Box(area) => index.in_box(&bounds(area), &mut self.hits),
            Volume::Frustum(seen) => index.in_frustum(&frustum(seen), &mut self.hits),
        }
    }

    fn marked(&self) -> Vec<u32> {
        self.hits.mask().join().map(number).collect()
    }
}

impl Searches for Indexed {
    fn move_boxes(&mut self, moves: &[(u32, Aabb)]) {
        let mut storage = self.world.write_storage::<Bounds>();
        if moves.len() == self.entities.len() {
            let mut moves = moves.iter();
            return (&mut storage).join().for_each(|it| *it = bounds(&moves.next().unwrap().1));
        }
        for (number, aabb) in moves {
            *storage.get_mut(self.entities[*number as usize]).unwrap() = bounds(aabb);
        }
    }

    fn in_boxes(&mut self, areas: &[Aabb], mut found: impl FnMut(u32)) {
        let storage = self.world.read_storage();
        let index = SpatialIndex::of(&storage);
        for area in areas {
            index.in_box(&bounds(area), &mut self.hits);
            self.hits.indices().map(number).for_each(&mut found);
        }
    }

    fn in_frustums(&mut self, frustums: &[scene::Frustum], mut found: impl FnMut(u32)) {
        let storage = self.world.read_storage();
        let index = SpatialIndex::of(&storage);
        for seen in frustums {
            index.in_frustum(&frustum(seen), &mut self.hits);
            self.hits.indices().map(number).for_each(&mut found);
        }
    }

    fn cast(&mut self, rays: &[scene::Ray], mut found: impl FnMut(u32, f32)) {
        let storage = self.world.read_storage();
        let index = SpatialIndex::of(&storage);
        let hits =
            rays.iter().filter_map(|ray| index.first_hit(&Ray::new(ray.origin, ray.direction)));
        hits.for_each(|hit| found(number(hit.entity.id()), hit.distance));
    }

    fn nearest(&mut self, points: &[[f32; 3]], mut found: impl FnMut(u32, f32)) {
        let storage = self.world.read_storage();
        let index = SpatialIndex::of(&storage);
        for &point in points {
            index.nearest(point, NEAREST, &mut self.ranked);
            self.ranked.iter().for_each(|hit| found(number(hit.entity.id()), hit.distance));
        }
    }
}

impl Pairs for Indexed {
    fn pairs(&mut self, mut found: impl FnMut(u32, u32)) {
        SpatialIndex::of(&self.world.read_storage()).pairs(&mut self.overlaps);
        self.overlaps.indices().for_each(|[a, b]| found(number(a), number(b)));
    }
}
