//! What the index allocates, as counted on each test's own thread.

#[path = "../../../tests/common/allocations.rs"]
mod allocations;

use std::collections::VecDeque;

use fastrand::Rng;
use turnstile_ecs::{
    World,
    entity::ViewOnly,
    world::{WorldExt, WorldOps},
};
use turnstile_scene::{
    Bounds, Camera, DepthRange, Detail, Hits, MeshClass, MeshRange, MeshTable, Overlaps, Ray,
    SpatialIndex,
};

use crate::allocations::{allocations_in, bytes_kept_by};

fn scattered(rng: &mut Rng, x: f32, count: usize) -> impl Iterator<Item = (Bounds, MeshClass)> {
    let at = move |_| [x + rng.f32() * 20.0, rng.f32() * 20.0, rng.f32() * 20.0];
    (0..count).map(at).map(|centre| (Bounds::around(centre, [0.5; 3]), MeshClass(0)))
}

#[test]
fn warm_queries_and_harvests_allocate_nothing() {
    let (mut world, mut table) = (World::new(), MeshTable::default());
    world.spawn_batch(scattered(&mut Rng::with_seed(1), 0.0, 3_000));
    world.spawn(Bounds::new([-1e6, 0.0, -1e6], [1e6, 0.0, 1e6]));
    table.add(Detail::ByDistance, [(MeshRange::new(0..3, 0), 99.0)]).unwrap();
    let matrix =
        [[0.1, 0.0, 0.0, 0.0], [0.0, 0.1, 0.0, 0.0], [0.0, 0.0, 0.1, 0.0], [0.0, 0.0, 0.0, 1.0]];
    let camera = Camera::new(matrix, DepthRange::ZeroToOne, [0.0; 3]);

    let (mut hits, mut overlaps) = (Hits::default(), Overlaps::default());
    let (mut ranked, mut lists) = (Vec::new(), Vec::new());
    let mut frame = || {
        let bounds = world.read_storage::<Bounds>();
        let (whole, ray) = (SpatialIndex::of(&bounds), Ray::new([0.0; 3], [1.0; 3]));
        for index in [whole.on_layers(1), whole.among(bounds.mask())] {
            for size in [1.0, 3.0, 30.0] {
                index.in_box(&Bounds::around([9.0; 3], [size; 3]), &mut hits);
                index.in_sphere([9.0; 3], size, &mut hits);
                index.nearest([9.0; 3], 3 * size as usize, &mut ranked);
            }
            index.all_hits(&ray, &mut ranked);
            assert_eq!(index.first_hit(&ray), Some(ranked[0]));
            index.pairs(&mut overlaps);
            table.harvest(&index, &world.read_storage(), &[camera], &mut lists).unwrap();
        }
    };
    assert!(allocations_in(&mut frame) > 0);
    assert_eq!([allocations_in(&mut frame), allocations_in(&mut frame)], [0, 0]);
}

#[test]
fn memory_follows_the_number_of_boxes() {
    const CELL: usize = 400;
    let (mut world, mut rng) = (World::new(), Rng::with_seed(2));
    let (mut cells, mut held) = (VecDeque::new(), 0);
    let mut bytes_for_a_box = |world: &World, cells: usize| {
        held += bytes_kept_by(|| _ = SpatialIndex::of(&world.read_storage())).cast_signed();
        held as usize / (cells * CELL)
    };
    for step in 0..200 {
        cells.push_back(world.spawn_batch(scattered(&mut rng, 20.0 * step as f32, CELL)));
        if cells.len() > 25 {
            world.delete_entities(&cells.pop_front().unwrap()).unwrap();
        }
        let bytes = bytes_for_a_box(&world, cells.len());
        assert!(bytes < 250, "{bytes} bytes in step {step}");
    }
    while cells.len() > 1 {
        world.delete_entities(&cells.pop_front().unwrap()).unwrap();
        let bytes = bytes_for_a_box(&world, cells.len());
        assert!(bytes < 500, "{bytes} bytes with {} cells", cells.len());
    }
}

#[test]
fn view_entities_take_no_more_memory_than_others() {
    let bytes = |is_view: bool| {
        let (mut world, mut hits) = (World::new(), Hits::default());
        for (bounds, _) in scattered(&mut Rng::with_seed(3), 0.0, 5_000) {
            _ = if is_view { world.spawn((ViewOnly, bounds)) } else { world.spawn(bounds) };
        }
        let bounds = world.read_storage();
        let bytes =
            bytes_kept_by(|| SpatialIndex::of(&bounds).in_sphere([0.0; 3], 99.0, &mut hits));
        assert_eq!(hits.len(), 5_000);
        bytes
    };
    let (of_view, of_others) = (bytes(true), bytes(false));
    assert!(of_view < of_others * 5 / 4, "{of_view} for {of_others}");
}
