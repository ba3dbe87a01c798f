//! Culling, levels of detail and buckets.

use std::collections::BTreeMap;

use turnstile_ecs::{prelude::*, rayon::ThreadPoolBuilder};
use turnstile_scene::{
    Bounds, Camera, DepthRange, Detail, DrawIndexedIndirect, DrawList, HarvestError, MeshClass,
    MeshRange, MeshTable, SpatialIndex,
};

use crate::model::{Dice, INF, camera_matrix, world_of};

fn camera(eye: [f32; 3]) -> Camera {
    Camera::new(camera_matrix(eye, 1_000.0), DepthRange::ZeroToOne, eye)
}

fn levels(limits: &[f32]) -> impl Iterator<Item = (MeshRange, f32)> {
    (0..).zip(limits).map(|(nth, &limit)| (MeshRange::new(100 * nth..101 * nth + 3, -7), limit))
}

fn harvest(world: &World, table: &MeshTable, cameras: &[Camera], is_scalar: bool) -> Vec<DrawList> {
    let (bounds, mut lists) = (world.read_storage(), vec![DrawList::default(); 2]);
    let index = SpatialIndex::of(&bounds).scalar(is_scalar);
    // The second call finds what the first has left in the buffers.
    table.harvest(&index, &world.read_storage(), &[camera([0.0, 0.0, 99.0])], &mut lists).unwrap();
    table.harvest(&index, &world.read_storage(), cameras, &mut lists).unwrap();
    lists
}

#[test]
fn buckets_equal_brute_force_on_any_path_and_number_of_threads() {
    let limits: [&[f32]; 3] = [&[5.0, 10.0, INF], &[INF], &[0.0, 12.0]];
    let (mut dice, mut table) = (Dice::new(1, 30.0, 300), MeshTable::default());
    let classes = limits.map(|limits| table.add(Detail::ByDistance, levels(limits)).unwrap());
    let (world, all) = &mut world_of(2_000, &mut dice);
    for &entity in all.iter().filter(|entity| entity.id() % 7 != 0) {
        world.insert_bundle(entity, dice.rng.choice(classes).unwrap()).unwrap();
    }
    let views =
        [([0.0, 0.0, 25.0], !0), ([3.0, 1.0, 0.0], 1), ([0.0, 0.0, -11.0], !0), ([0.0; 3], 0)];
    let cameras = views.map(|(eye, layers)| camera(eye).on_layers(layers));

    for (threads, is_scalar) in [(1, false), (3, false), (2, true)] {
        let pool = ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let lists = pool.install(|| harvest(world, &table, &cameras, is_scalar));
        assert_eq!(lists.len(), cameras.len());
        for ((list, camera), (eye, layers)) in lists.iter().zip(cameras).zip(views) {
            let (bounds, classes) =
                (world.read_storage::<Bounds>(), world.read_storage::<MeshClass>());
            let (mut visible, mut expected) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
            for (index, bounds, class) in (bounds.mask(), &bounds, classes.maybe()).join() {
                if bounds.layers() & layers != 0 && camera.frustum().overlaps(bounds) {
                    visible.push(index);
                    let Some(&class) = class else { continue };
                    let serves = |&limit: &f32| bounds.distance_to(eye) <= limit;
                    if let Some(level) = limits[class.0 as usize].iter().position(serves) {
                        expected.entry((class, level)).or_default().push(index);
                    }
                }
            }
            assert!(list.visible().indices().eq(visible));
            assert!(list.instances().iter().eq(expected.values().flatten()));
            assert!(
                list.buckets().map(|it| ((it.class, it.level), it.instances.to_vec())).eq(expected)
            );
        }
    }
}

#[test]
fn draws_are_the_five_words_that_a_gpu_reads() {
    let (mut world, mut table) = (World::new(), MeshTable::default());
    let class = table.add(Detail::ByDistance, levels(&[10.0, 20.0, 30.0])).unwrap();
    world.spawn_batch(
        [30.0, 10.0, 25.0, 31.0].map(|z| (Bounds::around([0.0, 0.0, -z], [0.0; 3]), class)),
    );
    let lists = harvest(&world, &table, &[camera([0.0; 3])], false);
    let words: &[i32] = bytemuck::cast_slice::<DrawIndexedIndirect, _>(lists[0].draws());
    assert_eq!(words, [3, 1, 0, -7, 0, 5, 2, 200, -7, 1]);
    assert_eq!(lists[0].instances(), [1, 0, 2]);
}

#[test]
fn projected_size_follows_distance_zoom_and_detail() {
    let (mut world, mut table) = (World::new(), MeshTable::default());
    let class = table.add(Detail::ByProjectedSize, levels(&[0.2, 0.09, 0.04])).unwrap();
    // Its diagonal is 5, and at a distance of 25 the view is 50 high.
    world.spawn((Bounds::new([0.0, 0.0, -25.0], [3.0, 4.0, -25.0]), class));
    let level =
        |camera| harvest(&world, &table, &[camera], false)[0].buckets().next().map(|it| it.level);
    let scaled = |mut matrix: [[f32; 4]; 4], factor: f32| {
        matrix.iter_mut().for_each(|column| column[1] *= factor);
        Camera::new(matrix, DepthRange::ZeroToOne, [0.0; 3])
    };
    assert_eq!([0.0, 25.0, 50.0].map(|z| level(camera([0.0, 0.0, z]))), [Some(1), Some(2), None]);
    assert_eq!(level(scaled(camera_matrix([0.0; 3], 99.0), 3.0)), Some(0));
    assert_eq!([3.0, 0.5].map(|it| level(camera([0.0; 3]).with_detail(it))), [Some(0), Some(2)]);

    let twenty_high =
        [[0.1, 0.0, 0.0, 0.0], [0.0, 0.1, 0.0, 0.0], [0.0, 0.0, -0.01, 0.0], [0.0, 0.0, 0.0, 1.0]];
    assert_eq!([1.0, 0.5, 0.1].map(|it| level(scaled(twenty_high, it))), [Some(0), Some(1), None]);
    assert_eq!(level(Camera::new(twenty_high, DepthRange::ZeroToOne, [f32::NAN; 3])), None);
}

#[test]
fn a_bad_class_is_refused_and_leaves_the_table_as_it_was() {
    let mut table = MeshTable::default();
    assert_eq!(table.add(Detail::ByDistance, []), Err(HarvestError::NoLevels));
    let bad: [(_, &[f32], _); 5] = [
        (Detail::ByDistance, &[5.0, 5.0], 1),
        (Detail::ByDistance, &[-1.0], 0),
        (Detail::ByDistance, &[1.0, 2.0, f32::NAN], 2),
        (Detail::ByProjectedSize, &[0.1, 0.2], 1),
        (Detail::ByProjectedSize, &[0.1, -0.1], 1),
    ];
    for (detail, limits, level) in bad {
        let message = table.add(detail, levels(limits)).unwrap_err().to_string();
        assert!(message.starts_with(&format!("level {level} of a mesh class")), "{message}");
    }
    assert_eq!(table.add(Detail::ByProjectedSize, levels(&[0.0])), Ok(MeshClass(0)));
}

#[test]
fn an_unknown_class_names_its_entity_and_the_rest_is_drawn() {
    let (mut world, mut table, mut lists) = (World::new(), MeshTable::default(), Vec::new());
    table.add(Detail::ByDistance, levels(&[INF])).unwrap();
    let ahead = Bounds::around([0.0, 0.0, -5.0], [1.0; 3]);
    let all = world.spawn_batch([0, 4, 9, 0].map(|class| (ahead, MeshClass(class))));
    let (bounds, classes) = (world.read_storage(), world.read_storage());
    let index = SpatialIndex::of(&bounds);

    let error = table.harvest(&index, &classes, &[camera([0.0; 3])], &mut lists).unwrap_err();
    assert!(matches!(error, HarvestError::UnknownClass { entity, .. } if entity == all[1]));
    assert!(error.to_string().contains("has mesh class 4, but the table has only 1"));
    assert_eq!(lists[0].instances(), [0, 3]);
    assert_eq!(table.harvest(&index, &classes, &[camera([0.0, 0.0, -50.0])], &mut lists), Ok(()));
}

#[test]
#[should_panic = "detail must be positive, not 0"]
fn a_camera_refuses_a_detail_of_zero() {
    _ = camera([0.0; 3]).with_detail(0.0);
}
