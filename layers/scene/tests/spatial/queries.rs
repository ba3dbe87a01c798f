//! Queries on worlds that stand still.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use turnstile_ecs::{
    hibitset::{BitSetLike, BitSetNot},
    prelude::*,
};
use turnstile_scene::{Bounds, Hits, Overlaps, Ray, SpatialIndex};

use crate::model::{Dice, INF, check, world_of};

#[test]
fn every_query_equals_brute_force() {
    for (seed, count) in (0..).zip([0, 1, 2, 8, 9, 64, 65, 300, 513, 1_500, 4_200]) {
        let mut dice = Dice::new(seed, 2.0 * (count as f32 + 8.0).cbrt(), u32::MAX);
        check(&world_of(count, &mut dice).0, &mut dice, if count < 1_000 { 12 } else { 5 });
    }
}

#[test]
fn nan_infinite_empty_and_huge_boxes_and_queries_equal_brute_force() {
    for seed in 0..24 {
        let mut dice = Dice::new(seed, 10.0, [3, 10, 60][seed as usize % 3]);
        let count = if seed < 3 { 900 } else { dice.rng.usize(..150) };
        check(&world_of(count, &mut dice).0, &mut dice, 10);
    }
}

#[test]
fn identical_boxes_come_in_order_of_index() {
    let mut world = World::new();
    let all = world.spawn_batch([Bounds::new([0.0; 3], [1.0; 3]); 200]);
    let bounds = world.read_storage();
    let (index, mut nearest) = (SpatialIndex::of(&bounds), Vec::new());
    for count in [5, 50] {
        index.nearest([9.0; 3], count, &mut nearest);
        assert!(nearest.iter().map(|hit| &hit.entity).eq(&all[..count]));
    }
    assert_eq!(index.first_hit(&Ray::new([9.0; 3], [-1.0; 3])).unwrap().entity, all[0]);
    check(&world, &mut Dice::new(0, 3.0, u32::MAX), 4);
}

/// A mask of everything, which counts the boxes that a search comes upon.
#[derive(Default)]
struct Counter(AtomicUsize);

impl BitSetLike for Counter {
    fn layer3(&self) -> usize {
        !0
    }

    fn layer2(&self, _: usize) -> usize {
        !0
    }

    fn layer1(&self, _: usize) -> usize {
        !0
    }

    fn layer0(&self, _: usize) -> usize {
        !0
    }

    fn contains(&self, _: u32) -> bool {
        self.0.fetch_add(1, Relaxed);
        true
    }
}

fn check_pile(world: &World, by_index: &[Entity]) {
    let (bounds, counter) = (world.read_storage(), Counter::default());
    let (whole, mut nearest) = (SpatialIndex::of(&bounds), Vec::new());
    let (index, from) = (whole.among(&counter), [5.0, 0.05, 0.7]);
    for count in [1, 8, 40] {
        index.nearest(from, count, &mut nearest);
        assert!(nearest.iter().map(|hit| &hit.entity).eq(&by_index[..count]));
        let visited = counter.0.swap(0, Relaxed);
        assert!(visited < 100 + 40 * count, "{visited} for {count}");
    }
    let first = index.first_hit(&Ray::new(from, [-5.0, 0.0, -0.7])).unwrap();
    assert!(first.entity == by_index[0] && counter.0.load(Relaxed) < 100);
}

#[test]
fn a_search_passes_over_most_of_a_pile_of_ties() {
    let piles: [fn(f32) -> Bounds; 3] = [
        |_| Bounds::around([0.0; 3], [0.1; 3]),
        |size| Bounds::around([0.0; 3], [6.0 + size; 3]),
        |size| Bounds::new([-1.0 - size; 3], [1.0, 1.0 + size, 1.0 + size]),
    ];
    for pile in piles {
        let (mut world, mut rng) = (World::new(), fastrand::Rng::with_seed(0));
        let mut living = world.spawn_batch((0..6_000).map(|_| pile(rng.f32())));
        for round in 0..6 {
            living.sort_by_key(|entity| entity.id());
            check_pile(&world, &living);

            // The winners go, and in every other round newcomers take their indices.
            world.delete_entities(&Vec::from_iter(living.drain(..400))).unwrap();
            living.extend(world.spawn_batch((0..round % 2 * 600).map(|_| pile(rng.f32()))));
        }
    }
}

#[test]
fn spheres_and_nearest_tell_boxes_apart_at_every_scale() {
    for scale in [1e-30, 1e-20, 1.0, 1e19, 1e30] {
        let mut world = World::new();
        let at = |step: u8| Bounds::around([f32::from(step) * scale, 0.0, 0.0], [0.0; 3]);
        let all = world.spawn_batch((0..100).rev().map(at));
        let (bounds, mut hits, mut nearest) = (world.read_storage(), Hits::default(), Vec::new());
        let index = SpatialIndex::of(&bounds);
        for (radius, found) in [(9.0 * scale, 10), ((9.0 * scale).next_down(), 9)] {
            index.in_sphere([0.0; 3], radius, &mut hits);
            assert_eq!(hits.len(), found, "{scale}");
        }
        index.nearest([-scale, 0.0, 0.0], 20, &mut nearest);
        assert!(nearest.iter().map(|hit| &hit.entity).eq(all.iter().rev().take(20)));
    }
}

#[test]
fn flat_worlds_have_their_own_calls() {
    let mut world = World::new();
    let [left, middle, right] =
        [-4.0, 0.0, 2.0].map(|x| world.spawn(Bounds::around_2d([x, 0.0], [1.0, 1.0])));
    let (bounds, entities) = (world.read_storage(), world.entities());
    let index = SpatialIndex::of(&bounds);
    let (mut hits, mut nearest, mut overlaps) = (Hits::default(), Vec::new(), Overlaps::default());

    index.in_box(&Bounds::new_2d([-3.0, 1.0], [0.0, 5.0]), &mut hits);
    assert!(hits.entities(&entities).eq([left, middle]));
    index.in_circle([6.0, 5.0], 5.0, &mut hits);
    assert!(hits.entities(&entities).eq([right]));
    index.nearest_2d([-2.5, 0.0], 2, &mut nearest);
    assert!(nearest.iter().map(|it| (it.entity, it.distance)).eq([(left, 0.5), (middle, 1.5)]));
    let hit = index.first_hit(&Ray::new_2d([2.0, 9.0], [0.0, -3.0])).unwrap();
    assert_eq!((hit.entity, hit.distance), (right, 8.0));
    index.pairs(&mut overlaps);
    assert!(overlaps.entities(&entities).eq([[middle, right]]));
}

#[test]
fn hits_join_and_filter_other_queries() {
    let mut world = World::new();
    let at = |x: u32| Bounds::around([x as f32, 0.0, 0.0], [0.0; 3]);
    let all = world.spawn_batch((0..9_000).map(at));
    let mut bounds = world.write_storage::<Bounds>();
    let (mut inner, mut ring) = (Hits::default(), Hits::default());
    for radius in [3, 40, 3_000] {
        let (index, centre) = (SpatialIndex::of(&bounds), [4_096.0, 0.0, 0.0]);
        index.in_sphere(centre, radius as f32, &mut inner);
        let (outside, even) =
            (BitSetNot(&inner), BitSet::from_iter(all.iter().step_by(2).map(|it| it.id())));
        index.among(&outside).among(&even).in_sphere(centre, radius as f32 + 2.0, &mut ring);
        let gap = (radius + 2) / 2 * 2;
        assert!(ring.indices().eq([4_096 - gap, 4_096 + gap].map(|x| all[x].id())));
        assert!(inner.mask().par_join().collect::<Vec<_>>().into_iter().eq(inner.indices()));
    }

    (inner.mask(), &mut bounds).join().for_each(|(_, it)| *it = it.on_layers(2));
    SpatialIndex::of(&bounds).on_layers(2).in_box(&Bounds::new([-INF; 3], [INF; 3]), &mut ring);
    assert!(ring.indices().eq(inner.indices()));
}
