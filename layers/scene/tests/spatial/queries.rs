//! Queries on worlds that stand still.

use turnstile_ecs::{hibitset::BitSetNot, prelude::*};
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
    world.spawn_batch((0..9_000).map(at));
    let mut bounds = world.write_storage::<Bounds>();
    let (mut inner, mut ring) = (Hits::default(), Hits::default());
    for radius in [3, 40, 3_000] {
        let (index, centre) = (SpatialIndex::of(&bounds), [4_096.0, 0.0, 0.0]);
        index.in_sphere(centre, radius as f32, &mut inner);
        let (outside, even) = (BitSetNot(&inner), BitSet::from_iter((0..9_000).step_by(2)));
        index.among(&outside).among(&even).in_sphere(centre, radius as f32 + 2.0, &mut ring);
        let gap = (radius + 2) / 2 * 2;
        assert!(ring.indices().eq([4_096 - gap, 4_096 + gap]));
        assert!(inner.mask().par_join().collect::<Vec<_>>().into_iter().eq(inner.indices()));
    }

    (inner.mask(), &mut bounds).join().for_each(|(_, it)| *it = it.on_layers(2));
    SpatialIndex::of(&bounds).on_layers(2).in_box(&Bounds::new([-INF; 3], [INF; 3]), &mut ring);
    assert!(ring.indices().eq(inner.indices()));
}
